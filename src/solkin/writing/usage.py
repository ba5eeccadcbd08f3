"""What the rest of a project shows of a definition without a body: who emits, throws, implements or calls it."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from solkin.solidity.definitions import Definition
from solkin.solidity.signatures import signature
from solkin.solidity.words import OUTER
from solkin.writing.evidence import Evidence
from solkin.writing.expressions import Call, Tokens, calls, enclosed, is_caller, listed, spelled, uncast
from solkin.writing.facts import facts, plain_summary
from solkin.writing.hierarchy import File, Hierarchy
from solkin.writing.steps import Step, steps

_QUALIFIERS = frozenset({"public", "private", "internal", "immutable", "constant", "override"})


class Site(NamedTuple):
    member: Definition
    call: Call
    before: Step | None


class Usage:
    def __init__(self, files: Iterable[File], hierarchy: Hierarchy, evidence: Callable[[Definition], Evidence]) -> None:
        self._files, self._hierarchy, self._evidence = list(files), hierarchy, evidence

    def facts(self, definition: Definition) -> list[str]:
        if definition.has_body:
            return []
        if definition.kind == "function" and (implementations := self._hierarchy.implementations(definition)):
            return self._implemented(implementations)
        sites = list(self._sites(definition))
        if not sites:
            return []
        places = listed(_place(site.member, definition) for site in sites)
        if definition.kind == "error":
            return [f"Thrown by {places}{_condition(sites)}"]
        return [f"{'Emitted' if definition.kind == 'event' else 'Called'} by {places}"]

    def is_always_caller(self, definition: Definition, parameter: str) -> bool:
        """Whether the project gives an event or error the caller for this parameter, wherever it raises it."""
        position = [name for _, name in signature(definition.code).parameters].index(parameter)
        sites = list(self._sites(definition)) if definition.kind in ("event", "error") else []
        return bool(sites) and all(is_caller(site.call.arguments[position]) for site in sites)

    def _implemented(self, implementations: list[Definition]) -> list[str]:
        where = listed(function.contract or "" for function in implementations)
        if len(implementations) > 1:
            return [f"Implemented in {where}"]
        evidence = self._evidence(implementations[0])
        found = [summary] if (summary := plain_summary(evidence)) else facts(evidence, alone=True)
        return [
            f"In {where}: {'; '.join(fact[0].lower() + fact[1:] for fact in found)}"
            if found
            else f"Implemented in {where}"
        ]

    def _sites(self, definition: Definition) -> Iterator[Site]:
        count = len(signature(definition.code).parameters)
        for member in self._users.get(definition.name or "", ()):
            body = steps(member.code)
            for before, step in zip([None, *body], body, strict=False):
                for call in calls(step.tokens) if definition.name in step.tokens else ():
                    is_alike = call.name == definition.name and len(call.arguments) == count
                    if is_alike and self._means(call, member, definition):
                        yield Site(member, call, before if step.kind == "revert" else None)

    def _means(self, call: Call, member: Definition, definition: Definition) -> bool:
        """Whether a call of this name, in this member, is one of the definition."""
        hierarchy = self._hierarchy
        if not call.receiver:
            candidates = [
                *(m for top in hierarchy.lineage(member) for m in top.members),
                *hierarchy.named(call.name, member),
            ]
        else:
            owners = hierarchy.named(self._type_of(call.receiver, member) or "", member)[:1]
            candidates = [m for owner in owners for top in hierarchy.line(owner) for m in top.members]
        alike = (m for m in candidates if m.name == call.name and m.kind == definition.kind)
        fitting = [m for m in alike if len(signature(m.code).parameters) == len(call.arguments)]
        overloads = {tuple(kind for kind, _ in signature(m.code).parameters) for m in fitting}
        return fitting[:1] == [definition] and len(overloads) == 1

    def _type_of(self, receiver: Tokens, member: Definition) -> str | None:
        """The contract that it is converted to, is declared as, or names."""
        if len(receiver) > 1:
            return (
                receiver[0]
                if receiver[1] == "("
                and len(enclosed(receiver, 1)) == len(receiver) - 3
                and uncast(receiver) != receiver
                else None
            )
        name = receiver[0]
        is_outer = f"{OUTER}{name}" in member.code.words
        holder = self._evidence(member).scope.variables.get(name) if is_outer else member.code
        if not holder:
            return name
        tokens = [token for token in holder.tokens if token not in _QUALIFIERS]
        return tokens[tokens.index(name) - 1] if name in tokens else None

    @cached_property
    def _users(self) -> dict[str, list[Definition]]:
        """For each name, the definitions whose body calls something by it."""
        users: dict[str, list[Definition]] = {}
        for member in (member for file in self._files for member in file.unit.walk() if member.has_body):
            body = member.code.tokens[signature(member.code).body :]
            for name in {name for name, after in pairwise(body) if after in "({"}:
                users.setdefault(name, []).append(member)
        return users


def _place(member: Definition, seen_from: Definition) -> str:
    name = member.name or member.kind
    return f"{member.contract}.{name}" if member.contract not in (None, seen_from.contract) else name


def _condition(sites: list[Site]) -> str:
    """The one `if` under which an error is thrown everywhere."""
    tests = (site.before.tokens if site.before and site.before.kind == "check" else [] for site in sites)
    first, *others = {spelled(enclosed(tokens, 1)) if tokens[:2] == ["if", "("] else None for tokens in tests}
    return f" when `{first}`" if first and not others else ""
