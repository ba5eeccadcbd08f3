"""Vectors for Solidity text."""

from collections.abc import Iterable
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from solkin.errors import SolkinError
from solkin.inputs.parsing import batches
from solkin.models.encoder import unit_rows
from solkin.models.loading import load_encoder
from solkin.models.nodes import Nodes, pack, packed, starts_of, unpack
from solkin.parallel import Pool, collector_paused
from solkin.solidity.code import Code
from solkin.solidity.definitions import Unit, read_unit

EncoderSpec = str | Path | None


def parts_of(unit: Unit) -> list[list[Code]]:
    """A source's contracts, and as one more part whatever lies outside them."""
    return [[definition.code for definition in definitions] for _, definitions in unit.groups()]


def nodes_of(parts: list[list[Code]]) -> Nodes:
    """One sequence for each part."""
    if all(len(part) == 1 for part in parts):  # only the members of contracts recur often enough to be worth keeping
        return pack([code.sequence() for (code,) in parts])
    nodes = unpack([_packed(code.text, code.kind) for part in parts for code in part])
    return nodes._replace(starts=nodes.starts[starts_of([len(part) for part in parts])])


@lru_cache(maxsize=100_000)
def _packed(text: bytes, kind: str) -> tuple[bytes, bytes]:
    return packed(Code(text, kind, None).sequence())


def file_vector(vectors: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """One vector for a file from those of its parts, in which the longer parts count for more."""
    return unit_rows(np.sqrt(lengths, dtype=np.float32) @ vectors)


def embed(sources: Iterable[str], encoder: EncoderSpec = None) -> np.ndarray:
    """A float32 unit row for each source, which is the text of one function, one contract or a whole file.

    `encoder` is None for the default, `"srcl"`, or a model's folder. Raises SolkinError, naming the source, for one
    that holds no Solidity definition or is past the parser's limits.
    """
    if isinstance(sources, str | bytes):
        raise TypeError("embed takes a list of sources; put a single one in a list")
    found = [np.zeros((0, load_encoder(encoder).dimensions), np.float32)]
    distinct: dict[str, int] = {}
    firsts = [distinct.setdefault(source, number) for number, source in enumerate(sources)]
    with collector_paused(), Pool(partial(_embed_batch, encoder)) as pool:
        found += pool.map(batches(distinct.items(), lambda own: len(own[0])))
    return np.concatenate(found)[np.searchsorted(list(distinct.values()), firsts)]


def _embed_batch(encoder: EncoderSpec, batch: list[tuple[str, int]]) -> np.ndarray:
    sources = [_parts(number, source) for source, number in batch]
    nodes = nodes_of([part for parts in sources for part in parts])
    vectors, lengths = load_encoder(encoder).encode_nodes(nodes), nodes.lengths
    starts = starts_of([len(parts) for parts in sources])
    return np.stack([file_vector(vectors[own], lengths[own]) for own in map(slice, starts, starts[1:])])


def _parts(number: int, source: str) -> list[list[Code]]:
    text = source.encode("utf-8", "replace")
    try:
        parts = parts_of(read_unit(text))
    except SolkinError as error:
        raise SolkinError(f"source {number}: {error}") from None
    if parts:
        return parts
    broken = Code(text, "function", None)  # the parser still finds names and expressions in a damaged snippet
    if not broken.tokens:
        raise SolkinError(f"source {number} holds no code")
    return [[broken]]
