"""Reads an index."""

import json
import os
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np

from solkin.index.store import explained, open_to_read, settings
from solkin.solidity.code import Code
from solkin.writing.comments import Comment
from solkin.writing.examples import Example, Place
from solkin.writing.shelves import Shelf, unpack_terms

_KEPT_EXAMPLES = 5_000
_EXAMPLES = """SELECT comments.id, vector, terms FROM comments JOIN features USING (code)
    WHERE EXISTS (SELECT 1 FROM members JOIN places USING (part) WHERE comment = comments.id) ORDER BY comments.id"""
_EXAMPLE = """SELECT codes.text, kind, codes.name, sentences, syntax,
        path, entry, places.line + members.line, parts.name
    FROM comments JOIN codes ON codes.id = comments.code JOIN features ON features.code = codes.id
    JOIN members ON comment = comments.id JOIN parts ON parts.id = members.part
    JOIN places ON places.part = parts.id JOIN files ON files.id = file WHERE comments.id = ? LIMIT 1"""


class Index:
    """An index as it was when it was opened."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        self._connection = open_to_read(self.folder)
        with explained(self.folder):
            stored = settings(self._connection)
        self.encoder = stored.get("encoder", "default")
        """The name or folder of the encoder that made its vectors."""
        self.identity = stored.get("identity")
        self._dimensions = int(stored.get("dimensions", 0))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    def shelf(self) -> Shelf:
        """Its commented definitions, for retrieval."""
        ids, terms, vectors = [], [], bytearray()
        with explained(self.folder):
            for number, vector, packed in self._connection.execute(_EXAMPLES):
                ids.append(number)
                terms.append(packed)
                vectors += vector
        example = lru_cache(maxsize=_KEPT_EXAMPLES)(lambda row: self._example(ids[row]))
        return Shelf(example, *unpack_terms(terms), np.frombuffer(vectors, "<f2").reshape(len(ids), self._dimensions))

    def _example(self, number: int) -> Example:
        with explained(self.folder):
            row = self._connection.execute(_EXAMPLE, (number,)).fetchone()
        text, kind, name, sentences, syntax, path, entry, line, contract = row
        place = Place(":".join(os.fsdecode(part) for part in (path, entry) if part), line, contract)
        return Example(Code(text, kind, name), Comment(*json.loads(sentences)), place, syntax)
