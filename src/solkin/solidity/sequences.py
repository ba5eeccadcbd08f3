"""Type and value sequences from a pre-order walk of the syntax tree (SRCL, section 3.2)."""

from collections.abc import Iterable
from typing import NamedTuple

from tree_sitter import Node

from solkin.solidity.parser import LANGUAGE


class Sequence(NamedTuple):
    """One type and one value for each node. A node with no token of its own has the value `<type>-value`."""

    types: list[str]
    values: list[str]


# Nodes of the concrete tree that an abstract one would not have.
_WRAPPERS = frozenset(
    """call_argument contract_body enum_body expression expression_statement function_body parenthesized_expression
    revert_arguments statement struct_body type_alias type_name yul_identifier yul_path ERROR source_file""".split()  # noqa: SIM905
)
_LEAVES = frozenset(
    """boolean_literal hex_string_literal identifier immutable number_literal primitive_type state_location
    state_mutability string_literal unchecked unicode_string_literal virtual visibility yul_boolean yul_decimal_number
    yul_evm_builtin yul_hex_number yul_hex_string_literal yul_string_literal""".split()  # noqa: SIM905
)
_KEYWORDS = frozenset({"abstract", "calldata", "constant", "delete", "else", "indexed", "memory", "storage"})
_SILENT = frozenset({"(", ")", "[", "]", "{", "}", ",", ";", ".", ":", "=>", ":=", "->", '"', "'", "?"})

_SKIP, _ENTER, _INNER, _LEAF, _FIXED = range(5)


def _rule(kind_id: int) -> tuple[int, str, str]:
    kind = LANGUAGE.node_kind_for_id(kind_id) or ""
    if LANGUAGE.node_kind_is_named(kind_id):
        if kind == "comment":
            return _SKIP, "", ""
        if kind == "enum_value":
            return _LEAF, "identifier", ""
        return (_ENTER if kind in _WRAPPERS else _LEAF if kind in _LEAVES else _INNER), kind, f"{kind}-value"
    if kind in _KEYWORDS:
        return _FIXED, "keyword", kind
    return (_SKIP if kind in _SILENT or kind[:1].isalpha() else _FIXED), "operator", kind


_ERROR_ID = 0xFFFF
_RULES = {kind_id: _rule(kind_id) for kind_id in range(LANGUAGE.node_kind_count)} | {_ERROR_ID: (_ENTER, "", "")}

NODE_TYPES = tuple(sorted({kind for action, kind, _ in _RULES.values() if action >= _INNER}))


def joined(parts: Iterable[Sequence]) -> Sequence:
    """The parts one after another. A contract is its header followed by its members."""
    whole = Sequence([], [])
    for part in parts:
        whole.types.extend(part.types)
        whole.values.extend(part.values)
    return whole


def sequence(root: Node, text: bytes, shift: int = 0) -> Sequence:
    """The sequences of `root`, whose offsets are `shift` ahead of those in `text`."""
    types: list[str] = []
    values: list[str] = []
    source = " " * shift + text.decode("latin-1")
    cursor = root.walk()
    enter, advance, leave = cursor.goto_first_child, cursor.goto_next_sibling, cursor.goto_parent
    while node := cursor.node:
        action, kind, value = _RULES[node.kind_id]
        if action:
            if action != _ENTER:
                types.append(kind)
                values.append(source[node.start_byte : node.end_byte] if action == _LEAF else value)
            if action <= _INNER and enter():
                continue
        while not advance():
            if not leave():
                return Sequence(types, values)
    return Sequence(types, values)
