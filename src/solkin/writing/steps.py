"""The statements of a body, each with whether it is sure to run."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from solkin.solidity.code import Code
from solkin.solidity.statements import HEADER_KINDS
from solkin.solidity.tokens import tokenize
from solkin.writing.expressions import CALLER

_BRANCHING = frozenset({"&&", "||", "?"})
_SUBJECT = r"([A-Za-z_$][\w$]*)(?: \( \))?"
_ONLY_CALLER = [
    re.compile(pattern)
    for equal, form in (("==", r"^(?:require|assert) \( {} (?:,|\) ;)"), ("!=", r"^if \( {} \)$"))
    for pattern in (form.format(f"{CALLER} {equal} {_SUBJECT}"), form.format(f"{_SUBJECT} {equal} {CALLER}"))
]


class Step(NamedTuple):
    """A statement of a body."""

    kind: str
    tokens: list[str]
    text: str
    """Its tokens joined by spaces, without strings."""
    always: bool
    """Whether every call that does not revert runs it."""
    in_assembly: bool

    @property
    def always_calls(self) -> bool:
        """Whether the same holds for every call that is written in it."""
        return self.always and self.kind not in ("try", "loop") and _BRANCHING.isdisjoint(self.tokens)

    @property
    def sole_caller(self) -> str | None:
        """The name that this check demands the caller to equal."""
        matches = (pattern.match(self.text) for pattern in _ONLY_CALLER if self.kind == "check")
        return next((match[1] for match in matches if match), None)

    @property
    def event(self) -> str | None:
        """The name of the event that it emits. Old code does so without `emit`."""
        if self.kind == "emit" and "(" in self.tokens:
            return self.tokens[self.tokens.index("(") - 1]
        is_old_emit = self.kind == "call" and self.tokens[0][0].isupper() and self.tokens[1:2] == ["("]
        return self.tokens[0] if is_old_emit else None


@lru_cache(maxsize=5_000)
def steps(code: Code) -> list[Step]:
    found: list[Step] = []
    around: list[str] = []
    may_have_left = False
    for statement in code.statements if code.has_body else ():
        if statement.kind not in HEADER_KINDS:
            tokens = tokenize(code.text[statement.start : statement.end])
            # An old modifier checks by running the function only under a condition.
            kind = "condition" if statement.kind == "if" and code.kind == "modifier" else statement.kind
            del around[statement.depth :]
            is_branch = bool({*around} - {"unchecked"}) or (bool(found) and found[-1].kind == "else")
            found.append(
                Step(kind, tokens, joined_text(tokens), not (is_branch or may_have_left), "assembly" in around)
            )
            may_have_left |= kind == "return" or (kind == "placeholder" and is_branch)
            around.append(kind)
    return found


def joined_text(tokens: Iterable[str]) -> str:
    return " ".join([token for token in tokens if token[0] not in "\"'"])
