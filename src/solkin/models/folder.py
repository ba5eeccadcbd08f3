"""A model's folder: `encoder.json`, `weights.safetensors`, and for SRCL `network.onnx`."""

import json
import mmap
from pathlib import Path
from typing import NamedTuple

import numpy as np

from solkin.errors import SolkinError

FORMAT = 2
# Format 1 differs only in that the default architecture has no bag of words.
_READABLE = (1, FORMAT)
CARD, WEIGHTS, NETWORK = "encoder.json", "weights.safetensors", "network.onnx"

_DTYPES = {"F32": "<f4", "F16": "<f2", "I8": "i1", "U8": "u1", "U64": "<u8"}


class Card(NamedTuple):
    """The contents of `encoder.json`."""

    architecture: str
    identity: str
    dimensions: int
    thresholds: dict[str, float]
    training: dict[str, object]
    """The settings and validation scores of the run that made it."""
    format: int = FORMAT


def read_card(folder: Path) -> Card:
    file = folder / CARD
    if not file.is_file():
        raise SolkinError(f"{folder} is no encoder: give `default`, `srcl`, or a folder from `solkin train encoder`")
    try:
        fields = json.loads(file.read_bytes())
        if fields["format"] not in _READABLE:
            raise SolkinError(f"{file} has format {fields['format']}, and this solkin reads up to {FORMAT}")
        return Card(**fields)
    except (ValueError, KeyError, TypeError) as error:
        raise SolkinError(f"{file} is damaged: {error!r}") from None


def write_card(folder: Path, card: Card) -> None:
    (folder / CARD).write_text(json.dumps(card._asdict(), indent=2) + "\n")


def map_weights(folder: Path) -> dict[str, np.ndarray]:
    """The tensors as views of the file. The safetensors library would copy them, which a one-file scan would notice."""
    with (folder / WEIGHTS).open("rb") as stream:
        data = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
    body = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:body])
    header.pop("__metadata__", None)
    stored = np.frombuffer(data, np.uint8, offset=body)
    return {
        name: stored[slice(*entry["data_offsets"])].view(_DTYPES[entry["dtype"]]).reshape(entry["shape"])
        for name, entry in header.items()
    }
