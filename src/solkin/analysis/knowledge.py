"""The libraries and bugs that a scan or a sweep looks for."""

from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from typing import Any

from solkin.analysis.origins import Tracer
from solkin.analysis.results import Finding, ScannedFile
from solkin.analysis.triage import suppression
from solkin.atlas.upstreams import atlas_of_folder
from solkin.bugs.finding import BugFinder
from solkin.bugs.signatures import known_bugs, shipped_bugs
from solkin.solidity.ignores import Ignore

_PACKAGE = Path(__file__).parents[1]
_DECISIVE = ("analysis/*.py", "atlas/*.py", "bugs/*.py", "models/*.py", "solidity/*.py", "data/bugs.json")


class Knowledge:
    def __init__(self, against: list[Path], bugs: list[Path], isolated: bool) -> None:
        self._arguments = against, bugs, isolated
        self._isolated, self.has_upstreams = isolated, bool(against)
        self.tracer = Tracer([atlas_of_folder(folder) for folder in against])
        self.own_bugs = known_bugs(bugs, isolated)[len(shipped_bugs()) :]
        self.finder = BugFinder(*filter(None, (shipped_bugs(), self.own_bugs)))

    def __reduce__(self) -> tuple[Any, ...]:
        """A spawned worker loads the atlases for itself."""
        return type(self), self._arguments

    def identity(self) -> bytes:
        """Changes with anything that could change where a shipped bug is found: the bugs, the atlases, and our code."""
        digest = sha256()
        for file in sorted(file for pattern in _DECISIVE for file in _PACKAGE.glob(pattern)):
            digest.update(file.read_bytes())
        for atlas in self.tracer.atlases:
            for name in sorted(atlas.arrays):
                digest.update(atlas.arrays[name].tobytes())
        return digest.digest()

    def triaged(self, findings: list[Finding], file: ScannedFile, ignores: Iterable[Ignore]) -> list[Finding]:
        """A file's findings, with its JSON form and what its comments say of them."""
        for finding in findings:
            finding.container = file.container
            finding.suppressed_by = None if self._isolated else suppression(finding, ignores)
        return findings
