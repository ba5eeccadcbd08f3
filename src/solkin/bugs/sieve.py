"""Names the few patterns that a function may match, by runs of words with the names blanked out."""

from collections.abc import Iterable, Sequence

import numpy as np

from solkin.bugs.signatures import Bug, Pattern
from solkin.solidity.code import Code
from solkin.solidity.runs import Runs

_RUN = 5
_RUNS_PER_FORM = 24
_LEAST_SHARE = 0.45


class Sieve:
    def __init__(self, bugs: Iterable[Bug]) -> None:
        self._patterns = [(bug, pattern) for bug in bugs for pattern in bug.patterns]
        forms = [(number, form) for number, (_, pattern) in enumerate(self._patterns) for form in pattern.vulnerable]
        self._pattern_of = np.array([number for number, _ in forms], np.intp)
        hashes, owners = _distinct_runs(Runs([form for _, form in forms]))
        # Each form is known by the runs that fewest other patterns have.
        _, inverse = np.unique(hashes, return_inverse=True)
        spread = np.bincount(np.unique(inverse << 32 | self._pattern_of[owners]) >> 32)[inverse]
        order = np.lexsort((hashes, spread, owners))
        kept = order[np.arange(len(order)) - np.searchsorted(owners[order], owners[order]) < _RUNS_PER_FORM]
        kept = kept[np.argsort(hashes[kept])]
        self._hashes, self._forms = hashes[kept], owners[kept]
        self._needs = _LEAST_SHARE * np.bincount(self._forms, minlength=len(forms))
        self._is_known = np.zeros(1 << 18, bool)
        self._is_known[self._hashes >> 14] = True

    def candidates(self, codes: Sequence[Code]) -> list[list[tuple[Bug, Pattern]]]:
        hashes, owners = Runs(codes).hashes(_RUN, blind=True)
        maybe = self._is_known[hashes >> 14]
        pairs = np.unique(owners[maybe] << 32 | hashes[maybe])
        first, last = (np.searchsorted(self._hashes, pairs.astype(np.uint32), side) for side in ("left", "right"))
        counts = last - first
        postings = np.arange(counts.sum()) + np.repeat(first - np.cumsum(counts) + counts, counts)
        pairs, hits = np.unique(np.repeat(pairs >> 32, counts) << 32 | self._forms[postings], return_counts=True)
        pairs = pairs[hits >= self._needs[pairs & 0xFFFFFFFF]]
        found: list[list[tuple[Bug, Pattern]]] = [[] for _ in codes]
        for pair in np.unique(pairs >> 32 << 32 | self._pattern_of[pairs & 0xFFFFFFFF]).tolist():
            found[pair >> 32].append(self._patterns[pair & 0xFFFFFFFF])
        return found


def _distinct_runs(runs: Runs) -> tuple[np.ndarray, np.ndarray]:
    hashes, owners = runs.hashes(_RUN, blind=True)
    pairs = np.unique(owners << 32 | hashes)
    return pairs.astype(np.uint32), pairs >> 32
