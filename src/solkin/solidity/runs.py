"""Hashes of short runs of words, for many definitions at once. They rule out most code before anything is aligned."""

import struct
from collections.abc import Sequence
from itertools import chain
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from solkin.solidity.facts import Comparable
from solkin.solidity.words import LOCAL, MESSAGE, OUTER

_MOST_WORDS_KEPT = 200_000
_MIXER = np.uint32(0x9E3779B1)


class _Numbers(dict[str, bytes]):
    """Two hashes of each word side by side: with locals and strings blanked, and with all names blanked."""

    def __missing__(self, word: str) -> bytes:
        if len(self) > _MOST_WORDS_KEPT:
            self.clear()
        spelled = word[0] if word[0] in (LOCAL, MESSAGE) else word
        blind = OUTER if word[0] in (LOCAL, OUTER) else spelled
        self[word] = hashes = struct.pack("<II", crc32(spelled.encode()), crc32(blind.encode()))
        return hashes


_NUMBERS = _Numbers()


class Runs:
    def __init__(self, definitions: Sequence[Comparable]) -> None:
        contents = [definition.content for definition in definitions]
        lengths = list(map(len, contents))
        packed = b"".join(map(_NUMBERS.__getitem__, chain.from_iterable(contents)))
        self._numbers = np.frombuffer(packed, "<u4").reshape(-1, 2)
        self._owners = np.repeat(np.arange(len(contents)), lengths)

    def hashes(self, length: int, blind: bool) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
        """The hash of each run of `length` words, and the position of the definition that it is in.

        Local names never count; with `blind`, no name does.
        """
        words = np.ascontiguousarray(self._numbers[:, int(blind)])
        count = max(len(words) - length + 1, 0)
        hashes = np.zeros(count, np.uint32)
        for offset in range(length):
            hashes = (hashes + words[offset : offset + count]) * _MIXER
        is_whole = self._owners[:count] == self._owners[length - 1 :]
        return hashes[is_whole], self._owners[:count][is_whole]
