"""What `solkin clones` reports. The fields are those of the JSON report."""

from dataclasses import dataclass
from typing import Literal

from solkin.analysis.catalogue import Level
from solkin.analysis.changes import Change
from solkin.analysis.results import ScannedFile
from solkin.inputs.discovery import LeftOut


@dataclass
class Copy:
    file: str
    contract: str | None
    name: str | None
    line: int
    end_line: int
    against: bool
    """Whether it is in the input that was given to compare against."""
    text: int
    """Within a group, exact copies share this number."""
    shape: int
    """Within a group, renamed copies share this number."""


@dataclass
class Pair:
    """Two near copies, as positions in their group's `copies`. The changes lead from `old` to `new`."""

    old: int
    new: int
    similarity: float
    differs_by_check: bool
    changes: tuple[Change, ...]
    """Their lines are in the file of `new`."""


@dataclass
class Group:
    match: Literal["exact", "renamed", "near"]
    """The loosest kinship in it."""
    kind: str
    tokens: int
    """Of all its copies together."""
    differs_by_check: bool
    copies: list[Copy]
    pairs: list[Pair]
    """Enough near pairs to connect all its shapes, so every difference in the group shows in one of them."""


@dataclass
class CloneReport:
    level: Level
    encoder: str
    threshold: float
    compared: int
    library: int
    """How many were folded away as known library code."""
    too_small: int
    errors: list[str]
    """Why the results are incomplete, apart from the files that are partial or skipped."""
    notes: list[str]
    left_out: LeftOut
    files: list[ScannedFile]
    groups: list[Group]
    schema: int = 1
