"""The text of the known libraries, which the atlas does not hold and `solkin libraries fetch` puts in the cache."""

import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from solkin.atlas import releases
from solkin.atlas.store import Form, shipped_atlas
from solkin.errors import SolkinError
from solkin.home import cache_folder
from solkin.solidity.code import Code
from solkin.solidity.definitions import read_unit

_SCHEMA = """
CREATE TABLE IF NOT EXISTS texts (exact BLOB PRIMARY KEY, library TEXT, kind TEXT, name TEXT, text BLOB, doc BLOB);
CREATE TABLE IF NOT EXISTS releases (spec TEXT PRIMARY KEY);
"""
_RELEASES_AT_ONCE = 8


def _database() -> Path:
    return cache_folder() / "libraries-1.sqlite"  # the number is the format's version


def _query(statement: str, *parameters: object) -> list[tuple]:  # type: ignore[type-arg]
    if not _database().exists():
        return []
    try:
        with closing(sqlite3.connect(f"{_database().absolute().as_uri()}?mode=ro", uri=True)) as connection:
            return connection.execute(statement, parameters).fetchall()
    except sqlite3.DatabaseError as error:
        raise SolkinError(f"{_database()} is damaged ({error}); delete it and fetch again") from None


def fetched_specs() -> set[str]:
    return {spec for (spec,) in _query("SELECT spec FROM releases")}


def upstream_code(form: Form) -> Code | None:
    """A form with its text, if that is at hand."""
    if "texts" in form.atlas.arrays:
        return Code(form.atlas.inflate("texts", form.number), form.kind, form.name)
    rows = _query("SELECT text FROM texts WHERE exact = ?", form.exact)
    code = Code(rows[0][0], form.kind, form.name) if rows else None
    return code if code and code.exact == form.exact else None


def documented_definitions() -> Iterator[tuple[str, Code, bytes]]:
    """The library, code and NatSpec of each fetched definition that has NatSpec."""
    for library, kind, name, text, doc in _query("SELECT library, kind, name, text, doc FROM texts WHERE doc NOT NULL"):
        yield library, Code(text, kind, name), doc


def fetch(names: list[str], progress: Callable[[int, int], None] = lambda done, total: None) -> int:
    """Downloads the named libraries, or all of them, and returns how many releases were new. It resumes if cut off."""
    libraries = {library.name: library for library in shipped_atlas().libraries}
    for name in names:
        if name not in libraries:
            raise SolkinError(f"{name} is not a known library; `solkin libraries list` names them")
    done = fetched_specs()
    wanted = [(name, spec) for name in names or libraries for spec in libraries[name].specs if spec not in done]
    cache_folder().mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(_database(), timeout=60)) as connection:
        connection.executescript(_SCHEMA)
        for start in range(0, len(wanted), _RELEASES_AT_ONCE):
            progress(start, len(wanted))
            batch = wanted[start : start + _RELEASES_AT_ONCE]
            with tempfile.TemporaryDirectory() as folder, connection:
                releases.download([spec for _, spec in batch], Path(folder))
                for library, spec in batch:
                    rows = _rows(library, releases.tarball(spec, Path(folder)))
                    connection.executemany("INSERT OR IGNORE INTO texts VALUES (?, ?, ?, ?, ?, ?)", rows)
                    connection.execute("INSERT OR IGNORE INTO releases VALUES (?)", (spec,))
    return len(wanted)


def _rows(library: str, archive: Path) -> Iterator[tuple[bytes, str, str, str | None, bytes, bytes | None]]:
    """Only text whose hash the atlas knows is kept, so a tampered download cannot change a diff."""
    for _, text in releases.sources_of(archive):
        for group in read_unit(text).groups():
            for definition in group.definitions:
                code = definition.code
                if shipped_atlas().with_exact(code.exact):
                    doc = text[slice(*definition.doc)] if definition.doc else None
                    yield code.exact, library, code.kind, code.name, code.text, doc
