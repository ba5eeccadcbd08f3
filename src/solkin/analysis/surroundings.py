"""What a file and its imports declare, which decides what the names in a copied function mean."""

from collections.abc import Iterator
from functools import cached_property

from solkin.analysis.pairing import Match
from solkin.solidity.builtins import GLOBALS
from solkin.solidity.code import Code
from solkin.solidity.definitions import Definition, Group, Unit
from solkin.solidity.program import View
from solkin.solidity.words import MEMBER, OUTER, bare


def declared_names(code: Code) -> list[str]:
    """The names that a definition declares, as words: its own, and a struct's fields or an enum's values."""
    if code.kind == "enum":
        return code.names
    own = [OUTER + code.name] if code.name else []
    if code.kind == "struct":
        return own + [word for word, following in zip(code.words, code.words[1:], strict=False) if following == ";"]
    return own


def counterparts(match: Match, codes: list[Code]) -> Iterator[tuple[str, str]]:
    """(upstream's name, the copy's name) for each name that a paired definition declares."""
    for position, form in match.pairs.items():
        code = codes[position]
        if form.name and code.name:
            yield OUTER + form.name, OUTER + code.name
        if code.kind in ("struct", "enum") and form.shape == code.shape:
            declared = declared_names(code)
            yield from (pair for pair in zip(form.names, code.names, strict=True) if pair[1] in declared)


class Surroundings:
    def __init__(self, groups: list[tuple[Group, list[Match]]], units: list[Unit]) -> None:
        """`units` are the file and then its imports, and `groups` all of theirs."""
        self._groups = groups
        self._units = units
        self.questions = 0
        """Grows whenever a verdict rests on the names declared here."""

    def declarations(self, contract: str | None, name: str) -> list[str | None]:
        """For each definition that a name may mean inside a contract, its name in the library that it is a copy of."""
        self.questions += 1
        visible = {None, *(base.name for base in self._lineage(contract))}
        declared = self._declared.get(bare(name), ())
        return [original for owner, original in declared if owner in visible or name.startswith(MEMBER)]

    def inherits(self, contract: str | None, name: str) -> bool:
        """Whether a base of the contract declares a function of this name."""
        self.questions += 1
        bases = (base for base in self._lineage(contract) if base.name != contract)
        return any(member.name == bare(name) and member.has_body for base in bases for member in base.members)

    def shadowed(self, contract: str | None) -> set[str]:
        """The built-in names that mean something else inside a contract."""
        if not self.shadows:
            return set()
        visible = [None, *(base.name for base in self._lineage(contract))]
        return {name for owner, name in self.shadows if owner in visible}

    @cached_property
    def shadows(self) -> list[tuple[str | None, str]]:
        """(contract, name) for each declaration of a built-in's name, unless a library itself made it."""
        aliases = (alias for directive in self._units[0].imports for alias, _ in directive.aliases)
        found: list[tuple[str | None, str]] = [(None, alias) for alias in aliases if alias in GLOBALS]
        for group, matches in self._groups:
            for position, definition in enumerate(group.definitions):
                if definition.name in GLOBALS and definition.name:
                    forms = (match.pairs.get(position) for match in matches)
                    if not any(form and form.shape == definition.code.shape for form in forms):
                        found.append((definition.contract, definition.name))
        return found

    def _lineage(self, contract: str | None) -> list[Definition]:
        return [base for own in self._view.contracts(contract) for base in self._view.lineage(own)]

    @cached_property
    def _view(self) -> View:
        return View(self._units)

    @cached_property
    def _declared(self) -> dict[str, list[tuple[str | None, str | None]]]:
        """For each name: the contracts that declare it, and what it is called upstream."""
        declared: dict[str, list[tuple[str | None, str | None]]] = {}
        for group, matches in self._groups:
            forms = {position: form for match in matches for position, form in match.pairs.items()}
            for position, definition in enumerate(group.definitions):
                code, form = definition.code, forms.get(position)
                if code.name:
                    declared.setdefault(code.name, []).append((definition.contract, form.name if form else None))
        return declared
