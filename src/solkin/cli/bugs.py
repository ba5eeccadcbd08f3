"""solkin bugs"""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from solkin.cli import common
from solkin.cli.common import Format
from solkin.errors import SolkinError
from solkin.report.terminal import plain

app = typer.Typer(no_args_is_help=True, help="The known bugs, and signatures of your own.")
common.app.add_typer(app, name="bugs")


class Level(StrEnum):
    info = "info"
    low = "low"
    moderate = "moderate"
    high = "high"
    critical = "critical"


@app.command("list")
def list_bugs(
    bugs: common.BugsOption = None, form: common.FormatOption = Format.text, output: common.OutputOption = None
) -> None:
    """Every bug that scans look for."""
    from solkin.bugs.signatures import known_bugs
    from solkin.report.bugs_text import list_text

    known = known_bugs(bugs or ())
    if form == Format.json:
        rows = [{name: value for name, value in vars(bug).items() if name != "patterns"} for bug in known]
        common.write_result(json.dumps({"schema": 1, "bugs": rows}, indent=2) + "\n", output)
    else:
        common.write_result(list_text(known, common.in_colour(output)), output)


@app.command()
def show(
    name: Annotated[str, typer.Argument(metavar="ID", help="An id or an alias, such as a CVE.")],
    bugs: common.BugsOption = None,
    form: common.FormatOption = Format.text,
    output: common.OutputOption = None,
) -> None:
    """One bug: its cause, its fix, and what is matched."""
    from solkin.bugs.signatures import dump_bugs, known_bugs
    from solkin.report.bugs_text import show_text

    for bug in known_bugs(bugs or ()):
        if name.lower() in map(str.lower, (bug.id, *bug.aliases)):
            text = dump_bugs([bug]) if form == Format.json else show_text(bug, common.in_colour(output))
            common.write_result(text, output)
            return
    raise SolkinError(f"no bug is known as {name}; `solkin bugs list` names them")


@app.command()
def add(
    vulnerable: Annotated[Path | None, typer.Argument(help="The file or folder with the bug.")] = None,
    fixed: Annotated[Path | None, typer.Argument(help="The same after the fix.")] = None,
    commit: Annotated[str | None, typer.Option(metavar="REV", help="Take both from a fix commit instead.")] = None,
    repository: Annotated[Path, typer.Option("--repo", metavar="DIR", help="The commit's repository.")] = Path(),
    name: Annotated[str | None, typer.Option("--id", help="By default, made from the function's name.")] = None,
    title: Annotated[str | None, typer.Option(help="One line for reports.")] = None,
    severity: Annotated[Level, typer.Option()] = Level.moderate,
    cause: Annotated[str | None, typer.Option(help="What goes wrong.")] = None,
    fix: Annotated[str | None, typer.Option(help="What to do. By default, what the fix changed.")] = None,
    link: Annotated[str | None, typer.Option(help="Where to read more.")] = None,
    functions: Annotated[
        list[str] | None, typer.Option("--function", metavar="NAME", help="Only this one of those that changed.")
    ] = None,
    conditions: Annotated[
        list[str] | None, typer.Option("--where", metavar="CONDITION", help="Such as 'wrapping' or 'alongside:Base'.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="By default, the nearest solkin-bugs.json.")
    ] = None,
) -> None:
    """Make a signature from a vulnerable and a fixed version, so that scans find the bug's relatives."""
    from solkin.bugs import making
    from solkin.bugs.signatures import TEAM_FILE, Bug
    from solkin.home import nearest

    if commit and not vulnerable:
        before, after = making.read_commit(commit, repository)
    elif vulnerable and fixed and not commit:
        before, after = making.read_version(vulnerable), making.read_version(fixed)
    else:
        raise SolkinError("give either VULNERABLE and FIXED, or --commit")
    patterns = making.make_patterns(before, after, functions or (), conditions or ())
    changed = ", ".join(pattern.function for pattern in patterns)
    bug = Bug(
        id=name or f"local-{patterns[0].function}",
        severity=severity.value,
        title=title or f"A bug that was fixed in {changed}",
        cause=cause or "This code is as that was before its fix.",
        fix=fix or making.describe_fix(patterns),
        link=link,
        patterns=patterns,
    )
    file = output or nearest(TEAM_FILE) or Path(TEAM_FILE)
    making.add_bug(bug, file)
    typer.echo(plain(f"Added {bug.id} to {file}, from {changed}."))
