"""`solkin index`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from solkin.cli import common
from solkin.cli.common import Format, app, progress, write_result
from solkin.report.terminal import counted


@app.command()
def index(
    folder: Annotated[Path, typer.Option("--index", metavar="DIR", help="The index; it is made if there is none.")],
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="PATH...", allow_dash=True, help="Sources to add. With none, only the vectors are renewed."
        ),
    ] = None,
    encoder: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="default, srcl or a model's folder. Default: the one that the index has."),
    ] = None,
    include: common.IncludeOption = None,
    exclude: common.ExcludeOption = None,
    jobs: common.JobsOption = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Parse and embed on this Dask cluster: tcp://host:8786.")
    ] = None,
    form: common.FormatOption = Format.text,
    output: common.OutputOption = None,
) -> None:
    """Add a corpus to an index on disk."""
    from solkin.index import build_index
    from solkin.parallel import processors

    if not paths and not folder.is_dir():
        raise typer.BadParameter("a new index needs a PATH")
    with progress("Indexing") as update:
        report = build_index(
            paths or [], folder, encoder, include or (), exclude or (), jobs or processors(), update, scheduler
        )
    summary = (
        f"{counted(report.added, 'file')} added, {report.unchanged:,} unchanged, {report.removed:,} removed.\n"
        f"The index holds {counted(report.files, 'file')}, {counted(report.definitions, 'distinct definition')}"
        f", {counted(report.contracts, 'distinct contract')} and {counted(report.comments, 'comment')}.\n"
    )
    write_result(
        json.dumps({"schema": 1, **asdict(report)}, indent=2) + "\n" if form == Format.json else summary, output
    )
    common.finish(report.unread, report.errors, report.notes)
