"""A scan's findings as SARIF 2.1.0, in the subset that GitHub code scanning reads."""

import json
import os
import re
from collections import Counter
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from solkin.analysis.results import Finding, Report
from solkin.report.overview import qualified
from solkin.report.terminal import plain

_LEVELS = {"critical": "error", "high": "error", "moderate": "warning", "low": "note", "info": "note"}
# The middle of each of GitHub's bands.
_SCORES = {"critical": "9.5", "high": "8.0", "moderate": "5.5", "low": "2.0"}
_LONGEST_DESCRIPTION = 1_024
_MOST_RESULTS = 25_000


def scan_sarif(report: Report) -> str:
    findings = report.findings[:_MOST_RESULTS]
    rules = {_rule_id(finding): finding for finding in findings}
    numbers = {rule: number for number, rule in enumerate(rules)}
    problems = [f"{file.file}: {file.status}: {file.message}" for file in report.files if file.status != "read"]
    problems += report.errors
    if len(report.findings) > len(findings):
        problems.append(f"only the first {_MOST_RESULTS:,} of {len(report.findings):,} findings are listed")
    seen: Counter[tuple[str, str]] = Counter()
    run = {
        "tool": {"driver": {"name": "solkin", "version": version("solkin"), "rules": list(map(_rule, rules.values()))}},
        "invocations": [
            {
                "executionSuccessful": report.complete,
                "toolExecutionNotifications": [{"level": "error", "message": _message(text)} for text in problems],
            }
        ],
        "results": [_result(finding, numbers[_rule_id(finding)], seen) for finding in findings],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=1) + "\n"


def _rule_id(finding: Finding) -> str:
    """GitHub takes an alert's severity from its rule, so findings that must not fail a check have their own."""
    return finding.id if finding.used else f"{finding.id}-unused"


def _level(finding: Finding) -> str:
    return _LEVELS[finding.severity] if finding.used else "note"


def _rule(finding: Finding) -> dict[str, Any]:
    score = _SCORES.get(finding.severity) if finding.used else None
    title = finding.title if finding.used else f"{finding.title} (not reached)"
    return {
        "id": _rule_id(finding),
        "shortDescription": {"text": title[:_LONGEST_DESCRIPTION]},
        "fullDescription": {"text": finding.cause[:_LONGEST_DESCRIPTION]},
        "help": {"text": f"{finding.cause} Fix: {finding.fix}"},
        **({"helpUri": quote(finding.web_link, ":/?#=&%")} if finding.web_link else {}),
        "defaultConfiguration": {"level": _level(finding)},
        "properties": {"tags": ["security"], "security-severity": score} if score else {"tags": ["maintainability"]},
    }


def _message(text: str) -> dict[str, str]:
    """In a message, square brackets make links and braces placeholders."""
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\[\]\\]", r"\\\g<0>", plain(text)))}


def _result(finding: Finding, rule: int, seen: Counter[tuple[str, str]]) -> dict[str, Any]:
    uri = _uri(finding.container or finding.file)
    seen[uri, finding.fingerprint] += 1
    inside = f" ({finding.file}:{finding.lines[0]})" if finding.container else ""
    lines = (1,) if finding.container else finding.lines
    location = {"artifactLocation": {"uri": uri}, "region": {"startLine": lines[0], "endLine": lines[-1]}}
    return {
        "ruleId": _rule_id(finding),
        "ruleIndex": rule,
        "level": _level(finding),
        "message": _message(f"{qualified(finding)}{inside}: {finding.title}. {finding.fix}"),
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"primaryLocationLineHash": f"{finding.fingerprint}:{seen[uri, finding.fingerprint]}"},
    }


def _uri(file: str) -> str:
    """From the current folder, which should be the repository's root."""
    path = Path(os.path.abspath(file))  # noqa: PTH100
    if path.is_relative_to(Path.cwd()):
        return quote(os.fsencode(path.relative_to(Path.cwd()).as_posix()))
    return path.as_uri()
