"""What the commands share: the Typer apps, options, progress, and writing results."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from solkin.report.terminal import plain

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
train_app = typer.Typer(no_args_is_help=True, help="Train a model on your own corpus.")
app.add_typer(train_app, name="train")

_QUIET_SECONDS = 1.5
_LOG_EVERY_SECONDS = 10


class Format(StrEnum):
    text = "text"
    json = "json"


class Level(StrEnum):
    function = "function"
    contract = "contract"
    file = "file"


_PATHS = typer.Argument(
    metavar="PATH...",
    allow_dash=True,
    readable=False,
    help="A file, a folder, a saved Etherscan reply, standard JSON input, a build-info file, or - for stdin.",
)
PathsArgument = Annotated[list[Path], _PATHS]
OptionalPaths = Annotated[list[Path] | None, _PATHS]
IncludeOption = Annotated[
    list[str] | None,
    typer.Option("--include", metavar="PATTERN", help="Also take files that are out of scope, such as 'test/'."),
]
ExcludeOption = Annotated[
    list[str] | None, typer.Option("--exclude", metavar="PATTERN", help="Leave out files, written as in .gitignore.")
]
BugsOption = Annotated[
    list[Path] | None,
    typer.Option("--bugs", metavar="FILE", help="More bug signatures. The nearest solkin-bugs.json always counts."),
]
EncoderOption = Annotated[
    str | None,
    typer.Option("--encoder", metavar="NAME|DIR", help="default, srcl, or a folder from `solkin train encoder`."),
]
FormatOption = Annotated[Format, typer.Option("--format", help="The form of the report.")]
OutputOption = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write the report here instead of to stdout.")
]
JobsOption = Annotated[int | None, typer.Option("--jobs", "-j", min=1, help="Processes to use. Default: one a core.")]


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"solkin {version('solkin')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Understand Solidity that you did not write."""


def paths_or_index(paths: list[Path] | None, index: Path | None) -> list[Path]:
    if not paths and not index:
        raise typer.BadParameter("give a PATH, or --index")
    return paths or []


def complain(label: str, message: str) -> None:
    """One line on stderr, such as `error: ...` or `note: ...`."""
    print(f"{label}: {plain(message)}", file=sys.stderr)


def finish(
    files: Iterable[tuple[str, str, str | None]], errors: list[str], notes: list[str], failed: bool = False
) -> None:
    """Names each (file, status, message) that was not read whole, and exits: 2 if anything was not, 1 if `failed`."""
    errors = [*(f"{file}: {status}: {message}" for file, status, message in files if status != "read"), *errors]
    for note in notes:
        complain("note", note)
    for error in errors:
        complain("error", error)
    raise typer.Exit(2 if errors else int(failed))


def in_colour(output: Path | None) -> bool:
    return not output and sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def write_result(text: str, output: Path | None) -> None:
    if output:
        output.write_text(text, "utf-8", "backslashreplace")
        return
    try:
        sys.stdout.buffer.write(text.encode(sys.stdout.encoding, "backslashreplace"))
        sys.stdout.flush()
    except BrokenPipeError:  # Typer would exit with 1, which means findings
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # so that the flush at exit is quiet
        raise typer.Exit(141) from None


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields `update(done, total)`. A short run shows nothing; a long one a bar, or lines if stderr is no terminal."""
    due = time.monotonic() + (_QUIET_SECONDS if sys.stderr.isatty() else _LOG_EVERY_SECONDS)
    draw: Callable[[int, int], None] | None = None

    def update(done: int, total: int) -> None:
        nonlocal due, draw
        if draw:
            draw(done, total)
        elif time.monotonic() < due:
            return
        elif sys.stderr.isatty():
            draw = stack.enter_context(_bar(label))
        else:
            print(f"{label}: {done:,} of {total:,}", file=sys.stderr)
            due = time.monotonic() + _LOG_EVERY_SECONDS

    with ExitStack() as stack:
        yield update


@contextmanager
def _bar(label: str) -> Iterator[Callable[[int, int], None]]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label)
        yield lambda done, total: bar.update(task, completed=done, total=total)
