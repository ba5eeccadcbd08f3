"""Draws results from a corpus for labelling: python -m benchmarks.samples FOLDER

Run `solkin libraries fetch` first, so that each modified function comes with its diff.
"""

import argparse
import random
from collections import Counter
from pathlib import Path

import solkin
from solkin.analysis.results import Finding, Report, ScannedDefinition
from solkin.inputs.workspace import Workspace
from solkin.solidity.code import CONTRACT_KINDS
from solkin.solidity.tokens import one_line


def source(item: Finding | ScannedDefinition, report: Report) -> str:
    container = next(file.container for file in report.files if file.file == item.file)
    sources = (read.source for read in Workspace(container or item.file, follow_imports=False).map(lambda *_: None))
    data = next(source.data for source in sources if item.file.endswith(source.name))
    return one_line(b"\n".join(data.splitlines()[item.line - 1 : item.end_line]))


def show_modified(report: Report, count: int, chance: random.Random, width: int) -> None:
    members = (d for d in report.definitions if d.kind not in CONTRACT_KINDS)
    modified = [(d, d.origin) for d in members if d.origin and d.origin.match == "modified"]
    print(f"{len(modified):,} modified members")
    for number, (definition, origin) in enumerate(chance.sample(modified, count), 1):
        print(f"\n{number}. {Path(definition.file).name}:{definition.line} {definition.contract}.{definition.name}")
        print(f"   from {origin.package} {origin.contract}.{origin.name}: {[c.kind for c in origin.changes][:6]}")
        marked = (" ".join(line.split()) for line in (origin.diff or "").splitlines() if line[0] != " ")
        print("  ", source(definition, report)[:width], "\n  ", " | ".join(marked)[:width])


def show_findings(report: Report, count: int, chance: random.Random, width: int) -> None:
    files = Counter(bug for bug, _ in {(f"{f.id} ({f.severity})", f.file) for f in report.findings})
    print(f"{len(report.files):,} files", *(f"{number:6,} {bug}" for bug, number in files.most_common()), sep="\n")
    for number, finding in enumerate(chance.sample(report.failing("low", unused=True), count), 1):
        print(f"\n{number}. {Path(finding.file).name}:{finding.line} {finding.contract}.{finding.name} {finding.id}")
        print("  ", source(finding, report)[:width], "\n  ", " | ".join(finding.code)[:width])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--width", type=int, default=600, help="characters of code to show")
    arguments = parser.parse_args()
    report = solkin.scan(arguments.folder)
    print(Counter(file.status for file in report.files), *(f for f in report.files if f.status != "read"), sep="\n")
    for show in (show_modified, show_findings):
        show(report, arguments.count, random.Random(arguments.seed), arguments.width)


if __name__ == "__main__":
    main()
