"""The files of an index, in the sets that imports connect."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from solkin.index.contents import Contents, StoredFile
from solkin.index.records import digest_of
from solkin.solidity.program import components


class StoredProgram(NamedTuple):
    files: dict[str, StoredFile]
    imports: dict[str, list[str]]

    def digest(self, salt: bytes) -> bytes:
        """A file that changes gets another number, so this changes with any of the files or their imports."""
        return digest_of(salt + ascii([(own.number, self.imports[name]) for name, own in self.files.items()]).encode())


def programs(contents: Contents) -> Iterator[StoredProgram]:
    """Of all files that could be read. Only files on disk that import one another are held in memory together."""
    imported = {link for own in contents.files(linked=True) if not own.entry for link in own.links}
    linked = []
    for path, same in groupby(contents.files(), lambda own: own.path):
        files = [own for own in same if own.about.status != "skipped"]
        if files and not files[0].entry and (files[0].links or path in imported):
            linked += files
        else:
            yield from _connected(files)
    yield from _connected(linked)


def _connected(files: Iterable[StoredFile]) -> Iterator[StoredProgram]:
    named = {own.name: own for own in files}
    imports = {name: [link for link in own.links if link in named] for name, own in named.items()}
    for names in components(imports) if len(named) > 1 else filter(None, [list(named)]):
        yield StoredProgram({name: named[name] for name in names}, {name: imports[name] for name in names})
