"""The trained writer: drafts sentences, ranks them with retrieved ones, and keeps the best that passes the guard."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from solkin.solidity.code import Code
from solkin.writing.authors import Answer, Sentence, Task
from solkin.writing.choosing import Candidates, Retrieved, candidates
from solkin.writing.comments import comment_key, printable
from solkin.writing.folder import CARD, MODEL, SHIPPED, Card, Tables, read_folder
from solkin.writing.generator import Generator
from solkin.writing.guards import shortened
from solkin.writing.likeness import words
from solkin.writing.network import Floats
from solkin.writing.prompts import shown
from solkin.writing.retrieval import Neighbour
from solkin.writing.slots import Slot

BEAMS = 4
# A comment must pass a stricter guard than a description, so it needs more drafts to choose from.
COMMENT_BEAMS = 8
PAPER_BEAMS = 10

_RETURNS = re.compile(r"^[Rr]eturns? (?=\S+ \S)")
_LONGEST_REWARDED = 25
_SHORTENED_WORTH = 0.85


class Writer:
    def __init__(self, folder: Path, card: Card, tables: Tables) -> None:
        self.folder, self.card, self.tables = folder, card, tables
        self._generator = Generator(folder / MODEL, card.recipe)

    def summaries(self, codes: Sequence[Code], neighbours: Sequence[list[Neighbour]], beams: int) -> list[Candidates]:
        sources = list(map(self._generator.prompter.source, codes, neighbours))
        drafts = self._generator.drafts(sources, PAPER_BEAMS if self.card.recipe == "paper" else beams)
        retrieved = ([Retrieved(example.comment.summary, fit) for example, fit in found] for found in neighbours)
        return [
            candidates(code, None, drafted, known, self.tables.weights)
            for code, drafted, known in zip(codes, drafts, retrieved, strict=True)
        ]

    def details(self, requests: Sequence[tuple[Code, list[Neighbour], str, Slot]]) -> list[Candidates]:
        """For each definition, its neighbours, its summary and one of its slots."""
        prompter = self._generator.prompter
        sources = [prompter.source(code, neighbours) for code, neighbours, _, _ in requests]
        prefixes = [prompter.slot_prefix(summary, slot.key) for _, _, summary, slot in requests]
        return [
            candidates(code, slot, drafts, _retrieved_details(neighbours, slot), self.tables.weights)
            for (code, neighbours, _, slot), drafts in zip(
                requests, self._generator.drafts(sources, BEAMS, prefixes), strict=True
            )
        ]

    def scores(self, found: Candidates) -> Floats:
        """What each candidate is worth. The paper takes the model's own order."""
        if self.card.recipe == "paper":
            return np.linspace(1, 0.5, len(found.texts), dtype=np.float32)
        lengths = np.array([min(len(words(text)), _LONGEST_REWARDED) for text in found.texts], np.float32)
        return self.tables.chooser(found.features) + np.float32(self.card.length_bonus) * lengths

    def best(self, found: Candidates, fault: Callable[[str], str | None], least: float) -> Sentence | str:
        """The best candidate that has no fault and at least this confidence, or else why there is none."""
        if not found.texts:
            return "the model wrote nothing"
        scores, confidences = self.scores(found), self.tables.confidence(found.features).tolist()
        whole = [(-score, i, False) for i, score in enumerate(scores.tolist())]
        refusal = None
        for _, i, cut in sorted(whole + [(score * _SHORTENED_WORTH, i, True) for score, i, _ in whole]):
            text = printable(found.texts[i])
            for form in shortened(text) if cut else [text]:
                reason = fault(form)
                if not reason and confidences[i] >= least:
                    return Sentence(form, round(confidences[i], 3), "model" if i < found.drafted else "retrieved")
                refusal = refusal or reason or f"its confidence of {confidences[i]:.2f} is below {least:.2f}"
        return f"the best sentence was refused: {refusal}"

    def answer(self, tasks: Sequence[Task]) -> list[Answer]:
        answers = self._summarise(tasks)
        # Examples can mislead, so where they led to nothing the model is asked without them.
        misled = [i for i, answer in enumerate(answers) if answer.drew_on and not answer.summary]
        for i, answer in zip(misled, self._summarise([tasks[i]._replace(neighbours=[]) for i in misled]), strict=True):
            answers[i] = answer if answer.summary else answers[i]
        wanted = list(_slots_to_describe(tasks, answers))
        requests = [(task.code, answer.drew_on, summary, slot) for task, answer, summary, slot in wanted]
        for (task, answer, _, slot), each in zip(wanted, self.details(requests), strict=True):
            best = self.best(each, partial(_detail_fault, task, answer, slot), self.card.least_confidence)
            if isinstance(best, Sentence):
                answer.details[slot.key] = best._replace(text=_RETURNS.sub("", best.text))
        return answers

    def _summarise(self, tasks: Sequence[Task]) -> list[Answer]:
        found = self.summaries([task.code for task in tasks], [task.neighbours for task in tasks], COMMENT_BEAMS)
        answers = []
        for task, each in zip(tasks, found, strict=True):
            best = self.best(each, task.guard.summary, self.card.least_confidence)
            seen = shown(task.neighbours, self.card.recipe)
            answers.append(Answer(None, {}, seen, best) if isinstance(best, str) else Answer(best, {}, seen))
        return answers


def load_writer(folder: str | Path | None = None) -> Writer:
    """The shipped writer, or the one in a folder. Each is opened once, until it is trained again."""
    home = Path(folder or SHIPPED).absolute()
    return _open(home, (home / CARD).stat().st_mtime_ns if (home / CARD).is_file() else 0)


@lru_cache(maxsize=2)
def _open(folder: Path, _version: int) -> Writer:
    return Writer(folder, *read_folder(folder))


def _slots_to_describe(tasks: Sequence[Task], answers: list[Answer]) -> Iterator[tuple[Task, Answer, str, Slot]]:
    for task, answer in zip(tasks, answers, strict=True):
        if answer.summary:
            yield from ((task, answer, answer.summary.text, slot) for slot in task.slots)


def _detail_fault(task: Task, answer: Answer, slot: Slot, text: str) -> str | None:
    if any(comment_key(text) == comment_key(other.text) for other in answer.details.values()):
        return "it was said of another slot"
    return task.guard.detail(text, slot)


def _retrieved_details(neighbours: Sequence[Neighbour], slot: Slot) -> list[Retrieved]:
    key = comment_key(slot.key)
    details = ((name, text, fit) for example, fit in neighbours for name, text in example.comment.details.items())
    return [Retrieved(text, fit) for name, text, fit in details if comment_key(name) == key]
