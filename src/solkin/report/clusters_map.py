"""The t-SNE map of a clustering, as a picture or as a page that needs nothing else."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from solkin.analysis.clusters import ClusterReport, Member
from solkin.errors import SolkinError
from solkin.report.terminal import plain

MOST_POINTS = 3000
"""Beyond this many distinct contracts the map shows a sample, and says so."""

WIDTH, HEIGHT = 1200, 800
_MARGIN = 70
_LABEL_HEIGHT, _LETTER_WIDTH = 16, 7.5
_LONGEST_LABEL, _MOST_LABELS = 32, 50
_COLOURS = (
    *("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#17becf", "#bcbd22", "#393b79"),
    *("#e7ba52", "#637939", "#ad494a", "#7b4173", "#6baed6", "#fd8d3c", "#74c476", "#9e9ac8", "#636363"),
)


class Point(NamedTuple):
    x: float
    y: float
    radius: float
    colour: str
    family: int
    title: str


class Label(NamedTuple):
    x: float
    y: float
    text: str


class Map(NamedTuple):
    caption: str
    points: list[Point]
    labels: list[Label]


def map_writer(output: Path) -> Callable[[ClusterReport, int], None]:
    """Refuses a bad name before any work is done. The result takes a report and a seed."""
    suffix = output.suffix.lower()
    if suffix not in (".html", ".png", ".svg", ".pdf"):
        raise SolkinError(f"{output}: the name must end in .html, .png, .svg or .pdf")
    if not output.parent.is_dir():
        raise SolkinError(f"{output.parent} is not a folder")
    return lambda report, seed: (_save_page if suffix == ".html" else _save_picture)(_lay_out(report, seed), output)


def _lay_out(report: ClusterReport, seed: int) -> Map:
    families = report.families
    copies = Counter(member.text for family in families for member in family.members)
    distinct = {m.text: (number, m) for number, family in enumerate(families) for m in reversed(family.members)}
    odds = np.random.default_rng(seed).random(len(distinct)) ** (
        1 / np.array([copies[text] for text in range(len(distinct))])
    )
    odds[[family.typical.text for family in families]] = 2
    rows = np.argsort(-odds)[:MOST_POINTS].tolist()
    rows.sort(key=lambda row: -copies[row])  # so that large dots do not hide small ones
    positions = _positions(report.vectors[rows], seed)
    points = []
    for row, (x, y) in zip(rows, positions.round(1).tolist(), strict=True):
        number, member = distinct[row]
        radius = round(min((3 if len(rows) > 200 else 6) * copies[row] ** 0.3, 18), 1)
        title = _title(member, families[number].name, copies[row])
        points.append(Point(x, y, radius, _COLOURS[number % len(_COLOURS)], number, title))
    labels: list[Label] = []
    owners = np.array([point.family for point in points])
    for number in np.unique(owners):
        own = positions[owners == number]
        x, y = own[np.abs(own - np.median(own, axis=0)).sum(axis=1).argmin()].round(1).tolist()
        text = plain(families[number].name.partition(" / ")[0])[:_LONGEST_LABEL]
        half = len(text) * _LETTER_WIDTH / 2
        label = Label(min(max(x, half), WIDTH - half), y - 12, text)
        if len(labels) < _MOST_LABELS and not any(_collide(label, other) for other in labels):
            labels.append(label)
    shown = "all" if len(rows) == len(distinct) else f"{len(rows):,} of"
    caption = f"{copies.total():,} contracts in {len(families):,} families: {shown} {len(distinct):,} distinct ones"
    return Map(f"{caption} by t-SNE. Larger dots have more copies.", points, labels)


def _title(member: Member, family: str, copies: int) -> str:
    lines = [f"{member.kind} {member.name}", f"{member.file}:{member.line}", f"family {family}"]
    return "\n".join(map(plain, lines + [f"{copies:,} exact copies"] * (copies > 1)))


def _collide(first: Label, second: Label) -> bool:
    reach = (len(first.text) + len(second.text)) * _LETTER_WIDTH / 2
    return abs(first.x - second.x) < reach and abs(first.y - second.y) < _LABEL_HEIGHT


def _positions(vectors: np.ndarray, seed: int) -> np.ndarray:
    from sklearn.manifold import TSNE

    if len(vectors) > 3 and vectors.std(axis=0).max() > 1e-6:
        plane = TSNE(perplexity=min(30, (len(vectors) - 1) / 3), max_iter=500, random_state=seed).fit_transform(vectors)
    else:  # too little for t-SNE
        angles = np.arange(len(vectors)) * 2 * np.pi / len(vectors)
        plane = np.column_stack([np.cos(angles), np.sin(angles)])
    plane = (plane - (plane.min(axis=0) + plane.max(axis=0)) / 2) / np.maximum(np.ptp(plane, axis=0), 1e-6) + 0.5
    return np.asarray(_MARGIN + plane.astype(float) * [WIDTH - 2 * _MARGIN, HEIGHT - 2 * _MARGIN])


def _save_page(chart: Map, output: Path) -> None:
    from jinja2 import Environment

    template = Environment(autoescape=True).from_string(
        Path(__file__).with_name("clusters_map.html").read_text("utf-8")
    )
    output.write_text(template.render(chart=chart, width=WIDTH, height=HEIGHT), "utf-8")


def _save_picture(chart: Map, output: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.patheffects import withStroke

    figure = Figure(figsize=(WIDTH / 72, HEIGHT / 72))  # so that a unit is a typographic point
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(HEIGHT, 0))
    axes.set_axis_off()
    x, y, radii, colours, _, _ = zip(*chart.points, strict=True)
    axes.scatter(x, y, (2 * np.array(radii)) ** 2, list(colours), alpha=0.7, linewidths=0)
    halo = [withStroke(linewidth=3, foreground="white")]
    for label in chart.labels:
        axes.text(label.x, label.y, label.text, size=12, ha="center", path_effects=halo, parse_math=False)
    axes.text(16, 26, chart.caption, size=15)
    figure.savefig(output, dpi=108)
