"""An index on disk: the definitions and comments of a corpus, each stored once, with their vectors."""

from solkin.index.building import IndexReport, build_index
from solkin.index.reading import Index

__all__ = ["Index", "IndexReport", "build_index"]
