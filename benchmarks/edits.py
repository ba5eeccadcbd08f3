"""Edits that the benchmarks and tests plant in Solidity text. Each gives None where it has nothing to work on."""

import random
from itertools import pairwise

from solkin.solidity.builtins import GLOBALS
from solkin.solidity.definitions import Definition, read_unit
from solkin.solidity.statements import HEADER_KINDS, Statement
from solkin.solidity.tokens import one_line, token_offsets
from solkin.solidity.words import NAME_MARKS

_OPERATORS = {
    **{"==": "!=", "!=": "==", "<": "<=", "<=": "<", ">": ">=", ">=": ">", "+": "-", "-": "+", "*": "/", "/": "*"},
    **{"&&": "||", "||": "&&", "+=": "-=", "-=": "+=", "true": "false", "false": "true"},
    **{"add": "sub", "sub": "add", "lt": "gt", "gt": "lt", "and": "or", "or": "and", "shl": "shr", "shr": "shl"},
}
_PLAIN = ("call", "assignment", "declaration", "emit")
_ADDED = (b"emit Noted(msg.sender);", b"counter += 1;", b"require(block.number > 7);", b"_note(block.timestamp);")


def without_comments(text: bytes) -> bytes:
    """The definitions and pragma alone, a definition to a line."""
    unit = read_unit(text)
    lines = [b"pragma solidity ^0.%d.%d;" % unit.compiler] if unit.compiler else []
    for top in unit.definitions:
        lines.append(one_line(top.code.text).encode())
        if top.code.text != text[top.start : top.end]:
            lines += [b"{", *(one_line(member.code.text).encode() for member in top.members), b"}"]
    return b"\n".join(lines) + b"\n"


def renamed(text: bytes) -> bytes:
    """Every identifier that is not built in gets a meaningless name, the same one all through the text."""
    names: dict[str, bytes] = {}
    pieces, position = [], 0
    for definition in (d for top in read_unit(text).definitions for d in (top, *top.members)):
        code = definition.code
        for offset, token, word in zip(token_offsets(code.text), code.tokens, code.words, strict=True):
            if word.startswith(NAME_MARKS) and token not in GLOBALS:
                pieces += [text[position : definition.start + offset], names.setdefault(token, b"q%d" % len(names))]
                position = definition.start + offset + len(token)
    return b"".join([*pieces, text[position:]])


def _replace(text: bytes, function: Definition, start: int, end: int, new: bytes) -> bytes:
    return text[: function.start + start] + new + text[function.start + end :]


def _body(function: Definition) -> list[Statement]:
    return [statement for statement in function.code.statements if statement.kind not in HEADER_KINDS]


def _stands_alone(function: Definition, statement: Statement) -> bool:
    """It is in a block, not the only branch of an `if` or a part of a loop's header."""
    before = function.code.text[: statement.start].rstrip()
    is_yul = any(
        s.kind == "assembly" and s.start < statement.start and s.depth < statement.depth for s in _body(function)
    )
    return (before.endswith((b"{", b"}", b";")) or is_yul) and not before.endswith((b"for {", b"else"))


def delete_check(text: bytes, function: Definition, chance: random.Random) -> bytes | None:
    body = _body(function)
    code = function.code.text
    spans = []
    for i, check in enumerate(body):
        if check.kind != "check" or not _stands_alone(function, check):
            continue
        after = next((k for k in range(i + 1, len(body)) if body[k].depth <= check.depth), len(body))
        if after < len(body) and body[after].kind == "else":
            continue
        end = body[after - 1].end
        while code.count(b"{", check.start, end) > code.count(b"}", check.start, end):
            end = code.index(b"}", end) + 1
        spans.append((check.start, end))
    return _replace(text, function, *chance.choice(spans), b"") if spans else None


def add_statement(text: bytes, function: Definition, chance: random.Random) -> bytes | None:
    body = _body(function)
    places = [s.start for s in body if s.depth == 0 and s.kind not in ("else", "catch") and _stands_alone(function, s)]
    at = chance.choice(places or [len(function.code.text) - 1])
    return _replace(text, function, at, at, chance.choice(_ADDED) + b" ")


def swap_arguments(text: bytes, function: Definition, chance: random.Random) -> bytes | None:
    code, body = function.code, _body(function)
    tokens, offsets = code.tokens, token_offsets(code.text)
    places = [
        i
        for i in range(1, len(tokens) - 3)
        if body and offsets[i] > body[0].start
        if tokens[i - 1] in ("(", ",") and tokens[i + 1] == "," and tokens[i + 3] in (",", ")")
        if tokens[i] != tokens[i + 2] and all(tokens[k][0] not in "\"'," for k in (i, i + 2))
    ]
    if not places:
        return None
    i = chance.choice(places)
    return _replace(text, function, offsets[i], offsets[i + 3], f"{tokens[i + 2]}, {tokens[i]}".encode())


def reorder_statements(text: bytes, function: Definition, chance: random.Random) -> bytes | None:
    code = function.code.text

    def is_plain(statement: Statement) -> bool:
        return statement.kind in _PLAIN or statement.words[0] == "require"

    pairs = [
        (a, b)
        for a, b in pairwise(_body(function))
        if is_plain(a) and is_plain(b) and a.end == b.start and a.words != b.words and _stands_alone(function, a)
        if b"}" not in code[a.start : b.end]
    ]
    if not pairs:
        return None
    a, b = chance.choice(pairs)
    return _replace(text, function, a.start, b.end, code[b.start : b.end] + b" " + code[a.start : a.end])


def change_operator_or_constant(text: bytes, function: Definition, chance: random.Random) -> bytes | None:
    code, body = function.code, _body(function)
    places = [
        (offset, word)
        for offset, word in zip(token_offsets(code.text), code.words, strict=True)
        if body and offset > body[0].start and (word in _OPERATORS or word[:1].isdigit())
    ]
    if not places:
        return None
    offset, word = chance.choice(places)
    other = _OPERATORS.get(word) or word[:-1] + ("7" if word[-1] != "7" else "3")
    return _replace(text, function, offset, offset + len(word), other.encode())


PLANTED = (add_statement, swap_arguments, reorder_statements, change_operator_or_constant)
