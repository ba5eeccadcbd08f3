"""Foundry and Hardhat projects: their layout, and where their imports lead."""

import os
import tomllib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from solkin.inputs.remappings import Remapping, parse_remappings, remap

_FOUNDRY = ("foundry.toml", "remappings.txt")
_MARKERS = (*_FOUNDRY, "truffle-config.js", *(f"hardhat.config.{end}" for end in ("js", "ts", "cjs", "mjs", "cts")))
_BUILD_OUTPUT = ("artifacts", "broadcast", "build", "cache", "cache_forge", "cache_hardhat", "out", "typechain-types")
_KEEP_COPIES = frozenset({*_BUILD_OUTPUT, "deployments"})


def is_package_output(folder: Path) -> bool:
    """Whether it is the build output of an npm package, which is published without the configuration of its tool."""
    has_sources = ((folder.parent / name).is_dir() for name in ("contracts", "src"))
    return folder.name in _KEEP_COPIES and (folder.parent / "package.json").is_file() and any(has_sources)


class Project:
    """A folder with a build tool's configuration. JavaScript configuration is never run."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.is_foundry = any((root / marker).is_file() for marker in _FOUNDRY)
        self.problem: str | None = None
        self._profile: dict[str, Any] = {}
        try:
            match tomllib.loads(self._text("foundry.toml")):
                case {"profile": {"default": dict(profile)}} | {"default": dict(profile)}:
                    self._profile = profile
        except tomllib.TOMLDecodeError as error:
            self.problem = f"foundry.toml is not valid TOML: {error}"

    def _text(self, name: str) -> str:
        file = self.root / name
        return file.read_text("utf-8-sig", "replace") if file.is_file() and os.access(file, os.R_OK) else ""

    def _setting(self, key: str, *default: str) -> list[str]:
        value = self._profile.get(key, list(default))
        return [entry for entry in (value if isinstance(value, list) else [value]) if isinstance(entry, str)]

    def _folders(self, names: list[str]) -> list[Path]:
        return [Path(os.path.normpath(self.root / name)) for name in names]

    @cached_property
    def library_folders(self) -> list[Path]:
        soldeer = ["dependencies"] if (self.root / "soldeer.lock").is_file() else []
        return self._folders(self._setting("libs", "lib") + soldeer) if self.is_foundry else []

    @cached_property
    def unscanned_folders(self) -> set[Path]:
        """Build output and dependencies."""
        output = self._folders([*_BUILD_OUTPUT, *self._setting("out"), *self._setting("cache_path")])
        return {*output, *self.library_folders} - set(self._folders(self._setting("src")))

    @cached_property
    def test_folders(self) -> set[Path]:
        return set(self._folders(self._setting("test") + self._setting("script")))

    @cached_property
    def remappings(self) -> list[Remapping]:
        return parse_remappings(self._text("remappings.txt").splitlines() + self._setting("remappings"))

    @cached_property
    def _dependencies(self) -> list["Project"]:
        folders = (folder for folder in self.library_folders if folder.is_dir() and folder != self.root)
        return [Project(entry) for folder in folders for entry in sorted(folder.iterdir()) if entry.is_dir()]

    @property
    def remedy(self) -> str:
        """What usually brings a missing import."""
        if self.problem:
            return self.problem
        commands = ["`forge install`"] * self.is_foundry
        commands += ["`npm install`"] * (not self.is_foundry or (self.root / "package.json").is_file())
        return f"run {' or '.join(commands)}"

    def candidates(self, importer: Path, path: str, depth: int = 3) -> Iterator[Path]:
        """Where a non-relative import may lead, likeliest first."""
        remapped = remap(self.remappings, Path(os.path.relpath(importer, self.root)).as_posix(), path)
        if remapped is not None:
            yield self.root / remapped
            return
        yield self.root / path
        name, _, rest = path.partition("/")
        for folder in self.library_folders:  # the remappings that Foundry infers
            yield from (folder / name / "src" / rest, folder / name / "contracts" / rest, folder / path)
        if depth:
            for dependency in self._dependencies:
                yield from dependency.candidates(importer, path, depth - 1)


class Projects:
    """Finds the project that a folder belongs to, and remembers it."""

    def __init__(self) -> None:
        self._known: dict[Path, Project | None] = {}

    def around(self, folder: Path) -> Project | None:
        """The nearest project at or above an absolute folder."""
        if folder not in self._known:
            if any(os.path.isfile(folder / marker) for marker in _MARKERS):  # noqa: PTH113  (never raises)
                self._known[folder] = Project(folder)
            else:
                is_top = folder.parent == folder or folder.name == "node_modules"
                self._known[folder] = None if is_top else self.around(folder.parent)
        return self._known[folder]

    def resolve(self, importer: Path, path: str, project: Project | None) -> Path | None:
        """The Solidity file that an import names, for an importer that is built as a part of `project`."""
        if not path.endswith(".sol") or "\0" in path or Path(path).is_absolute():
            return None
        places = (Path(os.path.normpath(place)) for place in self._places(importer, path, project))
        return next((place for place in places if os.path.isfile(place)), None)  # noqa: PTH113

    def _places(self, importer: Path, path: str, project: Project | None) -> Iterator[Path]:
        if path.startswith(("./", "../")):
            yield importer.parent / path
            return
        for builder in dict.fromkeys((project, self.around(importer.parent))):
            if builder:
                yield from builder.candidates(importer, path)
        # pnpm links packages in, and keeps their own dependencies beside the link's target.
        for folder in dict.fromkeys((*importer.parents, *importer.resolve().parents)):
            yield folder / "node_modules" / path
