"""Refuses a sentence that the code does not bear out. Each rule gives the reason for a refusal, or None."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from solkin.solidity.signatures import signature
from solkin.writing import vocabulary as known
from solkin.writing.claims import Claims
from solkin.writing.comments import MAX_SENTENCE_WORDS, comment_key, split_name, stem, stems
from solkin.writing.evidence import Evidence
from solkin.writing.examples import is_copy
from solkin.writing.grounding import Grounding
from solkin.writing.mending import shortened, without_an_aside
from solkin.writing.retrieval import Neighbour
from solkin.writing.sense import sense_fault
from solkin.writing.slot_guards import slot_fault
from solkin.writing.slots import Slot, slots
from solkin.writing.vocabulary import is_grounded

_IDLE = known.NEUTRAL - stems("new one another other")
_DIRECTIVE = re.compile(r"-(?:disable|enable|ignore|skip)\b|\b(?:forge|forgefmt|solkin|slither|solhint)\b|://|^#", re.I)
_DANGLING = re.compile(
    r"(?:[,(:/=-]|\b(?:(?-i:a)|an|and|or|the|if|when|that|which|whether|its|their|given|only))$", re.I
)
_STUTTER = re.compile(r"\b(\w+(?: \w+){0,2}),? (?:and |or |of |of the |to |to the )?\1\b(?<!to to)(?<!from from)", re.I)


class Guard:
    """For one definition. If `strict`, every word that could mislead must be grounded, not only names and numbers.

    Where the contract is not at hand, `is_common` lets through names that very many contracts have, such as `ERC20`.
    """

    def __init__(
        self,
        evidence: Evidence,
        neighbours: Sequence[Neighbour],
        strict: bool,
        is_common: Callable[[str], bool] = lambda word: False,
    ) -> None:
        self.evidence, self._neighbours, self._strict = evidence, neighbours, strict
        self._code = evidence.code
        self._grounding, self._claims = Grounding(evidence, strict, is_common), Claims(evidence, neighbours, strict)

    def summary(self, sentence: str) -> str | None:
        if (fault := self._general(sentence)) or self.is_vouched_for(sentence):
            return fault
        return sense_fault(sentence, self.evidence, self._strict)

    def detail(self, sentence: str, slot: Slot) -> str | None:
        if (fault := self._general(sentence)) or self.is_vouched_for(sentence):
            return fault
        if slot.is_return and not slot.name and slot.type != "bool" and self.evidence.changes:
            return "nothing says what this value is"
        others = [other for other in slots(self._code) if other != slot]
        is_noun = self._code.kind in ("event", "error") or not self.evidence.changes
        return slot_fault(sentence, slot, others, self.evidence.name, is_noun)

    def without_strangers(self, sentence: str) -> Iterator[str]:
        return self._grounding.without_strangers(sentence)

    def mended(self, sentence: str) -> Iterator[str]:
        """Forms of a refused sentence that may pass: with what the code lacks replaced, and then with parts cut."""
        replaced = self._claims.with_checked_role(next(self.without_strangers(sentence), sentence))
        for form in dict.fromkeys((replaced, sentence)):
            yield from (form, *without_an_aside(form), *shortened(form))

    def _general(self, sentence: str) -> str | None:
        is_vouched_for = self.is_vouched_for(sentence)
        return (
            self._form(sentence)
            or self._grounding.fault(sentence, self._strict and not is_vouched_for)
            or self._claims.fault(sentence, is_vouched_for)
        )

    def _form(self, sentence: str) -> str | None:
        if _DIRECTIVE.search(sentence):
            return "a tool would take it for a directive"
        if not 2 <= len(sentence.split()) <= MAX_SENTENCE_WORDS or _DANGLING.search(sentence):
            return "it is not a sentence"
        is_retrieved = not self._strict and any(sentence == example.comment.summary for example, _ in self._neighbours)
        if (
            (_STUTTER.search(sentence) and not is_retrieved)
            or sentence.count("(") != sentence.count(")")
            or sentence.count('"') % 2
        ):
            return "it is garbled"
        said = Counter(stem(word) for word in split_name(sentence))
        repeated = {word for word in said - Counter(self.evidence.name) if said[word] > 1} - known.FUNCTION_WORDS
        if repeated and self._strict and not self.is_vouched_for(sentence):
            return "it repeats itself"
        return None

    def restates_name(self, sentence: str) -> bool:
        """Whether it has only the words of the name and words that say nothing, so that little can be false in it."""
        header = signature(self._code)
        own = {*self.evidence.name, *stems(self._code.kind)}
        types = [kind for kind, _ in (*header.parameters, *header.returns)]
        own |= {kind for kind in ("address", "bool") if types.count(kind) == 1}
        return all(word in _IDLE or is_grounded(word, own) for word in stems(sentence))

    def is_vouched_for(self, sentence: str) -> bool:
        """Whether a person wrote it for this very code, its visibility aside."""
        return comment_key(sentence) in self._vouched

    @cached_property
    def _vouched(self) -> set[str]:
        copies = [example for example, _ in self._neighbours if is_copy(example.code, self._code)]
        said = (text for example in copies for text in (example.comment.summary, *example.comment.details.values()))
        return set(map(comment_key, said)) if self._code.is_substantial else set()
