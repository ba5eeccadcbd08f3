"""What a call runs, in order and in the terms of its signature: its modifiers, its body and their helpers."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from solkin.solidity.code import Code
from solkin.solidity.signatures import signature
from solkin.solidity.words import LOCAL
from solkin.writing.expressions import (
    ASSIGNMENTS,
    HIDDEN,
    Call,
    Tokens,
    calls,
    enclosed,
    is_caller,
    is_operand,
    outermost,
    split,
    uncast,
)
from solkin.writing.scope import Scope
from solkin.writing.steps import Step, joined_text, steps

_DEPTH = 5
_MOST_BODIES = 60
_LONGEST_STEP = 400

Bindings = dict[str, Tokens]


class Trace:
    """A helper's parameters are replaced by its arguments, and names that mean nothing to a caller by HIDDEN."""

    def __init__(self, code: Code, scope: Scope) -> None:
        self.code, self.scope = code, scope
        self.parameters = {name for _, name in signature(code).parameters if name}
        self.own: list[Step] = []
        """The steps of its own body."""
        self.is_whole = True
        """Whether every modifier was found, and no limit was met."""
        self._bodies = 0
        self.steps = list(self._run(code, [[name or HIDDEN] for _, name in signature(code).parameters], True, ()))

    def helper(self, call: Call, within: Code | None = None) -> Code | None:
        """The function of this contract that a call runs, where only one can be meant."""
        if call.receiver == ["super"] and within and call.name == within.name:
            bodies = self.scope.overridden(within)
        else:
            bodies = [] if call.receiver else self.scope.bodies(call.name)
        fitting = [body for body in bodies if len(signature(body).parameters) == len(call.arguments)]
        return fitting[0] if len(fitting) == 1 else None

    def _run(self, code: Code, arguments: Sequence[Tokens], always: bool, stack: tuple[Code, ...]) -> Iterator[Step]:
        self._bodies += 1
        if code in stack or len(stack) > _DEPTH or self._bodies > _MOST_BODIES:
            self.is_whole = False
            return
        stack = (*stack, code)
        changed = _changed_names(code)
        bindings = _bindings(code, arguments, changed)
        for call in _modifier_calls(code):
            modifier = self.helper(call)
            self.is_whole &= bool(modifier)
            if modifier and not _is_lock(modifier):
                yield from self._run(modifier, [_bound(each, bindings) for each in call.arguments], always, stack)
                always &= any(step.kind == "placeholder" and step.always for step in steps(modifier))
        for written in steps(code):
            is_opaque = written.in_assembly or len(written.tokens) > _LONGEST_STEP
            self.is_whole &= not is_opaque
            if is_opaque:
                continue
            tokens = _bound(written.tokens, bindings)
            step = written._replace(tokens=tokens, text=joined_text(tokens), always=always and written.always)
            for call in calls(tokens):
                helper = self.helper(call, code)
                if helper and (signature(helper).mutability in (None, "payable") or call.is_all_of(tokens[:-1])):
                    yield from self._run(helper, call.arguments, step.always_calls, stack)
            if step.kind == "declaration":
                bindings |= _declared(written.tokens, bindings, changed, self.parameters)
            if len(stack) == 1:
                self.own.append(step)
            yield step


def _is_lock(modifier: Code) -> bool:
    """One that goes on after the function has run and admits any caller, such as a guard against reentrancy."""
    kinds = [step.kind for step in steps(modifier)]
    return "placeholder" in kinds[:-1] and not any("sender" in token.lower() for token in modifier.tokens)


def _modifier_calls(code: Code) -> Iterator[Call]:
    """With the calls of base constructors, which look the same."""
    header = signature(code)
    for at, token in outermost(code.tokens[: header.body]):
        if at > 1 and token in header.modifiers:
            yield Call([], token, split(enclosed(code.tokens, at + 1)) if code.tokens[at + 1] == "(" else [], [])


def _bindings(code: Code, arguments: Sequence[Tokens], changed: set[str]) -> Bindings:
    header = signature(code)
    bindings = {word[1:]: [HIDDEN] for word in code.words if word.startswith(LOCAL)}
    bindings |= {name: [HIDDEN] for _, name in (*header.parameters, *header.returns) if name}
    for (_, name), argument in zip(header.parameters, arguments, strict=False):
        if name and argument and name not in changed and argument[0] != "{" and ASSIGNMENTS.isdisjoint(argument):
            bindings[name] = argument if is_operand(argument) else ["(", *argument, ")"]
    return bindings


def _changed_names(code: Code) -> set[str]:
    """The names that are assigned after their declaration. A write through a storage pointer does not change it."""
    pointers = {name for before, name in pairwise(code.tokens) if before == "storage"}
    changed = set()
    for step in steps(code):
        tokens = step.tokens
        last = max((at for at, token in enumerate(tokens) if token in ASSIGNMENTS), default=0)
        declared = tokens.index("=") if step.kind == "declaration" and "=" in tokens else -1
        for at, token in enumerate(tokens):
            before, after = tokens[at - 1] if at else "", tokens[at + 1 : at + 2]
            is_whole = (bool(after) and after[0] in ASSIGNMENTS) or before in ("++", "--", "delete")
            is_first = step.kind == "assignment" and (at == 0 or (tokens[0] == "(" and before in "(," and at < last))
            is_through_pointer = token in pointers and after in (["."], ["["])
            if (is_whole or is_first) and before != "." and at > declared and not is_through_pointer:
                changed.add(token)
    return changed


def _declared(tokens: Tokens, bindings: Bindings, changed: set[str], parameters: set[str]) -> Bindings:
    """A storage pointer stands for its place, and a copy of the caller or of a parameter for that."""
    if "=" not in tokens or tokens[0] == "(":
        return {}
    at = tokens.index("=")
    name, value = tokens[at - 1], _bound(tokens[at + 1 : -1], bindings)
    is_copy = is_caller(value) or " ".join(uncast(value)) in parameters
    is_known = (is_copy or "storage" in tokens[:at]) and is_operand(value) and ASSIGNMENTS.isdisjoint(value)
    return {name: value if value and is_known and name not in changed else [HIDDEN]}


def _bound(tokens: Tokens, bindings: Bindings) -> Tokens:
    bound: Tokens = []
    for at, token in enumerate(tokens):
        previous = tokens[at - 1] if at else ""
        is_field = previous == "." or (previous in ("{", ",") and tokens[at + 1 : at + 2] == [":"])
        bound += [token] if is_field else bindings.get(token, [token])
    return bound
