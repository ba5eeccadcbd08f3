"""solkin: where Solidity code came from, what was changed, and which known bugs came with it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from solkin.errors import SolkinError

if TYPE_CHECKING:
    from solkin.analysis.clones import find_clones
    from solkin.analysis.clusters import find_families
    from solkin.analysis.scanning import scan
    from solkin.models.embedding import embed
    from solkin.writing.describing import describe

__all__ = ["SolkinError", "describe", "embed", "find_clones", "find_families", "scan"]

# Imported on first use, so that no command pays for another's libraries.
_HOMES = {
    "describe": "solkin.writing.describing",
    "embed": "solkin.models.embedding",
    "find_clones": "solkin.analysis.clones",
    "find_families": "solkin.analysis.clusters",
    "scan": "solkin.analysis.scanning",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'solkin' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
