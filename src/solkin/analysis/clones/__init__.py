"""Groups of copied functions, contracts or files."""

from solkin.analysis.clones.finding import find_clones
from solkin.analysis.clones.results import CloneReport, Copy, Group, Pair

__all__ = ["CloneReport", "Copy", "Group", "Pair", "find_clones"]
