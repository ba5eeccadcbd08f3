"""The scan's search for known bugs, on the stored definitions of an index."""

import json
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from solkin.analysis.kinship import Kinship
from solkin.analysis.knowledge import Knowledge
from solkin.analysis.results import Finding
from solkin.bugs.finding import BugFinder, finding_of
from solkin.bugs.signatures import Bug, shipped_bugs
from solkin.index.contents import Contents
from solkin.index.programs import StoredProgram
from solkin.index.store import open_to_read
from solkin.inputs.parsing import batches, cause_of
from solkin.parallel import Pool, noted
from solkin.solidity.definitions import Unit

Swept = dict[str, list[Finding]] | str
"""The findings in each file of a program, or the cause of a failure."""

_FILES_IN_A_BATCH = 100
_PLACE = ("kind", "contract", "name", "line", "end_line", "lines", "code", "used", "fingerprint")


def swept(
    contents: Contents, sweeper: "Sweeper", programs: Iterable[StoredProgram], jobs: int | None
) -> Iterator[tuple[StoredProgram, Swept]]:
    waiting: deque[list[StoredProgram]] = deque()
    grouped = batches(programs, lambda program: len(program.files), _FILES_IN_A_BATCH)
    with Pool(sweeper, jobs) as pool:
        try:
            for results in pool.map(noted(grouped, waiting)):
                batch = waiting.popleft()
                # A worker opens the index a moment later, when a writer may have replaced a file.
                yield from zip(batch, results or sweeper.sweep(contents, batch), strict=True)
        finally:
            sweeper.close()


class Sweeper:
    """The job for each batch of programs. It reads them from the index itself."""

    def __init__(self, folder: Path, knowledge: Knowledge, only_own: bool = False) -> None:
        self._arguments = folder, knowledge, only_own
        self._folder, self._tracer = folder, knowledge.tracer
        self._finder = BugFinder(knowledge.own_bugs) if only_own else knowledge.finder
        self._contents: Contents | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Sweeper, self._arguments

    def __call__(self, batch: list[StoredProgram]) -> list[Swept] | None:
        """None if this process does not see one of the files."""
        if not self._contents:
            self._contents = Contents(open_to_read(self._folder)[0])
        numbers = (own.number for program in batch for own in program.files.values())
        return self.sweep(self._contents, batch) if all(map(self._contents.has_file, numbers)) else None

    def close(self) -> None:
        if self._contents:
            self._contents.connection.close()

    def sweep(self, contents: Contents, batch: list[StoredProgram]) -> list[Swept]:
        units = [{name: contents.unit(own) for name, own in program.files.items()} for program in batch]
        self._finder.prepare([unit for own in units for unit in own.values()])
        return [self._findings(own, program.imports) for own, program in zip(units, batch, strict=True)]

    def _findings(self, units: dict[str, Unit], imports: dict[str, list[str]]) -> Swept:
        finder, kinship = self._finder, {file: Kinship(self._tracer, unit) for file, unit in units.items()}.__getitem__
        try:
            if len(units) == 1:
                return {file: finder.alone(file, unit, kinship(file)) or [] for file, unit in units.items()}
            suspected = [file for file, unit in units.items() if finder.suspects(unit, kinship(file))]
            return finder.together(units, imports, kinship, suspected)
        except Exception as error:
            return cause_of(error)


def dump_findings(findings: list[Finding]) -> str:
    """Of shipped bugs, whose descriptions need not be stored."""
    return json.dumps([[finding.id, *(getattr(finding, field) for field in _PLACE)] for finding in findings])


def load_findings(text: str, file: str) -> list[Finding]:
    bugs = _shipped_by_id()
    places = ((bugs[bug], dict(zip(_PLACE, place, strict=True))) for bug, *place in json.loads(text))
    return [
        finding_of(bug, file=file, **own | {"lines": (*own["lines"],), "code": (*own["code"],)}) for bug, own in places
    ]


@cache
def _shipped_by_id() -> dict[str, Bug]:
    return {bug.id: bug for bug in shipped_bugs()}
