"""The results of `doc` as text: a unified diff, or a list of problems."""

import difflib
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from solkin.report.terminal import Page, counted, plain

if TYPE_CHECKING:
    from solkin.writing.checking import Problem

_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_COLOURS = {"+": "\x1b[32m", "-": "\x1b[31m", "@": "\x1b[36m"}


def qualified(kind: str, contract: str | None, name: str | None) -> str:
    return ".".join(filter(None, (contract, name or kind)))


def diff(name: str, old: bytes, new: bytes) -> Iterator[bytes]:
    """The lines of a patch, byte for byte."""
    label = plain(name).encode()
    labels = (label, label) if name.startswith("/") else (b"a/" + label, b"b/" + label)
    for line in difflib.diff_bytes(difflib.unified_diff, _LINE.findall(old), _LINE.findall(new), *labels):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def diff_for_terminal(patch: bytes, colour: bool) -> str:
    """A patch with tabs and line endings kept, and anything else that a terminal would obey spelled out."""
    shown = []
    for line in _LINE.findall(patch):
        ending = "\r\n" if line.endswith(b"\r\n") else "\n"
        text = "\t".join(map(plain, line[: -len(ending)].decode("utf-8", "backslashreplace").split("\t")))
        shown.append(f"{_COLOURS[text[0]]}{text}\x1b[0m" if colour and text[:1] in _COLOURS else text)
        shown.append(ending)
    return "".join(shown)


def problems_text(problems: Iterable["Problem"], colour: bool) -> str:
    page = Page(colour)
    count = 0
    for found in problems:
        count += 1
        name = qualified(found.kind, found.contract, found.name)
        page.add(f"{found.file}:{found.line}: ", (name, "bold"), f" {found.message} ", (f"[{found.problem}]", "dim"))
    page.add((counted(count, "NatSpec problem"), "red") if count else ("No missing or wrong NatSpec.", "green"))
    return str(page)
