"""The releases that libraries.toml lists, as tarballs in a folder."""

import json
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from solkin.atlas import releases


@dataclass(frozen=True)
class Release:
    library: str
    package: str
    version: str
    is_variant: bool
    folder: Path

    @property
    def spec(self) -> str:
        return f"{self.package}@{self.version}"

    def sources(self) -> dict[str, bytes]:
        return _sources(releases.tarball(self.spec, self.folder))


_texts: dict[bytes, bytes] = {}


@cache
def _sources(archive: Path) -> dict[str, bytes]:
    return {path: _texts.setdefault(text, text) for path, text in sorted(releases.sources_of(archive))}


def listed_releases(folder: Path, offline: bool = False) -> list[Release]:
    """Every listed release, downloaded into `folder` if it is not there. `offline` asks npm for no newer ones."""
    found = []
    for library in tomllib.loads(Path(__file__).with_name("libraries.toml").read_text())["library"]:
        for package in library.get("npm", [library["name"]]):
            versions = _versions(package, folder, offline)
            wanted = [version for version in versions if library.get("prereleases") or "-" not in version]
            batch = [
                Release(library["name"], package, version, library.get("variant", False), folder)
                for version in sorted(wanted, key=releases.version_key)
            ]
            releases.download([release.spec for release in batch], folder.resolve())
            found += batch
    return found


def _versions(package: str, folder: Path, offline: bool) -> list[str]:
    listing = folder / f"{package.replace('/', '+')}.json"
    if not offline:
        folder.mkdir(parents=True, exist_ok=True)
        listing.write_text(json.dumps(releases.published_versions(package)))
    return json.loads(listing.read_text())
