"""Bug signatures: a description, and the facts of a function's vulnerable and fixed forms. They hold no source."""

import json
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from solkin.analysis.results import Severity
from solkin.errors import SolkinError
from solkin.solidity.facts import Facts

FORMAT = 1
SHIPPED = Path(__file__).parents[1] / "data" / "bugs.json"


@dataclass(eq=False)
class Pattern:
    """The forms that one function took."""

    function: str
    vulnerable: list[Facts]
    fixed: list[Facts]
    """Empty where the fix deleted the function."""
    unaffected: list[Facts] = field(default_factory=list)
    """Look-alikes that never had the bug, such as the forms from before it came in."""
    conditions: list[str] = field(default_factory=list)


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


def dump_bugs(bugs: list[Bug]) -> str:
    def encode(value: Any) -> Any:
        return {"kind": value.kind, "statements": value.lines()} if isinstance(value, Facts) else vars(value)

    return json.dumps({"format": FORMAT, "bugs": bugs}, default=encode, indent=1) + "\n"


def load_bugs(file: Path) -> list[Bug]:
    stored = json.loads(file.read_bytes())
    if stored["format"] != FORMAT:
        raise SolkinError(f"{file} has format {stored['format']}, which needs a newer solkin")
    return [Bug(**bug | {"patterns": list(map(_pattern, bug["patterns"]))}) for bug in stored["bugs"]]


def _pattern(stored: dict[str, Any]) -> Pattern:
    forms: dict[str, Any] = {
        group: [Facts(form["kind"], None, form["statements"]) for form in stored[group]]
        for group in ("vulnerable", "fixed", "unaffected")
    }
    return Pattern(**stored | forms)


@cache
def shipped_bugs() -> list[Bug]:
    return load_bugs(SHIPPED)
