"""The header of a function, modifier, event or error, read from its tokens."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from solkin.solidity.builtins import ALIASES, TYPES
from solkin.solidity.code import CALLABLE_KINDS, Code
from solkin.solidity.tokens import NAME_START

SIGNED_KINDS = CALLABLE_KINDS | {"event", "error"}
VISIBILITIES = ("public", "external", "internal", "private")

_MUTABILITIES = frozenset({"view", "pure", "payable", "constant"})
_QUALIFIERS = frozenset({"memory", "storage", "calldata", "indexed", "payable"})
_NEVER_A_NAME = TYPES | _QUALIFIERS | _MUTABILITIES | set(VISIBILITIES)


class Parameter(NamedTuple):
    type: str
    """Without its data location, and in the compiler's spelling: `uint256[]`."""
    name: str | None


@dataclass(frozen=True, slots=True)
class Signature:
    parameters: tuple[Parameter, ...]
    returns: tuple[Parameter, ...]
    visibility: str | None
    mutability: str | None
    modifiers: tuple[str, ...]
    overrides: bool
    body: int
    """The position of the token that ends the header: `{` or `;`."""


@lru_cache(maxsize=30_000)
def signature(code: Code) -> Signature:
    """The signature of a definition of one of the SIGNED_KINDS."""
    tokens = code.tokens
    at = 2 if code.name else 1
    parameters, at = _parameters(tokens, at)
    returns: tuple[Parameter, ...] = ()
    words = []
    while at < len(tokens) and tokens[at] not in ("{", ";"):
        word = tokens[at]
        listed, at = _parameters(tokens, at + 1)
        if word == "returns":
            returns = listed
        elif word[0] in NAME_START and word not in ("virtual", "anonymous"):
            words.append(word)
    return Signature(
        parameters,
        returns,
        next((word for word in words if word in VISIBILITIES), None),
        next((word for word in words if word in _MUTABILITIES), None),
        tuple(word for word in words if word not in _NEVER_A_NAME and word != "override"),
        "override" in words,
        at,
    )


def _parameters(tokens: list[str], start: int) -> tuple[tuple[Parameter, ...], int]:
    """The list in brackets at `start`, if there is one, and the position after it."""
    if tokens[start : start + 1] != ["("]:
        return (), start
    parts: list[list[str]] = [[]]
    depth, end = 0, start
    for end in range(start, len(tokens)):
        token = tokens[end]
        depth += (token in ("(", "[")) - (token in (")", "]"))
        if depth == 0:
            break
        if token == "," and depth == 1:
            parts.append([])
        elif end > start:
            parts[-1].append(token)
    return tuple(_parameter(part) for part in parts if part), end + 1


def _parameter(tokens: list[str]) -> Parameter:
    last = tokens[-1]
    named = len(tokens) > 1 and last[0] in NAME_START and last not in _NEVER_A_NAME and tokens[-2] != "."
    kind = (ALIASES.get(token, token) for token in (tokens[:-1] if named else tokens) if token not in _QUALIFIERS)
    return Parameter("".join(kind), last if named else None)
