"""Sets an encoder's thresholds for near copies by its false alarms in a code base made of held-out files.

Nearly all pairs in a code base are unrelated, so the best threshold of a balanced set would drown the real copies.
"""

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist
from scipy.sparse import csr_array

from solkin.models import Encoder
from solkin.models.nodes import Nodes
from solkin.training.corpus import Corpus

FALSE_ALARMS = 0.01
"""The share of a code base's definitions that may have an unrelated neighbour above the threshold."""

_MOST_FUNCTIONS, _FUNCTIONS_IN_A_CONTRACT = 2000, 4
_LEAST_NODES = 20  # about the 30 tokens from which `solkin clones` compares
_OTHER_STRUCTURE, _OTHER_NAMES, _NEAR = 0.7, 0.25, 0.9
_UNCALIBRATED = 0.9


def calibrate(encoder: Encoder, corpus: Corpus, size: int) -> tuple[dict[str, float], dict[str, float]]:
    """The threshold for each level, and the share of near copies that each lets through. `size` bounds the work."""
    count = min(2 * size, _MOST_FUNCTIONS)
    held_out = corpus.occurrences[corpus.occurrences[:, 3] == 1]
    files = np.random.default_rng(0).permutation(corpus.occurrences[:, 1].max() + 1)
    contracts = _distinct(held_out[np.argsort(files[held_out[:, 1]], kind="stable"), 0])[: 4 * count]
    functions = _distinct(corpus.members_of(contracts)[0])
    functions = functions[corpus.function_names[functions] > 0]
    code_bases = {
        "function": (corpus.definitions.take(functions), corpus.function_names[functions], count),
        "contract": (corpus.contracts(contracts), corpus.contract_names[contracts], count // _FUNCTIONS_IN_A_CONTRACT),
    }
    thresholds, recalls = {}, {}
    for level, (nodes, names, most) in code_bases.items():
        chosen = np.flatnonzero(nodes.lengths >= _LEAST_NODES)[:most]
        nodes, names = nodes.take(chosen), names[chosen]
        vectors, overlap = encoder.encode_nodes(nodes), _shared_structure(nodes)
        cosines, namesakes = vectors @ vectors.T, names[:, None] == names
        no_copies = (overlap < _OTHER_STRUCTURE) & ~namesakes
        # Relatives that are no copies, such as two ERC-20 tokens, fail the check of overlap that follows the threshold.
        thresholds[level] = _threshold(cosines, no_copies & (_shared_names(nodes) < _OTHER_NAMES))
        if level == "contract":  # no such check follows for files, so there they count as false alarms
            thresholds["file"] = _threshold(cosines, no_copies, 5 * FALSE_ALARMS)
        if (near := (overlap >= _NEAR) & (overlap < 1) & namesakes).any():
            found = (near & (cosines >= thresholds[level])).any(axis=1)
            recalls[f"near {level}s above the threshold"] = round(float(found.sum() / near.any(axis=1).sum()), 4)
    return thresholds, recalls


def _threshold(cosines: np.ndarray, unrelated: np.ndarray, alarms: float = FALSE_ALARMS) -> float:
    if not unrelated.any():
        return _UNCALIBRATED
    return round(float(np.quantile(np.where(unrelated, cosines, 0).max(axis=1), 1 - alarms)), 4)


def _distinct(numbers: np.ndarray) -> np.ndarray:
    return numbers[np.sort(np.unique(numbers, return_index=True)[1])]


def _shared_structure(nodes: Nodes) -> np.ndarray:
    """For each pair, the share of node types that they have in common and in order."""
    texts = [part.tobytes() for part in np.split(nodes.types, nodes.starts[1:-1])][: len(nodes.lengths)]
    return np.asarray(cdist(texts, texts, scorer=Indel.normalized_similarity))


def _shared_names(nodes: Nodes) -> np.ndarray:
    """For each pair, the share of the shorter list of names that is also in the other."""
    is_name = nodes.renamable()
    names, columns = np.unique(nodes.values[is_name] >> 32, return_inverse=True)
    shape = (len(nodes.lengths), len(names))
    uses = csr_array((np.ones(len(columns)), (nodes.owners()[is_name], columns)), shape).sign()
    shared = (uses @ uses.T).toarray()
    return np.asarray(shared / np.minimum.outer(shared.diagonal(), shared.diagonal()).clip(min=1))
