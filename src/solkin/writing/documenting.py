"""`solkin doc`: decides on a comment for each definition that lacks one."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from solkin.errors import SolkinError
from solkin.solidity.definitions import Definition
from solkin.writing.authors import Answer, Author, Task
from solkin.writing.composing import Composer, Tagged
from solkin.writing.examples import examples_in
from solkin.writing.folder import SHIPPED, encoder_spec, read_folder
from solkin.writing.guards import Guard
from solkin.writing.hierarchy import File, Hierarchy
from solkin.writing.layout import Entry, Insertion, habits, insertion, style_of
from solkin.writing.relatives import Relatives, open_relatives
from solkin.writing.retrieval import Neighbour
from solkin.writing.saving import edited
from solkin.writing.survey import Survey, has_natspec, visibility, wanted

Progress = Callable[[int, int], None]

MAX_SLOTS = 32
_BATCH = 64


@dataclass(eq=False)
class Decision:
    """What became of a definition that had no NatSpec."""

    file: File
    definition: Definition
    gap: int
    action: Literal["written", "inheritdoc", "inherited", "refused"] = "refused"
    reason: str | None = None
    sentences: list[Tagged] = field(default_factory=list)
    drew_on: list[Neighbour] = field(default_factory=list)
    insertion: Insertion | None = None


class Plan(NamedTuple):
    decisions: list[Decision]
    texts: dict[File, bytes]
    """The new text of each file that changes."""
    errors: list[str]


def plan(
    found: Survey,
    visibilities: Collection[str],
    index: Path | None = None,
    writer: Path | None = None,
    server: Author | None = None,
    progress: Progress = lambda done, total: None,
) -> Plan:
    """Comments for the files that are in scope and free of structural errors. Nothing is saved."""
    planner = _Planner(found, visibilities)
    folder = writer or SHIPPED
    card, tables = read_folder(folder)
    with open_relatives(card, tables, encoder_spec(folder, card), index) as relatives:
        planner.decide(lambda: server or _local_author(folder), relatives, progress)
    return Plan(planner.decisions, planner.texts, planner.errors)


def _local_author(folder: Path) -> Author:
    from solkin.writing.writer import load_writer

    return load_writer(folder)


class _Planner:
    def __init__(self, found: Survey, visibilities: Collection[str]) -> None:
        own = [file for file in found.files if not file.source.dependency and not file.unit.damage]
        self.decisions = [
            Decision(file, definition, gap)
            for file in own
            for definition, gap in wanted(file, visibilities)
            if not has_natspec(file, definition, gap)
        ]
        self.texts: dict[File, bytes] = {}
        self.errors: list[str] = []
        self._hierarchy = Hierarchy(found.files)
        self._current = {file: (file.source, file.unit) for file in found.files}
        self._commented: set[Definition] = set()
        self._insertions: dict[File, dict[Definition, Insertion]] = {file: {} for file in own}
        self._composer = Composer(own, self._hierarchy)
        project = habits(own)
        self._style = cache(lambda file: style_of(file, project))

    def _undecided(self) -> list[Decision]:
        """Settles what inherits NatSpec, or has to name its base to do so, and returns the rest."""
        rest = []
        for decision in self.decisions:
            if not decision.insertion and decision.file in self._insertions:
                inheritance = self._hierarchy.inheritance(decision.definition, self._is_documented)
                if not inheritance:
                    rest.append(decision)
                elif inheritance.base:
                    decision.action, decision.reason = "inheritdoc", inheritance.reason
                    self._insert(decision, [Entry("inheritdoc", inheritance.base)])
                else:
                    decision.action, decision.reason = "inherited", inheritance.reason
        return rest

    def decide(self, author: Callable[[], Author], relatives: Relatives, progress: Progress) -> None:
        """Goes on until a round adds nothing: a later run would see the new comments, and must have nothing to do."""
        asked: dict[Decision, list[tuple[bytes, str]]] = {}
        commented = -1
        while commented != len(self._commented):
            commented = len(self._commented)
            self._apply()
            pending = self._undecided()
            if not pending:
                continue
            retriever = relatives.retriever(
                [example for pair in self._current.values() for example in examples_in(*pair)]
            )
            for start in range(0, len(pending), _BATCH):
                batch = pending[start : start + _BATCH]
                fresh = []
                found = retriever.neighbours([decision.definition.code for decision in batch])
                for decision, neighbours in zip(batch, found, strict=True):
                    seen = [(example.code.text, example.comment.summary) for example, _ in neighbours]
                    if asked.get(decision) != seen:
                        asked[decision] = seen
                        task = self._task(decision, neighbours)
                        if known := self._composer.known_answer(decision.definition, task.guard.evidence):
                            self._accept(decision, task, known)
                        else:
                            fresh.append((decision, task))
                for (decision, task), answer in zip(fresh, author().answer([task for _, task in fresh]), strict=True):
                    self._accept(decision, task, answer)
                progress(len(self.decisions) - len(pending) + start + len(batch), len(self.decisions))

    def _is_documented(self, definition: Definition) -> bool:
        return bool(definition.doc) or definition in self._commented

    def _task(self, decision: Decision, neighbours: list[Neighbour]) -> Task:
        definition = decision.definition
        guard = Guard(self._composer.evidence(definition), neighbours, strict=True)
        return Task(definition.code, neighbours, guard, self._composer.slots(definition)[:MAX_SLOTS])

    def _accept(self, decision: Decision, task: Task, answer: Answer) -> None:
        decision.reason, decision.drew_on = answer.refusal, answer.drew_on
        definition = decision.definition
        is_inner = definition.kind == "modifier" or visibility(definition) in ("internal", "private")
        tag = "dev" if is_inner else self._style(decision.file).summary_tag
        sentences = self._composer.sentences(definition, task.guard.evidence, answer, tag)
        if sentences:
            decision.action, decision.sentences = "written", sentences
            self._insert(decision, _entries(sentences))

    def _insert(self, decision: Decision, entries: list[Entry]) -> None:
        file, definition = decision.file, decision.definition
        decision.insertion = insertion(file.source.data, definition, decision.gap, entries, self._style(file))
        self._insertions[file][definition] = decision.insertion
        self._commented.add(definition)
        self.texts.pop(file, None)

    def _apply(self) -> None:
        """Makes and checks the text of each file that has new comments."""
        for file, insertions in list(self._insertions.items()):
            if insertions and file not in self.texts:
                try:
                    self.texts[file], unit = edited(file, insertions)
                    self._current[file] = (replace(file.source, data=self.texts[file]), unit)
                except SolkinError as error:
                    self._give_up(file, str(error))

    def _give_up(self, file: File, reason: str) -> None:
        self.errors.append(f"{file.source.name}: left alone: {reason}")
        del self._insertions[file]
        for decision in self.decisions:
            if decision.file is file and decision.insertion:
                decision.action, decision.reason, decision.sentences = "refused", reason, []


def _entries(sentences: list[Tagged]) -> list[Entry]:
    """One `@dev` holds all its sentences, since the compiler joins several without a space."""
    entries: list[Entry] = []
    for tag, name, sentence in sentences:
        earlier = entries.pop().sentences if tag == "dev" and entries and entries[-1].tag == "dev" else ()
        entries.append(Entry(tag, name, (*earlier, sentence.text)))
    return entries
