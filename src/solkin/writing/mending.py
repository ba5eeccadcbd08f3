"""Smaller forms of a sentence that a guard refused, which leave out what it could not vouch for."""

import re
from collections.abc import Iterator

from solkin.writing import vocabulary as known
from solkin.writing.comments import split_name, stem, stems

_CLAUSE = re.compile(r"[,;:(]| - | (?:and|at|based|by|for|from|if|in|on|so|that|to|using|when|which|with) ")
_PREPOSITIONS = "by|for|from|in|on|with"
_ASIDE = re.compile(
    r" ?(?:\([^()]*\)|\[[^][]*\])|(?:[,;:]| -) [^,;:]+(?=[,;:])"
    rf"| (?:{_PREPOSITIONS}) (?:\S+ ){{1,3}}?(?=(?:{_PREPOSITIONS}|and|if|to|when) )"
)
_LABEL = re.compile(r"^[^:]{1,30}(?::| -) (?=\S+ \S+ \S)")
_UNFINISHED = known.FUNCTION_WORDS | stems("used allow call user owner")


def shortened(sentence: str) -> Iterator[str]:
    """The sentence without its last clauses, longest first."""
    for match in reversed(list(_CLAUSE.finditer(sentence))):
        head = sentence[: match.start()].rstrip()
        words = split_name(head)
        if len(words) >= 3 and stem(words[-1]) not in _UNFINISHED:
            yield head


def without_an_aside(sentence: str) -> Iterator[str]:
    """The sentence without a label before it, or without one remark or phrase inside it."""
    for match in (*_LABEL.finditer(sentence), *_ASIDE.finditer(sentence)):
        yield " ".join(f"{sentence[: match.start()]}{' ' * match[0].endswith(' ')}{sentence[match.end() :]}".split())
