"""A scan for the terminal: findings, then modified library code, then what is unchanged and what is left to review."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from solkin.analysis.changes import RANK, Change
from solkin.analysis.results import Finding, Origin, Report, ScannedDefinition
from solkin.atlas.store import shipped_atlas
from solkin.report.terminal import Page, counted
from solkin.solidity.code import CONTRACT_KINDS

Item = TypeVar("Item")

_SEVERITY_STYLES = {"critical": "red", "high": "red", "moderate": "yellow", "low": "cyan", "info": "dim"}
_LOSSES = RANK["check-changed"]
_MOST = {"places": 5, "unused": 8, "contracts": 15, "members": 8, "changes": 6, "diff": 30, "packages": 5, "review": 5}


@dataclass
class _Block:
    """A contract with its members, or the file-level definitions of a file."""

    file: str
    contract: ScannedDefinition | None
    members: list[ScannedDefinition] = field(default_factory=list)

    @property
    def title(self) -> str:
        return f"{self.contract.name}  {self.file}:{self.contract.line}" if self.contract else self.file

    @property
    def origin(self) -> Origin | None:
        return self.contract.origin if self.contract else None

    def modified(self) -> list[tuple[ScannedDefinition, Origin]]:
        pairs = [(member, member.origin) for member in self.members if member.origin and member.origin.changes]
        return sorted(pairs, key=lambda pair: RANK[pair[1].changes[0].kind])

    def urgency(self) -> int | None:
        origins = (definition.origin for definition in (self.contract, *self.members) if definition)
        return min((RANK[origin.changes[0].kind] for origin in origins if origin and origin.changes), default=None)


def scan_text(report: Report, colour: bool = False, everything: bool = False) -> str:
    return _Writer(report, colour, everything).write()


def version_range(package: str, versions: Sequence[str]) -> str:
    """Releases that follow one another as `first to last`. Pre-releases show only where there is nothing else."""
    shown = [version for version in versions if "-" not in version] or list(versions)
    known = next((library.versions for library in shipped_atlas().libraries if library.name == package), shown)
    order = {version: place for place, version in enumerate(v for v in known if "-" not in v or v in shown)}
    runs: list[list[str]] = []
    for version in shown:
        if runs and version in order and order[version] == order.get(runs[-1][-1], -2) + 1:
            runs[-1].append(version)
        else:
            runs.append([version])
    return ", ".join(run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs)


def _blocks(report: Report) -> list[_Block]:
    blocks: list[_Block] = []
    free: dict[str, _Block] = {}
    for definition in report.definitions:
        if definition.kind in CONTRACT_KINDS:
            blocks.append(_Block(definition.file, definition))
        elif definition.contract:
            blocks[-1].members.append(definition)
        else:
            free.setdefault(definition.file, _Block(definition.file, None)).members.append(definition)
    return blocks + list(free.values())


def _name(item: Finding | ScannedDefinition) -> str:
    return item.name or (item.kind if isinstance(item, ScannedDefinition) else "constructor")


def _place(finding: Finding) -> str:
    name = ".".join(filter(None, (finding.contract, finding.name)))
    return f"{finding.file}:{finding.lines[0]}  {name}"


class _Writer:
    def __init__(self, report: Report, colour: bool, everything: bool) -> None:
        self._report, self._page, self._everything = report, Page(colour), everything
        self._blocks = _blocks(report)

    def write(self) -> str:
        self._findings()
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
        used: dict[str, list[Finding]] = {}
        minor: dict[tuple[bool, str], list[Finding]] = {}
        for finding in self._report.findings:
            if finding.used and finding.severity != "info":
                used.setdefault(finding.id, []).append(finding)
            else:
                minor.setdefault((finding.used, finding.id), []).append(finding)
        if used:
            self._heading(f"Known bugs: {len(used)}")
        else:
            self._heading("No known bugs in use" + ("" if self._report.complete else ", but the scan is incomplete"))
        for same in used.values():
            self._finding(same)
        for is_used, heading in ((True, "Missing hardening"), (False, "In code that no entry point reaches")):
            groups = [same for (flag, _), same in minor.items() if flag == is_used]
            if groups:
                self._heading(f"{heading}: {len(groups)}")
            for first, *rest in self._some(groups, "unused", 2):
                more = f" and {len(rest)} more" if rest and not self._everything else ""
                self._page.add("  ", self._severity(first), f" {first.id}  {_place(first)}{more}")
                for finding in rest if self._everything else ():
                    self._page.add(f"{'':11}{_place(finding)}")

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
        ranked = [(urgency, block) for block in self._blocks if (urgency := block.urgency()) is not None]
        self._heading(
            f"Modified library code: {counted(len(ranked), 'place')}" if ranked else "No modified library code"
        )
        for _, block in self._some(sorted(ranked, key=lambda entry: entry[0]), "contracts", 2):
            self._page.add(
                "  ", (block.title, "bold"), (f"  from {_source(block.origin)}" if block.origin else "", "dim")
            )
            for member, origin in self._some(block.modified(), "members", 4):
                is_apart = not block.origin or (origin.package, origin.contract) != (
                    block.origin.package,
                    block.origin.name,
                )
                self._page.add(f"    {_name(member)}", (f"  from {_source(origin)}" if is_apart else "", "dim"))
                self._changes(origin.changes, 6)
                self._diff(origin.diff or "")
            listed = {member.line for member, _ in block.modified()}
            changes = block.origin.changes if block.origin else ()
            self._changes([c for c in changes if c.kind != "member-changed" or c.line not in listed], 4)

    def _changes(self, changes: Sequence[Change], indent: int) -> None:
        for change in self._some(changes, "changes", indent):
            kind = (change.kind, "red" if RANK[change.kind] <= _LOSSES else "yellow")
            self._page.add(" " * indent, kind, f"  line {change.line}: {change.summary}")

    def _diff(self, diff: str) -> None:
        lines = diff.splitlines()
        marked = {number for number, line in enumerate(lines) if line[0] != " "}
        near = [line for n, line in enumerate(lines) if self._everything or marked & {n - 1, n, n + 1}]
        for line in self._some(near, "diff", 8):
            self._page.add(" " * 8, (line, {"-": "red", "+": "green"}.get(line[0], "dim")))

    def _totals(self) -> None:
        lines: Counter[str] = Counter()
        packages: Counter[str] = Counter()
        unknown: list[tuple[int, _Block]] = []
        for block in self._blocks:
            before = lines["unknown"]
            for member in block.members:
                size, origin = member.end_line - member.line + 1, member.origin
                state = "unknown" if not origin else "modified" if origin.match == "modified" else "unchanged"
                lines[state] += size
                if origin and state == "unchanged":
                    packages[origin.package] += size
            if lines["unknown"] > before:
                unknown.append((lines["unknown"] - before, block))

        def amount(state: str) -> str:
            return f"{counted(lines[state], 'line')} ({lines[state] / max(lines.total(), 1):.0%})"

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


def _source(origin: Origin) -> str:
    name = ".".join(filter(None, (origin.contract, origin.name)))
    return f"{name}, {origin.package} {version_range(origin.package, origin.versions)}"
