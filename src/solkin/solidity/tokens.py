"""The lexer. The grammar's leaves do not cover literals, so tokens are cut from the text instead."""

import re
from collections.abc import Iterator

# A comment or string may run to the end unclosed. That keeps the scan linear on broken input.
_COMMENT = r"//[^\r\n]*+|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?"
_STRING = r""""(?:[^"\\\n]++|\\\r\n|\\.)*+"?|'(?:[^'\\\n]++|\\\r\n|\\.)*+'?"""
_NUMBER = r"0[xX][\da-fA-F_]++|\d[\d_]*+(?:\.\d[\d_]*+)?(?:[eE]-?\d++)?"
_OPERATOR = r">>>=?|<<=?|>>=?|\+\+|--|\*\*|&&|\|\||=>|->|[-+*/%&|^<>=!:]="
_TOKEN = re.compile(
    rf"\s*+(?:(?:{_COMMENT})\s*+)*+([A-Za-z_$][\w$]*+|[(),;.]|{_NUMBER}|{_STRING}|{_OPERATOR}|\S|\Z)",
    re.ASCII | re.DOTALL,
)
_GAP = re.compile(rf"({_STRING})|(?:\s++|{_COMMENT})++", re.ASCII | re.DOTALL)
_ONE_COMMENT = re.compile(_COMMENT)

NAME_START = frozenset("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_$")


def tokenize(text: bytes) -> list[str]:
    """The tokens of `text`, without comments and layout. One byte is one character, so no two texts fall together."""
    tokens: list[str] = _TOKEN.findall(text.decode("latin-1"))
    while tokens and not tokens[-1]:
        tokens.pop()
    return tokens


def token_offsets(text: bytes) -> list[int]:
    """The byte at which each token of `tokenize(text)` starts."""
    return [match.start(1) for match in _TOKEN.finditer(text.decode("latin-1")) if match[1]]


def one_line(text: bytes) -> str:
    """`text` for display: without its comments, and with a single space wherever tokens stood apart."""
    return _GAP.sub(lambda match: match[1] or " ", text.decode("utf-8", "replace")).strip()


def comments(text: bytes) -> Iterator[tuple[int, int, int]]:
    """The start and end of each comment, and where the next token after it starts."""
    source = text.decode("latin-1")
    for gap in _GAP.finditer(source):
        if not gap[1] and "/" in gap[0]:
            yield from ((*comment.span(), gap.end()) for comment in _ONE_COMMENT.finditer(source, *gap.span()))
