"""Clone groups for a terminal."""

from collections import Counter

from solkin.analysis.clones import CloneReport, Copy, Group
from solkin.analysis.clones.differences import CHECK_KINDS
from solkin.report.terminal import Page, counted

_GROUPS, _COPIES, _PAIRS, _CHANGES = 15, 4, 2, 4


def clones_text(report: CloneReport, colour: bool, everything: bool = False) -> str:
    page = Page(colour)
    heading = None
    shown = report.groups if everything else report.groups[:_GROUPS]
    for group in shown:
        title = "Copies that differ by a check" if group.differs_by_check else "Copies"
        if title != heading:
            page.add((title, "bold"))
            heading = title
        _add_group(page, group, everything)
        page.add()
    page.rest(0, len(report.groups) - len(shown), "group")
    matches = Counter(group.match for group in report.groups)
    kinds = ", ".join(f"{matches[match]:,} {match}" for match in ("exact", "renamed", "near") if matches[match])
    found = f"{counted(len(report.groups), 'group')} ({kinds})" if report.groups else "No copies"
    checks = sum(group.differs_by_check for group in report.groups)
    page.add(
        (f"{found} among {counted(report.compared, report.level)}", "bold"),
        f"; {checks:,} differ by a check" * bool(checks),
        ".",
    )
    aside = (
        (report.library, "known library code (--libraries compares it)"),
        (report.too_small, "too short (--min-tokens)"),
        (report.left_out.tests, "files of tests, scripts and mocks (--include)"),
    )
    if listed := ", ".join(f"{number:,} {reason}" for number, reason in aside if number):
        page.add((f"Left out: {listed}.", "dim"))
    return str(page)


def _add_group(page: Page, group: Group, everything: bool) -> None:
    copies, pairs = group.copies, group.pairs if everything else group.pairs[:_PAIRS]
    page.add(
        "  ",
        (group.match, "yellow" if group.pairs else "cyan"),
        f"  {len(copies):,} copies of ",
        (_title(copies[0], group), "bold"),
        f", {group.tokens:,} tokens in all",
    )
    for pair in pairs:
        old, new = copies[pair.old], copies[pair.new]
        page.add(f"    {_place(new, group)}")
        page.add((f"      is {pair.similarity:.2f} like {_place(old, group)}", "dim"))
        changes = pair.changes if everything else pair.changes[:_CHANGES]
        for change in changes:
            kind = (change.kind, "red" if change.kind in CHECK_KINDS else "yellow")
            page.add(f"      line {change.line}  ", kind, f"  {change.summary}")
        page.rest(6, len(pair.changes) - len(changes), "change")
    page.rest(4, len(group.pairs) - len(pairs), "near pair")
    paired = {number for pair in pairs for number in (pair.old, pair.new)}
    rest = [copy for number, copy in enumerate(copies) if number not in paired]
    if not everything and (other := next((copy for copy in rest[_COPIES:] if copy.against), None)):
        rest[_COPIES - 1] = other  # so that a shortened list still shows both inputs
    for copy in rest if everything else rest[:_COPIES]:
        page.add(f"    {_place(copy, group)}")
    page.rest(4, 0 if everything else len(rest) - _COPIES, "place")


def _title(copy: Copy, group: Group) -> str:
    return ".".join(filter(None, (copy.contract, copy.name or (group.kind if group.kind != "file" else "a file"))))


def _place(copy: Copy, group: Group) -> str:
    where = copy.file if group.kind == "file" else f"{copy.file}:{copy.line} {_title(copy, group)}"
    return f"{where} (against)" if copy.against else where
