"""Recognises a contract as a library's, and narrows its release by all of its members together."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import pairwise
from math import sqrt
from operator import or_
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solkin.analysis.alignment import THROUGHOUT, fit, likeness
from solkin.analysis.pairing import Match, pair_members, renamed_share, role
from solkin.atlas.store import Atlas, Edition, Family, Form
from solkin.solidity.code import Code

_FAMILIES_TRIED = 4
_LEAST_SHARED = 0.2
_LEAST_TELLING = 30
_TWIN = 0.9
_LEAST_DECLARATION = 15
# What a member adds to an edition's score if it has the same name or shape, the same shape, both, and the same text.
_CREDITS = (0.4, 0.4, 0.1, 0.1)
_MEMBER_COST = 0.6
_NAME_BONUS = 2.0
_LATER_PENALTY = 0.4

_CLOSE = 0.7
_LEAST_EVIDENCE = 60
_LEAST_SHAPE_WITH_BODIES, _LEAST_SHAPE_WITHOUT = 40, 100


def recognise(atlas: Atlas, name: str | None, codes: Sequence[Code], hints: Iterable[Family] = ()) -> Match | None:
    """The edition that a group is a copy of, changed or not. `hints` replace the search for candidates."""
    if (edition := _identical_edition(atlas, codes)) and (name or _is_distinctive(codes)):
        return Match(edition, dict(enumerate(edition.forms)), is_whole=True, releases=edition.releases)
    families = [f for f in list(hints) or _candidates(atlas, name, codes) if (f.name is None) == (name is None)]
    scored = [(*_best_editions(family, name, codes), family) for family in families]
    scored.sort(key=lambda entry: (-round(entry[0], 6), entry[2].library.rank))
    for _, editions, family in scored[:2]:
        match = _narrow(family, editions, codes)
        if _is_convincing(match, name, codes):
            return match
    return None


def _is_distinctive(codes: Sequence[Code]) -> bool:
    """Whether file-level definitions that equal a library's are unlikely to do so by chance."""
    return any(code.is_substantial or (not code.has_body and code.size >= _LEAST_DECLARATION) for code in codes)


def _identical_edition(atlas: Atlas, codes: Sequence[Code]) -> Edition | None:
    forms = [atlas.with_exact(code.exact) for code in codes]
    if not all(forms) or not forms[0]:
        return None
    return next((edition for edition in forms[0].editions if edition.forms == forms), None)


def _candidates(atlas: Atlas, name: str | None, codes: Sequence[Code]) -> list[Family]:
    """Families of the same name, and those that have most in common with the group."""
    total = sum(code.size for code in codes)
    long = [(atlas.families_with_shape(code.shape), code.size) for code in codes if code.is_substantial]
    same = [(form.family_numbers, form.size) for code in codes if (form := atlas.with_exact(code.exact))]
    # Most contracts are their authors' own, which shows before the shapes of their small members are worked out.
    unknown = sum(size for holders, size in long if not len(holders))
    has_evidence = any(len(holders) for holders, _ in long) or sum(size for _, size in same) >= _LEAST_TELLING
    if unknown > (1 - _LEAST_SHARED if has_evidence else 1 - _TWIN) * total:
        return atlas.families_named(name)
    nearest_size = np.minimum(np.maximum(total, atlas.family_sizes[0]), atlas.family_sizes[1])

    def tally(holdings: list[tuple[NDArray[Any], int]]) -> NDArray[Any]:
        numbers, weights = zip(*holdings, (np.zeros(0, int), 0), strict=True)
        spread = np.array(weights, float).repeat(list(map(len, numbers)))
        return np.bincount(np.concatenate(numbers), spread, len(nearest_size))

    shaped = tally([(atlas.families_with_shape(code.shape), code.size) for code in codes])
    telling, exact = tally(long), tally(same)
    # Small members share their shapes with everything, so they count only when they are nearly all there is.
    is_twin = (shaped >= _TWIN * total) & (np.abs(nearest_size - total) < 0.1 * total)
    is_kin = (np.maximum(exact, telling) >= _LEAST_TELLING) & (
        shaped >= _LEAST_SHARED * np.maximum(total, nearest_size)
    )
    numbers = np.flatnonzero(is_twin | is_kin)
    scores = (shaped + 0.3 * exact + telling - 0.1 * np.abs(nearest_size - total))[numbers]
    best = numbers[np.argsort(-scores, kind="stable")[:_FAMILIES_TRIED]]
    return list(dict.fromkeys([*atlas.families_named(name), *map(atlas.family, best.tolist())]))


def _holding(family: Family, forms: Iterable[Form]) -> int:
    return reduce(or_, map(family.holders.__getitem__, forms), 0)


def _holding_several(family: Family, forms: list[Form], count: int) -> int:
    """A bit for each edition that holds at least `count` of the forms."""
    if count == 1:
        return _holding(family, forms)
    at_least = [-1] + [0] * min(count, len(forms) + 1)
    for form in forms:
        at_least[1:] = [more | fewer & family.holders[form] for fewer, more in pairwise(at_least)]
    return at_least[-1]


