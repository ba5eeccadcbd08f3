"""Adds sources to an index, and brings its vectors up to date."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from solkin.index.records import FileRecord, Member, Part, Recorder, features
from solkin.index.store import open_to_write, settings
from solkin.inputs.sources import Source
from solkin.inputs.workspace import Paths, Workspace
from solkin.parallel import Pool, collector_paused
from solkin.solidity.signatures import SIGNED_KINDS
from solkin.writing.embedders import load_embedder

Progress = Callable[[int, int], None]

_FILES_IN_A_COMMIT = 500
_CODES_IN_A_BATCH = 500
_UNEMBEDDED = f"""FROM codes WHERE kind IN {tuple(sorted(SIGNED_KINDS))}
    AND NOT EXISTS (SELECT 1 FROM features WHERE code = codes.id)"""
_SWEEP = (
    "DELETE FROM parts WHERE id NOT IN (SELECT part FROM places)",
    "DELETE FROM members WHERE part NOT IN (SELECT id FROM parts)",
    "DELETE FROM comments WHERE id NOT IN (SELECT comment FROM members WHERE comment IS NOT NULL)",
    "DELETE FROM codes WHERE id NOT IN (SELECT code FROM members)",
    "DELETE FROM features WHERE code NOT IN (SELECT id FROM codes)",
    "DELETE FROM settings WHERE key = 'unswept'",
)


@dataclass
class IndexReport:
    added: int = 0
    """Files that are new or changed."""
    unchanged: int = 0
    removed: int = 0
    embedded: int = 0
    files: int = 0
    """This and the next two count the whole index."""
    definitions: int = 0
    comments: int = 0
    unread: list[tuple[str, str, str | None]] = field(default_factory=list)
    """The name, status and message of each source that was partial or skipped."""
    errors: list[str] = field(default_factory=list)


def build_index(
    paths: Paths,
    folder: str | os.PathLike[str],
    encoder: str | None = None,
    include: Iterable[str] = (),
    exclude: Iterable[str] = (),
    processes: int | None = None,
    progress: Progress = lambda done, total: None,
) -> IndexReport:
    """Add the sources under `paths` to the index in `folder`, and drop those under them that no longer exist.

    `encoder` defaults to the one that the index was made with. If that has changed, everything is embedded again.
    """
    named = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
    with _updating(Path(folder), encoder, processes, progress) as (connection, report):
        if named:
            workspace = Workspace(named, include, exclude, follow_imports=False)
            _add_sources(connection, workspace, processes, report, progress)
            _remove_missing(connection, [path.resolve() for path in named if path.is_dir()], report)
    return report


def index_records(records: dict[str, FileRecord], folder: Path, encoder: str | None) -> None:
    """Add sources that have a name but no file."""
    with _updating(folder, encoder, None, lambda done, total: None) as (connection, _):
        for name, record in records.items():
            _add_file(connection, (b"", os.fsencode(name)), record)


@contextmanager
def _updating(
    folder: Path, encoder: str | None, processes: int | None, progress: Progress
) -> Iterator[tuple[sqlite3.Connection, IndexReport]]:
    """After the block, drops what no file holds any more and embeds what is new."""
    report = IndexReport()
    with open_to_write(folder) as connection:
        spec = _choose_encoder(connection, encoder)
        yield connection, report
        if "unswept" in settings(connection):
            for statement in _SWEEP:
                connection.execute(statement)
        connection.commit()
        _embed(connection, spec, processes, report, progress)
        report.files, report.definitions, report.comments = (
            connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
            for table in ("files", "features", "comments")
        )


def _choose_encoder(connection: sqlite3.Connection, encoder: str | None) -> str:
    known = settings(connection)
    spec = encoder or known.get("encoder", "default")
    embedder = load_embedder(spec)
    if known.get("identity") != embedder.identity:
        connection.execute("DELETE FROM features")
    spec = spec if spec in ("default", "srcl") else str(Path(spec).resolve())
    chosen = {"encoder": spec, "identity": embedder.identity, "dimensions": str(embedder.dimensions)}
    connection.executemany("REPLACE INTO settings VALUES (?, ?)", chosen.items())
    return spec


def _add_sources(
    connection: sqlite3.Connection, workspace: Workspace, processes: int | None, report: IndexReport, progress: Progress
) -> None:
    for done, read in enumerate(workspace.map(Recorder(), processes), 1):
        if read.status != "read":
            report.unread.append((read.source.name, read.status, read.message))
        if read.result:
            is_new = _add_file(connection, _key(read.source, read.result), read.result)
            report.added += is_new
            report.unchanged += not is_new
        if done % _FILES_IN_A_COMMIT == 0:
            connection.commit()
        progress(done, workspace.expected)
    report.errors += workspace.errors


def _key(source: Source, record: FileRecord) -> tuple[bytes, bytes]:
    """The file that holds a source, and its name there if that is a JSON form. Each text from stdin is a new one."""
    if own_file := source.path or source.container:
        return os.fsencode(os.path.realpath(own_file)), b"" if source.path else source.name.encode("utf-8", "replace")
    return b"", f"<stdin {record.digest.hex()[:12]}>".encode()


def _add_file(connection: sqlite3.Connection, key: tuple[bytes, bytes], record: FileRecord) -> bool:
    known = connection.execute("SELECT id, digest FROM files WHERE path = ? AND entry = ?", key).fetchone()
    if known and known[1] == record.digest:
        return False
    if known:
        _remove_file(connection, known[0])
    file = connection.execute("INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?)", (*key, *record[:4])).lastrowid
    places = [(file, position, _part_id(connection, part), part.line) for position, part in enumerate(record.parts)]
    connection.executemany("INSERT INTO places VALUES (?, ?, ?, ?)", places)
    return True


def _part_id(connection: sqlite3.Connection, part: Part) -> int:
    number, is_new = _find_or_add(connection, "parts", "digest = ?", (part.digest,), (part.name,))
    if is_new:
        assert part.members is not None, "results arrive in order, so the first copy has its members"
        rows = [(number, position, *_member_row(connection, member)) for position, member in enumerate(part.members)]
        connection.executemany("INSERT INTO members VALUES (?, ?, ?, ?, ?)", rows)
    return number


def _member_row(connection: sqlite3.Connection, member: Member) -> tuple[int, int, int | None]:
    code, _ = _find_or_add(connection, "codes", "digest = ?", (member.digest,), (member.kind, member.name, member.text))
    if not member.sentences:
        return code, member.line, None
    key = (code, member.comment)
    return code, member.line, _find_or_add(connection, "comments", "code = ? AND text = ?", key, (member.sentences,))[0]


def _find_or_add(
    connection: sqlite3.Connection, table: str, match: str, key: tuple[object, ...], rest: tuple[object, ...] = ()
) -> tuple[int, bool]:
    """The id of the row with this key, and whether it is new."""
    if found := connection.execute(f"SELECT id FROM {table} WHERE {match}", key).fetchone():
        return found[0], False
    values = key + rest
    return connection.execute(f"INSERT INTO {table} VALUES (NULL{', ?' * len(values)})", values).lastrowid or 0, True


def _remove_file(connection: sqlite3.Connection, file: int) -> None:
    connection.execute("DELETE FROM files WHERE id = ?", (file,))
    connection.execute("DELETE FROM places WHERE file = ?", (file,))
    connection.execute("REPLACE INTO settings VALUES ('unswept', '1')")


def _remove_missing(connection: sqlite3.Connection, folders: list[Path], report: IndexReport) -> None:
    prefixes = tuple(os.fsencode(folder / "_")[:-1] for folder in folders)
    for file, path in connection.execute("SELECT id, path FROM files").fetchall():
        if path.startswith(prefixes) and not os.path.lexists(path):
            _remove_file(connection, file)
            report.removed += 1


def _embed(
    connection: sqlite3.Connection, spec: str, processes: int | None, report: IndexReport, progress: Progress
) -> None:
    def batches() -> Iterator[list[tuple[int, bytes, str, str | None]]]:
        query = f"SELECT id, text, kind, name {_UNEMBEDDED} AND id > ? ORDER BY id LIMIT {_CODES_IN_A_BATCH}"
        last = 0
        while rows := connection.execute(query, (last,)).fetchall():
            last = rows[-1][0]
            yield rows

    (total,) = connection.execute(f"SELECT count(*) {_UNEMBEDDED}").fetchone()
    with collector_paused(), Pool(partial(features, spec), processes) as pool:
        for rows in pool.map(batches()):
            connection.executemany("INSERT INTO features VALUES (?, ?, ?, ?)", rows)
            connection.commit()
            report.embedded += len(rows)
            progress(report.embedded, total)
