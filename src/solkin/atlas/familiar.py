"""A bitmap of the runs of words in an atlas's functions. A function with few of them is a copy of none."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from solkin.atlas.store import Arrays, Atlas
from solkin.solidity.code import Code
from solkin.solidity.runs import Runs

# The length of a run, whether its names are blanked, the share of such runs that an edited copy keeps, and the fewest
# that tell anything.
_TESTS = ((4, False, 0.5, 0), (12, True, 0.35, 12))
_BITS_PER_RUN = 24


def familiar_arrays(codes: Sequence[Code]) -> Arrays:
    runs = Runs(codes)
    hashes = np.unique(np.concatenate([runs.hashes(length, blind)[0] for length, blind, *_ in _TESTS]))
    bits = np.zeros(_BITS_PER_RUN * (len(hashes) + 1), bool)
    bits[_places(hashes, len(bits))] = True
    return {"runs": np.packbits(bits, bitorder="little")}


def are_familiar(atlases: Sequence[Atlas], codes: Sequence[Code]) -> list[bool]:
    """For each function, whether it is worth embedding."""
    runs = Runs(codes)
    verdicts = np.zeros(len(codes), bool)
    for length, blind, share, fewest in _TESTS:
        hashes, owners = runs.hashes(length, blind)
        needed = np.maximum(share * np.bincount(owners, minlength=len(codes)), fewest)
        for atlas in atlases:
            bitmap = atlas.arrays["runs"]
            places = _places(hashes, 8 * len(bitmap))
            verdicts |= np.bincount(owners, bitmap[places >> 3] >> (places & 7) & 1, len(codes)) >= needed
    return list(map(bool, verdicts))


def _places(hashes: NDArray[np.uint32], size: int) -> NDArray[np.int64]:
    return hashes.astype(np.int64) * size >> 32
