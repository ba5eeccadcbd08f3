"""Findings that a team has already looked at: baselines, and comments that suppress one."""

import json
import os
from collections import Counter
from collections.abc import Iterable
from hashlib import blake2b
from pathlib import Path

from solkin.analysis.results import Finding, Report
from solkin.errors import SolkinError
from solkin.home import store
from solkin.solidity.code import Code
from solkin.solidity.ignores import Ignore

BASELINE_FORMAT = 1


def fingerprint(bug: str, contract: str | None, code: Code) -> str:
    """The same wherever the code moves and however it is laid out. Baselines store it, so it must never change."""
    text = " ".join([bug, contract or "", *code.tokens])
    return blake2b(text.encode(errors="replace"), digest_size=10).hexdigest()


def suppression(finding: Finding, ignores: Iterable[Ignore]) -> str | None:
    """What a comment says for a finding. One about a whole contract must stand above or on its first line."""
    last = finding.line if finding.kind == "contract" else finding.end_line
    for ignore in ignores:
        if ignore.id in (finding.id, *finding.aliases) and finding.line <= ignore.line <= last:
            return f"comment: {ignore.reason}" if ignore.reason else "comment"
    return None


def write_baseline(report: Report, file: Path) -> int:
    """Records every finding that no comment suppresses, and returns how many."""
    findings = [*report.findings, *(f for f in report.suppressed if f.suppressed_by == "baseline")]
    entries = [
        {"file": _relative(f, file), "contract": f.contract, "name": f.name, "id": f.id}
        | {"used": f.used, "fingerprint": f.fingerprint}
        for f in findings
    ]
    entries.sort(key=lambda entry: list(map(str, entry.values())))
    store(file.resolve(), (json.dumps({"format": BASELINE_FORMAT, "findings": entries}, indent=1) + "\n").encode())
    return len(entries)


def _relative(finding: Finding, baseline: Path) -> str:
    return finding.file if finding.container else Path(os.path.relpath(finding.file, baseline.parent)).as_posix()


class Baseline:
    def __init__(self, file: Path) -> None:
        self._file = file
        try:
            stored = json.loads(file.read_bytes())
            if stored["format"] != BASELINE_FORMAT:
                raise SolkinError(f"{file} has format {stored['format']}, which needs a newer solkin")
            self._entries = Counter((e["fingerprint"], bool(e["used"]), e["file"]) for e in stored["findings"])
        except FileNotFoundError:
            raise SolkinError(f"the baseline {file} does not exist; --write-baseline makes one") from None
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise SolkinError(f"{file} is not a readable baseline: {error}") from None

    def mark(self, findings: list[Finding]) -> None:
        """An entry covers one finding: in its own file, or in another once its own is gone.

        A finding that was out of reach when it was triaged comes back when something starts to use it.
        """
        left = self._entries.copy()
        moved: dict[str, list[tuple[str, bool, str]]] = {}
        for key in left:
            if not (self._file.parent / key[2]).exists():
                moved.setdefault(key[0], []).append(key)
        for is_first_pass in (True, False):
            for finding in (finding for finding in findings if not finding.suppressed_by):
                own = [(finding.fingerprint, used, _relative(finding, self._file)) for used in (False, True)]
                keys = own if is_first_pass else moved.get(finding.fingerprint, ())
                if entry := next((key for key in keys if left[key] and key[1] >= finding.used), None):
                    left[entry] -= 1
                    finding.suppressed_by = "baseline"
