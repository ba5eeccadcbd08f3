"""Writes the commented definitions of the training corpora as Solidity files, without the benchmarks' answers.

    python -m benchmarks.comment_corpus DATA_FOLDER CORPUS_FOLDER

The shipped writer is trained on this corpus, and `benchmarks.comments` indexes it. A summary is kept with up to
four forms of code, of which training takes the first. A definition is dropped if its code, or any sentence or line of
its comment, is that of a benchmark row.
"""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from benchmarks.comment_score import BENCHMARKS, Scorer, benchmark_rows, code_key, comment_key, paper_code
from solkin.inputs.sources import Source
from solkin.inputs.workspace import Workspace
from solkin.solidity.code import Code
from solkin.solidity.definitions import Unit
from solkin.solidity.natspec import comment_of, tags, with_gaps
from solkin.writing.comments import read_comment

CORPORA = ("train/ethereum-2019", "test/ethereum-2019", "train/chains-2023")
DEFINITIONS_IN_A_FILE = 200
FORMS_OF_CODE = 4

Row = tuple[str | None, str, str | None, bytes, bytes]
"""Contract, kind, name, comment and code."""


def commented(source: Source, unit: Unit) -> list[Row]:
    comments = ((item, comment_of(source.data, item, gap)) for item, gap in with_gaps(unit))
    return [(item.contract, item.kind, item.code.name, text, item.code.text) for item, text in comments if text]


def sentences(comment: bytes) -> set[str]:
    """Whatever another extraction might have taken for the summary."""
    described = [tag for tag in tags(comment) if tag.name != "param"]
    texts = [text for tag in described for text in (tag.text, tag.lines[0])]
    return {*texts, *(re.split(r"[.!?](?:\s|$)", text)[0] for text in texts)}


def write_corpus(rows: Iterable[Row], data: Path, folder: Path) -> Counter[str]:
    scorer = Scorer(data)
    answers = [row for name in BENCHMARKS for row in benchmark_rows(data, name)]
    leaked_code = {code_key(form) for row in answers for form in (row["code"], paper_code(row["source"]))}
    leaked_comments = {comment_key(row["reference"]) for row in answers}
    counts: Counter[str] = Counter()
    seen: set[int] = set()
    first: dict[str, str] = {}
    forms: dict[str, set[str]] = defaultdict(set)
    kept: list[bytes] = []
    for contract, kind, name, text, code in rows:
        if (digest := hash((text, code))) in seen:
            continue
        seen.add(digest)
        comment = read_comment(text, Code(code, kind, name))
        if not comment:
            counts["no prose"] += 1
            continue
        key = comment_key(scorer.paper_comment(comment.summary))
        is_full = first.get(key, comment.summary) != comment.summary or len(forms[key]) == FORMS_OF_CODE
        if is_full or (form := code_key(paper_code(code.decode("utf-8", "replace")))) in forms[key]:
            counts["repeated"] += 1
        elif (
            key in leaked_comments
            or form in leaked_code
            or any(comment_key(scorer.paper_comment(sentence)) in leaked_comments for sentence in sentences(text))
        ):
            counts["leaked"] += 1
        else:
            first[key] = comment.summary
            forms[key].add(form)
            kept.append(b"contract %s {\n%s\n%s\n}\n" % ((contract or "Free").encode("latin-1"), text, code))
    folder.mkdir(parents=True, exist_ok=True)
    for start in range(0, len(kept), DEFINITIONS_IN_A_FILE):
        (folder / f"{start:06}.sol").write_bytes(b"".join(kept[start : start + DEFINITIONS_IN_A_FILE]))
    return counts + Counter(kept=len(kept), summaries=len(first))


def main(data: Path, folder: Path) -> None:
    reads = Workspace([data / corpus for corpus in CORPORA], follow_imports=False).map(commented)
    print(dict(write_corpus((row for read in reads for row in read.result or ()), data, folder)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
