"""Tells syntax errors that may have lost definitions from the grammar's harmless stumbles on valid code."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

from tree_sitter import Node

from solkin.solidity.tokens import NAME_START, tokenize

_CONTAINERS = frozenset(
    {"source_file", "contract_declaration", "interface_declaration", "library_declaration", "contract_body"}
)
_TELLING = re.compile(rb"[A-Za-z_{}/\"']")
_OPENS_DEFINITION = frozenset({"contract", "interface", "library", "modifier", "event", "struct", "enum", "function"})


def first_damage(root: Node, text: bytes) -> str | None:
    """Describes the first error that may have lost or misplaced a definition, or None if there is none."""
    if not root.has_error:
        return None
    for node in _broken_parts(root):
        if not _is_contained(node, text):
            line = _first_error(node).start_point[0] + 1
            tokens = tokenize(text)
            cause = "unbalanced braces" if tokens.count("{") != tokens.count("}") else "a syntax error"
            return f"{cause} near line {line}: definitions may be missing"
    return None


def _broken_parts(container: Node) -> Iterator[Node]:
    """The definitions that hold an error, and the errors that lie between definitions."""
    if container.type not in _CONTAINERS:
        yield container
        return
    for child in container.children:
        if child.has_error or child.is_missing:
            yield from _broken_parts(child)


def _is_contained(node: Node, text: bytes) -> bool:
    """Whether the node is one whole definition or directive that has swallowed no other."""
    tokens = tokenize(text[node.start_byte : node.end_byte])
    if node.is_error or node.is_missing:  # harmless if it is only stray characters, such as a NUL at the end
        return node.is_error and not _TELLING.search(text, node.start_byte, node.end_byte)
    depths = list(accumulate((token == "{") - (token == "}") for token in tokens))
    if not tokens or depths[-1] or tokens[-1] not in (";", "}"):
        return False
    ends = [i for i, token in enumerate(tokens) if depths[i] == 0 and token in (";", "}")]
    if len(ends) > 1 and tokens[0] not in ("import", "using") and "=" not in tokens[: ends[0]]:
        return False
    allowed = {"function"} if "assembly" in tokens else set()
    return not any(
        token in _OPENS_DEFINITION and token not in allowed and following[0] in NAME_START
        for token, following in pairwise(tokens[1:])
    )


def _first_error(node: Node) -> Node:
    while not (node.is_error or node.is_missing):
        broken = next((child for child in node.children if child.has_error or child.is_missing), None)
        if broken is None:
            break
        node = broken
    return node
