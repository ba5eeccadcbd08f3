"""Where the imports of a source lead, on disk or within its JSON form."""

import os
import posixpath
from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

from solkin.inputs.discovery import Scope
from solkin.inputs.parsing import Wanted
from solkin.inputs.projects import Project, Projects
from solkin.inputs.remappings import Remapping, remap

_SHOWN = 3


class Followed(NamedTuple):
    project: Project | None
    """The project that the importer is built in, which its imports then are too."""
    targets: list[Path]
    missing: list[tuple[str, int]]
    """The path and line of each import that leads nowhere."""


def follow(projects: Projects, file: Path, imports: list[Wanted], builder: Project | None) -> Followed:
    importer = Path(os.path.abspath(file))  # noqa: PTH100
    found = Followed(builder or projects.around(importer.parent), [], [])
    for path, line, is_inlined in imports:
        if is_inlined and not found.project:
            continue
        if target := projects.resolve(importer, path, found.project):
            found.targets.append(target)
        elif not is_inlined:
            found.missing.append((path, line))
    return found


def is_excluded(scope: Scope, target: Path, shown: Path, project: Project | None) -> bool:
    in_project = [Path(os.path.relpath(target, project.root)).as_posix()] if project else []
    return scope.excludes(shown.as_posix(), *in_project)


def in_bundle(keys: Container[str], remappings: list[Remapping], importer: str, imports: list[Wanted]) -> list[str]:
    """The keys that the source under the key `importer` imports."""
    found = []
    for path, _, _ in imports:
        if path.startswith(("./", "../")):
            path = posixpath.normpath(posixpath.join(posixpath.dirname(importer), path))
        path = remap(remappings, importer, path) or path
        found += [key for key in (path, posixpath.basename(path)) if key in keys][:1]
    return found


def not_found(missing: list[str], remedy: str | None) -> str:
    """For a project, which has a remedy, this is an error; for loose files it is a note."""
    listed = ", ".join(missing[:_SHOWN]) + (f" and {len(missing) - _SHOWN} more" if len(missing) > _SHOWN else "")
    return f"imports not found: {listed}; {remedy}" if remedy else f"imports not found, so not scanned: {listed}"
