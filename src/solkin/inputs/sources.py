"""One unit of Solidity text, wherever it came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from solkin.solidity.recurring import Span


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    """The name it is reported under. Inside a JSON form it is only a name, never a path."""
    data: bytes = b""
    path: Path | None = None
    """Its own file, when it has one. Only such a source may ever be written to."""
    container: str | None = None
    """The JSON file that held it."""
    dependency: bool = False
    """It counts only because something imports it, or it is another package's part of a JSON form."""
    problem: str | None = None
    """Why it cannot be read."""
    known: Sequence[Span] | None = None
    """Contracts that need not be parsed, as for `read_unit`."""
