"""Everything that a command was given: finds the sources, parses them, runs a job on each and follows imports."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from hashlib import blake2b
from itertools import chain
from pathlib import Path
from typing import Generic, TypeVar

from solkin.errors import SolkinError
from solkin.inputs.bundles import Bundle, is_json, read_bundle
from solkin.inputs.discovery import LeftOut, Scope
from solkin.inputs.imports import follow, in_bundle, is_excluded, not_found
from solkin.inputs.loading import STDIN, load
from solkin.inputs.parsing import Status, Wanted, batches, run_batch
from solkin.inputs.projects import Project, Projects
from solkin.inputs.remappings import Remapping, parse_remappings
from solkin.inputs.sources import Source
from solkin.parallel import Pool, collector_paused, noted
from solkin.solidity.definitions import Unit

Result = TypeVar("Result")
Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


@dataclass(slots=True)
class Read(Generic[Result]):
    """What became of one source."""

    source: Source
    status: Status
    message: str | None
    result: Result | None
    """What the job returned; None for a skipped source."""
    imports: list[str] = field(default_factory=list)
    """The names of the sources that it imports."""


@dataclass(frozen=True, slots=True)
class _Home:
    """The JSON form that a source came in, which is the only place its imports can lead."""

    key: str
    names: dict[str, str]
    remappings: list[Remapping]


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]


class Workspace:
    """The sources under some paths, and with `follow_imports` the dependencies that they import."""

    def __init__(
        self, paths: Paths, include: Iterable[str] = (), exclude: Iterable[str] = (), follow_imports: bool = True
    ) -> None:
        self.errors: list[str] = []
        """Why the results are incomplete, apart from the sources that are partial or skipped. Whole after `map`."""
        self.notes: list[str] = []
        self._follow_imports = follow_imports
        self._projects = Projects()
        self._scope = Scope(self._projects, include, exclude)
        named = as_paths(paths)
        self._absolute_names = any(path.is_absolute() for path in named)
        self._name_of: dict[str, str] = {}
        self._files = [entry for entry in self._scope.files(named) if self._is_new(entry[0])]
        self._digests = dict.fromkeys(self._name_of.values(), b"")
        self._homes: dict[str, _Home] = {}
        self._builders: dict[str, Project | None] = {}
        self._imported: list[Path] = []
        self._missing: dict[Project | None, list[str]] = {}
        self.expected = len(self._files)
        """How many sources are known of so far."""

    @property
    def left_out(self) -> LeftOut:
        return self._scope.left_out

    def map(
        self,
        job: Callable[[Source, Unit], Result],
        processes: int | None = None,
        prepare: Callable[[list[Unit]], None] | None = None,
    ) -> Iterator[Read[Result]]:
        """Run `job` once on each source that can be parsed, in order. It and its results may cross processes.

        `prepare` sees the next few sources together, and may fill the job's caches with what is faster done in bulk.
        """
        found = False
        sources = chain.from_iterable(self._sources(path, problem) for path, problem in self._files)
        with collector_paused(), Pool(partial(run_batch, job, prepare), processes) as pool:
            while True:
                waiting: deque[list[Source]] = deque()
                for outcomes in pool.map(noted(batches(sources, lambda source: len(source.data)), waiting)):
                    for source, outcome in zip(waiting.popleft(), outcomes, strict=True):
                        status, message, result, imports, has_definitions = outcome
                        found |= has_definitions
                        yield Read(source, status, message, result, self._follow(source, imports))
                if not self._imported:
                    break
                wave, self._imported = self._imported, []
                sources = chain.from_iterable(self._sources(path, None, dependency=True) for path in wave)
        self._conclude(found)

    def _is_new(self, path: Path) -> bool:
        real = os.path.realpath(path)
        if real in self._name_of:
            return False
        self._name_of[real] = "<stdin>" if path == STDIN else path.as_posix()
        return True

    def _sources(self, path: Path, problem: str | None, dependency: bool = False) -> list[Source]:
        name = "<stdin>" if path == STDIN else path.as_posix()
        if problem:
            return [Source(name, problem=problem)]
        try:
            data = load(path)
            if is_json(data):
                return self._unpack(name, read_bundle(data))
        except SolkinError as error:
            return [Source(name, dependency=dependency, problem=str(error))]
        return [Source(name, data, None if path == STDIN else path, dependency=dependency)]

    def _unpack(self, container: str, bundle: Bundle) -> list[Source]:
        """The sources of a JSON form. One that another form also holds counts once; namesakes are told apart."""
        if self._digests.get(container) == b"":
            del self._digests[container]  # its name is free, since it is no source itself
        sources = []
        names: dict[str, str] = {}
        remappings = parse_remappings(bundle.remappings)
        for key, data in bundle.sources.items():
            if self._scope.excludes(key):
                self.left_out.excluded += 1
                continue
            digest = blake2b(data or b"", digest_size=16).digest()
            name = names[key] = key if self._digests.get(key, digest) == digest else f"{container}:{key}"
            if name not in self._digests:
                self._digests[name] = digest
                self._homes[name] = _Home(key, names, remappings)
                sources.append(bundle.source(key, name, container))
        self.expected += len(sources) - 1
        return sources

    def _follow(self, source: Source, imports: list[Wanted]) -> list[str]:
        if source.container:
            home = self._homes[source.name]
            return [home.names[key] for key in in_bundle(home.names, home.remappings, home.key, imports)]
        if not source.path or not self._follow_imports or not imports:
            return []
        project, targets, missing = follow(self._projects, source.path, imports, self._builders.get(source.name))
        for path, line in missing:
            self._missing.setdefault(project, []).append(f"{path} ({source.name}:{line})")
        return [name for target in targets for name in self._admit(target, project)]

    def _admit(self, target: Path, project: Project | None) -> list[str]:
        """The name of an imported file, which is queued if it is new; nothing if the user excluded it."""
        if known := self._name_of.get(os.path.realpath(target)):
            return [known]
        shown = target if self._absolute_names else Path(os.path.relpath(target))
        if is_excluded(self._scope, target, shown, project):
            return []
        self._is_new(shown)
        self._builders[shown.as_posix()] = project
        self._imported.append(shown)
        self.expected += 1
        return [shown.as_posix()]

    def _conclude(self, found: bool) -> None:
        for project, missing in self._missing.items():
            (self.errors if project else self.notes).append(not_found(missing, project.remedy if project else None))
        if not found:
            self.errors.append(self.left_out.nothing_found())
