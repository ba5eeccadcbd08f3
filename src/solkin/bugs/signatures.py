"""Bug signatures, ours and users' alike: a description, a function's vulnerable and fixed forms, and conditions.

A form is stored as source where that is ours or the user's to keep, and otherwise as facts.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from solkin.analysis.results import SEVERITIES, Severity
from solkin.bugs.conditions import Condition
from solkin.errors import SolkinError
from solkin.home import nearest
from solkin.solidity.code import Code
from solkin.solidity.definitions import read_unit
from solkin.solidity.facts import Comparable, Facts, facts_of

FORMAT = 1
SHIPPED = Path(__file__).parents[1] / "data" / "bugs.json"
TEAM_FILE = "solkin-bugs.json"

_GROUPS = ("vulnerable", "fixed", "unaffected")


@dataclass(eq=False)
class Pattern:
    function: str
    """Where it was taken from, for readers."""
    vulnerable: list[Comparable] = field(default_factory=list)
    """With none, the conditions alone decide."""
    fixed: list[Comparable] = field(default_factory=list)
    """Empty where the fix deleted the function."""
    unaffected: list[Comparable] = field(default_factory=list)
    """Look-alikes that never had the bug, such as the forms from before it came in."""
    conditions: list[Condition] = field(default_factory=list)
    partial: bool = False
    """Its forms are a few statements to be found in any function, not whole functions."""


@dataclass(eq=False)
class Bug:
    id: str
    severity: Severity
    title: str
    cause: str
    fix: str
    patterns: list[Pattern]
    aliases: list[str] = field(default_factory=list)
    package: str | None = None
    link: str | None = None
    model_labelled: bool = False
    """The severity is a model's judgement, not a publisher's."""
    unmeasured: bool = False
    """Too few labelled files have it to say how well it is found."""


def form_of(source: str) -> Code:
    functions = [d.code for d in read_unit(source.encode("utf-8", "surrogateescape")).walk() if d.has_body]
    if len(functions) != 1:
        raise ValueError(f"a form must be one function, not {source[:60]!r}")
    return functions[0]


def dump_bugs(bugs: list[Bug]) -> str:
    def encode(value: Any) -> Any:
        if isinstance(value, Code):
            return {"source": value.text.decode("utf-8", "surrogateescape").splitlines()}
        if isinstance(value, Facts):
            return {"kind": value.kind, "statements": facts_of(value)}
        return str(value) if isinstance(value, Condition) else vars(value)

    return json.dumps({"format": FORMAT, "bugs": bugs}, default=encode, indent=1) + "\n"


def load_bugs(file: Path) -> list[Bug]:
    try:
        stored = json.loads(file.read_bytes())
        if stored["format"] != FORMAT:
            raise SolkinError(f"{file} has format {stored['format']}, which needs a newer solkin")
        return list(map(_bug, stored["bugs"]))
    except OSError as error:
        raise SolkinError(f"{file} cannot be read: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise SolkinError(f"{file} is not a valid signature file: {error}") from None


def _bug(stored: dict[str, Any]) -> Bug:
    parsed: dict[str, Any] = {"patterns": list(map(_pattern, stored["patterns"]))}
    bug = Bug(**stored | parsed)
    texts = (bug.id, bug.title, bug.cause, bug.fix, bug.link or "", bug.package or "", *bug.aliases)
    if bug.severity not in SEVERITIES or not all(isinstance(text, str) for text in texts):
        raise ValueError(f"{bug.id}: the severity must be one of {', '.join(SEVERITIES)}, and descriptions text")
    return bug


def _pattern(stored: dict[str, Any]) -> Pattern:
    parsed: dict[str, Any] = {group: list(map(_form, stored.get(group, ()))) for group in _GROUPS}
    parsed["conditions"] = list(map(Condition.parse, stored.get("conditions", ())))
    pattern = Pattern(**stored | parsed)
    if not pattern.vulnerable and not any(c.name == "named" and c.is_wanted for c in pattern.conditions):
        raise ValueError("a pattern needs a vulnerable form, or a `named` condition")
    return pattern


def _form(stored: dict[str, Any]) -> Comparable:
    return (
        form_of("\n".join(stored["source"]))
        if "source" in stored
        else Facts(stored["kind"], None, stored["statements"])
    )


@cache
def shipped_bugs() -> list[Bug]:
    return load_bugs(SHIPPED)


def known_bugs(files: Iterable[Path] = (), isolated: bool = False) -> list[Bug]:
    """The shipped bugs, then those in `files`, and unless `isolated` those in the nearest team file."""
    own = dict.fromkeys(file.resolve() for file in (None if isolated else nearest(TEAM_FILE), *files) if file)
    bugs: dict[str, Bug] = {bug.id: bug for bug in shipped_bugs()}
    for file in own:
        for bug in load_bugs(file):
            if bugs.setdefault(bug.id, bug) is not bug:
                raise SolkinError(f"{file}: the id {bug.id} is already taken")
    return list(bugs.values())
