"""SRCL's three operations that make variants of a sample (section 3.3)."""

from typing import NamedTuple

import numpy as np

from solkin.models.settings import OPERATIONS

UNCHANGED, TYPE_REPLACED, VALUE_REPLACED, INSERTED = range(4)
_SHARE = 0.15


class Sample(NamedTuple):
    types: np.ndarray
    values: np.ndarray
    """Rows of the vocabulary."""
    changes: np.ndarray
    """For each position, what was done to it: the local discriminator's label."""
    real: bool
    """Whether its syntax is intact: the global discriminator's label."""


class Variants:
    """Makes variants from the (type, value) pairs that occur in a corpus."""

    def __init__(self, types: np.ndarray, values: np.ndarray, window: int, without: tuple[str, ...] = ()) -> None:
        self._pairs = np.unique(types.astype(np.int64) << 32 | values)
        self._types = np.unique(types)
        self._window = window
        operations = zip(OPERATIONS, (self.replace_types, self.replace_values, self.insert_pairs), strict=True)
        self._operations = [operation for name, operation in operations if name not in without]

    def of(self, types: np.ndarray, values: np.ndarray, rng: np.random.Generator) -> list[Sample]:
        """The sample itself, cut to the window, and one variant by each operation that is switched on."""
        types, values = types[: self._window].astype(np.int64), values[: self._window]
        original = Sample(types, values, np.full(len(types), UNCHANGED), real=True)
        return [original, *(operation(original, rng) for operation in self._operations)]

    def replace_types(self, sample: Sample, rng: np.random.Generator) -> Sample:
        where = _choose(np.arange(len(sample.types)), len(sample.types), rng)
        types, changes = sample.types.copy(), sample.changes.copy()
        places = np.searchsorted(self._types, types[where]) + rng.integers(1, len(self._types), len(where))
        types[where], changes[where] = self._types[places % len(self._types)], TYPE_REPLACED
        return Sample(types, sample.values, changes, real=False)

    def replace_values(self, sample: Sample, rng: np.random.Generator) -> Sample:
        """Only types that are seen with several values can have theirs replaced."""
        firsts = np.searchsorted(self._pairs, sample.types << 32)
        counts = np.searchsorted(self._pairs, (sample.types + 1) << 32) - firsts
        where = _choose(np.flatnonzero(counts > 1), len(counts), rng)
        values, changes = sample.values.copy(), sample.changes.copy()
        own = np.searchsorted(self._pairs, sample.types[where] << 32 | values[where]) - firsts[where]
        others = firsts[where] + (own + rng.integers(1, counts[where])) % counts[where]
        values[where], changes[where] = self._pairs[others] & 0xFFFFFFFF, VALUE_REPLACED
        return Sample(sample.types, values, changes, real=True)

    def insert_pairs(self, sample: Sample, rng: np.random.Generator) -> Sample:
        count = len(sample.types)
        copied = _choose(np.arange(count), count, rng)
        where = rng.integers(min(count + 1, self._window), size=len(copied))
        types, values, changes = (
            np.insert(old, where, new)[: self._window]
            for old, new in zip(sample[:3], (sample.types[copied], sample.values[copied], INSERTED), strict=True)
        )
        return Sample(types, values, changes, real=False)


def _choose(candidates: np.ndarray, length: int, rng: np.random.Generator) -> np.ndarray:
    return rng.permutation(candidates)[: max(1, round(_SHARE * length))]
