"""solkin clones"""

from pathlib import Path
from typing import Annotated

import typer

from solkin.cli import common
from solkin.cli.common import EncoderOption, Format, Level, app


@app.command()
def clones(
    paths: common.OptionalPaths = None,
    index: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Compare against an index; with no PATH, look within it.")
    ] = None,
    against: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", exists=True, help="Report only copies between the input and this."),
    ] = None,
    level: Annotated[Level, typer.Option(help="What is compared.")] = Level.function,
    encoder: EncoderOption = None,
    threshold: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="The least similarity of near copies. Default: the encoder's calibrated one."),
    ] = None,
    min_tokens: Annotated[int, typer.Option(min=0, help="Leave out shorter functions and contracts.")] = 30,
    libraries: Annotated[bool, typer.Option("--libraries", help="Also compare known library code.")] = False,
    include: common.IncludeOption = None,
    exclude: common.ExcludeOption = None,
    everything: Annotated[bool, typer.Option("--all", help="Do not shorten the text report's lists.")] = False,
    form: common.FormatOption = Format.text,
    output: common.OutputOption = None,
    jobs: common.JobsOption = None,
) -> None:
    """Groups of copied functions, contracts or files. Copies that differ by a check come first."""
    from solkin.analysis.clones import find_clones
    from solkin.parallel import processors
    from solkin.report.clones_text import clones_text
    from solkin.report.plain_json import report_json

    with common.progress("Comparing") as update:
        report = find_clones(
            common.paths_or_index(paths, index),
            index=index,
            against=against,
            level=level.value,
            encoder=encoder,
            threshold=threshold,
            min_tokens=min_tokens,
            libraries=libraries,
            include=include or (),
            exclude=exclude or (),
            jobs=jobs or processors(),
            progress=update,
        )
    text = report_json(report) if form == Format.json else clones_text(report, common.in_colour(output), everything)
    common.write_result(text, output)
    common.finish(((file.file, file.status, file.message) for file in report.files), report.errors, report.notes)
