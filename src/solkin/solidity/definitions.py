"""The definitions, imports and pragmas of one source."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import NamedTuple

from tree_sitter import Node

from solkin.solidity.code import CONTRACT_KINDS, Code, code_of
from solkin.solidity.damage import first_damage
from solkin.solidity.parser import parse
from solkin.solidity.recurring import RecurringContracts, Span
from solkin.solidity.tokens import tokenize

_KINDS = {
    "contract_declaration": "contract",
    "interface_declaration": "interface",
    "library_declaration": "library",
    "function_definition": "function",
    "modifier_definition": "modifier",
    "constructor_definition": "constructor",
    "fallback_receive_definition": "fallback",
    "event_definition": "event",
    "error_declaration": "error",
    "struct_declaration": "struct",
    "enum_declaration": "enum",
    "state_variable_declaration": "state_variable",
    "constant_variable_declaration": "constant",
    "user_defined_type_definition": "value_type",
    "using_directive": "using",
}
_NATSPEC = re.compile(rb"///(?!/)|/\*\*(?![*/])")
_LONE_CR = re.compile(rb"\r(?!\n)")
_VERSION = re.compile(rb"([<>]=?)?\s*0\.(\d+)(?:\.(\d+))?")
# Old code has variables named like later keywords. In capitals the grammar takes them for the names they are.
_KEYWORD_AS_NAME = re.compile(rb"\b(?:immutable|override|transient|virtual)(?=\s*+[;=,)])")
_SNIPPET_WRAPPER = b"contract _{"


@dataclass(slots=True, eq=False)
class Definition:
    """A contract, a member of one, or a file-level definition.

    `using` directives are kept as definitions of kind `using`, because they decide what a contract's calls mean.
    """

    kind: str
    name: str | None
    contract: str | None
    line: int
    end_line: int
    start: int
    end: int
    """`start` and `end` are byte offsets into the source."""
    doc: tuple[int, int] | None
    """The byte span of its own NatSpec."""
    code: Code
    """For a contract, its header alone."""
    members: list["Definition"] = field(default_factory=list)
    bases: tuple[str, ...] = ()

    @property
    def has_body(self) -> bool:
        return self.code.has_body

    def moved(self, lines: int, offset: int) -> "Definition":
        """The same member, further on in another source."""
        doc = self.doc and (self.doc[0] + offset, self.doc[1] + offset)
        place = self.line + lines, self.end_line + lines, self.start + offset, self.end + offset
        return Definition(self.kind, self.name, self.contract, *place, doc, self.code)


@dataclass(frozen=True, slots=True)
class Import:
    path: str
    line: int
    aliases: tuple[tuple[str, str], ...]
    """(name here, name in the imported file) for each `A as B`."""


class Place(NamedTuple):
    file: str
    contract: str | None
    name: str | None
    """Of the function or the contract; None for a constructor, fallback or receive function, and for a file."""
    line: int
    end_line: int


class Group(NamedTuple):
    """What is compared as a whole: a contract and its members, or (with no name) a file's file-level definitions."""

    name: str | None
    definitions: list[Definition]

    @property
    def key(self) -> bytes:
        """Equal for groups that differ only in comments and layout."""
        return blake2b(b"".join([definition.code.exact for definition in self.definitions]), digest_size=16).digest()


@dataclass(slots=True)
class Unit:
    """One parsed source."""

    definitions: list[Definition] = field(default_factory=list)
    """Contracts and file-level definitions. The members of a bare snippet are file-level."""
    imports: list[Import] = field(default_factory=list)
    compiler: tuple[int, int] | None = None
    """The oldest compiler that its pragmas allow: (8, 4) is 0.8.4."""
    ceiling: int | None = None
    """The first series that its pragmas rule out, if they do: 9 for `^0.8.4` or `<0.9.0`."""
    damage: str | None = None
    """Describes a syntax error that may have lost definitions."""
    is_clean: bool = True
    """The grammar did not stumble at all, so its contracts would be read the same in any other source."""
    _has_unchecked: bool | None = None

    def has_unchecked(self) -> bool:
        """Whether it has an `unchecked` block."""
        if self._has_unchecked is None:
            codes = (d.code for top in self.definitions for d in top.members or [top])
            self._has_unchecked = any(own.text.find(b"unchecked") > 0 and "unchecked" in own.tokens for own in codes)
        return self._has_unchecked

    def groups(self) -> list[Group]:
        groups = [Group(top.name, [top, *top.members]) for top in self.definitions if top.kind in CONTRACT_KINDS]
        free = [top for top in self.definitions if top.kind not in CONTRACT_KINDS]
        return [*groups, Group(None, free)] if free else groups

    def walk(self) -> Iterator[Definition]:
        """Every definition in source order, without `using` directives."""
        for top in self.definitions:
            for definition in (top, *top.members):
                if definition.kind != "using":
                    yield definition


_RECURRING: RecurringContracts[Definition] = RecurringContracts()


def read_unit(data: bytes, known: Sequence[Span] | None = None) -> Unit:
    """Parse a file or a bare snippet. Raises SolkinError past the parser's limits.

    `known` are contracts that the caller has met in a clean unit. They may come back without their members.
    """
    text = _LONE_CR.sub(b"\n", data)  # the compiler ends a comment at a lone CR; the grammar counts no line there
    if unit := _read_around_recurring(text) if known is None else _read_around(text, known):
        return unit
    root = parse(text)
    damage = first_damage(root, text)
    if damage and (masked := _KEYWORD_AS_NAME.sub(lambda match: match[0].upper(), text)) != text:
        retried = parse(masked)
        if first_damage(retried, masked) is None:
            root, damage = retried, None
    unit = _unit(root, text)
    unit.damage, unit.is_clean = damage, not root.has_error
    if unit.is_clean and known is None:
        _remember(unit.definitions, text)
    elif not unit.is_clean and not any(definition.kind in CONTRACT_KINDS for definition in unit.definitions):
        _read_as_snippet(unit, text, _directives(root))
    return unit


