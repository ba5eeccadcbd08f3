"""`solkin.describe`: one sentence for each function."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from solkin.errors import SolkinError
from solkin.parallel import collector_paused
from solkin.solidity.code import Code
from solkin.solidity.definitions import read_unit
from solkin.solidity.signatures import SIGNED_KINDS
from solkin.solidity.tokens import NAME_START, tokenize
from solkin.writing.authors import Sentence
from solkin.writing.comments import capitalised, split_name
from solkin.writing.evidence import Evidence
from solkin.writing.folder import encoder_spec
from solkin.writing.guards import Guard
from solkin.writing.relatives import open_relatives
from solkin.writing.retrieval import Neighbour
from solkin.writing.scope import Scope
from solkin.writing.writer import Writer, load_writer

_BATCH = 500


def describe(
    sources: Iterable[str], index: str | os.PathLike[str] | None = None, writer: str | Path | None = None
) -> list[str]:
    """One sentence for each source, which is the text of a function, modifier, constructor, event or error.

    `index` is the folder of an index to retrieve comments from, and `writer` that of a model of your own. Every source
    gets an answer: where no sentence passes the guards, it is the words of the definition's name.
    """
    if isinstance(sources, str | bytes):
        raise TypeError("describe takes a list of sources; put a single one in a list")
    texts = list(sources)
    distinct = list(dict.fromkeys(texts))
    model = load_writer(writer)
    sentences: list[str] = []
    with open_relatives(model.card, model.tables, encoder_spec(model.folder, model.card), index) as relatives:
        retriever = relatives.retriever()
        for start in range(0, len(distinct), _BATCH):
            with collector_paused():
                codes = [code_in(source) for source in distinct[start : start + _BATCH]]
                sentences += describe_with(model, codes, retriever.neighbours(codes))
    sentence_of = dict(zip(distinct, sentences, strict=True))
    return [sentence_of[text] for text in texts]


def describe_with(writer: Writer, codes: Sequence[Code], neighbours: Sequence[list[Neighbour]]) -> list[str]:
    """One sentence for each definition, given its neighbours."""
    sentences = []
    for code, near, found in zip(codes, neighbours, writer.summaries(codes, neighbours), strict=True):
        guard = Guard(Evidence(code, Scope()), near, strict=False, is_common=writer.is_common)
        best = writer.description(found, guard)
        from_name = " ".join(split_name(code.name or "")) or code.kind
        sentences.append(capitalised(best.text if isinstance(best, Sentence) else from_name))
    return sentences


def code_in(source: str) -> Code:
    """The first definition with a signature. A damaged snippet is taken for one, as far as it can be read."""
    text = source.encode("utf-8", "replace")
    try:
        unit = read_unit(text)
    except SolkinError as error:
        raise SolkinError(f"a source that starts {source[:40]!r}: {error}") from None
    found = next((item.code for item in unit.walk() if item.kind in SIGNED_KINDS), None)
    if found and not unit.damage:
        return found
    kind, name, *_ = *tokenize(text), "", ""
    if kind not in SIGNED_KINDS:
        return found or Code(text, "function", None)
    return Code(text, kind, name if name[:1] in NAME_START else None)
