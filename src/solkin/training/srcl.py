"""Trains SRCL: its three tasks under the learned weights of equation 13, and with a teacher two losses more."""

import logging
import warnings
from pathlib import Path

import numpy as np
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn
from torch.nn import functional

from solkin.models import load_encoder
from solkin.models.folder import NETWORK
from solkin.models.nodes import Nodes, concatenate, spans, starts_of
from solkin.models.settings import TASKS, Settings
from solkin.models.srcl import Vocabulary, windows
from solkin.training.learner import Learner, contrastive_loss, write_weights
from solkin.training.network import GLOBAL_WIDTH, Decoder, Network, global_discriminator, local_discriminator
from solkin.training.pairs import Sampler
from solkin.training.variants import Variants

_FIRST_SIGMA = 0.5
_VOCABULARY_SAMPLE = 20_000
_WINDOWS_AT_ONCE = 16
_HIDDEN = 1024
_TAUGHT_WINDOWS = 3
_TEMPERATURE = 0.1
_TEACHING_WEIGHT = 30


class SrclLearner(Learner):
    def __init__(self, settings: Settings, sampler: Sampler) -> None:
        super().__init__(settings, sampler)
        stride = max(1, len(sampler.seen) // _VOCABULARY_SAMPLE)
        sample = sampler.corpus.contracts(sampler.seen[::stride])
        values, counts = np.unique(sample.values, return_counts=True)
        frequent = max(1, np.count_nonzero(counts * stride >= settings.least_value_count))
        known = np.sort(values[np.argsort(-counts, kind="stable")[: min(frequent, settings.most_values)]])
        self._vocabulary = Vocabulary(known, settings.spare_values)
        rows = np.minimum(self._vocabulary.rows(sample.values), len(known))
        self._variants = Variants(sample.types, rows, settings.window, settings.without)
        self.network = Network(settings, len(known) + settings.spare_values)
        heads = {
            "global": global_discriminator(),
            "local": local_discriminator(settings.width),
            "decoder": Decoder(settings.window, len(known) + 1),
        }
        self.heads = nn.ModuleDict({task: heads[task] for task in TASKS if task not in settings.without})
        self.sigmas = nn.ParameterDict({task: torch.tensor(_FIRST_SIGMA) for task in self.heads})
        self._teacher = load_encoder(settings.teacher) if settings.teacher else None
        self.projection = _Projection(self._teacher.dimensions) if self._teacher else None
        self.dimensions = self._teacher.dimensions if self._teacher else GLOBAL_WIDTH

    def parameter_groups(self) -> list[tuple[list[Tensor], float]]:
        table = self.network.values.weight
        rest: list[Tensor] = [parameter for parameter in self.parameters() if parameter is not table]
        return [(rest, 1.0), ([table], self.settings.embedding_rate)]

    def forward(self, rng: np.random.Generator) -> dict[str, Tensor]:
        device = self.network.positions.device.type
        quick = torch.cuda.is_bf16_supported() if device == "cuda" else torch.cpu._is_avx512_bf16_supported()
        with torch.autocast(device, torch.bfloat16, enabled=quick):
            return (self._task_losses(rng) if self.heads else {}) | (self._taught_losses(rng) if self._teacher else {})

    def total(self, losses: dict[str, Tensor]) -> Tensor:
        """Equation 13, plus the teacher's losses at a fixed weight."""
        terms = [losses[task] / (2 * sigma**2) + torch.log1p(sigma**2) for task, sigma in self.sigmas.items()]
        return torch.stack(terms + [_TEACHING_WEIGHT * losses[name] for name in losses if name not in TASKS]).sum()

    def _task_losses(self, rng: np.random.Generator) -> dict[str, Tensor]:
        nodes = self.sampler.corpus.contracts(rng.choice(self.sampler.seen, self.settings.batch))
        rows = self._vocabulary.rows(nodes.values)
        cuts = windows(nodes, self.settings.window, self.settings.whole)
        counts = np.bincount(cuts.owners)
        chosen = starts_of(counts)[:-1] + rng.integers(counts)
        stretches = map(slice, cuts.begins[chosen], cuts.ends[chosen])
        samples = [sample for own in stretches for sample in self._variants.of(nodes.types[own], rows[own], rng)]
        samples.sort(key=lambda sample: len(sample.types))
        sums = dict.fromkeys(self.heads, torch.zeros((), device=self.network.positions.device))
        positions = sum(len(sample.types) for sample in samples)
        for first in range(0, len(samples), _WINDOWS_AT_ONCE):
            part = samples[first : first + _WINDOWS_AT_ONCE]
            starts = starts_of([len(sample.types) for sample in part])
            types, values, changes = (np.concatenate([sample[field] for sample in part]) for field in range(3))
            index, present = self._padded(starts[:-1], starts[1:])
            local, vectors, _ = self.network(self.tensor(types[index]), self.tensor(values[index]), present)
            tasks = {
                "global": ((vectors,), np.array([sample.real for sample in part], np.int64), len(samples)),
                "local": ((local[present],), changes, positions),
                "decoder": ((vectors, present), np.minimum(values, len(self._vocabulary.known)), positions),
            }
            for task, head in self.heads.items():
                inputs, labels, count = tasks[task]
                loss = functional.cross_entropy(head(*inputs), self.tensor(labels), reduction="sum")
                sums[task] = sums[task] + loss / count
        return sums

    def _taught_losses(self, rng: np.random.Generator) -> dict[str, Tensor]:
        """The teacher sees each example as written. The network often sees it renamed, and learns to ignore that."""
        assert self._teacher and self.projection
        count, sampler = self.settings.taught, self.sampler
        common, _ = sampler.common_contracts(count, rng)
        contracts, functions = sampler.contract_pairs(count, rng), sampler.function_pairs(count, rng)
        written = concatenate([contracts.nodes, functions.nodes, common])
        targets = self.tensor(self._teacher.encode_nodes(written))
        vectors = functional.normalize(
            self.projection(self._features(sampler.disguised(written, 0.25, rng), rng)).float()
        )
        pairs = vectors[: 2 * count]
        return {
            "teacher": 1 - (vectors * targets).sum(1).mean(),
            "contrast": 0.15 * contrastive_loss(pairs, contracts.labels, _TEMPERATURE),
        }

    def _features(self, nodes: Nodes, rng: np.random.Generator) -> Tensor:
        """Each sequence's mean over its windows, of which a long one gives only a few, drawn at random."""
        cuts = windows(nodes, self.settings.window, whole=True)
        counts = np.bincount(cuts.owners)
        ranks, _ = spans(np.zeros_like(counts), counts)
        kept = np.lexsort((rng.random(len(ranks)), cuts.owners))[ranks < _TAUGHT_WINDOWS]
        kept = kept[np.argsort((cuts.ends - cuts.begins)[kept], kind="stable")]
        types, rows = nodes.types.astype(np.int64), self._vocabulary.rows(nodes.values)
        features = []
        for first in range(0, len(kept), _WINDOWS_AT_ONCE):
            part = kept[first : first + _WINDOWS_AT_ONCE]
            index, present = self._padded(cuts.begins[part], cuts.ends[part])
            features.append(
                torch.cat(self.network(self.tensor(types[index]), self.tensor(rows[index]), present)[1:], 1)
            )
        shares = (cuts.owners[kept] == np.arange(len(counts))[:, None]) / np.minimum(counts, _TAUGHT_WINDOWS)[:, None]
        return self.tensor(shares.astype(np.float32)) @ torch.cat(features)

    def _padded(self, begins: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, Tensor]:
        """The places of these stretches as a matrix, and which are not padding. Few widths keep kernels cached."""
        width = min(-(-(ends - begins).max() // 16) * 16, self.settings.window)
        index = begins[:, None] + np.arange(width)
        return np.minimum(index, ends[:, None] - 1), self.tensor(index < ends[:, None])

    @torch.no_grad()
    def export(self, folder: Path) -> None:
        settings = self.settings
        shape = np.array([settings.window, settings.spare_values, settings.whole], np.uint64)
        head = self.projection.state_dict() if self.projection else {}
        tensors = {name: tensor.half().cpu().numpy() for name, tensor in head.items() if tensor.ndim}
        write_weights(folder, tensors | {"shape": shape, "vocabulary": self._vocabulary.known})
        network = Network(settings, self.network.values.num_embeddings)
        network.load_state_dict(self.network.state_dict())
        example = torch.zeros((1, 9), dtype=torch.int64)
        free = {"types": {1: "nodes"}, "values": {1: "nodes"}}
        logging.disable(logging.WARNING)  # the quantiser advises on the root logger
        try:
            with warnings.catch_warnings(action="ignore"):  # the exporter that needs no further package is deprecated
                pooled = _Pooled(network, with_mean=bool(head)).eval()
                file = folder / NETWORK
                torch.onnx.export(
                    pooled, (example, example.clone()), file, input_names=list(free), dynamic_axes=free, dynamo=False
                )
                quantize_dynamic(file, file, weight_type=QuantType.QInt8, reduce_range=True)
        finally:
            logging.disable(logging.NOTSET)


class _Pooled(nn.Module):
    def __init__(self, network: Network, with_mean: bool) -> None:
        super().__init__()
        self.network, self.parts = network, 1 + with_mean

    def forward(self, types: Tensor, values: Tensor) -> Tensor:
        return torch.cat(self.network(types, values)[1:][: self.parts], 1).reshape(1, self.parts * GLOBAL_WIDTH)


class _Projection(nn.Module):
    """From the filters' maxima and means to the teacher's space."""

    def __init__(self, dimensions: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(2 * GLOBAL_WIDTH, affine=False, momentum=0.03)
        self.hidden = nn.Linear(2 * GLOBAL_WIDTH, _HIDDEN)
        self.output = nn.Linear(2 * GLOBAL_WIDTH + _HIDDEN, dimensions)

    def forward(self, features: Tensor) -> Tensor:
        features = self.norm(features.float())
        vectors: Tensor = self.output(torch.cat([features, self.hidden(features).relu()], 1))
        return vectors
