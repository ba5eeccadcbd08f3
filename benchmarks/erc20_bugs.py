"""The ERC-20 catalogue against its labels: python -m benchmarks.erc20_bugs DATA_FOLDER [--split train]"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

import solkin

SRCL_KINDS = ("A2", "A6", "A10", "A16", "B1", "B4", "B5", "B7")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--show", metavar="KIND", nargs="*", default=[], help="list the files that disagree")
    arguments = parser.parse_args()
    folder = arguments.data / arguments.split
    rows = [json.loads(line) for line in (folder / "erc20-bugs.jsonl").read_text().splitlines()]
    labelled, found = defaultdict(set), defaultdict(dict)
    for row in rows:
        for kind in row["bugs"]:
            labelled[kind].add((folder / row["file"]).as_posix())
    for finding in solkin.scan([folder / row["file"] for row in rows]).findings:
        if finding.id.startswith("ERC20-"):
            found[finding.id.removeprefix("ERC20-")][finding.file] = finding
    scores = {}
    print("kind  labelled  found  both  precision  recall  F1")
    for kind in sorted(labelled.keys() | found.keys(), key=lambda kind: (kind[0], int(kind[1:]))):
        truth, said = labelled[kind], set(found[kind])
        both = len(truth & said)
        scores[kind] = 2 * both / (len(truth) + len(said))
        shares = f"{both / max(len(said), 1):9.3f}  {both / max(len(truth), 1):6.3f}  {scores[kind]:.3f}"
        print(f"{kind:4}  {len(truth):8}  {len(said):5}  {both:4}  {shares}")
        for file in sorted(truth ^ said) if kind in arguments.show else ():
            print("  missed" if file in truth else f"  extra {found[kind][file].line}", file)
    print(f"macro F1 over SRCL's eight kinds: {sum(scores[kind] for kind in SRCL_KINDS) / len(SRCL_KINDS):.3f}")


if __name__ == "__main__":
    main()
