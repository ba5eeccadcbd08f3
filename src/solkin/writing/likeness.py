"""How alike two sentences are, in the ways that BLEU and ROUGE-L measure."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel, LCSseq
from rapidfuzz.process import cdist

from solkin.writing.comments import stem

_WORD = re.compile(r"'s\b|\w+(?:[-/.]\w+)*|[^\w\s]")
_RECALL_WEIGHT = 1.2**2
_PHRASES_OF_A_LONG_SENTENCE = 75


@lru_cache(maxsize=10_000)
def words(sentence: str) -> tuple[str, ...]:
    return (*map(stem, _WORD.findall(sentence.lower())), ".")


@lru_cache(maxsize=2_000)
def _phrases(sentence: str) -> frozenset[tuple[str, ...]]:
    said = words(sentence)
    return frozenset([said[i : i + n] for n in (2, 3, 4) for i in range(len(said) - n + 1)])


def subsequence_score(sentence: str, reference: str) -> float:
    """ROUGE-L."""
    said, wanted = words(sentence), words(reference)
    return (1 + _RECALL_WEIGHT) * LCSseq.similarity(said, wanted) / (len(said) + _RECALL_WEIGHT * len(wanted))


def phrase_score(sentence: str, reference: str) -> float:
    """The share of their phrases of two to four words that both have."""
    said, wanted = _phrases(sentence), _phrases(reference)
    return 2 * len(said & wanted) / (len(said) + len(wanted) or 1)


def worth(sentence: str, reference: str) -> float:
    """ROUGE-L weighs every sentence alike, and BLEU by the number of phrases that it gets right. This heeds both."""
    right = len(_phrases(sentence) & _phrases(reference))
    return (subsequence_score(sentence, reference) + min(right / _PHRASES_OF_A_LONG_SENTENCE, 1)) / 2


def likeness(sentence: str, reference: str) -> float:
    return (subsequence_score(sentence, reference) + phrase_score(sentence, reference)) / 2


def agreement(sentences: Sequence[str], others: Sequence[str]) -> NDArray[np.float32]:
    """A quick likeness of each of `sentences` to each of `others`."""
    left, right = [words(sentence) for sentence in sentences], [words(other) for other in others]
    return np.asarray(cdist(left, right, scorer=Indel.normalized_similarity), np.float32)
