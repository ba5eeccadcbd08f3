"""Expressions as lists of tokens: cutting them up, and quoting them in a sentence."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from solkin.solidity.builtins import TYPES
from solkin.solidity.tokens import NAME_START

Tokens = list[str]

HIDDEN = "#"
"""Stands for a value that a reader of the signature has no name for, such as a local variable."""
CALLER = r"(?:msg \. sender|_?msgSender \( \)|caller \( \))"
ASSIGNMENTS = frozenset({"=", "+=", "-=", "*=", "/=", "%=", "|=", "&=", "^=", "<<=", ">>=", ":=", "++", "--"})

_OPEN, _CLOSE = frozenset("([{"), frozenset(")]}")
_LONGEST_QUOTE = 60
_MOST_LISTED = 4
_TIGHT = re.compile(r" (?=[.,)\]])|(?<=[.(\[!]) |(?<=[\w\])]) (?=[(\[])")
# What could end a comment, start a tag, or break a line of it.
_UNSAFE = re.compile(r"""[^ -~]|[@\\"'`#{}]|\*\*|\*(?! )|(?<! )\*""")
_CONTRACT_TYPE = re.compile(r"[A-Z]\w*[a-z0-9]\w*|I[A-Z]+")


class Call(NamedTuple):
    receiver: Tokens
    """What stands before the dot; empty if there is none."""
    name: str
    arguments: list[Tokens]
    options: Tokens
    """What stands in braces before the arguments."""

    def is_all_of(self, tokens: Tokens) -> bool:
        head = [*self.receiver, ".", self.name] if self.receiver else [self.name]
        return tokens[: len(head)] == head and all(token in "({" for _, token in outermost(tokens[len(head) :]))


def outermost(tokens: Tokens) -> Iterator[tuple[int, str]]:
    """The tokens that no bracket encloses, with their positions. Of a pair of brackets only the first is given."""
    depth = 0
    for position, token in enumerate(tokens):
        if not depth:
            yield position, token
        depth += (token in _OPEN) - (token in _CLOSE)


def split(tokens: Tokens) -> list[Tokens]:
    """At the outermost commas."""
    cuts = [-1, *(position for position, token in outermost(tokens) if token == ","), len(tokens)]
    return [tokens[start + 1 : end] for start, end in pairwise(cuts)] if tokens else []


def enclosed(tokens: Tokens, start: int) -> Tokens:
    """What stands between the bracket at `start` and its partner."""
    depth = 0
    for end in range(start, len(tokens)):
        depth += (tokens[end] in _OPEN) - (tokens[end] in _CLOSE)
        if not depth:
            return tokens[start + 1 : end]
    return [HIDDEN]


def unwrapped(tokens: Tokens) -> Tokens:
    """Without the parentheses that enclose all of it."""
    while tokens[:1] == ["("] and len(enclosed(tokens, 0)) == len(tokens) - 2 > 0:
        tokens = tokens[1:-1]
    return tokens


def uncast(tokens: Tokens) -> Tokens:
    """Without conversions between addresses and contracts: `IERC20(payable(x))` is `x`."""
    tokens = unwrapped(tokens)
    while tokens[1:2] == ["("] and (tokens[0] in ("address", "payable") or _CONTRACT_TYPE.fullmatch(tokens[0])):
        inner = enclosed(tokens, 1)
        if len(inner) != len(tokens) - 3 or len(split(inner)) != 1:
            break
        tokens = unwrapped(inner)
    return tokens


def is_operand(tokens: Tokens) -> bool:
    """Whether it keeps its meaning beside any operator."""
    return all(token in ".([" or token[0] in NAME_START or token[0] in "#0123456789" for _, token in outermost(tokens))


def is_path(tokens: Tokens) -> bool:
    """Whether it names a place, as `users[id].balance` does."""
    return (
        bool(tokens)
        and tokens[0][0] in NAME_START
        and is_operand(tokens)
        and "(" not in dict(outermost(tokens)).values()
    )


def is_caller(tokens: Tokens) -> bool:
    return bool(re.fullmatch(CALLER, " ".join(uncast(tokens))))


def calls(tokens: Tokens) -> Iterator[Call]:
    """Every call by name, conversions to built-in types aside."""
    starts = [0]  # for each open bracket, where the operand that is being read began
    for at, token in enumerate(tokens):
        previous = tokens[at - 1] if at else ""
        if token in _OPEN:
            starts.append(at + 1)
        elif token in _CLOSE:
            starts = starts[:-1] or [at + 1]
        elif token != "." and previous != ".":
            starts[-1] = at if token[0] in NAME_START or token == HIDDEN else at + 1
            starts[-1] += token in ("return", "if", "else")
        if token[0] in NAME_START and token not in TYPES and tokens[at + 1 : at + 2] in (["("], ["{"]):
            options = enclosed(tokens, at + 1) if tokens[at + 1] == "{" else []
            opening = at + 1 + (len(options) + 2 if tokens[at + 1] == "{" else 0)
            if tokens[opening : opening + 1] == ["("]:
                receiver = tokens[starts[-1] : at - 1] or [HIDDEN] if previous == "." else []
                yield Call(receiver, token, split(enclosed(tokens, opening)), options)


def spelled(tokens: Tokens) -> str | None:
    """As it would be written in the source. None if it is long, has a hidden part, or cannot stand in a comment."""
    text = _TIGHT.sub("", " ".join(unwrapped(tokens)))
    is_fit = 0 < len(text) <= _LONGEST_QUOTE and not _UNSAFE.search(text) and ASSIGNMENTS.isdisjoint(tokens)
    return text if is_fit else None


def quoted(tokens: Tokens) -> str | None:
    """For a sentence: in backticks, or in words for the caller and the contract itself."""
    if is_caller(tokens):
        return "the caller"
    if uncast(tokens) == ["this"]:
        return "this contract"
    return f"`{text}`" if (text := spelled(tokens)) else None


def joined(phrases: Iterable[str], joint: str = "and") -> str:
    *others, last = dict.fromkeys(phrases)
    return f"{', '.join(others)} {joint} {last}" if others else last


def listed(names: Iterable[str], joint: str = "and") -> str:
    """Each in backticks, and past a few only their number."""
    every = [f"`{name}`" for name in dict.fromkeys(names)]
    if len(every) > _MOST_LISTED + 1:
        every[_MOST_LISTED:] = [f"{len(every) - _MOST_LISTED} more"]
    return joined(every, joint)
