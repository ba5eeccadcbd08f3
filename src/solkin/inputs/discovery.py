"""Which files in a folder are in scope."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

from solkin.errors import SolkinError
from solkin.inputs.bundles import may_hold_sources
from solkin.inputs.loading import STDIN
from solkin.inputs.projects import Projects, is_package_output

_TEST_FOLDERS = frozenset({"test", "tests", "script", "scripts", "mock", "mocks"})
_TEST_FILE = re.compile(r"(?:Mock[A-Z0-9].*|.*Mock|.*\.[st])\.sol", re.DOTALL)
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

    def nothing_found(self) -> str:
        hint = "; --include brings in what was left out" if self.tests or self.ignored else ""
        return f"no Solidity definitions found{hint}"


class Scope:
    """Walks folders. `include` and `exclude` are patterns as in .gitignore; `exclude` wins."""

    def __init__(self, projects: Projects, include: Iterable[str] = (), exclude: Iterable[str] = ()) -> None:
        self.left_out = LeftOut()
        self._projects = projects
        self._include, self._exclude = _patterns(include), _patterns(exclude)

    def excludes(self, *names: str) -> bool:
        return bool(self._exclude) and any(map(self._exclude.match_file, names))

    def files(self, paths: Iterable[Path]) -> Iterator[tuple[Path, str | None]]:
        """Each file to read, in order, with why it cannot be if that is known already."""
        for path in paths:
            yield from self._walk(path) if path != STDIN and path.is_dir() else [(path, None)]

    def _walk(self, named: Path) -> Iterator[tuple[Path, str | None]]:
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
            relative = folder.relative_to(top)
            shown = named / relative
            try:
                entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
            except OSError as error:
                yield shown, f"cannot be listed: {error.strerror}"
                continue
            ignores += _ignores_in(folder)
            below = []
            prefixes = ["" if not place.parts else f"{place.as_posix()}/" for place in (relative, shown)]
            for entry in entries:
                name = entry.name
                if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():  # noqa: PTH112  (never raises)
                    why = reason or self._folder_reason(folder / name, ignores, named_tests)
                    if name != ".git" and (why != "hidden" or self._include):
                        below.append((folder / name, ignores, why))
                elif name.lower().endswith(".sol") or (not reason and self._is_bundle(folder / name, top)):
                    why = reason or _file_reason(folder, name, ignores, named_tests)
                    if self._admits(prefixes[0] + name, prefixes[1] + name, why):
                        yield shown / name, "not a regular file" if _is_special(entry) else None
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
        if any(is_package_output(top / folder) for folder in file.relative_to(top).parents[:-1]):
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


def _file_reason(folder: Path, name: str, ignores: _Ignores, named_tests: bool) -> str | None:
    if ignores and _is_ignored(folder / name, ignores):
        return "ignored"
    return "tests" if not named_tests and _TEST_FILE.fullmatch(name) else None


def _is_special(entry: os.DirEntry[str]) -> bool:
    """Opening a pipe would wait for ever."""
    return os.path.exists(entry) and not os.path.isfile(entry) if entry.is_symlink() else not entry.is_file()  # noqa: PTH110, PTH113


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
