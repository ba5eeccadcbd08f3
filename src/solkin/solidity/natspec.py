"""Comments: finding the one above a definition, and cutting NatSpec into its tags."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from solkin.solidity.definitions import Definition, Unit
from solkin.solidity.signatures import SIGNED_KINDS

_COMMENT = re.compile(rb"//[^\r\n]*+|/\*(?:[^*]++|\*(?!/))*+\*/")
_NEWLINE = re.compile(r"\r\n|\r|\n")
_MARGIN = re.compile(r"^\s*+(?://++!?|/\*++|\*++(?!/))?\s*+")
_TAG = re.compile(r"@(\S*+)\s*+")


class Tag(NamedTuple):
    name: str | None
    """Without the `@`. None for the untagged text that may open a comment."""
    lines: list[str]
    line: int
    """Lines below the comment's first."""

    @property
    def text(self) -> str:
        return " ".join(" ".join(self.lines).split())


def comment_lines(comment: bytes) -> list[str]:
    """The lines of a comment or a run of comments, without their markers."""
    lines = (line.rstrip() for line in _NEWLINE.split(comment.decode("utf-8", "replace")))
    bare = (_MARGIN.sub("", line) for line in lines)
    return [line[:-1].rstrip("* \t") if line.endswith("*/") else line for line in bare]


def tags(comment: bytes) -> list[Tag]:
    """The tags that start a line, each with the text up to the next."""
    found: list[Tag] = []
    for number, line in enumerate(comment_lines(comment)):
        if tag := _TAG.match(line):
            found.append(Tag(tag[1], [line[tag.end() :]], number))
        elif found:
            found[-1].lines.append(line)
        elif line:
            found.append(Tag(None, [line], number))
    return found


def with_gaps(unit: Unit) -> Iterator[tuple[Definition, int]]:
    """Each definition that has a signature, and the byte at which whatever precedes it ends."""
    previous = 0
    for top in unit.definitions:
        inner = top.start + len(top.code.text) + 1
        for member in top.members:
            if member.kind in SIGNED_KINDS:
                yield member, inner
            inner = member.end
        if top.kind in SIGNED_KINDS:
            yield top, previous
        previous = top.end


def comments_above(data: bytes, gap: int, start: int) -> list[tuple[int, int]]:
    """The spans of the comments that stand on their own lines directly above `start`, with no blank line among them."""
    run: list[tuple[int, int]] = []
    for match in reversed(list(_COMMENT.finditer(data, gap, start))):
        between = data[match.end() : start]
        before = data[max(data.rfind(b"\n", gap, match.start()), gap) : match.start()]
        owns_line = not before.strip(b" \t\r\n\xef\xbb\xbf") and (gap == 0 or before.startswith(b"\n"))
        if between.strip() or between.count(b"\n") > 1 or not owns_line:
            break
        run.append(match.span())
        start = match.start()
    return run[::-1]


def comment_of(data: bytes, definition: Definition, gap: int) -> bytes:
    """A definition's NatSpec, or else the plain comment directly above it."""
    if definition.doc:
        return data[definition.doc[0] : definition.doc[1]]
    run = comments_above(data, gap, definition.start)
    return data[run[0][0] : run[-1][1]] if run else b""
