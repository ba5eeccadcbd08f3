"""Slots: the parameters and return values that NatSpec can describe."""

from typing import NamedTuple

from solkin.solidity.builtins import KEYWORDS
from solkin.solidity.code import Code
from solkin.solidity.signatures import signature
from solkin.solidity.tokens import NAME_START


class Slot(NamedTuple):
    key: str
    """A parameter's name; or `return`, and then the value's name or, after the first, its position."""
    declared: str | None
    """The name that its tag must give."""
    name: str | None
    """The declared name, or that of the variable which is returned."""
    type: str
    is_return: bool
    is_one_of_several: bool


def slots(code: Code) -> list[Slot]:
    """In the order of their tags. A parameter without a name can have none."""
    header = signature(code)
    several = len(header.parameters) > 1
    found = [Slot(name, name, name, kind, False, several) for kind, name in header.parameters if name]
    returns = header.returns if code.kind == "function" else ()
    returned = _returned_names(code) if returns else []
    for position, (kind, name) in enumerate(returns):
        key = f"return {name}" if name else "return" if position == 0 else f"return {position + 1}"
        variable = returned[position] if len(returned) == len(returns) else None
        found.append(Slot(key, name, name or variable, kind, True, len(returns) > 1))
    return found


def _returned_names(code: Code) -> list[str | None]:
    """For each value of the only `return`, the variable or field that it is, if it is just that."""
    tokens = code.tokens
    if tokens.count("return") != 1 or ";" not in tokens[(start := tokens.index("return") + 1) :]:
        return []
    value = tokens[start : tokens.index(";", start)]
    if value[:1] == ["("] and value[-1] == ")":
        value = value[1:-1]
    parts: list[list[str]] = [[]]
    depth = 0
    for token in value:
        if token == "," and not depth:
            parts.append([])
        elif not depth and token != "[":
            parts[-1].append(token)
        depth += (token in ("(", "[")) - (token in (")", "]"))
    plain = (part if all(token == "." or token[0] in NAME_START for token in part) else [] for part in parts)
    return [part[-1] if part and part[-1] not in KEYWORDS else None for part in plain]
