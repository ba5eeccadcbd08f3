"""`solkin train writer`."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from solkin.cli.common import PathsArgument, train_app
from solkin.errors import extra_needed
from solkin.report.terminal import plain


@train_app.command()
def writer(
    paths: PathsArgument,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The model's folder, for --writer.")],
    model: Annotated[
        str, typer.Option(metavar="NAME", help="A Hugging Face sequence-to-sequence model, or its folder.")
    ] = "google-t5/t5-small",
    start: Annotated[
        str | None,
        typer.Option("--from", metavar="WRITER", help="Go on from `default`, the shipped writer, or from a folder."),
    ] = None,
    retriever: Annotated[
        str,
        typer.Option(metavar="NAME", help="default, srcl, a Hugging Face text encoder, or none to search by words."),
    ] = "default",
    paper: Annotated[
        bool, typer.Option("--paper", help="CCGRA's own retrieval, prompt and decoding, without our additions.")
    ] = False,
    epochs: Annotated[int, typer.Option(min=1, help="Passes over the pairs.")] = 1,
    minutes: Annotated[
        float | None, typer.Option(min=0.001, help="End the schedule after this long, if the passes take longer.")
    ] = None,
    rate: Annotated[
        float, typer.Option(min=0, help="The peak learning rate, as a share of each tensor's size.")
    ] = 5e-3,
    validation: Annotated[int, typer.Option(min=8, help="Pairs to hold out; at most a fifth are.")] = 4_000,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the last checkpoint in the folder.")] = False,
    checkpoint_minutes: Annotated[float, typer.Option(min=0, help="How often to save and validate.")] = 10,
) -> None:
    """Fine-tune a comment writer on your own contracts."""
    if not find_spec("transformers"):
        raise extra_needed("training", "train")

    from solkin.training.writer import Settings, train_writer

    def say(line: str) -> None:
        print(plain(line), file=sys.stderr)

    settings = Settings(model, retriever, "paper" if paper else "solkin", epochs, minutes, rate, validation, start)
    card = train_writer(paths, output, settings, resume, checkpoint_minutes, say)
    say(f"saved in {output}: {', '.join(f'{name} {value}' for name, value in card.training.items())}")
