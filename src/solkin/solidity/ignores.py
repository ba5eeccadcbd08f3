"""The comments that suppress a finding."""

import re
from typing import NamedTuple

from solkin.solidity.tokens import comments

_IGNORE = re.compile(r"solkin-ignore[ \t]+([\w.-]*\w)[ \t:-]*([^\r\n]*?)[ \t]*(?:\*/|[\r\n]|\Z)")


class Ignore(NamedTuple):
    line: int
    """Of the code that the comment shares a line with, or else of the code that follows it."""
    id: str
    reason: str


def ignores_in(data: bytes) -> list[Ignore]:
    if b"solkin-ignore" not in data:
        return []
    text = re.sub(rb"\r(?!\n)", b"\n", data)
    found = []
    line, position = 1, 0
    for start, end, following in comments(text):
        if match := _IGNORE.search(text[start:end].decode("utf-8", "replace")):
            before = text[text.rfind(b"\n", 0, start) + 1 : start].lstrip()
            target = start if before and not before.startswith((b"/*", b"*")) else following
            line += text.count(b"\n", position, target)
            position = max(position, target)
            found.append(Ignore(line, match[1], match[2]))
    return found
