"""Families of contracts for a terminal."""

from solkin.analysis.clusters import ClusterReport
from solkin.report.terminal import Page, counted

_FAMILIES = 30
_NAME_WIDTH = 40


def clusters_text(report: ClusterReport, colour: bool, everything: bool = False) -> str:
    page = Page(colour)
    shown = report.families if everything else report.families[:_FAMILIES]
    if not shown:
        page.add("No contracts.")
        return str(page)
    width = min(max(len("Family"), *(len(family.name) for family in shown)), _NAME_WIDTH)
    page.add((f"{'Family':{width}}     Size  Distinct  Cohesion  Typical member", "bold"))
    for family in shown:
        figures = f"  {family.size:7,}  {family.distinct:8,}  {family.cohesion:8.2f}"
        page.add((f"{family.name:{width}}", "cyan"), f"{figures}  {family.typical.file}:{family.typical.line}")
        for member in family.members if everything else ():
            page.add((f"  {member.similarity:.2f}  {member.file}:{member.line} {member.name}", "dim"))
    if len(shown) < len(report.families):
        page.add((f"and {len(report.families) - len(shown):,} more (--all lists every family and member)", "dim"))
    count = len(report.families)
    contracts = counted(sum(family.size for family in report.families), "contract")
    page.add()
    page.add(
        (f"{contracts} in {count:,} famil{'y' if count == 1 else 'ies'}", "bold"),
        " (-k sets the number)" * report.k_found,
        ".",
    )
    return str(page)
