"""Finds the words of a sentence that the code does not have."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property

from solkin.solidity.signatures import signature
from solkin.writing import vocabulary as known
from solkin.writing.comments import comment_key, split_name, stem, stems, with_articles
from solkin.writing.evidence import Evidence
from solkin.writing.vocabulary import is_grounded

_SOME_NUMBER = "N"
_TERM = re.compile(r"[\w$]+(?:\.\d+)?")
_ENDS_IN_ARTICLE = re.compile(r"\b(?:an?|the|this|given|new) $", re.I)
_IDENTIFIER = re.compile(r"_|[a-z][A-Z]")
_NAME_LIKE = re.compile(r"\d|(?<!^)[A-Z]")


class Grounding:
    def __init__(self, evidence: Evidence, strict: bool, is_common: Callable[[str], bool]) -> None:
        self._evidence, self._strict, self._is_common = evidence, strict, is_common
        self._code = evidence.code

    def fault(self, sentence: str, every_word: bool) -> str | None:
        """Without `every_word`, only names and numbers must be grounded."""
        return next((f"`{match[0]}` is not in the code" for match in self._strangers(sentence, every_word)), None)

    def without_strangers(self, sentence: str) -> Iterator[str]:
        """The sentence with each name or number that the code lacks made into plain words or `N`, or left out."""
        mended = sentence
        for match in reversed(list(self._strangers(sentence, False))):
            head, term, tail = mended[: match.start()], match[0], mended[match.end() :]
            plain = [word for word in split_name(term) if len(word) > 2 and self._is_anyones(word)]
            if term[0].isdigit():  # leaving a number out would change what the rest means
                plain = [_SOME_NUMBER]
            noun = re.match(r" ([A-Za-z]+)", tail)
            if not plain and not (noun and stem(noun[1].lower()) not in known.FUNCTION_WORDS):
                if tail.startswith(("'", "-", "(")):
                    return
                plain = ["value"] if _ENDS_IN_ARTICLE.search(head) else ["tokens"] if term.isupper() else ["it"]
            mended = " ".join(f"{head}{' '.join(plain)}{tail}".split())
        if mended != sentence:
            yield with_articles(mended)

    def _strangers(self, sentence: str, every_word: bool) -> Iterator[re.Match[str]]:
        words = self._evidence.words
        for match in _TERM.finditer(sentence):
            term = match[0]
            if term == _SOME_NUMBER:
                grounded = not self._strict
            elif term[0].isdigit() or term.lower() in known.NUMBERS:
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
        return not is_telling and (self._is_common(word) or (stem(word) in known.TRADE_TERMS and not self._strict))

    def _has_number(self, term: str) -> bool:
        if term == "two" and len(signature(self._code).parameters) >= 2:
            return True
        return (
            term == "one" or known.NUMBERS.get(term, term) in self._code.tokens or stems(term) <= self._evidence.words
        )

    @cached_property
    def _own_identifiers(self) -> set[str]:
        return {comment_key(token) for token in self._code.tokens}

    @cached_property
    def _identifiers(self) -> set[str]:
        """Members of the contract count too, unless every word must be the definition's own."""
        return set() if self._strict else {comment_key(name) for name in self._evidence.scope.names}
