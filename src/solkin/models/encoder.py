"""What every encoder offers."""

from abc import ABC, abstractmethod

import numpy as np

from solkin.models.folder import Card
from solkin.models.nodes import Nodes, pack
from solkin.solidity.sequences import Sequence

_BATCH_NODES = 30_000


class Encoder(ABC):
    def __init__(self, card: Card) -> None:
        self.identity = card.identity
        """Changes whenever the vectors would."""
        self.dimensions = card.dimensions
        self.thresholds = card.thresholds
        """For `function`, `contract` and `file`, the cosine above which two are taken for near copies."""

    def encode(self, sequences: list[Sequence]) -> np.ndarray:
        """One float32 unit row for each sequence, however long. An empty sequence gives zeros."""
        return self.encode_nodes(pack(sequences))

    def encode_nodes(self, nodes: Nodes) -> np.ndarray:
        parts = [self._encode(batch.anonymous()) for batch in nodes.batches(_BATCH_NODES)]
        vectors = np.concatenate(parts) if parts else np.zeros((0, self.dimensions), np.float32)
        vectors[nodes.lengths == 0] = 0
        return vectors

    @abstractmethod
    def _encode(self, nodes: Nodes) -> np.ndarray: ...


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    scaled: np.ndarray = vectors / np.maximum(lengths, 1e-12)[..., None]
    return scaled
