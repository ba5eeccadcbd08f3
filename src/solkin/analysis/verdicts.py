"""Turns a match into origins: exact, renamed, or modified with what changed."""

from collections.abc import Iterator
from dataclasses import replace

from solkin.analysis.alignment import infer_renames
from solkin.analysis.changes import Change, compare, diff, in_order
from solkin.analysis.pairing import Match
from solkin.analysis.renames import Renaming
from solkin.analysis.results import Origin
from solkin.analysis.strays import is_close
from solkin.analysis.surroundings import Surroundings
from solkin.atlas.fetched import upstream_code
from solkin.atlas.store import Form
from solkin.solidity.code import CONTRACT_KINDS, Code
from solkin.solidity.definitions import Group
from solkin.solidity.tokens import one_line
from solkin.solidity.words import bare

_LAYOUT = Change("layout-changed", 0, "the same statements, with braces or keywords placed differently")


def member_origins(match: Match, name: str | None, codes: list[Code], around: Surroundings) -> dict[int, Origin]:
    """The origin of each matched position. The lines of changes count from 0 at each definition's first."""
    renaming = Renaming(match, name, codes, around)
    shadowed = around.shadowed(name)
    origins = {}
    for position, form in match.pairs.items():
        code = codes[position]
        origin = _origin(match, form, code, renaming)
        if not match.is_whole and origin.match == "modified" and form.shape == code.shape and not is_close(form, code):
            continue
        if shadowed and (hidden := shadowed.intersection(code.words)):
            extra = [Change("builtin-shadowed", 0, f"`{word}` is redeclared in this code") for word in sorted(hidden)]
            origin = replace(origin, match="modified", changes=in_order([*extra, *origin.changes]))
        origins[position] = origin
    return origins


def _origin(match: Match, form: Form, code: Code, renaming: Renaming) -> Origin:
    family = match.family
    is_header = form.kind in CONTRACT_KINDS
    name = None if form.kind == "constructor" else form.name
    place = (None if is_header else family.name), name
    if form.exact == code.exact and renaming.explains(form, code):
        return Origin(family.library.name, family.versions([form]), *place, "exact")
    alike = [other for other in family.by_shape[form.shape] if other.name == form.name or renaming.is_throughout]
    if renaming.explains(form, code):
        return Origin(family.library.name, family.versions(alike), *place, "renamed")
    if form.shape == code.shape:
        renames = renaming.with_locals(form, code)
    else:
        renames = infer_renames(form, code, renaming.names, outer=renaming.is_throughout)
    upstream = upstream_code(form)
    changes = compare(form, code, renames) or (_LAYOUT,)
    text = diff(upstream, code, renames) if upstream else None
    return Origin(family.library.name, family.versions(alike), *place, "modified", changes, text)


def contract_origin(match: Match, group: Group, origins: dict[int, Origin]) -> Origin:
    """The origin of a recognised contract, given those of its header and members, with lines as in the file."""
    header = origins[0]
    changes = in_order([*header.changes, *_member_changes(match, group, origins)])
    versions = match.family.library.listed(match.releases)
    if changes:
        return replace(header, versions=versions, match="modified", changes=changes)
    is_exact = {form.exact for form in match.edition.forms} == {d.code.exact for d in group.definitions}
    return replace(header, versions=versions, match="exact" if is_exact else "renamed")


def _member_changes(match: Match, group: Group, origins: dict[int, Origin]) -> Iterator[Change]:
    contract, *members = group.definitions
    for position, member in enumerate(members, 1):
        form, code = match.pairs.get(position), member.code
        if form is None:
            yield Change("member-added", member.line, f"added {_label(code)}")
        elif origins[position].match == "modified":
            yield Change("member-changed", member.line, f"changed {_label(code)}")
    for form in match.removed:
        yield Change("member-removed", contract.line, f"removed {_label(form)}")
    stored = [(i, form.name) for i, form in sorted(match.pairs.items()) if _is_stored(group.definitions[i].code)]
    places = {form.name: place for place, form in enumerate(match.edition.forms)}
    if stored != sorted(stored, key=lambda entry: places[entry[1]]):
        line = group.definitions[stored[0][0]].line
        yield Change("order-changed", line, "the state variables are in another order, which moves them in storage")


def _is_stored(code: Code) -> bool:
    return code.kind == "state_variable" and "constant" not in code.tokens and "immutable" not in code.tokens


def _label(member: Code | Form) -> str:
    if member.kind == "using":
        text = one_line(member.text) if isinstance(member, Code) else " ".join(map(bare, member.content))
        return f"`{text.rstrip(';')[:100]}`"
    kind = member.kind.replace("_", " ")
    return f"the {kind}" if member.kind == "constructor" or not member.name else f"{kind} `{member.name}`"
