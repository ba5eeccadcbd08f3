"""The default encoder: a weighted sum of learned n-gram vectors, and for contracts a small network on top."""

from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from solkin.models.encoder import Encoder, unit_rows
from solkin.models.folder import Card, map_weights
from solkin.models.ngrams import BAGS, BUCKETS, CHANNELS, bags, rows_and_signs, weight_slots
from solkin.models.nodes import Nodes

# Rows summed at a time. As float32 they stay in the processor's cache.
_ROWS_AT_ONCE = 512


class BagEncoder(Encoder):
    def __init__(self, card: Card, folder: Path) -> None:
        super().__init__(card)
        self._tensors = map_weights(folder) if card.format > 1 else _with_words_unread(map_weights(folder))
        self._table, self._rarity = self._tensors["table"], self._tensors["rarity"]
        self._weights, self._balance = self._tensors["weights"], self._tensors["balance"]

    def _encode(self, nodes: Nodes) -> np.ndarray:
        found, are_contracts = bags(nodes), nodes.are_contracts()
        rows, weights = rows_and_signs(found.buckets, len(self._table))
        weights *= self._weights.take(weight_slots(found, self._rarity, self._weights.shape[2], are_contracts))
        sums = np.zeros((len(found.starts) - 1, self.dimensions), np.float32)
        take = self._table.take
        for total, (first, last) in zip(sums, pairwise(found.starts.tolist()), strict=True):
            for start in range(first, last, _ROWS_AT_ONCE):
                end = min(start + _ROWS_AT_ONCE, last)
                total += weights[start:end].dot(take(rows[start:end], 0).astype(np.float32))
        parts = unit_rows(sums).reshape(-1, BAGS, self.dimensions)
        vectors = np.einsum("nb,nbd->nd", self._balance[are_contracts.astype(int)], parts)
        if are_contracts.any():
            vectors[are_contracts] = self._refine(parts[are_contracts], vectors[are_contracts])
        return unit_rows(vectors)

    def _refine(self, parts: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """Corrects each contract's vector, then draws it towards the common family that it seems to belong to."""
        head = self._head
        hidden = np.maximum(parts.reshape(len(parts), -1) @ head["hidden.weight"].T + head["hidden.bias"], 0)
        logits = hidden @ head["family.weight"].T + head["family.bias"]
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        pull = odds / odds.sum(axis=1, keepdims=True) @ head["centres"]
        refined: np.ndarray = unit_rows(vectors + hidden @ head["correction.weight"].T) + pull
        return refined

    @cached_property
    def _head(self) -> dict[str, np.ndarray]:
        return {name: tensor.astype(np.float32) for name, tensor in self._tensors.items() if tensor.dtype == np.float16}


def _with_words_unread(tensors: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """A model of format 1 has no bag of words. One that weighs nothing leaves its vectors as they were."""
    width = tensors["table"].shape[1]
    sizes = {
        "rarity": (0, BUCKETS),
        "weights": (1, len(CHANNELS)),
        "balance": (1, BAGS),
        "hidden.weight": (1, BAGS * width),
    }
    for name, (axis, size) in sizes.items():
        margins = [(0, size - length if own == axis else 0) for own, length in enumerate(tensors[name].shape)]
        tensors[name] = np.pad(tensors[name], margins)
    return tensors
