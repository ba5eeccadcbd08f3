"""What the steps of a trace do: the checks that they make, the state that they write, and what they send and call."""

from collections.abc import Iterator
from typing import NamedTuple

from solkin.solidity.builtins import GLOBALS, KEYWORDS
from solkin.solidity.tokens import NAME_START
from solkin.writing.expressions import (
    ASSIGNMENTS,
    HIDDEN,
    Call,
    Tokens,
    calls,
    enclosed,
    is_operand,
    is_path,
    outermost,
    quoted,
    spelled,
    split,
    uncast,
    unwrapped,
)
from solkin.writing.steps import Step
from solkin.writing.tracing import Trace

_ARITHMETIC = {"+": "add", "add": "add", "+=": "add", "++": "add"} | dict.fromkeys(("-", "sub", "-=", "--"), "sub")
_TRANSFERS, _TRANSFERS_FROM = ("transfer", "safeTransfer"), ("transferFrom", "safeTransferFrom")
_NATIVE_SENDS = ("transfer", "send", "sendValue", "safeTransferETH")


class Write(NamedTuple):
    how: str
    """`set`, `add`, `sub`, `push`, `delete`, or `change` for any other way."""
    target: Tokens
    value: Tokens
    always: bool


class Deed(NamedTuple):
    """A transfer or a call, as a phrase whose verb is in the infinitive."""

    verb: str
    rest: str
    always: bool


class Check(NamedTuple):
    condition: Tokens
    must_hold: bool
    step: Step


class Effects:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.checks: list[Check] = []
        """Those that always run, and that speak of the state as it was when the call began."""
        self.writes: list[Write] = []
        self.deeds: list[Deed] = []
        self.events: list[tuple[str, bool]] = []
        """Each with whether it is always emitted."""
        self.always_reverts = any(step.kind == "revert" and step.always for step in trace.own)
        written: set[str] = set()
        for step, following in zip(trace.steps, [*trace.steps[1:], None], strict=False):
            deeds = [deed for call in calls(step.tokens) if (deed := self._deed(call, step))]
            check = _check(step, following) if step.always and not deeds else None
            is_early = not self.writes and not self.deeds
            if check and (is_early or self._is_timeless(check.condition)):
                self.checks.append(check)
            for write in _writes(step):
                is_stale = not written.isdisjoint(write.value)
                self.writes.append(write._replace(value=[HIDDEN]) if is_stale else write)
                written.add(write.target[0])
            self.deeds += deeds
            if step.event and (step.kind == "emit" or step.event in trace.scope.events):
                self.events.append((step.event, step.always))

    def _is_timeless(self, condition: Tokens) -> bool:
        """Whether nothing that the call has done so far can bear on it."""
        parameters = self.trace.parameters
        names = (
            t for before, t in zip(["", *condition], condition, strict=False) if before != "." and t[0] in NAME_START
        )
        return "balance" not in condition and all(
            n in parameters or n in KEYWORDS or n in ("msg", "block") for n in names
        )

    def _deed(self, call: Call, step: Step) -> Deed | None:
        receiver, name, arguments, options = call
        always = step.always_calls
        if not receiver and name in ("selfdestruct", "suicide"):
            return Deed("call", f"`{name}`", always)
        if not receiver or receiver in (["super"], ["this"]) or (len(receiver) == 1 and receiver[0] in GLOBALS):
            return None
        is_named = receiver[0] in self.trace.scope.variables or receiver[0] in self.trace.parameters
        is_library = len(receiver) == 1 and receiver[0][0].isupper() and not is_named
        subject, *rest = arguments if is_library and arguments else [receiver, *arguments]
        paid = next((part[2:] for part in split(options) if part[:1] == ["value"]), None)
        if name in _NATIVE_SENDS and len(rest) == 1:
            return _payment(subject, rest[0], always and name != "send")
        if name == "call" and paid:
            return _payment(subject, paid, always)
        if name in _TRANSFERS and len(rest) == 2:
            return _transfer(subject, rest[1], {"to": rest[0]}, always)
        if name in _TRANSFERS_FROM and 3 <= len(rest) <= 5:
            return _transfer(subject, rest[2] if len(rest) < 5 else [HIDDEN], {"from": rest[0], "to": rest[1]}, always)
        owner = _owner(receiver)
        is_plain = call.is_all_of(step.tokens[:-1]) and name not in ("push", "pop")
        return Deed("call", f"`{owner}.{name}`", always) if owner and (is_plain or name == "delegatecall") else None


