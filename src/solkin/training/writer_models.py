"""Hugging Face models: loading them, cutting their vocabulary, and exporting them to run without torch."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
import transformers
from ctranslate2.converters import TransformersConverter
from tokenizers import Tokenizer

from solkin.errors import SolkinError

_VOCABULARY = 9_000


def load_pretrained(loader: Any, name: str, **options: Any) -> tuple[Any, Tokenizer]:
    """A model and its tokenizer, by name or folder. transformers reads weights as data and runs no remote code."""
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name)
        model = loader.from_pretrained(name, dtype=torch.float32, **options)
    except (OSError, ValueError) as error:
        raise SolkinError(f"cannot load the model {name}: {str(error).splitlines()[0]}") from None
    plain = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    plain.no_padding()
    plain.no_truncation()
    return model, plain


def prune_vocabulary(model: Any, tokenizer: Tokenizer, texts: Iterable[str]) -> Tokenizer:
    """Keeps the pieces that the corpus uses most, and every ASCII character. Only a unigram vocabulary can be cut."""
    spec = json.loads(tokenizer.to_str())
    if spec["model"]["type"] != "Unigram" or tokenizer.get_vocab_size() <= _VOCABULARY:
        return tokenizer
    pieces = spec["model"]["vocab"]
    counts: Counter[int] = Counter()
    for word, count in Counter(word for text in texts for word in text.split()).items():
        for token in tokenizer.encode(word, add_special_tokens=False).ids:
            counts[token] += count
    special = {*tokenizer.encode("").ids, spec["model"]["unk_id"], model.config.pad_token_id}
    kept = set(range(max(special) + 1))  # special tokens keep their ids
    kept |= {i for i, (piece, _) in enumerate(pieces) if len(bare := piece.lstrip("▁")) <= 1 and bare.isascii()}
    kept |= set([token for token, _ in counts.most_common() if token not in kept][: max(_VOCABULARY - len(kept), 0)])
    rows = sorted(kept)
    spec["model"]["vocab"] = [pieces[row] for row in rows]
    spec["added_tokens"] = [token for token in spec["added_tokens"] if token["id"] <= max(special)]
    tables = [model.get_input_embeddings().weight.data[rows], model.get_output_embeddings().weight.data[rows]]
    model.resize_token_embeddings(len(rows))
    model.get_input_embeddings().weight.data.copy_(tables[0])
    model.get_output_embeddings().weight.data.copy_(tables[1])
    return Tokenizer.from_str(json.dumps(spec))


def export(model: Any, tokenizer: Tokenizer, folder: Path) -> None:
    """Writes a CTranslate2 model with 8-bit weights, and its tokenizer."""
    config = model.config
    roles = {role: getattr(config, f"{role}_token_id", None) for role in ("pad", "eos", "bos")}
    special = {f"{role}_token": tokenizer.id_to_token(token) for role, token in roles.items() if token is not None}
    unknown = next((token for token in ("<unk>", "[UNK]") if tokenizer.token_to_id(token) is not None), None)
    wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, unk_token=unknown, **special)  # type: ignore[no-untyped-call]

    class Converter(TransformersConverter):  # type: ignore[misc]
        def load_tokenizer(self, *_: object, **__: object) -> object:
            return wrapped

    with TemporaryDirectory() as saved:
        model.save_pretrained(saved)
        try:
            Converter(saved).convert(str(folder), quantization="int8", force=True)
        except ValueError as error:
            raise SolkinError(f"CTranslate2 cannot run this model: {str(error).partition(' (supported')[0]}") from None
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
