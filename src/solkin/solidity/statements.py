"""A definition cut into statements, for alignment. Assembly and the parts of a header count as statements too.

The tree only says where each statement starts, since its expression nodes are unreliable. A statement holds every word
up to the next start, so no token is ever left out of a comparison.
"""

from bisect import bisect_left
from typing import NamedTuple
from zlib import crc32

from tree_sitter import Node

from solkin.solidity.tokens import token_offsets
from solkin.solidity.words import OUTER


class Statement(NamedTuple):
    """What is compared of one statement, and where it is. The atlas keeps only the first four fields."""

    kind: str
    depth: int
    words: tuple[str, ...]
    """Names, keywords, operators and numbers, without punctuation."""
    grouping: int
    """A checksum of where the brackets and commas stand."""
    line: int = 0
    """Lines below the definition's first."""
    start: int = 0
    end: int = 0


HEADER_KINDS = frozenset({"signature", "visibility", "mutability", "modifier", "specifier", "returns"})

_HEADER_PARTS = {
    "visibility": "visibility",
    "state_mutability": "mutability",
    "modifier_invocation": "modifier",
    "virtual": "specifier",
    "override_specifier": "specifier",
    "return_type_definition": "returns",
    "inheritance_specifier": "base",
    "public": "visibility",
    "internal": "visibility",
    "external": "visibility",
    "payable": "mutability",
}
_HEADED = frozenset(
    {"function_definition", "modifier_definition", "constructor_definition", "fallback_receive_definition"}
    | {"contract_declaration", "interface_declaration", "library_declaration"}
)
_BLOCKS = frozenset({"function_body", "block_statement", "yul_block"})
_COMPOUND = {
    "if_statement": "if",
    "for_statement": "loop",
    "while_statement": "loop",
    "do_while_statement": "loop",
    "try_statement": "try",
    "catch_clause": "catch",
    "assembly_statement": "assembly",
    "yul_if_statement": "if",
    "yul_for_statement": "loop",
    "yul_switch_statement": "switch",
    "yul_function_definition": "function",
}
_SIMPLE = {
    "expression_statement": "expression",
    "variable_declaration_statement": "declaration",
    "emit_statement": "emit",
    "return_statement": "return",
    "revert_statement": "revert",
    "break_statement": "jump",
    "continue_statement": "jump",
    "yul_function_call": "expression",
    "yul_evm_builtin": "expression",
    "yul_variable_declaration": "declaration",
    "yul_assignment": "assignment",
    "yul_break": "jump",
    "yul_continue": "jump",
    "yul_leave": "jump",
    "yul_label": "jump",
}
_CLAUSES = {"else": "else", "case": "case", "default": "case", "while": "loop"}
_GROUPING = frozenset({"(", ")", "[", "]", ",", ".", ";"})
_UNSEEN = frozenset({"", "{", "}", ";", "is"})
PUNCTUATION = _GROUPING | _UNSEEN
_ASSIGNMENTS = frozenset({"=", "+=", "-=", "*=", "/=", "%=", "|=", "&=", "^=", "<<=", ">>=", "++", "--", "delete"})

_Cut = tuple[int, str, int]


def statements(node: Node, shift: int, text: bytes, words: list[str]) -> list[Statement]:
    """The statements of the definition at `node`, whose offsets are `shift` ahead of those in `text`."""
    offsets = token_offsets(text)
    cuts = sorted(_cuts(node), key=lambda cut: cut[0])
    bounds = [0, *(bisect_left(offsets, cut[0] - shift) for cut in cuts[1:]), len(words)]
    found: list[Statement] = []
    line = position = 0
    for (_, kind, depth), first, last in zip(cuts, bounds, bounds[1:], strict=False):
        unseen = _UNSEEN - {";"} if kind == "loop" else _UNSEEN
        seen = [word for word in words[first:last] if word not in unseen]
        kept = tuple([word for word in seen if word not in _GROUPING])
        if not kept:
            continue
        grouping = crc32("".join([word if word in _GROUPING else " " for word in seen]).encode()) & 0xFFF
        while words[last - 1] == "{" or (words[last - 1] == "}" and kind != "type"):
            last -= 1
        line += text.count(b"\n", position, offsets[first])
        position = offsets[first]
        end = offsets[last] if last < len(offsets) else len(text)
        found.append(Statement(_refine(kind, seen), depth, kept, grouping, line, position, end))
    return _mark_checks(found)


def _cuts(definition: Node) -> list[_Cut]:
    """Where each statement starts, with its kind and depth."""
    if definition.type not in _HEADED:
        return [(0, "type" if definition.type in ("struct_declaration", "enum_declaration") else "declaration", 0)]
    cuts = [(0, "signature", 0)]
    pending: list[tuple[Node, int]] = []
    for child in definition.children:
        if child.type in _HEADER_PARTS:
            cuts.append((child.start_byte, _HEADER_PARTS[child.type], 0))
        elif child.type == "function_body":
            pending.append((child, 0))
    while pending:
        node, depth = pending.pop()
        kind = node.type
        if kind == "statement":
            pending += [(child, depth) for child in node.named_children]
        elif kind in _SIMPLE:
            cuts.append((node.start_byte, _SIMPLE[kind], depth))
        elif kind in _BLOCKS:
            children = node.named_children
            if children and children[0].type == "unchecked":
                cuts.append((node.start_byte, "unchecked", depth))
                depth += 1
            pending += [(child, depth) for child in children]
        elif kind in _COMPOUND:
            cuts.append((node.start_byte, _COMPOUND[kind], depth))
            previous = ""
            for child in node.children[1:]:
                part = child.type
                if part in _CLAUSES:
                    cuts.append((child.start_byte, _CLAUSES[part], depth))
                elif part == "catch_clause" or (previous == "else" and _is_if(child)):
                    pending.append((child, depth))
                elif part == "statement" or part in _BLOCKS or kind == "assembly_statement":
                    pending.append((child, depth + 1))
                previous = part
    return cuts


def _is_if(statement: Node) -> bool:
    return statement.type == "statement" and statement.children[0].type == "if_statement"


def _refine(kind: str, words: list[str]) -> str:
    """The kind of a statement that the grammar lumps with others."""
    if kind == "modifier" and words[0] == "constant":
        return "mutability"
    if kind != "expression":
        return kind
    if words[0] in ("require", "assert", "@_require"):
        return "check"
    if words[0] in ("throw", "revert", "invalid", "@_revert") or "@.revertWith" in words:
        return "revert"
    if words[0] in ("_", "return"):
        return "placeholder" if words[0] == "_" else "return"
    depth = 0
    for word in words:
        depth += (word in ("(", "[")) - (word in (")", "]"))
        if depth == 0 and word in _ASSIGNMENTS:
            return "assignment"
    return "call" if words[-1] == ")" or words[0].startswith(OUTER) else "expression"


def _mark_checks(found: list[Statement]) -> list[Statement]:
    """An `if` whose own block reverts is a check."""
    open_at: dict[int, int] = {}
    for i, statement in enumerate(found):
        open_at[statement.depth] = i
        parent = open_at.get(statement.depth - 1)
        if statement.kind == "revert" and parent is not None and found[parent].kind == "if":
            found[parent] = found[parent]._replace(kind="check")
    return found