def _owner(receiver: Tokens) -> str | None:
    """What a function is called on; or, if that has no name, the interface that it is converted to."""
    inner = uncast(receiver)
    return spelled(inner) or (receiver[0] if inner != unwrapped(receiver) and receiver[0][0].isupper() else None)


def _payment(payee: Tokens, amount: Tokens, always: bool) -> Deed:
    whole = amount in (["address", "(", "this", ")", ".", "balance"], ["this", ".", "balance"])
    size = quoted(amount)
    what = (
        "the contract's whole native balance" if whole else f"{size} in native currency" if size else "native currency"
    )
    to = quoted(uncast(payee))
    return Deed("send", f"{what} to {to}" if to else what, always)


def _transfer(token: Tokens, amount: Tokens, parties: dict[str, Tokens], always: bool) -> Deed:
    asset, size = quoted(uncast(token)), quoted(amount)
    asset = asset if asset and asset.startswith("`") else None
    what = f"{size} of {asset}" if size and asset else asset or "tokens"
    ends = [f"{side} {who}" for side, party in parties.items() if (who := quoted(uncast(party)))]
    return Deed("transfer", " ".join([what, *ends]), always)


def _check(step: Step, following: Step | None) -> Check | None:
    must_hold = step.tokens[0] in ("require", "assert")
    reverts = step.tokens[0] == "if" and following is not None and following.kind == "revert"
    if step.kind not in ("check", "condition") or step.tokens[1:2] != ["("] or not (must_hold or reverts):
        return None
    condition = unwrapped([*split(enclosed(step.tokens, 1)), [HIDDEN]][0])
    if not must_hold and condition[:1] == ["!"] and is_operand(condition[1:]):
        return Check(unwrapped(condition[1:]), True, step)
    return Check(condition, must_hold, step)


def _writes(step: Step) -> Iterator[Write]:
    tokens = step.tokens[:-1]
    found = []
    if step.kind == "assignment" and tokens:
        found = list(_assignments(tokens))
    elif step.kind == "call":
        at = next((at for at, token in outermost(tokens) if token in ("push", "pop") and tokens[at - 1] == "."), 0)
        if at:
            value = enclosed(tokens, at + 1)
            found = [("push" if tokens[at] == "push" and value else "change", tokens[: at - 1], value)]
    yield from (Write(how, target, value, step.always) for how, target, value in found if is_path(target))


def _assignments(tokens: Tokens) -> Iterator[tuple[str, Tokens, Tokens]]:
    if tokens[0] == "delete":
        yield "delete", tokens[1:], []
        return
    at, operator = next(((at, token) for at, token in outermost(tokens) if token in ASSIGNMENTS), (0, ""))
    target, value = tokens[:at], tokens[at + 1 :]
    if operator in ("++", "--"):
        yield _ARITHMETIC[operator], target or value, ["1"]
    elif operator != "=":
        yield _ARITHMETIC.get(operator, "change"), target, value
    elif target[:1] == ["("]:
        yield from (("change", part, []) for part in split(unwrapped(target)))
    else:
        yield _update(target, value)


def _update(target: Tokens, value: Tokens) -> tuple[str, Tokens, Tokens]:
    """`x = x + y` and `x = x.add(y)` add to `x`."""
    rest = value[len(target) :] if value[: len(target)] == target else []
    if rest[:1] in (["+"], ["-"]) and is_operand(rest[1:]):
        return _ARITHMETIC[rest[0]], target, rest[1:]
    if rest[:3] in ([".", "add", "("], [".", "sub", "("]) and len(inner := enclosed(rest, 2)) == len(rest) - 4 > 0:
        return _ARITHMETIC[rest[1]], target, split(inner)[0]
    return "set", target, value
