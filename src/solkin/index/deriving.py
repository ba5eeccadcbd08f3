"""Fills in what follows from the stored text. Each stage goes on from where the last run stopped."""

import sqlite3
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np

from solkin.index import features
from solkin.index.features import Wanted, embed_items, read_comments
from solkin.index.inserting import intern
from solkin.index.places import file_key
from solkin.index.run import Run
from solkin.index.schema import Level
from solkin.index.store import pages, select_in, set_settings, settings
from solkin.models.embedding import file_vector
from solkin.parallel import noted
from solkin.writing.embedders import load_embedder

_GROUPS = f"""SELECT id, (SELECT min(id) FROM parts WHERE item = items.id) FROM items
    WHERE id > ? AND +level IN ({Level.contract}, {Level.loose}) ORDER BY id LIMIT 100"""
_MEMBERS = """SELECT part, texts.text, kind, name FROM members JOIN texts ON texts.id = members.text
    WHERE part IN (?) ORDER BY part, position"""
# A definition's id is lower than that of the first contract that has it.
_DEFINITIONS = "SELECT item, text, kind, name, min(id) FROM texts WHERE item > ? AND item < ? GROUP BY item"
_COMMENTS = """SELECT comments.id, comments.text, texts.text, kind, name FROM comments
    JOIN texts ON texts.id = (SELECT min(id) FROM texts WHERE item = comments.item)
    WHERE comments.id > ? ORDER BY comments.id LIMIT 2000"""
_FILES = "SELECT id FROM files WHERE item IS NULL AND id > ? ORDER BY id LIMIT 500"
_PARTS = "SELECT file, item FROM places JOIN parts ON parts.id = part WHERE file IN (?) ORDER BY file, item"


def choose_encoder(connection: sqlite3.Connection, encoder: str | None) -> None:
    """Forgets whatever was derived by another encoder, or in another way."""
    known = settings(connection)
    spec = encoder or known.get("encoder", "default")
    embedder = load_embedder(spec)
    if known.get("identity") != embedder.identity:
        for statement in ("vectors", "centres", "cells", f"items WHERE level = {Level.file}"):
            connection.execute(f"DELETE FROM {statement}")
        connection.execute("UPDATE files SET item = NULL")
        set_settings(connection, embedded=0, unfinished=1)
    if known.get("features") != features.VERSION:
        connection.execute("UPDATE outlines SET letters = NULL")
        set_settings(connection, embedded=0, comments_read=0, unfinished=1)
    spec = spec if spec in ("default", "srcl") else str(Path(spec).resolve())
    chosen = {"identity": embedder.identity, "dimensions": embedder.dimensions, "features": features.VERSION}
    set_settings(connection, encoder=spec, **chosen)


def derive(run: Run) -> None:
    _embed(run)
    _read_comments(run)
    _embed_files(run)


def _embed(run: Run) -> None:
    connection, known = run.connection, settings(run.connection)
    mark = int(known["embedded"])
    (total,) = connection.execute("SELECT max(id) FROM items").fetchone()
    waiting: deque[Wanted] = deque()
    job = partial(embed_items, known["encoder"], known["identity"])
    for vectors, outlines in run.map(job, noted(_wanted(connection, mark), waiting)):
        connection.executemany("REPLACE INTO vectors VALUES (?, ?, ?)", sorted(vectors))
        connection.executemany("REPLACE INTO outlines VALUES (?, ?, ?)", outlines)
        set_settings(connection, embedded=(last := max(waiting.popleft().groups)))
        run.report.embedded += len(outlines)
        run.advance(last - mark, total - mark)


def _wanted(connection: sqlite3.Connection, mark: int) -> Iterator[Wanted]:
    """Everything after the item `mark`, a few contracts at a time, with the definitions that come before the last."""
    for rows in pages(connection, _GROUPS, mark):
        item_of = {part: item for item, part in rows}
        members = select_in(connection, _MEMBERS, list(item_of))
        definitions = connection.execute(_DEFINITIONS, (mark, mark := rows[-1][0]))
        yield Wanted(
            {row[0]: row[1:4] for row in definitions},
            {item_of[part]: [row[1:] for row in own] for part, own in groupby(members, itemgetter(0))},
        )


def _read_comments(run: Run) -> None:
    connection = run.connection
    mark = int(settings(connection)["comments_read"])
    (total,) = connection.execute("SELECT max(id) FROM comments").fetchone()
    waiting: deque[list[tuple[int, bytes, bytes, str, str | None]]] = deque()
    for rows in run.map(read_comments, noted(pages(connection, _COMMENTS, mark), waiting)):
        asked = waiting.popleft()
        connection.execute("DELETE FROM prose WHERE comment BETWEEN ? AND ?", (asked[0][0], last := asked[-1][0]))
        connection.executemany("INSERT INTO prose VALUES (?, ?, ?)", rows)
        set_settings(connection, comments_read=last)
        run.advance(last - mark, total - mark)


def _embed_files(run: Run) -> None:
    connection = run.connection
    (total,) = connection.execute("SELECT max(id) FROM files").fetchone()
    for rows in pages(connection, _FILES):
        parts = select_in(connection, _PARTS, [file for (file,) in rows])
        held = {file: [item for _, item in own] for file, own in groupby(parts, itemgetter(0))}
        keys = {file: file_key(items) for file, items in held.items()}
        ids = intern(connection, "items", dict.fromkeys(keys.values(), (Level.file,)))
        stored = select_in(connection, "SELECT * FROM vectors WHERE item IN (?)", list({item for _, item in parts}))
        row_of = {item: row for row, (item, _, _) in enumerate(stored)}
        lengths = np.array([nodes for _, nodes, _ in stored])
        vectors = np.array([np.frombuffer(vector, "<f2") for _, _, vector in stored], np.float32)
        for file, items in held.items():
            own = [row_of[item] for item in items]
            vector = file_vector(vectors[own], lengths[own]).astype("<f2").tobytes()
            connection.execute(
                "REPLACE INTO vectors VALUES (?, ?, ?)", (ids[keys[file]], int(lengths[own].sum()), vector)
            )
            connection.execute("UPDATE files SET item = ? WHERE id = ?", (ids[keys[file]], file))
        run.advance(rows[-1][0], total)
