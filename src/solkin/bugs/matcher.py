"""Matches a function against both a bug and its fix.

A function has the bug if it holds a vulnerable form, is nearer to that than to any safe form, still has what the fix
removed, and lacks what the fix added.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import groupby

from rapidfuzz.distance import Indel, LCSseq

from solkin.analysis.alignment import (
    Alignment,
    align,
    infer_renames,
    is_renamed_throughout,
    likeness,
    similarity,
    statement_likeness,
    substitute,
)
from solkin.bugs.fragments import Unifier, body, subject
from solkin.bugs.signatures import Pattern
from solkin.solidity.code import Code
from solkin.solidity.facts import Comparable
from solkin.solidity.statements import Statement
from solkin.solidity.words import LOCAL, NAME_MARKS

_HELD, _HELD_IF_RENAMED = 0.8, 0.9
# Under other names a short form resembles too much, unless a condition ties it to its contract.
_LEAST_WORDS_IF_RENAMED = 25
_SAME_STATEMENT = 0.76
_GUARDS = ("check", "modifier")

Aligner = Callable[[Comparable], Alignment]


def match(pattern: Pattern, code: Code, is_placed: bool = False) -> tuple[int, ...] | None:
    """The statements of the flaw, or those before which the fix adds something. None if `code` does not have it.

    `is_placed` says that the contract around it is known to be the one that the pattern came from.
    """
    if not pattern.vulnerable:
        return (0,)
    held = _held_parts(pattern, code) if pattern.partial else _held_whole(pattern, code, is_placed)
    verdicts = (_judge(pattern, form, aligner, rivals) for form, aligner, rivals in held)
    return next((places for places in verdicts if places is not None), None)


def _held_parts(pattern: Pattern, code: Code) -> Iterator[tuple[Comparable, Aligner, list[Comparable]]]:
    unifier = Unifier(code)
    for form in pattern.vulnerable:
        for binding, _ in unifier.bindings(form):
            yield form, partial(unifier.align, binding=binding), [*pattern.fixed, *pattern.unaffected]


def _held_whole(
    pattern: Pattern, code: Code, is_placed: bool
) -> Iterator[tuple[Comparable, Aligner, list[Comparable]]]:
    """The nearest vulnerable form that the code holds most of, and the safe forms that may be as near."""
    held = {form: outer for form in pattern.vulnerable if (outer := _holds(code, form, is_placed)) is not None}
    if held:
        outer = all(held.values())
        aligner = cache(partial(_align, code=code, outer=outer))
        words_apart = cache(partial(_words_apart, code=code, outer=outer))
        nearest = min(sorted(held, key=words_apart)[:2], key=lambda form: _distance(aligner(form)))
        distance = _distance(aligner(nearest))
        safe = (
            form
            for form in (*pattern.fixed, *pattern.unaffected)
            if abs(len(form.content) - len(code.content)) <= distance
        )
        yield nearest, aligner, [form for form in safe if words_apart(form) <= distance]


def _judge(pattern: Pattern, form: Comparable, aligner: Aligner, rivals: list[Comparable]) -> tuple[int, ...] | None:
    as_flawed = aligner(form)
    if pattern.partial:
        # Only the first safe form is the fix itself, which a check in other words may stand for.
        is_safe = any(_has_fragment(safe, aligner(safe), as_flawed, safe is rivals[0]) for safe in rivals)
        return None if is_safe else tuple(sorted(as_flawed.same.values()))
    if any(_distance(aligner(rival)) <= _distance(as_flawed) for rival in rivals):
        return None
    if not pattern.fixed:
        return (0,)
    fixed, removed, added = _fix(pattern, form)
    as_fixed = aligner(fixed)
    flaws = _present(removed, as_flawed, as_fixed)
    if _distance(as_flawed):  # a copy that is not the flawed form itself may have been mended, or rewritten
        has_flaw = flaws if removed else _has_place_for(added, as_fixed)
        if not has_flaw or _is_repaired(added, _present(added, as_fixed, as_flawed), as_fixed, as_flawed):
            return None
    partner = as_fixed.partner
    gaps = (next((partner[k] for k in range(i, len(fixed.statements)) if k in partner), 0) for i in added)
    return tuple(sorted({as_flawed.partner[i] for i in flaws} or set(gaps) or {0}))


def _has_fragment(safe: Comparable, as_safe: Alignment, as_flawed: Alignment, loosely: bool) -> bool:
    """A partial pattern's safe forms are no variants of the flawed one, but things that each make it harmless."""
    wanted = [i for i in body(safe) if as_safe.old[i].kind != "revert"]
    present = [i for i in wanted if as_safe.same.get(i) not in (None, *as_flawed.same.values())]
    return _is_repaired(wanted, present, as_safe, as_flawed, loosely)


def _has_place_for(added: list[int], as_fixed: Alignment) -> bool:
    """The statements between which a fix adds its own are still there. Without them there may be nothing to guard."""
    statements = as_fixed.old
    beside = {i + step for i in added for step in (-1, 1)}.difference(added)
    inner = [i for i in beside if 0 < i < len(statements) and statements[i].kind in ("call", "assignment")]
    return all(i in as_fixed.partner for i in inner)


