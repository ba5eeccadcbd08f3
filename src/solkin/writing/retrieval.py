"""Finds the commented relatives of a definition.

The paper's method takes the nearest whitened vectors and ranks them by its mixed score. The default adds the candidates
that share the rarest words, and ranks them all by a network that predicts how well each comment would fit.
"""

from collections.abc import Iterator, Sequence
from math import log, sqrt
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel, Levenshtein

from solkin.solidity.code import Code
from solkin.writing.comments import comment_key
from solkin.writing.embedders import Embedder
from solkin.writing.examples import Example, is_copy, profile, syntax_bytes, word_terms
from solkin.writing.likeness import agreement, words
from solkin.writing.network import Floats, Network
from solkin.writing.shelves import Library

PAPER_CANDIDATES = 5
LEXICAL_SHARE = 0.7
KEPT = 8

# The ranker is trained without copies, and does not know what they are worth.
_FIT_OF_COPY = 0.9
_WORD_CANDIDATES = 32
_QUERY_BATCH = 64


class Neighbour(NamedTuple):
    example: Example
    fit: float
    """From 0 to 1: how much of the right comment its comment is expected to give, or the paper's mixed score."""


class Retriever:
    """With no `ranker` it follows the paper. With no `embedder` it searches by words alone."""

    def __init__(self, library: Library, weights: Floats, embedder: Embedder | None, ranker: Network | None) -> None:
        self._library = library
        self._weights: list[float] = weights.tolist()
        self._squares: list[float] = (weights**2).tolist()
        self._embedder = embedder
        self._ranker = ranker

    def neighbours(self, codes: Sequence[Code], barred: Sequence[Sequence[int]] | None = None) -> list[list[Neighbour]]:
        """For each definition, the best examples with distinct comments, best first. `barred` are rows to pass over."""
        found = []
        for code, syntax, examples in self.candidates(codes, barred, by_words=self._ranker is not None):
            if not examples:
                fits = []
            elif self._ranker:
                ranked = zip(examples, self._ranker(self.features(code, syntax, examples)).tolist(), strict=True)
                fits = [_FIT_OF_COPY + (1 - _FIT_OF_COPY) * fit if is_copy(code, e.code) else fit for e, fit in ranked]
            else:
                fits = [mixed_score(code, syntax, example) for example in examples]
            best: dict[str, Neighbour] = {}
            for neighbour in sorted(map(Neighbour, examples, fits), key=lambda neighbour: -neighbour.fit):
                best.setdefault(comment_key(neighbour.example.comment.summary), neighbour)
            found.append(list(best.values())[:KEPT])
        return found

    def candidates(
        self, codes: Sequence[Code], barred: Sequence[Sequence[int]] | None = None, by_words: bool = True
    ) -> Iterator[tuple[Code, bytes, list[Example]]]:
        """Each definition with its node types and the examples that are worth ranking for it."""
        if not len(self._library):
            yield from ((code, b"", []) for code in codes)
            return
        for start in range(0, len(codes), _QUERY_BATCH):
            batch = codes[start : start + _QUERY_BATCH]
            skipped = barred[start : start + _QUERY_BATCH] if barred else [()] * len(batch)
            sequences = [code.sequence() for code in batch]
            nearest: list[list[int]] = [[] for _ in batch]
            if self._embedder:
                nearest = self._library.by_vectors(self._embedder.embed(batch, sequences), PAPER_CANDIDATES, skipped)
            for code, sequence, rows, skip in zip(batch, sequences, nearest, skipped, strict=True):
                if by_words or not self._embedder:
                    rows += self._library.by_words(profile(code).terms, _WORD_CANDIDATES, skip)
                yield code, syntax_bytes(sequence), [self._library[row] for row in dict.fromkeys(rows)]

    def features(self, code: Code, syntax: bytes, examples: list[Example]) -> Floats:
        """What the ranker sees. The vectors are left out, so that it serves with any encoder."""
        weight, square = self._weights.__getitem__, self._squares.__getitem__
        own = profile(code)
        own_norm = sqrt(sum(map(square, own.terms))) + 1e-6
        name_weight = sum(map(weight, own.name)) + 1e-6
        rows = []
        for example in examples:
            other = profile(example.code)
            said = frozenset(word_terms(example.comment.summary))
            said_weight = sum(map(weight, said)) + 1e-6
            shared = sum(map(square, own.terms & other.terms))
            rows.append(
                (
                    shared / own_norm / (sqrt(sum(map(square, other.terms))) + 1e-6),
                    log(1 + shared),
                    _jaccard(own.token_set, other.token_set),
                    _syntax_likeness(syntax, example),
                    Indel.normalized_similarity(own.tokens, other.tokens),
                    _jaccard(own.header, other.header),
                    code.name == example.code.name,
                    code.kind == example.code.kind,
                    own.name == other.name,
                    sum(map(weight, own.name & other.name)) / name_weight,
                    log(1 + sum(map(weight, other.name - own.name))),
                    log(name_weight + 1),
                    log(len(own.tokens) + 1),
                    abs(log((len(own.tokens) + 1) / (len(other.tokens) + 1))),
                    sum(map(weight, said & own.terms)) / said_weight,
                    sum(map(weight, (said & other.terms) - own.terms)) / said_weight,
                    sum(map(weight, said & own.name)) / name_weight,
                    log(len(words(example.comment.summary))),
                )
            )
        table = np.array(rows, np.float32)
        summaries = [example.comment.summary for example in examples]
        others = agreement(summaries, summaries)
        voices = (others == 1).sum(axis=1).astype(np.float32)  # copies of one comment share one
        others[others == 1] = 0
        votes = (table[:, 0] ** 3 + 1e-6) / voices
        best = table[:, [0, 4]].max(axis=0)
        return np.column_stack([table, table[:, [0, 4]] - best, others @ votes / votes.sum(), others.max(axis=1)])


def mixed_score(code: Code, syntax: bytes, example: Example) -> float:
    """Equation 2 of the paper: Jaccard similarity of the token sets, and edit similarity of the node types."""
    lexical = _jaccard(profile(code).token_set, profile(example.code).token_set)
    return LEXICAL_SHARE * lexical + (1 - LEXICAL_SHARE) * _syntax_likeness(syntax, example)


def _syntax_likeness(syntax: bytes, example: Example) -> float:
    example.syntax = example.syntax or syntax_bytes(example.code.sequence())
    return Levenshtein.normalized_similarity(syntax, example.syntax)


def _jaccard(left: frozenset[str], right: frozenset[str]) -> float:
    shared = len(left & right)
    return shared / (len(left) + len(right) - shared or 1)
