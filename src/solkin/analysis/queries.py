"""What a search is asked for: `FILE`, `FILE:Contract` or `FILE:Contract.function`."""

import os
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from solkin.errors import SolkinError
from solkin.index.schema import Level
from solkin.solidity.code import CONTRACT_KINDS
from solkin.solidity.definitions import Definition, Group, Place, Unit
from solkin.solidity.signatures import SIGNED_KINDS


class Query(NamedTuple):
    level: Level
    place: Place
    groups: list[Group]
    """One with a definition, one with a contract and its members, or all of a file's."""

    @property
    def kind(self) -> str:
        return "file" if self.level == Level.file else self.groups[0].definitions[0].kind


def split_query(query: str | os.PathLike[str]) -> tuple[Path, str | None]:
    """The file, and the name after it. A file that exists wins, whatever colons its own name has."""
    file, colon, name = os.fspath(query).rpartition(":")
    is_plain = (
        not colon or not file or os.path.lexists(query) or not name.replace(".", "").replace("$", "").isidentifier()
    )
    return (Path(query), None) if is_plain else (Path(file), name)


def queries_in(units: dict[str, Unit], name: str | None, level: str | None) -> list[Query]:
    """What `name` selects; with a lower `level`, each contract or function in that."""
    found = [query for file, unit in units.items() for query in _selected(file, unit, name, level)]
    if found or not units:
        return found
    known = [_label(definition) for unit in units.values() for definition in unit.walk() if _is_searchable(definition)]
    if name and name not in known:
        near = get_close_matches(name, known, 1)
        raise SolkinError(f"no contract or function is named {name}" + (f"; did you mean {near[0]}?" if near else ""))
    raise SolkinError(f"there is no {level or 'definition'} to search for in {name or 'the query'}")


def _selected(file: str, unit: Unit, name: str | None, level: str | None) -> Iterator[Query]:
    groups = unit.groups()
    is_snippet = len(unit.definitions) == 1 and unit.definitions[0].kind in SIGNED_KINDS
    if not name and groups and (level == "file" or not (level or is_snippet)):
        yield Query(Level.file, Place(file, None, None, 1, unit.definitions[-1].end_line), groups)
        return
    is_contract = any(group.name == name for group in groups) if name else not is_snippet
    for group in groups:
        if level == "contract" or (is_contract and not level):
            if group.name and name in (None, group.name):
                yield Query(Level.contract, _place(file, group.definitions[0]), [group])
        elif level != "file":
            for own in group.definitions:
                is_inside = own.has_body and name in (None, group.name)
                is_named = name in (_label(own), own.name) if name else is_snippet
                if is_inside or (is_named and not is_contract and own.kind in SIGNED_KINDS):
                    yield Query(
                        Level.function if own.has_body else Level.declaration, _place(file, own), [Group(None, [own])]
                    )


def _is_searchable(definition: Definition) -> bool:
    return definition.kind in SIGNED_KINDS or definition.kind in CONTRACT_KINDS


def _label(definition: Definition) -> str:
    return ".".join(filter(None, (definition.contract, definition.name or definition.kind)))


def _place(file: str, definition: Definition) -> Place:
    return Place(file, definition.contract, definition.name, definition.line, definition.end_line)
