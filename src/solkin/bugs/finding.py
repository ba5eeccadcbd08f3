"""Finds the known bugs in a file, and judges each in the program around it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from solkin.analysis.results import Finding, Origin
from solkin.bugs.matcher import match
from solkin.bugs.program import Program
from solkin.bugs.reach import reached
from solkin.bugs.sieve import Sieve
from solkin.bugs.signatures import Bug, Pattern
from solkin.solidity.code import Code
from solkin.solidity.definitions import Definition, Unit

Origins = dict[Definition, Origin]

_REMEMBERED = 30_000


@dataclass
class Suspect:
    """A function that has a bug's code. Whether the bug applies, and is used, depends on the program."""

    bug: Bug
    pattern: Pattern
    contract: Definition | None
    definition: Definition
    lines: tuple[int, ...]


class BugFinder:
    def __init__(self, bugs: Iterable[Bug]) -> None:
        self._sieve = Sieve(bugs)
        self._candidates: dict[Code, list[tuple[Bug, Pattern]]] = {}
        self._match = lru_cache(maxsize=_REMEMBERED)(match)

    def suspects(self, unit: Unit, origins: Origins) -> list[Suspect]:
        functions = [(top, d) for top in unit.definitions for d in top.members or [top] if d.code.has_body]
        if len(self._candidates) > _REMEMBERED:
            self._candidates.clear()
        new = [code for code in dict.fromkeys(d.code for _, d in functions) if code not in self._candidates]
        self._candidates.update(zip(new, self._sieve.candidates(new), strict=True))
        found = []
        for top, definition in functions:
            contract = None if top is definition else top
            for bug, pattern in self._candidates[definition.code]:
                homes = _arguments(pattern, "within")
                if homes and not _is_within(homes, contract, definition, origins):
                    continue
                if (lines := self._match(pattern, definition.code, bool(homes))) is not None:
                    found.append(Suspect(bug, pattern, contract, definition, lines))
        return found


def _arguments(pattern: Pattern, condition: str) -> set[str]:
    return {text.partition(":")[2] for text in pattern.conditions if text.startswith(f"{condition}:")}


def _known_as(contract: Definition | None, origins: Origins) -> set[str]:
    """A contract's own name and its original's."""
    origin = origins.get(contract) if contract else None
    names = (contract.name if contract else None, origin.name if origin else None)
    return {name.removesuffix("Upgradeable") for name in names if name} | {name for name in names if name}


def _is_within(homes: set[str], contract: Definition | None, definition: Definition, origins: Origins) -> bool:
    if homes & _known_as(contract, origins):
        return True
    origin = origins.get(definition)
    is_pasted = origin is not None and origin.match == "exact"
    return is_pasted and origin is not None and (origin.contract or "").removesuffix("Upgradeable") in homes


def findings(
    program: Program, suspects: dict[str, list[Suspect]], origins_of: Callable[[str], Origins]
) -> Iterator[Finding]:
    """The findings among each file's suspects. A function gets one for each bug."""
    in_reach: set[Definition] | None = None
    for file, listed in suspects.items():
        applying = {(s.bug, s.definition): s for s in listed if _has_company(s, program, origins_of)}
        for (bug, definition), suspect in applying.items():
            in_reach = reached(program) if in_reach is None else in_reach
            yield Finding(
                id=bug.id,
                aliases=tuple(bug.aliases),
                severity=bug.severity,
                file=file,
                contract=definition.contract,
                name=definition.name,
                line=definition.line,
                end_line=definition.end_line,
                lines=tuple(definition.line + line for line in suspect.lines),
                used=definition in in_reach or any(unit.damage for unit in program.units.values()),
                package=bug.package,
                title=bug.title,
                cause=bug.cause,
                fix=bug.fix,
                link=bug.link,
            )


def _has_company(suspect: Suspect, program: Program, origins_of: Callable[[str], Origins]) -> bool:
    """For `alongside:Name`: whether some contract inherits both the suspect's contract and that one."""
    wanted = _arguments(suspect.pattern, "alongside")
    if not wanted:
        return True
    for view, contract in program.contracts():
        lineage = view.lineage(contract)
        if suspect.contract in lineage:
            names = {base.removesuffix("Upgradeable") for heir in lineage for base in heir.bases}
            if wanted & names.union(*(_known_as(heir, origins_of(program.file_of[heir])) for heir in lineage)):
                return True
    return False
