"""Who else has this code: the nearest functions, contracts or files in an index, and how each differs."""

import os
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from solkin.analysis.changes import Change, in_order
from solkin.analysis.clones.differences import differences, member_changes
from solkin.analysis.clones.profiles import Piece
from solkin.analysis.queries import Query, queries_in, split_query
from solkin.analysis.results import ScannedFile
from solkin.errors import SolkinError
from solkin.index import Index
from solkin.index.contents import Contents
from solkin.index.features import embed_groups, is_text_model
from solkin.index.places import count_places, file_key, places_of
from solkin.index.schema import Level
from solkin.index.store import ids_of
from solkin.inputs.workspace import Workspace
from solkin.models import load_encoder
from solkin.models.embedding import file_vector
from solkin.parallel import Progress
from solkin.solidity.definitions import Group, Place

TOP = 10


@dataclass
class Location:
    file: str
    contract: str | None
    name: str | None
    line: int
    end_line: int


@dataclass
class Hit:
    """One text, comments and layout aside."""

    similarity: float
    match: Literal["exact", "renamed", "near", "distant"]
    """`distant` is below the similarity at which the encoder tells copies from strangers."""
    copies: int
    changes: tuple[Change, ...]
    """From the query to the hit, with the lines of its first place."""
    places: list[Location]


@dataclass
class Answer:
    query: Location
    kind: str
    hits: list[Hit]
    """The nearest first."""


@dataclass
class SearchReport:
    encoder: str | None
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    files: list[ScannedFile] = field(default_factory=list)
    """Those of the query."""
    results: list[Answer] = field(default_factory=list)
    schema: int = 1


def search(
    query: str | os.PathLike[str],
    index: str | os.PathLike[str] | Index,
    *,
    level: Literal["function", "contract", "file"] | None = None,
    top: int | None = None,
    threshold: float | None = None,
    exact: bool = False,
    places: int | None = None,
    progress: Progress = lambda done, total: None,
) -> SearchReport:
    """The code in `index` that is nearest to `query`, which is `FILE`, `FILE:Contract` or `FILE:Contract.function`.

    With a lower `level` than the query's, each function or contract in it is searched for. There are `top` hits for
    each: by default 10, or with a `threshold` all that are that similar. `exact` compares with every vector, as a
    threshold without `top` always does. `places` limits how many of a hit's copies are listed.

    For many searches, pass one `Index(folder, renew=True)`.
    """
    file, name = split_query(query)
    if file.is_dir():
        raise SolkinError(f"{file} is a folder; `solkin clones {file} --index DIR` compares all of it with an index")
    with nullcontext(index) if isinstance(index, Index) else Index(index, True, progress) as opened:
        opened.require_current()
        workspace = Workspace(file, follow_imports=False)
        reads = list(workspace.map(lambda _, unit: unit, 1))
        queries = queries_in({read.source.name: read.result for read in reads if read.result}, name, level)
        files = [ScannedFile(read.source.name, read.status, read.message, read.source.container) for read in reads]
        report = SearchReport(opened.identity, workspace.errors, [*opened.notes, *opened.incompleteness()], files)
        searcher = _Searcher(opened, top or (TOP if threshold is None else None), threshold, exact, places)
        report.results = searcher.answers(queries, progress)
    return report


