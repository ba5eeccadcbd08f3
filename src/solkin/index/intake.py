"""Finds what is new under some paths, and has it parsed and stored. What it must remember is kept on disk."""

import os
import time
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from solkin.errors import SolkinError
from solkin.index.inserting import Input, store_inputs
from solkin.index.records import About, Record, digest_of, load_about, read_sources
from solkin.index.run import Run
from solkin.index.store import ids_of, pages, set_settings
from solkin.inputs.bundles import is_json, read_bundle
from solkin.inputs.discovery import Scope
from solkin.inputs.imports import follow, in_bundle, is_excluded, not_found
from solkin.inputs.loading import STDIN, load
from solkin.inputs.parsing import batches
from solkin.inputs.projects import Projects
from solkin.inputs.remappings import Remapping, parse_remappings
from solkin.inputs.sources import Source
from solkin.parallel import noted
from solkin.solidity.recurring import likely_contracts

_BATCH_BYTES = 2_000_000
# A file system's clock may be this coarse, so a file that is younger can change again without a new time.
_SETTLING_NANOSECONDS = 2 * 10**9
_MOST_MISSING_NOTED = 5

_QUEUE = """CREATE TEMP TABLE queue (
    id INTEGER PRIMARY KEY, path BLOB NOT NULL UNIQUE, name BLOB NOT NULL, problem TEXT, builder BLOB,
    dependency INTEGER NOT NULL)"""
_QUEUED = """SELECT queue.*, inputs.id, stamp, digest FROM queue LEFT JOIN inputs USING (path)
    WHERE queue.id > ? ORDER BY queue.id LIMIT 500"""
_HELD = """SELECT 1 FROM queue JOIN inputs USING (path) JOIN files ON input = inputs.id
    JOIN places ON file = files.id"""


class _Queued(NamedTuple):
    number: int
    path: bytes
    name: bytes
    """As the user gave it, with its links."""
    problem: str | None
    builder: bytes | None
    """The root of the project that imports it."""
    dependency: bool
    input: int | None
    """This and the next two are what the index has of it."""
    stamp: str | None
    digest: bytes | None


@dataclass
class _Loaded:
    queued: _Queued
    stamp: str | None
    digest: bytes | None = None
    sources: dict[str, Source] = field(default_factory=dict)
    remappings: list[Remapping] = field(default_factory=list)


