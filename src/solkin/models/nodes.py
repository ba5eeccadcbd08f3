"""Many type and value sequences as flat arrays of numbers: the form that encoders and their training work on."""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple
from zlib import crc32

import numpy as np

from solkin.lazy import by_word
from solkin.solidity.builtins import ALIASES, GLOBALS
from solkin.solidity.sequences import NODE_TYPES, Sequence

TYPE_IDS = {kind: number for number, kind in enumerate(NODE_TYPES)}
IDENTIFIER = TYPE_IDS["identifier"]

_BUILT_IN, _NAMESPACE = 1, 2
_FLAGS = dict.fromkeys([*GLOBALS, "_", "length", "push", "throw"], _BUILT_IN) | dict.fromkeys(
    ["abi", "block", "msg", "tx"], _BUILT_IN | _NAMESPACE
)

WORD_BITS, WORDS = 21, 3
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_LONGEST_READ = 80
_RECORD = struct.Struct("<QQ")


def type_mask(*endings: str) -> np.ndarray:
    """For each type id, whether the type's name has one of these endings."""
    return np.array([kind.endswith(endings) for kind in NODE_TYPES])


_CONTRACT = type_mask("contract_declaration", "interface_declaration", "library_declaration")


def value_id(value: str) -> int:
    """64 bits: a hash that ignores case and outer underscores, a hash of the exact spelling, and two flags."""
    folded = ALIASES.get(value) or value.strip("_").lower()
    return crc32(folded.encode()) << 32 | crc32(value.encode()) & ~3 | _FLAGS.get(value, 0)


def word_ids(value: str) -> int:
    """The hashes of its first two words and its last, side by side. Zero stands for no word."""
    words = [] if value.endswith("-value") else _WORD.findall(value[:_LONGEST_READ])
    del words[WORDS - 1 : -1]
    return sum([crc32(word.lower().encode()) >> (32 - WORD_BITS) << (WORD_BITS * n) for n, word in enumerate(words)])


@by_word
def _record(value: str) -> bytes:
    return _RECORD.pack(value_id(value), word_ids(value))


_OWN_NAME = value_id("own-name")


class Nodes(NamedTuple):
    """Sequence `i` is `types[starts[i]:starts[i + 1]]` (uint8) with that slice of `values` and `words` (uint64)."""

    types: np.ndarray
    values: np.ndarray
    words: np.ndarray
    starts: np.ndarray

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    def owners(self) -> np.ndarray:
        """For each node, the sequence that it is in."""
        return np.repeat(np.arange(len(self.starts) - 1), self.lengths)

    def positions(self) -> np.ndarray:
        """For each node, its place in its sequence."""
        positions: np.ndarray = np.arange(len(self.types)) - np.repeat(self.starts[:-1], self.lengths)
        return positions

    def are_contracts(self) -> np.ndarray:
        filled = self.lengths > 0
        filled[filled] = _CONTRACT[self.types[self.starts[:-1][filled]]]
        return filled

    def renamable(self) -> np.ndarray:
        """For each node, whether it is a name that the author chose."""
        chosen: np.ndarray = (self.types == IDENTIFIER) & (self.values & _BUILT_IN == 0)
        chosen[1:] &= (self.values[:-1] & _NAMESPACE == 0) | (self.types[:-1] != IDENTIFIER)
        return chosen

    def take(self, chosen: np.ndarray) -> "Nodes":
        """The sequences with these numbers."""
        return self.part(*spans(self.starts[chosen], self.starts[chosen + 1]))

    def part(self, index: np.ndarray | slice, starts: np.ndarray) -> "Nodes":
        """The nodes at `index`, as sequences with these starts."""
        return Nodes(self.types[index], self.values[index], self.words[index], starts)

    def anonymous(self) -> "Nodes":
        """With each contract's own name hidden: it is the label in training, and a copy's first edit."""
        contracts = np.flatnonzero(self.are_contracts() & (self.lengths > 1))
        if not len(contracts):
            return self
        named = self.starts[contracts] + 1
        named += (self.types[named] != IDENTIFIER) & (self.lengths[contracts] > 2)  # past `abstract`
        own = np.zeros(len(self.starts) - 1, np.uint64)
        own[contracts] = self.values[named]
        is_own = self.values == np.repeat(own, self.lengths)
        return self._replace(values=np.where(is_own, np.uint64(_OWN_NAME), self.values), words=self.words * ~is_own)

    def batches(self, size: int) -> Iterator["Nodes"]:
        """Runs of whole sequences, in order, each of about `size` nodes or one longer sequence."""
        first = 0
        while first < len(self.starts) - 1:
            last = max(first + 1, int(np.searchsorted(self.starts, self.starts[first] + size, "right")) - 1)
            begin, end = self.starts[first], self.starts[last]
            yield self.part(slice(begin, end), self.starts[first : last + 1] - begin)
            first = last


def starts_of(lengths: np.ndarray | list[int]) -> np.ndarray:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def spans(begins: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every number in the ranges from `begins` to `ends`, and where each range starts among them."""
    starts = starts_of(ends - begins)
    return np.arange(starts[-1]) + np.repeat(begins - starts[:-1], ends - begins), starts


def packed(sequence: Sequence) -> tuple[bytes, bytes]:
    """A byte for each node's type, and a record of its value and words."""
    return bytes(map(TYPE_IDS.__getitem__, sequence.types)), b"".join(map(_record, sequence.values))


def unpack(parts: list[tuple[bytes, bytes]]) -> Nodes:
    types = np.frombuffer(b"".join([types for types, _ in parts]), np.uint8)
    values, words = np.frombuffer(b"".join([records for _, records in parts]), "<u8").reshape(-1, 2).T.copy()
    return Nodes(types, values, words, starts_of([len(types) for types, _ in parts]))


def pack(sequences: list[Sequence]) -> Nodes:
    return unpack(list(map(packed, sequences)))


def concatenate(parts: list[Nodes]) -> Nodes:
    return Nodes(
        np.concatenate([part.types for part in parts]),
        np.concatenate([part.values for part in parts]),
        np.concatenate([part.words for part in parts]),
        starts_of(np.concatenate([part.lengths for part in parts])),
    )
