"""Sentences that are read off the code: who may call it, when it reverts, and what it emits."""

import re
from collections.abc import Iterable, Iterator

from solkin.writing.comments import printable
from solkin.writing.evidence import Evidence, Step, steps

_MOST_CONDITIONS = 3
_LONGEST_CONDITION = 60
_TIGHT = re.compile(r" (?=[.,)\]])|(?<=[.(\[!]) |(?<=[\w\])]) (?=[(\[])")


def facts(evidence: Evidence) -> list[str]:
    found = []
    if evidence.code.kind != "modifier":
        if caller := evidence.only_caller:
            found.append(f"Only {'the owner' if caller.strip('_') == 'owner' else f'`{caller}`'} can call it")
        elif guards := evidence.guarding_modifiers:
            found.append(f"The caller is checked by {_listed(guards)}")
    body = steps(evidence.code)
    conditions = list(_conditions(body, says_caller=bool(found and evidence.only_caller)))[:_MOST_CONDITIONS]
    if needed := [text for is_needed, text in conditions if is_needed]:
        found.append(f"Requires {_listed(needed)}")
    if refused := [text for is_needed, text in conditions if not is_needed]:
        found.append(f"Reverts if {_listed(refused, 'or')}")
    emits = [step for step in body if step.kind == "emit" and "(" in step.tokens]
    names = [(step.tokens[step.tokens.index("(") - 1], step.always) for step in emits]
    if certain := [name for name, always in names if always]:
        found.append(f"Emits {_listed(certain)}")
    if possible := [name for name, _ in names if name not in certain]:
        found.append(f"May emit {_listed(possible)}")
    return found


def _conditions(body: list[Step], says_caller: bool) -> Iterator[tuple[bool, str]]:
    """The short conditions of the checks that open the body, and whether each must hold or must not.

    Later checks speak of local variables, or of state that has changed since the call began.
    """
    for step, following in zip(body, [*body[1:], None], strict=False):
        if step.kind == "revert" and not step.always:
            continue
        if step.kind not in ("check", "condition") or not step.always or step.tokens[1:2] != ["("]:
            return
        is_needed = step.tokens[0] in ("require", "assert")
        if not is_needed and not (step.tokens[0] == "if" and following and following.kind == "revert"):
            return
        tokens = _first_argument(step.tokens)
        text = _TIGHT.sub("", " ".join(tokens))
        is_plain = text == printable(text) and not any(token[0] in "\"'" for token in tokens)
        if is_plain and len(text) <= _LONGEST_CONDITION and not (says_caller and step.sole_caller):
            yield is_needed, text


def _first_argument(tokens: list[str]) -> list[str]:
    depth = 0
    for end, token in enumerate(tokens[1:], 1):
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        if not depth or (depth == 1 and token == ","):
            return tokens[2:end]
    return []


def _listed(names: Iterable[str], joint: str = "and") -> str:
    *others, last = (f"`{name}`" for name in dict.fromkeys(names))
    return f"{', '.join(others)} {joint} {last}" if others else last
