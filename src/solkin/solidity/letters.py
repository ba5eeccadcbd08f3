"""A byte for each word, blind to names, so that statements can be sought as substrings."""

from collections.abc import Iterable
from zlib import crc32

from solkin.lazy import by_word
from solkin.solidity.words import LOCAL, MEMBER, MESSAGE, OUTER

_BLANKS = {MESSAGE: 1, LOCAL: 2, OUTER: 3}
_FIRST_MEMBER, _FIRST_FIXED = 4, 40

WITHOUT_CLASSES = bytes(_BLANKS[LOCAL] if _BLANKS[LOCAL] <= letter < _FIRST_FIXED else letter for letter in range(256))
"""For `bytes.translate`: makes locals, members and all other names one letter."""


@by_word
def _letter(word: str) -> int:
    if word.startswith(MEMBER):
        return _FIRST_MEMBER + crc32(word.encode()) % (_FIRST_FIXED - _FIRST_MEMBER)
    if word in ("0", "0x0", "0x00"):
        return 0
    return _BLANKS.get(word[0]) or _FIRST_FIXED + crc32(word.encode()) % (256 - _FIRST_FIXED)


def letters(words: Iterable[str]) -> bytes:
    """All locals share a letter, as do all strings, all zeros, and all other names that follow no dot."""
    return bytes(map(_letter, words))
