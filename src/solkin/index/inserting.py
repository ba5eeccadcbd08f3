"""Puts records into the tables, each distinct thing once."""

import sqlite3
from typing import NamedTuple

from solkin.index.records import Content, Record, digest_of
from solkin.index.schema import Level
from solkin.index.store import ids_of, set_settings


class Input(NamedTuple):
    """A file on disk, or some other text with a name. It is replaced as a whole."""

    path: bytes
    stamp: str | None
    digest: bytes | None
    records: dict[bytes, Record]
    """By their names within a JSON form. A plain file has one, under the empty name."""


def store_inputs(connection: sqlite3.Connection, inputs: list[Input]) -> None:
    parts = [part for own in inputs for record in own.records.values() for part in record.parts]
    ids = ids_of(connection, "parts", {part.digest for part in parts})
    ids |= _store_parts(connection, {p.digest: p.content for p in parts if p.content and p.digest not in ids})
    for path, stamp, digest, records in inputs:
        connection.execute("DELETE FROM inputs WHERE path = ?", (path,))
        number = connection.execute("INSERT INTO inputs VALUES (NULL, ?, ?, ?)", (path, stamp, digest)).lastrowid
        for entry, (about, own) in records.items():
            row = number, entry, about.dump()
            file = connection.execute("INSERT INTO files VALUES (NULL, ?, ?, ?, NULL)", row).lastrowid
            places = [(file, position, ids[part.digest], part.line) for position, part in enumerate(own)]
            connection.executemany("INSERT INTO places VALUES (?, ?, ?, ?)", places)
    set_settings(connection, unfinished=1)


def intern(connection: sqlite3.Connection, table: str, rows: dict[bytes, tuple[object, ...]]) -> dict[bytes, int]:
    """The id of each row by its digest. Those that are new are added."""
    ids = ids_of(connection, table, rows)
    return ids | _add(connection, table, {digest: row for digest, row in rows.items() if digest not in ids})


def _add(connection: sqlite3.Connection, table: str, rows: dict[bytes, tuple[object, ...]]) -> dict[bytes, int]:
    if not rows:
        return {}
    marks = ", ?" * len(next(iter(rows.values())))
    connection.executemany(f"INSERT INTO {table} VALUES (NULL, ?{marks})", [(key, *row) for key, row in rows.items()])
    (last,) = connection.execute("SELECT last_insert_rowid()").fetchone()
    return dict(zip(rows, range(last - len(rows) + 1, last + 1), strict=True))


def _store_parts(connection: sqlite3.Connection, parts: dict[bytes, Content]) -> dict[bytes, int]:
    """Ids follow the order of first appearance, however the work was cut into batches."""
    members = [member for content in parts.values() for member in content.members]
    levels: dict[bytes, tuple[object, ...]] = {}
    for content in parts.values():
        levels |= {text[1]: (text[2],) for text, _, _ in content.members if text[2] is not None}
        levels[content.key] = (Level.contract if content.name else Level.loose,)
    items = intern(connection, "items", levels)
    texts = intern(connection, "texts", {text[0]: (items.get(text[1]), *text[3:]) for text, _, _ in members})
    keys = {(text[1], comment): digest_of(text[1] + comment) for text, _, comment in members if comment}
    comments = intern(connection, "comments", {key: (items[exact], text) for (exact, text), key in keys.items()})
    ids = _add(
        connection, "parts", {key: (items[c.key], c.name, " ".join(c.bases), c.lines) for key, c in parts.items()}
    )
    rows = [
        (ids[key], position, texts[text[0]], line, comments[keys[text[1], comment]] if comment else None)
        for key, content in parts.items()
        for position, (text, line, comment) in enumerate(content.members)
    ]
    connection.executemany("INSERT INTO members VALUES (?, ?, ?, ?, ?)", rows)
    return ids
