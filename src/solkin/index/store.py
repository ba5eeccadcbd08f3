"""The SQLite file of an index: how it is opened, locked and versioned."""

import os
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from solkin.errors import SolkinError
from solkin.index.schema import FORMAT, TABLES

DATABASE, LOCK = "index.sqlite", "writer.lock"

_APPLICATION = int.from_bytes(b"solk")
_BUSY_SECONDS = 30
_KEYS_IN_A_QUERY = 900
_FOR_WRITING = """PRAGMA synchronous = NORMAL; PRAGMA cache_size = -400000; PRAGMA secure_delete = OFF;
    PRAGMA wal_autocheckpoint = 20000; PRAGMA journal_size_limit = 0"""


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            remedy = "if the disk is full, make room and run the command again; what was stored is whole"
            raise SolkinError(f"the index in {folder} cannot be written or read: {error}; {remedy}") from None
        raise SolkinError(f"the index in {folder} cannot be used: {error}") from None


def open_to_read(folder: Path) -> tuple[sqlite3.Connection, int]:
    """A connection that sees the index as it is now, whatever is written to it later, and the index's format."""
    absent = SolkinError(f"{folder} is no index: make one with `solkin index PATH --index DIR`")
    if not (folder / DATABASE).is_file():
        raise absent
    # In a folder that we cannot write to, SQLite cannot make the files through which it would see a writer.
    is_frozen = not os.access(folder, os.W_OK) and not (folder / f"{DATABASE}-wal").exists()
    address = (folder / DATABASE).resolve().as_uri() + ("?immutable=1" if is_frozen else "")
    with explained(folder):
        connection = sqlite3.connect(address, _BUSY_SECONDS, isolation_level=None, uri=True)
        connection.execute("PRAGMA cache_size = -60000")
        connection.execute("BEGIN")
        if not (found := _format_of(connection, folder)):
            raise absent
    return connection, found


@contextmanager
def open_to_write(folder: Path) -> Iterator[sqlite3.Connection]:
    """Makes or migrates the index if need be. What was not committed when the block ends is lost, and nothing else."""
    folder.mkdir(parents=True, exist_ok=True)
    with explained(folder), closing(sqlite3.connect(folder / LOCK, timeout=0)) as lock:
        try:
            lock.execute("BEGIN EXCLUSIVE")  # a lock that every system has, and that a kill releases
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            raise SolkinError(f"another solkin is writing to the index in {folder}") from None
        with closing(sqlite3.connect(folder / DATABASE, _BUSY_SECONDS)) as connection:
            found = _format_of(connection, folder)
            connection.executescript(f"PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; {_FOR_WRITING}")
            if found < FORMAT:
                _make_tables(connection, found)
            yield connection


def _make_tables(connection: sqlite3.Connection, older: int) -> None:
    from solkin.index.migration import from_format_1, set_aside_format_1

    connection.execute("BEGIN")
    if older:
        set_aside_format_1(connection)
    connection.execute("CREATE TABLE IF NOT EXISTS settings (key TEXT PRIMARY KEY, value TEXT NOT NULL)")
    for statement in (*TABLES, f"PRAGMA application_id = {_APPLICATION}", f"PRAGMA user_version = {FORMAT}"):
        connection.execute(statement)
    if older:
        from_format_1(connection)
    connection.commit()


def _format_of(connection: sqlite3.Connection, folder: Path) -> int:
    """0 for an empty database."""
    if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
        return 0
    application, version = connection.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
    if application != _APPLICATION:
        raise SolkinError(f"{folder / DATABASE} is not an index of solkin's")
    if version > FORMAT:
        raise SolkinError(f"the index in {folder} has format {version}; upgrade solkin, which reads up to {FORMAT}")
    return int(version)


def settings(connection: sqlite3.Connection) -> dict[str, str]:
    return dict(connection.execute("SELECT key, value FROM settings").fetchall())


def set_settings(connection: sqlite3.Connection, **values: object) -> None:
    connection.executemany("REPLACE INTO settings VALUES (?, ?)", [(key, str(value)) for key, value in values.items()])


def select_in(connection: sqlite3.Connection, query: str, keys: Sequence[object]) -> list[Any]:
    """The rows of a query in which `IN (?)` stands for any number of keys."""
    rows: list[Any] = []
    for start in range(0, len(keys), _KEYS_IN_A_QUERY):
        some = keys[start : start + _KEYS_IN_A_QUERY]
        size = min(1 << (len(some) - 1).bit_length(), _KEYS_IN_A_QUERY)  # few sizes, so that statements are reused
        marks = ",".join("?" * size)
        rows += connection.execute(query.replace("IN (?)", f"IN ({marks})"), [*some, *[None] * (size - len(some))])
    return rows


def ids_of(connection: sqlite3.Connection, table: str, digests: Collection[bytes]) -> dict[bytes, int]:
    return dict(select_in(connection, f"SELECT digest, id FROM {table} WHERE digest IN (?)", list(digests)))


def pages(connection: sqlite3.Connection, query: str, after: int = 0) -> Iterator[list[Any]]:
    """Runs a query that takes an id and gives a few rows after it, each led by its own, until there are no more.

    No cursor stays open, so the connection can write in between.
    """
    while rows := connection.execute(query, (after,)).fetchall():
        after = rows[-1][0]
        yield rows
