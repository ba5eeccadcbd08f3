"""Draws training examples from a corpus. Two contracts are a positive pair if they have the same name, and two
functions if they have the same name and number of parameters in contracts of the same name."""

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

import numpy as np

from solkin.models.nodes import TYPE_IDS, Nodes, concatenate, starts_of
from solkin.training.corpus import Corpus

_SIBLINGS = 4
_NAME_POOL_SAMPLE = 200_000


class Groups(NamedTuple):
    """Group `i` is `items[starts[i]:starts[i + 1]]`; groups with one label are never each other's negatives."""

    items: np.ndarray
    starts: np.ndarray
    labels: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts)

    def two_of(self, chosen: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Two items from each chosen group: different ones, unless it has only one."""
        sizes = self.sizes[chosen]
        first = rng.integers(sizes)
        second = (first + 1 + rng.integers(np.maximum(sizes - 1, 1))) % sizes
        return self.items[self.starts[chosen] + first], self.items[self.starts[chosen] + second]


def grouped(items: np.ndarray, keys: np.ndarray, labels: np.ndarray) -> Groups:
    order = np.argsort(keys, kind="stable")
    _, firsts = np.unique(keys[order], return_index=True)
    return Groups(items[order], np.append(firsts, len(items)), labels[order][firsts])


def function_groups(corpus: Corpus, contracts: np.ndarray) -> Groups:
    """The forms of each function in these contracts. A contract's functions are neighbouring groups."""
    members, starts = corpus.members_of(contracts)
    owners = np.repeat(corpus.contract_names[contracts], np.diff(starts))
    has_body = corpus.function_names[members] > 0
    owners, members = np.divmod(np.unique((owners << 32 | members)[has_body]), 1 << 32)
    parameters = np.flatnonzero(corpus.definitions.types == TYPE_IDS["parameter"])
    counts = np.diff(np.searchsorted(parameters, corpus.definitions.starts))
    labels = corpus.function_names[members] << 4 | np.minimum(counts[members], 15)
    return grouped(members, owners << 32 | labels, labels)


class Pairs(NamedTuple):
    """Sequences `i` and `i + len(labels)` are a positive pair."""

    nodes: Nodes
    labels: np.ndarray


class Sampler:
    """Draws from the training files only. Contracts with one of the `unlabelled` names are never drawn by name."""

    def __init__(self, corpus: Corpus, unlabelled: Collection[str] = ()) -> None:
        self.corpus = corpus
        self.counts = corpus.counts(held_out=False)
        self.seen = np.flatnonzero(self.counts)
        hidden = [number for number, name in enumerate(corpus.names) if name in unlabelled]
        self.counts[np.isin(corpus.contract_names, hidden)] = 0
        self._labelled = np.flatnonzero(self.counts)
        names = corpus.contract_names[self._labelled]
        self.name_counts = np.bincount(names, self.counts[self._labelled], len(corpus.names))
        paths = np.zeros(len(self.counts), np.int64)
        paths[corpus.occurrences[:, 0]] = corpus.occurrences[:, 2]
        self.contract_groups = groups = grouped(self._labelled, names << 16 | paths[self._labelled], names)
        self._contract_odds = np.cumsum(np.where(groups.sizes > 1, np.minimum(groups.sizes, 6) ** 0.5, 0.05))
        self._occurrence_odds = np.cumsum(self.counts**0.6)

    def contract_pairs(self, count: int, rng: np.random.Generator) -> Pairs:
        """A name with a single contract is drawn seldom, and makes a pair by losing members on both sides."""
        chosen = _draw(self._contract_odds, count, rng)
        members, starts = self.corpus.members_of(np.concatenate(self.contract_groups.two_of(chosen, rng)))
        is_single = np.tile(self.contract_groups.sizes[chosen] == 1, 2)
        shares = np.where(is_single, rng.uniform(0.3, 1, 2 * count), rng.uniform(0.8, 2, 2 * count))
        kept = rng.random(len(members)) < np.repeat(shares, np.diff(starts))
        kept[starts[:-1]] = True  # the header
        kept[starts[:-1] + rng.integers(np.diff(starts))] = True
        nodes = self.corpus.assembled(members[kept], np.searchsorted(np.flatnonzero(kept), starts))
        return Pairs(nodes, self.contract_groups.labels[chosen])

    def function_pairs(self, count: int, rng: np.random.Generator) -> Pairs:
        """Several functions come from each contract, because siblings are the negatives that are hard to tell apart."""
        groups, odds = self._functions
        anchors = _draw(odds, count // _SIBLINGS, rng)
        before = odds[anchors, None] + np.arange(_SIBLINGS) * 1.5
        chosen = np.searchsorted(odds, before.ravel()).clip(max=len(odds) - 1)
        first, second = map(self.corpus.definitions.take, groups.two_of(chosen, rng))
        return Pairs(concatenate([first, _cut(second, rng)]), groups.labels[chosen])

    def common_contracts(self, count: int, rng: np.random.Generator) -> tuple[Nodes, np.ndarray]:
        """Contracts, the often deployed ones more often, and their names."""
        chosen = _draw(self._occurrence_odds, count, rng)
        return self.corpus.contracts(chosen), self.corpus.contract_names[chosen]

    def disguised(self, nodes: Nodes, chances: np.ndarray | float, rng: np.random.Generator) -> Nodes:
        """By these chances, each sequence has all its names replaced, or now and then 30% of them."""
        count = len(nodes.lengths)
        return self.renamed(nodes, rng.choice([0.3, 1], count, p=[0.2, 0.8]) * (rng.random(count) < chances), rng)

    def renamed(self, nodes: Nodes, shares: np.ndarray, rng: np.random.Generator) -> Nodes:
        """With that share of each sequence's names replaced throughout by other names of the corpus."""
        where = np.flatnonzero(nodes.renamable())
        owners = nodes.owners()[where]
        salts = rng.integers(1 << 63, size=len(shares), dtype=np.uint64)
        dice = (nodes.values[where] ^ salts[owners]) * np.uint64(0x9E3779B97F4A7C15)
        hit = dice >> 54 < shares[owners] * 1024
        values, words = columns = np.array([nodes.values, nodes.words])
        columns[:, where[hit]] = self._name_pool[:, (dice[hit] >> 24) % self._name_pool.shape[1]]
        return nodes._replace(values=values, words=words).anonymous()

    @cached_property
    def _functions(self) -> tuple[Groups, np.ndarray]:
        groups = function_groups(self.corpus, self._labelled)
        return groups, np.cumsum(np.where(groups.sizes > 1, np.minimum(groups.sizes, 9) ** 0.5, 0.1))

    @cached_property
    def _name_pool(self) -> np.ndarray:
        """A row of values, and one of their words."""
        definitions = self.corpus.definitions
        count = len(definitions.starts) - 1
        sample = definitions.take(np.arange(0, count, max(1, count // _NAME_POOL_SAMPLE)))
        is_name = sample.renamable()
        names, firsts, counts = np.unique(sample.values[is_name], return_index=True, return_counts=True)
        return np.repeat([names, sample.words[is_name][firsts]], np.log2(counts).astype(int) + 1, axis=1)


def _draw(cumulative_odds: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    return np.asarray(np.searchsorted(cumulative_odds, rng.random(count) * cumulative_odds[-1], "right"))


def _cut(nodes: Nodes, rng: np.random.Generator) -> Nodes:
    """With a stretch, about a statement long, deleted from half of the sequences."""
    lengths = nodes.lengths
    sizes = rng.integers(np.minimum(lengths // 4, 20) + 1) * (rng.random(len(lengths)) < 0.5)
    begins = lengths // 4 + rng.integers(lengths - lengths // 4 - sizes + 1)
    offsets = nodes.positions() - np.repeat(begins, lengths)
    kept = (offsets < 0) | (offsets >= np.repeat(sizes, lengths))
    return nodes.part(kept, starts_of(lengths - sizes))
