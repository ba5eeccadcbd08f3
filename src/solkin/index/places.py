"""Where the items of an index occur."""

import os
import sqlite3

from solkin.index.contents import Site, name_of
from solkin.index.records import digest_of
from solkin.index.schema import Level
from solkin.solidity.definitions import Place

_NAMED = "JOIN files ON files.id = file JOIN inputs ON inputs.id = input"
_OF_DEFINITION = "texts JOIN members ON members.text = texts.id JOIN places USING (part)"
_OF_GROUP = "parts JOIN places ON part = parts.id"

_COUNTS = {
    "definition": f"SELECT count(*) FROM {_OF_DEFINITION} WHERE texts.item = ?",
    "group": f"SELECT count(*) FROM {_OF_GROUP} WHERE parts.item = ?",
    "file": "SELECT count(*) FROM files WHERE item = ?",
}
# A Site, the file's path and entry, and the rest of a Place.
_PLACES = {
    "definition": f"""SELECT file, part, members.position, path, entry, parts.name,
            CASE kind WHEN 'constructor' THEN NULL ELSE texts.name END, places.line + members.line,
            places.line + members.line + texts.lines
        FROM {_OF_DEFINITION} JOIN parts ON parts.id = part {_NAMED} WHERE texts.item = ? LIMIT ?""",
    "group": f"""SELECT file, part, NULL, path, entry, NULL, name, line, line + lines
        FROM {_OF_GROUP} {_NAMED} WHERE parts.item = ? LIMIT ?""",
    "file": """SELECT files.id, NULL, NULL, path, entry, NULL, NULL, 1,
            (SELECT max(line + lines) FROM places JOIN parts ON parts.id = part WHERE file = files.id)
        FROM files JOIN inputs ON inputs.id = input WHERE item = ? LIMIT ?""",
}


def file_key(items: list[int]) -> bytes:
    """Equal for files with the same contracts and file-level definitions, in whatever order."""
    return digest_of(repr(sorted(items)).encode())


def key_of(connection: sqlite3.Connection, item: int) -> bytes:
    """`Code.exact` of a definition, or `Group.key`."""
    return bytes(connection.execute("SELECT digest FROM items WHERE id = ?", (item,)).fetchone()[0])


def _sort(level: Level) -> str:
    return "definition" if level <= Level.declaration else "file" if level == Level.file else "group"


def count_places(connection: sqlite3.Connection, level: Level, item: int) -> int:
    return int(connection.execute(_COUNTS[_sort(level)], (item,)).fetchone()[0])


def places_of(
    connection: sqlite3.Connection, level: Level, item: int, limit: int | None = None
) -> tuple[Site | None, list[Place]]:
    """The first `limit` places, and the site of the very first. An item that a writer is about to drop has none."""
    rows = connection.execute(_PLACES[_sort(level)], (item, limit or -1)).fetchall()
    places = [Place(name_of(os.fsdecode(row[3]), row[4].decode()), *row[5:]) for row in rows]
    return Site(*rows[0][:3]) if rows else None, places
