"""Gathers where retrieved comments come from: a user's index, the fetched libraries, and the sources at hand."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from solkin.errors import SolkinError
from solkin.index import Index
from solkin.index.libraries import library_index
from solkin.writing.embedders import Embedder, load_embedder
from solkin.writing.examples import Example
from solkin.writing.folder import Card, Tables
from solkin.writing.retrieval import Retriever
from solkin.writing.shelves import Library, Shelf, shelve


class StaleIndexWarning(UserWarning):
    """The index's vectors are not those of the encoder that is at hand."""


class Relatives:
    def __init__(self, card: Card, tables: Tables, embedder: Embedder | None, stored: list[Shelf]) -> None:
        self._tables, self._embedder = tables, embedder
        self._ranker = None if card.recipe == "paper" else tables.ranker
        self._shelves = stored

    def retriever(self, at_hand: Sequence[Example] = ()) -> Retriever:
        weights = self._tables.weights
        library = Library([shelve(at_hand, self._embedder), *self._shelves], weights)
        return Retriever(library, weights, self._embedder, self._ranker)


@contextmanager
def open_relatives(
    card: Card, tables: Tables, encoder: str | None, index: str | os.PathLike[str] | None
) -> Iterator[Relatives]:
    """An index decides which encoder is used, since its vectors are the costly ones."""
    with ExitStack() as stack:
        opened = [stack.enter_context(Index(index))] if index is not None else []
        embedder = _embedder_of(opened[0]) if opened else load_embedder(encoder)
        if libraries := library_index(opened[0].encoder if opened and embedder else encoder):
            opened.append(stack.enter_context(Index(libraries)))
        yield Relatives(card, tables, embedder, [each.shelf() for each in opened])


def _embedder_of(index: Index) -> Embedder | None:
    try:
        embedder = load_embedder(index.encoder)
    except SolkinError:
        cause, option = f"its encoder {index.encoder} cannot be loaded", " --encoder default"
    else:
        if embedder.identity == index.identity:
            return embedder
        cause, option = "its encoder has changed", ""
    remedy = f"run `solkin index --index {index.folder}{option}`"
    warnings.warn(f"the index is searched by words alone, as {cause}; {remedy}", StaleIndexWarning, stacklevel=2)
    return None
