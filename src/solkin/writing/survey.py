"""Reads a code base for `doc`, and says which definitions lack NatSpec. No model is loaded here."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from solkin.inputs.sources import Source
from solkin.inputs.workspace import Paths, Workspace
from solkin.solidity.definitions import Definition, Unit
from solkin.solidity.natspec import comments_above, with_gaps
from solkin.solidity.signatures import signature
from solkin.writing.hierarchy import File

DEFAULT_VISIBILITY = ("public", "external")

# Until this release, the compiler also took these for NatSpec.
_BANNERS_UNTIL = (6, 11)
_TAGGED_BANNER = re.compile(rb"(?:////|/\*\*\*).*@(?:notice|dev|param|return)\b", re.DOTALL)


class FileStatus(NamedTuple):
    file: str
    status: str
    message: str | None


@dataclass
class Survey:
    files: list[File] = field(default_factory=list)
    """Dependencies too."""
    statuses: list[FileStatus] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def survey(paths: Paths, include: Iterable[str] = (), exclude: Iterable[str] = ()) -> Survey:
    workspace = Workspace(paths, include, exclude)
    found = Survey()
    for read in workspace.map(_unit, processes=1):  # sending units between processes costs more than parsing
        found.statuses.append(FileStatus(read.source.name, read.status, read.message))
        if read.result:
            found.files.append(File(read.source, read.result, read.imports))
    found.errors, found.notes = workspace.errors, workspace.notes
    if left_out := workspace.left_out.tests:
        found.notes.append(f"tests, scripts and mocks left out: {left_out}; --include brings them in")
    return found


def _unit(_: Source, unit: Unit) -> Unit:
    return unit


def visibility(definition: Definition) -> str | None:
    """None for modifiers, events and errors, which have none."""
    if definition.kind in ("modifier", "event", "error"):
        return None
    return signature(definition.code).visibility or "public"


def wanted(file: File, visibilities: Collection[str]) -> Iterator[tuple[Definition, int]]:
    """The definitions that should have NatSpec, each with the byte at which whatever precedes it ends."""
    # A file-level function is internal. One that names a visibility is part of a snippet.
    for definition, gap in with_gaps(file.unit):
        is_free = (
            definition.kind == "function" and not definition.contract and not signature(definition.code).visibility
        )
        if ("internal" if is_free else visibility(definition)) in (None, *visibilities):
            yield definition, gap


def has_natspec(file: File, definition: Definition, gap: int) -> bool:
    if definition.doc or (file.unit.compiler or (0, 0)) >= _BANNERS_UNTIL:
        return bool(definition.doc)
    data = file.source.data
    return any(_TAGGED_BANNER.match(data, *span) for span in comments_above(data, gap, definition.start))
