"""Refuses a sentence that the code does not bear out. Each rule gives the reason for a refusal, or None."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from rapidfuzz.distance import Indel

from solkin.solidity.code import Code
from solkin.solidity.signatures import signature
from solkin.writing import vocabulary as known
from solkin.writing.comments import MAX_SENTENCE_WORDS, comment_key, split_name, stem, stems
from solkin.writing.evidence import Evidence
from solkin.writing.examples import profile
from solkin.writing.retrieval import Neighbour
from solkin.writing.slot_guards import slot_fault
from solkin.writing.slots import Slot, slots
from solkin.writing.vocabulary import is_grounded

_NEAR_COPY = 0.6
_DIRECTIVE = re.compile(r"-(?:disable|enable|ignore|skip)\b|\b(?:forge|forgefmt|solkin|slither|solhint)\b|://|^#", re.I)
_TERM = re.compile(r"[\w$]+(?:\.\d+)?")
_ENDS_IN_ARTICLE = re.compile(r"\b(?:an?|the|this|given|new) $", re.I)
_ARTICLE = re.compile(r"\ban? (?=(\w))")
_IDENTIFIER = re.compile(r"_|[a-z][A-Z]")
_NAME_LIKE = re.compile(r"\d|(?<!^)[A-Z]")
_DANGLING = re.compile(
    r"(?:[,(:/=-]|\b(?:(?-i:a)|an|and|or|the|if|when|that|which|whether|its|their|given|only))$", re.I
)
_STUTTER = re.compile(r"\b(\w+(?: \w+){0,2}),? (?:and |or |of |of the |to |to the )?\1\b(?<!to to)(?<!from from)", re.I)
_RESTRICTION = re.compile(
    r"\bonly|\brestrict|\b(?:allows?|lets?|enables?|permits?)\b|\b(?:can|may)\b"
    r"|\b(?:called|callable|used|set|executed|invoked) by\b|\bfor (?:the )?\w+ to\b|^\W*\w+ (?:function|method)\b"
    r"|\b(?:caller|sender) is\b|\bother than\b"
)
_ANYONE = re.compile(r"\b(?:any|every)(?:one|body)\b|\bpermissionless|\b(?:allows?|lets?) (?:an?y? |the )?users?\b")
_PROMISE = re.compile(
    r"\b(?:revert|throw|fail|requir|ensur|assert|prevent|protect|guarante|reject)\w*|\b(?:must|cannot|can ?not|can't"
    r"|unless|only (?:if|when|once|after|before|while|during)|makes? sure|as long as"
    r"|provided that|up to|at (?:most|least))\b"
)
_EMITS = re.compile(r"\b(?:emit|fire)(?:s|ted|d|ting)?\b|\bevents?\b")
_TO_OWNER = re.compile(r"\bto (?:the )?(?:contract(?:'s)? )?owner\b")
_CLAUSE = re.compile(r"[,;:(]| - | (?:and|at|based|by|for|from|if|in|on|so|that|to|using|when|which|with) ")
# The one promise whose direction can be checked. Others, which `facts` gives exactly, could be the wrong way round.
_CALLER_PROMISE = re.compile(
    r"(?:if called by any \w+ other than|if (?:the )?(?:caller|sender) is not) (?:the )?([\w ]+)"
)
_FROM_SOMEONE = re.compile(r"\bfrom (?:the |an? )?(?:\w+ )?(?:account|user|address)")
_ABOUT_THE_CONTRACT = re.compile(r"\b(?:if|whether) (?:the|this) contract\b")
_ADDRESS_AS_OBJECT = re.compile(r"(?:transfer|send|mint|burn|withdraw|deposit)s? (?:an? |the )?(?:\w+ )?address")
_EFFECTS = frozenset({"=", "+=", "-=", "delete", "emit", "new"})
_OPENINGS = {
    "event": re.compile(r"(?:an? |this )?(?:emit|fired|log|triggered|event\b)"),
    "error": re.compile(r"(?:throw|revert|raised|error\b|indicates)"),
}


class Guard:
    """For one definition. If `strict`, every word that could mislead must be grounded, not only names and numbers.

    Where the contract is not at hand, `is_common` lets through names that very many contracts have, such as `ERC20`.
    """

    def __init__(
        self,
        evidence: Evidence,
        neighbours: Sequence[Neighbour],
        strict: bool,
        is_common: Callable[[str], bool] = lambda word: False,
    ) -> None:
        self._is_common = is_common
        self.evidence, self._neighbours, self._strict = evidence, neighbours, strict
        self._code = evidence.code
        self._header = signature(self._code)
        self._name = [stem(word) for word in split_name(self._code.name or "")]

    def summary(self, sentence: str) -> str | None:
        return self._form(sentence) or self._grounding(sentence) or self._claims(sentence) or self._sense(sentence)

    def detail(self, sentence: str, slot: Slot) -> str | None:
        others = [other for other in slots(self._code) if other != slot]
        general = self._form(sentence) or self._grounding(sentence) or self._claims(sentence)
        if general or self.is_vouched_for(sentence):
            return general
        if slot.is_return and not slot.name and slot.type != "bool" and self._changes:
            return "nothing says what this value is"
        return slot_fault(sentence, slot, others, self._name)

    def _form(self, sentence: str) -> str | None:
        if _DIRECTIVE.search(sentence):
            return "a tool would take it for a directive"
        if not 2 <= len(sentence.split()) <= MAX_SENTENCE_WORDS or _DANGLING.search(sentence):
            return "it is not a sentence"
        if _STUTTER.search(sentence) or sentence.count("(") != sentence.count(")") or sentence.count('"') % 2:
            return "it is garbled"
        said = Counter(stem(word) for word in split_name(sentence))
        repeated = {word for word in said - Counter(self._name) if said[word] > 1} - known.FUNCTION_WORDS
        if repeated and self._strict and not self.is_vouched_for(sentence):
            return "it repeats itself"
        return None

    def without_strangers(self, sentence: str) -> Iterator[str]:
        """The sentence with each name or number that the code lacks made into plain words, or left out."""
        mended = sentence
        for match in reversed(list(self._strangers(sentence))):
            head, term, tail = mended[: match.start()], match[0], mended[match.end() :]
            plain = [word for word in split_name(term) if len(word) > 2 and self._is_anyones(word)]
            noun = re.match(r" ([A-Za-z]+)", tail)
            if not plain and not (noun and stem(noun[1].lower()) not in known.FUNCTION_WORDS):
                if term[0].isdigit() or tail.startswith("'"):
                    return
                plain = ["value"] if _ENDS_IN_ARTICLE.search(head) else ["tokens"] if term.isupper() else ["it"]
            mended = " ".join(f"{head}{' '.join(plain)}{tail}".split())
        if mended != sentence:
            yield _ARTICLE.sub(lambda match: "an " if match[1][0] in "aeio" else "a ", mended)

    def _grounding(self, sentence: str) -> str | None:
        return next((f"`{match[0]}` is not in the code" for match in self._strangers(sentence)), None)

    def _strangers(self, sentence: str) -> Iterator[re.Match[str]]:
        words = self._words
        every_word = self._strict and not self.is_vouched_for(sentence)
        for match in _TERM.finditer(sentence):
            term = match[0]
            if term[0].isdigit() or term.lower() in known.NUMBERS:
                grounded = self._has_number(term.lower())
            elif _IDENTIFIER.search(term) and not term[:-1].isupper():
                grounded = comment_key(term) in self._identifiers or (not self._strict and stems(term) <= words)
            else:
                parts = stems(term.lower())
                is_name = _NAME_LIKE.search(term) or (match.start() and term[0].isupper()) or parts & known.COINS
                grounded = not (every_word or is_name) or all(
                    p in known.NEUTRAL or is_grounded(p, words) for p in parts
                )
            is_anyones = all(map(self._is_anyones, split_name(term) or [term]))
            if not (grounded or is_anyones or comment_key(term) in self._own_identifiers):
                yield match

    def _is_anyones(self, word: str) -> bool:
        is_telling = word[0].isdigit() or word in known.NUMBERS or stem(word) in known.COINS
        return not is_telling and self._is_common(word)

    def _claims(self, sentence: str) -> str | None:
        if self._code.kind in ("event", "error"):
            return None
        evidence, text = self.evidence, sentence.lower()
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
        if (promise := _PROMISE.search(text)) and stem(promise[0]) not in self._name:
            return self._promise_fault(sentence, text[promise.end() :])
        if _EMITS.search(text) and not evidence.emits and not stems("event emit") & evidence.words:
            return "the code emits nothing"
        if _TO_OWNER.search(text) and not self._pays_owner:
            return "nothing goes to the owner"
        return None

    def _promise_fault(self, sentence: str, condition: str) -> str | None:
        evidence = self.evidence
        named = stems(re.sub(r"(?:zero|null) address|address\(0\)", "nulladdress", condition))
        named -= known.NEUTRAL | known.NEGATIONS | known.CHECKING | stems("account") | set(filter(str.isdigit, named))
        missing = {word for word in named if not is_grounded(word, evidence.checked)}
        is_doubtful = missing and (missing == named or stem("nulladdress") in missing or self._has_dropped_a_check)
        if not evidence.checked or is_doubtful or (self._strict and (missing or self._has_dropped_a_check)):
            return "it promises a check that the code does not make"
        if self._strict and not self.is_vouched_for(sentence):
            who = _CALLER_PROMISE.fullmatch(condition.strip())
            if not who or evidence.admits_several or not stems(who[1]) - known.NEUTRAL <= evidence.callers:
                return "its condition cannot be verified"
        return None

    def _sense(self, sentence: str) -> str | None:
        said = [stem(word) for word in split_name(sentence)]
        if not said or self.is_vouched_for(sentence):
            return None
        if known.contradicts(said, self._name):
            return "it says the opposite of the name"
        kind, verb = self._code.kind, said[0]
        if verb not in self._name:
            if verb in known.CHANGING and self._header.mutability in ("view", "constant"):
                return "the function changes nothing"
            if verb in stems("return get") and not self._header.returns and kind != "modifier":
                return "it returns nothing"
        return self._strict_sense(sentence.lower(), said) if self._strict else None

    def _strict_sense(self, text: str, said: list[str]) -> str | None:
        kind, name = self._code.kind, set(self._name)
        if not _OPENINGS[kind].match(text) if kind in _OPENINGS else text.startswith(("emitted", "fired", "thrown")):
            return f"it is not said of {'an' if kind in _OPENINGS else 'a'} {kind}"
        acts = known.CHANGING.intersection(self._name[:1]) or not _EFFECTS.isdisjoint(self._code.tokens)
        if said[0] in stems("return get check") - name and acts and self._changes and self._name[:1] != ["get"]:
            return "it does not say what the function does"
        if kind != "modifier" and known.NEGATIONS.isdisjoint(name) != known.NEGATIONS.isdisjoint(said):
            return "it adds or drops a negation"
        if _ABOUT_THE_CONTRACT.search(text) and "caller" in self._words:
            return "it speaks of the contract, and the code of the caller"
        is_sole_setter = len(self._header.parameters) == 1 and said[0] != stem("constructor")
        if (kind == "constructor" or name == stems("initialize")) and not is_sole_setter:
            subject = self.evidence.scope.title_words | stems("constructor initialize")
            if not all(word in known.NEUTRAL or is_grounded(word, subject) for word in said):
                return "it takes one parameter for the whole"
        if "number of" in text and said[0] in stems("return get") and not self._returns_number:
            return "it returns no number"
        if "new" in said and kind == "event" and name.isdisjoint(stems("new create add")):
            return "nothing says that it is new"
        if _ADDRESS_AS_OBJECT.match(text):
            return "it takes an address for what is moved"
        if _FROM_SOMEONE.search(text) and self._words.isdisjoint(known.SENDING_SIDE | stems("burn remove")):
            return "nothing comes from that account"
        telling = [word for word in self._name if word not in known.NEUTRAL | known.CHECKING and len(word) > 2]
        if sum(not is_grounded(word, {*said}) for word in telling) * 4 >= max(len(telling), 1):
            return "it leaves out too much of what the name says"
        return None

    def _has_number(self, term: str) -> bool:
        if term == "two" and len(self._header.parameters) >= 2:
            return True
        return term == "one" or known.NUMBERS.get(term, term) in self._code.tokens or stems(term) <= self._words

    def restates_name(self, sentence: str) -> bool:
        """Whether it has only the words of the name and words that say nothing, so that little can be false in it."""
        own = stems(" ".join([self._code.name or "", *(slot.name or "" for slot in slots(self._code))]))
        return all(word in known.NEUTRAL or is_grounded(word, own) for word in stems(sentence))

    def is_vouched_for(self, sentence: str) -> bool:
        """Whether a person wrote it for this very code."""
        return comment_key(sentence) in self._vouched

    @cached_property
    def _vouched(self) -> set[str]:
        copies = [example for example, _ in self._neighbours if example.code.exact == self._code.exact]
        said = (text for example in copies for text in (example.comment.summary, *example.comment.details.values()))
        return set(map(comment_key, said)) if self._code.is_substantial else set()

    @cached_property
    def _words(self) -> set[str]:
        words = self.evidence.words | (known.CHECKING if self.evidence.checked else set())
        return words | (known.SETTING if self._changes and "=" in self._code.tokens else set())

    @property
    def _returns_number(self) -> bool:
        return any(re.fullmatch(r"u?int\d*", value.type) for value in self._header.returns)

    @property
    def _changes(self) -> bool:
        return self._header.mutability in (None, "payable")

    @cached_property
    def _own_identifiers(self) -> set[str]:
        return {comment_key(token) for token in self._code.tokens}

    @cached_property
    def _identifiers(self) -> set[str]:
        """Members of the contract count too, unless every word must be the definition's own."""
        return set() if self._strict else {comment_key(name) for name in self.evidence.scope.names}

    @cached_property
    def _pays_owner(self) -> bool:
        body = stems(" ".join(self._code.tokens[self._header.body :]))
        return "owner" in body or ("sender" in body and "owner" in self.evidence.callers)

    @cached_property
    def _has_dropped_a_check(self) -> bool:
        """Whether a near copy, whose comment the writer has seen, makes a check that this one lacks."""
        own = profile(self._code).tokens
        return any(
            Indel.normalized_similarity(own, profile(example.code).tokens) >= _NEAR_COPY
            and _checks(example.code) - _checks(self._code)
            for example, _ in self._neighbours[:3]
        )


def shortened(sentence: str) -> Iterator[str]:
    """The sentence without its last clauses, longest first."""
    for match in reversed(list(_CLAUSE.finditer(sentence))):
        head = sentence[: match.start()].rstrip()
        words = split_name(head)
        if len(words) >= 3 and stem(words[-1]) not in known.FUNCTION_WORDS | stems("used allow call user owner"):
            yield head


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
