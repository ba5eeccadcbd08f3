"""What a definition's code shows that it does: the words it uses, what it checks, and who may call it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from solkin.solidity.code import Code
from solkin.solidity.definitions import Definition
from solkin.solidity.signatures import signature
from solkin.solidity.statements import HEADER_KINDS
from solkin.solidity.tokens import NAME_START, tokenize
from solkin.solidity.words import LOCAL
from solkin.writing.comments import stems

_CALL_DEPTH = 4
_MOST_REACHED = 60
_CALLER = r"(?:msg \. sender|_?msgSender \( \)|caller \( \))"
_MENTIONS_CALLER = re.compile(rf"{_CALLER}|tx \. origin")
_SUBJECT = r"([A-Za-z_$][\w$]*)(?: \( \))?"
_ONLY_CALLER = [
    re.compile(pattern)
    for equal, form in (("==", r"^(?:require|assert) \( {} (?:,|\) ;)"), ("!=", r"^if \( {} \)$"))
    for pattern in (form.format(f"{_CALLER} {equal} {_SUBJECT}"), form.format(f"{_SUBJECT} {equal} {_CALLER}"))
]
_CHECKING_NAME = re.compile(r"_*(?:check|only|require|enforce|assert|ensure|auth|verify|validate)")
# What the code shows without naming it, as words that a comment might use.
_SIGNS = {
    "ether": r"msg \. value|\bpayable\b|\. balance\b|\{ value :|\. value \(|\. send \(|\. transfer \( [\w$ .]+ \)",
    "caller": _CALLER,
    "time": r"\bnow\b|\btimestamp\b",
    "all": r"\b(?:for|while) \(|\. balance\b|balanceOf \( (?:address \( )?this|returns \( [\w$ .]+ \[ \]",
    "multiple": r"\b(?:for|while) \(|\[ \]",
    "array": r"\[ \]|\. push \(|\. length\b",
    "add": r" \+=? | \+\+|\. push \(|\] = true\b",
    "subtract": r" -=? | --",
    "multiply": r" \*=? ",
    "divide": r" /=? ",
    "remove": r"\bdelete\b|\. pop \(|\] = false\b",
    "zero": r"\b0(?:x0+)?\b(?! [,;] \w+ <)",
    "nulladdress": r"address \( 0(?:x0+)? \)|\b0x0+\b",
    "transfer": r"\. send \(|\{ value :|\. value \(",
    "hash": r"\b(?:keccak256|sha3|sha256)\b",
    "signature": r"\becrecover\b|\bv , bytes32 _?r\b",
    "token": r"\b(?:I?(?:ERC|BEP)\d+\w*|balanceOf|totalSupply|allowance|\w*[tT]ransferFrom|_?mint|_burn)\b",
    "address": r"\bI[A-Z]\w+ |\bsender\b|\bthis\b",
    "flag": r"\bbool\b|\btrue\b|\bfalse\b",
    "destroy": r"\b(?:selfdestruct|suicide)\b",
    "create": r"\bnew [A-Z]|\bcreate2?\b",
}
_SIGN_PATTERNS = [(frozenset(stems(word)), re.compile(pattern)) for word, pattern in _SIGNS.items()]


class Step(NamedTuple):
    """A statement of a body."""

    kind: str
    tokens: list[str]
    text: str
    """Its tokens joined by spaces, without strings."""
    always: bool
    """Whether every call that does not revert runs it."""

    @property
    def sole_caller(self) -> str | None:
        """The name that this check demands the caller to equal."""
        matches = (pattern.match(self.text) for pattern in _ONLY_CALLER if self.kind == "check")
        return next((match[1] for match in matches if match), None)


@lru_cache(maxsize=5_000)
def steps(code: Code) -> list[Step]:
    found = []
    may_have_left = False
    for statement in code.statements if code.has_body else ():
        if statement.kind not in HEADER_KINDS:
            tokens = tokenize(code.text[statement.start : statement.end])
            # An old modifier checks by running the function only under a condition.
            kind = "condition" if statement.kind == "if" and code.kind == "modifier" else statement.kind
            found.append(Step(kind, tokens, _joined(tokens), not statement.depth and not may_have_left))
            may_have_left |= kind == "return" or (kind == "placeholder" and statement.depth > 0)
    return found


def _joined(tokens: Iterable[str]) -> str:
    return " ".join([token for token in tokens if token[0] not in "\"'"])


def _names(tokens: Iterable[str]) -> set[str]:
    return {stem for token in set(tokens) if token[0] in NAME_START for stem in stems(token)}


def _signs(text: str) -> set[str]:
    return {word for words, pattern in _SIGN_PATTERNS if pattern.search(text) for word in words}


def _words(tokens: Sequence[str]) -> set[str]:
    """Those of names, strings and signs."""
    quoted = {stem for token in tokens if token[0] in "\"'" for stem in stems(token)}
    return _names(tokens) | quoted | _signs(_joined(tokens))


class Scope:
    """A contract with its ancestors, as its members see it."""

    def __init__(self, lineage: Sequence[Definition] = ()) -> None:
        self.names = {member.name for top in lineage for member in (top, *top.members) if member.name}
        self.title_words = _names(top.name or "" for top in lineage[:1])
        if _signs(" ".join(self.names)) & stems("token"):
            self.title_words |= stems("token")
        for top in lineage:
            self.title_words.update(re.findall(r"erc\d+", (top.name or "").lower()))
        self._bodies: dict[str, dict[object, Code]] = {}
        for member in (member for top in lineage for member in top.members if member.has_body and member.name):
            types = tuple(parameter.type for parameter in signature(member.code).parameters)
            self._bodies.setdefault(member.name or "", {}).setdefault(types, member.code)

    def bodies(self, name: str) -> list[Code]:
        """The overloads of a function or modifier, each as last overridden."""
        return list(self._bodies.get(name, {}).values())


class Evidence:
    def __init__(self, code: Code, scope: Scope) -> None:
        self.code = code
        self.scope = scope

    @cached_property
    def words(self) -> set[str]:
        """The stems that a sentence about it may use."""
        called = {
            sign for code in self._reached[1:] if code.kind != "modifier" for sign in _signs(_joined(code.tokens))
        }
        own = _words(self.code.tokens)
        own |= called & stems("transfer" if "ether" in own else "ether token transfer")
        # In a token's contract anything may concern tokens, unless it moves ether.
        return own | (self.scope.title_words - stems("token") if "ether" in own else self.scope.title_words)

    @cached_property
    def checked(self) -> set[str]:
        """The stems in what it checks, by itself or through modifiers and calls. Empty if it checks nothing."""
        found: set[str] = set()
        for code in self._reached:
            for step in steps(code):
                if step.kind in ("check", "revert", "condition"):
                    found |= _words(step.tokens) | _names([code.name or ""] if code.kind == "modifier" else [])
        return found | _names(self._unseen_checks)

    @cached_property
    def callers(self) -> set[str]:
        """The stems in its checks of the caller, and in the names of the modifiers that make them."""
        found = _names(self._unseen_checks)
        for code in self._reached:
            found |= {stem for step in steps(code) if self._admits_caller(step) for stem in _names(step.tokens)}
        return found | _names(self.guarding_modifiers)

    @cached_property
    def admits_several(self) -> bool:
        """Whether a check of the caller has alternatives."""
        checks = (step for code in self._reached for step in steps(code) if self._admits_caller(step))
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
    def only_caller(self) -> str | None:
        """The one name that the caller must equal, if a check that always runs says so."""
        pending, seen = [self.code], {self.code}
        for code in pending:
            certain = [step for step in steps(code) if step.always]
            for name in (step.sole_caller for step in certain):
                if name in self.scope.names and f"{LOCAL}{name}" not in code.words:
                    return name
            called = [step.tokens[0] for step in certain if step.kind == "call" and step.tokens[1:2] == ["("]]
            for name in (*signature(code).modifiers, *called):
                if len(bodies := self.scope.bodies(name)) == 1 and bodies[0] not in seen:
                    seen.add(bodies[0])
                    pending += bodies
        return None

    @cached_property
    def emits(self) -> bool:
        return any(
            step.kind == "emit" or (step.kind == "call" and step.tokens[0][0].isupper() and step.tokens[1:2] == ["("])
            for code in self._reached
            for step in steps(code)
        )

    @cached_property
    def _reached(self) -> list[Code]:
        return self._reach([self.code])

    @cached_property
    def _unseen_checks(self) -> list[str]:
        """Modifiers and checking helpers whose code is not at hand, which have to be taken at their word."""
        names = [name for name in signature(self.code).modifiers if self.code.kind != "constructor"]
        names += [
            name for code in self._reached for name in _called(code, qualified=True) if _CHECKING_NAME.match(name)
        ]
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
        if not any(map(_MENTIONS_CALLER.search, (step.text, *(_joined(body.tokens) for body in helpers)))):
            return False
        fails_when_true = step.kind == "check" and step.tokens[0] == "if"
        negated = "!=" in step.tokens or "!" in step.tokens or "iszero" in step.tokens
        return negated if fails_when_true else not negated or "==" in step.tokens


def _called(code: Code, qualified: bool = False) -> Iterator[str]:
    tokens = code.tokens
    for i in range(signature(code).body + 1, len(tokens) - 1):
        if tokens[i + 1] == "(" and tokens[i][0] in NAME_START and (qualified or tokens[i - 1] != "."):
            yield tokens[i]
