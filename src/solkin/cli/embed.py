"""solkin embed"""

from pathlib import Path
from typing import Annotated

import typer

from solkin.cli import common
from solkin.cli.common import EncoderOption, Level, app


@app.command()
def embed(
    paths: common.PathsArgument,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="A .npz or .parquet file.")],
    level: Annotated[Level, typer.Option(help="What gets a vector.")] = Level.function,
    encoder: EncoderOption = None,
    include: common.IncludeOption = None,
    exclude: common.ExcludeOption = None,
    jobs: common.JobsOption = None,
) -> None:
    """Vectors for other tools, each with its file, contract, name and line."""
    from solkin.analysis.catalogue import catalogue
    from solkin.inputs.workspace import Workspace
    from solkin.models import load_encoder
    from solkin.parallel import processors
    from solkin.report.terminal import counted
    from solkin.report.vectors import vector_writer

    write = vector_writer(output)
    workspace = Workspace(paths, include or (), exclude or (), follow_imports=False)
    with common.progress("Embedding") as update:
        found = catalogue(workspace, level.value, encoder, jobs=jobs or processors(), progress=update)
    rows = write(found, level.value, load_encoder(encoder).identity)
    notes = [*workspace.notes, f"wrote the vectors of {counted(rows, level.value)} to {output}"]
    common.finish(((file.file, file.status, file.message) for file in found.files), workspace.errors, notes)
