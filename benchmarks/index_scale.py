"""The index at the size of both corpora: python -m benchmarks.index_scale DATA WORK [--parts build sweep search]

`build` makes WORK/index anew, and the other parts read it. On two cores all of it takes about 20 minutes.
"""

import argparse
import json
import random
import shutil
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import solkin
from benchmarks.measuring import ANY_STATUS, PARSE_ALONE, SOLKIN, measure, medians, python, show
from solkin.bugs.signatures import dump_bugs, shipped_bugs
from solkin.index import Index
from solkin.index.features import embed_groups
from solkin.index.schema import Level
from solkin.solidity.definitions import read_unit

CORPORA = [f"{part}/{name}" for part in ("train", "test") for name in ("ethereum-2019", "chains-2023")]
QUERIES, TOP = 1_000, 10
NEW_BUGS = ("GHSA-4h98-2769-gh6h", "ERC20-A16")

FINDINGS = """
import json, os, sys, solkin
report = solkin.scan(**json.loads(sys.argv[1]))
unread = [vars(file) for file in report.files if file.status != "read"]
with open(sys.argv[2], "w") as output:
    json.dump({"findings": report.findings, "unread": unread}, output, default=vars)
os._exit(0)
"""


def build(corpora: list[Path], files: list[Path], work: Path) -> None:
    for name in ("tenth", "tenth.index", "index"):
        shutil.rmtree(work / name, ignore_errors=True)
    (work / "tenth").mkdir()
    for number, file in enumerate(files[::10]):
        shutil.copy(file, work / "tenth" / f"{number}.sol")
    commands = {
        "tree-sitter alone, on every core": python(PARSE_ALONE, *corpora),
        "tree-sitter alone, in one process": python(PARSE_ALONE.replace("Pool()", "Pool(1)"), *corpora),
        "index, a tenth of the files": [SOLKIN, "index", "tenth", "--index", "tenth.index"],
        "index": [SOLKIN, "index", *corpora, "--index", "index", "-o", "counts.txt"],
        "index again": [SOLKIN, "index", *corpora, "--index", "index"],
    }
    show(f"{len(files):,} files", {name: measure(own, work, ANY_STATUS, True) for name, own in commands.items()})
    print((work / "counts.txt").read_text(), f"{(work / 'index/index.sqlite').stat().st_size / 1e6:,.0f} MB on disk")


def search(files: list[Path], work: Path) -> None:
    """Queries are distinct functions and contracts of random files, so rare code counts as much as common code."""
    chance = random.Random(7)
    sample = [(file, read_unit(file.read_bytes())) for file in chance.sample(files, 400)]
    functions = {d.code.exact: (file, [d]) for file, unit in sample for d in unit.walk() if d.has_body and d.contract}
    contracts = {g.key: (file, g.definitions) for file, unit in sample for g in unit.groups() if g.name}
    with Index(work / "index", renew=True) as index:
        for level, distinct in ((Level.contract, contracts), (Level.function, functions)):
            chosen = chance.sample(list(distinct.values()), QUERIES)
            queries, _ = embed_groups(index.encoder, [[d.code for d in own] for _, own in chosen])
            nearest = index.nearest(level)
            matrix = np.concatenate([vectors for _, vectors in nearest.blocks()])
            for query in queries[::-1]:
                nearest.roughly(query[None], TOP)
            exact, floors = rate(lambda query: np.partition(matrix @ query, -TOP)[-TOP], queries)  # noqa: B023
            rough, found = rate(lambda query: nearest.roughly(query[None], TOP)[0][1], queries)  # noqa: B023
            recall = np.mean(
                [(cosines >= floor - 1e-6).sum() / TOP for cosines, floor in zip(found, floors, strict=True)]
            )
            print(f"{len(matrix):,} {level.name}s: recall@{TOP} {recall:.3f}, {rough:,.0f} a second,", end=" ")
            print(f"{rough / exact:.1f} x the {exact:,.0f} of exact search in memory")
        asked = [f"{file}:{d.contract}.{d.name or d.kind}" for file, (d,) in chosen[:220]]
        slow, _ = rate(lambda query: solkin.search(query, index, places=3, exact=True), asked[:20])
        whole, _ = rate(lambda query: solkin.search(query, index, places=3), asked[20:])
        print(f"solkin.search, with places and differences: {whole:.1f} a second, {whole / slow:.0f} x exact=True")
    file = sorted((file for file, _ in chosen), key=lambda file: file.stat().st_size)[QUERIES // 2]
    last = [d for d in read_unit(file.read_bytes()).walk() if d.has_body and d.name and d.contract][-1]
    commands = {"scan": [SOLKIN, "scan", file]}
    for name, query in (("function", f":{last.contract}.{last.name}"), ("contract", f":{last.contract}"), ("file", "")):
        commands[f"search, {name}"] = [SOLKIN, "search", f"{file}{query}", "--index", "index"]
    commands["search, function, JSON"] = [*commands["search, function"], "--format", "json"]
    show(f"The median file ({file.stat().st_size // 1000} kB)", medians(commands, work, 7))


def rate(job, items) -> tuple[float, list]:
    start = time.perf_counter()
    results = list(map(job, items))
    return len(results) / (time.perf_counter() - start), results


def sweep(corpora: list[Path], work: Path) -> None:
    """A new bug is a shipped one under another id. With an upstream of one's own, no stored finding is used."""
    (work / "own").mkdir(exist_ok=True)
    (work / "own" / "Own.sol").write_text("contract OwnUpstream { uint256 onlyHere; }")
    options = {"scan": {"paths": list(map(str, corpora))}, "sweep": {"index": "index"}}
    for bug in shipped_bugs():
        if bug.id in NEW_BUGS:
            (work / f"{bug.id}.json").write_text(dump_bugs([replace(bug, id=f"new-{bug.id}")]))
            options[f"sweep with new-{bug.id}"] = {"index": "index", "bugs": f"{bug.id}.json"}
    options["sweep with nothing stored"] = {"index": "index", "against": "own"}
    show("Known bugs", {n: measure(python(FINDINGS, json.dumps(own), f"{n}.json"), work) for n, own in options.items()})
    found = {name: json.loads((work / f"{name}.json").read_text())["findings"] for name in options}
    for name, findings in found.items():
        again = [f | {"id": f"new-{f['id']}"} for f in found["scan"] if f"sweep with new-{f['id']}" == name]
        wanted, got = (
            {repr(f | {"fingerprint": f["id"][:4] == "new-" or f["fingerprint"]}) for f in side}
            for side in (found["scan"] + again, findings)
        )
        print(f"  {name}: {len(findings):,} findings, {len(wanted - got)} missing, {len(got - wanted)} more")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--parts", nargs="+", default=["build", "sweep", "search"])
    parser.add_argument("--corpora", nargs="+", default=CORPORA)
    arguments = parser.parse_args()
    corpora, work = [arguments.data.resolve() / name for name in arguments.corpora], arguments.work.resolve()
    files = sorted(file for corpus in corpora for file in corpus.rglob("*.sol"))
    work.mkdir(exist_ok=True)
    if "build" in arguments.parts:
        build(corpora, files, work)
    if "sweep" in arguments.parts:
        sweep(corpora, work)
    if "search" in arguments.parts:  # last, as a child's peak memory starts at this process's
        search(files, work)


if __name__ == "__main__":
    main()
