"""Pairs each member of a contract with its counterpart in one edition of a library's contract."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial

from solkin.analysis.alignment import THROUGHOUT, likeness, similarity
from solkin.atlas.store import Edition, Family, Form
from solkin.solidity.code import CONTRACT_KINDS, Code
from solkin.solidity.words import OUTER

_RENAMED_AND_EDITED = 0.7
_LEAST_INTACT = 0.35
_MOST_TRIES = 2_500


@dataclass(eq=False)
class Match:
    """Some definitions of a group, by their positions in it, and the library forms that they came from."""

    edition: Edition
    pairs: dict[int, Form]
    is_whole: bool = False
    """The group as a whole was recognised, not only some functions in it."""
    releases: int = 0
    """The releases that fit a recognised group best."""
    removed: list[Form] = field(default_factory=list)

    @property
    def family(self) -> Family:
        return self.edition.family


def renamed_share(pairs: dict[int, Form], codes: Sequence[Code]) -> float:
    """The share of the originals' names that the copies no longer have."""
    if all(form.exact == codes[i].exact for i, form in pairs.items()):
        return 0.0
    before = {name for form in pairs.values() for name in form.names}
    return len(before.difference(*(codes[i].names for i in pairs))) / max(len(before), 1)


def role(definition: Code | Form) -> str:
    """What a counterpart must also be. An old constructor is written as a function, and may have become one."""
    if definition.kind in CONTRACT_KINDS:
        return "header"
    if definition.kind == "constructor" and definition.name:
        return "function"
    return "state_variable" if definition.kind == "constant" else definition.kind


class _Pairing:
    def __init__(self, codes: Sequence[Code], forms: list[Form]) -> None:
        self.codes = codes
        self.pairs: dict[int, Form] = {}
        self.open = list(range(len(codes)))
        self.spare = list(forms)

    def join(self, position: int, form: Form) -> None:
        self.pairs[position] = form
        self.open.remove(position)
        self.spare.remove(form)

    def by(self, key: Callable[[Code | Form], Hashable], rate: Callable[[Form, Code], float] | None = None) -> None:
        """Pairs those with equal keys: in order, or by `rate` where there is a choice. A false key pairs nothing."""
        waiting: dict[Hashable, list[Form]] = {}
        for form in self.spare if self.open else ():
            waiting.setdefault(key(form), []).append(form)
        wanting: dict[Hashable, list[int]] = {}
        for position in self.open if self.spare else ():
            if (value := key(self.codes[position])) and value in waiting:
                wanting.setdefault(value, []).append(position)
        for value, positions in wanting.items():
            if rate and len(positions) + len(waiting[value]) > 2:
                self.by_rating(positions, waiting[value], rate, 0.0)
            else:
                for position, form in zip(positions, waiting[value], strict=False):
                    self.join(position, form)

    def by_rating(
        self, positions: list[int], forms: list[Form], rate: Callable[[Form, Code], float], floor: float
    ) -> None:
        if len(positions) * len(forms) > _MOST_TRIES:
            return
        rated = [(rate(form, self.codes[i]), i, k) for i in positions for k, form in enumerate(forms)]
        used = set()
        for rating, position, k in sorted(rated, key=lambda entry: -entry[0]):
            if rating >= floor and position not in self.pairs and k not in used:
                self.join(position, forms[k])
                used.add(k)

    def by_use(self) -> dict[str, str]:
        """The names that paired members use show which declaration became which, however small or changed it is."""
        renames: dict[str, str] = {}
        while self.open and self.spare and (latest := self._renames()) != renames:
            renames = latest
            self.by(partial(_new_name, renames=renames), likeness)
        return renames

    def _renames(self) -> dict[str, str]:
        """What the pairs so far suggest. It guides pairing only, and vouches for nothing."""
        votes: Counter[tuple[str, str]] = Counter()
        for position, form in self.pairs.items():
            code = self.codes[position]
            if form.exact != code.exact and form.shape == code.shape:
                votes.update(pair for pair in zip(form.names, code.names, strict=True) if pair[0][0] == OUTER)
        return {before: after for (before, after), _ in reversed(votes.most_common()) if before != after}


def pair_members(codes: Sequence[Code], edition: Edition) -> Match:
    """A name counts before a shape, so that a gutted member is never passed over for an intact decoy."""
    pairing = _Pairing(codes, edition.forms)
    pairing.by(lambda d: d.exact)
    pairing.by(lambda d: role(d) == "header")
    pairing.by(lambda d: d.name and (d.name, d.shape))
    pairing.by(lambda d: d.name and (d.name, role(d)), likeness)
    pairing.by(lambda d: d.kind in ("constructor", "fallback", "receive") and d.kind)
    if pairing.open and pairing.spare:
        _pair_renamed(pairing)
    for position, form in pairing.pairs.items():  # a release apart may differ in no more than a message
        code = codes[position]
        if form.exact != code.exact and (form.name, form.shape) == (code.name, code.shape):
            same = (other for other in edition.family.by_shape[code.shape] if other.exact == code.exact)
            pairing.pairs[position] = next(same, form)
    return Match(edition, pairing.pairs, is_whole=True, removed=pairing.spare)


def _pair_renamed(pairing: _Pairing) -> None:
    codes = pairing.codes
    counts = Counter([form.shape for form in pairing.spare] + [codes[i].shape for i in pairing.open])
    long = {codes[i].shape for i in pairing.open if codes[i].is_substantial}
    pairing.by(lambda d: d.shape in long and counts[d.shape] == 2 and d.shape)
    named = {i: form for i, form in pairing.pairs.items() if form.name and role(form) != "header"}
    throughout = not named or renamed_share(named, codes) >= THROUGHOUT
    pairing.by(lambda d: throughout and counts[d.shape] == 2 and d.shape)
    renames = pairing.by_use()
    pairing.by(lambda d: (throughout or d.shape in long) and d.shape, partial(likeness, known=renames))
    renames = pairing.by_use()
    # With no names to go by, only a contract that is largely intact can say which of its other members is which.
    intact = sum(form.size for i, form in pairing.pairs.items() if form.shape == codes[i].shape)
    throughout = throughout and intact >= _LEAST_INTACT * sum(code.size for code in codes)

    def rate(form: Form, code: Code) -> float:
        if role(form) != role(code) or not 0.3 < form.size / code.size < 3:
            return 0.0
        if throughout:
            return likeness(form, code, renames, outer=True) + 0.15
        if form.shape == code.shape and code.has_body:  # close enough only if its own name alone differs
            return likeness(form, code, renames | {f"{OUTER}{form.name}": f"{OUTER}{code.name}"}) - 0.25
        if code.kind == "using":
            return similarity(form.content, code.content) + 0.1
        is_hopeful = code.is_substantial and similarity(form.content, code.content) > 0.5
        return likeness(form, code, renames) - 0.1 if is_hopeful else 0.0

    pairing.by_rating(list(pairing.open), list(pairing.spare), rate, _RENAMED_AND_EDITED)


def _new_name(definition: Code | Form, renames: dict[str, str]) -> tuple[str, str] | None:
    name = f"{OUTER}{definition.name}"
    if isinstance(definition, Form):
        name = renames.get(name, name)
    return (role(definition), name) if definition.name else None
