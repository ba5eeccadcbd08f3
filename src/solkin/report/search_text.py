"""The hits of a search for a terminal."""

from solkin.analysis.searching import Answer, Hit, Location, SearchReport
from solkin.report.overview import is_loss
from solkin.report.terminal import Page

_CHANGES = 4
_STYLES = {"exact": "green", "renamed": "cyan", "near": "yellow", "distant": "dim"}


def search_text(report: SearchReport, colour: bool, everything: bool = False) -> str:
    page = Page(colour)
    for answer in report.results:
        page.add((_place(answer.query, answer), "bold"))
        for hit in answer.hits:
            _add_hit(page, hit, answer, everything)
        if not answer.hits:
            page.add("  Nothing in the index is that similar.")
        page.add()
    return str(page)


def _add_hit(page: Page, hit: Hit, answer: Answer, everything: bool) -> None:
    is_shown = everything or hit.match != "distant"
    places = hit.places if is_shown else hit.places[:1]
    copies = f"{hit.copies:,} {'copy' if hit.copies == 1 else 'copies'}"
    page.add(f"  {hit.similarity:.3f}  ", (f"{hit.match:7}", _STYLES[hit.match]), f"  {copies}")
    page.add(f"    {_place(places[0], answer)}")
    changes = hit.changes if everything else hit.changes[: _CHANGES * is_shown]
    for change in changes:
        kind = (change.kind, "red" if is_loss(change) else "yellow")
        page.add(f"      line {change.line}  ", kind, f"  {change.summary}")
    page.rest(6, len(hit.changes) - len(changes) if is_shown else 0, "change")
    for place in places[1:]:
        page.add(f"    {_place(place, answer)}")
    page.rest(4, hit.copies - len(places), "place")


def _place(place: Location, answer: Answer) -> str:
    if answer.kind == "file":
        return place.file
    return f"{place.file}:{place.line} {'.'.join(filter(None, (place.contract, place.name or answer.kind)))}"
