"""Chooses among the model's drafts and the retrieved sentences, and says how sure it is of each."""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np

from solkin.solidity.code import Code
from solkin.writing.comments import comment_key
from solkin.writing.examples import profile, word_terms
from solkin.writing.generator import Draft
from solkin.writing.likeness import agreement, phrase_score, words
from solkin.writing.network import Floats
from solkin.writing.slots import Slot

_OFFERED = 3
_UNSCORED = -25.0


class Retrieved(NamedTuple):
    text: str
    fit: float


class Candidates(NamedTuple):
    texts: list[str]
    features: Floats
    drafted: int
    """How many of the texts, from the first, the model wrote."""


def candidates(
    code: Code, slot: Slot | None, drafts: Sequence[Draft], retrieved: Sequence[Retrieved], weights: Floats
) -> Candidates:
    """The drafts and the best retrieved sentences, each with its features. With no `slot` they are summaries."""
    name = (slot and slot.name) or code.name or code.kind
    offered = [other.text for other in retrieved[:_OFFERED]]
    drafted: dict[str, Draft] = {}
    for draft in drafts:
        drafted.setdefault(comment_key(draft.text), draft)
    extra = {comment_key(text): Draft(text, _UNSCORED, 0) for text in offered}
    pool = [draft for key, draft in (drafted | {k: d for k, d in extra.items() if k not in drafted}).items() if key]
    texts = [draft.text for draft in pool]
    if not texts:
        return Candidates([], np.zeros((0, 0), np.float32), 0)
    fit_of = {comment_key(text): fit for text, fit in reversed(retrieved)}
    own, named = profile(code).terms, frozenset(word_terms(name))
    best = max(draft.log_chance for draft in pool)
    best_fit = retrieved[0].fit if retrieved else 0

    def weight(terms: frozenset[int]) -> float:
        return float(weights[list(terms)].sum())

    rows = []
    for text, log_chance, tokens in pool:
        said = frozenset(word_terms(text))
        said_weight, length = weight(said) + 1e-6, len(words(text))
        phrases = [phrase_score(text, other.text) * other.fit for other in retrieved[:_OFFERED]]
        rows.append(
            (
                slot is not None,
                tokens > 0,
                max(log_chance, _UNSCORED) if tokens else 0,
                log_chance / tokens if tokens else 0,
                max(log_chance - best, -10) if tokens else 0,
                max(best, _UNSCORED),
                fit_of.get(comment_key(text), 0),
                best_fit,
                log(length),
                log(length / len(words(retrieved[0].text))) if retrieved else 0,
                len(set(words(text))) / length,
                weight(said & own) / said_weight,
                log(1 + weight(said - own)),
                weight(said & named) / (weight(named) + 1e-6),
                weight(said & named) / said_weight,
                max(phrases, default=0),
                sum(phrases),
                log(len(code.tokens) + 1),
            )
        )
    # How much the other sentences agree with each, weighted by how likely they are: minimum Bayes risk.
    chances = np.array([np.exp(d.log_chance / d.tokens**0.5) if d.tokens else 1e-9 for d in pool], np.float32)
    columns = [agreement(texts, texts) @ chances / chances.sum(), np.zeros(len(texts)), np.zeros(len(texts))]
    if retrieved:
        fits = np.array([other.fit for other in retrieved], np.float32) ** 2 + 1e-6
        alike = agreement(texts, [other.text for other in retrieved])
        columns[1:] = alike @ fits / fits.sum(), alike[:, 0]
    table = np.column_stack([np.array(rows), *columns])
    features = np.column_stack([table, table[:, -3:] - table[:, -3:].max(axis=0)]).astype(np.float32)
    return Candidates(texts, features, sum(draft.tokens > 0 for draft in pool))
