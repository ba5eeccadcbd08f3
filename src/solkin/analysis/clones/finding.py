"""Finds clones: hashes give the exact and renamed ones, vectors name the near ones, and alignment explains those."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from solkin.analysis.catalogue import Catalogue, Level, catalogue, corpus_in
from solkin.analysis.changes import Change, in_order
from solkin.analysis.clones.differences import differences, urgency
from solkin.analysis.clones.files import file_neighbours
from solkin.analysis.clones.links import Link, Neighbours, connect, neighbours, overlap_check
from solkin.analysis.clones.profiles import LIBRARY, TOO_SMALL, Profile, Profiler
from solkin.analysis.clones.results import CloneReport, Copy, Group, Pair
from solkin.errors import SolkinError
from solkin.inputs.discovery import LeftOut
from solkin.inputs.workspace import Paths, Workspace, as_paths
from solkin.models import load_encoder
from solkin.models.embedding import EncoderSpec
from solkin.parallel import Pool, Progress, collector_paused
from solkin.solidity.code import SUBSTANTIAL_TOKENS
from solkin.solidity.definitions import Place

_PAIRS_AT_ONCE = 40

_Explained = tuple[Link, tuple[Change, ...]]
"""A link whose `item` is the new copy and `other` the old one, and the changes between them."""


class _Item(NamedTuple):
    """One distinct function, contract or file of one input."""

    key: bytes
    kind: str
    against: bool
    profile: Profile
    places: list[Place]
    parts: list[tuple[int, Place]]
    """Its row among the vectors; for a file, those of its contracts."""


def find_clones(
    paths: Paths = (),
    *,
    index: str | os.PathLike[str] | None = None,
    against: Paths | None = None,
    level: Level = "function",
    encoder: EncoderSpec = None,
    threshold: float | None = None,
    min_tokens: int = SUBSTANTIAL_TOKENS,
    libraries: bool = False,
    include: Iterable[str] = (),
    exclude: Iterable[str] = (),
    jobs: int | None = None,
    progress: Progress | None = None,
) -> CloneReport:
    """Groups of copies under `paths`, or with `against` only those that reach across to it.

    An `index` alone is searched for copies within itself. Beside `paths`, it takes the place of `against`.

    `threshold` is the least similarity of near copies, by default the encoder's calibrated one. Known library code is
    folded away unless `libraries`. An input that cannot be analysed raises nothing: see `errors` and `files`.
    """
    if index is not None and against:
        raise SolkinError("compare against an index or against other paths, not both")
    include, exclude = list(include), list(exclude)
    with collector_paused(), corpus_in(index, encoder, progress) as stored:
        encoder = stored.encoder if stored else encoder
        model = load_encoder(encoder)
        if threshold is None:
            threshold = model.thresholds[level]
        profiler = Profiler(0 if level == "file" else min_tokens, fold_libraries=not libraries)
        named = [side for side in (as_paths(paths), as_paths(against or ())) if side or not stored]
        workspaces = [Workspace(side, include, exclude, False) for side in named[: 1 + bool(against)]]
        sides = [catalogue(workspace, level, encoder, profiler, jobs, progress) for workspace in workspaces]
        if stored:
            near = (sides[0].vectors, threshold) if sides and level != "file" else None
            sides.append(stored.catalogue(level, profiler, jobs, near))
        is_across = len(sides) == 2
        vectors = np.concatenate([side.vectors for side in sides])
        items = _items(sides, level)
        rows = np.flatnonzero([not item.against for item in items])
        columns = np.flatnonzero([item.against for item in items]) if is_across else None
        parts = [[row for row, _ in item.parts] for item in items]
        shapes = [item.profile.shape for item in items]
        if level == "file":
            candidates = file_neighbours(vectors, parts, rows, columns, threshold)
            members, links = connect(shapes, _counted(candidates, rows, progress), lambda _, others: others >= 0)
            explained = [(link, _file_changes(items[link.other], items[link.item], vectors)) for link in links]
        else:
            lengths = np.array([len(item.profile.skeletons[0]) for item in items])
            candidates = neighbours(vectors[[own[0] for own in parts]], lengths, rows, columns, threshold)
            confirm = overlap_check([item.profile for item in items])
            members, links = connect(shapes, _counted(candidates, rows, progress), confirm)
            explained = _explain(links, items, is_across, jobs, progress)
        return CloneReport(
            level,
            model.identity,
            threshold,
            sum(len(item.places) for item in items),
            library=sum(side.passed_over.get(LIBRARY, 0) for side in sides),
            too_small=sum(side.passed_over.get(TOO_SMALL, 0) for side in sides),
            errors=[error for workspace in workspaces for error in workspace.errors],
            notes=[note for origin in (*workspaces, stored) if origin for note in origin.notes],
            left_out=workspaces[0].left_out if workspaces else LeftOut(),
            files=list({file.file: file for side in sides for file in side.files}.values()),
            groups=_groups(members, explained, items, is_across),
        )


def _items(sides: list[Catalogue], level: Level) -> list[_Item]:
    items: list[_Item] = []
    for against, side in enumerate(sides):
        shift = against * len(sides[0].entries)
        if level == "file":
            found = _files(side, shift, bool(against))
        else:
            numbered = enumerate(side.entries, shift)
            found = [
                _Item(e.key, e.kind, bool(against), e.details, e.places, [(row, e.places[0])]) for row, e in numbered
            ]
        items += _apart_from(sides[0], side, found) if against else found
    return items


def _apart_from(own: Catalogue, other: Catalogue, items: list[_Item]) -> list[_Item]:
    """A file that is in both inputs is no copy of itself."""
    shared = own.also_in(other)
    kept = (item._replace(places=[place for place in item.places if place.file not in shared]) for item in items)
    return [item for item in kept if item.places]


def _files(side: Catalogue, shift: int, against: bool) -> list[_Item]:
    items: dict[bytes, _Item] = {}
    for file, contracts in side.by_file().items():
        entries = [side.entries[number] for number, _ in contracts]
        key = b"".join(sorted(entry.key for entry in entries))
        if key not in items:
            shape = b"".join(sorted(entry.details.shape for entry in entries))
            profile = Profile(shape, sum(entry.details.tokens for entry in entries), (), [])
            items[key] = _Item(key, "file", against, profile, [], [(shift + row, place) for row, place in contracts])
        items[key].places.append(Place(file, None, None, 1, max(place.end_line for _, place in contracts)))
    return list(items.values())


def _counted(candidates: Iterable[Neighbours], rows: np.ndarray, progress: Progress | None) -> Iterator[Neighbours]:
    for done, found in enumerate(candidates):
        if progress:
            progress(done, len(rows))
        yield found


def _file_changes(old: _Item, new: _Item, vectors: np.ndarray) -> tuple[Change, ...]:
    """The terms of equation 14 that fall short of 1."""
    cosines = vectors[[row for row, _ in new.parts]] @ vectors[[row for row, _ in old.parts]].T
    changes = []
    for (_, place), own in zip(new.parts, cosines, strict=True):
        if own.max() < 0.99999:
            names = [f"`{p.name}`" if p.name else "the file level" for p in (place, old.parts[own.argmax()][1])]
            changes.append(Change("member-changed", place.line, f"{names[0]} is {own.max():.3f} like {names[1]}"))
    return in_order(changes)


def _explain(
    links: list[Link], items: list[_Item], against: bool, jobs: int | None, progress: Progress | None
) -> list[_Explained]:
    """Within one input the longer copy is taken for the old one; otherwise the one that was compared against."""
    links = [link if against else _traded(link) for link in links]
    links.sort(key=lambda link: link.item)
    asked = [(items[link.other].profile.pieces, items[link.item].profile.pieces, not against) for link in links]
    explained: list[_Explained] = []
    with Pool(differences, jobs) as pool:
        for batch in pool.map(asked[i : i + _PAIRS_AT_ONCE] for i in range(0, len(asked), _PAIRS_AT_ONCE)):
            for traded, changes in batch:
                link = links[len(explained)]
                explained.append((_traded(link) if traded else link, changes))
            if progress:
                progress(len(explained), len(links))
    return explained


def _traded(link: Link) -> Link:
    return Link(link.other, link.item, link.similarity)


def _groups(members: list[list[int]], explained: list[_Explained], items: list[_Item], against: bool) -> list[Group]:
    links_of: dict[int, list[_Explained]] = {}
    for entry in explained:
        links_of.setdefault(entry[0].item, []).append(entry)
    groups = []
    for numbers in members:
        sides = {items[number].against for number in numbers}
        if len(sides) == 2 if against else len(numbers) > 1 or len(items[numbers[0]].places) > 1:
            groups.append(_group(numbers, [entry for number in numbers for entry in links_of.get(number, ())], items))
    return sorted(groups, key=lambda group: (-urgency(group.pairs[0].changes) if group.pairs else 0, -group.tokens))


def _group(numbers: list[int], explained: list[_Explained], items: list[_Item]) -> Group:
    copies: list[Copy] = []
    firsts: dict[int, int] = {}
    texts: dict[bytes, int] = {}
    shapes: dict[bytes, int] = {}
    for number in numbers:
        item = items[number]
        firsts[number] = len(copies)
        text, shape = texts.setdefault(item.key, len(texts)), shapes.setdefault(item.profile.shape, len(shapes))
        copies += [Copy(*place, item.against, text, shape) for place in item.places]
    pairs = [
        Pair(firsts[link.other], firsts[link.item], link.similarity, urgency(changes) > 0, changes)
        for link, changes in sorted(explained, key=lambda entry: (-urgency(entry[1]), -entry[0].similarity))
    ]
    return Group(
        "near" if pairs else "renamed" if len(texts) > 1 else "exact",
        items[numbers[0]].kind,
        sum(items[number].profile.tokens * len(items[number].places) for number in numbers),
        bool(pairs) and pairs[0].differs_by_check,
        copies,
        pairs,
    )
