"""Aligns a few statements with a function that may hold much else, under one mapping of their names.

A parameter stands for a parameter, a local for a local, and any other name for another such name. A condition may be
a part of one with the same sense (`require` or `if`); any other statement must start the same way. A last word `any`
stands for the rest of its statement.
"""

from collections.abc import Iterator
from functools import cache, partial

from solkin.analysis.alignment import Alignment, substitute
from solkin.solidity.code import Code
from solkin.solidity.facts import Comparable
from solkin.solidity.statements import HEADER_KINDS, Statement
from solkin.solidity.words import LOCAL, MEMBER, MESSAGE, NAME_MARKS

Binding = dict[str, str]

_SENSES = {"require": "require", "assert": "require", "if": "if"}
_JOINTS = ("&&", "||")
_COMPARISONS = frozenset({"==", "!=", "<", "<=", ">", ">="})
_MOST_STEPS = 5_000


def subject(statement: Statement) -> tuple[str, ...]:
    """The words that must be found."""
    words = statement.words
    if statement.kind == "revert":
        return ("revert",)
    words = words[1:] if words[0] in _SENSES or words[0] == "emit" else words
    return words[:-1] if words[-1:] == ("@any",) else words


@cache
def body(form: Comparable) -> list[int]:
    """The statements to be found. One that only declares a local says no more than that the name is one."""
    statements = enumerate(form.statements)
    return [i for i, s in statements if s.kind not in HEADER_KINDS and (s.kind != "declaration" or "=" in s.words)]


class Unifier:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._parameters = set(code.statements[0].words)
        self._steps = 0

    def bindings(self, form: Comparable) -> Iterator[tuple[Binding, dict[int, int]]]:
        """Each way in which the function holds all of the form: the names, and where each statement is."""
        return self._extend(form, body(form), {}, {})

    def align(self, form: Comparable, binding: Binding) -> Alignment:
        """The form under a binding that another form gave, with as many of its statements as are there."""
        places: dict[int, int] = {}
        for i in body(form):
            binding, places = next(self._extend(form, [i], binding, places), (binding, places))
        old = [statement._replace(words=tuple(substitute(statement.words, binding))) for statement in form.statements]
        return Alignment(old, self._code.statements, places, {}, {})

    def _extend(
        self, form: Comparable, wanted: list[int], binding: Binding, places: dict[int, int]
    ) -> Iterator[tuple[Binding, dict[int, int]]]:
        if not wanted:
            yield binding, places
            return
        i, statements = wanted[0], self._code.statements
        statement = form.statements[i]
        is_first_in_block = i > 0 and statement.depth > form.statements[i - 1].depth
        choices = [places.get(i - 1, len(statements)) + 1] if is_first_in_block else range(1, len(statements))
        for j in choices:
            if j < len(statements) and j not in places.values() and self._steps < _MOST_STEPS:
                for extended in self._unify(form, statement, statements[j], binding):
                    self._steps += 1
                    yield from self._extend(form, wanted[1:], extended, places | {i: j})

    def _unify(self, form: Comparable, wanted: Statement, held: Statement, binding: Binding) -> Iterator[Binding]:
        sense = _SENSES.get(wanted.words[0])
        if sense != _SENSES.get(held.words[0]) and not _is_bare_call(wanted):
            return
        needle, words = subject(wanted), subject(held)
        if _is_bare_call(wanted):
            starts = list(range(len(words)))
        elif sense:  # where a clause starts; a comparison after `!` means the opposite
            joints = _JOINTS if _COMPARISONS.intersection(needle) else (*_JOINTS, "!")
            starts = [0, *(i + 1 for i, word in enumerate(words) if word in joints)]
        else:
            starts = [0]
        for start in starts:
            extended = dict(binding)
            part = words[start : start + len(needle)]
            if len(part) == len(needle) and all(map(partial(self._bind, form, extended), needle, part)):
                yield extended

    def _bind(self, form: Comparable, binding: Binding, word: str, held: str) -> bool:
        if not word.startswith(NAME_MARKS) or word.startswith(MEMBER):
            return word == held or word[0] == held[0] == MESSAGE or (word == "0" and held in ("0x0", "0x00"))
        if word in binding:
            return binding[word] == held
        if held[0] != word[0] or held.startswith(MEMBER) or held in binding.values():
            return False
        if word[0] == LOCAL and word in form.statements[0].words and held not in self._parameters:
            return False
        binding[word] = held
        return True


def _is_bare_call(statement: Statement) -> bool:
    """A low-level call, which is the same whatever is done with its result."""
    return statement.kind == "call" and "call" in statement.words
