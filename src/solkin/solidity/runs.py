"""Hashes of short runs of words, for many definitions at once. They rule out most code before anything is aligned."""

import struct
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, pairwise
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from solkin.solidity.facts import Comparable
from solkin.solidity.words import LOCAL, MEMBER, MESSAGE, OUTER

_MOST_WORDS_KEPT = 200_000
_MIXER = np.uint32(0x9E3779B1)
# For each word: its hash with locals and strings blanked, the same with all names blanked, whether it is a name from
# outside the function, and its letter.
_RECORD = struct.Struct("<IIBBxx")
_SPELLED, _BLIND, _IS_OUTER, _LETTER = 0, 1, 8, 9


class _Records(dict[str, bytes]):
    def __missing__(self, word: str) -> bytes:
        if len(self) > _MOST_WORDS_KEPT:
            self.clear()
        mark = word[0]
        spelled = crc32((mark if mark in (LOCAL, MESSAGE) else word).encode())
        blind = crc32(OUTER.encode()) if mark in (LOCAL, OUTER) else spelled
        is_blank = mark in (LOCAL, OUTER, MESSAGE) and not word.startswith(MEMBER)
        letter = ord(mark) if is_blank else 0 if word in ("0", "0x0", "0x00") else 0x80 | spelled & 0x7F
        self[word] = record = _RECORD.pack(spelled, blind, mark == OUTER, letter)
        return record


_record = _Records().__getitem__


def letters(words: Iterable[str]) -> bytes:
    """One byte for each word, and one for each class of name, so that statements can be sought as substrings."""
    return b"".join(map(_record, words))[_LETTER :: _RECORD.size]


class Runs:
    def __init__(self, definitions: Sequence[Comparable]) -> None:
        contents = [definition.content for definition in definitions]
        self._lengths = list(map(len, contents))
        self._records = b"".join(map(_record, chain.from_iterable(contents)))
        self._owners = np.repeat(np.arange(len(contents)), self._lengths)

    def letters(self) -> list[bytes]:
        """The `letters` of each definition."""
        text = self._records[_LETTER :: _RECORD.size]
        return [text[start:end] for start, end in pairwise(accumulate(self._lengths, initial=0))]

    def hashes(self, length: int, blind: bool) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
        """The hash of each run of `length` words, and the position of the definition that it is in.

        Local names never count; with `blind`, no name does.
        """
        columns = np.frombuffer(self._records, "<u4").reshape(-1, _RECORD.size // 4)
        words = np.ascontiguousarray(columns[:, _BLIND if blind else _SPELLED])
        is_whole = self._are_whole(length)
        hashes = np.zeros(len(is_whole), np.uint32)
        for offset in range(length):
            hashes += words[offset : offset + len(hashes)]
            hashes *= _MIXER
        return hashes[is_whole], self._owners[: len(hashes)][is_whole]

    def have_names(self, length: int) -> NDArray[np.bool_]:
        """For each run, whether it holds a name from outside its function."""
        counts = np.frombuffer(b"\0" + self._records[_IS_OUTER :: _RECORD.size], np.uint8).cumsum()
        found: NDArray[np.bool_] = (counts[length:] > counts[:-length])[self._are_whole(length)]
        return found

    def _are_whole(self, length: int) -> NDArray[np.bool_]:
        """For each start, whether a run from there stays within one definition."""
        ends = self._owners[length - 1 :]
        whole: NDArray[np.bool_] = self._owners[: len(ends)] == ends
        return whole
