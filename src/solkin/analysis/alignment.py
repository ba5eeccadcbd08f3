"""Aligns the statements of two forms of a definition, seeing through renames."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Indel, LCSseq

from solkin.solidity.facts import Comparable
from solkin.solidity.statements import HEADER_KINDS, Statement
from solkin.solidity.words import LOCAL, MESSAGE, OUTER

Renames = Mapping[str, str]

# With this share of its names changed, code counts as renamed throughout.
THROUGHOUT = 0.6

_ALIKE = 0.5
_MOST_TRIES = 40_000
_ONE_OF_A_KIND = frozenset({"signature", "visibility", "mutability", "returns", "type"})
_OPENING_WORDS = frozenset({"require", "assert", "if", "emit", "revert"})

similarity = Indel.normalized_similarity


def is_renamed_throughout(old: Comparable, new: Comparable) -> bool:
    return len(set(old.names).difference(new.names)) >= THROUGHOUT * len(old.names)


def infer_renames(old: Comparable, new: Comparable, known: Renames | None = None, outer: bool = False) -> Renames:
    """Extends `known` one-to-one by the names that stand in the same places: local ones, and with `outer` all."""
    renames = {name: known[name] for name in old.names if name in known} if known else {}
    marks = (LOCAL, OUTER) if outer else (LOCAL,)
    present = set(new.names)
    gone = {name: name[0] for name in old.names if name[0] in marks and name not in present and name not in renames}
    if not gone:
        return renames
    taken = {*old.names, *(known or {}).values()}
    fresh = {name: name[0] for name in new.names if name[0] in marks and name not in taken}
    if not fresh:
        return renames
    left, right = substitute(old.content, renames | gone), substitute(new.content, fresh)
    votes: Counter[tuple[str, str]] = Counter()
    for i, j, length in Indel.editops(left, right).as_matching_blocks():
        pairs = zip(old.content[i : i + length], new.content[j : j + length], strict=True)
        votes.update(pair for pair in pairs if pair[0] in gone)
    for (before, after), _ in votes.most_common():
        if before not in renames and after in fresh:
            del fresh[after]
            renames[before] = after
    return renames


def substitute(words: Sequence[str], renames: Renames) -> Sequence[str]:
    return list(map(renames.get, words, words)) if renames else words


def likeness(old: Comparable, new: Comparable, known: Renames | None = None, outer: bool = False) -> float:
    """From 0 to 1: the share of their words that the two have in common and in order, renames aside."""
    return similarity(substitute(old.content, infer_renames(old, new, known, outer)), new.content)


def fit(old: Comparable, new: Comparable, outer: bool = False) -> float:
    """How well `old` serves as the original of `new`. A deletion is a likelier story than a rewrite."""
    common = LCSseq.similarity(substitute(old.content, infer_renames(old, new, outer=outer)), new.content)
    return (common - 0.3 * len(old.content)) / len(new.content)


@dataclass(slots=True)
class Alignment:
    """Maps go from positions in `old` to positions in `new`. The words of `old` are spelled in the new names."""

    old: list[Statement]
    new: list[Statement]
    same: dict[int, int]
    moved: dict[int, int]
    changed: dict[int, int]

    @property
    def partner(self) -> dict[int, int]:
        return self.same | self.moved | self.changed


def align(old: Comparable, new: Comparable, renames: Renames) -> Alignment:
    before = old.statements
    if renames:
        before = [statement._replace(words=tuple(substitute(statement.words, renames))) for statement in before]
    after = new.statements
    numbers: dict[tuple[tuple[str, ...], int], int] = {}
    left = [numbers.setdefault((s.words, s.grouping), len(numbers)) for s in before]
    right = [numbers.setdefault(_key(s, numbers), len(numbers)) for s in after]
    blocks = Indel.editops(left, right).as_matching_blocks()
    same = {i + step: j + step for i, j, length in blocks for step in range(length)}

    spare: defaultdict[int, list[int]] = defaultdict(list)
    for j in sorted(set(range(len(after))).difference(same.values()), reverse=True):
        spare[right[j]].append(j)
    moved = {i: spare[key].pop() for i, key in enumerate(left) if i not in same and spare[key]}

    gone = [i for i in range(len(before)) if i not in same and i not in moved]
    fresh = sorted(j for positions in spare.values() for j in positions)
    return Alignment(before, after, same, moved, _pair_alike(before, after, gone, fresh))


def _key(statement: Statement, known: Mapping[tuple[tuple[str, ...], int], int]) -> tuple[tuple[str, ...], int]:
    """A string that stands where the original has a revert message is one too."""
    key = statement.words, statement.grouping
    if key not in known and statement.words and statement.words[-1][0] == MESSAGE:
        as_message = (*statement.words[:-1], MESSAGE), statement.grouping
        return as_message if as_message in known else key
    return key


def statement_likeness(old: Statement, new: Statement) -> float:
    if old.kind == new.kind and old.kind in _ONE_OF_A_KIND:
        return _ALIKE + similarity(old.words, new.words) / 2
    if old.kind != new.kind and (old.kind in HEADER_KINDS or new.kind in HEADER_KINDS):
        return 0.0
    return similarity(_subject(old), _subject(new)) - 0.1 * (old.kind != new.kind)


def _subject(statement: Statement) -> tuple[str, ...]:
    """Without the opening keyword, which would make any two short checks look alike."""
    words = statement.words
    return words[1:] if len(words) > 1 and words[0] in _OPENING_WORDS else words


def _pair_alike(old: list[Statement], new: list[Statement], gone: list[int], fresh: list[int]) -> dict[int, int]:
    if len(old) == len(new) == 1:
        return dict(zip(gone, fresh, strict=True))
    if len(gone) * len(fresh) > _MOST_TRIES:  # a rewrite: everything is listed as removed and added
        return {}
    scored = ((statement_likeness(old[i], new[j]), -abs(i - j), i, j) for i in gone for j in fresh)
    pairs: dict[int, int] = {}
    used: set[int] = set()
    for _, _, i, j in sorted((entry for entry in scored if entry[0] >= _ALIKE), reverse=True):
        if i not in pairs and j not in used:
            pairs[i] = j
            used.add(j)
    return pairs
