"""The atlas's vectors, which name the candidates for a function that no hash finds."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from solkin.atlas.store import Arrays, Atlas, Form
from solkin.errors import SolkinError
from solkin.models import load_encoder
from solkin.solidity.code import Code

_DIMENSIONS = 96
_CANDIDATES = 4
# Forms of one function that lie this close share a vector, since alignment tries all of its forms anyway.
_SAME_PLACE = 0.9
_BATCH = 512

Matrix = NDArray[np.float32]


def encode(codes: list[Code]) -> Matrix:
    encoder = load_encoder()
    batches = (codes[start : start + _BATCH] for start in range(0, len(codes), _BATCH))
    empty = np.zeros((0, encoder.dimensions), np.float32)
    return np.concatenate([empty, *(encoder.encode([code.sequence() for code in batch]) for batch in batches)])


def vector_arrays(lineages: list[list[tuple[int, Code]]]) -> Arrays:
    """The arrays for an atlas, from the numbered forms of each function."""
    numbers = [number for lineage in lineages for number, _ in lineage]
    vectors = encode([code for lineage in lineages for _, code in lineage])
    kept: list[int] = []
    start = 0
    for lineage in lineages:
        own: list[int] = []
        for row in range(start, start + len(lineage)):
            if not own or (vectors[own] @ vectors[row]).max() < _SAME_PLACE:
                own.append(row)
        kept += own
        start += len(lineage)
    vectors = vectors[kept]
    axes = np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1][:, :_DIMENSIONS].astype(np.float16)
    reduced = _unit(vectors @ axes)
    scaled = reduced * (127 / np.abs(reduced).max(axis=1, keepdims=True, initial=1e-9))
    return {
        "axes": np.ascontiguousarray(axes),
        "vectors": np.round(scaled).astype(np.int8),
        "vector_forms": np.array(numbers, np.uint32)[kept],
    }


def _unit(rows: Matrix) -> Matrix:
    unit: Matrix = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)
    return unit


@cache
def _matrices(atlas: Atlas) -> tuple[Matrix, Matrix]:
    if atlas.header["encoder"] != load_encoder().identity:
        raise SolkinError("the atlas was built with another encoder; rebuild it with scripts/build_atlas.py")
    vectors = _unit(atlas.arrays["vectors"].astype(np.float32))
    return atlas.arrays["axes"].astype(np.float32), np.ascontiguousarray(vectors.T)


def nearest(atlas: Atlas, queries: Matrix, floor: float) -> list[list[Form]]:
    """For each query, its few nearest forms whose cosine is at least `floor`."""
    axes, vectors = _matrices(atlas)
    found: list[list[Form]] = [[] for _ in queries]
    for start in range(0, len(queries) if vectors.size else 0, _BATCH):
        scores = _unit(queries[start : start + _BATCH] @ axes) @ vectors
        rows = np.arange(len(scores))
        for _ in range(_CANDIDATES):
            best = scores.argmax(axis=1)
            for row in np.flatnonzero(scores[rows, best] >= floor).tolist():
                found[start + row].append(atlas.form(int(atlas.arrays["vector_forms"][best[row]])))
            scores[rows, best] = -1
    return found
