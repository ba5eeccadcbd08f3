"""A generated sentence for each function that a scan leaves to review, under the guards of `solkin doc`."""

from collections.abc import Callable, Iterable
from functools import cache

from solkin.analysis.results import Report
from solkin.inputs.workspace import Paths
from solkin.writing.authors import Task
from solkin.writing.evidence import Evidence, Scope
from solkin.writing.examples import examples_in
from solkin.writing.folder import encoder_spec
from solkin.writing.guards import Guard
from solkin.writing.hierarchy import Hierarchy
from solkin.writing.relatives import open_relatives
from solkin.writing.survey import survey
from solkin.writing.writer import load_writer

_BATCH = 256


def summarise(
    report: Report, paths: Paths, include: Iterable[str], exclude: Iterable[str], progress: Callable[[int, int], None]
) -> dict[tuple[str, int], str]:
    """The sentences by file and line. A function for which none passes the guards has none."""
    unknown = {(d.file, d.line, d.name) for d in report.definitions if not d.origin}
    files = survey(paths, include, exclude).files
    wanted = [
        (file.source.name, d)
        for file in files
        for d in file.unit.walk()
        if d.has_body and (file.source.name, d.line, d.name) in unknown
    ]
    writer, hierarchy, scope = load_writer(None), Hierarchy(files), cache(Scope)
    sentences = {}
    with open_relatives(writer.card, writer.tables, encoder_spec(writer.folder, writer.card), None) as relatives:
        retriever = relatives.retriever([e for file in files for e in examples_in(file.source, file.unit)])
        for start in range(0, len(wanted), _BATCH):
            progress(start, len(wanted))
            batch = wanted[start : start + _BATCH]
            tasks = []
            for (_, d), found in zip(batch, retriever.neighbours([d.code for _, d in batch]), strict=True):
                # Its own NatSpec is the author's claim, which is what the auditor is here to check.
                near = [neighbour for neighbour in found if neighbour[0].code.exact != d.code.exact]
                evidence = Evidence(d.code, scope(tuple(hierarchy.lineage(d))))
                tasks.append(Task(d.code, near, Guard(evidence, near, strict=True), []))
            for (name, d), answer in zip(batch, writer.answer(tasks), strict=True):
                if answer.summary:
                    sentences[name, d.line] = answer.summary.text
    return sentences
