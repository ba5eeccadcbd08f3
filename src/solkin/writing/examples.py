"""Commented definitions, and the features of code by which one is found for another."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple
from zlib import crc32

from solkin.inputs.sources import Source
from solkin.solidity.builtins import KEYWORDS
from solkin.solidity.code import Code
from solkin.solidity.definitions import Unit
from solkin.solidity.natspec import comment_of, with_gaps
from solkin.solidity.sequences import NODE_TYPES, Sequence
from solkin.solidity.signatures import VISIBILITIES
from solkin.solidity.tokens import NAME_START
from solkin.writing.comments import Comment, read_comment, split_name, stem

# Terms are hashed. Those of a definition's own name have the upper part of the range to themselves.
BODY_TERMS = 3 << 16
TERMS = 4 << 16
# Comparing two definitions is quadratic, so only this much of each is compared.
COMPARED_LENGTH = 400

_EXPOSURE = frozenset({*VISIBILITIES, "virtual", "override"})
_TYPE_BYTES = {node_type: number for number, node_type in enumerate(NODE_TYPES)}


class Place(NamedTuple):
    file: str
    line: int
    contract: str | None


@dataclass(slots=True, eq=False)
class Example:
    code: Code
    comment: Comment
    place: Place
    syntax: bytes = b""
    """What `syntax_bytes` gives for the code; empty until it is needed."""

    def __reduce__(self) -> tuple[type["Example"], tuple[Code, Comment, Place, bytes]]:
        """Crosses processes without what its Code has cached."""
        return Example, (Code(self.code.text, self.code.kind, self.code.name), self.comment, self.place, self.syntax)


class Profile(NamedTuple):
    tokens: list[str]
    token_set: frozenset[str]
    header: frozenset[str]
    name: frozenset[int]
    """The terms of the words in its name, as they would be in a body or a comment."""
    terms: frozenset[int]


def examples_in(source: Source, unit: Unit) -> list[Example]:
    """The definitions of a source that have a comment in prose."""
    found = []
    for definition, gap in with_gaps(unit):
        text = comment_of(source.data, definition, gap)
        if text and (comment := _read_once(text, definition.code)):
            found.append(Example(definition.code, comment, Place(source.name, definition.line, definition.contract)))
    return found


_read_once = lru_cache(maxsize=30_000)(read_comment)


def syntax_bytes(sequence: Sequence) -> bytes:
    """The node types, one byte each."""
    return bytes(map(_TYPE_BYTES.__getitem__, sequence.types[:COMPARED_LENGTH]))


def code_key(code: Code) -> bytes:
    """Equal for code that differs only in layout, letter case and literals."""
    masked = ["0" if t[0] in "\"'0123456789" or t in ("true", "false") else t for t in code.tokens]
    return blake2b("".join(masked).lower().encode(), digest_size=12).digest()


def is_copy(code: Code, other: Code) -> bool:
    """Whether two bodies are the same, with the same headers but for who can see and override them."""
    if not code.has_body or (code.kind, code.name) != (other.kind, other.name):
        return False
    return [t for t in code.tokens if t not in _EXPOSURE] == [t for t in other.tokens if t not in _EXPOSURE]


@lru_cache(maxsize=50_000)
def word_terms(text: str) -> tuple[int, ...]:
    """The term of each word in an identifier, a string or a sentence."""
    return tuple([crc32(stem(word).encode()) % BODY_TERMS for word in split_name(text)])


@lru_cache(maxsize=5_000)
def profile(code: Code) -> Profile:
    tokens = code.tokens
    distinct = frozenset(tokens)
    name = code.name or code.kind
    terms = {term for token in distinct for term in _token_terms(token)}
    terms.update(_name_terms([f"{code.kind} {''.join(split_name(name))}", *map(stem, split_name(name))]))
    header = frozenset(tokens[: tokens.index("{") if "{" in distinct else -1])
    return Profile(tokens[:COMPARED_LENGTH], distinct, header, frozenset(word_terms(name)), frozenset(terms))


@lru_cache(maxsize=50_000)
def _token_terms(token: str) -> tuple[int, ...]:
    if token in KEYWORDS or not (token[0] in NAME_START or token[0] in "\"'"):
        return ()
    whole = (crc32(b" " + token.encode("latin-1")) % BODY_TERMS,) if token[0] in NAME_START else ()
    return word_terms(token) + whole


def _name_terms(words: Iterable[str]) -> list[int]:
    return [BODY_TERMS + crc32(word.encode()) % (TERMS - BODY_TERMS) for word in words]
