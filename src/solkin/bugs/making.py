"""Makes a user's signature from the code before and after a fix."""

import subprocess
from collections.abc import Iterable
from pathlib import Path

from solkin.analysis.changes import compare
from solkin.bugs.conditions import Condition
from solkin.bugs.matcher import match
from solkin.bugs.reach import parameter_types
from solkin.bugs.signatures import Bug, Pattern, dump_bugs, form_of, load_bugs, shipped_bugs
from solkin.errors import SolkinError
from solkin.home import store
from solkin.inputs.workspace import Workspace
from solkin.solidity.code import Code
from solkin.solidity.definitions import Definition, Unit, read_unit


def read_version(path: Path) -> list[Unit]:
    workspace = Workspace(path, follow_imports=False)
    reads = list(workspace.map(lambda source, unit: unit, processes=1))
    problems = [f"{read.source.name}: {read.message}" for read in reads if read.status != "read"]
    for problem in (*problems, *(f"{path}: {error}" for error in workspace.errors)):
        raise SolkinError(problem)
    return [read.result for read in reads if read.result]


def read_commit(revision: str, repository: Path) -> tuple[list[Unit], list[Unit]]:
    """The Solidity files that a commit changed, before it and after."""

    def git(*arguments: str) -> bytes:
        done = subprocess.run(["git", "-C", repository, *arguments], capture_output=True, check=False)
        if done.returncode:
            raise SolkinError(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout

    commit = git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}").decode().strip()
    listing = git("diff-tree", "-r", "-M", "--diff-filter=MR", f"{commit}^", commit, "--", ":(top)*.sol")
    blobs = [line.split()[2:4] for line in listing.decode(errors="replace").splitlines()]
    before, after = ([read_unit(git("cat-file", "blob", pair[side])) for pair in blobs] for side in (0, 1))
    for damage in (unit.damage for unit in (*before, *after) if unit.damage):
        raise SolkinError(f"a file of {revision} has {damage}")
    return before, after


def make_patterns(
    before: list[Unit], after: list[Unit], functions: Iterable[str] = (), conditions: Iterable[str] = ()
) -> list[Pattern]:
    """A pattern for each function that the fix changed, or for those of them in `functions`."""
    try:
        context = list(map(Condition.parse, conditions))
    except ValueError as error:
        raise SolkinError(str(error)) from None
    wanted = set(functions)
    fixed = [d for unit in after for d in unit.walk() if d.has_body]
    unchanged = {(d.contract, d.code.exact) for d in fixed}
    patterns = []
    for old in (
        d for unit in before for d in unit.walk() if d.has_body and (d.contract, d.code.exact) not in unchanged
    ):
        label = ".".join(filter(None, (old.contract, old.name or old.kind)))
        new = _counterpart(old, fixed)
        if new and compare(old.code, new.code) and (not wanted or wanted & {label, old.name}):
            pattern = Pattern(label, [form_of(_text(old))], [form_of(_text(new))], conditions=list(context))
            if not old.code.is_substantial and old.contract:  # too short to be told from its look-alikes
                pattern.conditions.append(Condition("within", (old.contract,)))
            if match(pattern, old.code, True) is not None and match(pattern, new.code, True) is None:
                patterns.append(pattern)
    if not patterns:
        which = f"none of {', '.join(sorted(wanted))}" if wanted else "no function or modifier"
        raise SolkinError(f"{which} differs between the two versions in more than names, messages and layout")
    return patterns


def describe_fix(patterns: list[Pattern]) -> str:
    pairs = [(pattern.vulnerable[0], pattern.fixed[0]) for pattern in patterns]
    summaries = [change.summary for old, new in pairs if isinstance(new, Code) for change in compare(old, new)]
    return f"As in the fix: {'; '.join(summaries[:3])}{'; and more' if len(summaries) > 3 else ''}."


def _text(function: Definition) -> str:
    return function.code.text.decode("utf-8", "surrogateescape")


def _counterpart(old: Definition, fixed: list[Definition]) -> Definition | None:
    def closeness(new: Definition) -> tuple[bool, bool]:
        return new.contract == old.contract, parameter_types(new) == parameter_types(old)

    return max((new for new in fixed if (new.kind, new.name) == (old.kind, old.name)), key=closeness, default=None)


def add_bug(bug: Bug, file: Path) -> None:
    bugs = load_bugs(file) if file.exists() else []
    if bug.id in {other.id for other in (*bugs, *shipped_bugs())}:
        raise SolkinError(f"the id {bug.id} is already taken; choose another with --id")
    store(file.resolve(), dump_bugs([*bugs, bug]).encode())
