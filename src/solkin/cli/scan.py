"""solkin scan"""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from solkin.cli import common
from solkin.cli.common import app
from solkin.report.terminal import counted

if TYPE_CHECKING:
    from solkin.analysis.results import Report, Severity


class FailOn(StrEnum):
    info = "info"
    low = "low"
    moderate = "moderate"
    high = "high"
    critical = "critical"
    never = "never"


class ScanFormat(StrEnum):
    text = "text"
    json = "json"
    sarif = "sarif"
    html = "html"


@app.command()
def scan(
    paths: common.OptionalPaths = None,
    index: Annotated[Path | None, typer.Option(metavar="DIR", help="Sweep all of an index for known bugs.")] = None,
    against: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", exists=True, help="Also compare with your own upstream, to audit a fork."),
    ] = None,
    bugs: common.BugsOption = None,
    include: common.IncludeOption = None,
    exclude: common.ExcludeOption = None,
    fail_on: Annotated[
        FailOn | None, typer.Option(help="Exit with 1 on a finding this severe. Default: moderate.")
    ] = None,
    fail_on_unused: Annotated[
        bool, typer.Option("--fail-on-unused", help="Also count findings that no entry point reaches.")
    ] = False,
    baseline: Annotated[Path | None, typer.Option(metavar="FILE", help="Set aside the findings recorded here.")] = None,
    write_baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Record the present findings as triaged.")
    ] = None,
    isolated: Annotated[
        bool, typer.Option("--isolated", help="Heed no solkin.toml, solkin-bugs.json or solkin-ignore comment.")
    ] = False,
    everything: Annotated[bool, typer.Option("--all", help="Do not shorten the text report's lists.")] = False,
    describe: Annotated[
        bool, typer.Option("--describe", help="In the HTML report, summarise each function left to review.")
    ] = False,
    form: Annotated[ScanFormat, typer.Option("--format", help="The form of the report.")] = ScanFormat.text,
    output: common.OutputOption = None,
    jobs: common.JobsOption = None,
) -> None:
    """Where each function came from, what was changed, and which known bugs it carries."""
    from solkin.analysis import scanning, triage
    from solkin.parallel import processors
    from solkin.settings import Settings, load_settings

    paths = common.paths_or_index(paths, index)
    if describe and (form != ScanFormat.html or not paths or Path("-") in paths):
        raise typer.BadParameter("--describe needs --format html, and files rather than stdin")
    settings = Settings() if isolated else load_settings()
    include, exclude = [*settings.include, *(include or ())], [*settings.exclude, *(exclude or ())]
    jobs = jobs or processors()
    with common.progress("Scanning") as update:
        report = scanning.scan(
            paths,
            index=index,
            include=include,
            exclude=exclude,
            against=[*(against or ()), *settings.against],
            bugs=[*(bugs or ()), *settings.bugs],
            baseline=None if write_baseline else baseline or settings.baseline,
            isolated=isolated,
            jobs=jobs,
            progress=update,
        )
    if settings.file:
        report.notes.append(f"settings from {settings.file}; --isolated ignores them")
    if form == ScanFormat.html:
        common.write_result(_page(report, paths, index, include, exclude, describe, jobs), output)
    else:
        common.write_result(_text(report, form, common.in_colour(output), everything), output)
    floor = fail_on.value if fail_on else settings.fail_on
    failed = floor != "never" and bool(
        report.failing(cast("Severity", floor), fail_on_unused or settings.fail_on_unused)
    )
    if write_baseline and report.complete:
        report.notes.append(f"{counted(triage.write_baseline(report, write_baseline), 'finding')} in {write_baseline}")
        failed = False
    elif write_baseline:
        report.errors.append("the baseline was not written, because the scan is incomplete")
    common.finish(
        ((file.file, file.status, file.message) for file in report.files), report.errors, report.notes, failed
    )


def _text(report: "Report", form: ScanFormat, colour: bool, everything: bool) -> str:
    from solkin.report.scan_json import scan_json
    from solkin.report.scan_text import scan_text

    if form == ScanFormat.sarif:
        from solkin.report.scan_sarif import scan_sarif

        return scan_sarif(report)
    return scan_json(report) if form == ScanFormat.json else scan_text(report, colour, everything)


def _page(
    report: "Report",
    paths: list[Path],
    index: Path | None,
    include: list[str],
    exclude: list[str],
    describe: bool,
    jobs: int,
) -> str:
    from solkin.analysis.clones import find_clones
    from solkin.report.scan_html import scan_html

    clones = summaries = None
    if paths and Path("-") not in paths:  # stdin can be read only once
        with common.progress("Finding clones") as update:
            clones = find_clones(paths, include=include, exclude=exclude, jobs=jobs, progress=update)
    if describe:
        from solkin.analysis.summaries import summarise

        with common.progress("Describing") as update:
            summaries = summarise(report, paths, include, exclude, update)
    named = [*paths, *filter(None, [index])]
    title = ", ".join(path.resolve().name for path in named[:3]) + (", ..." if len(named) > 3 else "")
    return scan_html(report, title, clones, summaries)
