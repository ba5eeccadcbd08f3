"""The catalogue of an index, so that clones and families are found in it without parsing or embedding."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from solkin.analysis.catalogue import Catalogue, Describe, Entry, Level
from solkin.analysis.results import ScannedFile
from solkin.errors import SolkinError
from solkin.index import Index, schema
from solkin.index.contents import Contents, StoredFile
from solkin.index.features import is_text_model
from solkin.index.places import key_of, places_of
from solkin.inputs.parsing import batches
from solkin.models import load_encoder
from solkin.models.embedding import EncoderSpec
from solkin.parallel import Pool, Progress, noted
from solkin.solidity.definitions import Definition

_DEFINITIONS_IN_A_BATCH = 1_000
_LEVELS = {
    "function": (schema.Level.function,),
    "contract": (schema.Level.contract,),
    "file": (schema.Level.contract, schema.Level.loose),
}

Near = tuple[np.ndarray, float]
"""Some vectors, and the least cosine to one of them."""
_Found = tuple[Entry, np.ndarray, list[Definition]]


def as_scanned(file: StoredFile, name: str) -> ScannedFile:
    about = file.about
    return ScannedFile(name, about.status, about.message, file.path if file.entry else None, about.dependency)


@contextmanager
def open_corpus(folder: str | os.PathLike[str], encoder: EncoderSpec, progress: Progress | None) -> Iterator["Corpus"]:
    """`encoder`, if one is asked for, must be the index's."""
    with Index(folder, True, progress or (lambda done, total: None)) as index:
        if is_text_model(index.encoder):
            raise SolkinError(f"the index in {folder} was made with a text encoder, which only doc and search can use")
        if encoder and load_encoder(encoder).identity != index.identity:
            remedy = f"`solkin index --index {folder} --encoder {encoder}` embeds it again"
            raise SolkinError(f"the index was made with the encoder {index.encoder}; {remedy}")
        yield Corpus(index, progress)


class Corpus:
    def __init__(self, index: Index, progress: Progress | None) -> None:
        self.encoder = index.encoder
        self.notes = [*index.notes, *index.incompleteness()]
        self._index, self._contents, self._progress = index, Contents(index.connection), progress

    def catalogue(
        self, level: Level, describe: Describe | None = None, jobs: int | None = None, near: Near | None = None
    ) -> Catalogue:
        """As the function `catalogue`, but with `near` only the entries that are."""
        files = [as_scanned(own, own.name) for own in self._contents.files()]
        found = Catalogue([], np.zeros((0, self._index.dimensions), np.float32), files, {})
        vectors = bytearray()
        waiting: deque[list[_Found]] = deque()
        grouped = batches(self._entries(level, near, bool(describe)), lambda own: len(own[2]), _DEFINITIONS_IN_A_BATCH)
        asked = ([definitions for _, _, definitions in batch] for batch in noted(grouped, waiting))
        with Pool(partial(_described, describe), jobs if describe else 1) as pool:
            for results in pool.map(asked):
                for (entry, vector, _), details in zip(waiting.popleft(), results, strict=True):
                    if isinstance(details, str):
                        found.passed_over[details] = found.passed_over.get(details, 0) + len(entry.places)
                    else:
                        entry.details = details
                        found.entries.append(entry)
                        vectors += vector.tobytes()
        found.vectors = np.frombuffer(vectors, np.float32).reshape(-1, self._index.dimensions)
        return found

    def _entries(self, level: Level, near: Near | None, whole: bool) -> Iterator[_Found]:
        connection = self._index.connection
        for own in _LEVELS[level]:
            nearest = self._index.nearest(own)
            done, total = 0, nearest.count()
            for items, vectors in nearest.blocks():
                is_near = (vectors @ near[0].T >= near[1]).any(axis=1) if near else np.ones(len(items), bool)
                for item, vector in zip(items[is_near].tolist(), vectors[is_near], strict=True):
                    site, places = places_of(connection, own, item)
                    if site:
                        ((_, definitions),) = self._contents.at(
                            site if whole else site._replace(member=site.member or 0)
                        )
                        yield Entry(key_of(connection, item), definitions[0].kind, 0, None, places), vector, definitions
                if self._progress:
                    self._progress(done := done + len(items), total)


def _described(describe: Describe | None, batch: list[list[Definition]]) -> list[Any]:
    return [describe(definitions) if describe else None for definitions in batch]
