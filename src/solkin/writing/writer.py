"""The trained writer: drafts sentences, ranks them with retrieved ones, and keeps the best that passes the guard."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from heapq import heappop, heappush
from pathlib import Path

import numpy as np

from solkin.solidity.code import Code
from solkin.writing.adapting import adapted
from solkin.writing.authors import Answer, Sentence, Task
from solkin.writing.choosing import OFFERED, Candidates, Retrieved, candidates
from solkin.writing.comments import comment_key, printable
from solkin.writing.examples import word_terms
from solkin.writing.folder import CARD, MODEL, SHIPPED, Card, Tables, read_folder
from solkin.writing.generator import Draft, Generator, Search
from solkin.writing.guards import Guard
from solkin.writing.likeness import subsequence_score, words
from solkin.writing.mending import shortened
from solkin.writing.network import Floats
from solkin.writing.prompts import shown
from solkin.writing.retrieval import Neighbour
from solkin.writing.slots import Slot

_PLAIN, _PAPER = Search(4, 4), Search(10, 10)
# Without examples the first drafts are too short, and a comment's stricter guard needs more to choose from.
_ALONE, _THOROUGH = Search(3, 8), Search(4, 12)
_DETAILS = Search(4, 8)

_RETURNS = re.compile(r"^[Rr]eturns? (?=\S+ \S)")
# The guards check words and not how they relate, so a sentence that adds any to a name must be likelier right than not.
_LEAST_FOR_GUESS = 0.5
_SAFE_DIVISOR = 2
_LONGEST_REWARDED = 35
_COST_OF_LOSS = 0.7
# The weight of a word that is in about one definition of a thousand.
_COMMON_WEIGHT = 7.0

Fault = Callable[[str], str | None]


class Writer:
    def __init__(self, folder: Path, card: Card, tables: Tables) -> None:
        self.folder, self.card, self.tables = folder, card, tables
        self._generator = Generator(folder / MODEL, card.recipe)

    def summaries(
        self, codes: Sequence[Code], neighbours: Sequence[list[Neighbour]], thorough: bool = False
    ) -> list[Candidates]:
        searches = [self._search(found, thorough) for found in neighbours]
        drafts: dict[int, list[Draft]] = {}
        for search in set(searches):
            rows = [row for row, own in enumerate(searches) if own == search]
            sources = [self._generator.prompter.source(codes[row], neighbours[row]) for row in rows]
            drafts |= zip(rows, self._generator.drafts(sources, search), strict=True)
        return [
            candidates(code, None, drafts[row], _retrieved(found, code), self.tables.weights)
            for row, (code, found) in enumerate(zip(codes, neighbours, strict=True))
        ]

    def _search(self, neighbours: list[Neighbour], thorough: bool) -> Search:
        if self.card.recipe == "paper":
            return _PAPER
        return _THOROUGH if thorough else _PLAIN if shown(neighbours, self.card.recipe) else _ALONE

    def details(self, requests: Sequence[tuple[Code, list[Neighbour], str, Slot]]) -> list[Candidates]:
        """For each definition, its neighbours, its summary and one of its slots."""
        prompter = self._generator.prompter
        sources = [prompter.source(code, neighbours) for code, neighbours, _, _ in requests]
        prefixes = [prompter.slot_prefix(summary, slot.key) for _, _, summary, slot in requests]
        return [
            candidates(code, slot, drafts, _retrieved_details(neighbours, slot), self.tables.weights)
            for (code, neighbours, _, slot), drafts in zip(
                requests, self._generator.drafts(sources, _DETAILS, prefixes), strict=True
            )
        ]

    def scores(self, found: Candidates) -> Floats:
        """What each candidate is worth. The paper takes the model's own order."""
        if self.card.recipe == "paper":
            return np.linspace(1, 0.5, len(found.texts), dtype=np.float32)
        lengths = np.array([min(len(words(text)), _LONGEST_REWARDED) for text in found.texts], np.float32)
        bonus = self.card.length_bonus if found.drafted <= _PLAIN.drafts else 0
        return self.tables.chooser(found.features) + np.float32(bonus) * lengths

    def description(self, found: Candidates, guard: Guard) -> Sentence | str:
        """The best candidate that passes the guard, however unsure; or else why there is none."""
        return self._best(found, self.scores, guard, guard.summary, lambda _: 0, guard.mended)

    def _comment(self, found: Candidates, guard: Guard, fault: Fault, least: Callable[[str], float]) -> Sentence | str:
        """In a comment, being right counts for more than being complete."""

        def scores(found: Candidates) -> Floats:
            return self.tables.chooser(found.features) * np.sqrt(self.tables.confidence(found.features))

        return self._best(found, scores, guard, fault, least, shortened)

    def _best(
        self,
        found: Candidates,
        scores: Callable[[Candidates], Floats],
        guard: Guard,
        fault: Fault,
        least: Callable[[str], float],
        mend: Callable[[str], Iterable[str]],
    ) -> Sentence | str:
        """A refused candidate comes back in its mended forms, each worth less by what it has lost."""
        if not found.texts:
            return "the model wrote nothing"
        confidences = self.tables.confidence(found.features).tolist()
        # Training never shows the model an exact copy, so it does not know to prefer that one's comment.
        tries = sorted(
            (-score - guard.is_vouched_for(text), False, i, printable(text))
            for i, (score, text) in enumerate(zip(scores(found).tolist(), found.texts, strict=True))
        )
        refusal = None
        while tries:
            cost, is_mended, i, text = heappop(tries)
            reason = fault(text)
            if not reason and confidences[i] >= least(text):
                return Sentence(text, round(confidences[i], 3), "model" if i < found.drafted else "retrieved")
            refusal = refusal or reason or f"its confidence of {confidences[i]:.2f} is below {least(text):.2f}"
            for form in () if is_mended else mend(text):
                heappush(tries, (cost * (1 - _COST_OF_LOSS * (1 - subsequence_score(form, text))), True, i, form))
        return f"the best sentence was refused: {refusal}"

    def _least_for_summary(self, guard: Guard, text: str) -> float:
        """Authors word the plainest functions in the most ways, so agreement with them undersells a safe sentence."""
        if guard.is_vouched_for(text) or guard.restates_name(text):
            return self.card.least_confidence / _SAFE_DIVISOR
        return max(self.card.least_confidence, _LEAST_FOR_GUESS)

    def is_common(self, word: str) -> bool:
        """Whether so much code has this word that it is no one's name."""
        return all(self.tables.weights[term] < _COMMON_WEIGHT for term in word_terms(word))

    def answer(self, tasks: Sequence[Task]) -> list[Answer]:
        answers = self._summarise(tasks)
        # Examples can mislead, so where they led to nothing the model is asked without them.
        misled = [i for i, answer in enumerate(answers) if tasks[i].neighbours and not answer.summary]
        for i, answer in zip(misled, self._summarise([tasks[i]._replace(neighbours=[]) for i in misled]), strict=True):
            answers[i] = answer if answer.summary or answers[i].is_out_of_depth else answers[i]
        least = max(self.card.least_confidence, _LEAST_FOR_GUESS)
        wanted = list(_slots_to_describe(tasks, answers))
        requests = [(task.code, answer.drew_on, summary, slot) for task, answer, summary, slot in wanted]
        for (task, answer, _, slot), each in zip(wanted, self.details(requests), strict=True):
            best = self._comment(each, task.guard, partial(_detail_fault, task, answer, slot), lambda _: least)
            if isinstance(best, Sentence):
                answer.details[slot.key] = best._replace(text=_RETURNS.sub("", best.text))
        return answers

    def _summarise(self, tasks: Sequence[Task]) -> list[Answer]:
        found = self.summaries([task.code for task in tasks], [task.neighbours for task in tasks], thorough=True)
        answers = []
        for task, each in zip(tasks, found, strict=True):
            best = self._comment(each, task.guard, task.guard.summary, partial(self._least_for_summary, task.guard))
            seen = shown(task.neighbours, self.card.recipe)
            if isinstance(best, Sentence):
                answers.append(Answer(best, {}, seen))
            else:
                surest = self.tables.confidence(each.features).max() if each.texts else 0
                answers.append(Answer(None, {}, seen, best, bool(surest < self.card.least_confidence / _SAFE_DIVISOR)))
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


def _retrieved(neighbours: Sequence[Neighbour], code: Code) -> list[Retrieved]:
    return [
        Retrieved(adapted(example, code) if rank < OFFERED else example.comment.summary, fit)
        for rank, (example, fit) in enumerate(neighbours)
    ]


def _retrieved_details(neighbours: Sequence[Neighbour], slot: Slot) -> list[Retrieved]:
    key = comment_key(slot.key)
    details = ((name, text, fit) for example, fit in neighbours for name, text in example.comment.details.items())
    return [Retrieved(text, fit) for name, text, fit in details if comment_key(name) == key]
