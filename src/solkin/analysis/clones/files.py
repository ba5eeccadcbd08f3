"""Similarity between whole files: SRCL's group similarity (equation 14)."""

from collections.abc import Iterator

import numpy as np

from solkin.analysis.clones.links import Neighbours
from solkin.models.nodes import starts_of


def group_similarity(cosines: np.ndarray, members: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """From one file to each of many: the mean, over its contracts, of the cosine to the nearest of the other's.

    `cosines` has a row for each of its contracts. The columns of file `i` are `members[starts[i]:starts[i + 1]]`.
    It is not symmetric: a file is wholly similar to one that has all its contracts and more.
    """
    means: np.ndarray = np.maximum.reduceat(cosines[:, members], starts[:-1], axis=1).mean(axis=0)
    return means


def file_neighbours(
    vectors: np.ndarray, files: list[list[int]], rows: np.ndarray, columns: np.ndarray | None, threshold: float
) -> Iterator[Neighbours]:
    """As `neighbours`, for files given as rows of `vectors`. Without columns the lower of the two directions counts."""
    others = rows if columns is None else columns
    if not len(others):
        return
    members, starts = np.concatenate([files[other] for other in others]), starts_of([len(files[o]) for o in others])
    for position, item in enumerate(rows.tolist()):
        count = position if columns is None else len(others)
        if not count:
            continue
        used = members[: starts[count]]
        cosines = vectors[files[item]] @ vectors[: used.max() + 1].T
        similarities = group_similarity(cosines, used, starts[: count + 1])
        if columns is None:
            backwards = np.add.reduceat(cosines.max(axis=0)[used], starts[:count]) / np.diff(starts[: count + 1])
            similarities = np.minimum(similarities, backwards)
        if len(near := np.flatnonzero(similarities >= threshold)):
            yield item, others[near], similarities[near]
