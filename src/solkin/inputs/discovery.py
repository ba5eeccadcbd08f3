"""Which files in a folder are in scope."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

from solkin.errors import SolkinError
from solkin.inputs.bundles import may_hold_sources
from solkin.inputs.projects import Projects

_TEST_FOLDERS = frozenset({"test", "tests", "script", "scripts", "mock", "mocks"})
_TEST_FILES = GitIgnoreSpec.from_lines(["*.t.sol", "*.s.sol", "Mock[A-Z0-9]*.sol", "*Mock.sol"])
_HEAD_BYTES = 4096

_Ignores = tuple[tuple[Path, GitIgnoreSpec], ...]


@dataclass
class LeftOut:
    """How many Solidity files were met and not scanned, by reason."""

    tests: int = 0
    """Tests, scripts and mocks."""
    excluded: int = 0
    ignored: int = 0
    """Ignored by git."""


class Scope:
    """Walks folders. `include` and `exclude` are patterns as in .gitignore; `exclude` wins."""

    def __init__(self, projects: Projects, include: Iterable[str] = (), exclude: Iterable[str] = ()) -> None:
        self.left_out = LeftOut()
        self._projects = projects
        self._include, self._exclude = _patterns(include), _patterns(exclude)

    def excludes(self, *names: str) -> bool:
        return any(map(self._exclude.match_file, names))

    def walk(self, named: Path) -> Iterator[tuple[Path, str | None]]:
        """Each file to read under a folder that the user named, in order, or a folder with why it cannot be listed."""
        top = Path(os.path.abspath(named))  # noqa: PTH100  (links are kept as the user sees them)
        project = self._projects.around(top)
        named_tests = any(map(_is_test_folder, top.relative_to(project.root).parts if project else [top.name]))
        visited: set[Path] = set()
        pending: list[tuple[Path, _Ignores, str | None]] = [(top, _ignores_above(top), None)]
        while pending:
            folder, ignores, reason = pending.pop()
            if (real := folder.resolve()) in visited:
                continue
            visited.add(real)
            try:
                entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
            except OSError as error:
                yield named / folder.relative_to(top), f"cannot be listed: {error.strerror}"
                continue
            ignores += _ignores_in(folder)
            project = self._projects.around(folder)
            below = []
            for entry in entries:
                path = folder / entry.name
                if os.path.isdir(path):  # noqa: PTH112  (never raises)
                    why = reason or self._folder_reason(path, ignores, named_tests)
                    if entry.name != ".git" and (why != "hidden" or self._include):
                        below.append((path, ignores, why))
                elif entry.name.lower().endswith(".sol") or (not reason and self._is_bundle(path, top)):
                    relative = path.relative_to(top)
                    why = reason or _file_reason(path, ignores, named_tests)
                    if self._admits(relative.as_posix(), (named / relative).as_posix(), why):
                        yield named / relative, None
            pending += reversed(below)

    def _folder_reason(self, folder: Path, ignores: _Ignores, named_tests: bool) -> str | None:
        project = self._projects.around(folder.parent)
        if folder.name.startswith(".") or folder.name == "node_modules":
            return "hidden"
        if project and folder in project.unscanned_folders:
            return "hidden"
        if _is_ignored(folder, ignores, "/"):
            return "ignored"
        is_test = _is_test_folder(folder.name) or (project and folder in project.test_folders)
        return "tests" if is_test and not named_tests else None

    def _is_bundle(self, file: Path, top: Path) -> bool:
        """JSON forms count where they are kept for their own sake, not where a project keeps copies of its sources."""
        project = self._projects.around(file.parent)
        if file.suffix.lower() != ".json" or (project and project.root.is_relative_to(top)) or not file.is_file():
            return False
        try:
            with file.open("rb") as stream:
                return may_hold_sources(stream.read(_HEAD_BYTES))
        except OSError:
            return True  # reading it again reports the cause

    def _admits(self, relative: str, shown: str, reason: str | None) -> bool:
        if reason and (self._include.match_file(relative) or self._include.match_file(shown)):
            reason = None
        if not reason and self.excludes(relative, shown):
            reason = "excluded"
        if reason and reason != "hidden":
            setattr(self.left_out, reason, getattr(self.left_out, reason) + 1)
        return reason is None


def _patterns(lines: Iterable[str]) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines([line.removeprefix("./") for line in lines])
    except ValueError as error:
        raise SolkinError(str(error)) from None


def _is_test_folder(name: str) -> bool:
    return name.lower() in _TEST_FOLDERS


def _file_reason(file: Path, ignores: _Ignores, named_tests: bool) -> str | None:
    if _is_ignored(file, ignores):
        return "ignored"
    return "tests" if not named_tests and _TEST_FILES.match_file(file.name) else None


def _ignores_in(folder: Path) -> _Ignores:
    lines: list[str] = []
    for file in (folder / ".git/info/exclude", folder / ".gitignore"):
        if os.path.isfile(file) and os.access(file, os.R_OK):  # noqa: PTH113
            lines += file.read_text("utf-8-sig", "replace").splitlines()
    return ((folder, GitIgnoreSpec.from_lines(filter(_is_pattern, lines))),) if lines else ()


def _is_pattern(line: str) -> bool:
    """git passes over a malformed line."""
    try:
        GitIgnoreSpec.from_lines([line])
    except ValueError:
        return False
    return True


def _ignores_above(top: Path) -> _Ignores:
    """The rules that the enclosing repository sets for `top`; none if it ignores `top`, which was named outright."""
    repository = next((folder for folder in (top, *top.parents) if (folder / ".git").exists()), top)
    above = [folder for folder in reversed(top.parents) if folder.is_relative_to(repository)]
    ignores = tuple(rules for folder in above for rules in _ignores_in(folder))
    return () if _is_ignored(top, ignores, "/") else ignores


def _is_ignored(path: Path, ignores: _Ignores, suffix: str = "") -> bool:
    for folder, spec in reversed(ignores):
        verdict = spec.check_file(path.relative_to(folder).as_posix() + suffix).include
        if verdict is not None:
            return verdict
    return False
