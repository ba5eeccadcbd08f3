"""Hashes of short runs of words, for many definitions at once. They rule out most code before anything is aligned."""

import struct
from collections.abc import Sequence
from itertools import chain
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from solkin.lazy import by_word
from solkin.solidity.facts import Comparable
from solkin.solidity.words import LOCAL, MESSAGE, OUTER

_MIXER = np.uint32(0x9E3779B1)
# For each word: its hash with locals and strings blanked, the same with all names blanked, and whether it is a name
# from outside the function.
_RECORD = struct.Struct("<IIBxxx")
_SPELLED, _BLIND, _IS_OUTER = 0, 1, 8


@by_word
def _record(word: str) -> bytes:
    mark = word[0]
    spelled = crc32((mark if mark in (LOCAL, MESSAGE) else word).encode())
    blind = crc32(OUTER.encode()) if mark in (LOCAL, OUTER) else spelled
    return _RECORD.pack(spelled, blind, mark == OUTER)


def distinct(numbers: NDArray[np.int64]) -> NDArray[np.int64]:
    """As `np.unique`, without its hash table and its import of `numpy.ma`."""
    ordered = np.sort(numbers)
    return np.append(ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]])


def run_hashes(
    words: NDArray[np.uint32], owners: NDArray[np.intp], length: int
) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
    """The hash of each run of `length` words that have one owner, and that owner."""
    is_whole = _are_whole(owners, length)
    hashes = np.zeros(len(is_whole), np.uint32)
    for offset in range(length):
        hashes += words[offset : offset + len(hashes)]
        hashes *= _MIXER
    return hashes[is_whole], owners[: len(hashes)][is_whole]


def _are_whole(owners: NDArray[np.intp], length: int) -> NDArray[np.bool_]:
    ends = owners[length - 1 :]
    whole: NDArray[np.bool_] = owners[: len(ends)] == ends
    return whole


class Runs:
    def __init__(self, definitions: Sequence[Comparable]) -> None:
        contents = [definition.content for definition in definitions]
        self._records = b"".join(map(_record, chain.from_iterable(contents)))
        self._owners = np.repeat(np.arange(len(contents)), list(map(len, contents)))

    def hashes(self, length: int, blind: bool) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
        """The hash of each run of `length` words, and the position of the definition that it is in.

        Local names never count; with `blind`, no name does.
        """
        columns = np.frombuffer(self._records, "<u4").reshape(-1, _RECORD.size // 4)
        return run_hashes(np.ascontiguousarray(columns[:, _BLIND if blind else _SPELLED]), self._owners, length)

    def have_names(self, length: int) -> NDArray[np.bool_]:
        """For each run, whether it holds a name from outside its function."""
        counts = np.frombuffer(b"\0" + self._records[_IS_OUTER :: _RECORD.size], np.uint8).cumsum()
        found: NDArray[np.bool_] = (counts[length:] > counts[:-length])[_are_whole(self._owners, length)]
        return found
