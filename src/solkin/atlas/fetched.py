"""The text of the known libraries, which the atlas does not hold and `solkin libraries fetch` puts in the cache."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from solkin.atlas.store import Form
from solkin.errors import SolkinError
from solkin.home import cache_folder
from solkin.solidity.code import Code

SCHEMA = """
CREATE TABLE IF NOT EXISTS texts (exact BLOB PRIMARY KEY, library TEXT, kind TEXT, name TEXT, text BLOB, doc BLOB);
CREATE TABLE IF NOT EXISTS releases (spec TEXT PRIMARY KEY);
"""


def database() -> Path:
    return cache_folder() / "libraries-1.sqlite"  # the number is the format's version


def _query(statement: str, *parameters: object) -> list[Any]:
    if not database().exists():
        return []
    import sqlite3

    try:
        with closing(sqlite3.connect(f"{database().absolute().as_uri()}?mode=ro", uri=True)) as connection:
            return connection.execute(statement, parameters).fetchall()
    except sqlite3.DatabaseError as error:
        raise SolkinError(f"{database()} is damaged ({error}); delete it and fetch again") from None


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
