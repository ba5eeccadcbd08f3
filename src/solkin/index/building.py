"""Adds sources to an index, and brings all that follows from them up to date."""

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from solkin.index.cells import file_vectors
from solkin.index.deriving import choose_encoder, derive
from solkin.index.inserting import Input, store_inputs
from solkin.index.intake import Intake
from solkin.index.run import IndexReport, Run
from solkin.index.schema import Level
from solkin.index.store import open_to_write, settings
from solkin.inputs.workspace import Paths, as_paths
from solkin.parallel import Progress, collector_paused

if TYPE_CHECKING:
    from solkin.dask_pool import DaskPool

_COUNTS = f"""SELECT (SELECT count(*) FROM files), (SELECT count(*) FROM items WHERE level <= {Level.declaration}),
    (SELECT count(*) FROM items WHERE level = {Level.contract}), (SELECT count(*) FROM prose)"""


def build_index(
    paths: Paths,
    folder: str | os.PathLike[str],
    encoder: str | None = None,
    include: Iterable[str] = (),
    exclude: Iterable[str] = (),
    processes: int | None = None,
    progress: Progress = lambda done, total: None,
    scheduler: str | None = None,
) -> IndexReport:
    """Add the sources under `paths` to the index in `folder`, and drop those under them that no longer exist.

    `encoder` defaults to the one that the index was made with. If that has changed, everything is embedded again.
    With the address of a Dask `scheduler`, its workers parse and embed.
    """
    from solkin.analysis.sweeping import store_findings

    with _cluster_at(scheduler) as cluster, open_to_write(Path(folder)) as connection:
        run = Run(connection, processes, cluster, progress)
        with nullcontext() if cluster else collector_paused():  # Dask's client makes cycles
            choose_encoder(connection, encoder)
            if named := as_paths(paths):
                Intake(run, include, exclude).add(named)
            _catch_up(run)
        if cluster:
            cluster.close()  # its threads must be gone before this process forks
        with collector_paused():
            store_findings(run, Path(folder))
        _finish(run)
    return run.report


def index_inputs(inputs: list[Input], folder: Path, encoder: str | None) -> None:
    """Makes an index of sources that have a name but no file, for retrieval alone."""
    with collector_paused(), open_to_write(folder) as connection:
        run = Run(connection, None, None, lambda done, total: None)
        choose_encoder(connection, encoder)
        store_inputs(connection, inputs)
        derive(run)
        _finish(run)


def _cluster_at(scheduler: str | None) -> AbstractContextManager["DaskPool | None"]:
    if not scheduler:
        return nullcontext()
    from solkin.dask_pool import DaskPool

    return closing(DaskPool(scheduler))


def _catch_up(run: Run) -> None:
    """Drops what no file holds any more, and embeds what is new."""
    if "unfinished" in settings(run.connection):
        unplaced = "NOT EXISTS (SELECT 1 FROM places WHERE part = parts.id)"
        run.connection.execute(f"DELETE FROM parts WHERE id IN dropped AND {unplaced}")
        run.connection.execute("DELETE FROM dropped")
        derive(run)
        file_vectors(run)


def _finish(run: Run) -> None:
    run.connection.execute("DELETE FROM settings WHERE key IN ('unfinished', 'migrated')")
    run.connection.commit()
    report = run.report
    report.files, report.definitions, report.contracts, report.comments = run.connection.execute(_COUNTS).fetchone()
