"""Fits the small networks of a writer."""

import random
from collections.abc import Sequence

import numpy as np
import torch

from solkin.writing.examples import Example
from solkin.writing.likeness import likeness
from solkin.writing.network import Floats, Network
from solkin.writing.retrieval import Retriever

_FEW = 4
_RANKER_WIDTH, _RANKING_WEIGHT = 32, 3
_STEPS = 5_000
_ROWS_IN_A_STEP = 2_048


def fit_network(groups: Sequence[tuple[Floats, Sequence[float]]], hidden: int, ranking_weight: float) -> Network:
    """Predicts targets between 0 and 1. Each group is the features and targets of the candidates for one definition.

    Beside the plain error it minimises the error within each group, since that is what decides a choice.
    """
    rows = np.concatenate([features for features, _ in groups])
    mean, spread = rows.mean(axis=0), rows.std(axis=0) + 1e-3
    width = max(len(targets) for _, targets in groups)
    inputs = torch.zeros(len(groups), width, rows.shape[1])
    wanted, present = torch.zeros(2, len(groups), width)
    for number, (features, targets) in enumerate(groups):
        inputs[number, : len(targets)] = torch.from_numpy((features - mean) / spread)
        wanted[number, : len(targets)] = torch.tensor(targets)
        present[number, : len(targets)] = 1
    torch.manual_seed(0)
    first, last = torch.nn.Linear(rows.shape[1], hidden), torch.nn.Linear(hidden, 1)
    optimiser = torch.optim.AdamW([*first.parameters(), *last.parameters()], lr=0.01, weight_decay=0.05)
    steps = min(_STEPS, 100 + len(groups) // 4)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.01, steps)
    for _ in range(steps):
        batch = torch.randint(len(groups), (min(len(groups), max(_ROWS_IN_A_STEP // width, 1)),))
        mask = present[batch]
        errors = (last(first(inputs[batch]).tanh())[..., 0].sigmoid() - wanted[batch]) * mask
        within = (errors - errors.sum(1, keepdim=True) / mask.sum(1, keepdim=True)) * mask
        optimiser.zero_grad()
        ((errors.square() + ranking_weight * within.square()).sum() / mask.sum()).backward()
        optimiser.step()
        schedule.step()
    weight, bias, output, output_bias = (
        tensor.detach().numpy() for tensor in (*first.parameters(), *last.parameters())
    )
    folded = np.ascontiguousarray((weight / spread).T, np.float32)
    return Network(folded, np.asarray(bias - mean @ folded, np.float32), output[0], output_bias)


def fit_ranker(retriever: Retriever, examples: Sequence[Example], barred: Sequence[Sequence[int]]) -> Network:
    """Learns how like the true comment each candidate's is."""
    codes = [example.code for example in examples]
    chance = random.Random(0)
    groups = []
    for example, (code, syntax, found) in zip(examples, retriever.candidates(codes, barred), strict=True):
        # A small project offers only a few candidates, which have no others to agree with.
        for offered in (found, chance.sample(found, chance.randint(1, min(len(found), _FEW)))) if found else ():
            targets = [likeness(other.comment.summary, example.comment.summary) for other in offered]
            groups.append((retriever.features(code, syntax, offered), targets))
    return fit_network(groups, _RANKER_WIDTH, _RANKING_WEIGHT)
