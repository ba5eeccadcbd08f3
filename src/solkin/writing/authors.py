"""What the shipped model and a user's language model have in common."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

from solkin.solidity.code import Code
from solkin.writing.comments import split_name
from solkin.writing.guards import Guard
from solkin.writing.retrieval import Neighbour
from solkin.writing.slots import Slot

Origin = Literal["model", "retrieved", "server", "standard", "name", "code"]

_RETURNED = re.compile(r"(?:returns?|checks?(?= if | whether )) (\S+ .+)", re.IGNORECASE)
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_SPELLED_OUT = {
    "addr": "address",
    "amt": "amount",
    "idx": "index",
    "src": "source",
    "dst": "destination",
    "val": "value",
}
_SPELLED_OUT |= {word: word.upper() for word in ("id", "nft", "uri", "url", "eth", "lp")} | {"ids": "IDs"}
_ALONE = _SPELLED_OUT | {"to": "recipient", "from": "source"}


class Sentence(NamedTuple):
    text: str
    """Without its full stop."""
    confidence: float | None
    """None where no calibrated figure applies: for all but the model's and retrieved sentences."""
    origin: Origin


class Task(NamedTuple):
    code: Code
    neighbours: list[Neighbour]
    guard: Guard
    slots: list[Slot]


class Answer(NamedTuple):
    summary: Sentence | None
    details: dict[str, Sentence]
    """By slot key. A slot for which nothing passed the guard is left out."""
    drew_on: list[Neighbour]
    refusal: str | None = None
    is_out_of_depth: bool = True
    """With no summary: False if the author was sure enough of a sentence, and only the guard refused it."""


class Author(Protocol):
    def answer(self, tasks: Sequence[Task]) -> list[Answer]: ...


def fallback(slot: Slot, slots: Sequence[Slot], summary: str) -> Sentence:
    """For when nothing passes the guard: what a getter's summary says that it returns, or else the slot's name."""
    if slot.is_return and not slot.is_one_of_several and (returned := _RETURNED.fullmatch(summary)):
        return Sentence(re.sub(r"^if ", "True if ", returned[1]), None, "name")
    words = split_name(slot.name or "")
    if slot.type != "address":
        words = tuple(f"`{word}` value" if word in ("to", "from") and len(words) == 1 else word for word in words)
    if any(len(word) == 1 for word in words) and len(words) > 1:
        return Sentence(f"The `{slot.name}` value", None, "name")
    text = " ".join((_ALONE if len(words) == 1 else _SPELLED_OUT).get(word, word) for word in words)
    if len(text) <= 2 and text != "ID":
        position = [other for other in slots if other.is_return].index(slot) if slot.is_return else 0
        nth = f"{_ORDINALS[position]} " if slot.is_one_of_several and position < len(_ORDINALS) else ""
        text = f"{nth}result, of type `{slot.type}`" if slot.is_return else f"`{slot.type}` value `{slot.name}`"
    elif slot.type == "address" and "address" not in text:
        text += " address"
    elif slot.type == "bool":
        text = f"`{slot.name}` flag"
    return Sentence(f"The {text}", None, "name")
