"""A scan by contract, which is how the terminal and the page show it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from solkin.analysis.changes import RANK, Change
from solkin.analysis.results import Finding, Origin, Report, ScannedDefinition
from solkin.atlas.store import shipped_atlas
from solkin.solidity.code import CONTRACT_KINDS

STATES = ("unchanged", "modified", "unknown")


@dataclass
class Block:
    """A contract with its members, or the file-level definitions of a file."""

    file: str
    contract: ScannedDefinition | None
    members: list[ScannedDefinition] = field(default_factory=list)

    @property
    def title(self) -> str:
        return f"{self.contract.name}  {self.file}:{self.contract.line}" if self.contract else self.file

    @property
    def origin(self) -> Origin | None:
        return self.contract.origin if self.contract else None

    def lines(self) -> dict[str, int]:
        """How many lines of its members are in each state. Comments between members do not count."""
        lines = dict.fromkeys(STATES, 0)
        for member in self.members:
            lines[state(member)] += length(member)
        return lines

    def modified(self) -> list[tuple[ScannedDefinition, Origin]]:
        pairs = [(member, member.origin) for member in self.members if member.origin and member.origin.changes]
        return sorted(pairs, key=lambda pair: RANK[pair[1].changes[0].kind])

    def own_changes(self) -> list[Change]:
        """The contract's changes that no modified member tells of itself."""
        listed = {member.line for member, _ in self.modified()}
        changes = self.origin.changes if self.origin else ()
        return [change for change in changes if change.kind != "member-changed" or change.line not in listed]

    def urgency(self) -> int | None:
        origins = (definition.origin for definition in (self.contract, *self.members) if definition)
        return min((RANK[origin.changes[0].kind] for origin in origins if origin and origin.changes), default=None)

    def is_from_elsewhere(self, origin: Origin) -> bool:
        return not self.origin or (origin.package, origin.contract) != (self.origin.package, self.origin.name)


def blocks_of(report: Report) -> list[Block]:
    blocks: list[Block] = []
    free: dict[str, Block] = {}
    for definition in report.definitions:
        if definition.kind in CONTRACT_KINDS:
            blocks.append(Block(definition.file, definition))
        elif definition.contract:
            blocks[-1].members.append(definition)
        else:
            free.setdefault(definition.file, Block(definition.file, None)).members.append(definition)
    return blocks + list(free.values())


def modified_blocks(blocks: list[Block]) -> list[Block]:
    """The most dangerous first."""
    ranked = [(urgency, block) for block in blocks if (urgency := block.urgency()) is not None]
    return [block for _, block in sorted(ranked, key=lambda entry: entry[0])]


def state(definition: ScannedDefinition) -> str:
    return "unknown" if not definition.origin else "modified" if definition.origin.changes else "unchanged"


def length(definition: ScannedDefinition) -> int:
    return definition.end_line - definition.line + 1


def is_loss(change: Change) -> bool:
    """Whether a guard is gone or weakened."""
    return RANK[change.kind] <= RANK["check-changed"]


def qualified(finding: Finding) -> str:
    own = None if finding.kind == "contract" else finding.name or finding.kind
    return ".".join(filter(None, (finding.contract, own)))


def source_of(origin: Origin) -> str:
    name = ".".join(filter(None, (origin.contract, origin.name)))
    return f"{name}, {origin.package} {version_range(origin.package, origin.versions)}"


def version_range(package: str, versions: Sequence[str]) -> str:
    """Releases that follow one another as `first to last`. Pre-releases show only where there is nothing else."""
    shown = [version for version in versions if "-" not in version] or list(versions)
    known = next((library.versions for library in shipped_atlas().libraries if library.name == package), shown)
    order = {version: place for place, version in enumerate(v for v in known if "-" not in v or v in shown)}
    runs: list[list[str]] = []
    for version in shown:
        if runs and version in order and order[version] == order.get(runs[-1][-1], -2) + 1:
            runs[-1].append(version)
        else:
            runs.append([version])
    return ", ".join(run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs)
