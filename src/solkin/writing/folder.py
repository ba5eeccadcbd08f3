"""A writer's folder: `writer.json`, `tables.safetensors`, `model/`, and for a text retriever `retriever/`."""

import json
from pathlib import Path
from typing import NamedTuple

from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from solkin.errors import SolkinError
from solkin.writing.network import Floats, Network
from solkin.writing.prompts import Recipe

FORMAT = 2
# Format 1 differs only in that its networks take fewer features.
_READABLE = (1, FORMAT)
SHIPPED = Path(__file__).parents[1] / "data" / "writer"
CARD, TABLES, MODEL, RETRIEVER = "writer.json", "tables.safetensors", "model", "retriever"


class Card(NamedTuple):
    """The contents of `writer.json`."""

    recipe: Recipe
    encoder: str
    """`default`, `srcl`, or `retriever` for the one in this folder."""
    length_bonus: float
    """Added to a candidate's score for each word, since the likeliest sentences are shorter than people's."""
    least_confidence: float
    training: dict[str, object]
    """The settings and validation scores of the run that made it."""
    format: int = FORMAT


class Tables(NamedTuple):
    weights: Floats
    """Of the hashed terms."""
    ranker: Network
    chooser: Network
    confidence: Network


def read_folder(folder: Path) -> tuple[Card, Tables]:
    if not (folder / CARD).is_file():
        raise SolkinError(f"{folder} is no writer: give a folder made by `solkin train writer`")
    try:
        fields = json.loads((folder / CARD).read_bytes())
        if fields["format"] not in _READABLE:
            raise SolkinError(f"{folder} has format {fields['format']}, and this solkin reads up to {FORMAT}")
        tensors = load_file(folder / TABLES)
        networks = (Network.from_tensors(tensors, name) for name in Tables._fields[1:])
        return Card(**fields), Tables(tensors["weights"].astype("float32"), *networks)
    except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
        raise SolkinError(f"the writer in {folder} is damaged: {error!r}") from None


def write_folder(folder: Path, card: Card, tables: Tables) -> None:
    """The card comes last, so that a folder that has one is whole."""
    tensors = {"weights": tables.weights.astype("float16")}
    for name in Tables._fields[1:]:
        tensors |= getattr(tables, name).tensors(name)
    (folder / TABLES).write_bytes(save(tensors))
    (folder / CARD).write_text(json.dumps(card._asdict(), indent=2) + "\n")


def encoder_spec(folder: Path, card: Card) -> str | None:
    """What `load_embedder` takes for this writer's retriever."""
    return str(folder / RETRIEVER) if card.encoder == RETRIEVER else card.encoder
