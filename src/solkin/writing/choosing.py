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

OFFERED = 3
_PHRASE_SIZES = (1, 2, 4)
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
    offered = [other.text for other in retrieved[:OFFERED]]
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
        phrases = [phrase_score(text, other.text) * other.fit for other in retrieved[:OFFERED]]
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
    support = _support(texts, chances / chances.sum(), retrieved)
    features = np.column_stack([table, table[:, -3:] - table[:, -3:].max(axis=0), support]).astype(np.float32)
    return Candidates(texts, features, sum(draft.tokens > 0 for draft in pool))


def _support(texts: list[str], chances: Floats, retrieved: Sequence[Retrieved]) -> Floats:
    """For each text: how far the other drafts and the retrieved sentences bear out its phrases and its length."""
    every = [words(text) for text in (*texts, *(other.text for other in retrieved))]
    fits = np.array([other.fit for other in retrieved], np.float32)
    columns = []
    for size in _PHRASE_SIZES:
        phrases = [{said[at : at + size] for at in range(len(said) - size + 1)} for said in every]
        offered = sorted(set().union(*phrases[: len(texts)]))
        has = np.array([[phrase in own for phrase in offered] for own in phrases], np.float32)
        own, theirs = has[: len(texts)], has[len(texts) :] * fits[:, None]
        shares = own / np.maximum(own.sum(axis=1, keepdims=True), 1)
        columns += [shares @ backing for backing in (chances @ own, theirs.max(axis=0, initial=0), theirs.sum(axis=0))]
    lengths = np.log([len(said) for said in every])
    usual = lengths[len(texts) :] @ fits**2 / (fits @ fits + 1e-6) if retrieved else lengths[: len(texts)].mean()
    return np.column_stack([*columns, lengths[: len(texts)] - usual])
