"""A byte for each word, blind to names, so that statements can be sought as substrings."""

from collections.abc import Iterable
from zlib import crc32

from solkin.solidity.words import LOCAL, MEMBER, MESSAGE, OUTER

_MOST_WORDS_KEPT = 200_000
_BLANKS = {MESSAGE: 1, LOCAL: 2, OUTER: 3}
_FIRST_MEMBER, _FIRST_FIXED = 4, 40

WITHOUT_CLASSES = bytes(_BLANKS[LOCAL] if _BLANKS[LOCAL] <= letter < _FIRST_FIXED else letter for letter in range(256))
"""For `bytes.translate`: makes locals, members and all other names one letter."""


class _Letters(dict[str, int]):
    def __missing__(self, word: str) -> int:
        if len(self) > _MOST_WORDS_KEPT:
            self.clear()
        if word.startswith(MEMBER):
            letter = _FIRST_MEMBER + crc32(word.encode()) % (_FIRST_FIXED - _FIRST_MEMBER)
        elif word in ("0", "0x0", "0x00"):
            letter = 0
        else:
            letter = _BLANKS.get(word[0]) or _FIRST_FIXED + crc32(word.encode()) % (256 - _FIRST_FIXED)
        self[word] = letter
        return letter


_letter = _Letters().__getitem__


def letters(words: Iterable[str]) -> bytes:
    """All locals share a letter, as do all strings, all zeros, and all other names that follow no dot."""
    return bytes(map(_letter, words))
