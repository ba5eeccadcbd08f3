"""solkin search"""

from pathlib import Path
from typing import Annotated

import typer

from solkin.cli import common
from solkin.cli.common import Format, Level, app

_PLACES_IN_TEXT = 3


@app.command()
def search(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="FILE, FILE:Contract or FILE:Contract.function.")],
    index: Annotated[Path, typer.Option(metavar="DIR", help="A folder from `solkin index`.")],
    level: Annotated[Level | None, typer.Option(help="Search for each function or contract in the query.")] = None,
    top: Annotated[
        int | None, typer.Option("--top", "-k", min=1, help="How many hits. Default: 10, or all above --threshold.")
    ] = None,
    threshold: Annotated[float | None, typer.Option(min=0, max=1, help="The least similarity of a hit.")] = None,
    exact: Annotated[bool, typer.Option("--exact", help="Compare with every vector: slower, and certain.")] = False,
    everything: Annotated[bool, typer.Option("--all", help="List every place and difference in the text.")] = False,
    form: common.FormatOption = Format.text,
    output: common.OutputOption = None,
) -> None:
    """The nearest functions, contracts or files in an index, with their copies and differences."""
    from solkin.analysis import searching
    from solkin.report.plain_json import report_json
    from solkin.report.search_text import search_text

    with common.progress("Searching") as update:
        report = searching.search(
            query,
            index,
            level=level.value if level else None,
            top=top,
            threshold=threshold,
            exact=exact,
            places=None if everything or form == Format.json else _PLACES_IN_TEXT,
            progress=update,
        )
    text = report_json(report) if form == Format.json else search_text(report, common.in_colour(output), everything)
    common.write_result(text, output)
    common.finish(((file.file, file.status, file.message) for file in report.files), report.errors, report.notes)
