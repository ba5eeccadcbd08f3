"""What the stages of one update of an index share."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from solkin.parallel import Pool, Progress

if TYPE_CHECKING:
    from solkin.dask_pool import DaskPool

Item = TypeVar("Item")
Result = TypeVar("Result")

# A commit rewrites every page that was touched, so they grow rarer as a run goes on.
_SHARE_UNCOMMITTED, _FEWEST_SECONDS, _MOST_SECONDS = 0.2, 0.2, 20


@dataclass
class IndexReport:
    added: int = 0
    """Files that are new or changed."""
    unchanged: int = 0
    removed: int = 0
    embedded: int = 0
    files: int = 0
    """This and the next three count the whole index."""
    definitions: int = 0
    contracts: int = 0
    comments: int = 0
    unread: list[tuple[str, str, str | None]] = field(default_factory=list)
    """The name, status and message of each source that was partial or skipped."""
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Run:
    def __init__(
        self, connection: sqlite3.Connection, processes: int | None, cluster: "DaskPool | None", progress: Progress
    ) -> None:
        self.connection = connection
        self.report = IndexReport()
        self.processes, self._cluster, self._progress = processes, cluster, progress
        self._started = self._committed = time.monotonic()

    def map(self, job: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """The results in order, from the cluster if there is one."""
        if self._cluster:
            yield from self._cluster.map(job, items)
            return
        with Pool(job, self.processes) as pool:
            yield from pool.map(items)

    def advance(self, done: int, total: int) -> None:
        """To be called only while the tables are consistent, since it may commit."""
        now = time.monotonic()
        if now - self._committed > min(max(_SHARE_UNCOMMITTED * (now - self._started), _FEWEST_SECONDS), _MOST_SECONDS):
            self.connection.commit()
            self._committed = time.monotonic()
        self._progress(done, total)