class Intake:
    def __init__(self, run: Run, include: Iterable[str], exclude: Iterable[str]) -> None:
        self._run, self._connection, self._report = run, run.connection, run.report
        self._projects = Projects()
        exclude = list(exclude)
        self._scope = Scope(self._projects, include, exclude)
        self._rules = digest_of(repr(exclude).encode())[:4] if exclude else b""
        """Exclusions reach into JSON forms, so one that is read under others has changed."""
        self._taken = self._expected = 0

    def add(self, paths: list[Path]) -> None:
        self._connection.execute(_QUEUE)
        for file, problem in self._scope.files(paths):
            self._enqueue(file, problem)
        self._remove_missing(paths)
        while self._taken < self._expected:  # imports lengthen the queue
            waiting: deque[list[_Loaded]] = deque()
            loaded = batches(self._changed(), lambda own: sum(len(s.data) for s in own.sources.values()), _BATCH_BYTES)
            for records in self._run.map(read_sources, map(self._sources, noted(loaded, waiting))):
                stream = iter(records)
                store_inputs(self._connection, [self._input(own, stream) for own in waiting.popleft()])
                self._run.advance(self._taken, self._expected)
        if not self._connection.execute(_HELD).fetchone() and not (STDIN in paths or self._report.removed):
            self._report.errors.append(self._scope.left_out.nothing_found())

    def _enqueue(
        self, file: Path, problem: str | None = None, builder: Path | None = None, dependency: bool = False
    ) -> str:
        real = "-" if file == STDIN else os.path.realpath(file)
        row = os.fsencode(real), os.fsencode(file), problem, builder and os.fsencode(builder), dependency
        self._expected += self._connection.execute(
            "INSERT OR IGNORE INTO queue VALUES (NULL, ?, ?, ?, ?, ?)", row
        ).rowcount
        return real

    def _remove_missing(self, paths: list[Path]) -> None:
        """Drops the files under the named paths that no longer exist."""
        named = {os.fsencode(os.path.realpath(path)) for path in paths if path != STDIN}
        folders = tuple(path.rstrip(os.sep.encode()) + os.sep.encode() for path in named if os.path.isdir(path))  # noqa: PTH112
        unseen = (
            "SELECT id, path FROM inputs WHERE id > ? AND path NOT IN (SELECT path FROM queue) ORDER BY id LIMIT 5000"
        )
        for rows in pages(self._connection, unseen):
            for number, path in rows:
                if path.startswith(folders) and _is_gone(path):
                    self._remove(number)

    def _remove(self, number: int) -> None:
        self._report.removed += self._connection.execute("DELETE FROM files WHERE input = ?", (number,)).rowcount
        self._connection.execute("DELETE FROM inputs WHERE id = ?", (number,))
        set_settings(self._connection, unfinished=1)

    def _changed(self) -> Iterator[_Loaded]:
        for rows in pages(self._connection, _QUEUED, self._taken):
            for queued in map(_Queued._make, rows):
                self._taken = queued.number
                if loaded := self._load(queued):
                    yield loaded
            self._run.advance(self._taken, self._expected)

    def _load(self, queued: _Queued) -> _Loaded | None:
        """None if there is nothing to store."""
        loaded = _Loaded(queued, self._stamp(queued.path))
        if loaded.stamp and loaded.stamp == queued.stamp:
            self._keep(queued)
            return None
        file = Path(os.fsdecode(queued.name))
        name = "<stdin>" if file == STDIN else file.as_posix()
        try:
            if queued.problem:
                raise SolkinError(queued.problem)
            data = load(file)
            loaded.digest = digest_of(data + self._rules if is_json(data) else data)
            if loaded.digest == queued.digest:
                self._connection.execute("UPDATE inputs SET stamp = ? WHERE id = ?", (loaded.stamp, queued.input))
                self._keep(queued)
                return None
            self._unpack(loaded, name, data)
        except SolkinError as error:
            if queued.input and _is_gone(queued.path):
                self._remove(queued.input)
                return None
            if not (file.is_file() and os.access(file, os.R_OK)):  # what the index has of it may still be right
                self._report.unread.append((name, "skipped", str(error)))
                return None
            loaded.sources[""] = Source(name, problem=str(error))
        return loaded

    def _stamp(self, path: bytes) -> str | None:
        """Changes whenever the file does. None if that cannot be promised."""
        try:
            status = os.stat(path)  # noqa: PTH116
        except OSError:
            return None
        if path == b"-" or 0 <= time.time_ns() - status.st_ctime_ns < _SETTLING_NANOSECONDS:
            return None
        return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {self._rules.hex()}"

    def _unpack(self, loaded: _Loaded, name: str, data: bytes) -> None:
        if not is_json(data):
            loaded.sources[""] = Source(name, data, dependency=bool(loaded.queued.dependency))
            return
        bundle = read_bundle(data)
        keys = [key for key in bundle.sources if not self._scope.excludes(key)]
        loaded.sources = {key: bundle.source(key, f"{name}:{key}", name) for key in keys}
        loaded.remappings = parse_remappings(bundle.remappings)

    def _keep(self, queued: _Queued) -> None:
        """An unchanged file is not read, but its imports may lead elsewhere now."""
        rows = self._connection.execute("SELECT id, entry, about FROM files WHERE input = ?", (queued.input,))
        for file, entry, stored in rows.fetchall():
            about = load_about(stored)
            self._report.unchanged += 1
            self._tell(":".join(map(os.fsdecode, filter(None, (queued.name, entry)))), about)
            if not entry and (linked := self._linked(queued, about)) != about:
                self._connection.execute("UPDATE files SET about = ? WHERE id = ?", (linked.dump(), file))
                set_settings(self._connection, unfinished=1)

    def _sources(self, batch: list[_Loaded]) -> list[Source]:
        """What goes to a worker: each source, with the contracts in it that the index has already."""
        sources = [source for loaded in batch for source in loaded.sources.values()]
        spans = [
            {span: digest_of(memoryview(source.data)[span.start : span.end]) for span in likely_contracts(source.data)}
            for source in sources
        ]
        stored = ids_of(self._connection, "parts", {digest for own in spans for digest in own.values()})
        return [
            replace(source, known=[span for span, digest in own.items() if digest in stored])
            for source, own in zip(sources, spans, strict=True)
        ]

    def _input(self, loaded: _Loaded, results: Iterator[Record]) -> Input:
        queued, records = loaded.queued, {}
        for (key, source), (about, parts) in zip(loaded.sources.items(), results, strict=False):
            about = about._replace(dependency=source.dependency)
            if source.container:
                about = about._replace(links=(*in_bundle(loaded.sources, loaded.remappings, key, list(about.imports)),))
            elif queued.path != b"-":
                about = self._linked(queued, about)
            records[key.encode("utf-8", "replace")] = Record(about, parts)
            self._report.added += 1
            self._tell(source.name, about)
        if queued.path == b"-":  # each text from stdin is a new one
            return Input(f"<stdin {(loaded.digest or b'').hex()[:12]}>".encode(), None, None, records)
        return Input(queued.path, loaded.stamp, loaded.digest, records)

    def _linked(self, queued: _Queued, about: About) -> About:
        """With its imports followed. The files that they lead to are queued."""
        if not about.imports:
            return about
        file = Path(os.fsdecode(queued.name))
        builder = self._projects.around(Path(os.fsdecode(queued.builder))) if queued.builder else None
        project, targets, missing = follow(self._projects, file, list(about.imports), builder)
        root = project.root if project else None
        wanted = (t for t in targets if not is_excluded(self._scope, t, Path(os.path.relpath(t)), project))
        links = tuple([self._enqueue(target, None, root, dependency=True) for target in wanted])
        if not project or not missing:
            return about._replace(links=links, missing=None)
        lack = not_found([f"{path} ({os.fsdecode(queued.path)}:{line})" for path, line in missing], project.remedy)
        if len(self._report.notes) < _MOST_MISSING_NOTED:
            self._report.notes.append(lack)
        return about._replace(links=links, missing=lack)

    def _tell(self, name: str, about: About) -> None:
        if about.status != "read":
            self._report.unread.append((name, about.status, about.message))


def _is_gone(path: bytes) -> bool:
    """A file in a folder that we may not look into is not."""
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
