"""What a definition's code shows that it does: the words it uses, what it checks, and who may call it."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from solkin.solidity.builtins import GLOBALS, KEYWORDS
from solkin.solidity.code import Code
from solkin.solidity.signatures import signature
from solkin.solidity.tokens import NAME_START
from solkin.writing.comments import split_name, stem, stems
from solkin.writing.effects import Effects
from solkin.writing.expressions import CALLER
from solkin.writing.scope import Scope
from solkin.writing.steps import Step, joined_text, steps
from solkin.writing.tracing import Trace
from solkin.writing.vocabulary import CHECKING, SETTING, name_stems, signs

__all__ = ["Evidence", "Scope"]

_CALL_DEPTH = 4
_MOST_REACHED = 60
_WEIGHING = frozenset({"<", "<=", ">", ">=", "/"})
_MENTIONS_CALLER = re.compile(rf"{CALLER}|tx \. origin")
_HARMLESS = frozenset({"push", "pop", "add", "sub", "mul", "div", "encode", "encodePacked"})
_CHECKING_NAME = re.compile(r"_*(?:check|only|require|enforce|assert|ensure|auth|verify|validate)")


def _words(tokens: Sequence[str]) -> set[str]:
    """Those of names, strings and signs."""
    quoted = {stem for token in tokens if token[0] in "\"'" for stem in stems(token)}
    return name_stems(tokens) | quoted | signs(joined_text(tokens))


class Evidence:
    def __init__(self, code: Code, scope: Scope) -> None:
        self.code = code
        self.scope = scope
        self.name = [stem(word) for word in split_name(code.name or "")]
        self.changes = signature(code).mutability in (None, "payable")
        """Whether it may change state."""

    @cached_property
    def words(self) -> set[str]:
        """The stems that a sentence about it may use."""
        called = {
            sign for code in self.reached[1:] if code.kind != "modifier" for sign in signs(joined_text(code.tokens))
        }
        own = _words(self.code.tokens) | {stem(self.code.kind)}
        own |= {stem(first + second) for first, second in pairwise(split_name(self.code.name or ""))}
        own |= called & stems("transfer" if "ether" in own else "ether token transfer")
        own |= CHECKING if self.checked else set()
        own |= SETTING if self.changes and "=" in self.code.tokens else set()
        # In a token's contract anything may concern tokens, unless it moves ether.
        return own | (self.scope.title_words - stems("token") if "ether" in own else self.scope.title_words)

    @cached_property
    def checked(self) -> set[str]:
        """The stems in what it checks, by itself or through modifiers and calls. Empty if it checks nothing."""
        found: set[str] = set()
        for code in self.reached:
            for step in steps(code):
                if step.kind in ("check", "revert", "condition"):
                    found |= _words(step.tokens) | name_stems([code.name or ""] if code.kind == "modifier" else [])
        return found | name_stems(self._unseen_checks)

    @cached_property
    def checks_arithmetic(self) -> bool:
        """Whether it is a pure sum whose own check compares sizes or divides back, as a guard against overflow does."""
        checks = (step.tokens for step in steps(self.code) if step.kind == "check")
        return signature(self.code).mutability == "pure" and any(_WEIGHING.intersection(own) for own in checks)

    @cached_property
    def callers(self) -> set[str]:
        """The stems in its checks of the caller, and in the names of the modifiers that make them."""
        found = name_stems(self._unseen_checks)
        for code in self.reached:
            found |= {stem for step in steps(code) if self._admits_caller(step) for stem in name_stems(step.tokens)}
        return found | name_stems(self.guarding_modifiers)

    @cached_property
    def admits_several(self) -> bool:
        """Whether a check of the caller has alternatives."""
        checks = (step for code in self.reached for step in steps(code) if self._admits_caller(step))
        return any(
            ("&&" if step.kind == "check" and step.tokens[0] == "if" else "||") in step.tokens for step in checks
        )

    @cached_property
    def guarding_modifiers(self) -> list[str]:
        """Its modifiers that were found, and do check the caller."""
        own = [self.code.name] if self.code.kind == "modifier" and self.code.name else []
        bodies = {name: [self.code] for name in own} | {
            name: self.scope.bodies(name) for name in signature(self.code).modifiers
        }
        return [name for name, codes in bodies.items() if codes and self._checks_caller(self._reach(codes))]

    @cached_property
    def effects(self) -> Effects:
        return Effects(Trace(self.code, self.scope))

    @cached_property
    def emits(self) -> bool:
        return any(step.event for code in self.reached for step in steps(code))

    @cached_property
    def ignores_caller(self) -> bool:
        """Whether all the code that it runs is at hand, and none of it can tell one caller from another."""
        known = KEYWORDS | GLOBALS | self.scope.events
        return (
            self.effects.trace.is_whole
            and not any(
                _MENTIONS_CALLER.search(joined_text(code.tokens)) or "assembly" in code.tokens for code in self.reached
            )
            and len(self.reached) < _MOST_REACHED
            and all(
                name in known or any(body in self.reached for body in self.scope.bodies(name))
                for code in self.reached
                for name in (*signature(code).modifiers, *_called(code))
            )
            and all(
                set(_called(code, qualified=True)) - set(_called(code)) <= _HARMLESS and "super" not in code.tokens
                for code in self.reached
            )
        )

    @cached_property
    def reached(self) -> list[Code]:
        return self._reach([self.code])

    @cached_property
    def _unseen_checks(self) -> list[str]:
        """Modifiers and checking helpers whose code is not at hand, which have to be taken at their word."""
        names = [name for name in signature(self.code).modifiers if self.code.kind != "constructor"]
        names += [name for code in self.reached for name in _called(code, qualified=True) if _CHECKING_NAME.match(name)]
        return [name for name in names if name != "require" and name != "assert" and not self.scope.bodies(name)]

    def _reach(self, codes: list[Code]) -> list[Code]:
        """These, with the modifiers and functions of the contract that they run."""
        reached = dict.fromkeys(codes)
        for _ in range(_CALL_DEPTH):
            names = dict.fromkeys(name for code in codes for name in (*signature(code).modifiers, *_called(code)))
            codes = [body for name in names for body in self.scope.bodies(name) if body not in reached]
            codes = codes[: _MOST_REACHED - len(reached)]
            reached |= dict.fromkeys(codes)
        return list(reached)

    def _checks_caller(self, reached: list[Code]) -> bool:
        """The check may be in a helper that is handed the caller, as in `_checkRole(role, msg.sender)`."""
        every = [step for code in reached for step in steps(code)]
        hands_over = any(step.kind == "call" and _MENTIONS_CALLER.search(step.text) for step in every)
        return any(self._admits_caller(step) or (hands_over and step.kind == "check") for step in every)

    def _admits_caller(self, step: Step) -> bool:
        """Whether the step lets only some callers through. `require(msg.sender != owner)` does not."""
        if step.kind not in ("check", "condition"):
            return False
        helpers = (body for token in step.tokens for body in self.scope.bodies(token))
        if not any(map(_MENTIONS_CALLER.search, (step.text, *(joined_text(body.tokens) for body in helpers)))):
            return False
        fails_when_true = step.kind == "check" and step.tokens[0] == "if"
        negated = "!=" in step.tokens or "!" in step.tokens or "iszero" in step.tokens
        return negated if fails_when_true else not negated or "==" in step.tokens


def _called(code: Code, qualified: bool = False) -> Iterator[str]:
    tokens = code.tokens
    for i in range(signature(code).body + 1, len(tokens) - 1):
        if tokens[i + 1] == "(" and tokens[i][0] in NAME_START and (qualified or tokens[i - 1] != "."):
            yield tokens[i]
