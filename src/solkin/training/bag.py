"""Trains the default encoder: contrastive losses on contracts and functions, and naming the common families."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from solkin.models.ngrams import BAGS, BUCKETS, CHANNELS, MOST_REPEATS, Bags, bags, rows_and_signs, weight_slots
from solkin.models.nodes import Nodes, concatenate
from solkin.models.settings import Settings
from solkin.training.learner import Learner, contrastive_loss, write_weights
from solkin.training.pairs import Sampler

_RARITIES = 16
_RARITY_SAMPLE = 30_000
_HIDDEN = 512
_CONTRACT_TEMPERATURE, _FUNCTION_TEMPERATURE = 0.08, 0.05
_THRESHOLD, _SLOPE = 0.3, 12
_CONTRACT_DROPOUT, _FUNCTION_DROPOUT = 0.4, 0.2
# A contract of a common family is drawn towards its centre by up to this many times its own length.
_PULL = 5
_SHARPNESS = 1.5
# Training knows its contracts by their n-grams, and so gives words less weight than is best for held-out ones.
_WORD_BOOST = 1.75


class BagLearner(Learner):
    def __init__(self, settings: Settings, sampler: Sampler) -> None:
        super().__init__(settings, sampler)
        width = self.dimensions = settings.width
        self._rarity = _rarities(sampler)
        common = np.argsort(-sampler.name_counts, kind="stable")[: settings.families]
        common = common[sampler.name_counts[common] >= 10]
        self._family_of = np.zeros(len(sampler.name_counts), np.int64)  # family 0 is every other name
        self._family_of[common] = np.arange(1, len(common) + 1)
        self.table = nn.Parameter(torch.randn(settings.rows, width) * 0.1)
        self.by_rarity = nn.Parameter(torch.log1p(torch.arange(_RARITIES)).repeat(2, len(CHANNELS), 1))
        self.by_repeats = nn.Parameter(torch.log1p(torch.arange(MOST_REPEATS)).repeat(2, len(CHANNELS), 1) * 0.3)
        self.balance = nn.Parameter(torch.tensor([0.4, 0.5, 1, 0.7]).log().repeat(2, 1))
        self.hidden = nn.Linear(BAGS * width, _HIDDEN)
        self.correction = nn.Linear(_HIDDEN, width, bias=False)
        self.family = nn.Linear(_HIDDEN, len(common) + 1)
        self.directions = nn.Parameter(torch.randn(len(common), width) * 0.1)
        nn.init.zeros_(self.correction.weight)
        nn.init.normal_(self.hidden.weight, std=0.3)

    def parameter_groups(self) -> list[tuple[list[Tensor], float]]:
        return [
            ([self.table], 4.0),
            ([self.by_rarity, self.by_repeats, self.balance], 2.0),
            ([*self.hidden.parameters(), *self.family.parameters(), self.directions], 0.5),
            ([self.correction.weight], 0.02),
        ]

    def forward(self, rng: np.random.Generator) -> dict[str, Tensor]:
        count = self.settings.batch
        contracts, functions = self.sampler.contract_pairs(count, rng), self.sampler.function_pairs(2 * count, rng)
        common, names = self.sampler.common_contracts(count, rng)
        nodes = concatenate([contracts.nodes, common, functions.nodes])
        chances = np.repeat([0, 0.55, 0, 0, 0.3], [count, count, count, *[len(functions.labels)] * 2])
        parts = self._parts(self.sampler.disguised(nodes, chances, rng), rng)
        of_contracts, of_functions = parts[: 3 * count], parts[3 * count :]
        vectors, logits = self._contract_vectors(of_contracts)
        return {
            "contracts": contrastive_loss(vectors[: 2 * count], contracts.labels, _CONTRACT_TEMPERATURE),
            "threshold": 4 * _threshold_loss(vectors[: 2 * count], contracts.labels),
            "functions": contrastive_loss(self._mixed(of_functions, 0), functions.labels, _FUNCTION_TEMPERATURE),
            "families": 0.5 * functional.cross_entropy(logits[2 * count :], self.tensor(self._family_of[names])),
        }

    def _weights(self) -> Tensor:
        return (self.by_rarity[..., None] + self.by_repeats[:, :, None]).exp()

    def _centres(self) -> Tensor:
        return functional.pad(functional.normalize(self.directions) * _PULL, (0, 0, 1, 0))

    def _parts(self, nodes: Nodes, rng: np.random.Generator) -> Tensor:
        found = bags(nodes)
        rates = np.where(nodes.are_contracts(), _CONTRACT_DROPOUT, _FUNCTION_DROPOUT)
        dropout = np.outer(rates, [0, 1, 1, 0]).astype(np.float32)  # declared names and words are never dropped
        kept = np.flatnonzero(rng.random(len(found.buckets), np.float32) >= np.repeat(dropout, np.diff(found.starts)))
        found = Bags(found.buckets[kept], found.repeats[kept], np.searchsorted(kept, found.starts))
        rows, signs = rows_and_signs(found.buckets, len(self.table))
        slots = weight_slots(found, self._rarity, _RARITIES, nodes.are_contracts())
        weights = self._weights().flatten().gather(0, self.tensor(slots)) * self.tensor(signs)
        starts = self.tensor(found.starts[:-1].astype(np.int32))
        sums = functional.embedding_bag(self.tensor(rows), self.table, starts, mode="sum", per_sample_weights=weights)
        return functional.normalize(sums).view(-1, BAGS, self.settings.width)

    def _mixed(self, parts: Tensor, level: int) -> Tensor:
        return (parts * self.balance[level, :, None].exp()).sum(1)

    def _contract_vectors(self, parts: Tensor) -> tuple[Tensor, Tensor]:
        hidden = functional.relu(self.hidden(parts.flatten(1)))
        logits = self.family(hidden)
        corrected = functional.normalize(self._mixed(parts, 1) + self.correction(hidden))
        return corrected + (logits * _SHARPNESS).softmax(1) @ self._centres(), logits

    @torch.no_grad()
    def export(self, folder: Path) -> None:
        scale = 127 / (5 * self.table.std())  # rows are only summed and normalised, so the scale need not be kept
        head = {
            "hidden.weight": self.hidden.weight,
            "hidden.bias": self.hidden.bias,
            "correction.weight": self.correction.weight,
            "family.weight": self.family.weight * _SHARPNESS,
            "family.bias": self.family.bias * _SHARPNESS,
            "centres": self._centres(),
        }
        tensors = {name: tensor.half() for name, tensor in head.items()} | {
            "table": (self.table * scale).round().clamp(-127, 127).to(torch.int8),
            "weights": self._weights(),
            "balance": self.balance.exp() * self.balance.new_tensor([1, 1, 1, _WORD_BOOST]),
        }
        write_weights(folder, {name: t.cpu().numpy() for name, t in tensors.items()} | {"rarity": self._rarity})


def _threshold_loss(vectors: Tensor, labels: np.ndarray) -> Tensor:
    """InfoNCE only ranks. This asks that one threshold parts all the positive pairs from all the negative ones."""
    first, second = functional.normalize(vectors).chunk(2)
    margins = (first @ second.T - _THRESHOLD) * _SLOPE
    strangers = torch.from_numpy(labels[:, None] != labels).to(vectors.device)
    alarms = (functional.softplus(margins) * strangers).sum() / strangers.sum().clamp(min=1)
    return functional.softplus(-margins.diagonal()).mean() + alarms


def _rarities(sampler: Sampler) -> np.ndarray:
    """For each bucket, the inverse document frequency in bits. One contract stands for each name."""
    groups = sampler.contract_groups
    chosen = groups.items[groups.starts[:-1]][:: max(1, len(groups.labels) // _RARITY_SAMPLE)]
    frequencies = np.ones(BUCKETS)
    for part in np.array_split(chosen, len(chosen) // 1000 + 1):
        frequencies += np.bincount(bags(sampler.corpus.contracts(part)).buckets, minlength=BUCKETS)
    rarities: np.ndarray = np.log2((len(chosen) + 1) / frequencies).clip(0, _RARITIES - 1).astype(np.uint8)
    return rarities