class _Searcher:
    def __init__(self, index: Index, top: int | None, threshold: float | None, exact: bool, places: int | None) -> None:
        self._index, self._contents = index, Contents(index.connection)
        self._top, self._exact, self._places = top, exact, places
        # Stored vectors are rounded, which must not put a copy below a threshold of 1.
        self._floor = -1 if threshold is None else threshold - 1e-4
        self._calibrated = {} if is_text_model(index.encoder) else load_encoder(index.encoder).thresholds

    def answers(self, queries: list[Query], progress: Progress) -> list[Answer]:
        answers: dict[int, Answer] = {}
        for level in dict.fromkeys(query.level for query in queries):
            own = {number: query for number, query in enumerate(queries) if query.level == level}
            vectors, nearest = np.stack(list(map(self._vector, own.values()))), self._index.nearest(level)
            if self._top and not self._exact:
                scored = nearest.roughly(vectors, self._top)
            else:
                scored = nearest.exactly(vectors, self._top, self._floor)
            for (number, query), (items, cosines) in zip(own.items(), scored, strict=True):
                hits = self._hits(query, dict(zip(items.tolist(), cosines.tolist(), strict=True)))
                answers[number] = Answer(Location(*query.place), query.kind, hits)
                progress(len(answers), len(queries))
        return [answers[number] for number in sorted(answers)]

    def _vector(self, query: Query) -> np.ndarray:
        vectors, nodes = embed_groups(self._index.encoder, [[d.code for d in own] for _, own in query.groups])
        return file_vector(vectors, nodes.lengths)

    def _hits(self, query: Query, cosines: dict[int, float]) -> list[Hit]:
        """Exact copies come first, however many other texts have the same vector."""
        same = self._same(query)
        ranked = [*({same: 1.0} if same else {}).items(), *((i, c) for i, c in cosines.items() if i != same)]
        hits = (self._hit(query, item, cosine, item == same) for item, cosine in ranked if cosine >= self._floor)
        return list(filter(None, hits))[: self._top]

    def _same(self, query: Query) -> int | None:
        connection = self._index.connection
        first = query.groups[0].definitions[0]
        keys = [first.code.exact] if query.level <= Level.declaration else [group.key for group in query.groups]
        ids = ids_of(connection, "items", keys)
        if query.level == Level.file:
            ids = ids_of(connection, "items", [file_key([ids.get(key, 0) for key in keys])])
        return next(iter(ids.values()), None)

    def _hit(self, query: Query, item: int, cosine: float, is_same: bool) -> Hit | None:
        connection, limit = self._index.connection, self._places
        site, places = places_of(connection, query.level, item, None if limit is None else max(limit, 1))
        if not site:
            return None
        copies = len(places) if limit is None else count_places(connection, query.level, item)
        hit = Hit(min(round(cosine, 4), 1.0), "exact", copies, (), [Location(*place) for place in places[:limit]])
        if not is_same:
            hit.changes = _changes(query, self._contents.at(site), places[0])
            least = self._calibrated.get("function" if query.level <= Level.declaration else "contract", 0)
            hit.match = "renamed" if not hit.changes else "near" if cosine >= least else "distant"
        return hit


def _changes(query: Query, groups: list[Group], place: Place) -> tuple[Change, ...]:
    if query.level != Level.file:
        return _between(query.groups[0], groups[0])
    unchanged = {group.key for group in query.groups} & {group.key for group in groups}
    gone, fresh = ([group for group in side if group.key not in unchanged] for side in (query.groups, groups))
    changes = []
    for new in fresh:
        title, line = f"`{new.name}`" if new.name else "the file level", new.definitions[0].line
        if old := _counterpart(new, gone, {group.name for group in fresh}):
            gone.remove(old)
            changes += [Change(c.kind, c.line, f"{title}: {c.summary}") for c in _between(old, new, is_group=True)]
        else:
            changes.append(Change("member-added", line, f"added {title}"))
    titles = (f"`{old.name}`" if old.name else "the file level" for old in gone)
    return in_order([*changes, *(Change("member-removed", place.line, f"removed {title}") for title in titles)])


def _counterpart(new: Group, olds: list[Group], new_names: set[str | None]) -> Group | None:
    """The contract of the same name, or else one that has lost its own and shares most of its members' names."""

    def overlap(old: Group) -> float:
        before, after = ({definition.name for definition in group.definitions[1:]} for group in (old, new))
        return 1 if old.name == new.name else len(before & after) / (len(before | after) + 1e-3)

    best = max((old for old in olds if old.name == new.name or old.name not in new_names), key=overlap, default=None)
    return best if best and overlap(best) >= 0.5 else None


def _between(old: Group, new: Group, is_group: bool = False) -> tuple[Change, ...]:
    before, after = ([Piece(d.code.text, d.code.kind, d.code.name, d.line) for d in g.definitions] for g in (old, new))
    return member_changes(before, after) if is_group else differences([(before, after, False)])[0][1]
