"""solkin: where Solidity code came from, what was changed, and which known bugs came with it."""

from typing import TYPE_CHECKING

from solkin.errors import SolkinError
from solkin.lazy import importer

if TYPE_CHECKING:
    from solkin.analysis.clones import find_clones
    from solkin.analysis.clusters import find_families
    from solkin.analysis.scanning import scan
    from solkin.analysis.searching import search
    from solkin.models.embedding import embed
    from solkin.writing.describing import describe

__all__ = ["SolkinError", "describe", "embed", "find_clones", "find_families", "scan", "search"]

__getattr__ = importer(
    __name__,
    describe="writing.describing",
    embed="models.embedding",
    find_clones="analysis.clones",
    find_families="analysis.clusters",
    scan="analysis.scanning",
    search="analysis.searching",
)