def _holds(code: Code, form: Comparable, is_placed: bool) -> bool | None:
    """None if `code` does not hold most of `form`; otherwise whether it does so only under other names."""
    words = len(form.content)
    if (form.kind == "modifier") != (code.kind == "modifier") or not _HELD * words <= len(
        code.content
    ) <= 3 * words + 60:
        return None

    def share(outer: bool) -> float:
        return LCSseq.similarity(substitute(form.content, infer_renames(form, code, outer=outer)), code.content) / words

    if share(False) >= _HELD:
        return is_renamed_throughout(form, code)
    return True if (is_placed or words >= _LEAST_WORDS_IF_RENAMED) and share(True) >= _HELD_IF_RENAMED else None


def _align(form: Comparable, code: Comparable, outer: bool) -> Alignment:
    return align(form, code, infer_renames(form, code, outer=outer))


def _words_apart(form: Comparable, code: Code, outer: bool) -> int:
    """A quick floor under `_distance`."""
    return Indel.distance(substitute(form.content, infer_renames(form, code, outer=outer)), code.content)


def _distance(alignment: Alignment) -> int:
    """Words to delete and insert. A check that merely resembles another earns nothing for it."""
    old, new = alignment.old, alignment.new
    kept = sum(len(old[i].words) for i in alignment.same)
    for i, j in alignment.changed.items():
        if old[i].kind == new[j].kind != "check" or statement_likeness(old[i], new[j]) >= _SAME_STATEMENT:
            kept += LCSseq.similarity(old[i].words, new[j].words)
    return sum(len(statement.words) for statement in (*old, *new)) - 2 * kept


@cache
def _fix(pattern: Pattern, flawed: Comparable) -> tuple[Comparable, list[int], list[int]]:
    """The fixed form nearest to `flawed`, the statements of `flawed` that the fix removed, and its own that it added.

    The fix is taken between the two forms that are closest, so that the other changes of the years do not count.
    """
    fixed = max(pattern.fixed, key=lambda form: likeness(flawed, form))
    last = max(pattern.vulnerable, key=lambda form: likeness(form, fixed))
    fix, history, leap = _align(last, fixed, False), _align(last, flawed, False), _align(flawed, fixed, False)
    kept = fix.same | fix.moved
    removed = [j for i, j in history.same.items() if i not in kept and _is_telling(flawed.statements[j])]
    old = {*kept.values(), *leap.same.values(), *leap.moved.values()}
    return (
        fixed,
        removed,
        [j for j, statement in enumerate(fixed.statements) if j not in old and _is_telling(statement)],
    )


def _is_telling(statement: Statement) -> bool:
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


def _is_repaired(
    added: list[int], present: list[int], as_fixed: Alignment, as_flawed: Alignment, loosely: bool = True
) -> bool:
    """The code has most of what the fix added, or any guard of it, even in words of its own."""
    guards = (i for i in added if as_fixed.old[i].kind in _GUARDS)
    return 2 * len(present) > len(added) or any(
        i in present or _is_ported(as_fixed.old[i], as_flawed, loosely) for i in guards
    )


def _is_ported(guard: Statement, as_flawed: Alignment, loosely: bool) -> bool:
    """A check that the flawed form does not have tests the same variables as `guard`; `loosely`, however few."""
    known = {word for statement in as_flawed.old for word in statement.words if word.startswith(NAME_MARKS)}
    read = known.intersection(guard.words)
    is_telling = bool(read) if loosely else len(read) > 1 and any(word[0] != LOCAL for word in read)
    flawed = {clause for statement in as_flawed.old for clause in _clauses(statement)}
    explained = {j for i, j in as_flawed.changed.items() if as_flawed.old[i].kind in ("check", "if")}
    for position, statement in enumerate(as_flawed.new if is_telling else ()):
        if statement.kind == "modifier" and position not in as_flawed.partner.values():
            if any(word[0] == LOCAL for word in read) and all(
                word in statement.words for word in read if word[0] == LOCAL
            ):
                return True
        elif statement.kind in ("check", "if") and position not in explained:
            own = (c for c in _clauses(statement) if read.issubset(c) and not any(_within(f, c) for f in flawed))
            if any(len(read) > 1 or _is_alike(clause, subject(guard)) for clause in own):
                return True
    return False


def _is_alike(clause: tuple[str, ...], guard: tuple[str, ...]) -> bool:
    """A check is also like its opposite, and one way to write the zero address like another."""
    ignored = ("==", "!=", "!", "address")
    a, b = (["0" if w in ("0x0", "0x00") else w for w in words if w not in ignored] for words in (clause, guard))
    return a == b or similarity(clause, guard) >= 0.5


def _clauses(statement: Statement) -> list[tuple[str, ...]]:
    runs = groupby(subject(statement), key=("&&", "||").__contains__) if statement.kind in ("check", "if") else ()
    return [tuple(words) for is_joint, words in runs if not is_joint]


def _within(part: tuple[str, ...], whole: tuple[str, ...]) -> bool:
    return any(whole[start : start + len(part)] == part for start in range(len(whole) - len(part) + 1))
