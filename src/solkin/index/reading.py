"""Opens an index for reading."""

import os
import sqlite3
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Self

from solkin.errors import SolkinError
from solkin.index.schema import FORMAT, Level
from solkin.index.store import DATABASE, explained, open_to_read, open_to_write, settings
from solkin.parallel import Progress

if TYPE_CHECKING:
    from solkin.index.nearest import Nearest
    from solkin.writing.shelves import Shelf


class Index:
    """An index as it was when it was opened. One of an earlier format is migrated first.

    With `renew`, so is one whose vectors are not those of its encoder as that is now. If the folder cannot be written
    to, a temporary copy is.
    """

    def __init__(
        self, folder: str | os.PathLike[str], renew: bool = False, progress: Progress = lambda done, total: None
    ) -> None:
        self.folder = self.location = Path(folder)
        """`location` is that of the temporary copy, if there is one."""
        self.notes: list[str] = []
        self._stack = ExitStack()
        with self._stack:
            if not self._open(renew):
                self._update(renew, progress)
                self._open(False)
            self._stack = self._stack.pop_all()
        self.nearest = cache(self._nearest)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        self._stack.close()
        if isinstance(error, sqlite3.Error):
            with explained(self.folder):
                raise error

    def _open(self, renew: bool) -> bool:
        """Whether it can be used as it is."""
        self.connection, found = open_to_read(self.location)
        self._stack.callback(self.connection.close)
        with explained(self.folder):
            stored = settings(self.connection)
        self.encoder = stored.get("encoder", "default")
        """The name or folder of the encoder that made its vectors."""
        self.identity = stored.get("identity")
        self.dimensions = int(stored.get("dimensions", 0))
        self._is_finished = "unfinished" not in stored
        self._is_migrated = "migrated" in stored
        return found == FORMAT and not (renew and self._is_stale())

    def _is_stale(self) -> bool:
        return self._is_migrated or self.identity != self._present_identity()

    def require_current(self) -> None:
        if self._is_stale():
            raise SolkinError(f"the vectors of the index in {self.folder} are out of date: open it with renew=True")

    def _present_identity(self) -> str:
        from solkin.writing.embedders import load_embedder

        try:
            return load_embedder(self.encoder).identity
        except SolkinError as error:
            remedy = f"`solkin index --index {self.folder} --encoder default` embeds it again"
            raise SolkinError(f"the index's encoder cannot be loaded: {error}; {remedy}") from None

    def _update(self, renew: bool, progress: Progress) -> None:
        from solkin.index.building import build_index

        if all(os.access(path, os.W_OK) for path in (self.folder, self.folder / DATABASE)):
            self.notes.append(f"the index in {self.folder} was brought up to date")
        else:
            self.location = Path(self._stack.enter_context(TemporaryDirectory(prefix="solkin-index-")))
            with explained(self.location), closing(sqlite3.connect(self.location / DATABASE)) as copy:
                self.connection.backup(copy)
            self.notes.append(f"the index in {self.folder} is out of date and read-only, so a copy of it was updated")
        self.connection.close()
        if renew:
            build_index([], self.location, progress=progress)
        else:
            with open_to_write(self.location):
                pass

    def _nearest(self, level: Level) -> "Nearest":
        from solkin.index.nearest import Nearest

        return Nearest(self.connection, level)

    def shelf(self) -> "Shelf":
        """Its commented definitions, for retrieval."""
        from solkin.index.examples import shelf_of

        with explained(self.folder):
            return shelf_of(self.connection, self.dimensions)

    def incompleteness(self) -> list[str]:
        """A note, if it lacks some of what it was given."""
        remedy = "it is being written, or `solkin index` was cut short and must be run again"
        return [] if self._is_finished else [f"the index in {self.folder} is not complete yet: {remedy}"]