def _best_editions(family: Family, name: str | None, codes: Sequence[Code]) -> tuple[float, int]:
    """The best score among a family's editions, and a bit for each that has it."""
    credit: defaultdict[int, float] = defaultdict(float)
    overloads: defaultdict[str | None, int] = defaultdict(int)
    for code in codes:
        namesakes = [form for form in family.by_name.get(code.name, ()) if role(form) == role(code)]
        shaped = family.by_shape.get(code.shape, ())
        if not namesakes and not shaped:
            continue
        overloads[code.name] += bool(code.name)
        tiers = (
            _holding_several(family, namesakes, overloads[code.name] or 1) | _holding(family, shaped),
            _holding(family, shaped),
            _holding(family, (form for form in namesakes if form.shape == code.shape)),
            _holding(family, (form for form in namesakes if form.exact == code.exact)),
        )
        for editions, share in zip(tiers, _CREDITS, strict=True):
            credit[editions] += share * sqrt(code.size)
    scores = [
        sum(value for editions, value in credit.items() if editions >> bit & 1) - _MEMBER_COST * len(edition.forms)
        for bit, edition in enumerate(family.editions)
    ]
    best = max(scores)
    tied = sum(1 << bit for bit, score in enumerate(scores) if score > best - 1e-6)
    if family.library.rank > 1:  # later libraries adapt earlier ones, so they must fit better to be named
        best -= _LATER_PENALTY * max(sum(0.8 * sqrt(code.size) - _MEMBER_COST for code in codes) - best, 0)
    return best + _NAME_BONUS * (name is not None and name == family.name), tied


def _narrow(family: Family, editions: int, codes: Sequence[Code]) -> Match:
    """Among editions that tie, the changed members decide: each votes for the form that it is closest to."""
    newest = editions.bit_length() - 1
    match = pair_members(codes, family.editions[newest])
    changed = [(codes[i], form) for i, form in match.pairs.items() if form.shape != codes[i].shape]
    outer = bool(changed) and renamed_share(match.pairs, codes) >= THROUGHOUT
    for code, form in changed:
        rivals = [f for f in family.by_name[form.name] if family.holders[f] & editions and f.kind == form.kind]
        if len(rivals) > 1:
            ratings = [fit(rival, code, outer=outer) for rival in rivals]
            editions &= _holding(family, (f for f, r in zip(rivals, ratings, strict=True) if r == max(ratings)))
    if editions.bit_length() - 1 != newest:
        match = pair_members(codes, family.editions[editions.bit_length() - 1])
    match.releases = reduce(or_, (e.releases for bit, e in enumerate(family.editions) if editions >> bit & 1))
    return match


def _is_convincing(match: Match, name: str | None, codes: Sequence[Code]) -> bool:
    members = [i for i, code in enumerate(codes) if role(code) != "header"]
    forms = [form for form in match.edition.forms if role(form) != "header"]
    size, size_upstream = sum(codes[i].size for i in members), sum(form.size for form in forms)
    is_named = name is not None and name == match.family.name
    if [codes[i].shape for i in members] == [form.shape for form in forms]:
        kept_names = sum(codes[i].name == form.name for i, form in zip(members, forms, strict=True))
        least = _LEAST_SHAPE_WITH_BODIES if any(code.has_body for code in codes) else _LEAST_SHAPE_WITHOUT
        if (is_named and (kept_names or not members)) or size >= least or kept_names == len(members) >= 3:
            return True
    paired = {i: match.pairs[i] for i in members if i in match.pairs}
    outer = renamed_share(paired, codes) >= THROUGHOUT
    kept = kept_upstream = 0.0
    evidence = []
    support = 0.0
    for position, form in paired.items():
        code = codes[position]
        rating = 1.0 if form.shape == code.shape else likeness(form, code, outer=outer)
        if rating >= 0.5 and (code.name == form.name or code.has_body or form.shape == code.shape):
            kept += rating * code.size
            kept_upstream += rating * form.size
        # Under other names only what is long and very close counts, since many functions are built alike.
        if (rating >= _CLOSE and code.name == form.name) or (rating >= 0.9 and code.is_substantial):
            evidence.append(code.size)
        elif code.has_body and form.shape == code.shape:
            support += code.size / 2
    share, share_upstream = kept / max(size, 1), kept_upstream / max(size_upstream, 1)
    is_interface = not any(code.has_body for code in codes)
    if is_interface and match.family.library.rank > 1:
        # Later libraries each carry their own IERC20 or IWETH, and are not where anyone else's came from.
        is_first = match.family.atlas.families_named(match.family.name)[:1] in ([], [match.family])
        if len(evidence) < 4 or not (is_first or (is_named and min(share, share_upstream) >= 0.9)):
            return False
        kept_forms = (form for position, form in paired.items() if form.name == codes[position].name)
        declarers = (match.family.atlas.first_to_declare(form.name) for form in kept_forms)
        if not is_named and not outer and all(library.rank <= 1 for library in declarers if library):
            return False
    if is_named:
        return max(share, share_upstream) >= 0.5 or min(share, share_upstream) >= 0.3
    if not evidence or sum(evidence) + support < max(_LEAST_EVIDENCE, 0.3 * kept):
        return False
    if is_interface:  # unrelated interfaces often share a few signatures
        return len(evidence) > 3 and (min(share, share_upstream) >= 0.7 or (share >= 0.9 and len(evidence) > 5))
    is_trimmed = share >= 0.8 and share_upstream >= 0.25 and len(evidence) > 1
    is_extended = share_upstream >= 0.8 and share >= 0.25 and len(evidence) > 2
    return min(share, share_upstream) >= 0.5 or is_trimmed or is_extended
