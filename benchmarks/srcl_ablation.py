"""The SRCL paper's ablation table, from short runs of its configuration. Finished runs are not trained again.

python -m benchmarks.srcl_ablation DATA RUNS_FOLDER [--minutes 5] [--pairs 4000] [--parts PART...]
"""

import argparse
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import precision_recall_curve

from benchmarks.embedders import embedder, precision_recall_f1, print_header, print_row
from benchmarks.similarity_score import rows
from solkin.models.folder import CARD, read_card
from solkin.models.settings import OPERATIONS, PRESETS, TASKS
from solkin.training.encoder import Run, train_encoder

PAPER_THRESHOLD = 0.9
PARTS = ("nothing", *TASKS, *OPERATIONS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("runs", type=Path)
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--pairs", type=int, default=4000, help="how many of the 4,000 `paper` pairs to score")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="which rows to make")
    arguments = parser.parse_args()
    corpus = [arguments.data / "train/ethereum-2019", arguments.data / "train/chains-2023"]
    pairs = [pair for pair in rows(arguments.data / "test/clone-pairs.jsonl") if pair["kind"] == "paper"]
    pairs = random.Random(0).sample(pairs, arguments.pairs)
    first, second, truth = ([pair[field] for pair in pairs] for field in ("a", "b", "clone"))
    print_header("Switched off", "Steps", "F1 at 0.90", "F1 at the best threshold")
    for part in arguments.parts:
        folder = arguments.runs / part
        if not (folder / CARD).exists():
            without = () if part == "nothing" else (part,)
            settings = replace(
                PRESETS["paper"], epochs=None, minutes=arguments.minutes, without=without, validation_size=20
            )
            resume = (folder / "training").exists()
            train_encoder(Run(corpus, folder, arguments.runs / "corpus", resume), settings)
        embed = embedder(str(folder), first + second)
        similarity = (embed(first) * embed(second)).sum(axis=1)
        precision, recall, _ = precision_recall_curve(truth, similarity)
        fixed = precision_recall_f1(similarity >= PAPER_THRESHOLD, np.array(truth))[2]
        best = (2 * precision * recall / (precision + recall + 1e-12)).max()
        print_row(part, read_card(folder).training["steps"], fixed, best)


if __name__ == "__main__":
    main()
