"""Reads an exported writer's weights back into a Hugging Face T5, so that training can go on from them."""

import re
from io import BytesIO
from math import prod
from pathlib import Path
from struct import calcsize, unpack
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer

from solkin.errors import SolkinError
from solkin.writing.network import Floats

_TYPES = {0: np.float32, 1: np.int8}
_IN_BLOCK = re.compile(r"(\w+)\.block\.(\d+)\.layer\.(\d)\.(?:\w+\.)?(\w+)\.weight")
# CTranslate2 joins the projections that read one input. For each: where it is, which part it is, and of how many.
_PARTS: dict[str, dict[str, tuple[int | str, int, int]]] = {
    "self_attention": {"q": (0, 0, 3), "k": (0, 1, 3), "v": (0, 2, 3), "o": (1, 0, 1)},
    "attention": {"q": (0, 0, 1), "k": (1, 0, 2), "v": (1, 1, 2), "o": (2, 0, 1)},
    "ffn": {"wi": (0, 0, 1), "wi_0": (0, 0, 1), "wi_1": ("0_noact", 0, 1), "wo": (1, 0, 1)},
}
_SUBLAYERS = {"encoder": ("self_attention", "ffn"), "decoder": ("self_attention", "attention", "ffn")}
_ALONE = {
    "shared.weight": "decoder/embeddings/weight",
    "lm_head.weight": "decoder/projection/weight",
    "encoder.final_layer_norm.weight": "encoder/layer_norm/gamma",
    "decoder.final_layer_norm.weight": "decoder/layer_norm/gamma",
}


@torch.no_grad()
def take_weights(model: Any, folder: Path) -> Tokenizer:
    """Gives `model` the weights and the vocabulary of the export in `folder`, which was made from a model like it."""
    if model.config.model_type != "t5":
        raise SolkinError("training can go on only from a writer whose model is a T5")
    stored = _variables(folder / "model.bin")
    model.resize_token_embeddings(len(stored[_ALONE["shared.weight"]]))
    for name, tensor in model.named_parameters():
        tensor.copy_(torch.from_numpy(_exported(name, stored)))
    return Tokenizer.from_file(str(folder / "tokenizer.json"))


def _exported(name: str, stored: dict[str, Floats]) -> Floats:
    if not (match := _IN_BLOCK.fullmatch(name)):
        return stored[_ALONE[name]]
    side, block, layer, last = match.groups()
    sublayer = _SUBLAYERS[side][int(layer)]
    scope = f"{side}/layer_{block}/{sublayer}"
    if last not in _PARTS[sublayer]:
        return stored[f"{scope}/{'layer_norm/gamma' if last == 'layer_norm' else last}"]
    linear, part, parts = _PARTS[sublayer][last]
    return np.split(stored[f"{scope}/linear_{linear}/weight"], parts)[part]


def _variables(file: Path) -> dict[str, Floats]:
    """The tensors of a CTranslate2 model, which it has no call to read, laid out by `ModelSpec._serialize`."""
    stream = BytesIO(file.read_bytes())

    def numbers(form: str) -> tuple[int, ...]:
        return unpack(f"<{form}", stream.read(calcsize(f"<{form}")))

    def text() -> str:
        return stream.read(*numbers("H"))[:-1].decode()

    numbers("I")  # the format's version
    text()  # the architecture
    _revision, count = numbers("II")
    found = {}
    for _ in range(count):
        name = text()
        *shape, kind, size = numbers("I" * numbers("B")[0] + "BI")
        data = stream.read(size)
        if kind in _TYPES:
            found[name] = np.frombuffer(data, _TYPES[kind], prod(shape)).reshape(shape).astype(np.float32)
    aliases = [(text(), text()) for _ in range(*numbers("I"))]
    found |= {alias: found[name] for alias, name in aliases if name in found}
    return {
        name: rows / found[f"{name}_scale"][:, None] if f"{name}_scale" in found else rows
        for name, rows in found.items()
    }
