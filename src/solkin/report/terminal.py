"""Keeps scanned text from acting on the terminal, and colours what is ours."""

import re

# Controls (ESC among them), line separators, marks that change the writing direction or are invisible, and the lone
# surrogates that stand for undecodable bytes in a file's name.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200b-\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff]")
_STYLES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}


def plain(text: str) -> str:
    """`text` on one line, with anything that a terminal would obey spelled out."""
    return _UNSAFE.sub(lambda match: " " if match[0] == "\t" else ascii(match[0])[1:-1], text)


class Page:
    """Lines of text. Everything that is added passes through `plain`."""

    def __init__(self, colour: bool) -> None:
        self._colour = colour
        self._lines: list[str] = []

    def add(self, *parts: str | tuple[str, str]) -> None:
        """One line, from pieces of text and (text, style) pairs."""
        self._lines.append("".join(plain(part) if isinstance(part, str) else self._styled(*part) for part in parts))

    def rest(self, indent: int, number: int, noun: str) -> None:
        """Counts what a shortened list leaves out, if anything."""
        if number > 0:
            self.add((f"{' ' * indent}and {counted(number, f'more {noun}')} (--all shows everything)", "dim"))

    def _styled(self, text: str, style: str) -> str:
        return f"\x1b[{_STYLES[style]}m{plain(text)}\x1b[0m" if self._colour else plain(text)

    def __str__(self) -> str:
        return "\n".join(self._lines).strip("\n") + "\n"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