def _unit(root: Node, text: bytes) -> Unit:
    unit = Unit(_definitions(root, text, None, 0))
    for node in _directives(root):
        _read_directive(unit, node, text)
    return unit


def _remember(definitions: list[Definition], text: bytes) -> None:
    for contract in definitions:
        if contract.members:
            _RECURRING.add(text[contract.start : contract.end], len(contract.code.text), contract)


def _directives(root: Node) -> list[Node]:
    return [node for node in root.named_children if node.type in ("import_directive", "pragma_directive")]


def _read_around(text: bytes, known: Sequence[Span]) -> Unit | None:
    """Parses all but the bodies of some contracts. None unless the parser confirms that each is a contract."""
    if not known or (root := parse(text, [(body + 1, end - 1) for _, body, end in known])).has_error:
        return None
    unit = _unit(root, text)
    found = {(top.start, top.start + len(top.code.text), top.end) for top in unit.definitions}
    return unit if found.issuperset(known) else None


def _read_around_recurring(text: bytes) -> Unit | None:
    """The members of contracts that this process has met are copied, not parsed."""
    known = dict(_RECURRING.find(text))
    unit = _read_around(text, [Span(at, at + earlier.body, at + len(earlier.text)) for at, earlier in known.items()])
    if unit:
        _remember(unit.definitions, text)
        for contract in unit.definitions:
            if earlier := known.get(contract.start):
                lines, offset = contract.line - earlier.value.line, contract.start - earlier.value.start
                contract.members = [member.moved(lines, offset) for member in earlier.value.members]
    return unit


def _read_as_snippet(unit: Unit, text: bytes, directives: list[Node]) -> None:
    """Modifiers, constructors and state variables only parse inside a contract, so try them inside one."""
    blanked = bytearray(text.replace(b"\xef\xbb\xbf", b"   ", 1) if text.startswith(b"\xef\xbb\xbf") else text)
    for node in directives:
        blanked[node.start_byte : node.end_byte] = re.sub(rb"[^\n]", b" ", text[node.start_byte : node.end_byte])
    wrapped = _SNIPPET_WRAPPER + blanked + b"\n}"
    root = parse(wrapped)
    body = root.children[0].child_by_field_name("body")
    if body is not None and first_damage(root, wrapped) is None:
        unit.definitions = _definitions(body, wrapped, None, len(_SNIPPET_WRAPPER))
        unit.damage = None


def _read_directive(unit: Unit, node: Node, text: bytes) -> None:
    source = text[node.start_byte : node.end_byte]
    tokens = tokenize(source)
    if node.type == "import_directive":
        paths = [token[1:-1].encode("latin-1").decode("utf-8", "replace") for token in tokens if token[0] in "\"'"]
        aliases = tuple((tokens[i + 1], tokens[i - 1]) for i, token in enumerate(tokens[:-1]) if token == "as")
        unit.imports += [Import(path, node.start_point[0] + 1, aliases) for path in paths[:1]]
    elif tokens[1:2] == ["solidity"]:
        versions = [(sign, int(minor), int(patch or 0)) for sign, minor, patch in _VERSION.findall(source)]
        if floors := [(minor, patch) for sign, minor, patch in versions if not sign.startswith(b"<")]:
            unit.compiler = max(min(floors), unit.compiler or (0, 0))
        if tops := [minor + (sign != b"<" or patch > 0) for sign, minor, patch in versions if b">" not in sign]:
            unit.ceiling = min(max(tops), unit.ceiling or max(tops))


def _definitions(parent: Node, text: bytes, contract: str | None, shift: int) -> list[Definition]:
    found = []
    doc: tuple[int, int] | None = None
    in_line_run = False
    for node in parent.named_children:
        node_type = node.type
        start, end = node.byte_range
        if node_type == "comment":
            natspec = _NATSPEC.match(text, start)
            is_line = natspec is not None and natspec[0] == b"///"
            if natspec:
                continues = doc and is_line and in_line_run and text.count(b"\n", doc[1] + shift, start) <= 1
                doc = (doc[0] if doc and continues else start - shift, end - shift)
            in_line_run = is_line
            continue
        if node_type in _KINDS:
            found.append(_definition(node, _KINDS[node_type], text, contract, shift, doc))
        elif node_type == "ERROR" and node.named_child_count:
            found += _definitions(node, text, contract, shift)
        doc = None
    return found


def _definition(
    node: Node, kind: str, text: bytes, contract: str | None, shift: int, doc: tuple[int, int] | None
) -> Definition:
    start, end = node.byte_range
    name_node = node.child_by_field_name("name")
    spelled = name = text[name_node.start_byte : name_node.end_byte].decode("latin-1") if name_node else None
    if kind == "function" and name == contract:
        kind, name = "constructor", None
    elif kind == "fallback" and text.startswith(b"receive", start):
        kind = "receive"
    body = node.child_by_field_name("body") if kind in CONTRACT_KINDS else None
    code = code_of(text[start : body.start_byte if body else end], kind, spelled)
    line, end_line = node.start_point[0] + 1, node.end_point[0] + 1
    definition = Definition(kind, name, contract, line, end_line, start - shift, end - shift, doc, code)
    if body:
        definition.members = _definitions(body, text, name, shift)
        ancestors = (part.children[0] for part in node.named_children if part.type == "inheritance_specifier")
        definition.bases = tuple(tokenize(text[base.start_byte : base.end_byte])[-1] for base in ancestors)
    return definition
