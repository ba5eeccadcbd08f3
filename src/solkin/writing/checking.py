"""`doc --check`: missing and wrong NatSpec."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from solkin.solidity.definitions import Definition
from solkin.solidity.natspec import Tag, tags, with_gaps
from solkin.writing.hierarchy import File, Hierarchy
from solkin.writing.slots import Slot, slots
from solkin.writing.survey import Survey, has_natspec, wanted

_TAGS = frozenset({None, "notice", "dev", "param", "return", "inheritdoc", "author"})
_NAMED_RETURNS_SINCE, _NO_AUTHOR_SINCE = (6, 0), (7, 0)


class Problem(NamedTuple):
    file: str
    line: int
    kind: str
    contract: str | None
    name: str | None
    problem: str
    message: str


def check(found: Survey, visibilities: Collection[str], require_tags: bool = False) -> list[Problem]:
    """Wrong NatSpec is reported whatever the visibility. Dependencies are not checked."""
    hierarchy = Hierarchy(found.files)
    problems = []
    for file in (file for file in found.files if not file.source.dependency):
        needed = dict(wanted(file, visibilities))
        for item, gap in with_gaps(file.unit):
            if item.doc:
                faults = list(_faults(file, item, hierarchy, require_tags and item in needed))
            elif item in needed and not has_natspec(file, item, gap):
                faults = list(_absence(item, hierarchy))
            else:
                continue
            problems += [Problem(file.source.name, item.line, item.kind, item.contract, item.name, *f) for f in faults]
    return problems


def _absence(definition: Definition, hierarchy: Hierarchy) -> Iterator[tuple[str, str]]:
    inheritance = hierarchy.inheritance(definition, lambda base: bool(base.doc))
    if not inheritance:
        yield "missing", "has no NatSpec"
    elif inheritance.base:
        yield "missing", f"needs `@inheritdoc {inheritance.base}`: the compiler does not pass that NatSpec on by itself"


def _faults(file: File, definition: Definition, hierarchy: Hierarchy, require_tags: bool) -> Iterator[tuple[str, str]]:
    assert definition.doc
    found = tags(file.source.data[slice(*definition.doc)])
    compiler = file.unit.compiler or (0, 0)
    if not any(tag.text for tag in found):
        yield "empty", "has a comment that says nothing"
    for tag in found:
        is_known = tag.name in _TAGS or (tag.name or "").startswith("custom:")
        if not is_known or (tag.name == "author" and compiler >= _NO_AUTHOR_SINCE):
            yield "unknown-tag", f"has `@{tag.name}`, which the compiler does not accept here"
        elif tag.name == "inheritdoc":
            bases = hierarchy.base_names(definition)
            if bases is not None and tag.lines[0].strip().rpartition(".")[2] not in bases:
                yield "wrong-inheritdoc", f"has `@inheritdoc {tag.lines[0]}`, which is no base that declares it"
    inherits = any(tag.name == "inheritdoc" for tag in found)
    every = slots(definition.code)
    given = [tag for tag in found if tag.name == "param"]
    yield from _parameter_faults(
        given, [slot.key for slot in every if not slot.is_return], not inherits and (require_tags or bool(given))
    )
    given = [tag for tag in found if tag.name == "return"]
    # Older compilers take one `@return` of any form for all the values.
    is_exact = compiler >= _NAMED_RETURNS_SINCE
    complete = not inherits and (require_tags or bool(given)) and (is_exact or not given)
    returns = [slot for slot in every if slot.is_return]
    yield from _return_faults(given, returns, is_exact, complete and hierarchy.may_describe_returns(definition))


def _parameter_faults(given: list[Tag], names: list[str], complete: bool) -> Iterator[tuple[str, str]]:
    seen = set()
    for name, _, text in (tag.text.partition(" ") for tag in given):
        if name not in names:
            yield "unknown-param", f"has `@param {name}`, but no such parameter"
        elif name in seen:
            yield "duplicate-param", f"has `@param {name}` twice"
        elif not text:
            yield "empty-param", f"has `@param {name}` without a description"
        seen.add(name)
    if complete:
        yield from (("missing-param", f"has no `@param {name}`") for name in names if name not in seen)


def _return_faults(given: list[Tag], returns: list[Slot], is_exact: bool, complete: bool) -> Iterator[tuple[str, str]]:
    if len(given) > len(returns) and (is_exact or not returns):
        yield "extra-return", "has more `@return` tags than return values"
    for tag, slot in zip(given, returns, strict=False):
        if is_exact and slot.declared and tag.text.partition(" ")[0] != slot.declared:
            yield "wrong-return", f"has a `@return` that should start with `{slot.declared}`"
    if complete:
        for position, slot in list(enumerate(returns, 1))[len(given) :]:
            yield (
                "missing-return",
                f"has no `@return` for {f'`{slot.declared}`' if slot.declared else f'value {position}'}",
            )
