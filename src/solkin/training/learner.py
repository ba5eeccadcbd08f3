"""What the training loop needs of an encoder that is learning."""

from abc import ABC, abstractmethod
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save
from torch import Tensor, nn
from torch.nn import functional

from solkin.models.folder import WEIGHTS
from solkin.models.settings import Settings
from solkin.training.pairs import Sampler


class Learner(nn.Module, ABC):
    dimensions: int

    def __init__(self, settings: Settings, sampler: Sampler) -> None:
        super().__init__()
        self.settings = settings
        self.sampler = sampler

    @abstractmethod
    def forward(self, rng: np.random.Generator) -> dict[str, Tensor]:
        """Draws a batch and gives its losses by name."""

    @abstractmethod
    def export(self, folder: Path) -> None:
        """Writes the files that `solkin.models` loads, apart from the card."""

    def total(self, losses: dict[str, Tensor]) -> Tensor:
        return torch.stack(list(losses.values())).sum()

    def parameter_groups(self) -> list[tuple[list[Tensor], float]]:
        """Parameters, each group with its multiple of the learning rate."""
        return [(list(self.parameters()), 1.0)]

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(next(self.parameters()).device)


def write_weights(folder: Path, tensors: dict[str, np.ndarray]) -> None:
    (folder / WEIGHTS).write_bytes(save(tensors))  # save_file would make it readable by its owner alone


def contrastive_loss(vectors: Tensor, labels: np.ndarray, temperature: float) -> Tensor:
    """InfoNCE in both directions between the two halves of `vectors`. Pairs that share a label are not negatives."""
    first, second = functional.normalize(vectors.float()).chunk(2)
    namesakes = torch.from_numpy((labels[:, None] == labels) & ~np.eye(len(labels), dtype=bool)).to(vectors.device)
    logits = (first @ second.T / temperature).masked_fill(namesakes, -1e4)
    own = torch.arange(len(labels), device=vectors.device)
    return (functional.cross_entropy(logits, own) + functional.cross_entropy(logits.T, own)) / 2
