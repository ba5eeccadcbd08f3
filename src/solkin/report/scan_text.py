"""A scan for the terminal: findings, then modified library code, then what is unchanged and what is left to review."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypeVar

from solkin.analysis.changes import Change
from solkin.analysis.results import Finding, Report
from solkin.report.overview import (
    blocks_of,
    is_loss,
    length,
    modified_blocks,
    qualified,
    source_of,
    state,
    version_range,
)
from solkin.report.terminal import Page, counted

Item = TypeVar("Item")

_SEVERITY_STYLES = {"critical": "red", "high": "red", "moderate": "yellow", "low": "cyan", "info": "dim"}
_MOST = {"places": 5, "unused": 6, "contracts": 15, "members": 8, "changes": 6, "diff": 30, "packages": 5, "review": 5}


def scan_text(report: Report, colour: bool = False, everything: bool = False) -> str:
    return _Writer(report, colour, everything).write()


def _place(finding: Finding) -> str:
    return f"{finding.file}:{finding.lines[0]}  {qualified(finding)}"


class _Writer:
    def __init__(self, report: Report, colour: bool, everything: bool) -> None:
        self._report, self._page, self._everything = report, Page(colour), everything
        self._blocks = blocks_of(report)

    def write(self) -> str:
        self._findings()
        if self._report.definitions:  # a sweep of an index lists none
            self._modified()
            self._totals()
        self._inputs()
        return str(self._page)

    def _some(self, items: Sequence[Item], what: str, indent: int) -> Iterator[Item]:
        """The first few items, and then a line that counts the rest."""
        most = len(items) if self._everything or len(items) == _MOST[what] + 1 else _MOST[what]
        yield from items[:most]
        if len(items) > most:
            self._page.add(" " * indent, (f"and {len(items) - most:,} more; --all lists them", "dim"))

    def _heading(self, text: str) -> None:
        self._page.add()
        self._page.add((text, "bold"))

    def _findings(self) -> None:
        findings = self._report.findings
        serious = _by_id([finding for finding in findings if finding.used and finding.severity != "info"])
        if serious:
            self._heading(f"Known bugs: {len(serious)}")
        else:
            self._heading("No known bugs in use" + ("" if self._report.complete else ", but the scan is incomplete"))
        for same in serious:
            self._finding(same)
        self._briefly(
            "For information", [finding for finding in findings if finding.used and finding.severity == "info"]
        )
        self._briefly("In code that no entry point reaches", [finding for finding in findings if not finding.used])
        self._briefly("Suppressed by comments", [f for f in self._report.suppressed if f.suppressed_by != "baseline"])
        if triaged := sum(finding.suppressed_by == "baseline" for finding in self._report.suppressed):
            self._page.add((f"{counted(triaged, 'finding')} in the baseline", "dim"))

    def _briefly(self, heading: str, findings: list[Finding]) -> None:
        groups = _by_id(findings)
        if groups:
            self._heading(f"{heading}: {len(groups)}")
        for first, *rest in self._some(groups, "unused", 2):
            self._page.add("  ", self._severity(first), f" {first.title}  ({first.id})")
            more = f" and {len(rest)} more" if rest and not self._everything else ""
            for finding in (first, *rest) if self._everything else (first,):
                self._page.add(" " * 11, (_place(finding) + more, "dim"))

    @staticmethod
    def _severity(finding: Finding) -> tuple[str, str]:
        return f"{finding.severity:8}", _SEVERITY_STYLES[finding.severity]

    def _finding(self, same: list[Finding]) -> None:
        first, add = same[0], self._page.add
        add("  ", self._severity(first), " ", (first.title, "bold"), f"  ({first.id})")
        for finding in self._some(same, "places", 11):
            add(f"{'':11}{_place(finding)}")
        add(f"{'':11}{first.cause}")
        add(f"{'':11}Fix: {first.fix}")
        if first.link:
            add(" " * 11, (first.link, "dim"))

    def _modified(self) -> None:
        blocks = modified_blocks(self._blocks)
        self._heading(
            f"Modified library code: {counted(len(blocks), 'place')}" if blocks else "No modified library code"
        )
        for block in self._some(blocks, "contracts", 2):
            home = f"  from {source_of(block.origin)}" if block.origin else ""
            self._page.add("  ", (block.title, "bold"), (home, "dim"))
            for member, origin in self._some(block.modified(), "members", 4):
                home = f"  from {source_of(origin)}" if block.is_from_elsewhere(origin) else ""
                self._page.add(f"    {member.name or member.kind}", (home, "dim"))
                self._changes(origin.changes, 6)
                self._diff(origin.diff or "")
            self._changes(block.own_changes(), 4)

    def _changes(self, changes: Sequence[Change], indent: int) -> None:
        for change in self._some(changes, "changes", indent):
            kind = (change.kind, "red" if is_loss(change) else "yellow")
            self._page.add(" " * indent, kind, f"  line {change.line}: {change.summary}")

    def _diff(self, diff: str) -> None:
        lines = diff.splitlines()
        marked = {number for number, line in enumerate(lines) if line[0] != " "}
        near = [line for n, line in enumerate(lines) if self._everything or marked & {n - 1, n, n + 1}]
        for line in self._some(near, "diff", 8):
            self._page.add(" " * 8, (line, {"-": "red", "+": "green"}.get(line[0], "dim")))

    def _totals(self) -> None:
        sizes = [(block.lines(), block) for block in self._blocks]
        lines: Counter[str] = Counter()
        packages: Counter[str] = Counter()
        for own, block in sizes:
            lines.update(own)
            for member in block.members if own["unchanged"] else ():
                if member.origin and state(member) == "unchanged":
                    packages[member.origin.package] += length(member)
        unknown = [(own["unknown"], block) for own, block in sizes if own["unknown"]]

        def amount(which: str) -> str:
            return f"{counted(lines[which], 'line')} ({lines[which] / max(lines.total(), 1):.0%})"

        self._heading(f"Unchanged library code: {amount('unchanged')}")
        for package, size in self._some(packages.most_common(), "packages", 2):
            self._page.add(f"  {size:7,}  {package} {self._common_releases(package)}".rstrip())
        modified = f", and {counted(lines['modified'], 'line')} of modified code" if lines["modified"] else ""
        self._heading(f"Left to review: {amount('unknown')} with no known origin{modified}")
        for size, block in self._some(sorted(unknown, key=lambda entry: -entry[0]), "review", 2):
            self._page.add(f"  {size:7,}  {block.title}")

    def _common_releases(self, package: str) -> str:
        """The releases that fit all of a package's unchanged contracts, if there are any."""
        origins = (block.origin for block in self._blocks)
        fits = {o.versions for o in origins if o and o.package == package and o.match != "modified"}
        common = [version for version in next(iter(fits), ()) if all(version in versions for versions in fits)]
        return version_range(package, common) if common else "(several releases)" if fits else ""

    def _inputs(self) -> None:
        files, left_out = self._report.files, self._report.left_out
        statuses = Counter(file.status for file in files)
        dependencies = sum(file.dependency for file in files)
        parts = {
            "from dependencies": dependencies,
            "read only in part": statuses["partial"],
            "skipped": statuses["skipped"],
        }
        reasons = {
            counted(left_out.tests, "test, script or mock file"): left_out.tests,
            f"{left_out.excluded:,} excluded": left_out.excluded,
            f"{left_out.ignored:,} ignored by git": left_out.ignored,
        }
        text = ", ".join([counted(len(files), "file"), *(f"{n:,} {what}" for what, n in parts.items() if n)]) + "."
        if any(reasons.values()):
            text += " Out of scope: " + "; ".join(what for what, n in reasons.items() if n) + "."
        self._page.add()
        self._page.add((text, "dim"))


def _by_id(findings: list[Finding]) -> list[list[Finding]]:
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(finding.id, []).append(finding)
    return list(groups.values())
