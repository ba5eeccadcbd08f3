"""The commented definitions of an index, as examples for the comment writer."""

import json
import os
import sqlite3
from functools import lru_cache

import numpy as np

from solkin.index.contents import name_of
from solkin.solidity.code import Code
from solkin.writing.comments import Comment
from solkin.writing.examples import Example, Place
from solkin.writing.shelves import Shelf, unpack_terms

_KEPT_EXAMPLES = 5_000
_EXAMPLES = """SELECT id, vector, terms FROM prose JOIN comments ON id = prose.comment JOIN vectors USING (item)
    WHERE EXISTS (SELECT 1 FROM members JOIN places USING (part) WHERE members.comment = id) ORDER BY prose.comment"""
_EXAMPLE = """SELECT texts.text, kind, texts.name, sentences, syntax,
        path, entry, places.line + members.line, parts.name
    FROM prose JOIN members USING (comment) JOIN texts ON texts.id = members.text
    JOIN outlines ON outlines.item = texts.item JOIN parts ON parts.id = members.part
    JOIN places ON places.part = parts.id JOIN files ON files.id = file JOIN inputs ON inputs.id = input
    WHERE prose.comment = ? LIMIT 1"""


def shelf_of(connection: sqlite3.Connection, dimensions: int) -> Shelf:
    connection.execute("PRAGMA cache_size = -16000")  # the rows are read once, or kept below
    ids, terms, vectors = [], [], bytearray()
    for number, vector, packed in connection.execute(_EXAMPLES):
        ids.append(number)
        terms.append(packed)
        vectors += vector

    @lru_cache(maxsize=_KEPT_EXAMPLES)
    def example(row: int) -> Example:
        text, kind, name, sentences, syntax, path, entry, *rest = connection.execute(_EXAMPLE, (ids[row],)).fetchone()
        place = Place(name_of(os.fsdecode(path), entry.decode()), *rest)
        return Example(Code(text, kind, name), Comment(*json.loads(sentences)), place, syntax)

    return Shelf(example, *unpack_terms(terms), np.frombuffer(vectors, "<f2").reshape(len(ids), dimensions))
