"""A scan as one page that needs nothing else. The results are data in it, and its script shows them only as text."""

import json
from base64 import b64encode
from collections import Counter
from collections.abc import Callable, Mapping
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Template

from solkin.analysis.changes import Change
from solkin.analysis.clones import CloneReport, Group
from solkin.analysis.results import Finding, Origin, Report
from solkin.report.overview import STATES, Block, blocks_of, is_loss, modified_blocks, qualified, source_of, state
from solkin.report.terminal import counted, plain

_HERE = Path(__file__).parent

Summaries = Mapping[tuple[str, int], str]
"""A generated sentence by file and line."""


def scan_html(report: Report, title: str, clones: CloneReport | None = None, summaries: Summaries | None = None) -> str:
    blocks = blocks_of(report)
    numbers = {id(block): number for number, block in enumerate(blocks)}
    source = cache(lambda origin: f"{origin.match}: {source_of(origin)}")
    data = {
        "blocks": [_block(block, source, summaries or {}) for block in blocks],
        "modified": [numbers[id(block)] for block in modified_blocks(blocks)],
        "findings": list(map(_finding, (*report.findings, *report.suppressed))),
        "clones": list(map(_clone, clones.groups)) if clones else None,
    }
    script = (_HERE / "scan_page.js").read_text("utf-8")
    problems = [f"{file.file}: {file.status}: {file.message}" for file in report.files if file.status != "read"]
    lines: Counter[str] = Counter()
    for block in blocks:
        lines.update(block.lines())
    template: Template = Template((_HERE / "scan_page.html").read_text("utf-8"), autoescape=True)
    return template.render(
        title=plain(title),
        version=version("solkin"),
        report=report,
        counted=counted,
        problems=list(map(plain, (*problems, *report.errors))),
        lines={name: lines[name] for name in STATES},
        total=max(lines.total(), 1),
        bugs=len({finding.id for finding in report.failing("low")}),
        data=json.dumps(_visible(data), separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _visible(value: Any) -> Any:
    """Direction overrides and other invisible marks mislead in a page as they do in a terminal."""
    if isinstance(value, dict):
        return {key: _visible(item) for key, item in value.items()}
    return (
        list(map(_visible, value))
        if isinstance(value, list | tuple)
        else plain(value)
        if isinstance(value, str)
        else value
    )


def _changes(changes: tuple[Change, ...] | list[Change]) -> list[tuple[str, int, str, bool]]:
    return [(change.kind, change.line, change.summary, is_loss(change)) for change in changes]


def _block(block: Block, source: Callable[[Origin], str], summaries: Summaries) -> dict[str, Any]:
    members = [
        {"name": member.name or member.kind, "line": member.line, "state": state(member)}
        | ({"from": source(origin)} if (origin := member.origin) and block.is_from_elsewhere(origin) else {})
        | (
            {"changes": _changes(origin.changes), "diff": (origin.diff or "").splitlines()}
            if origin and origin.changes
            else {}
        )
        | ({"summary": text} if (text := summaries.get((member.file, member.line))) else {})
        for member in block.members
    ]
    lines = block.lines()
    return {
        "name": block.contract.name if block.contract else "(file level)",
        "file": block.file,
        "line": block.contract.line if block.contract else 1,
        "from": source(block.origin) if block.origin else "",
        "lines": [lines[name] for name in STATES],
        "changes": _changes(block.own_changes()),
        "members": members,
    }


def _finding(finding: Finding) -> dict[str, Any]:
    fields = ("id", "severity", "title", "cause", "fix", "file", "used", "suppressed_by", "lines", "code")
    return {name: getattr(finding, name) for name in fields} | {"name": qualified(finding), "link": finding.web_link}


def _clone(group: Group) -> dict[str, Any]:
    places = [f"{'.'.join(filter(None, (c.contract, c.name))) or group.kind}  {c.file}:{c.line}" for c in group.copies]
    pairs = [{"old": places[p.old], "new": places[p.new], "changes": _changes(p.changes)} for p in group.pairs]
    return {"match": group.match, "check": group.differs_by_check, "places": places, "pairs": pairs}
