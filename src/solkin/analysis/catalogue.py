"""The distinct functions or contracts of some inputs, each with its vector and all the places where it occurs."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from solkin.analysis.results import ScannedFile
from solkin.inputs.sources import Source
from solkin.inputs.workspace import Workspace
from solkin.models import load_encoder
from solkin.models.embedding import EncoderSpec, nodes_of
from solkin.parallel import Progress
from solkin.solidity.code import Code
from solkin.solidity.definitions import Definition, Group, Place, Unit

if TYPE_CHECKING:
    from solkin.analysis.corpus import Corpus

Level = Literal["function", "contract", "file"]
Describe = Callable[[list[Definition]], Any]


@dataclass(slots=True, eq=False)
class Entry:
    """One text, comments and layout aside."""

    key: bytes
    kind: str
    nodes: int
    details: Any
    """What `describe` said of it at its first place."""
    places: list[Place] = field(default_factory=list)


@dataclass
class Catalogue:
    entries: list[Entry]
    vectors: np.ndarray
    files: list[ScannedFile]
    passed_over: dict[str, int]
    """How many occurrences `describe` turned down, by its reason."""

    def also_in(self, other: "Catalogue") -> set[str]:
        """The names under which `other` has files of this one."""
        paths = {os.path.realpath(file.container or file.file) for file in self.files}
        return {file.file for file in other.files if paths and os.path.realpath(file.container or file.file) in paths}

    def extend(self, other: "Catalogue") -> None:
        """Adds what `other` has in other files."""
        shared = self.also_in(other)
        known = {entry.key: entry for entry in self.entries}
        rows = []
        for row, entry in enumerate(other.entries):
            entry.places = [place for place in entry.places if place.file not in shared]
            if entry.key in known:
                known[entry.key].places += entry.places
            elif entry.places:
                rows.append(row)
        self.entries += [other.entries[row] for row in rows]
        self.vectors = np.concatenate([self.vectors, other.vectors[rows]])
        self.files += [file for file in other.files if file.file not in shared]

    def by_file(self) -> dict[str, list[tuple[int, Place]]]:
        """The entries in each file that has any, in the order of the files and of their lines."""
        found: dict[str, list[tuple[int, Place]]] = {file.file: [] for file in self.files}
        for number, entry in enumerate(self.entries):
            for place in entry.places:
                found[place.file].append((number, place))
        return {file: sorted(own, key=lambda item: item[1].line) for file, own in found.items() if own}


def catalogue(
    workspace: Workspace,
    level: Level,
    encoder: EncoderSpec = None,
    describe: Describe | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Catalogue:
    """At the level of files the entries are contracts, and one more for what lies outside a file's contracts.

    `describe` is called once for each distinct text, with a function or with a contract and its members. If it returns
    a string, the text is passed over for that reason. It and its results may cross processes.
    """
    found = Catalogue([], np.zeros((0, load_encoder(encoder).dimensions), np.float32), [], {})
    vectors = [found.vectors]
    known: dict[bytes, Entry] = {}
    for read in workspace.map(_Collector(level, encoder, describe), jobs):
        source = read.source
        found.files.append(ScannedFile(source.name, read.status, read.message, source.container, source.dependency))
        if progress:
            progress(len(found.files), workspace.expected)
        if not read.result:
            continue
        fresh, fresh_vectors, places = read.result
        new = [row for row, entry in enumerate(fresh) if known.setdefault(entry.key, entry) is entry]
        vectors.append(fresh_vectors[new])
        for key, contract, name, line, end_line in places:
            if isinstance(key, str):
                found.passed_over[key] = found.passed_over.get(key, 0) + 1
            else:
                known[key].places.append(Place(source.name, contract, name, line, end_line))
    found.entries, found.vectors = list(known.values()), np.concatenate(vectors)
    return found


def corpus_in(
    index: str | os.PathLike[str] | None, encoder: EncoderSpec, progress: Progress | None
) -> AbstractContextManager["Corpus | None"]:
    """Opens an index, if one is named. Otherwise its modules are not even imported."""
    if index is None:
        return nullcontext()
    from solkin.analysis.corpus import open_corpus

    return open_corpus(index, encoder, progress)


_Occurrence = tuple[bytes | str, str | None, str | None, int, int]


class _Collector:
    """Each process describes and embeds a text only the first time that it meets it."""

    def __init__(self, level: Level, encoder: EncoderSpec, describe: Describe | None) -> None:
        self._level, self._encoder, self._describe = level, encoder, describe
        self._met: dict[bytes, bytes | str] = {}

    def __call__(self, _source: Source, unit: Unit) -> tuple[list[Entry], np.ndarray, list[_Occurrence]]:
        met: dict[bytes, bytes | str] = {}
        fresh: list[Entry] = []
        parts: list[list[Code]] = []
        places: list[_Occurrence] = []
        for name, definitions in self._pieces(unit):
            first = definitions[0]
            key = first.code.exact if self._level == "function" else Group(name, definitions).key
            if not (outcome := self._met.get(key) or met.get(key)):
                details = self._describe(definitions) if self._describe else None
                outcome = met[key] = details if isinstance(details, str) else key
                if outcome is key:
                    fresh.append(Entry(key, first.kind, 0, details))
                    parts.append([part.code for part in definitions])
            places.append((outcome, first.contract, name, first.line, max(first.end_line, definitions[-1].end_line)))
        nodes = nodes_of(parts)
        for entry, length in zip(fresh, nodes.lengths.tolist(), strict=True):
            entry.nodes = length
        vectors = load_encoder(self._encoder).encode_nodes(nodes)
        self._met |= met  # only now, since a file that fails on the way delivers nothing
        return fresh, vectors, places

    def _pieces(self, unit: Unit) -> list[tuple[str | None, list[Definition]]]:
        if self._level == "function":
            return [(definition.name, [definition]) for definition in unit.walk() if definition.has_body]
        return [group for group in unit.groups() if group.name or self._level == "file"]
