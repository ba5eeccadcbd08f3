"""What the shipped model and a user's language model have in common."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

from solkin.solidity.code import Code
from solkin.writing.comments import split_name
from solkin.writing.guards import Guard
from solkin.writing.retrieval import Neighbour
from solkin.writing.slots import Slot

Origin = Literal["model", "retrieved", "server", "name", "code"]

_RETURNED = re.compile(r"(?:returns?|checks?(?= if | whether )) (\S+ .+)", re.IGNORECASE)
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_SPELLED_OUT = {"to": "recipient", "from": "source", "addr": "address", "amt": "amount", "idx": "index", "id": "ID"}


class Sentence(NamedTuple):
    text: str
    """Without its full stop."""
    confidence: float | None
    """None where no calibrated figure applies: for a server's text, and for what is read off a name or the code."""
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


class Author(Protocol):
    def answer(self, tasks: Sequence[Task]) -> list[Answer]: ...


def fallback(slot: Slot, slots: Sequence[Slot], summary: Sentence) -> Sentence:
    """For when nothing passes the guard: what a getter's summary says that it returns, or else the slot's name."""
    if slot.is_return and not slot.is_one_of_several and (returned := _RETURNED.fullmatch(summary.text)):
        return summary._replace(text=re.sub(r"^if ", "True if ", returned[1]))
    words = split_name(slot.name or "")
    if slot.type != "address":
        words = tuple(f"`{word}` value" if word in ("to", "from") and len(words) == 1 else word for word in words)
    if any(len(word) == 1 for word in words) and len(words) > 1:
        return Sentence(f"The `{slot.name}` value", None, "name")
    text = " ".join(_SPELLED_OUT.get(word, word) if len(words) == 1 or word == "id" else word for word in words)
    if len(text) <= 2 and text != "ID":
        position = [other for other in slots if other.is_return].index(slot) if slot.is_return else 0
        nth = f"{_ORDINALS[position]} " if slot.is_one_of_several and position < len(_ORDINALS) else ""
        text = f"{nth}`{slot.type}` result" if slot.is_return else f"`{slot.type}` value `{slot.name}`"
    elif slot.type == "address" and "address" not in text:
        text += " address"
    elif slot.type == "bool":
        text = f"`{slot.name}` flag"
    return Sentence(f"The {text}", None, "name")
