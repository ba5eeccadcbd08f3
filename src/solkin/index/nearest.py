"""Finds the items of an index whose vectors are nearest to another."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from solkin.index.cells import centres_of, count_of, stacked, vectors_after
from solkin.index.schema import Level
from solkin.index.store import pages, select_in

Scored = tuple[np.ndarray, np.ndarray]
"""Items, and their cosines."""

_READ_AT_ONCE = 2_000
_KEPT_BYTES = 250_000_000
_PROBED_AT_ONCE = 12
# A cell is read while its centre is within this of the last hit so far: few for common code, many for rare.
_MARGIN = 0.29
_MOST_SHARE, _ALWAYS_ALLOWED = 0.15, 30_000


class _Cell(NamedTuple):
    items: np.ndarray
    scales: np.ndarray
    offsets: np.ndarray


class Nearest:
    """Among the items of one level."""

    def __init__(self, connection: sqlite3.Connection, level: Level) -> None:
        self._connection, self._level = connection, level
        self._centres, self._filed = centres_of(connection, level)
        self._cells: dict[int, _Cell] = {}
        self._kept = 0

    def count(self) -> int:
        return count_of(self._connection, self._level)

    def blocks(self, after: int = 0) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Every item with its vector, a few at a time."""
        for rows in pages(self._connection, vectors_after(self._level, _READ_AT_ONCE), after):
            yield np.array([item for item, _ in rows]), stacked([vector for _, vector in rows])

    def exactly(self, queries: np.ndarray, count: int | None, floor: float = -1, after: int = 0) -> list[Scored]:
        """For each query, the `count` nearest at or above `floor`, or all that are. One pass serves all queries."""
        found: list[list[Scored]] = [[] for _ in queries]
        floors = np.full(len(queries), floor, np.float32)
        for items, vectors in self.blocks(after):
            for number, cosines in enumerate(queries @ vectors.T):
                if len(near := np.flatnonzero(cosines >= floors[number])):
                    found[number].append((items[near], cosines[near]))
                    if count:
                        found[number] = [best := _best(found[number], count)]
                        floors[number] = best[1][-1] if len(best[1]) == count else floor
        return [_best(own, count) for own in found]

    def roughly(self, queries: np.ndarray, count: int) -> list[Scored]:
        """Nearly always the `count` nearest. The cosines are exact."""
        unfiled = self.exactly(queries, count, after=self._filed)
        if not len(self._centres):
            return unfiled
        return [_best([own, self._in_cells(query, count)], count) for query, own in zip(queries, unfiled, strict=True)]

    def _in_cells(self, query: np.ndarray, count: int) -> Scored:
        items = self._shortlist(query, count)
        rows = select_in(self._connection, "SELECT item, vector FROM vectors WHERE item IN (?)", items.tolist())
        if not rows:
            return _best([], count)
        return np.array([item for item, _ in rows]), stacked([vector for _, vector in rows]) @ query

    def _shortlist(self, query: np.ndarray, count: int) -> np.ndarray:
        """Somewhat more than `count`, since the cosines in cells are rounded and some of their items are deleted."""
        closeness = self._centres @ query
        order = np.argsort(-closeness)
        best, read, floor = _best([], None), 0, -np.inf
        for start in range(0, len(order), _PROBED_AT_ONCE):
            some = order[start : start + _PROBED_AT_ONCE]
            some = some[closeness[some] >= floor - _MARGIN]
            cells = list(map(self._cell, some.tolist()))
            if not cells or (start > _MOST_SHARE * len(order) and read > max(_ALWAYS_ALLOWED, 4 * count)):
                break
            items = np.concatenate([cell.items for cell in cells])
            cosines = np.concatenate([cell.offsets.astype(np.float32).dot(query) for cell in cells])
            cosines *= np.concatenate([cell.scales for cell in cells])
            cosines += closeness[some].repeat([len(cell.items) for cell in cells])
            best, read = _best([best, (items, cosines)], 3 * count + 10), read + len(items)
            floor = best[1][count - 1] if len(best[1]) >= count else floor
        return best[0]

    def _cell(self, cell: int) -> _Cell:
        if cell not in self._cells:
            if self._kept > _KEPT_BYTES:
                self._cells, self._kept = {}, 0
            query = "SELECT items, scales, offsets FROM cells WHERE level = ? AND cell = ?"
            rows = self._connection.execute(query, (self._level, cell)).fetchall()
            columns = ((b"".join([row[i] for row in rows]), kind) for i, kind in enumerate(("<i8", "<f4", "i1")))
            items, scales, offsets = (np.frombuffer(column, kind) for column, kind in columns)
            self._cells[cell] = _Cell(items, scales, offsets.reshape(-1, self._centres.shape[1]))
            self._kept += offsets.size
        return self._cells[cell]


def _best(found: list[Scored], count: int | None) -> Scored:
    """The nearest first, and among equals the oldest."""
    items = np.concatenate([np.zeros(0, np.int64), *(items for items, _ in found)])
    cosines = np.concatenate([np.zeros(0, np.float32), *(cosines for _, cosines in found)])
    if count and len(items) > count:
        kept = cosines >= np.partition(cosines, -count)[-count]
        items, cosines = items[kept], cosines[kept]
    order = np.lexsort((items, -cosines))[:count]
    return items[order], cosines[order]
