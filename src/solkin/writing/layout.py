"""Turns tags into a comment in a file's own style, and finds the byte at which it belongs."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from solkin.solidity.definitions import Definition
from solkin.solidity.natspec import comments_above
from solkin.writing.comments import capitalised, printable
from solkin.writing.hierarchy import File

_WIDTH = 120
_BOM = b"\xef\xbb\xbf"
_DIRECTIVE = re.compile(rb"next-line|disable-next|prettier-ignore")
_QUOTED, _GLUE = re.compile(r"`[^`]*`"), "\0"
_LONGEST_UNBROKEN = 62
_NEWLINE = re.compile(rb"\r\n|\n|\r")
# Older compilers may keep only the last `///` line of a file with CRLF.
_CRLF_SAFE_SINCE = (6, 12)


class Entry(NamedTuple):
    """One tag of a comment."""

    tag: str
    name: str | None
    """The parameter, return value or base that follows the tag."""
    sentences: tuple[str, ...] = ()


class Style(NamedTuple):
    block: bool
    newline: bytes
    summary_tag: str


class Insertion(NamedTuple):
    offset: int
    text: bytes


def habits(files: Iterable[File]) -> Counter[str]:
    """How often the NatSpec of these files takes each form, and gives its summary under each tag."""
    counts: Counter[str] = Counter()
    for file in files:
        for comment in (file.source.data[slice(*item.doc)] for item in file.unit.walk() if item.doc):
            counts["block" if comment.startswith(b"/*") else "line"] += 1
            counts["notice" if b"@notice" in comment else "dev" if b"@dev" in comment else "untagged"] += 1
    return counts


def style_of(file: File, project: Counter[str]) -> Style:
    """That of the file's own NatSpec, or of the project's if it has none."""
    counts = habits([file]) or project
    newline = (Counter(_NEWLINE.findall(file.source.data)).most_common(1) or [(b"\n", 0)])[0][0]
    is_risky = newline != b"\n" and (file.unit.compiler or (0, 0)) < _CRLF_SAFE_SINCE
    return Style(
        is_risky or counts["block"] > counts["line"], newline, "dev" if counts["dev"] > counts["notice"] else "notice"
    )


def insertion(data: bytes, definition: Definition, gap: int, entries: Sequence[Entry], style: Style) -> Insertion:
    """The comment goes above the definition, and above a linter's directive for it."""
    above = comments_above(data, gap, definition.start)
    offset = next((start for start, end in above if _DIRECTIVE.search(data, start, end)), definition.start)
    line_start = max(data.rfind(b"\n", 0, offset), data.rfind(style.newline[-1:], 0, offset)) + 1
    before = data[line_start:offset].removeprefix(_BOM)
    indent = before[: len(before) - len(before.lstrip(b" \t"))]
    is_block = style.block or before != indent  # in the middle of a line, `///` would read as a trailing remark
    margin = " * " if is_block else "/// "
    width = max(_WIDTH - len(indent.expandtabs(4)) - len(margin), 40)
    lines = [margin + line for entry in entries for line in _wrapped(entry, width)]
    if is_block:
        lines = ["/**", *lines, " */"]
    return Insertion(offset, b"".join(line.encode("ascii") + style.newline + indent for line in lines))


def _wrapped(entry: Entry, width: int) -> list[str]:
    head = " ".join(filter(None, (f"@{entry.tag}", entry.name)))
    text = " ".join(capitalised(line) for sentence in entry.sentences if (line := printable(sentence)))
    if not text:
        return [head if entry.tag == "inheritdoc" else f"{head} -"]
    glued = _QUOTED.sub(lambda quote: quote[0].replace(" ", _GLUE if len(quote[0]) <= _LONGEST_UNBROKEN else " "), text)
    lines = textwrap.wrap(glued, width, initial_indent=f"{head} ", break_long_words=False, break_on_hyphens=False)
    return [line.replace(_GLUE, " ") for line in lines]


def inserted(data: bytes, insertions: Iterable[Insertion]) -> bytes:
    parts, position = [], 0
    for offset, text in sorted(insertions):
        parts += [data[position:offset], text]
        position = offset
    return b"".join([*parts, data[position:]])
