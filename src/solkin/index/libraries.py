"""The comments of the fetched libraries, as an index in the cache that is made when it is first needed."""

import shutil
from collections import defaultdict
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from tempfile import TemporaryDirectory

from solkin.atlas.fetched import documented_definitions, fetched_specs
from solkin.home import cache_folder
from solkin.index.building import index_inputs
from solkin.index.inserting import Input
from solkin.index.records import About, Record, part_of
from solkin.index.schema import FORMAT
from solkin.solidity.code import Code
from solkin.solidity.definitions import Definition, Group
from solkin.solidity.signatures import SIGNED_KINDS
from solkin.writing.embedders import load_embedder


def library_index(encoder: str | None) -> Path | None:
    """Its folder; None if no library has been fetched."""
    specs = sorted(fetched_specs())
    if not specs:
        return None
    home = cache_folder() / f"comments-{FORMAT}-{_short(load_embedder(encoder).identity)}"
    folder = home / _short(" ".join(specs))
    if not folder.exists():
        libraries: dict[str, list[tuple[Code, bytes]]] = defaultdict(list)
        for library, code, comment in documented_definitions():
            if code.kind in SIGNED_KINDS:
                libraries[library].append((code, comment))
        home.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=cache_folder()) as scratch:
            made = Path(scratch) / "index"
            index_inputs([_input(name, found) for name, found in libraries.items()], made, encoder)
            for older in set(home.iterdir()) - {folder}:
                shutil.rmtree(older, ignore_errors=True)
            with suppress(OSError):  # another run has made the same one
                made.rename(folder)
    return folder


def _input(library: str, commented: list[tuple[Code, bytes]]) -> Input:
    """The cache has no files or lines, so each definition is a part by itself."""
    comments = {Definition(code.kind, code.name, None, 0, 0, 0, 0, None, code): text for code, text in commented}
    parts = [part_of(Group(None, [definition]), comments) for definition in comments]
    return Input(library.encode(), None, None, {b"": Record(About(), parts)})


def _short(text: str) -> str:
    return blake2b(text.encode(), digest_size=8).hexdigest()
