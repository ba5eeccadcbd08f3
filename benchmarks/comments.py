"""The writer on both comment benchmarks, and CCGRA's comparisons of retrieval methods on every fourth row.

    python -m benchmarks.comments DATA_FOLDER WORK_FOLDER [--comparisons]

WORK_FOLDER keeps the corpus without the benchmarks' answers, and its index, for the next run.
"""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from math import exp, log
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

import solkin
from benchmarks import comment_corpus
from benchmarks.comment_score import BENCHMARKS, Scorer, benchmark_rows, paper_code
from solkin.index import Index, build_index
from solkin.writing.comments import capitalised
from solkin.writing.describing import code_in, describe_with
from solkin.writing.embedders import load_embedder
from solkin.writing.examples import Example, syntax_bytes
from solkin.writing.retrieval import Neighbour, Retriever
from solkin.writing.shelves import Library
from solkin.writing.writer import load_writer

BM25_K1, BM25_B = 1.2, 0.75
NNGEN_CANDIDATES = 5
COMPARED_EVERY = 4


def prepared_index(data: Path, work: Path) -> Path:
    os.environ["SOLKIN_HOME"] = str(work / "home")  # fetched libraries hold some of the answers
    if not (work / "corpus").exists():
        comment_corpus.main(data, work / "corpus")
    build_index([] if (work / "index").exists() else work / "corpus", work / "index")
    return work / "index"


def best_rows(queries, documents, count: int) -> Iterator[np.ndarray]:
    for start in range(0, queries.shape[0], 100):
        for scores in (documents @ queries[start : start + 100].toarray().T).T:
            yield np.argpartition(-scores, count)[:count]


def bm25(queries, counts) -> list[int]:
    counts.sort_indices()  # summing would do so later, and the copy must be in the same order
    weights = counts.copy()
    lengths = np.repeat(np.asarray(counts.sum(axis=1)).ravel(), np.diff(counts.indptr))
    frequency = np.bincount(counts.indices, minlength=counts.shape[1])
    rarity = np.log(1 + (counts.shape[0] - frequency + 0.5) / (frequency + 0.5))
    damping = BM25_K1 * (1 - BM25_B + BM25_B * lengths * counts.shape[0] / counts.sum())
    weights.data = (rarity[counts.indices] * counts.data * (BM25_K1 + 1) / (counts.data + damping)).astype(np.float32)
    return [rows[0] for rows in best_rows(queries.sign(), weights, 1)]


def sentence_bleu(guess: list[str], truth: list[str]) -> float:
    total = 0.0
    for n in range(1, 5):
        said, wanted = (Counter(zip(*(words[i:] for i in range(n)), strict=False)) for words in (guess, truth))
        total += log(((said & wanted).total() + 1) / (said.total() + 1)) / 4
    return exp(total + min(0, 1 - len(truth) / max(len(guess), 1)))


def nngen(queries, counts, query_texts: list[str], texts: list[str]) -> list[int]:
    """The nearest bags of words, and of those the one whose code has the highest BLEU."""
    nearest = best_rows(normalize(queries), normalize(counts), NNGEN_CANDIDATES)
    return [
        max(rows, key=lambda row: sentence_bleu(texts[row].split(), query.split()))
        for query, rows in zip(query_texts, nearest, strict=True)
    ]


def comparisons(sources: list[str], index: Path) -> Iterator[tuple[str, list[str]]]:
    writer = load_writer()
    codes = [code_in(source) for source in sources]
    with Index(index) as opened:
        shelf = opened.shelf()
        library = Library([shelf], writer.tables.weights)
        texts = [paper_code(library[row].code.text.decode("latin-1")) for row in range(len(library))]
        query_texts = [paper_code(source) for source in sources]
        bags = CountVectorizer(analyzer=str.split, dtype=np.float32)
        counts, queries = bags.fit_transform(texts), bags.transform(query_texts)
        paper, ours = (
            Retriever(library, writer.tables.weights, load_embedder(opened.encoder), ranker)
            for ranker in (None, writer.tables.ranker)
        )
        found: dict[str, list[Example]] = {
            "BM25": [library[row] for row in bm25(queries, counts)],
            "NNGen": [library[row] for row in nngen(queries, counts, query_texts, texts)],
            "CCGIR": [near[0].example for near in paper.neighbours(codes)],
        }
        neighbours = ours.neighbours(codes)
    yield "solkin's retrieval alone", [near[0].example.comment.summary for near in neighbours]
    yield "writer with solkin's retrieval", describe_with(writer, codes, neighbours)
    unguarded = (each.texts[writer.scores(each).argmax()] for each in writer.summaries(codes, neighbours))
    yield "the same without the guards", list(map(capitalised, unguarded))
    yield "writer without examples", describe_with(writer, codes, [[]] * len(codes))
    for name, examples in found.items():
        yield f"{name} alone", [example.comment.summary for example in examples]
        # The writer is told how well an example fits, so the ranker rates the one that the method chose.
        features = (ours.features(c, syntax_bytes(c.sequence()), [e]) for c, e in zip(codes, examples, strict=True))
        fits = [float(writer.tables.ranker(rows)[0]) for rows in features]
        yield f"writer with {name}", describe_with(writer, codes, [[near] for near in map(Neighbour, examples, fits)])


def main(data: Path, work: Path, compare: bool) -> None:
    index, scorer = prepared_index(data, work), Scorer(data)
    for benchmark in BENCHMARKS[:1] if compare else BENCHMARKS:
        rows = benchmark_rows(data, benchmark)[:: COMPARED_EVERY if compare else 1]
        sources = [row["source"] for row in rows]
        ways = (("with the index", index), ("alone", None))
        own = ((f"writer {name}", solkin.describe(sources, folder)) for name, folder in ways)
        for name, sentences in comparisons(sources, index) if compare else own:
            (work / f"{benchmark} {name}.txt").write_text("".join(f"{sentence}\n" for sentence in sentences))
            scores = scorer.score(sentences, [row["reference"] for row in rows], meteor=not compare)
            print(benchmark, name, scores, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), "--comparisons" in sys.argv)
