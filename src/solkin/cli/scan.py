"""solkin scan"""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from solkin.cli import common
from solkin.cli.common import Format, app

if TYPE_CHECKING:
    from solkin.analysis.results import Severity


class FailOn(StrEnum):
    info = "info"
    low = "low"
    moderate = "moderate"
    high = "high"
    critical = "critical"
    never = "never"


@app.command()
def scan(
    paths: common.PathsArgument,
    against: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", exists=True, help="Also compare with your own upstream, to audit a fork."),
    ] = None,
    bugs: common.BugsOption = None,
    include: common.IncludeOption = None,
    exclude: common.ExcludeOption = None,
    fail_on: Annotated[FailOn, typer.Option(help="Exit with 1 on a finding this severe.")] = FailOn.moderate,
    fail_on_unused: Annotated[
        bool, typer.Option("--fail-on-unused", help="Also count findings that no entry point reaches.")
    ] = False,
    everything: Annotated[bool, typer.Option("--all", help="Do not shorten the text report's lists.")] = False,
    form: common.FormatOption = Format.text,
    output: common.OutputOption = None,
    jobs: common.JobsOption = None,
) -> None:
    """Where each function came from, what was changed, and which known bugs it carries."""
    from solkin.analysis import scanning
    from solkin.parallel import processors
    from solkin.report.scan_json import scan_json
    from solkin.report.scan_text import scan_text

    with common.progress("Scanning") as update:
        report = scanning.scan(
            paths,
            include=include or (),
            exclude=exclude or (),
            against=against or (),
            bugs=bugs or (),
            jobs=jobs or processors(),
            progress=update,
        )
    text = scan_json(report) if form == Format.json else scan_text(report, common.in_colour(output), everything)
    common.write_result(text, output)
    common.finish(
        ((file.file, file.status, file.message) for file in report.files),
        report.errors,
        report.notes,
        failed=fail_on != FailOn.never and bool(report.failing(cast("Severity", fail_on.value), fail_on_unused)),
    )
