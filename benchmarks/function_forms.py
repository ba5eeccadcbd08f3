"""Given a library function that changed between releases, how often is its nearest function another form of itself?

    python -m benchmarks.function_forms NPM_FOLDER [--encoders tfidf default srcl] [--offline]

The haystack is every distinct function of 30 tokens or more in the atlas's releases. No encoder is trained on them.
A form is the same name in a contract of the same name. Libraries also copy a function into other contracts, which then
counts as a miss, so the second figure takes such namesakes out of the haystack.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.embedders import TFIDF, cosines, embedder, print_header, print_row
from scripts.npm_libraries import listed_releases
from solkin.solidity.definitions import read_unit


def functions(npm: Path, offline: bool) -> tuple[list[str], list[set[tuple]], list[tuple[int, int]]]:
    """Each distinct function, what it is a form of, and (old, new) for each change from one release to the next."""
    numbers: dict[str, int] = {}
    lineages: defaultdict[int, set[tuple]] = defaultdict(set)
    latest: dict[tuple, set[int]] = {}
    changes = set()
    parsed = set()
    for release in listed_releases(npm, offline):
        for text in release.sources().values():
            if (release.package, text) in parsed:
                continue
            parsed.add((release.package, text))
            overloads = defaultdict(set)
            for definition in read_unit(text).walk():
                if definition.code.is_substantial:
                    number = numbers.setdefault(" ".join(definition.code.tokens), len(numbers))
                    owner = (definition.contract or "").replace("Upgradeable", "").replace("UpgradeSafe", "")
                    lineages[number].add((owner, definition.name))
                    overloads[release.package, owner, definition.name].add(number)
            for key, now in overloads.items():
                gone, fresh = latest.get(key, now) - now, now - latest.get(key, now)
                if len(gone) == len(fresh) == 1:
                    changes.add((*gone, *fresh))
                latest[key] = now
    return list(numbers), [lineages[number] for number in range(len(numbers))], sorted(changes)


def bare(name: str | None) -> str:
    return (name or "").strip("_")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("npm", type=Path)
    parser.add_argument("--encoders", nargs="+", default=[TFIDF, "default", "srcl"])
    parser.add_argument("--offline", action="store_true", help="use only the releases that are there")
    arguments = parser.parse_args()
    sources, lineages, changes = functions(arguments.npm, arguments.offline)
    forms, namesakes = defaultdict(list), defaultdict(list)
    for number, own in enumerate(lineages):
        for lineage in own:
            forms[lineage].append(number)
            namesakes[bare(lineage[1])].append(number)
    print(f"{len(changes):,} changes among {len(sources):,} functions\n")
    print_header("Encoder", "Another form is nearest", "Misses", "With namesakes taken out", "Misses")
    for name in arguments.encoders:
        embed = embedder(name, sources)
        haystack = embed(sources)
        strict = lenient = 0
        for first in range(0, len(changes), 512):
            batch = changes[first : first + 512]
            for (_, new), scores in zip(
                batch, cosines(embed([sources[new] for _, new in batch]), haystack), strict=True
            ):
                scores[new] = -1
                kin = [number for lineage in lineages[new] for number in forms[lineage]]
                to_kin = scores[kin].max()
                scores[kin] = -1
                strict += to_kin >= scores.max()
                scores[[number for _, own in lineages[new] if own for number in namesakes[bare(own)]]] = -1
                lenient += to_kin >= scores.max()
        total = len(changes)
        print_row(name, np.float64(strict / total), total - strict, np.float64(lenient / total), total - lenient)


if __name__ == "__main__":
    main()
