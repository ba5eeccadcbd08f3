"""Brings an index of format 1 to format 2, from what it holds alone and within one transaction."""

import json
import os
import sqlite3
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from solkin.index.inserting import Input, store_inputs
from solkin.index.records import About, Record, digest_of, part_of
from solkin.index.store import set_settings
from solkin.inputs.imports import in_bundle
from solkin.inputs.parsing import batches, wanted_by
from solkin.solidity.code import CONTRACT_KINDS, code_of
from solkin.solidity.definitions import Definition, Import, Unit, read_unit

_TABLES = ("files", "places", "parts", "members", "codes", "comments", "features")
_INPUTS_AT_ONCE = 100

_MEMBERS = """SELECT p.position, p.line + m.line, c.text, kind, c.name, old_comments.text
    FROM old_places p JOIN old_members m USING (part) JOIN old_codes c ON c.id = m.code
    LEFT JOIN old_comments ON old_comments.id = comment WHERE file = ? ORDER BY p.position, m.position"""
# What `doc` needs is carried over, so that it works before anything is embedded again.
_CARRIED = "FROM old_features f JOIN old_codes c ON c.id = f.code JOIN items USING (digest)"
_CARRY = (
    f"INSERT INTO vectors SELECT items.id, 0, vector {_CARRIED}",
    f"INSERT INTO outlines SELECT items.id, NULL, syntax {_CARRIED}",
    f"""INSERT INTO prose SELECT comments.id, sentences, terms {_CARRIED} JOIN old_comments old ON old.code = c.id
        JOIN comments ON comments.digest = comment_digest(c.digest, old.text)""",
)


def set_aside_format_1(connection: sqlite3.Connection) -> None:
    for table in _TABLES:
        connection.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    connection.execute("DROP INDEX places_of_part")


def from_format_1(connection: sqlite3.Connection) -> None:
    # A source with no file had only a name.
    rows = connection.execute(
        "SELECT iif(length(path), path, entry) AS input, iif(length(path), entry, x''), id, damage, compiler, imports"
        " FROM old_files ORDER BY input, id"
    )
    inputs = (_input(connection, path, list(own)) for path, own in groupby(rows, itemgetter(0)))
    for batch in batches(inputs, lambda _: 1, _INPUTS_AT_ONCE):
        store_inputs(connection, batch)
    connection.create_function("comment_digest", 2, lambda code, text: digest_of(code + text), deterministic=True)
    for statement in (*_CARRY, *(f"DROP TABLE old_{table}" for table in _TABLES)):
        connection.execute(statement)
    connection.execute("DELETE FROM settings WHERE key IN ('unswept', 'unfinished')")
    set_settings(connection, migrated=1)


def _input(connection: sqlite3.Connection, path: bytes, files: list[tuple]) -> Input:  # type: ignore[type-arg]
    """Without a digest, so that the next run which meets the file reads it again."""
    entries = {entry.decode() for _, entry, *_ in files}
    records = {}
    for _, entry, number, damage, compiler, imports in files:
        definitions, comments = _definitions(connection, number)
        unit = Unit(definitions, [Import(*directive) for directive in json.loads(imports)])
        wanted = wanted_by(unit)
        if entry:
            links = in_bundle(entries, [], entry.decode(), wanted)
        else:
            folder = Path(os.fsdecode(path)).parent
            links = [
                os.path.normpath(folder / own) for own, _, is_inlined in wanted if own[:1] == "." and not is_inlined
            ]
        _, minor, patch = (compiler or "0.0.0").split(".")
        about = About(
            "partial" if damage else "read",
            damage,
            (int(minor), int(patch)) if compiler else None,
            imports=tuple(wanted),
            aliases=tuple((here, there) for directive in unit.imports for here, there in directive.aliases),
            links=tuple(links),
            is_coarse=True,
        )
        records[entry] = Record(about, [part_of(group, comments) for group in unit.groups()])
    return Input(path, None, None, records)


def _definitions(connection: sqlite3.Connection, file: int) -> tuple[list[Definition], dict[Definition, bytes]]:
    tops, comments = [], {}
    for _, rows in groupby(connection.execute(_MEMBERS, (file,)).fetchall(), itemgetter(0)):
        own = []
        for _, line, text, kind, name, comment in rows:
            code = code_of(text, kind, name)
            own.append(Definition(kind, name, None, line, line + text.count(b"\n"), 0, 0, None, code))
            comments[own[-1]] = comment or b""
        top, *top.members = own
        if top.kind in CONTRACT_KINDS:
            top.end_line = own[-1].end_line + 1
            top.bases = tuple(base for read in read_unit(top.code.text + b"\n{}").definitions for base in read.bases)
        tops.append(top)
    return tops, comments
