"""The SQLite file of an index: its schema, its version, and how it is opened."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from solkin.errors import SolkinError

FORMAT = 1
DATABASE, LOCK = "index.sqlite", "writer.lock"

_APPLICATION = int.from_bytes(b"solk")
_BUSY_SECONDS = 30
_SCHEMA = f"""
PRAGMA page_size = 8192;
PRAGMA journal_mode = WAL;
BEGIN;
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE files (
    id INTEGER PRIMARY KEY, path BLOB NOT NULL, entry BLOB NOT NULL, digest BLOB NOT NULL,
    damage TEXT, compiler TEXT, imports TEXT NOT NULL, UNIQUE (path, entry)
);
CREATE TABLE places (
    file INTEGER NOT NULL, position INTEGER NOT NULL, part INTEGER NOT NULL, line INTEGER NOT NULL,
    PRIMARY KEY (file, position)
) WITHOUT ROWID;
CREATE TABLE parts (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, name TEXT);
CREATE TABLE members (
    part INTEGER NOT NULL, position INTEGER NOT NULL, code INTEGER NOT NULL, line INTEGER NOT NULL, comment INTEGER,
    PRIMARY KEY (part, position)
) WITHOUT ROWID;
CREATE TABLE codes (
    id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, kind TEXT NOT NULL, name TEXT, text BLOB NOT NULL
);
CREATE TABLE comments (
    id INTEGER PRIMARY KEY, code INTEGER NOT NULL, text BLOB NOT NULL, sentences TEXT NOT NULL, UNIQUE (code, text)
);
CREATE TABLE features (code INTEGER PRIMARY KEY, vector BLOB NOT NULL, terms BLOB NOT NULL, syntax BLOB NOT NULL);
CREATE INDEX places_of_part ON places (part);
CREATE INDEX members_with_comment ON members (comment) WHERE comment IS NOT NULL;
COMMIT;
"""


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise SolkinError(f"the index in {folder} cannot be used: {error}") from None


def open_to_read(folder: Path) -> sqlite3.Connection:
    """A connection that sees the index as it is now, whatever is written to it later."""
    if not (folder / DATABASE).is_file():
        raise SolkinError(f"{folder} is no index: make one with `solkin index PATH --index DIR`")
    # In a folder that we cannot write to, SQLite cannot make the files through which it would see a writer.
    is_frozen = not os.access(folder, os.W_OK) and not (folder / f"{DATABASE}-wal").exists()
    address = (folder / DATABASE).resolve().as_uri() + ("?immutable=1" if is_frozen else "")
    with explained(folder):
        connection = sqlite3.connect(address, _BUSY_SECONDS, isolation_level=None, uri=True)
        connection.execute("BEGIN")
        _check_format(connection, folder)
    return connection


@contextmanager
def open_to_write(folder: Path) -> Iterator[sqlite3.Connection]:
    """Makes the index if there is none. What was not committed when the block ends is lost, and nothing else."""
    folder.mkdir(parents=True, exist_ok=True)
    with explained(folder), closing(sqlite3.connect(folder / LOCK, timeout=0)) as lock:
        try:
            lock.execute("BEGIN EXCLUSIVE")  # a lock that every system has, and that a kill releases
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            raise SolkinError(f"another solkin is writing to the index in {folder}") from None
        with closing(sqlite3.connect(folder / DATABASE, _BUSY_SECONDS)) as connection:
            if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                connection.executescript(_SCHEMA)
            _check_format(connection, folder)
            connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -200000")
            yield connection


def settings(connection: sqlite3.Connection) -> dict[str, str]:
    return dict(connection.execute("SELECT key, value FROM settings").fetchall())


def _check_format(connection: sqlite3.Connection, folder: Path) -> None:
    application, version = connection.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
    if application != _APPLICATION:
        raise SolkinError(f"{folder / DATABASE} is not an index of solkin's")
    if version > FORMAT:
        raise SolkinError(f"the index in {folder} has format {version}; upgrade solkin, which reads up to {FORMAT}")
