"""Collections of examples, and the two searches that find candidates in them: by words and by whitened vectors."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solkin.solidity.code import Code
from solkin.writing.embedders import Embedder
from solkin.writing.examples import BODY_TERMS, TERMS, Example, profile, syntax_bytes
from solkin.writing.network import Floats

Terms = NDArray[np.uint32]
Rows = NDArray[np.intp]

WHITENED_DIMENSIONS = 256
_NAME_WEIGHT = 1.6
# Whitening needs several vectors for each dimension, and gains nothing from more than a sample.
_FEWEST_TO_WHITEN, _MOST_TO_WHITEN = 2_000, 20_000
# A term that is in more examples than this says little and is slow to look up.
_LONGEST_POSTING = 6_000
_EMBEDDING_BATCH = 1_000


class Shelf(NamedTuple):
    """Examples from one source. An index keeps the examples themselves on disk until one is asked for."""

    example: Callable[[int], Example]
    terms: Terms
    """Those of every example, end to end."""
    term_counts: Rows
    vectors: NDArray[np.floating] | None


def packed_terms(code: Code) -> bytes:
    return np.array(sorted(profile(code).terms), "<u4").tobytes()


def unpack_terms(packed: Sequence[bytes]) -> tuple[Terms, Rows]:
    return np.frombuffer(b"".join(packed), "<u4"), np.array([len(terms) // 4 for terms in packed], np.intp)


def shelve(examples: Sequence[Example], embedder: Embedder | None) -> Shelf:
    vectors = np.empty((len(examples), embedder.dimensions), np.float32) if embedder else None
    if embedder and vectors is not None:
        for start in range(0, len(examples), _EMBEDDING_BATCH):
            batch = examples[start : start + _EMBEDDING_BATCH]
            sequences = [example.code.sequence() for example in batch]
            vectors[start : start + len(batch)] = embedder.embed([example.code for example in batch], sequences)
            for example, sequence in zip(batch, sequences, strict=True):
                example.syntax = syntax_bytes(sequence)
    return Shelf(examples.__getitem__, *unpack_terms([packed_terms(example.code) for example in examples]), vectors)


def term_weights(shelf: Shelf) -> Floats:
    """Inverse document frequencies, raised for the words of a definition's own name."""
    weights = np.log((len(shelf.term_counts) + 2) / (np.bincount(shelf.terms, minlength=TERMS) + 1))
    weights[BODY_TERMS:] *= _NAME_WEIGHT
    return np.asarray(weights, np.float32)


class Library:
    """Several shelves searched as one. Examples are numbered through them in order."""

    def __init__(self, shelves: Iterable[Shelf], weights: Floats) -> None:
        self._shelves = [shelf for shelf in shelves if len(shelf.term_counts)]
        self._starts = [0, *accumulate(len(shelf.term_counts) for shelf in self._shelves)]
        self._weights = weights

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, row: int) -> Example:
        number = bisect_right(self._starts, row) - 1
        return self._shelves[number].example(row - self._starts[number])

    def by_words(self, terms: Iterable[int], count: int, barred: Sequence[int] = ()) -> list[int]:
        """The rows with the highest cosine of weighted terms."""
        rows, starts, norms = self._postings
        scores = np.zeros(len(self), np.float32)
        for number, term in enumerate(sorted(terms, key=lambda term: (starts[term + 1] - starts[term], term))):
            posting = rows[starts[term] : starts[term + 1]]
            if len(posting) > _LONGEST_POSTING and number > 3:
                break
            scores[posting] += self._weights[term] ** 2
        scores /= norms
        scores[list(barred)] = 0
        return [row for row in _highest(scores, count) if scores[row] > 0]

    def by_vectors(self, queries: Floats, count: int, barred: Sequence[Sequence[int]]) -> list[list[int]]:
        """For each query, the rows with the highest cosine of whitened vectors."""
        whiten, vectors = self._whitened
        found = []
        for scores, rows in zip(whiten(queries) @ vectors.T, barred, strict=True):
            scores[list(rows)] = -np.inf
            found.append([row for row in _highest(scores, count) if scores[row] > -np.inf])
        return found

    @cached_property
    def _postings(self) -> tuple[NDArray[np.int32], list[int], Floats]:
        terms = np.concatenate([shelf.terms for shelf in self._shelves])
        counts = np.concatenate([shelf.term_counts for shelf in self._shelves])
        owners = np.repeat(np.arange(len(self), dtype=np.int32), counts)
        norms = np.sqrt(np.bincount(owners, self._weights[terms] ** 2, len(self)) + 1e-6).astype(np.float32)
        keys = terms.astype(np.int64)
        keys <<= 32  # in place, as they are the largest array there is
        keys |= owners
        keys.sort()
        return keys.astype(np.int32), [0, *np.cumsum(np.bincount(terms, minlength=TERMS)).tolist()], norms

    @cached_property
    def _whitened(self) -> tuple[Callable[[NDArray[np.floating]], Floats], Floats]:
        parts = [shelf.vectors for shelf in self._shelves if shelf.vectors is not None]
        whiten = _whitening(np.concatenate([part[:: 1 + len(self) // _MOST_TO_WHITEN] for part in parts]))
        whitened = np.empty((len(self), whiten(parts[0][:1]).shape[1]), np.float32)
        for part, start in zip(parts, self._starts, strict=False):
            for i in range(0, len(part), _EMBEDDING_BATCH):
                block = part[i : i + _EMBEDDING_BATCH]
                whitened[start + i : start + i + len(block)] = whiten(block)
        return whiten, whitened


def _whitening(sample: NDArray[np.floating]) -> Callable[[NDArray[np.floating]], Floats]:
    """BERT-whitening: centre, turn to the principal axes, and give each the same variance."""
    if len(sample) < _FEWEST_TO_WHITEN:
        return lambda vectors: vectors.astype(np.float32)
    sample = sample.astype(np.float32)
    mean = sample.mean(axis=0)
    variances, axes = np.linalg.eigh((sample - mean).T @ (sample - mean) / len(sample))
    kernel = (axes / np.sqrt(np.maximum(variances, variances[-1] * 1e-4) + 1e-12))[:, -WHITENED_DIMENSIONS:]

    def whiten(vectors: NDArray[np.floating]) -> Floats:
        turned = (vectors - mean) @ kernel
        return np.asarray(turned / (np.linalg.norm(turned, axis=1, keepdims=True) + 1e-12), np.float32)

    return whiten


def _highest(scores: Floats, count: int) -> list[int]:
    rows = np.argpartition(-scores, count)[:count] if len(scores) > count else np.arange(len(scores))
    return list(map(int, rows[np.lexsort((rows, -scores[rows]))]))
