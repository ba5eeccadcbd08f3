"""Decides which changes of name are mere renames.

Code that is called renamed goes unread, so a name may change only where something shows that it still means the same:
its declaration changed with it, or all the code was renamed and nothing speaks against this name.
"""

from functools import cached_property

from solkin.analysis.alignment import THROUGHOUT, Renames, substitute
from solkin.analysis.pairing import Match, renamed_share
from solkin.analysis.surroundings import Surroundings, counterparts
from solkin.atlas.store import Form
from solkin.solidity.code import Code
from solkin.solidity.words import LOCAL, MEMBER, MESSAGE, OUTER, bare


class Renaming:
    """One mapping from upstream's names to a copy's, for a whole match. A refused name maps to itself."""

    def __init__(self, match: Match, contract: str | None, codes: list[Code], surroundings: Surroundings) -> None:
        self._match, self._contract, self._codes, self._surroundings = match, contract, codes, surroundings
        self.names: dict[str, str] = {}
        uses = self._uses()
        declared = _one_each(list(counterparts(match, codes)))
        for before, after in declared.items():
            if before != after:
                self.names[before] = after if self._may_redeclare(before, after) else before
        taken = set(self.names.values())
        for before, after in _one_each(uses).items():
            if before not in declared:
                is_free = after not in taken and before != after
                self.names[before] = after if is_free and self._means_the_same(before, after) else before

    @cached_property
    def is_throughout(self) -> bool:
        return renamed_share(self._match.pairs, self._codes) >= THROUGHOUT

    def with_locals(self, form: Form, code: Code) -> Renames:
        """The mapping for two definitions of one shape. Locals may have any new name, but may not trade theirs."""
        pairs = zip(form.names, code.names, strict=True)
        changed = {before: after for before, after in pairs if before[0] == LOCAL and before != after}
        traded = {name for before, after in changed.items() if changed.get(after) for name in (before, after)}
        return self.names | {before: after for before, after in changed.items() if before not in traded}

    def explains(self, form: Form, code: Code) -> bool:
        """Whether this mapping and revert messages are all that sets `code` apart from `form`."""
        if form.exact == code.exact:
            return not self.names or all(self.names.get(name, name) == name for name in code.names)
        if form.shape != code.shape:
            return False
        expected = substitute(form.content, self.with_locals(form, code))
        return all(a == b or a == b[0] == MESSAGE for a, b in zip(expected, code.content, strict=True))

    def _uses(self) -> list[tuple[str, str]]:
        """Each name that stands for another somewhere in the match, with everything that stands for it."""
        uses: list[tuple[str, str]] = []
        for position, form in self._match.pairs.items():
            code = self._codes[position]
            if form.exact != code.exact and form.shape == code.shape:
                pairs = zip(form.names, code.names, strict=True)
                uses += [(before, after) for before, after in pairs if before != after and before[0] == OUTER]
        return uses

    @cached_property
    def _upstream_names(self) -> frozenset[str]:
        return self._match.edition.names.union(*(form.names for form in self._match.pairs.values()))

    @cached_property
    def _copy_names(self) -> set[str]:
        return {name for code in self._codes for name in code.names}

    def _may_redeclare(self, before: str, after: str) -> bool:
        """An override under a new name no longer overrides, which lays the base's function bare."""
        if after in self._upstream_names or self._surroundings.inherits(self._contract, before):
            return False
        own = (code for code in self._codes if code.name == bare(after))
        return not any("super" in code.words and MEMBER + bare(before) in code.names for code in own)

    def _means_the_same(self, before: str, after: str) -> bool:
        """For a name that no paired definition declares."""
        if before in self._copy_names or after in self._upstream_names:
            return False
        if self.names.get(OUTER + bare(before)) == OUTER + bare(after):
            return True
        if self._is_declared_alike(before, after):
            return True
        originals = self._surroundings.declarations(self._contract, after)
        if bare(before) in originals:
            return True
        atlas = self._match.family.atlas
        if not self.is_throughout or self._surroundings.declarations(self._contract, before):
            return False
        # Types, events and errors are too alike to be told apart once renamed; functions and modifiers are not.
        if atlas.declares(bare(before)) and any(atlas.declares(name) for name in (bare(after), *originals) if name):
            return False
        if originals and not before.startswith(MEMBER):
            return self._match.is_whole and all(code.name != bare(after) for code in self._codes)
        return True

    def _is_declared_alike(self, before: str, after: str) -> bool:
        """A variable, event or error that is too small to be matched by itself was renamed along with its uses."""
        shapes = {form.shape for form in self._match.family.by_name.get(bare(before), ())}
        own = (code for code in self._codes if code.name == bare(after))
        return not self._match.is_whole and any(code.shape in shapes and not code.has_body for code in own)


def _one_each(pairs: list[tuple[str, str]]) -> dict[str, str]:
    """A one-to-one mapping. A name that is part of any conflict maps to itself."""
    forward: dict[str, set[str]] = {}
    backward: dict[str, set[str]] = {}
    for before, after in pairs:
        forward.setdefault(before, set()).add(after)
        backward.setdefault(after, set()).add(before)
    return {before: after if len(forward[before]) == len(backward[after]) == 1 else before for before, after in pairs}
