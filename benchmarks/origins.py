"""Origins on library files: python -m benchmarks.origins FOLDER

FOLDER keeps the npm tarballs. Files are drawn from all releases, stripped of comments, and scanned each by itself.
"""

import argparse
import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import solkin
from benchmarks import edits
from scripts.npm_libraries import Release, listed_releases
from solkin.analysis.results import Origin
from solkin.atlas.store import shipped_atlas
from solkin.solidity.code import Code
from solkin.solidity.definitions import read_unit

MAIN = ("@openzeppelin/contracts", "@openzeppelin/contracts-upgradeable", "solmate", "erc721a")


@dataclass
class Case:
    test: str
    release: Release
    path: str
    text: bytes
    expected: dict[int, Code]
    """The original of the function on each line that is judged."""


def cases(release: Release, path: str, chance: random.Random) -> Iterator[Case]:
    text = edits.without_comments(release.sources()[path])
    functions = [d for d in read_unit(text).walk() if d.has_body]
    long = {d.line: d.code for d in functions if d.code.is_substantial}
    yield Case("unchanged", release, path, text, long)
    yield Case("renamed", release, path, edits.renamed(text), long)
    for edit in (edits.delete_check, *edits.PLANTED):
        pool = [d for d in functions if edit in edits.PLANTED or d.line in long]
        attempts = ((d, edit(text, d, chance)) for d in chance.sample(pool, len(pool)))
        function, edited = next(((d, edited) for d, edited in attempts if edited), (None, None))
        if function and edited:
            test = "check deleted" if edit is edits.delete_check else "planted"
            yield Case(test, release, path, edited, {function.line: function.code})
            alone = b"contract Own {\n%s\n}" % edited.splitlines()[function.line - 1]
            if edit is edits.delete_check and any(d.code.is_substantial for d in read_unit(alone).walk()):
                yield Case("check deleted, function pasted alone", release, path, alone, {2: function.code})
            yield Case(f"{test}, and renamed", release, path, edits.renamed(edited), {function.line: function.code})


def outcome(case: Case, original: Code, origin: Origin | None) -> str:
    if case.test.startswith("planted"):
        return "passed as unchanged" if origin and origin.match != "modified" else "right"
    if not origin:
        return "no origin"
    if case.test.startswith("check"):
        return "right" if any(change.kind == "check-removed" for change in origin.changes) else "not named"
    if origin.match == "modified" or (case.test == "unchanged" and origin.match != "exact"):
        return f"called {origin.match}"
    if origin.package == case.release.library:
        return "right" if case.release.version in origin.versions else "other release"
    # Code that an earlier library holds too is rightly credited to it; once renamed, so is code of the same shape.
    ranks = {library.name: library.rank for library in shipped_atlas().libraries}
    is_earlier = ranks[origin.package] < ranks[case.release.library]
    holders = {library.name for form in shipped_atlas().with_shape(original.shape) for library in form.releases}
    return "first publisher" if is_earlier and origin.package in holders else "other package"


def measure(releases: list[Release], files: int, seed: int, verbose: bool) -> dict[str, Counter[str]]:
    chance = random.Random(seed)
    # Each distinct file counts once, for a random one of the releases that hold it.
    shuffled = chance.sample(releases, len(releases))
    distinct = {text: (release, path) for release in shuffled for path, text in release.sources().items()}
    drawn = chance.sample(list(distinct.values()), min(files, len(distinct)))
    planned = [case for release, path in drawn for case in cases(release, path, chance) if case.expected]
    with tempfile.TemporaryDirectory() as folder:
        for number, case in enumerate(planned):
            Path(folder, f"{number}.sol").write_bytes(case.text)
        origins = {(int(Path(d.file).stem), d.line): d.origin for d in solkin.scan(folder).definitions}
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for number, case in enumerate(planned):
        for line, original in case.expected.items():
            origin = origins.get((number, line))
            result = outcome(case, original, origin)
            tallies[case.test][result] += 1
            if verbose and result not in ("right", "first publisher"):
                said = origin and (origin.package, origin.contract, origin.name, origin.changes[:2])
                print(case.test, "|", result, "|", case.release.spec, case.path, original.name, said)
                if case.test.startswith("planted"):
                    print("   ", case.text.splitlines()[line - 1].decode(), "\n   ", original.text.decode())
    return tallies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--offline", action="store_true")
    parser.add_argument("--files", type=int, default=600, help="for each group of libraries")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true", help="list the misses")
    arguments = parser.parse_args()
    groups = defaultdict(list)
    for release in listed_releases(arguments.folder, arguments.offline):
        is_main = release.library in MAIN
        groups[
            "OpenZeppelin, solmate, ERC721A" if is_main else "solady" if release.library == "solady" else "the rest"
        ].append(release)
    for group, releases in groups.items():
        files = arguments.files // 4 if group == "solady" else arguments.files  # its files are much longer
        for test, tally in sorted(measure(releases, files, arguments.seed, arguments.verbose).items()):
            right = tally["right"] + tally["first publisher"]
            print(f"{group}: {test}: {right / tally.total():.1%} of {tally.total()}  {dict(tally)}")


if __name__ == "__main__":
    main()
