"""Families of contracts: k-means over their vectors, as in SRCL, with a name and a typical member for each."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from solkin.analysis.catalogue import Entry, catalogue, corpus_in
from solkin.analysis.results import ScannedFile
from solkin.errors import SolkinError
from solkin.inputs.discovery import LeftOut
from solkin.inputs.workspace import Paths, Workspace, as_paths
from solkin.models import load_encoder
from solkin.models.embedding import EncoderSpec
from solkin.models.encoder import unit_rows
from solkin.parallel import Progress, collector_paused

MOST_FAMILIES_FOUND = 1000
"""The search for the number of families ends here. A given number may be larger."""

_SEARCH_SAMPLE = 3000
_ALIKE = 0.5
_SECOND_NAME_SHARE = 0.25


@dataclass
class Member:
    file: str
    name: str | None
    kind: str
    line: int
    similarity: float
    """To the centre of its family."""
    text: int
    """Exact copies share this number, which is their row in `ClusterReport.vectors`."""


@dataclass
class Family:
    name: str
    size: int
    distinct: int
    """Its size if exact copies count once."""
    cohesion: float
    """The mean similarity of its members to its centre."""
    typical: Member
    members: list[Member]
    """The most typical first."""


@dataclass
class ClusterReport:
    encoder: str
    k_found: bool
    """Whether the number of families was found, and not given."""
    errors: list[str]
    notes: list[str]
    left_out: LeftOut
    files: list[ScannedFile]
    families: list[Family]
    """The largest first."""
    vectors: np.ndarray
    schema: int = 1


def find_families(
    paths: Paths = (),
    k: int | None = None,
    *,
    index: str | os.PathLike[str] | None = None,
    encoder: EncoderSpec = None,
    seed: int = 0,
    include: Iterable[str] = (),
    exclude: Iterable[str] = (),
    jobs: int | None = None,
    progress: Progress | None = None,
) -> ClusterReport:
    """Sorts the contracts, interfaces and libraries under `paths` into `k` families, or as many as there seem to be.

    Those of an `index` are sorted with them.
    """
    paths = as_paths(paths)
    workspace = Workspace(paths, include, exclude, follow_imports=False)
    with collector_paused(), corpus_in(index, encoder, progress) as stored:
        encoder = stored.encoder if stored else encoder
        if stored and not paths:
            found = stored.catalogue("contract")
        else:
            found = catalogue(workspace, "contract", encoder, jobs=jobs, progress=progress)
            if stored:
                found.extend(stored.catalogue("contract"))
        workspace.notes += stored.notes if stored else []
    families = []
    if found.entries:
        if k and k > len(found.entries):
            raise SolkinError(f"cannot make {k} families of {len(found.entries)} distinct contracts")
        counts = np.array([len(entry.places) for entry in found.entries])
        labels = k_means(found.vectors, counts, k or count_families(found.vectors, counts, seed), seed)
        families = [
            _family(np.flatnonzero(labels == n), found.entries, found.vectors, counts) for n in np.unique(labels)
        ]
        families.sort(key=lambda family: (-family.size, family.name))
        _tell_apart(families)
    elif not workspace.errors:
        workspace.errors.append("no contract, interface or library found")
    if k and 0 < len(families) < k:
        workspace.notes.append(f"only {len(families)} families, because the encoder sees no more distinct contracts")
    identity = load_encoder(encoder).identity
    return ClusterReport(
        identity, not k, workspace.errors, workspace.notes, workspace.left_out, found.files, families, found.vectors
    )


def k_means(vectors: np.ndarray, counts: np.ndarray, k: int, seed: int) -> np.ndarray:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # fewer distinct vectors than k
        model = KMeans(k, n_init=3 if len(vectors) <= _SEARCH_SAMPLE else 1, random_state=seed, copy_x=False)
        # In float32 it would convert them all again for each centre that it draws.
        return np.asarray(model.fit_predict(vectors.astype(np.float64), sample_weight=counts))


def count_families(vectors: np.ndarray, counts: np.ndarray, seed: int = 0) -> int:
    """The number of families with the best silhouette, along the merges of an average-linkage tree of a sample."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    size = min(len(vectors), _SEARCH_SAMPLE)
    chosen = np.random.default_rng(seed).choice(len(vectors), size, replace=False, p=counts / counts.sum())
    distances = np.maximum(1 - vectors[chosen] @ vectors[chosen].T, 0)
    np.fill_diagonal(distances, 0)
    if distances.max() < _ALIKE / 2:
        return 1
    if size < 3:
        return size
    tree = linkage(squareform(distances, checks=False), "average")
    # By convention a family of one scores 0. Far from all others it is right to be alone, and scores so.
    solitude = np.partition(distances, 1, axis=1)[:, 1].clip(max=1) - _ALIKE / 2
    best, best_score = size, np.average(solitude, weights=counts[chosen]) if size <= MOST_FAMILIES_FOUND else -1
    for k in np.unique(np.geomspace(2, min(size - 1, MOST_FAMILIES_FOUND), 30).round().astype(int)):
        labels = fcluster(tree, k, "maxclust")
        if labels.max() > 1:
            scores = np.where(np.bincount(labels)[labels] == 1, solitude, _silhouettes(distances, labels - 1))
            if (score := float(np.average(scores, weights=counts[chosen]))) > best_score:
                best, best_score = int(labels.max()), score
    return best


def _silhouettes(distances: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """As scikit-learn's, which loops over the rows in Python."""
    from scipy.sparse import csr_array

    rows, sizes = np.arange(len(labels)), np.bincount(labels)
    sums = csr_array((np.ones(len(labels), np.float32), (labels, rows))) @ distances
    within = sums[labels, rows] / np.maximum(sizes[labels] - 1, 1)
    sums[labels, rows] = np.inf
    between = (sums / sizes[:, None].astype(np.float32)).min(axis=0)
    return np.asarray((between - within) / np.maximum(np.maximum(between, within), 1e-12))


def _family(rows: np.ndarray, entries: list[Entry], vectors: np.ndarray, counts: np.ndarray) -> Family:
    similarities = (vectors[rows] @ unit_rows(counts[rows] @ vectors[rows])).clip(max=1)
    members = [
        Member(place.file, place.name, entries[row].kind, place.line, round(similarity, 4), row)
        for row, similarity in zip(rows.tolist(), similarities.tolist(), strict=True)
        for place in entries[row].places
    ]
    members.sort(key=lambda member: -member.similarity)
    (first, _), *others = Counter(member.name or "?" for member in members).most_common(2)
    name = " / ".join([first, *(name for name, count in others if count >= _SECOND_NAME_SHARE * len(members))])
    cohesion = round(float(np.average(similarities, weights=counts[rows])), 4)
    typical = next(member for member in members if (member.name or "?") == first)
    return Family(name, len(members), len(rows), cohesion, typical, members)


def _tell_apart(families: list[Family]) -> None:
    seen: Counter[str] = Counter()
    for family in families:
        seen[name := family.name] += 1
        if seen[name] > 1:
            family.name = f"{name} ({seen[name]})"
