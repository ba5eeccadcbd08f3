"""Remembers contracts by their text. Most deployed code is the same few contracts, which need not be parsed again."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

Value = TypeVar("Value")

_CONTRACT_START = re.compile(rb"\n(?:abstract|contract|interface|library) ")
_KEY_BYTES = 96
_MOST_PER_KEY = 24
_MOST_BYTES = 40_000_000


class Span(NamedTuple):
    """Where a contract stands in a source."""

    start: int
    body: int
    """The offset of the opening brace."""
    end: int


def likely_contracts(source: bytes) -> Iterator[Span]:
    """A guess from the layout alone, which only the parser can confirm."""
    starts = [match.start() + 1 for match in _CONTRACT_START.finditer(source)]
    for start, following in pairwise([*starts, len(source)]):
        body, close = source.find(b"{", start, following), source.rfind(b"\n}", start, following)
        if 0 < body < close:
            yield Span(start, body, close + 2)


class Known(NamedTuple, Generic[Value]):
    text: bytes
    body: int
    """The offset of the opening brace."""
    value: Value


class RecurringContracts(Generic[Value]):
    def __init__(self) -> None:
        self._by_start: dict[bytes, list[Known[Value]]] = {}
        self._size = 0

    def add(self, text: bytes, body: int, value: Value) -> None:
        if len(text) < _KEY_BYTES:
            return
        if self._size > _MOST_BYTES:
            self._by_start, self._size = {}, 0
        self._size += len(text)
        alike = self._by_start.setdefault(text[:_KEY_BYTES], [])
        alike[:] = [Known(text, body, value), *alike[: _MOST_PER_KEY - 1]]

    def find(self, source: bytes) -> Iterator[tuple[int, Known[Value]]]:
        """Where known texts stand in `source`. One may stand in a comment: only the parser can tell."""
        position = 0
        while match := _CONTRACT_START.search(source, position):
            position = match.start() + 1
            for known in self._by_start.get(source[position : position + _KEY_BYTES], ()):
                if source.startswith(known.text, position):
                    yield position, known
                    position += len(known.text)
                    break
