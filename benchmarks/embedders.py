"""The encoders and the TF-IDF baseline as functions from sources to unit vectors, and Markdown tables."""

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfVectorizer

import solkin
from benchmarks.similarity_score import Embed
from solkin.solidity.tokens import tokenize

TFIDF = "tfidf"


def embedder(name: str, sources: list[str]) -> Embed:
    """Embeds `sources` once, and then looks any of them up. TF-IDF takes its frequencies from them."""
    rows = {source: row for row, source in enumerate(dict.fromkeys(sources))}
    if name == TFIDF:
        vectorizer = TfidfVectorizer(
            tokenizer=lambda source: tokenize(source.encode()),
            token_pattern=None,
            lowercase=False,
            ngram_range=(1, 2),
            sublinear_tf=True,
            dtype=np.float32,
        )
        vectors = csr_array(vectorizer.fit_transform(rows))
    else:
        vectors = solkin.embed(rows, name)
    return lambda wanted: vectors[[rows[source] for source in wanted]]


def cosines(first, second) -> np.ndarray:
    products = first @ second.T
    return products if isinstance(products, np.ndarray) else products.toarray()


def precision_recall_f1(found: np.ndarray, truth: np.ndarray) -> list[float]:
    hits = (found & truth).sum()
    return [hits / max(found.sum(), 1), hits / truth.sum(), 2 * hits / (found.sum() + truth.sum())]


def print_row(*cells: object) -> None:
    shown = (f"{cell:.3f}" if isinstance(cell, float | np.floating) else str(cell) for cell in cells)
    print(f"| {' | '.join(shown)} |", flush=True)


def print_header(*titles: str) -> None:
    print_row(*titles)
    print("|---" * len(titles) + "|")
