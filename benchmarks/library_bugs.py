"""Library bugs on vulnerable and fixed releases: python -m benchmarks.library_bugs FOLDER

FOLDER keeps the npm tarballs. Every distinct file that holds a catalogued function, in any release, is scanned
unchanged, with every identifier renamed, with statements added to each function, and with both.
"""

import argparse
import random
import tempfile
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import solkin
from benchmarks import edits
from scripts.bug_patterns import catalogue, definitions_of, is_among, releases_of
from scripts.npm_libraries import Release, listed_releases
from solkin.atlas.releases import version_key
from solkin.solidity.definitions import read_unit

CLEAN = ("@openzeppelin/contracts", "solady", "@uniswap/v4-core")


def with_statements(text: bytes, chance: random.Random) -> bytes:
    for _ in range(2):
        for function in reversed([d for d in read_unit(text).walk() if d.has_body]):
            text = edits.add_statement(text, function, chance) or text
    return text


def _is_judged_alone(entry: dict) -> bool:
    """A token is known by the names of its functions and by its bases, and a renamed file alone has neither."""
    return all("token" not in rule.get("conditions", ()) for rule in entry["pattern"])


def labelled_files(releases: list[Release]) -> dict[bytes, tuple[str, set[str]]]:
    """Each distinct file of a stable release, with a label and the bugs whose ranges name its release."""
    files: dict[bytes, tuple[str, set[str]]] = {}
    stripped = cache(edits.without_comments)
    for entry in filter(_is_judged_alone, catalogue()):
        for release in (release for release in releases_of(entry, releases) if "-" not in release.version):
            for rule in entry["pattern"]:
                needs_company = any(text.startswith("alongside:") for text in rule.get("conditions", ()))
                for path in {path for name in rule["functions"] for path, _ in definitions_of(name, release)}:
                    _, bugs = files.setdefault(stripped(release.sources()[path]), (f"{release.spec} {path}", set()))
                    if is_among(release, rule["affected"]) and not needs_company:
                        bugs.add(entry["id"])
    return files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--offline", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true", help="list the misses")
    arguments = parser.parse_args()
    releases = listed_releases(arguments.folder, arguments.offline)
    files = labelled_files(releases)
    catalogued = {entry["id"] for entry in catalogue() if _is_judged_alone(entry)}
    chance = random.Random(arguments.seed)
    variants = {
        "unchanged": lambda text: text,
        "renamed": edits.renamed,
        "statements added": lambda text: with_statements(text, chance),
        "both": lambda text: edits.renamed(with_statements(text, chance)),
    }
    print(f"{len(files)} files, {sum(not bugs for _, bugs in files.values())} of them with no bug")
    for name, variant in variants.items():
        found = _scan({f"{number}.sol": variant(text) for number, text in enumerate(files)})
        tally: Counter[str] = Counter()
        for number, (label, bugs) in enumerate(files.values()):
            said = {bug for bug, _ in found[f"{number}.sol"]} & catalogued
            tally.update(right=len(said & bugs), missed=len(bugs - said), wrong=len(said - bugs))
            if arguments.verbose and said != bugs:
                print(" ", name, label, "missed", bugs - said, "wrong", said - bugs)
        recall, precision = (tally["right"] / (tally["right"] + tally[other]) for other in ("missed", "wrong"))
        print(f"{name}: recall {recall:.1%}, precision {precision:.1%}  {dict(tally)}")
    for package in CLEAN:
        stable = (release for release in releases if release.package == package and "-" not in release.version)
        newest = max(stable, key=lambda release: version_key(release.version))
        print(f"{newest.spec}: {dict(_scan(newest.sources())) or 'no findings'}")


def _scan(files: dict[str, bytes]) -> dict[str, set[tuple[str, str]]]:
    found = defaultdict(set)
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(text)
        for finding in solkin.scan(folder).findings:
            found[Path(finding.file).relative_to(folder).as_posix()].add((finding.id, finding.severity))
    return found


if __name__ == "__main__":
    main()
