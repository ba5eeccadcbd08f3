"""What sets two near copies apart."""

from collections.abc import Callable, Hashable
from dataclasses import replace

from solkin.analysis.changes import Change, compare, in_order
from solkin.analysis.clones.profiles import Piece
from solkin.solidity.code import CONTRACT_KINDS, Code, code_of

_LOST = frozenset({"check-removed", "modifier-removed"})
_GAINED = frozenset({"check-added", "modifier-added"})
CHECK_KINDS = _LOST | _GAINED | {"check-changed"}

# Members of two contracts are the same member by the first of these that they agree on.
_MEMBER_KEYS: tuple[Callable[[Code], Hashable], ...] = (
    lambda code: code.exact,
    lambda code: (code.name, code.shape),
    lambda code: code.kind in CONTRACT_KINDS or (code.name, code.kind),
    lambda code: code.shape,
)


def urgency(changes: tuple[Change, ...]) -> int:
    """2 if one copy has a check that the other lacks, 1 if a check differs, and otherwise 0."""
    kinds = {change.kind for change in changes}
    return bool(kinds & CHECK_KINDS) + bool(kinds & (_LOST | _GAINED))


def differences(pairs: list[tuple[list[Piece], list[Piece], bool]]) -> list[tuple[bool, tuple[Change, ...]]]:
    """For each (old, new, whether they may trade places): whether they did, and the changes.

    They trade places where that makes the copy which lacks a check the new one, since that is the one to look at.
    """
    found = []
    for old, new, may_trade in pairs:
        changes = _changes(old, new)
        kinds = {change.kind for change in changes}
        trade = may_trade and bool(kinds & _GAINED) and not kinds & _LOST
        found.append((trade, _changes(new, old) if trade else changes))
    return found


def _changes(old: list[Piece], new: list[Piece]) -> tuple[Change, ...]:
    if new[0].kind in CONTRACT_KINDS:
        return member_changes(old, new)
    changes = compare(code_of(*old[0][:3]), code_of(*new[0][:3]))
    return tuple(replace(change, line=new[0].line + change.line) for change in changes)


def member_changes(old: list[Piece], new: list[Piece]) -> tuple[Change, ...]:
    before, after = ([code_of(*piece[:3]) for piece in pieces] for pieces in (old, new))
    gone, fresh = dict(enumerate(before)), dict(enumerate(after))
    changes = []
    for key in _MEMBER_KEYS:
        waiting: dict[Hashable, list[int]] = {}
        for i, code in reversed(gone.items()):
            waiting.setdefault(key(code), []).append(i)
        for j, code in list(fresh.items()):
            if partners := waiting.get(key(code)):
                partner = gone.pop(partners.pop())
                del fresh[j]
                if partner.exact != code.exact:
                    changes += [
                        Change(change.kind, new[j].line + change.line, f"{_title(code)}: {change.summary}")
                        for change in compare(partner, code)
                    ]
    changes += [Change("member-removed", new[0].line, f"removed {_title(code)}") for code in gone.values()]
    changes += [Change("member-added", new[j].line, f"added {_title(code)}") for j, code in fresh.items()]
    return in_order(changes)


def _title(code: Code) -> str:
    return f"`{code.name or code.kind}`"
