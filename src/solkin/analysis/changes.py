"""Says what changed between two forms of a definition, the most dangerous first, with renames and layout hidden."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Indel

from solkin.analysis.alignment import Alignment, Renames, align, infer_renames, is_renamed_throughout
from solkin.solidity.code import Code
from solkin.solidity.facts import Comparable
from solkin.solidity.statements import HEADER_KINDS, Statement
from solkin.solidity.tokens import one_line
from solkin.solidity.words import MEMBER, MESSAGE, NAME_MARKS, OUTER, bare

KINDS = (
    *("check-removed", "modifier-removed", "call-removed", "builtin-shadowed", "kind-changed", "check-changed"),
    *("modifier-changed", "visibility-changed", "base-removed", "call-changed", "constant-changed"),
    *("statement-changed", "statement-removed", "event-removed", "call-added", "statement-added"),
    *("order-changed", "base-added", "base-changed", "member-changed", "member-added", "member-removed"),
    *("signature-changed", "check-added", "modifier-added", "layout-changed"),
)
"""Every kind of change, in the order in which they are reported."""

RANK = {kind: rank for rank, kind in enumerate(KINDS)}

_SUBJECTS = {"check": "check", "modifier": "modifier", "call": "call", "base": "base"}
_NOUNS = {"if": "the branch", "expression": "the statement"}
_VISIBILITIES = frozenset({"public", "external", "internal", "private"})
_CONTEXT = frozenset({"msg", "tx", "block"})
_LONGEST_QUOTE = 100


@dataclass(frozen=True)
class Change:
    kind: str
    line: int
    """In the changed code. For something removed, the line of what now follows it."""
    summary: str


def in_order(changes: Iterable[Change]) -> tuple[Change, ...]:
    return tuple(sorted(dict.fromkeys(changes), key=lambda change: (RANK[change.kind], change.line)))


def compare(old: Comparable, new: Code, renames: Renames | None = None) -> tuple[Change, ...]:
    """The changes from `old` to `new`, with lines counted from 0 at the definition's first.

    Without `renames` they are inferred. The result is empty only if the two differ in nothing but names, messages,
    braces and the order of keywords.
    """
    if renames is None:
        renames = infer_renames(old, new, outer=is_renamed_throughout(old, new))
    alignment = align(old, new, renames)
    changes = [*_removals(alignment), *_additions(alignment, new), *_edits(alignment, new), *_moves(alignment, new)]
    if (old.kind == "constructor") != (new.kind == "constructor"):
        changes.append(Change("kind-changed", 0, f"was a {old.kind}, and is now a {new.kind}"))
    return in_order(changes)


def diff(old: Code, new: Code, renames: Renames) -> str:
    """Both texts a statement to a line, marked as in a unified diff. What differs only by `renames` is unmarked."""
    alignment = align(old, new, renames)
    shifted = set(_shifted(alignment))
    kept = [(i, j) for i, j in alignment.same.items() if i not in shifted]
    lines = []
    i = j = 0
    for next_i, next_j in [*kept, (len(alignment.old), len(alignment.new))]:
        lines += [_diff_line("-", old, s) for s in alignment.old[i:next_i]]
        lines += [_diff_line("+", new, s) for s in alignment.new[j:next_j]]
        lines += [_diff_line(" ", new, s) for s in alignment.new[next_j : next_j + 1]]
        i, j = next_i + 1, next_j + 1
    return "\n".join(lines)


def _diff_line(mark: str, code: Code, statement: Statement) -> str:
    indent = 0 if statement.start == 0 else 2 if statement.kind in HEADER_KINDS else 4 + 4 * statement.depth
    return f"{mark} {' ' * indent}{one_line(code.text[statement.start : statement.end])}"


def _quote(code: Code, statement: Statement) -> str:
    return _clip(one_line(code.text[statement.start : statement.end]).rstrip(";"))


def _clip(text: str) -> str:
    return f"`{text}`" if len(text) <= _LONGEST_QUOTE else f"`{text[: _LONGEST_QUOTE - 3]}...`"


def _spell(words: Sequence[str]) -> str:
    return _clip(" ".join('"..."' if word[0] == MESSAGE else bare(word) for word in words))


def _reads(words: Sequence[str]) -> str:
    """What a statement mentions, for one whose text is not at hand."""
    names = []
    for previous, word in zip(("", *words), words, strict=False):
        if previous in _CONTEXT:
            names.append(f"{previous}.{word}")
        elif word.startswith(NAME_MARKS):
            names.append(bare(word))
    return ", ".join(f"`{name}`" for name in list(dict.fromkeys(names))[:8]) or _spell(words)


def _callee(words: Sequence[str]) -> str:
    """`f` of `f(x)`, and `a.f` of `a.f(x)`."""
    is_member = len(words) > 1 and words[1].startswith(MEMBER)
    return f"`{bare(words[0])}.{bare(words[1])}`" if is_member else f"`{bare(words[0])}`"


def _parents(statements: list[Statement]) -> list[int | None]:
    latest: dict[int, int] = {}
    parents = []
    for position, statement in enumerate(statements):
        parents.append(latest.get(statement.depth - 1))
        latest[statement.depth] = position
    return parents


def _unpaired(statements: list[Statement], paired: set[int], untouched: set[int]) -> Iterator[int]:
    """Statements without a partner, except the revert inside a check that is itself reported."""
    for position, parent in enumerate(_parents(statements)):
        if position in paired:
            continue
        within_check = parent is not None and statements[parent].kind == "check" and parent not in untouched
        if not (within_check and (statements[position].kind == "revert" or statements[position].words[0] == "mstore")):
            yield position


def _removals(alignment: Alignment) -> Iterator[Change]:
    partner = alignment.partner
    line_after = [alignment.new[-1].line]
    for i in reversed(range(len(alignment.old))):
        stayed = i in partner and i not in alignment.moved
        line_after.append(alignment.new[partner[i]].line if stayed else line_after[-1])
    for i in _unpaired(alignment.old, set(partner), set(alignment.same)):
        kind, _, words, *_ = alignment.old[i]
        line = 0 if kind in HEADER_KINDS or kind == "base" else line_after[-1 - i]
        if kind == "check":
            yield Change("check-removed", line, f"removed the check on {_reads(words)}")
        elif kind == "revert":
            yield Change("check-removed", line, "removed a revert")
        elif kind in ("modifier", "base"):
            yield Change(f"{kind}-removed", line, f"removed the {kind} {_callee(words)}")
        elif kind == "call":
            yield Change("call-removed", line, f"removed the call to {_callee(words)}")
        elif kind == "emit":
            yield Change("event-removed", line, f"removed the event {_callee(words[1:] or words)}")
        elif kind in HEADER_KINDS:
            yield Change(_header_change(kind), line, f"removed {_spell(words)}")
        elif len(words) <= 3 or not any(word.startswith(NAME_MARKS) for word in words):
            yield Change("statement-removed", line, f"removed {_spell(words)}")
        else:
            yield Change("statement-removed", line, f"removed {_NOUNS.get(kind, 'the ' + kind)} with {_reads(words)}")


def _header_change(kind: str) -> str:
    return "visibility-changed" if kind == "visibility" else "signature-changed"


def _additions(alignment: Alignment, new: Code) -> Iterator[Change]:
    for j in _unpaired(alignment.new, set(alignment.partner.values()), set(alignment.same.values())):
        statement = alignment.new[j]
        kind = f"{_SUBJECTS.get(statement.kind, 'statement')}-added"
        if statement.kind in HEADER_KINDS and statement.kind != "modifier":
            kind = _header_change(statement.kind)
        yield Change(kind, statement.line, f"added {_quote(new, statement)}")


def _edits(alignment: Alignment, new: Code) -> Iterator[Change]:
    for i, j in alignment.changed.items():
        before, after = alignment.old[i], alignment.new[j]
        spans = [
            (before.words[op.src_start : op.src_end], after.words[op.dest_start : op.dest_end])
            for op in Indel.opcodes(before.words, after.words)
            if op.tag != "equal"
        ]
        lost, gained = [w for span, _ in spans for w in span], [w for _, span in spans for w in span]
        if not spans:
            detail = "other brackets"
        elif lost and gained and all(word[0] == MESSAGE for word in lost + gained):
            detail = "another string"
        elif sorted(lost) == sorted(gained):
            detail = f"{_spell(gained)} moved"
        elif lost and gained:
            detail = f"{_spell(lost)} became {_spell(gained)}"
        else:
            detail = f"{_spell(lost)} removed" if lost else f"{_spell(gained)} added"
        whole = len(gained) == len(after.words)
        yield Change(
            _edit_kind(before, after, lost + gained),
            after.line,
            detail if whole else f"{detail} in {_quote(new, after)}",
        )


def _edit_kind(before: Statement, after: Statement, differing: list[str]) -> str:
    if before.kind == "check":
        return "check-changed" if after.kind == "check" else "check-removed"
    if before.kind == "modifier" and before.words[0] != after.words[0]:
        return "modifier-removed"
    if differing and all(word[0].isdigit() or word[0] == MESSAGE or word in ("true", "false") for word in differing):
        return "constant-changed"
    if _VISIBILITIES.intersection(differing):
        return "visibility-changed"
    if before.kind in _SUBJECTS:
        replaced = before.kind == "call" and before.words[0].startswith(OUTER) and before.words[0] not in after.words
        return "call-removed" if replaced else f"{before.kind}-changed"
    return "signature-changed" if before.kind in HEADER_KINDS else "statement-changed"


def _shifted(alignment: Alignment) -> Iterator[int]:
    """Statements that are now in another block than before."""
    partner = alignment.partner
    old_parents, new_parents = _parents(alignment.old), _parents(alignment.new)
    for i, j in partner.items():
        was, now = old_parents[i], new_parents[j]
        if (None if was is None else partner.get(was, -1)) != now:
            yield i


def _moves(alignment: Alignment, new: Code) -> Iterator[Change]:
    partner = alignment.partner
    for i, j in alignment.moved.items():
        if alignment.old[i].kind not in HEADER_KINDS or alignment.old[i].kind == "modifier":
            yield Change("order-changed", alignment.new[j].line, f"moved {_quote(new, alignment.new[j])}")
    old_parents, new_parents = _parents(alignment.old), _parents(alignment.new)
    paired = set(partner.values())
    for i in _shifted(alignment):
        after, was, now = alignment.new[partner[i]], old_parents[i], new_parents[partner[i]]
        if after.kind == "check" and now is not None and alignment.new[now].kind in ("if", "else", "loop", "case"):
            where = _quote(new, alignment.new[now])
            yield Change("check-changed", after.line, f"{_quote(new, after)} now runs only under {where}")
        elif (was is None or was in partner) and (now is None or now in paired):
            yield Change("order-changed", after.line, f"moved {_quote(new, after)} to another block")
