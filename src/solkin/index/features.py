"""What a worker derives from stored text: vectors, outlines, and the prose of comments."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from solkin.errors import SolkinError
from solkin.models import load_encoder
from solkin.models.embedding import nodes_of
from solkin.models.nodes import Nodes
from solkin.solidity.code import Code, code_of
from solkin.writing.comments import read_comment
from solkin.writing.embedders import TEXT_MODEL_FILE, load_embedder
from solkin.writing.examples import COMPARED_LENGTH
from solkin.writing.shelves import packed_terms

VERSION = "1"
"""Of the outlines and the prose. An index with another derives them again."""

Spelled = tuple[bytes, str, str | None]
"""The text, kind and name of a Code."""


class Wanted(NamedTuple):
    """Items by their ids. A definition comes with its contract, so that it is parsed once for both."""

    definitions: dict[int, Spelled]
    groups: dict[int, list[Spelled]]


class Derived(NamedTuple):
    """Rows of the tables of these names."""

    vectors: list[tuple[int, int, bytes]]
    outlines: list[tuple[int, bytes, bytes]]


def is_text_model(encoder: str) -> bool:
    return (Path(encoder) / TEXT_MODEL_FILE).is_file()


def embed_groups(encoder: str, groups: list[list[Code]]) -> tuple[np.ndarray, Nodes]:
    """A vector for each definition, or contract with its members."""
    nodes = nodes_of(groups)
    if not is_text_model(encoder):
        return load_encoder(encoder).encode_nodes(nodes), nodes
    joined = [Code(b"\n".join([code.text for code in own]), own[0].kind, own[0].name) for own in groups]
    return load_embedder(encoder).embed(joined, []), nodes


def embed_items(encoder: str, identity: str, wanted: Wanted) -> Derived:
    from threadpoolctl import threadpool_limits

    if not is_text_model(encoder) and load_encoder(encoder).identity != identity:
        raise SolkinError(f"a worker has another encoder under the name {encoder}")
    codes = [code_of(*spelled) for spelled in wanted.definitions.values()]
    groups = [[code_of(*spelled) for spelled in own] for own in wanted.groups.values()]
    with threadpool_limits(1):  # the last bits of a product depend on the number of threads
        vectors, nodes = embed_groups(encoder, [*([code] for code in codes), *groups])
    types, starts = nodes.types.tobytes(), nodes.starts.tolist()
    rows = zip([*wanted.definitions, *wanted.groups], nodes.lengths.tolist(), vectors.astype("<f2"), strict=True)
    return Derived(
        [(item, length, vector.tobytes()) for item, length, vector in rows],
        [
            (item, code.letters if code.has_body else b"", types[start:end][:COMPARED_LENGTH])
            for item, code, start, end in zip(wanted.definitions, codes, starts, starts[1:], strict=False)
        ],
    )


def read_comments(rows: list[tuple[int, bytes, bytes, str, str | None]]) -> list[tuple[int, str, bytes]]:
    """Rows of the table `prose`, for each comment's id and text followed by its definition."""
    found = []
    for number, comment, text, kind, name in rows:
        if prose := read_comment(comment, code := code_of(text, kind, name)):
            found.append((number, json.dumps(prose), packed_terms(code)))
    return found
