"""`solkin libraries fetch`: puts the text of the known libraries in the cache."""

import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from solkin.atlas import releases
from solkin.atlas.fetched import SCHEMA, database, fetched_specs
from solkin.atlas.store import shipped_atlas
from solkin.errors import SolkinError
from solkin.solidity.definitions import read_unit

_RELEASES_AT_ONCE = 8


def fetch(names: list[str], progress: Callable[[int, int], None] = lambda done, total: None) -> int:
    """Downloads the named libraries, or all of them, and returns how many releases were new. It resumes if cut off."""
    libraries = {library.name: library for library in shipped_atlas().libraries}
    for name in names:
        if name not in libraries:
            raise SolkinError(f"{name} is not a known library; `solkin libraries list` names them")
    done = fetched_specs()
    wanted = [(name, spec) for name in names or libraries for spec in libraries[name].specs if spec not in done]
    database().parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(database(), timeout=60)) as connection:
        connection.executescript(SCHEMA)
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
