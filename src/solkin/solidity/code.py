"""The text of one definition and what follows from it, each worked out once however often the text recurs."""

from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b
from itertools import filterfalse

from tree_sitter import Node

from solkin.lazy import lazy
from solkin.solidity.letters import letters
from solkin.solidity.parser import parse
from solkin.solidity.sequences import Sequence, sequence
from solkin.solidity.statements import PUNCTUATION, Statement, statements
from solkin.solidity.tokens import tokenize
from solkin.solidity.words import MESSAGE, mark, names_in

HASH_BYTES = 12
SUBSTANTIAL_TOKENS = 30
CONTRACT_KINDS = frozenset({"contract", "interface", "library"})
CALLABLE_KINDS = frozenset({"function", "modifier", "constructor", "fallback", "receive"})

_WRAPPER = b"contract _{"
_QUOTE, _APOSTROPHE = b"\"'"


class Code:
    """A member, a file-level definition, or the header of a contract (its text up to the opening brace)."""

    def __init__(self, text: bytes, kind: str, name: str | None) -> None:
        self.text = text
        self.kind = kind
        self.name = name
        self.has_body = kind in CALLABLE_KINDS and text.endswith(b"}")

    @lazy
    def tokens(self) -> list[str]:
        return tokenize(self.text)

    @lazy
    def exact(self) -> bytes:
        """Equal for texts that differ only in comments and layout."""
        return self._digest(self.tokens)

    @lazy
    def words(self) -> list[str]:
        """The tokens, marked as `solkin.solidity.words` describes."""
        return mark(self.tokens, self.name)

    @lazy
    def size(self) -> int:
        return len(self.tokens)

    @lazy
    def is_substantial(self) -> bool:
        """Whether it is a function long enough that its likeness to another is evidence of copying."""
        return self.has_body and self.size >= SUBSTANTIAL_TOKENS

    @lazy
    def content(self) -> list[str]:
        """The words without punctuation: those of all its statements, found without parsing."""
        return list(filterfalse(PUNCTUATION.__contains__, self.words))

    @lazy
    def letters(self) -> bytes:
        return letters(self.content)

    @lazy
    def names(self) -> list[str]:
        """The distinct words that are names, in order of appearance."""
        return names_in(self.content)

    @lazy
    def shape(self) -> bytes:
        """Equal for texts that differ also in strings, and in names under a one-to-one mapping."""
        blind = {name: f"{name[0]}{number}" for number, name in enumerate(self.names)}
        if _QUOTE in self.text or _APOSTROPHE in self.text:
            blind |= {word: MESSAGE for word in self.content if word[0] == MESSAGE}
        return self._digest(filter(None, map(blind.get, self.words, self.words)))

    def _digest(self, parts: Iterable[str]) -> bytes:
        """Cryptographic, so that no one can make a changed function collide with its original."""
        # The text of an old constructor is a function that anyone can call once the contract has another name.
        person = b"constructor" if self.kind == "constructor" else b""
        return blake2b(" ".join(parts).encode("latin-1"), digest_size=HASH_BYTES, person=person).digest()

    @lazy
    def statements(self) -> list[Statement]:
        node, shift = self.syntax()
        return statements(node, shift, self.text, self.words)

    def sequence(self) -> Sequence:
        """The type and value sequences of the syntax tree."""
        node, shift = self.syntax()
        return sequence(node, self.text, shift)

    def syntax(self) -> tuple[Node, int]:
        """The syntax tree, and how far its offsets are ahead of those in `text`.

        It is parsed anew, because a kept tree takes 65 times the memory of its text.
        """
        if self.kind in CONTRACT_KINDS:
            return parse(self.text + b"\n{}").children[0], 0
        node = parse(_WRAPPER + self.text + b"\n}").children[0]
        body = node.child_by_field_name("body")
        if body is not None and body.named_child_count == 1:
            node = body.children[1]
        return node, len(_WRAPPER)


@lru_cache(maxsize=30_000)
def code_of(text: bytes, kind: str, name: str | None) -> Code:
    """The shared Code for a text."""
    return Code(text, kind, name)
