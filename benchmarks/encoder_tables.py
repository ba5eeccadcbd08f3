"""The SRCL paper's three result tables, for any encoders beside TF-IDF.

python -m benchmarks.encoder_tables DATA clones|clusters|bugs [--encoders tfidf default srcl FOLDER] [--npm FOLDER]
"""

import argparse
import json
import random
from pathlib import Path

import numpy as np

from benchmarks.embedders import TFIDF, cosines, embedder, precision_recall_f1, print_header, print_row
from benchmarks.similarity_score import Embed, clone_f1, cluster_ari, rows
from scripts.npm_libraries import listed_releases
from solkin.analysis.clones.files import group_similarity
from solkin.models.nodes import starts_of
from solkin.solidity.code import CONTRACT_KINDS
from solkin.solidity.definitions import read_unit

PAPER_THRESHOLD = 0.95
BUG_KINDS = ("A2", "A6", "A10", "A16", "B1", "B4", "B5", "B7")


def at_threshold(embed: Embed, pairs: list[dict], threshold: float) -> list[float]:
    similarity = (embed([pair["a"] for pair in pairs]) * embed([pair["b"] for pair in pairs])).sum(axis=1)
    return precision_recall_f1(similarity >= threshold, np.array([pair["clone"] for pair in pairs]))


def clones(arguments: argparse.Namespace) -> None:
    file = arguments.data / "test/clone-pairs.jsonl"
    pairs = rows(file)
    print_header("Encoder", "Precision at 0.95", "Recall", "F1", "Best threshold", "paper F1", "edited", "renamed")
    for name in arguments.encoders:
        embed = embedder(name, [pair[side] for pair in pairs for side in "ab"])
        fixed = at_threshold(embed, [pair for pair in pairs if pair["kind"] == "paper"], PAPER_THRESHOLD)
        print_row(name, *fixed, *clone_f1(embed, file).values())


def clusters(arguments: argparse.Namespace) -> None:
    file = arguments.data / "test/clusters.jsonl"
    print_header("Encoder", "ARI")
    for name in arguments.encoders:
        print_row(name, cluster_ari(embedder(name, [row["source"] for row in rows(file)]), file))


def contracts_of(text: bytes) -> list[str]:
    tops = [top for top in read_unit(text).definitions if top.kind in CONTRACT_KINDS]
    return [text[top.start : top.end].decode("utf-8", "replace") for top in tops]


def file_similarities(embed: Embed, queries: list[list[str]], known: list[list[str]]) -> np.ndarray:
    distinct = {source: row for row, source in enumerate({source: 0 for file in known for source in file})}
    vectors, members = embed(list(distinct)), np.array([distinct[source] for file in known for source in file])
    starts = starts_of([len(file) for file in known])
    return np.array([group_similarity(cosines(embed(file), vectors), members, starts) for file in queries])


def bugs(arguments: argparse.Namespace) -> None:
    """The paper's protocol: half of each kind's files are known, and the rest are mixed with OpenZeppelin's.

    Telling a token from a library file is easy, so the last column is a harder test, among buggy tokens only: each
    test file is given the kinds of its most similar training file.
    """

    def labelled(part: str) -> tuple[list[list[str]], np.ndarray]:
        listed = rows(arguments.data / part / "erc20-bugs.jsonl")
        files = [contracts_of((arguments.data / part / row["file"]).read_bytes()) for row in listed]
        kinds = np.array([[kind in row["bugs"] for kind in BUG_KINDS] for row in listed])
        return [file for file in files if file], kinds[[bool(file) for file in files]]

    (train, train_kinds), (test, test_kinds) = labelled("train"), labelled("test")
    releases = [r for r in listed_releases(arguments.npm, arguments.offline) if r.package.endswith("zeppelin-solidity")]
    texts = sorted({text for r in releases if r.version < "3" for text in r.sources().values()})
    clean = [file for text in random.Random(0).sample(texts, len(test) // 2) if (file := contracts_of(text))]
    print(f"Test files of each kind: {json.dumps(dict(zip(BUG_KINDS, test_kinds.sum(0).tolist(), strict=True)))}\n")
    print_header("Encoder", "Precision at 0.95", "Recall", "F1", "F1 among buggy tokens")
    for name in arguments.encoders:
        embed = embedder(name, [source for file in train + test + clean for source in file])
        to_test = file_similarities(embed, test + clean, test)
        by_kind = []
        for has_kind in test_kinds.T:
            known, hidden = np.flatnonzero(has_kind)[::2], np.flatnonzero(has_kind)[1::2]
            asked = np.concatenate([hidden, len(test) + np.arange(len(hidden))])
            by_kind.append(precision_recall_f1(to_test[asked][:, known].max(1) >= PAPER_THRESHOLD, asked < len(test)))
        guessed = train_kinds[file_similarities(embed, test, train).argmax(1)]
        harder = np.mean([precision_recall_f1(*kind)[2] for kind in zip(guessed.T, test_kinds.T, strict=True)])
        print_row(name, *np.mean(by_kind, axis=0), harder)


def main() -> None:
    tables = {"clones": clones, "clusters": clusters, "bugs": bugs}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--encoders", nargs="+", default=[TFIDF, "default", "srcl"])
    parser.add_argument("--npm", type=Path, default=Path(".cache/releases"), help="where library releases are kept")
    parser.add_argument("--offline", action="store_true", help="use only the releases that are there")
    arguments = parser.parse_args()
    tables[arguments.table](arguments)


if __name__ == "__main__":
    main()
