"""Files vectors under the nearest of some centres, so that a search reads only a few cells (an inverted file).

The cells are rows of the database, so they are as safe against a kill as all else, and nothing is loaded at start-up.
"""

import sqlite3
from math import sqrt

import numpy as np

from solkin.index.run import Run
from solkin.index.schema import SEARCHED, Level
from solkin.index.store import pages, select_in, set_settings, settings
from solkin.models.encoder import unit_rows

FEWEST_TO_FILE = 5_000

_CELLS_PER_ROOT, _MOST_CELLS = 3, 16_384
_SAMPLE_PER_CELL, _ROUNDS = 24, 5
_MOST_GROWTH, _MOST_DEAD = 3, 0.25
_FILED_AT_ONCE = 300_000
_COMPARED_AT_ONCE = 1_000


def vectors_after(level: Level, limit: int) -> str:
    """A query for `pages`."""
    return f"""SELECT id, vector FROM items JOIN vectors ON item = id
        WHERE level = {level} AND id > ? ORDER BY id LIMIT {limit}"""


def count_of(connection: sqlite3.Connection, level: Level) -> int:
    return int(connection.execute("SELECT count(*) FROM items WHERE level = ?", (level,)).fetchone()[0])


def stacked(blobs: list[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(blobs), "<f2").reshape(len(blobs), -1).astype(np.float32)


def file_vectors(run: Run) -> None:
    connection = run.connection
    for level in SEARCHED:
        count = count_of(connection, level)
        if _needs_centres(connection, level, count):
            connection.execute("DELETE FROM cells WHERE level = ?", (level,))
            connection.execute("DELETE FROM centres WHERE level = ?", (level,))
            if count >= FEWEST_TO_FILE:
                packed = _k_means(connection, level, count).astype("<f4").tobytes()
                connection.execute("INSERT INTO centres VALUES (?, ?, ?)", (level, count, packed))
            set_settings(connection, **{f"filed {level.name}": 0})
        centres, filed = centres_of(connection, level)
        for rows in pages(connection, vectors_after(level, _FILED_AT_ONCE), filed) if len(centres) else ():
            _file(connection, level, centres, rows)
            set_settings(connection, **{f"filed {level.name}": rows[-1][0]})
            run.advance(len(rows), count)


def centres_of(connection: sqlite3.Connection, level: Level) -> tuple[np.ndarray, int]:
    """There may be none. The number is the last item that is in a cell."""
    known = settings(connection)
    row = connection.execute("SELECT vectors FROM centres WHERE level = ?", (level,)).fetchone()
    centres = np.frombuffer(row[0] if row else b"", "<f4").reshape(-1, int(known["dimensions"]))
    return centres, int(known[f"filed {level.name}"]) if row else 0


def _needs_centres(connection: sqlite3.Connection, level: Level, count: int) -> bool:
    """Deleted items stay in their cells until they are a good part of them."""
    row = connection.execute("SELECT items FROM centres WHERE level = ?", (level,)).fetchone()
    if not row or count > _MOST_GROWTH * row[0]:
        return True
    (held,) = connection.execute("SELECT total(length(items)) / 8 FROM cells WHERE level = ?", (level,)).fetchone()
    mark = centres_of(connection, level)[1]
    (live,) = connection.execute("SELECT count(*) FROM items WHERE level = ? AND id <= ?", (level, mark)).fetchone()
    return bool(live < (1 - _MOST_DEAD) * held)


def _k_means(connection: sqlite3.Connection, level: Level, count: int) -> np.ndarray:
    """On the sphere, from a seeded sample."""
    cells = min(int(_CELLS_PER_ROOT * sqrt(count)), _MOST_CELLS)
    random = np.random.default_rng(0)
    listed = connection.execute("SELECT id FROM items WHERE level = ? ORDER BY id", (level,))
    ids = np.fromiter((item for (item,) in listed), np.int64, count)
    chosen = np.sort(random.choice(ids, min(count, _SAMPLE_PER_CELL * cells), replace=False)).tolist()
    sample = stacked([row[0] for row in select_in(connection, "SELECT vector FROM vectors WHERE item IN (?)", chosen)])
    centres = sample[random.choice(len(sample), cells, replace=False)]
    for _ in range(_ROUNDS):
        blocks = np.array_split(sample, 1 + len(sample) // _COMPARED_AT_ONCE)
        for cell, rows in _by_cell(np.concatenate([(block @ centres.T).argmax(axis=1) for block in blocks])):
            centres[cell] = unit_rows(sample[rows].sum(axis=0))
    return centres


def _by_cell(cells: np.ndarray) -> list[tuple[int, np.ndarray]]:
    order = np.argsort(cells, kind="stable")
    distinct, starts = np.unique(cells[order], return_index=True)
    return list(zip(distinct.tolist(), np.split(order, starts[1:]), strict=True))


def _file(connection: sqlite3.Connection, level: Level, centres: np.ndarray, rows: list[tuple[int, bytes]]) -> None:
    """A cell holds each vector's offset from its centre, as signed bytes and a scale. Near copies stay apart so."""
    ids, scales = np.array([item for item, _ in rows], "<i8"), np.empty(len(rows), "<f4")
    coarse, cells = np.empty((len(rows), centres.shape[1]), np.int8), np.empty(len(rows), np.intp)
    for start in range(0, len(rows), _COMPARED_AT_ONCE):
        block = slice(start, start + _COMPARED_AT_ONCE)
        vectors = stacked([vector for _, vector in rows[block]])
        cells[block] = (vectors @ centres.T).argmax(axis=1)
        offsets = vectors - centres[cells[block]]
        scales[block] = np.abs(offsets).max(axis=1, initial=1e-9) / 127
        coarse[block] = np.rint(offsets / scales[block, None])
    filed = (
        (level, cell, *(column[own].tobytes() for column in (ids, scales, coarse))) for cell, own in _by_cell(cells)
    )
    connection.executemany("INSERT INTO cells VALUES (?, ?, ?, ?, ?)", filed)
