"""`solkin train writer`: from a corpus to a folder that `--writer` loads."""

import json
import random
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from hashlib import blake2b
from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer

from solkin.errors import SolkinError
from solkin.inputs.workspace import Paths
from solkin.training.writer_calibration import calibrate, trials
from solkin.training.writer_loop import Trainer
from solkin.training.writer_models import export, load_pretrained, prune_vocabulary
from solkin.training.writer_networks import fit_ranker
from solkin.training.writer_pairs import Pairs, read_pairs
from solkin.training.writer_samples import Samples
from solkin.training.writer_start import take_weights
from solkin.writing.embedders import Embedder, load_embedder
from solkin.writing.folder import CARD, MODEL, RETRIEVER, SHIPPED, Card, Tables, read_folder, write_folder
from solkin.writing.prompts import Prompter, Recipe, code_words
from solkin.writing.retrieval import Retriever
from solkin.writing.shelves import Library, shelve, term_weights
from solkin.writing.writer import Writer

CHECKPOINT = "checkpoint"
_RANKER_QUERIES = 16_000
_VOCABULARY_PAIRS = 50_000


@dataclass(frozen=True)
class Settings:
    model: str = "google-t5/t5-small"
    retriever: str = "default"
    """`default`, `srcl`, a Hugging Face text encoder, or `none` to search by words alone while training."""
    recipe: Recipe = "solkin"
    epochs: int = 1
    minutes: float | None = None
    rate: float = 5e-3
    """The peak learning rate, as a share of each tensor's size."""
    validation: int = 4_000
    start: str | None = None
    """`default` or a writer's folder, to go on from its weights. Its model and recipe then replace those above."""


def train_writer(
    corpus: Paths,
    output: Path,
    settings: Settings,
    resume: bool = False,
    checkpoint_minutes: float = 10,
    log: Callable[[str], None] = print,
) -> Card:
    """Train and export a writer. With `resume` it goes on from the checkpoint in `output`."""
    state = output / CHECKPOINT / "state.safetensors"
    if resume and not state.exists():
        raise SolkinError(f"there is no checkpoint in {output} to resume from")
    if not resume and (state.exists() or (output / CARD).exists()):
        raise SolkinError(f"{output} already holds a writer or a checkpoint: give --resume, or another folder")
    start, seen = None, 0
    if settings.start:
        start = SHIPPED if settings.start == "default" else Path(settings.start)
        earlier, _ = read_folder(start)
        settings = replace(settings, model=str(earlier.training["model"]), recipe=earlier.recipe)
        seen = int(str(earlier.training["samples"]))
    attention = None if torch.cuda.is_available() else "eager"  # on a CPU it is the faster for short inputs
    model, tokenizer = load_pretrained(
        transformers.AutoModelForSeq2SeqLM, settings.model, attn_implementation=attention
    )
    pairs = read_pairs(corpus, settings.validation, log)
    log(f"{len(pairs.training):,} pairs for training and {len(pairs.validation):,} for validation")
    _record_run(state.with_name("run.json"), settings, pairs, resume)

    encoder, embedder = _retriever(settings.retriever, output)
    shelf = shelve(pairs.training, embedder)
    weights = term_weights(shelf)
    library = Library([shelf], weights)
    rows = random.Random(0).sample(range(len(pairs.training)), min(_RANKER_QUERIES, len(pairs.training)))
    queries, barred = [pairs.training[row] for row in rows], [pairs.same_code[row] for row in rows]
    ranker = fit_ranker(Retriever(library, weights, embedder, None), queries, barred)
    is_paper = settings.recipe == "paper"
    retriever = Retriever(library, weights, embedder, None if is_paper else ranker)

    kept_tokenizer = str(state.with_name("tokenizer.json"))
    if resume:
        whole, tokenizer = tokenizer.get_vocab_size(), Tokenizer.from_file(kept_tokenizer)
        if tokenizer.get_vocab_size() < whole:
            model.resize_token_embeddings(tokenizer.get_vocab_size())
    else:
        if start:
            tokenizer = take_weights(model, start / MODEL)
        elif not is_paper:
            tokenizer = prune_vocabulary(model, tokenizer, _texts(pairs))
        tokenizer.save(kept_tokenizer)
    samples = Samples(pairs, retriever, Prompter(tokenizer, settings.recipe), settings.epochs, not is_paper, seen)
    trainer = Trainer(model, settings.rate, state, log)
    loss = trainer.run(samples, settings.minutes, checkpoint_minutes)
    log(f"trained on {trainer.samples_done:,} samples, validation loss {loss:.3f}; exporting and calibrating")

    (output / CARD).unlink(missing_ok=True)
    export(trainer.trained_model(), tokenizer, output / MODEL)
    # The ranker stands in for the two networks that calibration fits.
    writer = Writer(output, Card(settings.recipe, encoder, 0, 0, {}), Tables(weights, ranker, ranker, ranker))
    neighbours = retriever.neighbours([example.code for example in pairs.validation])
    scores = calibrate(writer, trials(writer, pairs.validation, neighbours))
    run = {"pairs": len(pairs.training), "samples": seen + trainer.samples_done, "validation_loss": round(loss, 3)}
    card = writer.card._replace(training=asdict(settings) | run | scores)
    write_folder(output, card, writer.tables)
    return card


def _record_run(file: Path, settings: Settings, pairs: Pairs, resume: bool) -> None:
    """A run can be resumed for more epochs or minutes, but with nothing else changed."""
    digest = blake2b(digest_size=16)
    for example in pairs.training:
        digest.update(example.comment.summary.encode())
    run = asdict(settings) | {"corpus": digest.hexdigest(), "format": 1, "epochs": None, "minutes": None}
    if resume and (changed := [key for key, value in json.loads(file.read_bytes()).items() if run.get(key) != value]):
        raise SolkinError(f"the checkpoint was made with another {' and '.join(changed)}")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(run))


def _retriever(name: str, output: Path) -> tuple[str, Embedder | None]:
    """What the card calls the encoder, and the encoder. One from Hugging Face is exported beside the model."""
    if name == "none":
        return "default", None
    if name in ("default", "srcl"):
        return name, load_embedder(name)
    export(*load_pretrained(transformers.AutoModel, name), output / RETRIEVER)
    return RETRIEVER, load_embedder(str(output / RETRIEVER))


def _texts(pairs: Pairs) -> Iterator[str]:
    for example in pairs.training[:_VOCABULARY_PAIRS]:
        yield from (example.comment.summary, *example.comment.details.values(), code_words(example.code))
