"""Matches a function against both a bug and its fix.

A function has the bug if it holds most of a vulnerable form, is nearer to that than to any safe form, still has what
the fix removed, and lacks what the fix added.
"""

from functools import cache

from rapidfuzz.distance import Indel, LCSseq

from solkin.analysis.alignment import (
    Alignment,
    align,
    infer_renames,
    is_renamed_throughout,
    likeness,
    statement_likeness,
    substitute,
)
from solkin.bugs.signatures import Pattern
from solkin.solidity.code import Code
from solkin.solidity.facts import Comparable, Facts
from solkin.solidity.words import NAME_MARKS

_HELD, _HELD_IF_RENAMED = 0.8, 0.9
# Under other names a short form resembles too much, unless a condition ties it to its contract.
_LEAST_WORDS_IF_RENAMED = 25
_SAME_STATEMENT = 0.76
_GUARDS = ("check", "modifier")


def match(pattern: Pattern, code: Code, is_placed: bool = False) -> tuple[int, ...] | None:
    """The lines of the flaw, from 0 at the function's first, or None if `code` does not have it.

    `is_placed` says that the contract around it is known to be the one that the pattern came from.
    """
    held = [(form, outer) for form in pattern.vulnerable if (outer := _holds(code, form, is_placed)) is not None]
    if not held:
        return None
    outer = all(is_renamed for _, is_renamed in held)
    nearest, as_flawed = min(((form, _align(form, code, outer)) for form, _ in held), key=lambda e: _distance(e[1]))
    distance = _distance(as_flawed)
    for form in (*pattern.fixed, *pattern.unaffected):
        if _words_apart(form, code, outer) <= distance and _distance(_align(form, code, outer)) <= distance:
            return None
    if not pattern.fixed:
        return (0,)
    fixed, removed, added = _fix(pattern, nearest)
    as_fixed = _align(fixed, code, outer)
    flaws, repairs = _present(removed, as_flawed, as_fixed), _present(added, as_fixed, as_flawed)
    guards = [i for i in added if fixed.statements[i].kind in _GUARDS]
    if removed and not flaws:
        return None
    if 2 * len(repairs) > len(added) or any(i in repairs or _is_ported(i, as_fixed, as_flawed) for i in guards):
        return None
    partner = as_fixed.partner
    gaps = (next((partner[k] for k in range(i, len(fixed.statements)) if k in partner), 0) for i in added)
    places = [as_flawed.partner[i] for i in flaws] or list(gaps) or [0]
    return tuple(sorted({code.statements[j].line for j in places}))


def _holds(code: Code, form: Facts, is_placed: bool) -> bool | None:
    """None if `code` does not hold most of `form`; otherwise whether it does so only under other names."""
    words = len(form.content)
    if (form.kind == "modifier") != (code.kind == "modifier") or len(code.content) > 3 * words + 60:
        return None

    def share(outer: bool) -> float:
        return LCSseq.similarity(substitute(form.content, infer_renames(form, code, outer=outer)), code.content) / words

    if share(False) >= _HELD:
        return is_renamed_throughout(form, code)
    return True if (is_placed or words >= _LEAST_WORDS_IF_RENAMED) and share(True) >= _HELD_IF_RENAMED else None


def _align(form: Comparable, code: Comparable, outer: bool) -> Alignment:
    return align(form, code, infer_renames(form, code, outer=outer))


def _words_apart(form: Facts, code: Code, outer: bool) -> int:
    """A quick floor under `_distance`."""
    return Indel.distance(substitute(form.content, infer_renames(form, code, outer=outer)), code.content)


def _distance(alignment: Alignment) -> int:
    """Words to delete and insert. A statement that merely resembles another earns nothing for it."""
    old, new = alignment.old, alignment.new
    kept = sum(len(old[i].words) for i in alignment.same)
    for i, j in alignment.changed.items():
        if statement_likeness(old[i], new[j]) >= _SAME_STATEMENT or old[i].kind == new[j].kind != "check":
            kept += LCSseq.similarity(old[i].words, new[j].words)
    return sum(len(statement.words) for statement in (*old, *new)) - 2 * kept


@cache
def _fix(pattern: Pattern, flawed: Facts) -> tuple[Facts, list[int], list[int]]:
    """The fixed form nearest to `flawed`, the statements of `flawed` that the fix removed, and its own that it added.

    The fix is taken between the two forms that are closest, so that the other changes of the years do not count.
    """
    fixed = max(pattern.fixed, key=lambda form: likeness(flawed, form))
    last = max(pattern.vulnerable, key=lambda form: likeness(form, fixed))
    fix, history, leap = _align(last, fixed, False), _align(last, flawed, False), _align(flawed, fixed, False)
    kept = fix.same | fix.moved
    removed = [j for i, j in history.same.items() if i not in kept and _is_telling(flawed, j)]
    old = {*kept.values(), *leap.same.values(), *leap.moved.values()}
    return fixed, removed, [j for j in range(len(fixed.statements)) if j not in old and _is_telling(fixed, j)]


def _is_telling(form: Facts, position: int) -> bool:
    statement = form.statements[position]
    return len(statement.words) > 1 or statement.kind in ("modifier", "call", "visibility")


def _present(positions: list[int], alignment: Alignment, rival: Alignment) -> list[int]:
    """Those statements of a form that the code has, unless the rival form explains them at least as well."""
    ratings, rival_ratings = _ratings(alignment), _ratings(rival)
    partner = alignment.partner
    return [
        i
        for i in positions
        if i in partner and ratings[partner[i]] >= _SAME_STATEMENT and ratings[partner[i]] > rival_ratings[partner[i]]
    ] or [i for i in positions if i in alignment.same and _is_repeated(alignment, rival, i)]


def _is_ported(position: int, as_fixed: Alignment, as_flawed: Alignment) -> bool:
    """The code has a check of its own in the place of one that the fix added, on the same variables."""
    own = as_fixed.changed.get(position)
    if own is None or own in as_flawed.partner.values() or as_fixed.new[own].kind != "check":
        return False
    known = {word for statement in as_flawed.old for word in statement.words if word.startswith(NAME_MARKS)}
    read = known.intersection(as_fixed.old[position].words)
    return bool(read) and read.issubset(as_fixed.new[own].words)


def _is_repeated(alignment: Alignment, rival: Alignment, position: int) -> bool:
    """The code has more copies of a statement than the rival form does, whichever copy was aligned with it."""
    words = alignment.old[position].words
    return sum(s.words == words for s in alignment.new) > sum(s.words == words for s in rival.old)


def _ratings(alignment: Alignment) -> list[float]:
    """For each statement of the code, how like its partner it is."""
    ratings = [0.0] * len(alignment.new)
    for i, j in alignment.partner.items():
        ratings[j] = min(0.99, statement_likeness(alignment.old[i], alignment.new[j])) if i in alignment.changed else 1
    return ratings
