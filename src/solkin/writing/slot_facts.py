"""What the code does with a parameter, and where a return value comes from."""

from collections.abc import Iterator

from solkin.solidity.builtins import KEYWORDS, MEMBERS
from solkin.solidity.signatures import signature
from solkin.writing.effects import Effects
from solkin.writing.expressions import Tokens, calls, is_path, listed, spelled, split, uncast, unwrapped
from solkin.writing.slots import Slot
from solkin.writing.tracing import Trace


def slot_fact(slot: Slot, position: int, effects: Effects) -> str | None:
    """A clause to follow the slot's description. `position` counts the return values."""
    if not slot.is_return:
        return next(_uses([slot.key], effects), None)
    value = [*returned_values(effects.trace)[position:], None][0]
    if not value or (value[0] in effects.trace.parameters and len(value) == 1):
        return None
    if len(value) == 1 and (value[0] in KEYWORDS or value[0][0].isdigit()):
        return f"always `{value[0]}`"
    is_stored = is_path(value) and value[0] in effects.trace.scope.variables
    return f"{'read from' if is_stored else 'given by'} `{spelled(value)}`"


def returned_values(trace: Trace) -> list[Tokens | None]:
    """For each return value, the expression that it always is, where that can be quoted."""
    returns = [step.tokens[1:-1] for step in trace.own if step.kind == "return"]
    always_returns = bool(returns) and trace.own[-1].kind == "return" and trace.own[-1].always
    if not always_returns or "assembly" in trace.code.tokens:
        return []
    parts = [unwrapped(part) for part in split(unwrapped(returns[0]))]
    return (
        [part if spelled(part) else None for part in parts] if len(parts) == len(signature(trace.code).returns) else []
    )


def _uses(name: Tokens, effects: Effects) -> Iterator[str]:
    stores = (write for write in effects.writes if write.always and write.how == "set" and uncast(write.value) == name)
    if targets := [text for write in stores if (text := spelled(write.target))]:
        yield f"stored in {listed(targets)}"
    trace = effects.trace
    index = ["[", *name, "]"]
    keyed = (t for step in trace.steps for at, t in enumerate(step.tokens) if step.tokens[at + 1 : at + 4] == index)
    if tables := [table for table in keyed if table in trace.scope.variables and table not in trace.parameters]:
        yield f"used to index {listed(tables)}"
    for step in trace.own:
        for call in calls(step.tokens) if step.kind in ("call", "return") else ():
            is_plain = call.is_all_of(step.tokens[step.kind == "return" : -1]) and call.name not in MEMBERS
            callee = spelled([*uncast(call.receiver), ".", call.name]) if call.receiver else None
            if is_plain and callee and name in call.arguments and "transfer" not in call.name.lower():
                yield f"passed to `{callee}`"
