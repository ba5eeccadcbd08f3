"""Sweeps an index for known bugs. Where the shipped ones are is stored in it, so only others are looked for anew."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

from solkin.analysis.corpus import as_scanned
from solkin.analysis.knowledge import Knowledge
from solkin.analysis.results import Finding, Report
from solkin.analysis.sweeper import Sweeper, dump_findings, load_findings, swept
from solkin.index import Index
from solkin.index.contents import Contents, StoredFile
from solkin.index.programs import StoredProgram, programs
from solkin.index.run import Run
from solkin.index.store import select_in, set_settings, settings
from solkin.parallel import Progress

_MOST_ERRORS = 3


def store_findings(run: Run, folder: Path) -> None:
    """Finds the shipped bugs in the programs that have changed, or in all if what is known of bugs has."""
    connection, knowledge = run.connection, Knowledge([], [], isolated=True)
    identity, known = knowledge.identity(), settings(connection)
    if "unfinished" not in known and known.get("swept") == identity.hex():
        return
    connection.commit()  # the workers read it
    contents = Contents(connection)
    (total,) = connection.execute("SELECT count(*) FROM files").fetchone()
    stale = (program for program in programs(contents) if _stored(connection, program, identity) is None)
    for done, (program, found) in enumerate(swept(contents, Sweeper(folder, knowledge), stale, run.processes), 1):
        if not isinstance(found, str):  # a sweep meets the same fault, and names it
            digest = program.digest(identity)
            rows = [(own.number, digest, dump_findings(found[name])) for name, own in program.files.items()]
            connection.executemany("REPLACE INTO findings VALUES (?, ?, ?)", rows)
        run.advance(done, total)
    set_settings(connection, swept=identity.hex())


def _stored(connection: sqlite3.Connection, program: StoredProgram, identity: bytes) -> dict[int, str] | None:
    """The findings of each file, unless they are out of date."""
    numbers, digest = [own.number for own in program.files.values()], program.digest(identity)
    rows = select_in(connection, "SELECT * FROM findings WHERE file IN (?)", numbers)
    found = {file: findings for file, own, findings in rows if own == digest}
    return found if len(found) == len(numbers) else None


def sweep(report: Report, folder: Path, knowledge: Knowledge, jobs: int | None, progress: Progress | None) -> None:
    """Adds to a report the files of the index that it does not have yet, and their findings."""
    scanned = {os.path.realpath(file.container or file.file) for file in report.files}
    with Index(folder) as index:
        contents = Contents(index.connection)
        stored = list(_without_repeats(contents, (own for own in contents.files() if own.path not in scanned)))
        names = _names(stored, {file.file for file in report.files})
        files = {own.name: as_scanned(own, name) for own, name in zip(stored, names, strict=True)}
        found: dict[str, list[Finding]] = {name: [] for name in files}
        for name, outcome in _outcomes(index, contents, knowledge, jobs, progress, report.notes):
            if name in files and isinstance(outcome, str):
                files[name].status, files[name].message = "skipped", outcome
            elif name in files and isinstance(outcome, list):
                found[name] += outcome
    for own in stored:
        file = files[own.name]
        report.files.append(file)
        for finding in knowledge.triaged(found[own.name], file, own.about.ignores):
            finding.file = file.file
            report.findings.append(finding)
    lacking = [own.about.missing for own in stored if own.about.missing]
    report.errors += lacking[:_MOST_ERRORS]
    report.errors += [f"{len(lacking) - _MOST_ERRORS:,} more files lack imports"] * (len(lacking) > _MOST_ERRORS)
    report.errors += [f"the index in {folder} holds no files"] * (not report.files)
    report.notes += [*index.notes, *index.incompleteness()]
    if coarse := sum(own.about.is_coarse for own in stored):
        report.notes.append(
            f"{coarse:,} files were indexed by a release that did not keep their layout, solkin-ignore comments or"
            " dependencies, so lines may be off; index them again"
        )


def _outcomes(
    index: Index,
    contents: Contents,
    knowledge: Knowledge,
    jobs: int | None,
    progress: Progress | None,
    notes: list[str],
) -> Iterator[tuple[str, list[Finding] | str]]:
    """Findings for a file, perhaps in several lots, or the cause of a failure."""
    identity = knowledge.identity()
    current, stale = [], []
    for program in programs(contents):
        if (stored := _stored(index.connection, program, identity)) is None:
            stale.append(program)
        else:
            current += [program] if knowledge.own_bugs else []
            yield from ((name, load_findings(stored[own.number], name)) for name, own in program.files.items())
    if stale and not knowledge.has_upstreams and not index.incompleteness():
        notes.append(f"`solkin index --index {index.folder}` stores what this solkin finds, which makes sweeps quicker")
    done, total = 0, len(current) + len(stale)
    for listed, only_own in ((stale, False), (current, True)):
        for program, found in (
            swept(contents, Sweeper(index.location, knowledge, only_own), listed, jobs) if listed else ()
        ):
            yield from ((name, found if isinstance(found, str) else found[name]) for name in program.files)
            if progress:
                progress(done := done + 1, total)


def _without_repeats(contents: Contents, files: Iterable[StoredFile]) -> Iterator[StoredFile]:
    """As in a scan, a source that an earlier JSON form holds under the same name counts once."""

    def held(own: StoredFile) -> tuple[object, ...]:
        return own.about.status, own.about.ignores, contents.layout(own.number)

    firsts: dict[str, StoredFile] = {}
    for own in files:
        first = firsts.setdefault(own.entry, own) if own.entry else own
        if first is own or held(first) != held(own):
            yield own


def _names(stored: list[StoredFile], taken: set[str]) -> Iterator[str]:
    """As in a scan, the first source in a JSON form to have a name goes by that alone."""
    for own in stored:
        yield own.entry if own.entry and own.entry not in taken else own.name
        taken.add(own.entry)
