"""Finds the known bugs in a file, and judges each in the program around it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from solkin.analysis.kinship import Kinship
from solkin.analysis.results import Finding
from solkin.analysis.triage import fingerprint
from solkin.bugs.conditions import Heir, Site, wraps_everywhere
from solkin.bugs.matcher import match
from solkin.bugs.reach import in_use
from solkin.bugs.sieve import Sieve
from solkin.bugs.signatures import Bug, Pattern
from solkin.solidity.code import Code
from solkin.solidity.definitions import Definition, Unit
from solkin.solidity.program import Program, closure, reversed_edges
from solkin.solidity.tokens import one_line

_REMEMBERED = 30_000


@dataclass
class Suspect:
    """A function that may have a bug. Whether it does, and whether it is used, depends on the program."""

    bug: Bug
    pattern: Pattern
    site: Site


class BugFinder:
    def __init__(self, *catalogues: Iterable[Bug]) -> None:
        """Each catalogue has its own sieve, so that what is found of one does not depend on the others."""
        self._sieves = list(map(Sieve, catalogues))
        self._candidates: dict[Code, list[tuple[Bug, Pattern]]] = {}
        self._match = lru_cache(maxsize=_REMEMBERED)(match)

    def prepare(self, units: list[Unit]) -> None:
        """Sieves several files at once, ahead of `suspects`."""
        if len(self._candidates) > _REMEMBERED:
            self._candidates.clear()
        self._sift([d.code for unit in units for top in unit.definitions for d in top.members or [top]])

    def _sift(self, codes: list[Code]) -> None:
        new: dict[Code, list[tuple[Bug, Pattern]]] = {code: [] for code in codes if code not in self._candidates}
        functions = [code for code in new if code.has_body]
        for sieve in self._sieves if functions else ():
            for code, found in zip(functions, sieve.candidates(functions), strict=True):
                new[code] += found
        self._candidates |= new

    def suspects(self, unit: Unit, kinship: Kinship, company: Sequence[Unit] = ()) -> list[Suspect]:
        found = []
        for top in unit.definitions:
            for function in top.members or [top]:
                if function.code not in self._candidates:
                    self.prepare([unit])
                if candidates := self._candidates[function.code]:
                    site = Site(unit, None if top is function else top, function, kinship, company)
                    found += [Suspect(bug, pattern, site) for bug, pattern in candidates if self._may_be(pattern, site)]
        return found

    def _may_be(self, pattern: Pattern, site: Site) -> bool:
        """Fragments are slow to find and occur widely, so for them the program's conditions come first."""
        return (
            all(condition.may_hold_at(site) for condition in pattern.conditions)
            and (pattern.partial or bool(self._flaw(pattern, site)))
            and all(condition.holds_at(site) for condition in pattern.conditions if condition.name == "within")
        )

    def _flaw(self, pattern: Pattern, site: Site) -> tuple[int, ...] | None:
        names = {condition.name for condition in pattern.conditions if condition.is_wanted}
        places = self._match(pattern, site.function.code, "within" in names)
        if places and "wrapping" in names and not wraps_everywhere(site):
            return places if _is_unchecked(site.function.code, places) else None
        return places

    def findings(
        self, program: Program, suspects: dict[str, list[Suspect]], kinship: Callable[[str], Kinship]
    ) -> list[Finding]:
        """The findings among each file's suspects: one for each bug and place."""
        placed: dict[tuple[Bug, Definition], tuple[str, Suspect]] = {}
        for file, listed in suspects.items():
            for suspect in listed:
                places = _places(suspect, program, kinship, partial(self._flaw, suspect.pattern, suspect.site))
                for place in places:
                    placed.setdefault((suspect.bug, place), (program.file_of.get(place, file), suspect))
        used = in_use(program, {suspect.site.function for _, suspect in placed.values()})
        return [
            _finding(bug, file, place, self._statements(suspect, place), suspect.site.function in used)
            for (bug, place), (file, suspect) in placed.items()
        ]

    def alone(self, file: str, unit: Unit, kinship: Kinship) -> list[Finding] | None:
        """The findings of a file by itself. None if it has not even a suspect."""
        suspects = self.suspects(unit, kinship)
        return self.findings(Program({file: unit}, {}), {file: suspects}, lambda _: kinship) if suspects else None

    def together(
        self,
        units: dict[str, Unit],
        imports: dict[str, list[str]],
        kinship: Callable[[str], Kinship],
        suspected: list[str],
    ) -> dict[str, list[Finding]]:
        """The findings of files that imports connect, of which `suspected` have suspects by themselves."""
        importers = reversed_edges(imports)
        suspects = {}
        for file in suspected:
            company = [units[other] for edges in (imports, importers) for other in closure([file], edges)[1:]]
            suspects[file] = self.suspects(units[file], kinship(file), company)
        found: dict[str, list[Finding]] = {file: [] for file in units}
        for finding in self.findings(Program(units, imports), suspects, kinship):
            found[finding.file].append(finding)
        return found

    def _statements(self, suspect: Suspect, place: Definition) -> dict[int, str]:
        """The text of the flaw by line."""
        code = place.code
        if place is not suspect.site.function or not suspect.pattern.vulnerable:
            return {place.line: one_line(code.text).partition("{")[0].strip()}
        flaw = (code.statements[i] for i in reversed(self._flaw(suspect.pattern, suspect.site) or ()))
        return dict(sorted({place.line + s.line: one_line(code.text[s.start : s.end]) for s in flaw}.items()))


