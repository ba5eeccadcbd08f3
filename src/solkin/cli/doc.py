"""`solkin doc`."""

import os
import warnings
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from solkin.cli import common
from solkin.cli.common import Format, app
from solkin.errors import SolkinError
from solkin.report.terminal import counted

if TYPE_CHECKING:
    from solkin.writing.documenting import Plan
    from solkin.writing.survey import Survey

_LISTED_REFUSALS = 20
_METADATA_NOTE = (
    "comments change the metadata hash in the bytecode, and so CREATE2 addresses and the match with deployed code,"
    " unless bytecodeHash is none"
)


@app.command()
def doc(
    paths: common.PathsArgument,
    write: Annotated[bool, typer.Option("--write", help="Save the comments, instead of showing a diff.")] = False,
    check: Annotated[bool, typer.Option("--check", help="Exit with 1 on missing or wrong NatSpec.")] = False,
    require_tags: Annotated[
        bool, typer.Option("--require-tags", help="With --check, demand every @param and @return.")
    ] = False,
    visibility: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LIST", help="Of public, external, internal and private, or all. Default: public,external."
        ),
    ] = None,
    index: Annotated[Path | None, typer.Option(metavar="DIR", help="Also draw on the comments of this index.")] = None,
    writer: Annotated[Path | None, typer.Option(metavar="DIR", help="A model from `solkin train writer`.")] = None,
    writer_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Send the code and its examples to this OpenAI-compatible server instead."),
    ] = None,
    writer_model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The server's model, if it has several.")
    ] = None,
    writer_timeout: Annotated[
        float, typer.Option(metavar="SECONDS", min=0.01, help="How long to wait for each of the server's answers.")
    ] = 120,
    include: common.IncludeOption = None,
    exclude: common.ExcludeOption = None,
    form: common.FormatOption = Format.text,
    output: common.OutputOption = None,
) -> None:
    """Missing NatSpec: show it as a diff, write it, or fail if any is missing or wrong."""
    from solkin.parallel import collector_paused
    from solkin.writing.survey import DEFAULT_VISIBILITY, survey

    if write and check:
        raise typer.BadParameter("--write and --check exclude each other")
    if require_tags and not check:
        raise typer.BadParameter("--require-tags needs --check")
    if writer_model and not writer_url:
        raise typer.BadParameter("--writer-model needs --writer-url")
    visibilities = _visibilities(visibility) if visibility else DEFAULT_VISIBILITY
    with collector_paused():
        found = survey(paths, include or (), exclude or ())
        if check:
            _check(found, visibilities, require_tags, form, output)

    from solkin.writing.documenting import plan
    from solkin.writing.server import Server

    key = os.environ.get("SOLKIN_WRITER_KEY")
    server = Server(writer_url, writer_model, key, writer_timeout) if writer_url else None
    with common.progress("Writing") as update, warnings.catch_warnings(record=True) as caught:
        planned = plan(found, visibilities, index, writer, server, update)
    found.notes += [str(warning.message) for warning in caught]
    found.errors += planned.errors
    saved = _save(found, planned, paths) if write else []
    _report(found, planned, saved if write else None, form, output)
    common.finish(found.statuses, found.errors, found.notes)


def _visibilities(lists: list[str]) -> tuple[str, ...]:
    from solkin.solidity.signatures import VISIBILITIES

    named = tuple(word.strip() for listed in lists for word in listed.split(","))
    if unknown := set(named) - {*VISIBILITIES, "all"}:
        raise typer.BadParameter(f"{unknown.pop()!r} is none of {', '.join(VISIBILITIES)} and all")
    return VISIBILITIES if "all" in named else named


def _check(
    found: "Survey", visibilities: tuple[str, ...], require_tags: bool, form: Format, output: Path | None
) -> None:
    from solkin.report.doc_json import problems_json
    from solkin.report.doc_text import problems_text
    from solkin.writing.checking import check

    problems = check(found, visibilities, require_tags)
    if form == Format.json:
        common.write_result(problems_json(found, problems), output)
    elif problems or not (found.errors or any(status.message for status in found.statuses)):
        common.write_result(problems_text(problems, common.in_colour(output)), output)
    common.finish(found.statuses, found.errors, found.notes, failed=bool(problems))


def _save(found: "Survey", planned: "Plan", paths: list[Path]) -> list[str]:
    from solkin.writing.saving import save

    saved = []
    for file, text in planned.texts.items():
        try:
            save(file.source, text, paths)
            saved.append(file.source.name)
        except (SolkinError, OSError) as error:
            found.errors.append(f"{file.source.name}: not written: {getattr(error, 'strerror', None) or error}")
    if saved:
        found.notes.append(_METADATA_NOTE)
    return saved


def _report(found: "Survey", planned: "Plan", saved: list[str] | None, form: Format, output: Path | None) -> None:
    from solkin.report.doc_json import decisions_json
    from solkin.report.doc_text import diff, diff_for_terminal

    if form == Format.json:
        common.write_result(decisions_json(found, planned.decisions, saved or ()), output)
    elif saved is not None:
        common.write_result(f"{_summary(planned, set(saved))}\n", output)
    else:
        changed = (file for file in found.files if file in planned.texts)
        patch = b"".join(line for f in changed for line in diff(f.source.name, f.source.data, planned.texts[f]))
        if output:
            output.write_bytes(patch)
        else:
            common.write_result(diff_for_terminal(patch, common.in_colour(output)), None)
        found.notes.append(_summary(planned, None))
    found.notes[:0] = _refusals(planned) if form == Format.text else []


def _summary(planned: "Plan", saved: set[str] | None) -> str:
    counts = Counter(decision.action for decision in planned.decisions)
    files = Counter(d.file.source.name for d in planned.decisions if d.action in ("written", "inheritdoc"))
    kept = [count for name, count in files.items() if saved is None or name in saved]
    verb = "--write would add" if saved is None else "Added"
    parts = [f"{verb} {counted(sum(kept), 'comment')} to {counted(len(kept), 'file')}"]
    parts += [f"{counted(counts['inherited'], 'override')} left to inherit"] * bool(counts["inherited"])
    parts += [f"{counted(counts['refused'], 'definition')} left without"] * bool(counts["refused"])
    return "; ".join(parts) + "."


def _refusals(planned: "Plan") -> list[str]:
    from solkin.report.doc_text import qualified

    refused = [decision for decision in planned.decisions if decision.action == "refused"]
    lines = [
        f"{decision.file.source.name}:{item.line}: nothing written for"
        f" {qualified(item.kind, item.contract, item.name)}: {decision.reason}"
        for decision in refused[:_LISTED_REFUSALS]
        for item in [decision.definition]
    ]
    return lines + [f"and {len(refused) - len(lines):,} more; --format json lists them"] * (len(refused) > len(lines))
