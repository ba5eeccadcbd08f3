"""What may be stored of other people's code: each statement's kind, and the names, operators and numbers in it."""

from itertools import chain
from typing import Protocol

from solkin.lazy import lazy
from solkin.solidity.statements import Statement
from solkin.solidity.words import names_in


class Comparable(Protocol):
    """A definition that can be aligned with another: a Code, or the Facts of one."""

    def __hash__(self) -> int: ...
    @property
    def kind(self) -> str: ...
    @property
    def name(self) -> str | None: ...
    @property
    def content(self) -> list[str]: ...
    @property
    def names(self) -> list[str]: ...
    @property
    def statements(self) -> list[Statement]: ...


def facts_of(code: Comparable) -> list[str]:
    """One line for each statement: `kind depth grouping word...`."""
    return [" ".join((s.kind, str(s.depth), str(s.grouping), *s.words)) for s in code.statements]


class Facts:
    """A definition known only by the lines that `facts_of` gave."""

    def __init__(self, kind: str, name: str | None, lines: list[str]) -> None:
        self.kind = kind
        self.name = name
        self._lines = lines

    def lines(self) -> list[str]:
        return self._lines

    @lazy
    def statements(self) -> list[Statement]:
        parts = (line.split(" ") for line in self.lines())
        return [Statement(kind, int(depth), tuple(words), int(grouping)) for kind, depth, grouping, *words in parts]

    @lazy
    def content(self) -> list[str]:
        return list(chain.from_iterable(line.split(" ")[3:] for line in self.lines()))

    @lazy
    def names(self) -> list[str]:
        return names_in(self.content)
