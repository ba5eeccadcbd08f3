"""`solkin train encoder`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from solkin.cli.common import JobsOption, PathsArgument, progress, train_app
from solkin.report.terminal import plain


class Preset(StrEnum):
    default = "default"
    srcl = "srcl"
    paper = "paper"


@train_app.command()
def encoder(
    paths: PathsArgument,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The model's folder, for --encoder.")],
    preset: Annotated[
        Preset, typer.Option(help="The recipe of the default encoder, of the shipped srcl, or of the SRCL paper.")
    ] = Preset.default,
    steps: Annotated[int | None, typer.Option(min=1, help="Stop after this many steps.")] = None,
    minutes: Annotated[float | None, typer.Option(min=0, help="Stop after this much time spent on steps.")] = None,
    epochs: Annotated[float | None, typer.Option(min=0, help="Stop after this many draws for each contract.")] = None,
    without: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PART",
            help="Switch off a task (global, local, decoder) or an operation (type-replacement, value-replacement, "
            "pair-insertion) of SRCL.",
        ),
    ] = None,
    teacher: Annotated[
        str | None, typer.Option(metavar="ENCODER", help="An encoder whose vectors SRCL learns as well.")
    ] = None,
    unlabelled: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A contract name that must not serve as a label.")
    ] = None,
    batch: Annotated[int | None, typer.Option(min=1, help="Pairs, or for SRCL contracts, in a step.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed and --steps give the same model.")] = 0,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the last checkpoint in the folder.")] = False,
    checkpoint_minutes: Annotated[float, typer.Option(min=0, help="How often to save and validate.")] = 5,
    cache: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the parsed corpus here, and reuse it for the same paths.")
    ] = None,
    jobs: JobsOption = None,
) -> None:
    """Train an encoder on your own contracts. One file in eight is held out for validation."""
    from dataclasses import replace

    from solkin.models.settings import PRESETS

    changes: dict[str, Any] = {"seed": seed, "without": tuple(without or ()), "unlabelled": tuple(unlabelled or ())}
    changes |= {name: value for name, value in (("teacher", teacher), ("batch", batch)) if value}
    if (steps, minutes, epochs) != (None, None, None):
        changes |= {"steps": steps, "minutes": minutes, "epochs": epochs}
    settings = replace(PRESETS[preset], **changes)

    from solkin.training.encoder import Run, train_encoder

    def say(line: str) -> None:
        print(plain(line), file=sys.stderr)

    with progress("parsing") as update:
        train_encoder(Run(paths, output, cache, resume, checkpoint_minutes, jobs, say, update), settings)
