"""The known bugs as text, and as the catalogue page of the docs."""

from solkin.bugs.signatures import Bug
from solkin.report.terminal import Page
from solkin.solidity.code import Code
from solkin.solidity.tokens import one_line


def _marks(bug: Bug) -> str:
    return ", ".join([bug.severity, *["model-labelled"] * bug.model_labelled, *["unmeasured"] * bug.unmeasured])


def list_text(bugs: list[Bug], colour: bool) -> str:
    page = Page(colour)
    width = max(len(bug.id) for bug in bugs)
    for bug in bugs:
        page.add((f"{bug.id:{width}}", "bold"), f"  {bug.severity:8}  {bug.title}")
    return str(page)


def show_text(bug: Bug, colour: bool) -> str:
    page = Page(colour)
    page.add((f"{bug.id}: {bug.title}", "bold"))
    fields = {
        "Severity": _marks(bug),
        "Also": ", ".join(bug.aliases),
        "Package": bug.package,
        "Cause": bug.cause,
        "Fix": bug.fix,
        "Source": bug.link,
    }
    for label, value in fields.items():
        if value:
            page.add((f"{label:10}", "dim"), value)
    for pattern in bug.patterns:
        page.add()
        counts = f"{len(pattern.vulnerable)} vulnerable and {len(pattern.fixed)} fixed forms"
        page.add((pattern.function, "bold"), f"  {counts}" if pattern.vulnerable else "")
        if pattern.conditions:
            page.add(f"  where: {', '.join(map(str, pattern.conditions))}")
        for label, style, forms in (("vulnerable", "red", pattern.vulnerable), ("fixed", "green", pattern.fixed)):
            for form in forms[:1]:
                if isinstance(form, Code):
                    page.add("  ", (f"{label}:", style), f" {one_line(form.text)}")
    return str(page)


def catalogue_markdown(bugs: list[Bug]) -> str:
    lines = [
        "# The catalogue of known bugs",
        "",
        "`python -m scripts.build_atlas` writes this page from the data that `solkin bugs list` and `show` read.",
        "A severity marked *model-labelled* is a model's judgement; the others are their advisories'.",
        "*Unmeasured* means that too few labelled files have the bug to say how well it is found.",
    ]
    for package in dict.fromkeys(bug.package for bug in bugs):
        lines += ["", f"## {package or 'ERC-20 tokens'}", "", "| Id | Severity | Bug | Fix |", "|---|---|---|---|"]
        for bug in (bug for bug in bugs if bug.package == package):
            cells = (f"[{bug.id}]({bug.link})", _marks(bug), f"**{bug.title}.** {bug.cause}", bug.fix)
            lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    return "\n".join(lines) + "\n"
