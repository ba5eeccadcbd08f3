"""Which definitions an entry point can reach, by name. Wherever a name is ambiguous, everything it may mean counts."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from solkin.lazy import lazy
from solkin.solidity.code import Code
from solkin.solidity.definitions import Definition
from solkin.solidity.program import Program, View
from solkin.solidity.signatures import signature
from solkin.solidity.tokens import NAME_START

_MOST_ROUNDS = 12
# Looking for this many names in a text is quicker than cutting it into tokens.
_FEW_NAMES = 30


class _Mention(NamedTuple):
    name: str
    receiver: str | None
    """The token before the dot, if there is one."""
    arguments: int | None
    """None where it is not plainly called."""


@lru_cache(maxsize=10_000)
def _mentions(code: Code) -> frozenset[_Mention]:
    tokens = [*code.tokens, "", ""]
    commas: dict[int, int] = {}
    opened: list[int] = []
    for i, token in enumerate(tokens):
        if token in ("(", "[", "{"):
            opened.append(i)
            commas[i] = 0
        elif opened and token == ",":
            commas[opened[-1]] += 1
        elif opened and token in (")", "]", "}"):
            opened.pop()

    def arguments(i: int) -> int | None:
        if tokens[i] != "(" or tokens[i + 1] == "{":
            return None
        return 0 if tokens[i + 1] == ")" else commas[i] + 1

    first = 2 if code.has_body and code.name else 0
    return frozenset(
        _Mention(token, tokens[i - 2] if tokens[i - 1] == "." else None, arguments(i + 1))
        for i, token in enumerate(tokens[first:-2], first)
        if token[0] in NAME_START
    )


def in_use(program: Program, functions: set[Definition]) -> set[Definition]:
    """Those of `functions` that an entry point of a deployable contract can reach."""
    if not functions or any(unit.damage for unit in program.units.values()):
        return functions
    found: set[Definition] = set()
    for contract, view in program.deployables.items():  # most are entry points themselves
        found |= functions.intersection(_Walk(view, contract, functions).entries())
    if not (rest := functions - found):
        return found
    leads = _leading_to(program, rest)
    for contract, view in program.deployables.items():
        if not functions <= found and any(
            d in leads for owner in view.lineage(contract) for d in (owner, *owner.members)
        ):
            walk = _Walk(view, contract, leads)
            found |= walk.run(list(walk.entries()))
    for file, unit in program.units.items():
        if members := [d for d in unit.definitions if _is_bare_member(d)]:  # a snippet, whose contract is unknown
            found |= _Walk(program.view(file), None, leads).run(members)
    return functions & found


def called_from(view: View, contract: Definition, functions: list[Definition]) -> set[Definition]:
    """`functions`, and all that they can reach in a contract."""
    return _Walk(view, contract, None).run(functions)


def _leading_to(program: Program, functions: set[Definition]) -> set[Definition]:
    """Whatever names one of `functions`, or names what does. Nothing else can lie on a path to them."""
    rest = {d for unit in program.units.values() for top in unit.definitions for d in (top, *top.members)}
    rest = {d for d in rest if d.has_body or d.kind in ("state_variable", "contract")} - functions
    leads, fresh = set(functions), functions
    seen: set[str | None] = {None}
    for _ in range(_MOST_ROUNDS):
        names = {definition.name for definition in fresh} - seen
        if not names:
            return leads
        seen |= names
        needles = [name.encode("latin-1") for name in names if name] if len(names) <= _FEW_NAMES else [b""]
        near = {definition for needle in needles for definition in rest if definition.code.text.find(needle) >= 0}
        fresh = {definition for definition in near if not names.isdisjoint(definition.code.tokens)}
        rest -= fresh
        leads |= fresh
    return leads | rest  # each round looks at everything, so a very deep search is not worth narrowing


def _is_bare_member(definition: Definition) -> bool:
    return definition.has_body and (definition.kind != "function" or signature(definition.code).visibility is not None)


class _Walk:
    """The calls of one deployed contract."""

    def __init__(self, view: View, contract: Definition | None, among: set[Definition] | None) -> None:
        self.view = view
        self._contract = contract
        self._among = among
        self._lineage = view.lineage(contract) if contract else []

    @lazy
    def _members(self) -> dict[str | None, list[tuple[Definition, Definition]]]:
        members: dict[str | None, list[tuple[Definition, Definition]]] = {}
        for owner in self._lineage:
            for member in owner.members:
                if member.code.has_body:
                    members.setdefault(member.name, []).append((owner, member))
        return members

    def run(self, entries: list[Definition]) -> set[Definition]:
        found = set(entries)
        pending = list(found)
        while pending:
            caller = pending.pop()
            for mention in _mentions(caller.code) if self._among is None or caller in self._among else ():
                if mention.name in self._members or mention.name in self.view.callable_names:
                    fresh = set(self._targets(caller, mention)) - found
                    found |= fresh
                    pending += fresh
        return found

    def entries(self) -> Iterator[Definition]:
        # A base that is not at hand may call anything that the contract overrides.
        is_open = self._contract is not None and self.view.lacks_bases(self._contract)
        marks_overrides = (self.view.units[0].compiler or (8, 0)) >= (6, 0)
        for owner in self._lineage:
            yield owner
            for member in owner.members:
                if member.kind in ("state_variable", "constructor", "fallback", "receive"):
                    yield member
                elif (self._among is None or member in self._among) and member.has_body:
                    header = signature(member.code)
                    is_public = member.kind == "function" and header.visibility not in ("internal", "private")
                    is_hook = is_open and (header.overrides or not marks_overrides)
                    if (is_public or is_hook) and not self._is_overridden(owner, member):
                        yield member

    def _is_overridden(self, owner: Definition, member: Definition) -> bool:
        return signature(member.code).visibility != "private" and any(
            heir.name != owner.name
            and owner in self.view.lineage(heir)
            and parameter_types(rival) == parameter_types(member)
            for heir, rival in self._members[member.name]
        )

    def _targets(self, caller: Definition, mention: _Mention) -> Iterator[Definition]:
        name, receiver, count = mention
        inherited = self._members.get(name, ())
        free = [definition for definition in self.view.named.get(name, ()) if definition.has_body]
        if receiver is None:
            home = self._in_libraries(self.view.contracts(caller.contract), name)
            is_inside = any(owner.name == caller.contract or owner is caller for owner in self._lineage)
            visible = [member for owner, member in inherited if is_inside and not self._is_overridden(owner, member)]
            yield from _fitting([*home, *visible, *free], count)
        elif receiver == "super":
            yield from _fitting([member for _, member in inherited], count)
        elif owners := self.view.contracts(receiver):
            named = [member for owner, member in inherited if any(owner in self.view.lineage(o) for o in owners)]
            yield from _fitting([*self._in_libraries(owners, name), *named], count)
        else:  # bound by `using`, which passes the receiver first, or behind the name of an imported file
            bound = [*self._in_libraries(self.view.bound_libraries, name), *free]
            yield from _fitting(bound, None if count is None else count + 1)
            yield from _fitting(free, count)

    @staticmethod
    def _in_libraries(contracts: list[Definition], name: str) -> list[Definition]:
        libraries = (contract for contract in contracts if contract.kind == "library")
        return [
            member for library in libraries for member in library.members if member.name == name and member.has_body
        ]


def _fitting(definitions: list[Definition], arguments: int | None) -> list[Definition]:
    return [d for d in definitions if arguments is None or len(parameter_types(d)) == arguments]


def parameter_types(definition: Definition) -> list[str]:
    return [parameter.type for parameter in signature(definition.code).parameters]
