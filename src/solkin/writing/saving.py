"""Proves that an edit adds only comments, and saves it whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from solkin.errors import SolkinError
from solkin.inputs.projects import Projects
from solkin.inputs.sources import Source
from solkin.solidity.definitions import Definition, Unit, read_unit
from solkin.solidity.tokens import tokenize
from solkin.writing.hierarchy import File
from solkin.writing.layout import Insertion, inserted


def edited(file: File, insertions: Mapping[Definition, Insertion]) -> tuple[bytes, Unit]:
    """The new text, parsed. Raises SolkinError unless the code is the same and each comment is with its definition."""
    old = file.source.data
    new = inserted(old, insertions.values())
    unit = read_unit(new)
    expected = [
        (item.code.text, insertions[item].text.strip() if item in insertions else _natspec(old, item))
        for item in file.unit.walk()
    ]
    found = [(item.code.text, _natspec(new, item)) for item in unit.walk()]
    if unit.damage or found != expected or tokenize(new) != tokenize(old):
        raise SolkinError("adding comments would have changed something else")
    return new, unit


def _natspec(data: bytes, definition: Definition) -> bytes:
    return data[slice(*definition.doc)].strip() if definition.doc else b""


def _obstacle(path: Path, named: Sequence[Path]) -> str | None:
    """Why this file must not be written to, if it must not."""
    real, here = path.resolve(), Path.cwd().resolve()
    if not real.is_file():
        return "it is not a regular file"
    projects = Projects()
    for folder in real.parents:
        project = projects.around(folder.parent)
        holds_dependencies = folder.name == "node_modules" or (project and folder in project.library_folders)
        if holds_dependencies and not here.is_relative_to(folder):
            return f"it is a dependency, in {folder}"
    project = projects.around(path.absolute().parent)
    roots = [*named, *([project.root] if project else [])]
    if not any(real.is_relative_to(root.resolve()) for root in roots):
        return f"it is a link to {real}, outside the paths that were named"
    return None if real.stat().st_mode & 0o222 and os.access(real, os.W_OK) else "it is read-only"


def save(source: Source, new: bytes, named: Sequence[Path]) -> None:
    """Replaces the source's file, or its link's target, keeping its permissions and owner. `named` is the scope."""
    if not source.path:
        raise SolkinError("it is part of a JSON form" if source.container else "it came from standard input")
    if obstacle := _obstacle(source.path, named):
        raise SolkinError(obstacle)
    real = source.path.resolve()
    handle, name = tempfile.mkstemp(prefix=".solkin-", dir=real.parent)
    draft = Path(name)
    try:
        with os.fdopen(handle, "wb") as stream:
            stream.write(new)
            stream.flush()
            os.fsync(stream.fileno())
        status = real.stat()
        if hasattr(os, "chown"):
            with suppress(PermissionError):
                os.chown(draft, status.st_uid, status.st_gid)
        shutil.copystat(real, draft)
        os.utime(draft)  # build tools go by the time
        if real.read_bytes() != source.data:
            raise SolkinError("it changed while solkin was running")
        draft.replace(real)
    finally:
        draft.unlink(missing_ok=True)
