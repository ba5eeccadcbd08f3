"""Everything that a command was given: finds the sources, parses them, runs a job on each and follows imports."""

import os
import posixpath
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from hashlib import blake2b
from itertools import chain
from pathlib import Path
from typing import Generic, Literal, TypeVar

from solkin.errors import SolkinError
from solkin.inputs.bundles import Bundle, is_json, read_bundle
from solkin.inputs.discovery import LeftOut, Scope
from solkin.inputs.loading import STDIN, load
from solkin.inputs.projects import Project, Projects
from solkin.inputs.remappings import Remapping, parse_remappings, remap
from solkin.inputs.sources import Source
from solkin.parallel import Pool, collector_paused
from solkin.solidity.definitions import Import, Unit, read_unit

Result = TypeVar("Result")
Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
Status = Literal["read", "partial", "skipped"]

_Outcome = tuple[Status, str | None, Result | None, list[tuple[Import, bool]], bool]

_BATCH_BYTES = 300_000
_DEPENDENCY_KEYS = ("@", "lib/", "node_modules/", "npm/")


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
        self._name_of: dict[Path, str] = {}
        self._files = [entry for entry in chain.from_iterable(map(self._expand, named)) if self._is_new(entry[0])]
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
        with collector_paused(), Pool(partial(_run_batch, job, prepare), processes) as pool:
            while True:
                waiting: list[list[Source]] = []
                for outcomes in pool.map(_batches(sources, waiting)):
                    for source, outcome in zip(waiting.pop(0), outcomes, strict=True):
                        status, message, result, imports, has_definitions = outcome
                        found |= has_definitions
                        yield Read(source, status, message, result, self._follow(source, imports))
                if not self._imported:
                    break
                wave, self._imported = self._imported, []
                sources = chain.from_iterable(self._sources(path, None, dependency=True) for path in wave)
        self._conclude(found)

    def _expand(self, path: Path) -> Iterator[tuple[Path, str | None]]:
        if path == STDIN or not path.is_dir():
            yield path, None
            return
        for file, problem in self._scope.walk(path):
            is_special = file.exists() and not file.is_file()  # opening a pipe would wait for ever
            yield file, problem or ("not a regular file" if is_special else None)

    def _is_new(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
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
                problem = f"{container} names this source but does not hold its text" if data is None else None
                sources.append(Source(name, data or b"", None, container, key.startswith(_DEPENDENCY_KEYS), problem))
        self.expected += len(sources) - 1
        return sources

    def _follow(self, source: Source, imports: list[tuple[Import, bool]]) -> list[str]:
        if source.container:
            home = self._homes[source.name]
            return [name for directive, _ in imports if (name := _import_in_bundle(home, directive.path))]
        if not source.path or not self._follow_imports or not imports:
            return []
        importer = Path(os.path.abspath(source.path))  # noqa: PTH100
        project = self._builders.get(source.name) or self._projects.around(importer.parent)
        names = []
        for directive, is_inlined in imports:
            if is_inlined and not project:
                continue
            if target := self._projects.resolve(importer, directive.path, project):
                names += self._admit(target, project)
            elif not is_inlined:
                self._missing.setdefault(project, []).append(f"{directive.path} ({source.name}:{directive.line})")
        return names

    def _admit(self, target: Path, project: Project | None) -> list[str]:
        """The name of an imported file, which is queued if it is new; nothing if the user excluded it."""
        if known := self._name_of.get(target.resolve()):
            return [known]
        shown = target if self._absolute_names else Path(os.path.relpath(target))
        in_project = [Path(os.path.relpath(target, project.root)).as_posix()] if project else []
        if self._scope.excludes(shown.as_posix(), *in_project):
            return []
        self._is_new(shown)
        self._builders[shown.as_posix()] = project
        self._imported.append(shown)
        self.expected += 1
        return [shown.as_posix()]

    def _conclude(self, found: bool) -> None:
        for project, missing in self._missing.items():
            listed = ", ".join(missing[:3]) + (f" and {len(missing) - 3} more" if len(missing) > 3 else "")
            if project:
                self.errors.append(f"imports not found: {listed}; {project.problem or project.remedy}")
            else:
                self.notes.append(f"imports not found, so not scanned: {listed}")
        if not found:
            hint = "; --include brings in what was left out" if self.left_out.tests or self.left_out.ignored else ""
            self.errors.append(f"no Solidity definitions found{hint}")


def _import_in_bundle(home: _Home, path: str) -> str | None:
    if path.startswith(("./", "../")):
        path = posixpath.normpath(posixpath.join(posixpath.dirname(home.key), path))
    path = remap(home.remappings, home.key, path) or path
    return home.names.get(path) or home.names.get(posixpath.basename(path))


def _batches(sources: Iterable[Source], made: list[list[Source]]) -> Iterator[list[Source]]:
    """Groups sources into batches worth sending to a process, and appends each to `made`."""
    batch: list[Source] = []
    size = 0
    for source in sources:
        batch.append(source)
        size += len(source.data)
        if size >= _BATCH_BYTES:
            made.append(batch)
            yield batch
            batch, size = [], 0
    if batch:
        made.append(batch)
        yield batch


def _run_batch(
    job: Callable[[Source, Unit], Result], prepare: Callable[[list[Unit]], None] | None, batch: list[Source]
) -> list[_Outcome[Result]]:
    units = list(map(_parse, batch))
    if prepare:
        with suppress(Exception):  # the job meets the same fault, and names the file
            prepare([unit for unit in units if isinstance(unit, Unit)])
    outcomes: list[_Outcome[Result]] = []
    for source, unit in zip(batch, units, strict=True):
        if isinstance(unit, str):
            outcomes.append(("skipped", unit, None, [], False))
            continue
        try:
            result = job(source, unit)
        except Exception as error:
            outcomes.append(("skipped", _cause(error), None, [], False))
        else:
            status: Status = "partial" if unit.damage else "read"
            outcomes.append((status, unit.damage, result, _imports(unit), bool(unit.definitions)))
    return outcomes


def _parse(source: Source) -> Unit | str:
    """The source's definitions, or why it has none."""
    if source.problem:
        return source.problem
    try:
        unit = read_unit(source.data)
    except Exception as error:
        return _cause(error)
    if unit.damage and not unit.definitions:
        return f"no definition could be read: {unit.damage.partition(':')[0]}"
    return unit


def _cause(error: Exception) -> str:
    """Even a fault of ours must not cost the user the other files."""
    return str(error) if isinstance(error, SolkinError) else f"solkin failed on this file: {error!r}"


def _imports(unit: Unit) -> list[tuple[Import, bool]]:
    """Each import, and whether it is a leftover of flattening: the file holds the contract that it names."""
    defined = {definition.name for definition in unit.definitions}
    hidden = {name for directive in unit.imports for _, name in directive.aliases}
    stems = (
        posixpath.basename(directive.path).removesuffix(".sol").removeprefix("draft-") for directive in unit.imports
    )
    inlined = [stem in defined and stem not in hidden for stem in stems]
    return list(zip(unit.imports, inlined, strict=True))
