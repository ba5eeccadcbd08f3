"""Finds the originals of functions outside any recognised contract: by hash first, then by vector and alignment."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

from rapidfuzz.distance import LCSseq

from solkin.analysis.alignment import fit, is_renamed_throughout, likeness, similarity, substitute
from solkin.analysis.pairing import Match, role
from solkin.atlas.familiar import are_familiar
from solkin.atlas.store import Atlas, Family, Form
from solkin.atlas.vectors import encode, nearest
from solkin.solidity.code import Code
from solkin.solidity.statements import HEADER_KINDS

_LEAST_COSINE = 0.6
# Unrelated functions often share a shape, and more often come close to one. So the fewer names two have in common, the
# longer and closer they must be.
_LEAST_SHAPE_ALONE = 45
_CLOSE = 0.75
_CLOSE_IF_SHORT, _SHORT = 0.82, 60
_CLOSE_IF_RENAMED, _LEAST_IF_RENAMED = 0.9, 90
_LEAST_BODY = 24
_LEAST_LEFT = 0.5
_LEAST_NAMES_KEPT, _LEAST_SHARE_KEPT = 4, 0.6
# Later libraries adapt earlier ones, so a near tie goes to the earlier.
_RANK_PENALTY = 0.004


def is_close(form: Form, code: Code) -> bool:
    """Whether `code` may be called an edited copy of `form` on the strength of the names that it kept."""
    kept = len(set(form.names).intersection(code.names))
    is_namesake = form.name == code.name
    if is_namesake and _is_cut_down(form, code):
        return True
    if kept < _LEAST_NAMES_KEPT or kept < _LEAST_SHARE_KEPT * min(len(form.names), len(code.names)):
        return is_namesake and code.size >= _SHORT and likeness(form, code) >= _CLOSE_IF_RENAMED
    if code.size - code.tokens.index("{") < _LEAST_BODY:
        return False
    if code.size >= _SHORT:
        return likeness(form, code) >= _CLOSE - 0.03 * is_namesake
    # Every library has its own `approve`, so a short function is a later library's only if it keeps all its names.
    if _rank(form) > 1 and kept < len(form.names):
        return False
    return likeness(form, code) >= _CLOSE_IF_SHORT - 0.03 * is_namesake


def _is_cut_down(form: Form, code: Code) -> bool:
    """The original with statements deleted and every name kept, which is what a dropped check looks like."""
    if code.size < _LEAST_LEFT * form.size or len(code.names) < _LEAST_NAMES_KEPT:
        return False
    if LCSseq.similarity(form.content, code.content) < len(code.content):
        return False
    before, after = (sum(s.kind not in HEADER_KINDS for s in version.statements) for version in (form, code))
    return after < before


def find_originals(atlases: Sequence[Atlas], codes: Sequence[Code]) -> dict[Code, Form]:
    """The likeliest original of each function that has one. An earlier atlas wins a tie."""
    found = {code: form for code in codes if (form := _same_shape(atlases, code))}
    rest = [code for code in codes if code not in found]
    rest = list(compress(rest, are_familiar(atlases, rest))) if rest else []
    if rest:
        vectors = encode(rest)
        neighbours = [nearest(atlas, vectors, _LEAST_COSINE) for atlas in atlases]
        for code, *near in zip(rest, *neighbours, strict=True):
            if form := _closest([form for forms in near for form in forms], code):
                found[code] = form
    return found


def _same_shape(atlases: Sequence[Atlas], code: Code) -> Form | None:
    for atlas in atlases:
        if form := atlas.with_exact(code.exact):
            return form
    forms = [form for atlas in atlases for form in atlas.with_shape(code.shape)]
    form = max(forms, key=lambda form: _rating(form, similarity(form.content, code.content)), default=None)
    return form if form and (code.size >= _LEAST_SHAPE_ALONE or is_close(form, code)) else None


def _rank(form: Form) -> int:
    return form.families[0].library.rank


def _rating(form: Form, alike: float) -> float:
    return alike - _RANK_PENALTY * _rank(form)


def _closest(near: list[Form], code: Code) -> Form | None:
    """The best among all forms of the functions that `near` belong to."""
    near = [form for form in near if role(form) == role(code) and 0.4 < form.size / code.size < 2.5]
    promising = [form for form in near if _is_promising(form, code)]
    forms = dict.fromkeys(other for form in promising for other in form.families[0].by_name[form.name])
    rivals = [form for form in forms if form.kind == code.kind and 0.4 < form.size / code.size < 2.5]
    if len(rivals) > 4 and not is_renamed_throughout(promising[0], code):
        rivals = sorted(rivals, key=lambda form: -similarity(form.content, code.content))[:4]

    def rating(form: Form) -> float:
        return _rating(form, fit(form, code, is_renamed_throughout(form, code)))

    close = [form for form in rivals if is_close(form, code) or _is_close_in_disguise(form, code)]
    if not close:
        return None
    best = max(close, key=rating)
    # What fits an earlier library better, and is too plain to be called its copy, is no later library's either.
    earlier = (form for form in rivals if _rank(form) < _rank(best))
    return None if any(rating(form) > rating(best) for form in earlier) else best


def _is_promising(form: Form, code: Code) -> bool:
    if is_renamed_throughout(form, code):
        return code.size >= _SHORT and _blind_likeness(form, code) >= _CLOSE_IF_RENAMED - 0.1
    return similarity(form.content, code.content) >= 0.45 and likeness(form, code) >= _CLOSE - 0.1


def _is_close_in_disguise(form: Form, code: Code) -> bool:
    return (
        code.size >= _LEAST_IF_RENAMED
        and is_renamed_throughout(form, code)
        and likeness(form, code, outer=True) >= _CLOSE_IF_RENAMED
    )


def _blind_likeness(form: Form, code: Code) -> float:
    """A quick ceiling on their likeness under any renaming."""
    return similarity(*(substitute(d.content, dict.fromkeys(d.names, "")) for d in (form, code)))


def group_by_family(originals: dict[int, Form]) -> list[Match]:
    """One match for each library contract, credited to the first publisher, so that renames are judged together."""
    votes = Counter(family for form in originals.values() for family in form.families)
    grouped: dict[Family, dict[int, Form]] = {}
    for position, form in originals.items():
        family = min(form.families, key=lambda family: (family.library.rank, -votes[family]))
        grouped.setdefault(family, {})[position] = form
    matches = []
    for family, pairs in grouped.items():
        held = Counter(e for form in pairs.values() for e in reversed(form.editions) if e.family is family)
        matches.append(Match(held.most_common(1)[0][0], pairs))
    return matches
