"""What a comment says: one sentence of summary, and one for each parameter and return value."""

import re
from functools import lru_cache
from typing import NamedTuple

from solkin.solidity.code import Code
from solkin.solidity.natspec import Tag, tags
from solkin.writing.slots import slots

MIN_SUMMARY_WORDS = 3
MAX_SENTENCE_WORDS = 40
MAX_COMMENT_BYTES = 8_000

_SUMMARY_TAGS = ("notice", None, "dev", "return")
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\betc)(?<!\bvs)[.!?](?:\s|$)|\s@[a-z]")
_MARKUP = re.compile(r"[`{}|*~^\\]+")
_RULE = re.compile(r"[-=_#+/<>]{3,}")
_NOT_PROSE = re.compile(
    r"^see\b|^(?:function|modifier|event) \w+ ?\(|;$|\b(?:todo|fixme|solhint|solium|slither|prettier|spdx)\b"
    r"|https?:|www\.|inheritdoc|[^ -~]",
    re.IGNORECASE,
)
_RUNS_ON = re.compile(r"(?:[,(:-]|\b(?:a|an|and|as|at|by|for|from|if|in|is|of|on|or|that|the|to|with))$")
_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
_TYPE_FIRST = re.compile(r"^(?:u?int\d*|bool|bytes\d+|string|address(?= [A-Z]))(?:\[\])?:? (?=\S+ \S)")


class Comment(NamedTuple):
    summary: str
    details: dict[str, str]
    """By the key of each slot."""


@lru_cache(maxsize=50_000)
def split_name(name: str) -> tuple[str, ...]:
    """The words of an identifier or a text, in lower case: `_tokenURI` is `token` and `uri`."""
    return tuple([word.lower() for word in _WORD.findall(name)])


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """A rough stem, under which `minted`, `mints` and `mint` fall together."""
    for suffix in ("ing", "ies", "ied", "ed", "es", "s", "e", "y"):
        if word.endswith(suffix) and len(word) - len(suffix) >= 3 and not word.endswith("ss"):
            word = word.removesuffix(suffix)
            break
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] else word


def stems(text: str) -> set[str]:
    return {stem(word) for word in split_name(text)}


def comment_key(sentence: str) -> str:
    """Equal for sentences that differ only in case, spacing and punctuation."""
    return re.sub(r"[^a-z0-9]", "", sentence.lower())


def printable(text: str) -> str:
    """One line of ASCII that can neither end a comment, nor start a tag, nor name a licence. It has no full stop."""
    line = " ".join(re.sub(r"[^!-~]|[@\\]|(?<! )\*|\*(?! )", " ", text.replace("\u2019", "'")).split())
    return re.sub("SPDX-", "SPDX ", line, flags=re.IGNORECASE).lstrip("/ ").rstrip(".:;,!/ ")


def capitalised(sentence: str) -> str:
    """With a capital and a full stop. An identifier keeps its spelling."""
    sentence = re.sub(r"\b(to|from) \1\b", r"\1 `\1`", sentence)
    first = sentence.partition(" ")[0]
    return (sentence[:1].upper() + sentence[1:] if first.islower() and "_" not in first else sentence) + "."


def with_articles(sentence: str) -> str:
    """With `a` and `an` made to fit the words that now follow them."""
    return re.sub(r"\ban? (?=([a-gi-tv-z])[a-z])(?!one)", lambda match: "an " if match[1] in "aeio" else "a ", sentence)


def read_comment(text: bytes, code: Code) -> Comment | None:
    """None if the comment holds no prose: a banner, a pointer elsewhere, a linter's directive or dead code."""
    found = tags(text[:MAX_COMMENT_BYTES])
    sentences = (_first_sentence(tag.lines) for name in _SUMMARY_TAGS for tag in found if tag.name == name)
    summary = next((sentence for sentence in sentences if len(sentence.split()) >= MIN_SUMMARY_WORDS), None)
    return Comment(summary, _details(found, code)) if summary else None


def _details(found: list[Tag], code: Code) -> dict[str, str]:
    if not any(tag.name in ("param", "return") for tag in found):
        return {}
    wanted = [slot.key for slot in slots(code)]
    returns = iter([slot for slot in wanted if slot.partition(" ")[0] == "return"])
    details = {}
    for tag in found:
        first, _, rest = tag.lines[0].replace("\t", " ").partition(" ")
        first = first.strip("`:,")
        slot = first if tag.name == "param" else next(returns, None) if tag.name == "return" else None
        if slot in wanted:
            lines = [rest, *tag.lines[1:]] if slot in (first, f"return {first}") else tag.lines
            if sentence := _TYPE_FIRST.sub("", _first_sentence(lines)).lstrip("-: "):
                details[slot] = sentence
    return details


def _first_sentence(lines: list[str]) -> str:
    """Without its full stop; empty if it is not prose. Many authors end a sentence with the line alone."""
    text = ""
    for raw in lines:
        line = " ".join(_RULE.sub(" ", _MARKUP.sub("", raw)).split())
        if text and (not line or (not line[0].islower() and not _RUNS_ON.search(text))):
            break
        text = f"{text} {line}".strip()
    text = _SENTENCE_END.split(text, maxsplit=1)[0].lstrip("-:# ")
    if _NOT_PROSE.search(text) or len(text.split()) > MAX_SENTENCE_WORDS or not re.search("[A-Za-z]{2}", text):
        return ""
    return text.rstrip(".:, ")
