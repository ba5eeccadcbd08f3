"""The scan: each file by itself, in parallel, and then again with its imports wherever they can change the result."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from solkin.analysis.origins import Traced, Tracer
from solkin.analysis.results import SEVERITIES, Finding, Report, ScannedDefinition, ScannedFile
from solkin.analysis.triage import Baseline, Ignore, ignores_in, suppression
from solkin.atlas.upstreams import atlas_of_folder
from solkin.bugs.finding import BugFinder
from solkin.bugs.signatures import known_bugs
from solkin.inputs.loading import load
from solkin.inputs.sources import Source
from solkin.inputs.workspace import Paths, Workspace, as_paths
from solkin.parallel import collector_paused
from solkin.solidity.definitions import Unit, read_unit
from solkin.solidity.program import Program, closure


def scan(
    paths: Paths,
    *,
    include: Iterable[str] = (),
    exclude: Iterable[str] = (),
    against: Paths = (),
    bugs: Paths = (),
    baseline: str | os.PathLike[str] | None = None,
    isolated: bool = False,
    jobs: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Report:
    """Where each definition under `paths` came from, what was changed, and which known bugs it carries.

    `include` and `exclude` are patterns as in .gitignore. `against` names folders with the code's own upstream, and
    `bugs` signature files beyond the nearest solkin-bugs.json. `baseline` is a file of triaged findings. With
    `isolated`, neither that solkin-bugs.json nor any solkin-ignore comment is heeded.

    An input that cannot be analysed raises nothing: see `Report.complete`.
    """
    with collector_paused():
        triaged = Baseline(Path(baseline)) if baseline else None
        workspace = Workspace(paths, include, exclude)
        scanner = _Scanner(as_paths(against), as_paths(bugs), isolated)
        report = Report()
        results: dict[str, _Result] = {}
        sources: dict[str, Path | bytes] = {}
        imports: dict[str, list[str]] = {}
        for read in workspace.map(scanner, jobs, scanner.prepare):
            source = read.source
            report.files.append(
                ScannedFile(source.name, read.status, read.message, source.container, source.dependency)
            )
            if read.result:
                results[source.name], imports[source.name] = read.result, read.imports
                sources[source.name] = source.path or source.data
            if progress:
                progress(len(report.files), workspace.expected)
        _link(scanner, results, sources, imports)
    report.definitions = [definition for result in results.values() for definition in result.definitions]
    found = [finding for result in results.values() for finding in result.findings]
    found.sort(key=lambda finding: (not finding.used, -SEVERITIES.index(finding.severity)))
    containers = {file.file: file.container for file in report.files}
    for finding in found:
        finding.container = containers[finding.file]
        finding.suppressed_by = None if isolated else suppression(finding, results[finding.file].ignores)
    if triaged:
        triaged.mark(found)
    for finding in found:
        (report.suppressed if finding.suppressed_by else report.findings).append(finding)
    report.errors, report.notes, report.left_out = workspace.errors, workspace.notes, workspace.left_out
    return report


@dataclass
class _Result:
    definitions: list[ScannedDefinition]
    findings: list[Finding]
    ignores: list[Ignore]
    has_suspects: bool
    depends_on_imports: bool
    shadows_builtins: bool


class _Scanner:
    def __init__(self, against: list[Path], bugs: list[Path], isolated: bool) -> None:
        self._arguments = against, bugs, isolated
        self.tracer = Tracer([atlas_of_folder(folder) for folder in against])
        self.finder = BugFinder(known_bugs(bugs, isolated))

    def __reduce__(self) -> tuple[Any, ...]:
        """A spawned worker loads the atlases for itself."""
        return _Scanner, self._arguments

    def prepare(self, units: list[Unit]) -> None:
        self.tracer.prepare(units)
        self.finder.prepare(units)

    def __call__(self, source: Source, unit: Unit) -> _Result:
        traced = self.tracer.trace(unit)
        suspects = self.finder.suspects(unit, traced.origins)
        found = self.finder.findings(
            Program({source.name: unit}, {}), {source.name: suspects}, lambda _: traced.origins
        )
        definitions = _definitions(source.name, unit, traced)
        return _Result(
            definitions,
            found,
            ignores_in(source.data),
            bool(suspects),
            traced.depends_on_imports,
            traced.shadows_builtins,
        )


def _definitions(file: str, unit: Unit, traced: Traced) -> list[ScannedDefinition]:
    origin = traced.origins.get
    return [
        ScannedDefinition(file, d.kind, d.contract, d.name, d.line, d.end_line, d.doc is not None, origin(d))
        for d in unit.walk()
    ]


def _link(
    scanner: _Scanner, results: dict[str, _Result], sources: dict[str, Path | bytes], imports: dict[str, list[str]]
) -> None:
    """Brings up to date the results that other files have a say in."""
    imports = {file: [name for name in names if name in results] for file, names in imports.items()}
    importers: dict[str, list[str]] = {}
    for file, names in imports.items():
        for name in names:
            importers.setdefault(name, []).append(file)

    @cache
    def unit(file: str) -> Unit:
        source = sources[file]
        return read_unit(load(source) if isinstance(source, Path) else source)

    @cache
    def traced(file: str) -> Traced:
        return scanner.tracer.trace(unit(file))

    shadowed = set(closure((file for file, result in results.items() if result.shadows_builtins), importers))
    for file, result in results.items():
        if imports[file] and (result.depends_on_imports or file in shadowed):
            imported = list(map(unit, closure([file], imports)[1:]))
            result.definitions = _definitions(file, unit(file), scanner.tracer.trace(unit(file), imported))

    linked = [file for file, result in results.items() if result.has_suspects and (imports[file] or file in importers)]
    program = Program({file: unit(file) for file in closure(closure(linked, importers), imports)}, imports)
    suspects = {}
    for file in linked:
        company = [unit(other) for edges in (imports, importers) for other in closure([file], edges)[1:]]
        suspects[file] = scanner.finder.suspects(unit(file), traced(file).origins, company)
    # A finding about a whole contract can come from a base in another file, and so be new to its own.
    for file in linked:
        results[file].findings = []
    for finding in scanner.finder.findings(program, suspects, lambda file: traced(file).origins):
        results[finding.file].findings.append(finding)
