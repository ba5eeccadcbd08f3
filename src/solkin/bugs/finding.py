"""Finds the known bugs in a file, and judges each in the program around it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

from solkin.analysis.results import Finding
from solkin.analysis.triage import fingerprint
from solkin.bugs.conditions import Heir, Origins, Site, wraps_everywhere
from solkin.bugs.matcher import match
from solkin.bugs.reach import in_use
from solkin.bugs.sieve import Sieve
from solkin.bugs.signatures import Bug, Pattern
from solkin.solidity.code import Code
from solkin.solidity.definitions import Definition, Unit
from solkin.solidity.program import Program
from solkin.solidity.tokens import one_line

_REMEMBERED = 30_000


@dataclass
class Suspect:
    """A function that may have a bug. Whether it does, and whether it is used, depends on the program."""

    bug: Bug
    pattern: Pattern
    site: Site


class BugFinder:
    def __init__(self, bugs: Iterable[Bug]) -> None:
        self._sieve = Sieve(bugs)
        self._candidates: dict[Code, list[tuple[Bug, Pattern]]] = {}
        self._match = lru_cache(maxsize=_REMEMBERED)(match)

    def prepare(self, units: list[Unit]) -> None:
        """Sieves several files at once, ahead of `suspects`."""
        if len(self._candidates) > _REMEMBERED:
            self._candidates.clear()
        self._sift([function for unit in units for _, function in _functions(unit)])

    def _sift(self, functions: Iterable[Definition]) -> None:
        if new := [code for code in dict.fromkeys(d.code for d in functions) if code not in self._candidates]:
            self._candidates.update(zip(new, self._sieve.candidates(new), strict=True))

    def suspects(self, unit: Unit, origins: Origins, company: Sequence[Unit] = ()) -> list[Suspect]:
        functions = _functions(unit)
        self._sift(function for _, function in functions)
        found = []
        for top, function in functions:
            if candidates := self._candidates[function.code]:
                site = Site(unit, None if top is function else top, function, origins, company)
                for bug, pattern in candidates:
                    # Fragments are slow to find and occur widely, so for them the program's conditions come first.
                    is_there = all(condition.holds_at(site) for condition in pattern.conditions)
                    if is_there and (pattern.partial or self._flaw(pattern, site)):
                        found.append(Suspect(bug, pattern, site))
        return found

    def _flaw(self, pattern: Pattern, site: Site) -> tuple[int, ...] | None:
        names = {condition.name for condition in pattern.conditions if condition.is_wanted}
        places = self._match(pattern, site.function.code, "within" in names)
        if places and "wrapping" in names and not wraps_everywhere(site):
            return places if _is_unchecked(site.function.code, places) else None
        return places

    def findings(
        self, program: Program, suspects: dict[str, list[Suspect]], origins_of: Callable[[str], Origins]
    ) -> list[Finding]:
        """The findings among each file's suspects: one for each bug and place."""
        placed: dict[tuple[Bug, Definition], tuple[str, Suspect]] = {}
        for file, listed in suspects.items():
            for suspect in listed:
                places = _places(suspect, program, origins_of, partial(self._flaw, suspect.pattern, suspect.site))
                for place in places:
                    placed.setdefault((suspect.bug, place), (program.file_of.get(place, file), suspect))
        used = in_use(program, {suspect.site.function for _, suspect in placed.values()})
        return [
            _finding(bug, file, place, self._statements(suspect, place), suspect.site.function in used)
            for (bug, place), (file, suspect) in placed.items()
        ]

    def _statements(self, suspect: Suspect, place: Definition) -> dict[int, str]:
        """The text of the flaw by line."""
        code = place.code
        if place is not suspect.site.function or not suspect.pattern.vulnerable:
            return {place.line: one_line(code.text).partition("{")[0].strip()}
        flaw = (code.statements[i] for i in reversed(self._flaw(suspect.pattern, suspect.site) or ()))
        return dict(sorted({place.line + s.line: one_line(code.text[s.start : s.end]) for s in flaw}.items()))


def _functions(unit: Unit) -> list[tuple[Definition, Definition]]:
    """Each definition with a body, after its contract; one at file level comes after itself."""
    return [(top, d) for top in unit.definitions for d in top.members or [top] if d.code.has_body]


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
    suspect: Suspect, program: Program, origins_of: Callable[[str], Origins], has_flaw: Callable[[], object]
) -> Iterator[Definition]:
    """The function, if some contract that has it meets the conditions; for something missing, each such contract."""
    site = suspect.site
    conditions = [condition for condition in suspect.pattern.conditions if condition.needs_heir]
    if not conditions:
        yield from [site.function] if has_flaw() else []
        return
    is_absence = not suspect.pattern.vulnerable and any(condition.name == "lacks" for condition in conditions)
    for view, contract in program.heirs.get(site.contract, ()) if site.contract else ():
        heir = Heir(view, contract, contract in program.deployables, lambda c: origins_of(program.file_of[c]).get(c))
        if conditions[0].holds_in(heir, site) and has_flaw() and all(c.holds_in(heir, site) for c in conditions[1:]):
            yield contract if is_absence else site.function


def _finding(bug: Bug, file: str, place: Definition, flaw: dict[int, str], used: bool) -> Finding:
    is_contract = place.kind == "contract"
    return Finding(
        id=bug.id,
        aliases=tuple(bug.aliases),
        severity=bug.severity,
        file=file,
        kind=place.kind,
        contract=place.name if is_contract else place.contract,
        name=None if is_contract else place.name,
        line=place.line,
        end_line=place.end_line,
        lines=tuple(flaw),
        code=tuple(flaw.values()),
        used=used or is_contract,
        package=bug.package,
        title=bug.title,
        cause=bug.cause,
        fix=bug.fix,
        link=bug.link,
        fingerprint=fingerprint(bug.id, place.contract, place.code),
    )
