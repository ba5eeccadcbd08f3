"""What is kept of a function or contract to compare it, and whether it is worth comparing at all."""

from functools import lru_cache
from hashlib import blake2b
from typing import Any, NamedTuple
from zlib import crc32

from solkin.atlas.store import Atlas, shipped_atlas
from solkin.atlas.upstreams import added_atlases
from solkin.lazy import by_word
from solkin.solidity.code import CONTRACT_KINDS, Code
from solkin.solidity.definitions import Definition
from solkin.solidity.words import MESSAGE, NAME_MARKS, OUTER

LIBRARY, TOO_SMALL = "library", "too small"


class Piece(NamedTuple):
    """A Code as plain data, and the line where it stands."""

    text: bytes
    kind: str
    name: str | None
    line: int


class Profile(NamedTuple):
    shape: bytes
    """Equal for texts that differ only in revert messages, and in names under one mapping."""
    tokens: int
    skeletons: tuple[bytes, ...]
    """A byte for each word. A contract has a second skeleton, in which the order of its members plays no part."""
    pieces: list[Piece]


class Profiler:
    """Describes texts for a catalogue."""

    def __init__(self, least_tokens: int, fold_libraries: bool) -> None:
        self._least_tokens, self._fold_libraries = least_tokens, fold_libraries
        self._atlases = [shipped_atlas(), *added_atlases()] if fold_libraries else []

    def __reduce__(self) -> tuple[Any, ...]:
        """A spawned worker loads the atlases for itself."""
        return Profiler, (self._least_tokens, self._fold_libraries)

    def __call__(self, definitions: list[Definition]) -> Profile | str:
        codes = [definition.code for definition in definitions]
        tokens = sum(code.size for code in codes)
        if tokens < self._least_tokens:
            return TOO_SMALL
        if all(any(_holds(atlas, code) for atlas in self._atlases) for code in codes):
            return LIBRARY
        shapes, names, skeletons = zip(*map(_outline, codes), strict=True)
        pieces = [Piece(d.code.text, d.code.kind, d.code.name, d.line) for d in definitions]
        if len(codes) == 1 and codes[0].kind not in CONTRACT_KINDS:
            return Profile(shapes[0], tokens, skeletons, pieces)
        numbers: dict[str, int] = {}
        mapping = [numbers.setdefault(name.replace(".", ""), len(numbers)) for own in names for name in own]
        shape = blake2b(b"".join(shapes) + repr(mapping).encode(), digest_size=16).digest()
        return Profile(shape, tokens, (b"".join(skeletons), b"".join(sorted(skeletons, key=len))), pieces)


def _holds(atlas: Atlas, code: Code) -> bool:
    """Local names and strings aside. Code that calls anything else than the library's does is not the library's."""
    if atlas.with_exact(code.exact):
        return True
    namesakes = (form for form in atlas.with_shape(code.shape) if form.name == code.name)
    return any(_outer(form.names) == _outer(code.names) for form in namesakes)


def _outer(names: list[str]) -> list[str]:
    return [name for name in names if name[0] == OUTER]


@by_word
def _letter(word: str) -> int:
    return 0 if word.startswith(NAME_MARKS) else 1 + crc32(word.encode()) % 255


@lru_cache(maxsize=30_000)
def _outline(code: Code) -> tuple[bytes, list[str], bytes]:
    """Its shape with its strings, the names that it shares with other code, and its skeleton."""
    strings = "".join([word for word in code.content if word[0] == MESSAGE])
    return code.shape + strings.encode(), _outer(code.names), bytes(map(_letter, code.content))
