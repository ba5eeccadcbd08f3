"""Whether a definition comes from a library's contract of some name, with no more traced than the answer needs."""

from functools import lru_cache

from rapidfuzz.distance import Indel
from rapidfuzz.process import extractOne

from solkin.analysis.origins import Traced, Tracer
from solkin.atlas.store import Atlas
from solkin.solidity.code import CALLABLE_KINDS, CONTRACT_KINDS
from solkin.solidity.definitions import Definition, Unit
from solkin.solidity.letters import WITHOUT_CLASSES, letters

_LEAST_SHARE, _LEAST_LIKENESS = 0.2, 0.7


class Kinship:
    """For one file. A contract comes from another if it is recognised as its copy, a function if it is an exact one."""

    def __init__(self, tracer: Tracer, unit: Unit, traced: Traced | None = None) -> None:
        self._tracer, self._unit, self._traced = tracer, unit, traced

    def may_be_from(self, definition: Definition, names: frozenset[str]) -> bool:
        """Quick, and true whenever `is_from` is."""
        if self._traced and not self._is_traced_to(definition, names):
            return False
        if definition.kind in CONTRACT_KINDS:
            return _resembles(definition, self._tracer.atlases, names)
        code = definition.code
        if code.letters not in _functions_of(self._tracer.atlases, names)[2]:
            return False
        forms = filter(None, (atlas.with_exact(code.exact) for atlas in self._tracer.atlases))
        return any(family.name in names for form in forms for family in form.families)

    def is_from(self, definition: Definition, names: frozenset[str]) -> bool:
        return self.may_be_from(definition, names) and self._is_traced_to(definition, names)

    def _is_traced_to(self, definition: Definition, names: frozenset[str]) -> bool:
        is_contract = definition.kind in CONTRACT_KINDS
        if is_contract and not self._traced:
            return self._tracer.original_name(definition) in names
        self._traced = self._traced or self._tracer.trace(self._unit)
        if not (origin := self._traced.origins.get(definition)):
            return False
        return origin.name in names if is_contract else origin.match == "exact" and origin.contract in names


def _resembles(contract: Definition, atlases: tuple[Atlas, ...], contracts: frozenset[str]) -> bool:
    """A good part of its code is in functions that have the name of one of theirs, or nearly its outline."""
    names = _functions_of(atlases, contracts)[0]
    functions = [member.code for member in contract.members if member.code.has_body]
    lacking = _LEAST_SHARE * sum(len(code.letters) for code in functions)
    for code in sorted(functions, key=lambda code: code.name not in names):
        if lacking > 0 and (code.name in names or _is_like_any(code.letters, atlases, contracts)):
            lacking -= len(code.letters)
    return lacking <= 0


@lru_cache(maxsize=200_000)
def _is_like_any(spelled: bytes, atlases: tuple[Atlas, ...], contracts: frozenset[str]) -> bool:
    outline, outlines = spelled.translate(WITHOUT_CLASSES), _functions_of(atlases, contracts)[1]
    return bool(extractOne(outline, outlines, scorer=Indel.normalized_similarity, score_cutoff=_LEAST_LIKENESS))


@lru_cache(maxsize=500)
def _functions_of(
    atlases: tuple[Atlas, ...], contracts: frozenset[str]
) -> tuple[set[str | None], set[bytes], set[bytes]]:
    """Their names, their letters without classes, and their letters."""
    families = [family for atlas in atlases for name in contracts for family in atlas.families_named(name)]
    forms = [form for family in families for form in family.holders if form.kind in CALLABLE_KINDS]
    spelled = {letters(form.content) for form in forms}
    return {form.name for form in forms if form.name}, {text.translate(WITHOUT_CLASSES) for text in spelled}, spelled
