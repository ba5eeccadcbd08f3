"""solkin cluster"""

from pathlib import Path
from typing import Annotated

import typer

from solkin.cli import common
from solkin.cli.common import EncoderOption, Format, app


@app.command()
def cluster(
    paths: common.OptionalPaths = None,
    index: Annotated[Path | None, typer.Option(metavar="DIR", help="Take the contracts of an index too.")] = None,
    k: Annotated[int | None, typer.Option("-k", min=1, help="The number of families. Default: found.")] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the map: a .html page, or a .png, .svg or .pdf picture.")
    ] = None,
    encoder: EncoderOption = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="For k-means and the map.")] = 0,
    include: common.IncludeOption = None,
    exclude: common.ExcludeOption = None,
    everything: Annotated[bool, typer.Option("--all", help="List every family and member in the text.")] = False,
    form: common.FormatOption = Format.text,
    output: common.OutputOption = None,
    jobs: common.JobsOption = None,
) -> None:
    """Families of contracts, each with a name, a size and a typical member."""
    from solkin.analysis.clusters import find_families
    from solkin.parallel import processors
    from solkin.report.clusters_map import map_writer
    from solkin.report.clusters_text import clusters_text
    from solkin.report.plain_json import report_json

    draw = map_writer(plot) if plot else None
    with common.progress("Embedding") as update:
        report = find_families(
            common.paths_or_index(paths, index),
            k,
            index=index,
            encoder=encoder,
            seed=seed,
            include=include or (),
            exclude=exclude or (),
            jobs=jobs or processors(),
            progress=update,
        )
    if form == Format.json:
        common.write_result(report_json(report, without="vectors"), output)
    else:
        common.write_result(clusters_text(report, common.in_colour(output), everything), output)
    if draw and report.families:
        draw(report, seed)
    common.finish(((file.file, file.status, file.message) for file in report.files), report.errors, report.notes)
