"""Runs `solkin doc` with its defaults on held-out modern contracts: its coverage, and 100 comments to label.

    python -m benchmarks.comment_sample DATA_FOLDER [SEED]

Each file is a run of its own, as for a user. A definition that recurs among the files can be drawn only once.
"""

import os
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

from solkin.writing.documenting import plan
from solkin.writing.survey import DEFAULT_VISIBILITY, survey

FILES, LABELLED = 20, 100


def main(data: Path, seed: int) -> None:
    chance = random.Random(seed)
    files = chance.sample(sorted((data / "test" / "chains-2023").rglob("*.sol")), FILES)
    decisions = [decision for file in files for decision in plan(survey([file]), DEFAULT_VISIBILITY).decisions]
    for name, kinds in (("public functions", {"function"}), ("all kinds", None)):
        counts = Counter(decision.action for decision in decisions if not kinds or decision.definition.kind in kinds)
        print(f"{name}: {dict(counts)}; written for {counts['written'] / (counts['written'] + counts['refused']):.1%}")
    functions = [d for d in decisions if d.action == "written" and d.definition.kind == "function"]
    print("the origins of their first sentences:", dict(Counter(d.sentences[0].sentence.origin for d in functions)))
    distinct = {d.definition.code.exact: d for d in decisions if d.action == "written"}
    for number, decision in enumerate(chance.sample(list(distinct.values()), LABELLED), 1):
        definition = decision.definition
        print(f"\n#{number} {Path(decision.file.source.name).name}:{definition.line} {definition.contract}")
        print(" ".join(decision.insertion.text.decode().split()))
        print(" ".join(definition.code.text.decode("latin-1").split()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["SOLKIN_HOME"] = home  # no fetched libraries
        main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 0)
