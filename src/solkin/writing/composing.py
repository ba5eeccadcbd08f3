"""Puts a comment together from an author's answer, a standard's wording, and what is read off the code."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from solkin.solidity.definitions import Definition
from solkin.writing.authors import Answer, Sentence, fallback
from solkin.writing.claims import is_promise
from solkin.writing.evidence import Evidence
from solkin.writing.facts import facts, plain_summary
from solkin.writing.hierarchy import File, Hierarchy
from solkin.writing.scope import Scope
from solkin.writing.slot_facts import slot_fact
from solkin.writing.slots import Slot, slots
from solkin.writing.standards import Meaning, Standards
from solkin.writing.usage import Usage


class Tagged(NamedTuple):
    tag: str
    name: str | None
    sentence: Sentence


class Composer:
    def __init__(self, files: Iterable[File], hierarchy: Hierarchy) -> None:
        self._hierarchy = hierarchy
        self._scope, self._standards = cache(Scope), cache(Standards)
        self._usage = Usage(files, hierarchy, self.evidence)

    def evidence(self, definition: Definition) -> Evidence:
        return Evidence(definition.code, self._scope(tuple(self._hierarchy.lineage(definition))))

    def slots(self, definition: Definition) -> list[Slot]:
        """Those that may have a tag."""
        every = slots(definition.code)
        return [slot for slot in every if not slot.is_return or self._hierarchy.may_describe_returns(definition)]

    def known_answer(self, definition: Definition, evidence: Evidence) -> Answer | None:
        """Where no author is needed. A standard speaks only for a declaration, since a body may depart from it."""
        if summary := plain_summary(evidence):
            return Answer(Sentence(summary, None, "code"), {}, [])
        meaning = None if definition.has_body else self._meaning(definition)
        return meaning and Answer(Sentence(f"{meaning.summary}, as in {meaning.standard}", None, "standard"), {}, [])

    def sentences(self, definition: Definition, evidence: Evidence, answer: Answer, summary_tag: str) -> list[Tagged]:
        """Empty if there is nothing to say. What the code shows can stand in for a summary that a guard refused."""
        summary = answer.summary
        if not summary and answer.is_out_of_depth:
            return []
        found = [Tagged(summary_tag, None, summary)] if summary else []
        found += [
            Tagged("dev", None, _read(fact)) for fact in (*facts(evidence, not summary), *self._usage.facts(definition))
        ]
        if not found:
            return []
        meaning = None if plain_summary(evidence) else self._meaning(definition)
        said = summary.text if summary and summary.origin != "standard" else ""
        every = self.slots(definition)
        returns = [slot for slot in every if slot.is_return]
        for slot in every:
            sentence = answer.details.get(slot.key)
            if not sentence or sentence.origin != "server":
                standard = meaning.details[slot.key] if meaning else None
                if standard and not (definition.has_body and (slot.is_return or is_promise(standard))):
                    sentence = Sentence(standard, None, "standard")
                elif not slot.is_return and self._usage.is_always_caller(definition, slot.key):
                    sentence = _read("The caller")
                clause = slot_fact(slot, returns.index(slot) if slot.is_return else 0, evidence.effects)
                sentence = _with_clause(sentence or fallback(slot, every, said), clause, slot)
            found.append(Tagged("return" if slot.is_return else "param", slot.declared, sentence))
        return found

    def _meaning(self, definition: Definition) -> Meaning | None:
        return self._standards(tuple(self._hierarchy.lineage(definition))).meaning(definition.code)


def _read(text: str) -> Sentence:
    return Sentence(text, None, "code")


def _with_clause(sentence: Sentence, clause: str | None, slot: Slot) -> Sentence:
    if not clause:
        return sentence
    if clause.startswith("always") or (slot.is_return and not slot.declared and sentence.origin == "name"):
        return _read(clause[0].upper() + clause[1:])
    origin = "code" if sentence.origin == "name" else sentence.origin
    return Sentence(f"{sentence.text}, {clause}", sentence.confidence, origin)
