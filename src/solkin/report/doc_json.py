"""The results of `doc` as JSON."""

import json
from collections.abc import Collection
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from solkin.writing.checking import Problem
    from solkin.writing.documenting import Decision
    from solkin.writing.survey import Survey

SCHEMA = 1


def problems_json(found: "Survey", problems: list["Problem"]) -> str:
    return _report(found, problems=[problem._asdict() for problem in problems])


def decisions_json(found: "Survey", decisions: list["Decision"], saved: Collection[str]) -> str:
    return _report(found, saved=list(saved), definitions=[_decision(decision) for decision in decisions])


def _report(found: "Survey", **parts: object) -> str:
    files = [status._asdict() for status in found.statuses]
    return json.dumps({"schema": SCHEMA, "files": files, "errors": found.errors, **parts}, indent=2) + "\n"


def _decision(decision: "Decision") -> dict[str, object]:
    from solkin.writing.comments import capitalised

    definition = decision.definition
    has_comment = decision.insertion and decision.action != "refused"
    return {
        "file": decision.file.source.name,
        "kind": definition.kind,
        "contract": definition.contract,
        "name": definition.name,
        "line": definition.line,
        "action": decision.action,
        "reason": decision.reason,
        "comment": decision.insertion.text.strip().decode() if decision.insertion and has_comment else None,
        "sentences": [
            {"tag": tag, "name": name, "text": capitalised(text), "confidence": confidence, "origin": origin}
            for tag, name, (text, confidence, origin) in decision.sentences
        ],
        "drew_on": [
            {**example.place._asdict(), "name": example.code.name, "fit": round(fit, 3)}
            for example, fit in decision.drew_on
        ],
    }
