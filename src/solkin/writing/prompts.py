"""What the sequence-to-sequence model reads and writes. Training and writing share it.

The model writes the summary and a bar. Given that, a slot's name and a colon, it writes that slot's text and a bar.
"""

from collections.abc import Sequence
from typing import Literal

from tokenizers import Tokenizer

from solkin.solidity.builtins import KEYWORDS
from solkin.solidity.code import Code
from solkin.solidity.signatures import signature
from solkin.solidity.tokens import NAME_START
from solkin.writing.comments import split_name
from solkin.writing.retrieval import Neighbour

Recipe = Literal["solkin", "paper"]

BAR = " |"
MAX_SENTENCE_TOKENS = 40

SHOWN = 3
# An example that is expected to fit worse than this, or far worse than the best, costs more time than it gives.
_LEAST_FIT, _LEAST_SHARE_OF_BEST = 0.16, 0.5
_CODE_TOKENS, _NAME_TOKENS, _PAPER_CODE_TOKENS = 60, 8, 256
_READ_TOKENS = 1_000
_SPELLED = {"+=": "add", "-=": "subtract", "for": "loop", "while": "loop", "msg": "", "throw": "revert"}
_TELLING_KEYWORDS = frozenset({"assembly", "delete", "emit", "false", "if", "new", "return", "true"})


def shown(neighbours: Sequence[Neighbour], recipe: Recipe) -> list[Neighbour]:
    """The neighbours that the model is given."""
    if recipe == "paper" or not neighbours:
        return list(neighbours[:1])
    least = max(_LEAST_FIT, _LEAST_SHARE_OF_BEST * neighbours[0].fit)
    return [neighbour for neighbour in neighbours[:SHOWN] if neighbour.fit >= least]


def code_words(code: Code) -> str:
    """A definition as words, each name once. T5 has no token for most of the punctuation."""
    header = signature(code)
    parts = [] if code.kind == "function" else [code.kind]
    parts += split_name(code.name or "")
    parts.append(f"({' '.join(parameter.name or _type_word(parameter.type) for parameter in header.parameters)})")
    parts += [word for word in (header.visibility, header.mutability) if word in ("internal", "view", "payable")]
    parts += [" ".join(split_name(modifier)) for modifier in header.modifiers]
    if header.returns:
        parts += ["returns", *(value.name or _type_word(value.type) for value in header.returns)]
    seen = {parameter.name for parameter in (*header.parameters, *header.returns)}
    body = []
    for token in code.tokens[header.body : header.body + _READ_TOKENS]:
        if token not in seen:
            seen.add(token)
            body.append(_token_words(token))
    return " ".join(parts) + ": " + " ".join(dict.fromkeys(filter(None, body)))


def _token_words(token: str) -> str:
    if token in _SPELLED:
        return _SPELLED[token]
    if token in KEYWORDS:
        return token if token in _TELLING_KEYWORDS else ""
    if token[0] in NAME_START or token[0] in "\"'":
        return " ".join(split_name(token[:120]))
    return token if token.isdigit() and 1 < len(token) < 6 else ""


def _type_word(name: str) -> str:
    plain = name.rstrip("[]0123456789")
    word = {"uint": "number", "int": "number", "bool": "flag"}.get(plain) or " ".join(split_name(plain))
    return f"{word} list" if name.endswith("]") else word


class Prompter:
    def __init__(self, tokenizer: Tokenizer, recipe: Recipe) -> None:
        self.tokenizer = tokenizer
        self._recipe = recipe
        self.bar = self.encode("a" + BAR)[-1]
        framed, inner = tokenizer.encode("a").ids, self.encode("a")
        at = framed.index(inner[0])
        self._opening, self._closing = framed[:at], framed[at + len(inner) :]

    def encode(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False).ids)

    def source(self, code: Code, neighbours: Sequence[Neighbour]) -> list[int]:
        examples = shown(neighbours, self._recipe)
        if self._recipe == "paper":
            comment = examples[0].example.comment.summary if examples else ""
            text = " ".join(code.tokens[:_READ_TOKENS])
            ids = (
                self.encode(f"summarize Solidity : {comment}") + self._closing + self.encode(text)[:_PAPER_CODE_TOKENS]
            )
            return self._opening + ids + self._closing
        ids = self.encode(code_words(code))[:_CODE_TOKENS]
        for example, fit in examples:
            name = split_name(example.code.name or example.code.kind)
            label = "same" if name == split_name(code.name or code.kind) else " ".join(name)
            ids += self.encode(f"{BAR} {min(int(fit * 10), 9)} {label}".lstrip())[: _NAME_TOKENS + 2]
            ids += self.encode(f"= {example.comment.summary}")[:MAX_SENTENCE_TOKENS]
        return self._opening + ids + self._closing

    def target(self, summary: str, details: Sequence[tuple[str, str]] = ()) -> list[int]:
        return self.encode(summary + BAR + "".join(f" {slot}: {text}{BAR}" for slot, text in details))

    def slot_prefix(self, summary: str, slot: str) -> list[int]:
        return self.encode(f"{summary}{BAR} {slot}:")
