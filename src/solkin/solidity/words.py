"""Words: tokens marked with what a rename may do to them.

`#x` is a local name, `@x` any other name, and `@.x` a name after a dot. `"` is a revert message handed to a helper, and
`"digest` any other string. Everything else, built-ins included, stands for itself. The message of a `require` or
`revert` becomes the empty word, so that words and tokens keep the same positions.
"""

from collections import deque
from hashlib import blake2b
from itertools import islice

from solkin.solidity.builtins import ALIASES, CALL_OPTIONS, GLOBALS, KEYWORDS, MEMBERS, NAMESPACES, TYPES, YUL
from solkin.solidity.tokens import NAME_START

LOCAL, OUTER, MEMBER, MESSAGE = "#", "@", "@.", '"'
NAME_MARKS = (LOCAL, OUTER)

_FIXED = {name: ALIASES.get(name, name) for name in KEYWORDS | GLOBALS}
_PLAIN = (KEYWORDS - {"assembly", *ALIASES}) | frozenset("()[]{},;.=")
_FIRST_ONLY = frozenset({"error", "fallback", "receive"})
_BEFORE_DECLARED = TYPES | {"memory", "storage", "calldata", "payable", "indexed", "]"}
_AFTER_DECLARED = frozenset({",", ")", "=", ";", "=>"})
_OPEN, _CLOSE = frozenset("([{"), frozenset(")]}")
# How far to look for the bracket that encloses a token. It bounds the work on generated code.
_REACH = 400


def bare(word: str) -> str:
    """A word as it is spelled in the source."""
    return word.lstrip("#@.") if word.startswith(NAME_MARKS) else word


def names_in(words: list[str]) -> list[str]:
    """The distinct words that are names, in order of appearance."""
    return [word for word in dict.fromkeys(words) if word[0] in NAME_MARKS]


def mark(tokens: list[str], own_name: str | None) -> list[str]:
    """The word for each token of one definition."""
    words: list[str] = []
    seen = {own_name: OUTER + own_name} if own_name else {}
    has_locals = tokens[:1] != ["struct"]
    padded = [*tokens, "", ""]
    previous = ""
    stream = enumerate(tokens)
    for i, token in stream:
        word = token
        if token in _PLAIN:
            pass
        elif token[0] in NAME_START:
            if previous == ".":
                word = _member(padded, i)
            elif padded[i + 1] == ":" and previous in ("{", ","):
                word = token if _is_call_option(padded, i) else MEMBER + token
            elif token in seen:
                word = seen[token]
            elif token == "assembly":
                deque(islice(stream, _mark_assembly(padded, i, seen, words) - i - 1), 0)
                previous = "}"
                continue
            elif token in _FIXED:
                word = _FIXED[token]
            elif i or token not in _FIRST_ONLY:
                declared = padded[i + 1] in _AFTER_DECLARED and (
                    previous in _BEFORE_DECLARED or (i > 0 and words[-1].startswith(OUTER))
                )
                word = seen[token] = (LOCAL if declared and has_locals else OUTER) + token
        elif token[0] in "\"'":
            word = _string(padded, i, words)
        words.append(word)
        previous = token
    return words


def _opener(tokens: list[str], i: int) -> int:
    """The position of the bracket that encloses token `i`; 0 if it is out of reach."""
    depth = 0
    for j in range(i - 1, max(i - _REACH, 0), -1):
        if tokens[j] in _CLOSE:
            depth += 1
        elif tokens[j] in _OPEN:
            if not depth:
                return j
            depth -= 1
    return 0


def _is_call_option(tokens: list[str], i: int) -> bool:
    return tokens[i] in CALL_OPTIONS and tokens[_opener(tokens, i) - 1] != "("


def _takes_one_argument(tokens: list[str], i: int) -> bool:
    depth = 0
    for token in tokens[i + 1 : i + _REACH]:
        depth += (token in _OPEN) - (token in _CLOSE)
        if depth == 0 or (depth == 1 and token == ","):
            return token == ")"
    return False


def _member(tokens: list[str], i: int) -> str:
    name, owner = tokens[i], tokens[i - 2]
    built_in = (
        name in MEMBERS
        or owner in NAMESPACES
        or (name in ("min", "max", "name") and owner == ")" and tokens[_opener(tokens, i - 2) - 1] == "type")
        or (name in ("transfer", "value", "gas") and _takes_one_argument(tokens, i))
    )
    return name if built_in else MEMBER + name


def _digest(literal: str) -> str:
    return MESSAGE + blake2b(literal[1:-1].encode("latin-1"), digest_size=8).hexdigest()


def _string(tokens: list[str], i: int, words: list[str]) -> str:
    last_argument = tokens[i + 1] == ")" and tokens[i - 1] in ("(", ",")
    if last_argument and (start := _opener(tokens, i)):
        callee = words[start - 1]
        if callee in ("require", "revert"):
            if tokens[i - 1] == ",":
                words[-1] = ""
            return ""
        if callee.startswith(OUTER) and (": " in tokens[i] or "::" in tokens[i]):
            return MESSAGE
    return _digest(tokens[i])


def _mark_assembly(tokens: list[str], start: int, seen: dict[str, str], words: list[str]) -> int:
    """Append the words of the assembly block at `start`, where other names are built in. Returns where it ends."""
    depth = 0
    declaring = False
    for i in range(start, len(tokens)):
        word = token = tokens[i]
        if not token:
            return i
        if token in ("let", "function"):
            declaring = True
        elif token in (":=", "{"):
            declaring = False
        elif token[0] in "\"'":
            word = _digest(token)
        elif token[0] in NAME_START and token not in YUL and tokens[i - 1] != "." and i > start:
            declared = declaring and tokens[i - 1] in ("let", "function", ",", "(", "->")
            word = _FIXED.get(token) or seen.setdefault(token, (LOCAL if declared else OUTER) + token)
            declaring = declared
        words.append(word)
        depth += (token == "{") - (token == "}")
        if token == "}" and depth <= 0:
            return i + 1
    return len(tokens)
