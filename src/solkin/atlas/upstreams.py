"""A user's own upstreams: a folder given for one scan, and libraries added for every scan.

An added library is stored as its sources, so it outlives any change to the atlas or the encoder.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

from solkin.atlas.store import SHIPPED, Atlas
from solkin.errors import SolkinError
from solkin.home import cache_folder, data_folder, store
from solkin.inputs.workspace import Paths, Workspace

FORMAT = 1

Releases = dict[str, dict[str, str]]
"""Text by file name by version."""


def atlas_of_folder(folder: Path) -> Atlas:
    return _build(folder.as_posix(), {"local": _read(folder)})


def add_library(name: str, version: str, paths: Paths, include: Iterable[str] = (), exclude: Iterable[str] = ()) -> int:
    """Keeps one release of a library, in place of any with the same version. Returns its number of files."""
    if not name.strip() or not version.strip():
        raise SolkinError("a library needs a name and a version")
    files = _read(paths, include, exclude)
    releases = (_load(_file(name))[1] if _file(name).exists() else {}) | {version: files}
    store(_file(name), json.dumps({"format": FORMAT, "name": name, "releases": releases}, indent=1).encode())
    _atlas_of_file(_file(name))
    return len(files)


def remove_library(name: str) -> None:
    if not _file(name).exists():
        raise SolkinError(f"no library named {name} was added")
    _file(name).unlink()
    _forget(_file(name))


def added_atlases() -> list[Atlas]:
    return [_atlas_of_file(file) for file in sorted((data_folder() / "libraries").glob("*.json"))]


def _file(name: str) -> Path:
    return data_folder() / "libraries" / f"{blake2b(name.encode(errors='replace'), digest_size=8).hexdigest()}.json"


def _read(paths: Paths, include: Iterable[str] = (), exclude: Iterable[str] = ()) -> dict[str, str]:
    """An upstream's own files. What it imports from other packages is theirs."""
    workspace = Workspace(paths, include, exclude, follow_imports=False)
    files = {}
    for read in workspace.map(lambda source, unit: None, processes=1):
        if read.status != "read":
            raise SolkinError(f"upstream file {read.source.name}: {read.message}")
        files[read.source.name] = read.source.data.decode("utf-8", "surrogateescape")
    if workspace.errors:
        raise SolkinError(f"upstream: {workspace.errors[0]}")
    return files


def _load(file: Path) -> tuple[str, Releases]:
    try:
        stored = json.loads(file.read_bytes())
        if stored["format"] != FORMAT:
            raise SolkinError(f"{file} has format {stored['format']}, which needs a newer solkin")
        return stored["name"], stored["releases"]
    except (ValueError, KeyError, TypeError) as error:
        raise SolkinError(f"the added library in {file} is damaged ({error}); delete it and add it again") from None


def _build(name: str, releases: Releases) -> Atlas:
    from solkin.atlas.building import AtlasBuilder

    builder = AtlasBuilder(with_text=True)
    for version, files in releases.items():
        builder.add_release(name, version, (text.encode("utf-8", "surrogateescape") for text in files.values()))
    return builder.build()


def _atlas_of_file(file: Path) -> Atlas:
    """Cached until the library changes, or the shipped atlas does: that happens whenever hashes or vectors would."""
    stamp = repr([(status.st_size, status.st_mtime_ns) for status in (file.stat(), SHIPPED.stat())])
    cached = cache_folder() / "added" / f"{file.stem}-{blake2b(stamp.encode(), digest_size=8).hexdigest()}.safetensors"
    if cached.exists():
        return Atlas.load(cached)
    atlas = _build(*_load(file))
    with suppress(OSError):  # a read-only cache only costs time
        _forget(file)
        store(cached, atlas.to_bytes())
    return atlas


def _forget(file: Path) -> None:
    for stale in (cache_folder() / "added").glob(f"{file.stem}-*"):
        stale.unlink(missing_ok=True)