def _is_unchecked(code: Code, places: tuple[int, ...]) -> bool:
    """Whether the flaw's arithmetic all lies in `unchecked` blocks."""
    inside, depth = set(), None
    for position, statement in enumerate(code.statements):
        if depth is not None and statement.depth > depth:
            inside.add(position)
        else:
            depth = statement.depth if statement.kind == "unchecked" else None
    arithmetic = {"+", "-", "*", "**", "+=", "-=", "*=", "++", "--"}
    sums = [i for i in places if arithmetic.intersection(code.statements[i].words)]
    return inside.issuperset(sums or places)


def _places(
    suspect: Suspect, program: Program, kinship: Callable[[str], Kinship], has_flaw: Callable[[], object]
) -> Iterator[Definition]:
    """The function, if some contract that has it meets the conditions; for something missing, each such contract."""
    site = suspect.site
    conditions = [condition for condition in suspect.pattern.conditions if condition.needs_heir]
    if not conditions:
        yield from [site.function] if has_flaw() else []
        return
    is_absence = not suspect.pattern.vulnerable and any(condition.name == "lacks" for condition in conditions)
    for view, contract in program.heirs.get(site.contract, ()) if site.contract else ():
        heir = Heir(view, contract, contract in program.deployables, lambda own: kinship(program.file_of[own]))
        if conditions[0].holds_in(heir, site) and has_flaw() and all(c.holds_in(heir, site) for c in conditions[1:]):
            yield contract if is_absence else site.function


def finding_of(bug: Bug, **place: Any) -> Finding:
    """`place` has the fields that do not describe the bug."""
    place |= {"title": bug.title, "cause": bug.cause, "fix": bug.fix, "link": bug.link, "package": bug.package}
    return Finding(bug.id, tuple(bug.aliases), bug.severity, **place)


def _finding(bug: Bug, file: str, place: Definition, flaw: dict[int, str], used: bool) -> Finding:
    is_contract = place.kind == "contract"
    return finding_of(
        bug,
        file=file,
        kind=place.kind,
        contract=place.name if is_contract else place.contract,
        name=None if is_contract else place.name,
        line=place.line,
        end_line=place.end_line,
        lines=tuple(flaw),
        code=tuple(flaw.values()),
        used=used or is_contract,
        fingerprint=fingerprint(bug.id, place.contract, place.code),
    )
