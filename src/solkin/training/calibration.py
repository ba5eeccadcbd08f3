"""Sets an encoder's thresholds for near copies by its false alarms in a code base made of held-out files.

Nearly all pairs in a code base are unrelated, so the best threshold of a balanced set would drown the real copies.
"""

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from solkin.models import Encoder
from solkin.models.encoder import MIN_CLONE_NODES
from solkin.models.nodes import Nodes
from solkin.training.corpus import Corpus

FALSE_ALARMS = 0.02
"""The share of a code base's definitions that may have an unrelated neighbour above the threshold."""

_MOST_FUNCTIONS, _FUNCTIONS_IN_A_CONTRACT = 2000, 5
_UNRELATED, _NEAR = 0.7, 0.9
_UNCALIBRATED = 0.9


def calibrate(encoder: Encoder, corpus: Corpus, size: int) -> tuple[dict[str, float], dict[str, float]]:
    """The threshold for each level, and the share of near copies that each lets through. `size` bounds the work."""
    sizes = {"function": min(2 * size, _MOST_FUNCTIONS)}
    sizes["contract"] = sizes["function"] // _FUNCTIONS_IN_A_CONTRACT
    held_out = corpus.occurrences[corpus.occurrences[:, 3] == 1]
    files = np.random.default_rng(0).permutation(corpus.occurrences[:, 1].max() + 1)
    contracts = _distinct(held_out[np.argsort(files[held_out[:, 1]], kind="stable"), 0])[: 4 * sizes["function"]]
    functions = _distinct(corpus.members_of(contracts)[0])
    functions = functions[corpus.function_names[functions] > 0]
    levels = {
        "function": (corpus.definitions.take(functions), corpus.function_names[functions]),
        "contract": (corpus.contracts(contracts), corpus.contract_names[contracts]),
    }
    thresholds, recalls = dict.fromkeys(levels, _UNCALIBRATED), {}
    for level, (nodes, names) in levels.items():
        chosen = np.flatnonzero(nodes.lengths >= MIN_CLONE_NODES)[: sizes[level]]
        nodes, names = nodes.take(chosen), names[chosen]
        vectors, overlap = encoder.encode_nodes(nodes), _overlap(nodes)
        cosines, namesakes = vectors @ vectors.T, names[:, None] == names
        unrelated, near = (overlap < _UNRELATED) & ~namesakes, (overlap >= _NEAR) & (overlap < 1) & namesakes
        if unrelated.any():
            alarms = np.where(unrelated, cosines, 0).max(axis=1)
            thresholds[level] = round(float(np.quantile(alarms, 1 - FALSE_ALARMS)), 4)
        if near.any():
            found = (near & (cosines >= thresholds[level])).any(axis=1)
            recalls[f"near {level}s above the threshold"] = round(float(found.sum() / near.any(axis=1).sum()), 4)
    return thresholds, recalls


def _distinct(numbers: np.ndarray) -> np.ndarray:
    return numbers[np.sort(np.unique(numbers, return_index=True)[1])]


def _overlap(nodes: Nodes) -> np.ndarray:
    """For each pair, the share of node types that they have in common and in order. No encoder has a say in it."""
    texts = [part.tobytes() for part in np.split(nodes.types, nodes.starts[1:-1])][: len(nodes.lengths)]
    return np.asarray(cdist(texts, texts, scorer=Indel.normalized_similarity))
