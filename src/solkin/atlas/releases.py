"""Releases of npm packages, fetched through the user's own npm client, which runs none of their scripts."""

import json
import re
import shutil
import subprocess
import tarfile
from collections.abc import Iterator
from pathlib import Path

from solkin.errors import SolkinError
from solkin.solidity.parser import MAX_SOURCE_BYTES

# Tests and examples, build output, and what a package vendors from others.
_NOT_ITS_OWN = re.compile(
    r"^(lib|build|scripts?)/|(^|/)(tests?|mocks?|testhelpers|test-helpers|node_modules|vendor|dependencies"
    r"|contracts/openzeppelin|flatten\w*)/|\.[ts]\.sol$|(^|/)Migrations\.sol$"
)
# OpenZeppelin's vendor folder holds interfaces that it wrote out itself.
_ITS_OWN_ANYWAY = re.compile(r"^(contracts/)?vendor/")


def version_key(version: str) -> tuple[list[int], bool, list[str]]:
    """Sorts versions as semver does."""
    release, _, suffix = version.partition("-")
    return [int(n) for n in re.findall(r"\d+", release)], not suffix, [part.zfill(8) for part in suffix.split(".")]


def published_versions(package: str) -> list[str]:
    listed = json.loads(_npm("view", package, "versions", "--json"))
    return [listed] if isinstance(listed, str) else list(listed)


def tarball(spec: str, folder: Path) -> Path:
    """Where `npm pack` puts a release."""
    return folder / f"{spec.removeprefix('@').replace('/', '-').replace('@', '-')}.tgz"


def download(specs: list[str], folder: Path) -> None:
    """Packs the releases that `folder` does not hold yet."""
    folder.mkdir(parents=True, exist_ok=True)
    if missing := [spec for spec in specs if not tarball(spec, folder).exists()]:
        _npm("pack", "--ignore-scripts", "--loglevel=error", "--pack-destination", str(folder), *missing)


def sources_of(archive: Path) -> Iterator[tuple[str, bytes]]:
    """The path and text of each Solidity file that is a release's own work. Nothing is unpacked to disk."""
    with tarfile.open(archive, "r|gz") as tar:
        for entry in tar:
            path = entry.name.partition("/")[2]
            is_own = not _NOT_ITS_OWN.search(_ITS_OWN_ANYWAY.sub("", path))
            if path.endswith(".sol") and is_own and entry.isfile() and entry.size <= MAX_SOURCE_BYTES:
                stream = tar.extractfile(entry)
                yield path, stream.read() if stream else b""


def _npm(*arguments: str) -> str:
    npm = shutil.which("npm")
    if not npm:
        raise SolkinError("npm is needed to download libraries, and is not on the PATH; install Node.js")
    # Run from the home folder, so that the .npmrc of a project under audit has no say.
    done = subprocess.run([npm, *arguments], capture_output=True, text=True, errors="replace", cwd=Path.home())
    if done.returncode:
        raise SolkinError(f"npm {arguments[0]} failed: {' '.join(done.stderr.split())[:400]}")
    return done.stdout
