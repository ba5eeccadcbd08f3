"""solkin libraries"""

import json
from typing import Annotated

import typer

from solkin.cli import common
from solkin.cli.common import Format
from solkin.report.terminal import Page, counted, plain

app = typer.Typer(no_args_is_help=True, help="The known libraries, their sources, and upstreams of your own.")
common.app.add_typer(app, name="libraries")


@app.command("list")
def list_libraries(form: common.FormatOption = Format.text, output: common.OutputOption = None) -> None:
    """The libraries that scans recognise."""
    from solkin.atlas.fetched import fetched_specs
    from solkin.atlas.store import shipped_atlas
    from solkin.atlas.upstreams import added_atlases

    fetched = fetched_specs()
    states = [(lib, "fetched" if fetched.issuperset(lib.specs) else "facts only") for lib in shipped_atlas().libraries]
    states += [(library, "added") for atlas in added_atlases() for library in atlas.libraries]
    if form == Format.json:
        rows = [{"name": library.name, "versions": library.versions, "state": state} for library, state in states]
        common.write_result(json.dumps({"schema": 1, "libraries": rows}, indent=2) + "\n", output)
        return
    page = Page(common.in_colour(output))
    width = max(len(library.name) for library, _ in states)
    for library, state in states:
        span = " to ".join(dict.fromkeys((library.versions[0], library.versions[-1])))
        page.add(
            (f"{library.name:{width}}", "bold"),
            f"  {state:10}  {counted(len(library.versions), 'release'):>12}  {span}",
        )
    common.write_result(str(page), output)


@app.command()
def fetch(
    names: Annotated[list[str] | None, typer.Argument(metavar="[NAME...]", help="By default, all of them.")] = None,
) -> None:
    """Download the libraries' sources with your npm client, so that scans show real diffs."""
    from solkin.atlas import fetching

    with common.progress("Fetching") as update:
        count = fetching.fetch(names or [], update)
    typer.echo(f"Fetched {counted(count, 'release')}." if count else "Nothing new to fetch.")


@app.command()
def add(
    paths: common.PathsArgument,
    name: Annotated[str | None, typer.Option(help="By default, the name of the first PATH.")] = None,
    version: Annotated[str, typer.Option(help="Add each release under its own version.")] = "local",
    include: common.IncludeOption = None,
    exclude: common.ExcludeOption = None,
) -> None:
    """Keep a copy of an upstream of your own, which every scan then recognises."""
    from solkin.atlas.upstreams import add_library

    name = name or paths[0].resolve().name
    files = add_library(name, version, paths, include or (), exclude or ())
    typer.echo(plain(f"Added {name} {version}: {counted(files, 'file')}."))


@app.command()
def remove(name: str) -> None:
    """Forget a library that you added, with all of its releases."""
    from solkin.atlas.upstreams import remove_library

    remove_library(name)
    typer.echo(plain(f"Removed {name}."))
