"""Joins near copies into groups, in memory that grows only with their number."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from solkin.analysis.clones.profiles import Profile

LEAST_OVERLAP = 0.7
"""Near copies have this share of their words in common and in order, with all names taken as equal."""

_ROWS_AT_ONCE = 256
_LEAST_RATIO = LEAST_OVERLAP / (2 - LEAST_OVERLAP)
"""Of two lengths, if the texts are to overlap enough."""

Neighbours = tuple[int, np.ndarray, np.ndarray]
"""An item, the others that are similar to it, and how similar they are."""

Confirm = Callable[[int, np.ndarray], np.ndarray]
"""Says for each of the others whether it is really a near copy of the item."""


class Link(NamedTuple):
    item: int
    other: int
    similarity: float


def neighbours(
    vectors: np.ndarray, lengths: np.ndarray, rows: np.ndarray, columns: np.ndarray | None, threshold: float
) -> Iterator[Neighbours]:
    """For each of `rows`, all of `columns` at or above the threshold; without columns, all the rows before it.

    Rows come by length, a block at a time, and meet only those whose length is close enough for a near copy.
    """
    rows = rows[np.argsort(lengths[rows], kind="stable")]
    others = rows if columns is None else columns[np.argsort(lengths[columns], kind="stable")]
    other_vectors, other_lengths = vectors[others], lengths[others]
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        block = rows[start : start + _ROWS_AT_ONCE]
        first = np.searchsorted(other_lengths, lengths[block[0]] * _LEAST_RATIO)
        last = np.searchsorted(other_lengths, lengths[block[-1]] / _LEAST_RATIO, "right")
        cosines = vectors[block] @ other_vectors[first : start + len(block) if columns is None else last].T
        for offset, item in enumerate(block.tolist()):
            own = cosines[offset, : start + offset - first] if columns is None else cosines[offset]
            if len(near := (own >= threshold).nonzero()[0]):
                yield item, others[first + near], own[near]


def overlap_check(profiles: list[Profile]) -> Confirm:
    columns = [np.array(column, object) for column in zip(*(profile.skeletons for profile in profiles), strict=False)]

    def confirm(item: int, others: np.ndarray) -> np.ndarray:
        confirmed = np.zeros(len(others), bool)
        for skeletons in columns:
            doubted = np.flatnonzero(~confirmed)
            choices = skeletons[others[doubted]].tolist()
            scores = cdist([skeletons[item]], choices, scorer=Indel.normalized_similarity, score_cutoff=LEAST_OVERLAP)
            confirmed[doubted] = scores[0] > 0
        return confirmed

    return confirm


def connect(
    shapes: list[bytes], candidates: Iterable[Neighbours], confirm: Confirm
) -> tuple[list[list[int]], list[Link]]:
    """The groups that equal shapes and confirmed candidates make, and the links that were needed to make them.

    An item is linked to the most similar confirmed member of each group that it is not yet in.
    """
    firsts: dict[bytes, int] = {}
    labels = np.array([firsts.setdefault(shape, item) for item, shape in enumerate(shapes)], np.int64)
    groups: dict[int, list[int]] = {}
    for item, label in enumerate(labels.tolist()):
        groups.setdefault(label, []).append(item)
    links = []
    for item, others, similarities in candidates:
        # The nearest goes first, alone: it mostly brings the item into the group of the rest, which then need no check.
        for waiting in (similarities.argmax(0, keepdims=True), np.arange(len(others))):
            waiting = waiting[labels[others[waiting]] != labels[item]]
            if len(waiting) and len(waiting := waiting[confirm(item, others[waiting])]):
                for place in waiting[np.argsort(-similarities[waiting], kind="stable")].tolist():
                    if labels[other := int(others[place])] != labels[item]:
                        links.append(Link(item, other, min(round(float(similarities[place]), 4), 1.0)))
                        smaller, larger = sorted((labels[item], labels[other]), key=lambda label: len(groups[label]))
                        labels[groups[smaller]] = larger
                        groups[larger] += groups.pop(smaller)
    return [sorted(items) for items in groups.values()], links
