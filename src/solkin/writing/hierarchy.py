"""Which contracts inherit from which, and so which NatSpec an override gets without any of its own."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from solkin.inputs.sources import Source
from solkin.solidity.code import CONTRACT_KINDS
from solkin.solidity.definitions import Definition, Unit
from solkin.solidity.program import Program
from solkin.solidity.signatures import signature

_INHERITDOC_SINCE = (6, 12)
# Before this, a child that renames a return value, or gives it with a getter, crashes the compiler on `@return`.
_RETURNS_SAFE_SINCE = (8, 3)
_OVERRIDE_KEYWORD_SINCE = (6, 0)
_INTERFACE_NAME = re.compile(r"I[A-Z]\w*[a-z0-9]")


@dataclass(slots=True, eq=False)
class File:
    source: Source
    unit: Unit
    imports: list[str]


class Inheritance(NamedTuple):
    """How a function without NatSpec stands to that of its bases."""

    reason: str
    base: str | None = None
    """The contract to name in `@inheritdoc`, if the compiler passes nothing on without it and will accept it."""


class Hierarchy:
    def __init__(self, files: Iterable[File]) -> None:
        self._files = {file.source.name: file for file in files}
        named = self._files.items()
        self._program = Program({name: f.unit for name, f in named}, {name: f.imports for name, f in named})
        self._file_of = {top: self._files[name] for top, name in self._program.file_of.items()}
        self._owner = {member: top for top in self._file_of for member in top.members}
        self._lines: dict[Definition, tuple[list[Definition], list[str]]] = {}
        self._functions = cache(_functions_by_name)
        self._heirs = cache(self._find_heirs)

    def lineage(self, definition: Definition) -> list[Definition]:
        """The contract of a member and then its ancestors, each before its own bases. Empty at file level."""
        return self.line(self._owner[definition]) if definition in self._owner else []

    def line(self, contract: Definition) -> list[Definition]:
        """A contract and then its ancestors."""
        return self._line(contract)[0]

    def named(self, name: str, seen_from: Definition) -> list[Definition]:
        """The file-level definitions that a name can mean in the file of `seen_from`, the likeliest first."""
        file = self._file_of[self._owner.get(seen_from, seen_from)]
        found = self._program.view(file.source.name).named.get(name, [])
        originals = {there for directive in file.unit.imports for here, there in directive.aliases if here == name}
        return [top for top in found if top.name in originals and self._file_of[top] is not file] or found

    def implementations(self, function: Definition) -> list[Definition]:
        """The functions with a body that override it in the project."""
        heirs = self._heirs().get(self._owner[function], ()) if function in self._owner else ()
        return [child for heir in heirs for child in self._declared(heir, function) if child.has_body]

    def inheritance(self, function: Definition, is_documented: Callable[[Definition], bool]) -> Inheritance | None:
        """None if the function has no inherited NatSpec to lose."""
        contract = self._owner.get(function)
        if function.kind != "function" or not contract:
            return None
        line, unknown = self._line(contract)
        overridden = [found for base in line[1:] for found in self._declared(base, function)]
        compiler = self._file_of[contract].unit.compiler or (0, 0)
        documented = next(filter(is_documented, overridden), None)
        if not documented:
            # An interface can be implemented without the word `override`.
            implements = compiler >= _OVERRIDE_KEYWORD_SINCE and any(map(_INTERFACE_NAME.match, unknown))
            exposed = signature(function.code).visibility in ("public", "external")
            if unknown and (signature(function.code).overrides or (implements and exposed)):
                return Inheritance(f"it may inherit NatSpec from {unknown[0]}, which was not found")
            return None
        base = self._owner[documented]
        hidden = {ancestor for found in overridden for ancestor in self.lineage(found)[1:]}
        nearest = [found for found in overridden if self._owner[found] not in hidden]
        own, theirs = signature(function.code), signature(documented.code)
        passes_on = len(nearest) == 1 and own.parameters == signature(nearest[0].code).parameters
        may_name = (
            compiler >= _INHERITDOC_SINCE
            and (compiler >= _RETURNS_SAFE_SINCE or own.returns == theirs.returns)
            and self._is_named_plainly(base, contract)
        )
        return Inheritance(f"it inherits the NatSpec of {base.name}", base.name if may_name and not passes_on else None)

    def may_describe_returns(self, function: Definition) -> bool:
        contract = self._owner.get(function)
        if not contract or (self._file_of[contract].unit.compiler or (0, 0)) >= _RETURNS_SAFE_SINCE:
            return True
        returns = signature(function.code).returns
        for heir in self._heirs().get(contract, ()):
            if any(signature(child.code).returns != returns for child in self._declared(heir, function)):
                return False
            if len(returns) > 1 and any(m.kind == "state_variable" and m.name == function.name for m in heir.members):
                return False
        return True

    def base_names(self, member: Definition) -> set[str] | None:
        """Every name that `@inheritdoc` could rightly give; None if some base was not found."""
        contract = self._owner.get(member)
        if not contract:
            return set()
        line, unknown = self._line(contract)
        names = {base.name or "" for base in line[1:] if self._declared(base, member)}
        aliases = (alias for file in self._files.values() for found in file.unit.imports for alias in found.aliases)
        return None if unknown else names | {here for here, there in aliases if there in names}

    def _declared(self, contract: Definition, function: Definition) -> list[Definition]:
        types = _types(function)
        return [found for found in self._functions(contract).get(function.name, ()) if _types(found) == types]

    def _is_named_plainly(self, base: Definition, contract: Definition) -> bool:
        """Whether the base's own name is sure to mean it in the contract's file."""
        file = self._file_of[contract]
        if self._contract(base.name or "", contract) is not base:
            return False
        return self._file_of[base] is file or (base.name in contract.bases and "." not in contract.code.tokens)

    def _line(self, contract: Definition) -> tuple[list[Definition], list[str]]:
        """Its lineage, and the names of the bases that were not found."""
        pending = [(contract, False)]
        while pending:
            current, expanded = pending.pop()
            visible = {name: base for name in current.bases if (base := self._contract(name, current))}
            bases = list(visible.values())
            if expanded:
                lines = [self._lines[base] for base in bases]
                oldest_first = dict.fromkeys(ancestor for line, _ in lines for ancestor in reversed(line))
                oldest_first.pop(current, None)
                unknown = [name for name in current.bases if name not in visible]
                unknown += [name for _, names in lines for name in names]
                self._lines[current] = ([current, *reversed(oldest_first)], list(dict.fromkeys(unknown)))
            elif current not in self._lines:
                self._lines[current] = ([current], [])  # what a cycle will see
                pending += [(current, True), *((base, False) for base in bases)]
        return self._lines[contract]

    def _contract(self, name: str, seen_from: Definition) -> Definition | None:
        return next((top for top in self.named(name, seen_from) if top.kind in CONTRACT_KINDS), None)

    def _find_heirs(self) -> dict[Definition, list[Definition]]:
        heirs: dict[Definition, list[Definition]] = {}
        for contract in self._file_of:
            for ancestor in self._line(contract)[0][1:]:
                heirs.setdefault(ancestor, []).append(contract)
        return heirs


def _functions_by_name(contract: Definition) -> dict[str | None, list[Definition]]:
    found: dict[str | None, list[Definition]] = {}
    for member in contract.members:
        if member.kind in ("function", "modifier", "fallback", "receive"):
            found.setdefault(member.name, []).append(member)
    return found


def _types(function: Definition) -> list[str]:
    """`I.Order` and `Order` are one type."""
    return [parameter.type.rpartition(".")[2] for parameter in signature(function.code).parameters]
