"""Files with their imports: which contracts each can see, and what those inherit."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

from solkin.solidity.code import CONTRACT_KINDS
from solkin.solidity.definitions import Definition, Unit

Node = TypeVar("Node")


def closure(starts: Iterable[Node], edges: Mapping[Node, list[Node]]) -> list[Node]:
    """`starts`, and everything that `edges` lead to from them."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for name in found:
        fresh = [target for target in dict.fromkeys(edges.get(name, ())) if target not in seen]
        found += fresh
        seen.update(fresh)
    return found


def reversed_edges(edges: Mapping[Node, list[Node]]) -> dict[Node, list[Node]]:
    sources: dict[Node, list[Node]] = {}
    for source, targets in edges.items():
        for target in targets:
            sources.setdefault(target, []).append(source)
    return sources


def components(edges: Mapping[Node, list[Node]]) -> list[list[Node]]:
    """The nodes that edges connect in either direction, each set in the order of `edges`, which must have them all."""
    sources = reversed_edges(edges)
    both = {node: [*targets, *sources.get(node, ())] for node, targets in edges.items()}
    first: dict[Node, Node] = {}
    found: dict[Node, list[Node]] = {}
    for node in edges:
        if node not in first:
            first |= dict.fromkeys(closure([node], both), node)
        found.setdefault(first[node], []).append(node)
    return list(found.values())


class View:
    """What one file sees: its own file-level definitions and those of its imports, by name."""

    def __init__(self, units: list[Unit]) -> None:
        self.units = units
        self.named: dict[str | None, list[Definition]] = {}
        for unit in units:
            for definition in unit.definitions:
                self.named.setdefault(definition.name, []).append(definition)
        for alias, name in (pair for unit in units for directive in unit.imports for pair in directive.aliases):
            self.named[alias] = list(dict.fromkeys([*self.named.get(alias, ()), *self.named.get(name, ())]))
        self._lineages: dict[Definition, list[Definition]] = {}
        self._members: dict[Definition, dict[str | None, list[Definition]]] = {}

    def contracts(self, name: str | None) -> list[Definition]:
        return [definition for definition in self.named.get(name, ()) if definition.kind in CONTRACT_KINDS]

    @cached_property
    def _bases(self) -> dict[Definition, list[Definition]]:
        heirs = (top for unit in self.units for top in unit.definitions if top.bases)
        return {heir: [base for name in heir.bases for base in self.contracts(name)] for heir in heirs}

    def lineage(self, contract: Definition) -> list[Definition]:
        """A contract and all of its bases. Where a name is defined twice, both count."""
        if contract not in self._lineages:
            self._lineages[contract] = closure([contract], self._bases)
        return self._lineages[contract]

    def members(self, contract: Definition) -> dict[str | None, list[Definition]]:
        """Its own and its inherited members, by name."""
        if contract not in self._members:
            members = self._members[contract] = {}
            for owner in self.lineage(contract):
                for member in owner.members:
                    members.setdefault(member.name, []).append(member)
        return self._members[contract]

    @cached_property
    def callable_names(self) -> set[str | None]:
        """The names of file-level functions, and of the members of libraries."""
        tops = [top for unit in self.units for top in unit.definitions]
        members = {member.name for top in tops if top.kind == "library" for member in top.members}
        return members | {name for name, found in self.named.items() if any(top.has_body for top in found)}

    @cached_property
    def bound_libraries(self) -> list[Definition]:
        """The libraries that some `using` directive names."""
        definitions = (d for unit in self.units for top in unit.definitions for d in (top, *top.members))
        names = {token for definition in definitions if definition.kind == "using" for token in definition.code.tokens}
        return [contract for name in names for contract in self.contracts(name)]

    def lacks_bases(self, contract: Definition) -> bool:
        return any(not self.contracts(name) for heir in self.lineage(contract) for name in heir.bases)


class Program:
    def __init__(self, units: Mapping[str, Unit], imports: Mapping[str, list[str]]) -> None:
        self.units = units
        self._imports = imports
        self._views: dict[str, View] = {}

    def view(self, file: str) -> View:
        if file not in self._views:
            self._views[file] = View(
                [self.units[name] for name in closure([file], self._imports) if name in self.units]
            )
        return self._views[file]

    @cached_property
    def contracts(self) -> dict[Definition, View]:
        tops = ((file, top) for file, unit in self.units.items() for top in unit.definitions)
        return {top: self.view(file) for file, top in tops if top.kind in CONTRACT_KINDS}

    @cached_property
    def heirs(self) -> dict[Definition, list[tuple[View, Definition]]]:
        """For each contract, itself and those that inherit it."""
        heirs: dict[Definition, list[tuple[View, Definition]]] = {}
        for contract, view in self.contracts.items():
            for base in view.lineage(contract):
                heirs.setdefault(base, []).append((view, contract))
        return heirs

    @cached_property
    def file_of(self) -> dict[Definition, str]:
        return {top: file for file, unit in self.units.items() for top in unit.definitions}

    @cached_property
    def deployables(self) -> dict[Definition, View]:
        """Libraries, and the concrete contracts that no other concrete one inherits or that are made with `new`."""
        concrete = {c: v for c, v in self.contracts.items() if c.kind != "interface" and c.code.tokens[0] != "abstract"}
        inherited = {base for contract, view in concrete.items() for base in view.lineage(contract)[1:]}
        codes = (member.code for contract in self.contracts for member in contract.members)
        made = {b for code in codes if code.text.find(b"new ") > 0 for a, b in pairwise(code.tokens) if a == "new"}
        return {c: view for c, view in concrete.items() if c not in inherited or c.name in made}
