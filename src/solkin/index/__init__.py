"""An index on disk: the definitions and comments of a corpus, each stored once, with their vectors and places."""

from typing import TYPE_CHECKING

from solkin.lazy import importer

if TYPE_CHECKING:
    from solkin.index.building import build_index
    from solkin.index.reading import Index
    from solkin.index.run import IndexReport

__all__ = ["Index", "IndexReport", "build_index"]

__getattr__ = importer(__name__, Index="reading", IndexReport="run", build_index="building")
