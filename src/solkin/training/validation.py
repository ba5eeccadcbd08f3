"""Scores an encoder on the held-out files, by the paper's protocols, and calibrates its thresholds there."""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score, precision_recall_curve

from solkin.models import Encoder
from solkin.models.nodes import Nodes
from solkin.training.pairs import Sampler, function_groups, grouped

_FAMILIES = 66


class Validation:
    """The same examples every time: at most `size` pairs of each kind, and `size` contracts a path to cluster."""

    def __init__(self, sampler: Sampler, size: int) -> None:
        corpus, rng = sampler.corpus, np.random.default_rng(0)
        self._clusterings: list[tuple[Nodes, np.ndarray, np.ndarray]] = []
        rare = []
        for path in np.unique(corpus.occurrences[:, 2]):
            counts = corpus.counts(held_out=True, path=path)
            by_name = np.bincount(corpus.contract_names, counts)
            commonest = np.argsort(-by_name, kind="stable")[: min(_FAMILIES, np.count_nonzero(by_name) // 4)]
            is_common = np.isin(corpus.contract_names, commonest)
            rare.append(np.flatnonzero(counts * ~is_common))
            if len(commonest) > 1:
                common = np.flatnonzero(counts * is_common)
                common = common[np.argsort(-counts[common] - rng.random(len(common)))[:size]]
                self._clusterings.append((corpus.contracts(common), corpus.contract_names[common], counts[common]))
        contracts = np.concatenate(rare)
        paths = np.repeat(np.arange(len(rare)), [len(part) for part in rare])
        names = corpus.contract_names[contracts]
        groups = grouped(contracts, paths << 32 | names, paths)
        chosen = rng.permutation(np.flatnonzero(groups.sizes > 1))[:size]
        chosen = chosen[np.argsort(groups.labels[chosen], kind="stable")]  # so that neighbours come from one path
        first, second = map(corpus.contracts, groups.two_of(chosen, rng))
        self._contracts = first, second, sampler.renamed(second, np.ones(len(chosen)), rng)
        groups = function_groups(corpus, np.flatnonzero(corpus.counts(held_out=True)))
        chosen = rng.permutation(np.flatnonzero(groups.sizes > 1))[: 3 * size]
        first, second = map(corpus.definitions.take, groups.two_of(chosen, rng))
        self._functions = first, second, sampler.renamed(second, np.ones(len(chosen)), rng)
        self._function_labels = groups.labels[chosen]

    def scores(self, encoder: Encoder) -> dict[str, float]:
        """Only the scores that the held-out files have examples for."""
        scores = {}
        first, edited, renamed = map(encoder.encode_nodes, self._contracts)
        if len(first) > 1:
            scores["edited F1"], scores["renamed F1"] = _clone_f1(first, [edited, renamed])
        for number, (nodes, names, counts) in enumerate(self._clusterings):
            scores[f"ARI of path {number + 1}"] = _ari(encoder.encode_nodes(nodes), names, counts)
        first, edited, renamed = map(encoder.encode_nodes, self._functions)
        if len(first) > 1:
            labels = self._function_labels
            for name, queries in (("edited function found", edited), ("renamed function found", renamed)):
                scores[name] = float(np.mean(labels[(queries @ first.T).argmax(axis=1)] == labels))
        return {name: round(score, 4) for name, score in scores.items()}


def _clone_f1(first: np.ndarray, kinds: list[np.ndarray]) -> list[float]:
    """F1 of each kind at the one best threshold, with the negatives weighing as much as the positives."""
    shifts = range(min(len(first), 9))
    similarities = np.array([[(first * np.roll(second, i, 0)).sum(axis=1) for i in shifts] for second in kinds])
    truth = np.zeros(similarities.shape, bool)
    truth[:, 0] = True
    weights = np.where(truth, 1, 1 / (len(shifts) - 1))
    precision, recall, cuts = precision_recall_curve(truth.ravel(), similarities.ravel(), sample_weight=weights.ravel())
    found = (similarities >= cuts[np.argmax((precision * recall / (precision + recall + 1e-12))[:-1])]) * weights
    return [float(2 * kind[0].sum() / (kind.sum() + len(first))) for kind in found]


def _ari(vectors: np.ndarray, names: np.ndarray, counts: np.ndarray) -> float:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # fewer distinct vectors than names
        models = (KMeans(len(set(names)), n_init=1, random_state=seed) for seed in range(3))
        runs = [model.fit_predict(vectors, sample_weight=counts) for model in models]
    return float(np.mean([adjusted_rand_score(np.repeat(names, counts), np.repeat(run, counts)) for run in runs]))
