"""The named conditions that say where a bug's code really is a bug. `!` before one turns it around.

Of the function and its file:

    named:a|b/2     its name fits a glob (`{contract}` is its contract's, in any case); `/2` or `/address,bool` says
                    how many parameters it has, or which
    within:A|B      its contract has that name, or is a copy of a library's that has
    wrapping        arithmetic wraps there: the pragmas point to a compiler before 0.8, or the flaw is in `unchecked`
    constructed     its contract has a constructor
    public          it is public or external
    returns:bool    it returns just that type

Of some contract that is or inherits the function's:

    token           it can be deployed, and has ERC-20's `transfer` and `balanceOf`
    alongside:A|B   it also inherits that contract
    lacks:a|b       it has no such public member, and no base is missing; the finding points at it
    open            anyone can call the function
    restricted      the function is public, but checks who calls it
    silent:E        the function does something, and nothing that it calls emits that event
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from itertools import pairwise

from solkin.analysis.kinship import Kinship
from solkin.bugs.reach import called_from, parameter_types
from solkin.solidity.code import Code
from solkin.solidity.definitions import Definition, Unit
from solkin.solidity.program import View
from solkin.solidity.signatures import signature

_TOKEN_NAME = re.compile(r"token|coin|[a-z](?:20|223|777)(?!\d)", re.I)
_TOKEN_MEMBERS = frozenset({"allowance", "approve", "balanceOf", "balances", "totalSupply", "transferFrom"})
_CALLER = re.compile(r"msg sender|tx origin|@_msgSender")
# Of a statement's kind and words, with `$` for the caller.
_CALLER_TEST = re.compile(
    r"[=!]= \$|\$ [=!]= (?!false|0)"  # a comparison with it
    r"|^(?:check (?:require|assert|if !)|if if)(?: [@#]\S+){1,3} \$(?: [^ <>=]+){0,2}$"  # a lookup that must succeed
    r"|^call @_?(?:only|check|require)"  # a helper that checks
)


@dataclass(frozen=True)
class Site:
    """A function in its file."""

    unit: Unit
    contract: Definition | None
    function: Definition
    kinship: Kinship
    company: Sequence[Unit]
    """The files that it is compiled with."""


@dataclass(frozen=True)
class Heir:
    """A contract that has the function."""

    view: View
    contract: Definition
    is_deployable: bool
    kinship: Callable[[Definition], Kinship]
    """That of the file which a contract is in."""

    @property
    def members(self) -> dict[str | None, list[Definition]]:
        return self.view.members(self.contract)


@dataclass(frozen=True)
class Condition:
    name: str
    choices: tuple[str, ...] = ()
    is_wanted: bool = True

    @classmethod
    def parse(cls, text: str) -> "Condition":
        name, _, choices = text.removeprefix("!").partition(":")
        if name not in _OF_SITE and name not in _OF_HEIR:
            raise ValueError(f"unknown condition {text!r}")
        return cls(name, tuple(filter(None, choices.split("|"))), not text.startswith("!"))

    def __str__(self) -> str:
        return "!" * (not self.is_wanted) + ":".join(filter(None, (self.name, "|".join(self.choices))))

    @property
    def needs_heir(self) -> bool:
        return self.name in _OF_HEIR

    def holds_at(self, site: Site) -> bool:
        return self.needs_heir or _OF_SITE[self.name](site, self.choices) == self.is_wanted

    def may_hold_at(self, site: Site) -> bool:
        """Leaves out what is slow to find out."""
        if self.name == "within":
            return not self.is_wanted or _within(site, self.choices, surely=False)
        return self.holds_at(site)

    def holds_in(self, heir: Heir, site: Site) -> bool:
        return not self.needs_heir or _OF_HEIR[self.name](heir, site.function, self.choices) == self.is_wanted


def label(code: Code) -> str:
    """What `named` looks at: the name, or `(constructor)`, `(fallback)` or `(receive)`."""
    return code.name if code.name and code.kind != "constructor" else f"({code.kind})"


def _named(site: Site, choices: tuple[str, ...]) -> bool:
    code = site.function.code
    for glob, _, wanted in (choice.partition("/") for choice in choices):
        is_own = glob == "{contract}" and label(code).lower() == (site.function.contract or "").lower()
        if is_own or fnmatchcase(label(code), glob):
            types = parameter_types(site.function)
            if wanted in ("", str(len(types)), ",".join(types)):
                return True
    return False


@cache
def _spellings(names: tuple[str, ...]) -> frozenset[str]:
    return frozenset([*names, *(f"{name}Upgradeable" for name in names)])


def _within(site: Site, choices: tuple[str, ...], surely: bool = True) -> bool:
    names, is_from = _spellings(choices), site.kinship.is_from if surely else site.kinship.may_be_from
    if site.contract and (site.contract.name in names or is_from(site.contract, names)):
        return True
    return is_from(site.function, names)


def _may_wrap(site: Site, _: tuple[str, ...]) -> bool:
    return wraps_everywhere(site) or b"unchecked" in site.function.code.text


def wraps_everywhere(site: Site) -> bool:
    """Whether the compiler is likely older than 0.8. A pragma that ends at 0.9 was written for 0.8."""
    units = (site.unit, *site.company)
    ceilings = [unit.ceiling for unit in units if unit.ceiling]
    if min(ceilings, default=0) > 8 or any((unit.compiler or (0, 0)) >= (8, 0) for unit in units):
        return False
    return not site.unit.has_unchecked()


def _returns(site: Site, choices: tuple[str, ...]) -> bool:
    return ",".join(parameter.type for parameter in signature(site.function.code).returns) in choices


def _is_public(member: Definition) -> bool:
    if member.kind == "state_variable":
        return "public" in member.code.tokens
    is_function = member.has_body and member.kind != "modifier"
    return is_function and signature(member.code).visibility not in ("internal", "private")


def _token(heir: Heir, _function: Definition, _: tuple[str, ...]) -> bool:
    members = heir.members
    transfers = (m for m in members.get("transfer", ()) if m.has_body and parameter_types(m) == ["address", "uint256"])
    if not heir.is_deployable or heir.contract.kind != "contract" or not any(map(_is_public, transfers)):
        return False
    if "safeTransferFrom" in members and "allowance" not in members:  # an ERC-721 or ERC-1155 token
        return False
    if heir.view.lacks_bases(heir.contract):  # one of those may have `balanceOf`
        names = (name for own in heir.view.lineage(heir.contract) for name in (own.name or "", *own.bases))
        return any(map(_TOKEN_NAME.search, names)) or not _TOKEN_MEMBERS.isdisjoint(members)
    # Before 0.6 only a function without a body shows that a contract is abstract.
    is_abstract = any(all(m.kind == "function" and not m.has_body for m in same) for same in members.values())
    return not is_abstract and any(map(_is_public, members.get("balanceOf", ())))


def _alongside(heir: Heir, _function: Definition, choices: tuple[str, ...]) -> bool:
    names, lineage = _spellings(choices), heir.view.lineage(heir.contract)
    is_named = any(contract.name in names or not names.isdisjoint(contract.bases) for contract in lineage)
    return is_named or any(heir.kinship(contract).is_from(contract, names) for contract in lineage)


def _lacks(heir: Heir, _function: Definition, choices: tuple[str, ...]) -> bool:
    has = any(_is_public(member) for name in choices for member in heir.members.get(name, ()))
    return not has and not heir.view.lacks_bases(heir.contract)


def _checks_caller(heir: Heir, function: Definition) -> bool:
    """A modifier is taken to if it so much as mentions the caller, or is not at hand."""
    header = signature(function.code)
    modifiers = [[m for m in heir.members.get(name, ()) if m.kind == "modifier"] for name in header.modifiers]
    reached = called_from(heir.view, heir.contract, [body for bodies in modifiers for body in bodies])
    mentioned = {*function.code.tokens[: header.body], *(token for d in reached for token in d.code.tokens)}
    if not all(modifiers) or (modifiers and mentioned & {"sender", "origin", "_msgSender"}):
        return True
    tests = (" ".join((s.kind, *s.words)) for s in function.code.statements if s.kind in ("check", "if", "call"))
    return any(_CALLER_TEST.search(_CALLER.sub("$", test)) for test in tests)


def _silent(heir: Heir, function: Definition, choices: tuple[str, ...]) -> bool:
    def emits(definition: Definition) -> bool:
        return definition.has_body and not set(choices).isdisjoint(definition.code.tokens)

    if emits(function) or any(map(emits, reached := called_from(heir.view, heir.contract, [function]))):
        return False
    stores = any(s.kind == "assignment" and s.words[0][0] == "@" for d in reached for s in d.code.statements)
    # Another contract that it calls may call back to have the event emitted.
    calls_out = any(a == "." and b == "(" for d in reached for (a, _), (_, b) in pairwise(pairwise(d.code.tokens)))
    elsewhere = any(emits(member) for same in heir.members.values() for member in same)
    return stores and not (calls_out and elsewhere) and not heir.view.lacks_bases(heir.contract)


_OF_SITE: dict[str, Callable[[Site, tuple[str, ...]], bool]] = {
    "named": _named,
    "within": _within,
    "wrapping": _may_wrap,
    "constructed": lambda site, _: any(m.kind == "constructor" for m in (site.contract or site.function).members),
    "public": lambda site, _: _is_public(site.function),
    "returns": _returns,
}
_OF_HEIR: dict[str, Callable[[Heir, Definition, tuple[str, ...]], bool]] = {
    "token": _token,
    "alongside": _alongside,
    "lacks": _lacks,
    "open": lambda heir, function, _: _is_public(function) and not _checks_caller(heir, function),
    "restricted": lambda heir, function, _: _is_public(function) and _checks_caller(heir, function),
    "silent": _silent,
}
