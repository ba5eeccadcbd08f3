"""Teaches an exported writer, on the held-out pairs, to choose among sentences and to know when to keep silent."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import LCSseq

from solkin.training.writer_networks import fit_network
from solkin.writing.choosing import Candidates
from solkin.writing.examples import Example
from solkin.writing.likeness import phrase_score, subsequence_score, words, worth
from solkin.writing.network import Floats
from solkin.writing.retrieval import Neighbour
from solkin.writing.slots import slots
from solkin.writing.writer import Writer

_ALONE_EVERY, _DETAIL_EVERY, _TEST_EVERY = 3, 4, 5
_BONUSES = np.arange(0, 0.0121, 0.0005).tolist()
_WANTED_LENGTH = 0.96
_CHOOSER_WIDTH, _CONFIDENCE_WIDTH = 8, 16
_CHOOSING_WEIGHT = 30
# Nothing is written below the confidence under which only this share of sentences agrees with the authors'.
_HOPELESS_AGREEMENT, _MOST_REFUSED = 0.2, 0.2


class Trial(NamedTuple):
    candidates: Candidates
    truth: str
    is_summary: bool
    is_alone: bool


def trials(writer: Writer, examples: Sequence[Example], neighbours: Sequence[list[Neighbour]]) -> list[Trial]:
    """What the writer offers for each example: a third of them without neighbours, and a quarter with a slot too."""
    given = [[] if number % _ALONE_EVERY == 0 else near for number, near in enumerate(neighbours)]
    found = writer.summaries([example.code for example in examples], given)
    made = [
        Trial(each, e.comment.summary, True, not near) for each, e, near in zip(found, examples, given, strict=True)
    ]
    requests, truths = [], []
    for number in range(0, len(examples), _DETAIL_EVERY):
        code, comment = examples[number].code, examples[number].comment
        for slot in [slot for slot in slots(code) if slot.key in comment.details][:2]:
            requests.append((code, given[number], next(iter(found[number].texts), ""), slot))
            truths.append(comment.details[slot.key])
    for each, request, truth in zip(writer.details(requests), requests, truths, strict=True):
        made.append(Trial(each, truth, False, not request[1]))
    return [trial for trial in made if trial.candidates.texts]


def agrees(sentence: str, truth: str) -> bool:
    """Whether at least half of its words are in the author's sentence, in order. Confidence is the chance of this."""
    said = words(sentence)[:-1]
    return 2 * LCSseq.similarity(said, words(truth)[:-1]) >= len(said)


def calibrate(writer: Writer, made: Sequence[Trial]) -> dict[str, float]:
    """Sets the writer's networks, length bonus and least confidence. Returns scores on trials held apart."""
    tested = made[::_TEST_EVERY]
    fitted = [trial for number, trial in enumerate(made) if number % _TEST_EVERY]

    def groups(aim: Callable[[str, str], float]) -> list[tuple[Floats, list[float]]]:
        return [(found.features, [aim(text, truth) for text in found.texts]) for found, truth, *_ in fitted]

    chooser = fit_network(groups(worth), _CHOOSER_WIDTH, _CHOOSING_WEIGHT)
    confidence = fit_network(groups(agrees), _CONFIDENCE_WIDTH, 0)
    writer.tables = writer.tables._replace(chooser=chooser, confidence=confidence)
    summaries = [trial for trial in made if trial.is_summary]
    wanted = _WANTED_LENGTH * sum(len(words(trial.truth)) for trial in summaries if not trial.is_alone)
    for bonus in _BONUSES:
        writer.card = writer.card._replace(length_bonus=round(bonus, 4))
        if sum(len(words(_chosen(writer, trial)[0])) for trial in summaries if not trial.is_alone) >= wanted:
            break
    chosen = [(*_chosen(writer, trial), trial.truth) for trial in tested if trial.is_summary]
    by_confidence = sorted((sure, agrees(text, truth)) for text, sure, truth in chosen)
    rates = np.cumsum([agreed for _, agreed in by_confidence]) / np.arange(1, len(chosen) + 1)
    refused = max(
        (n for n in range(1, int(_MOST_REFUSED * len(chosen)) + 1) if rates[n - 1] <= _HOPELESS_AGREEMENT), default=0
    )
    writer.card = writer.card._replace(least_confidence=round(by_confidence[refused][0], 3) if refused else 0.0)
    scores = {
        "rouge_l": np.mean([subsequence_score(text, truth) for text, _, truth in chosen]),
        "phrases": np.mean([phrase_score(text, truth) for text, _, truth in chosen]),
        "mean_confidence": np.mean([sure for sure, _ in by_confidence]),
        "agreement": rates[-1],
        "share_refused": refused / len(chosen),
        "agreement_of_refused": rates[refused - 1] if refused else 0,
    }
    return {name: round(float(value), 3) for name, value in scores.items()}


def _chosen(writer: Writer, trial: Trial) -> tuple[str, float]:
    best = int(np.argmax(writer.scores(trial.candidates)))
    return trial.candidates.texts[best], float(writer.tables.confidence(trial.candidates.features)[best])
