"""What a scan reports. The fields are those of the JSON report."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from solkin.analysis.changes import Change
from solkin.inputs.discovery import LeftOut
from solkin.inputs.parsing import Status

Severity = Literal["info", "low", "moderate", "high", "critical"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)


@dataclass(frozen=True)
class Origin:
    package: str
    versions: tuple[str, ...]
    """For a member, every release that has the matched form; for a contract, those that its members narrow it to."""
    contract: str | None
    name: str | None
    match: Literal["exact", "renamed", "modified"]
    changes: tuple[Change, ...] = ()
    diff: str | None = None
    """For modified code, when upstream's text is at hand."""


@dataclass
class ScannedFile:
    file: str
    status: Status
    message: str | None
    container: str | None = None
    dependency: bool = False


@dataclass(slots=True)
class ScannedDefinition:
    file: str
    kind: str
    contract: str | None
    name: str | None
    line: int
    end_line: int
    documented: bool
    origin: Origin | None

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """There are millions in a large scan, and each comes from a worker process."""
        place = self.file, self.kind, self.contract, self.name, self.line, self.end_line
        return ScannedDefinition, (*place, self.documented, self.origin)


@dataclass
class Finding:
    id: str
    aliases: tuple[str, ...]
    severity: Severity
    file: str
    kind: str
    """That of its function, or `contract` for something that a contract lacks."""
    contract: str | None
    name: str | None
    line: int
    end_line: int
    lines: tuple[int, ...]
    """The lines that the fix changes, or before which it adds something."""
    code: tuple[str, ...]
    """The statement at each of `lines`."""
    used: bool
    package: str | None
    title: str
    cause: str
    fix: str
    link: str | None
    fingerprint: str
    """Stays the same while the bug, the contract's name and the function's tokens do."""
    container: str | None = None
    suppressed_by: str | None = None

    @property
    def web_link(self) -> str | None:
        """The link, if it is safe to make clickable."""
        return self.link if self.link and self.link.startswith(("https://", "http://")) else None


@dataclass
class Report:
    files: list[ScannedFile] = field(default_factory=list)
    definitions: list[ScannedDefinition] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    suppressed: list[Finding] = field(default_factory=list)
    """The findings that a baseline or a comment sets aside."""
    errors: list[str] = field(default_factory=list)
    """Why the scan is incomplete, apart from the files that are partial or skipped."""
    notes: list[str] = field(default_factory=list)
    left_out: LeftOut = field(default_factory=LeftOut)
    schema: int = 1

    @property
    def complete(self) -> bool:
        """False if any input could not be analysed. A report without findings is clean only if this is true."""
        return not self.errors and all(file.status == "read" for file in self.files)

    def failing(self, severity: Severity = "moderate", unused: bool = False) -> list[Finding]:
        """The findings at or above a severity; those that nothing reaches count only with `unused`."""
        floor = SEVERITIES.index(severity)
        return [f for f in self.findings if SEVERITIES.index(f.severity) >= floor and (f.used or unused)]
