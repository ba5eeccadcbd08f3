"""The scan: each file by itself, in parallel, and then again with its imports wherever they can change the result."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from solkin.analysis.kinship import Kinship
from solkin.analysis.knowledge import Knowledge
from solkin.analysis.origins import Traced
from solkin.analysis.results import SEVERITIES, Finding, Report, ScannedDefinition, ScannedFile
from solkin.analysis.triage import Baseline
from solkin.inputs.loading import load
from solkin.inputs.sources import Source
from solkin.inputs.workspace import Paths, Workspace, as_paths
from solkin.parallel import Progress, collector_paused
from solkin.solidity.definitions import Unit, read_unit
from solkin.solidity.ignores import Ignore, ignores_in
from solkin.solidity.program import closure, components, reversed_edges


def scan(
    paths: Paths = (),
    *,
    index: str | os.PathLike[str] | None = None,
    include: Iterable[str] = (),
    exclude: Iterable[str] = (),
    against: Paths = (),
    bugs: Paths = (),
    baseline: str | os.PathLike[str] | None = None,
    isolated: bool = False,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Report:
    """Where each definition under `paths` came from, what was changed, and which known bugs it carries.

    `include` and `exclude` are patterns as in .gitignore. `against` names folders with the code's own upstream, and
    `bugs` signature files beyond the nearest solkin-bugs.json. `baseline` is a file of triaged findings. With
    `isolated`, neither that solkin-bugs.json nor any solkin-ignore comment is heeded.

    With `index`, every file in that index is swept for known bugs too. Those files list no definitions.

    An input that cannot be analysed raises nothing: see `Report.complete`.
    """
    with collector_paused():
        triaged = Baseline(Path(baseline)) if baseline else None
        scanner = _Scanner(as_paths(against), as_paths(bugs), isolated)
        report, named = Report(), as_paths(paths)
        if named or index is None:
            _scan(report, Workspace(named, include, exclude), scanner, jobs, progress)
        if index is not None:
            from solkin.analysis.sweeping import sweep

            sweep(report, Path(index), scanner, jobs, progress)
    found = sorted(report.findings, key=lambda finding: (not finding.used, -SEVERITIES.index(finding.severity)))
    if triaged:
        triaged.mark(found)
    report.findings = [finding for finding in found if not finding.suppressed_by]
    report.suppressed = [finding for finding in found if finding.suppressed_by]
    return report


def _scan(
    report: Report, workspace: Workspace, scanner: "_Scanner", jobs: int | None, progress: Progress | None
) -> None:
    results: dict[str, _Result] = {}
    sources: dict[str, Path | bytes] = {}
    imports: dict[str, list[str]] = {}
    for read in workspace.map(scanner, jobs, scanner.prepare):
        source = read.source
        report.files.append(ScannedFile(source.name, read.status, read.message, source.container, source.dependency))
        if read.result:
            results[source.name], imports[source.name] = read.result, read.imports
            sources[source.name] = source.path or source.data
        if progress:
            progress(len(report.files), workspace.expected)
    imports = {file: [name for name in names if name in results] for file, names in imports.items()}
    for files in components(imports):
        if len(files) > 1:
            _link(scanner, results, sources, {file: imports[file] for file in files})
    for file in report.files:
        if result := results.get(file.file):
            report.definitions += result.definitions
            report.findings += scanner.triaged(result.findings or [], file, result.ignores)
    report.errors, report.notes, report.left_out = workspace.errors, workspace.notes, workspace.left_out


@dataclass
class _Result:
    definitions: list[ScannedDefinition]
    findings: list[Finding] | None
    ignores: list[Ignore]
    depends_on_imports: bool
    shadows_builtins: bool


class _Scanner(Knowledge):
    def prepare(self, units: list[Unit]) -> None:
        self.tracer.prepare(units)
        self.finder.prepare(units)

    def __call__(self, source: Source, unit: Unit) -> _Result:
        traced = self.tracer.trace(unit)
        return _Result(
            _definitions(source.name, unit, traced),
            self.finder.alone(source.name, unit, Kinship(self.tracer, unit, traced)),
            ignores_in(source.data),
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

    @cache
    def unit(file: str) -> Unit:
        source = sources[file]
        return read_unit(load(source) if isinstance(source, Path) else source)

    shadowed = set(closure((file for file in imports if results[file].shadows_builtins), reversed_edges(imports)))
    for file, names in imports.items():
        result = results[file]
        if names and (result.depends_on_imports or file in shadowed):
            imported = list(map(unit, closure([file], imports)[1:]))
            result.definitions = _definitions(file, unit(file), scanner.tracer.trace(unit(file), imported))

    if suspected := [file for file in imports if results[file].findings is not None]:
        units = {file: unit(file) for file in imports}
        kinship = cache(lambda file: Kinship(scanner.tracer, units[file]))
        for file, findings in scanner.finder.together(units, imports, kinship, suspected).items():
            results[file].findings = findings
