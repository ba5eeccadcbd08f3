"""Carries a retrieved sentence over to other code, by renaming in it what the code has renamed."""

import re

from rapidfuzz.distance import Levenshtein

from solkin.solidity.code import Code
from solkin.writing.comments import split_name, with_articles
from solkin.writing.examples import Example, profile

_TERM = re.compile(r"[\w$]+")
_LITERAL = re.compile(r"_|[a-z][A-Z]|^\d")


def adapted(example: Example, code: Code) -> str:
    """The example's summary. Where `setMaxFee` has become `setMinFee`, "max" becomes "min"."""
    theirs, own = profile(example.code), profile(code)
    renamed: dict[str, str] = {}
    for edit in Levenshtein.editops(theirs.tokens, own.tokens):
        if edit.tag == "replace":
            old, new = theirs.tokens[edit.src_pos], own.tokens[edit.dest_pos]
            is_alike = _TERM.fullmatch(old) and _TERM.fullmatch(new) and old[0].isdigit() == new[0].isdigit()
            if is_alike and old not in own.token_set and new not in theirs.token_set:
                renamed.setdefault(old, new)
    if not renamed:
        return example.comment.summary
    reworded = _reworded(renamed, {word for token in own.token_set for word in split_name(token)})

    def carried(match: re.Match[str]) -> str:
        term = match[0]
        return renamed[term] if term in renamed and _LITERAL.search(term) else reworded.get(term.lower(), term)

    text = _TERM.sub(carried, example.comment.summary)
    return text if text == example.comment.summary else with_articles(text)


def _reworded(renamed: dict[str, str], kept: set[str]) -> dict[str, str]:
    """What has taken the place of each word that the code no longer has."""
    words: dict[str, str] = {}
    for old, new in ((split_name(old), split_name(new)) for old, new in renamed.items()):
        for block in Levenshtein.opcodes(old, new):
            if block.tag == "replace" and block.src_end - block.src_start == 1 and old[block.src_start] not in kept:
                words.setdefault(old[block.src_start], " ".join(new[block.dest_start : block.dest_end]))
    return words
