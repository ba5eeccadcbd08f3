"""A bitmap of the runs of words in an atlas's functions. A function with few of them is a copy of none."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from solkin.atlas.store import Arrays, Atlas
from solkin.solidity.code import Code
from solkin.solidity.runs import Runs

# An edited copy keeps many short runs with their names, and a renamed one many long runs without.
_SHORT, _SHARE_OF_SHORT = 4, 0.36
_LONG, _SHARE_OF_LONG, _FEWEST_LONG = 12, 0.35, 14
# A short run of keywords alone is in every library.
_WEIGHT_WITHOUT_NAMES = 0.15
_BITS_PER_RUN = 24


def familiar_arrays(codes: Sequence[Code]) -> Arrays:
    runs = Runs(codes)
    hashes = np.unique(np.concatenate([runs.hashes(_SHORT, False)[0], runs.hashes(_LONG, True)[0]]))
    bits = np.zeros(_BITS_PER_RUN * (len(hashes) + 1), bool)
    bits[_places(hashes, len(bits))] = True
    return {"runs": np.packbits(bits, bitorder="little")}


def are_familiar(atlases: Sequence[Atlas], codes: Sequence[Code]) -> list[bool]:
    """For each function, whether it is worth embedding."""
    runs = Runs(codes)
    verdicts = np.zeros(len(codes), bool)
    tests = (
        (*runs.hashes(_SHORT, False), np.where(runs.have_names(_SHORT), 1, _WEIGHT_WITHOUT_NAMES), _SHARE_OF_SHORT, 0),
        (*(long := runs.hashes(_LONG, True)), np.ones(len(long[0])), _SHARE_OF_LONG, _FEWEST_LONG),
    )
    for hashes, owners, weights, share, fewest in tests:
        needed = np.maximum(share * np.bincount(owners, weights, len(codes)), fewest)
        for atlas in atlases:
            bitmap = atlas.arrays["runs"]
            places = _places(hashes, 8 * len(bitmap))
            verdicts |= np.bincount(owners, weights * (bitmap[places >> 3] >> (places & 7) & 1), len(codes)) >= needed
    return list(map(bool, verdicts))


def _places(hashes: NDArray[np.uint32], size: int) -> NDArray[np.int64]:
    return hashes.astype(np.int64) * size >> 32
