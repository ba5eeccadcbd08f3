"""Checks what a sentence claims: who may call, what is checked, what is emitted and who is paid."""

import re
from collections.abc import Sequence
from functools import cached_property

from rapidfuzz.distance import Indel

from solkin.solidity.code import Code
from solkin.solidity.signatures import signature
from solkin.writing import vocabulary as known
from solkin.writing.comments import split_name, stem, stems, with_articles
from solkin.writing.evidence import Evidence
from solkin.writing.examples import profile
from solkin.writing.retrieval import Neighbour
from solkin.writing.vocabulary import is_grounded

_NEAR_COPY = 0.6
_OVERFLOW = stems("overflow underflow")
_RESTRICTION = re.compile(
    r"\bonly|\brestrict|\b(?:allows?|lets?|enables?|permits?)\b|\b(?:can|may)\b"
    r"|\b(?:called|callable|used|set|executed|invoked) by\b|\bfor (?:the )?\w+ to\b|^\W*\w+ (?:function|method)\b"
    r"|\b(?:caller|sender) is\b|\bother than\b"
)
_EXCLUSIVE = re.compile(r"\b(?:only|restrict|other than|is not)", re.I)
_ANYONE = re.compile(r"\b(?:any|every)(?:one|body)\b|\bpermissionless|\b(?:allows?|lets?) (?:an?y? |the )?users?\b")
_PROMISE = re.compile(
    r"\b(?:revert|throw|ensur|assert|prevent|protect|guarante|reject)\w*|\b(?:must|cannot|can ?not|can't"
    r"|fail(?:s|ing)?|requir(?:es?|ing|ed to)|unless|only (?:if|when|once|after|before|while|during)"
    r"|makes? sure|as long as|provided that|up to|at (?:most|least))\b"
)
_EMITS = re.compile(r"\b(?:emit|fire)(?:s|ted|d|ting)?\b|\bevents?\b")
_TO_OWNER = re.compile(r"\bto (?:the )?(?:contract(?:'s)? )?owner\b")
# The one promise whose direction can be checked. Others, which `facts` gives exactly, could be the wrong way round.
_CALLER_PROMISE = re.compile(
    r"(?:if called by any \w+ other than|if (?:the )?(?:caller|sender) is not) (?:the )?([\w ]+)"
)


class Claims:
    def __init__(self, evidence: Evidence, neighbours: Sequence[Neighbour], strict: bool) -> None:
        self._evidence, self._neighbours, self._strict = evidence, neighbours, strict
        self._code = evidence.code

    def fault(self, sentence: str, is_vouched_for: bool) -> str | None:
        if self._code.kind in ("event", "error"):
            return None
        evidence, text = self._evidence, sentence.lower()
        if _RESTRICTION.search(text):
            claimed = _claimed_roles(text)
            if any(not is_grounded(role, evidence.callers) for role in claimed):
                return "the code does not check the caller as it says"
            if self._strict and "only" in text and evidence.admits_several:
                return "the code lets others call it too"
            if (
                not claimed
                and re.search(r"\bonly\b.*\bcall|\bcall.*\bonly\b|\brestricted\b", text)
                and not evidence.checked
            ):
                return "the code checks nothing"
        if _ANYONE.search(text) and evidence.callers & known.ROLES:
            return "the code restricts the caller"
        if (promise := _PROMISE.search(text)) and stem(promise[0]) not in evidence.name:
            return self._promise_fault(sentence[promise.end() :], is_vouched_for)
        if _EMITS.search(text) and not evidence.emits and not stems("event emit") & evidence.words:
            return "the code emits nothing"
        if _TO_OWNER.search(text) and not self._pays_owner:
            return "nothing goes to the owner"
        return None

    def with_checked_role(self, sentence: str) -> str:
        """Where it names a caller that the code does not check: the one that the code does, or else `caller`."""
        callers = self._evidence.callers
        wrong = {role for role in _claimed_roles(sentence.lower()) if not is_grounded(role, callers)}
        words = (word for token in self._code.tokens for word in split_name(token))
        right = next((word for word in words if stem(word) in known.ROLES & callers), None)
        if not wrong or not self._evidence.changes or (not right and _EXCLUSIVE.search(sentence)):
            return sentence
        mended = re.sub(
            r"(?:contract )?(\w+)", lambda m: right or "caller" if stem(m[1].lower()) in wrong else m[0], sentence
        )
        return with_articles(mended)

    def _promise_fault(self, condition: str, is_vouched_for: bool) -> str | None:
        evidence = self._evidence
        named = stems(re.sub(r"(?:zero|null) address|address\(0\)", "nulladdress", condition, flags=re.I))
        named -= known.NEUTRAL | known.NEGATIONS | known.CHECKING | stems("account") | set(filter(str.isdigit, named))
        is_safe_sum = named & _OVERFLOW and evidence.checks_arithmetic and not self._has_dropped_a_check
        checked = evidence.checked | _OVERFLOW if is_safe_sum else evidence.checked
        missing = {word for word in named if not is_grounded(word, checked)}
        is_doubtful = missing and (missing == named or stem("nulladdress") in missing or self._has_dropped_a_check)
        if not checked or is_doubtful or (self._strict and (missing or self._has_dropped_a_check)):
            return "it promises a check that the code does not make"
        if self._strict and not is_vouched_for:
            who = _CALLER_PROMISE.fullmatch(condition.strip().lower())
            if not who or evidence.admits_several or not stems(who[1]) - known.NEUTRAL <= evidence.callers:
                return "its condition cannot be verified"
        return None

    @cached_property
    def _pays_owner(self) -> bool:
        body = stems(" ".join(self._code.tokens[signature(self._code).body :]))
        return "owner" in body or ("sender" in body and "owner" in self._evidence.callers)

    @cached_property
    def _has_dropped_a_check(self) -> bool:
        """Whether a near copy, whose comment the writer has seen, makes a check that this one lacks."""
        own = profile(self._code).tokens
        return any(
            Indel.normalized_similarity(own, profile(example.code).tokens) >= _NEAR_COPY
            and _checks(example.code) - _checks(self._code)
            for example, _ in self._neighbours[:3]
        )


def is_promise(sentence: str) -> bool:
    return bool(_PROMISE.search(sentence.lower()))


def _checks(code: Code) -> set[tuple[str, ...]]:
    return {statement.words for statement in code.statements if statement.kind in ("check", "modifier")}


def _claimed_roles(text: str) -> set[str]:
    """The roles that the sentence names as those who call."""
    filler = r"(?:(?:the|an?|be|is|called|callable|by|for|to|current|contract|contract's) )*"
    places = (
        rf"\b(?:only|restricted|allows?|lets?|enables?|permits?|by|than|(?:caller|sender) is(?: not)?) ?{filler}(\w+)",
        r"(\w+)(?:[ -]only| can| may| function| method)\b",
        rf"\bfor {filler}(\w+) to\b",
    )
    return {stem(word) for place in places for word in re.findall(place, text)} & known.ROLES
