"""Sentences read off the code: who may call it, when it reverts, and what it writes, sends, calls and emits."""

import re
from collections.abc import Iterator

from solkin.solidity.signatures import signature
from solkin.solidity.tokens import NAME_START
from solkin.writing.effects import Check, Effects, Write
from solkin.writing.evidence import Evidence
from solkin.writing.expressions import CALLER, joined, listed, quoted, spelled, uncast
from solkin.writing.slot_facts import returned_values

_MOST_CONDITIONS, _MOST_WRITES, _MOST_DEEDS = 3, 3, 3
_PHRASES = {
    "set": "sets {target} to {value}",
    "add": "adds {value} to {target}",
    "sub": "subtracts {value} from {target}",
    "push": "appends {value} to {target}",
    "delete": "deletes {target}",
}
_NEVER_FAILS = re.compile(rf"(?:{CALLER}|address \( this \)) [!=]= address \( 0 \)|true")


def plain_summary(evidence: Evidence) -> str | None:
    """For a function whose name promises what its body does not do."""
    code = evidence.code
    if code.kind != "function" or not code.has_body:
        return None
    if evidence.effects.always_reverts:
        return "Always reverts"
    return (
        "Has an empty body" if code.tokens[-2:] == ["{", "}"] and len(code.tokens) == signature(code).body + 2 else None
    )


def facts(evidence: Evidence, alone: bool = False) -> list[str]:
    """`alone` is for where no summary and no tags tell what it stores and returns."""
    effects = evidence.effects
    if not evidence.code.has_body or effects.always_reverts:
        return []
    found = [*_access(evidence), *_writes(effects, alone), *_deeds(effects), *_events(effects), *_reads(evidence)]
    values = [value and spelled(value) for value in returned_values(effects.trace)]
    if alone and len(values) == 1 and values[0]:
        found.append(f"returns `{values[0]}`")
    if evidence.code.kind in ("receive", "fallback") and not effects.trace.steps and effects.trace.is_whole:
        found += ["Keeps what it is sent and does nothing else"] * (signature(evidence.code).mutability == "payable")
    return [sentence[0].upper() + sentence[1:] for sentence in found]


def _access(evidence: Evidence) -> Iterator[str]:
    code, checks = evidence.code, evidence.effects.checks
    sole = next((check for check in checks if _sole_caller(check, evidence)), None)
    conditions = {text: check for check in checks if _is_telling(check) and (text := spelled(check.condition))}
    if sole and code.kind != "modifier":
        conditions = {text: check for text, check in conditions.items() if check.condition != sole.condition}
        name = _sole_caller(sole, evidence) or ""
        yield f"only {'the owner' if name.strip('_') == 'owner' else f'`{name}`'} can call it"
    conditions = dict(list(conditions.items())[:_MOST_CONDITIONS])
    names_caller = any(re.search(CALLER, check.step.text) for check in conditions.values())
    if code.kind != "modifier" and not sole and not names_caller and evidence.guarding_modifiers:
        yield f"the caller is checked by {listed(evidence.guarding_modifiers)}"
    is_exposed = code.kind == "function" and code.name and signature(code).visibility in ("public", "external")
    if is_exposed and evidence.effects.writes and evidence.ignores_caller:
        yield "it does not check who calls it"
    every = {step.text for step in evidence.effects.trace.steps if step.kind == "check"}
    told = {
        check.step.text for check in checks if check is sole or check in conditions.values() or not _is_telling(check)
    }
    needed = [text for text, check in conditions.items() if check.must_hold]
    refused = [text for text, check in conditions.items() if not check.must_hold]
    others = ", among other checks" if every - told else ""
    if needed:
        yield f"requires {listed(needed)}{'' if refused else others}"
    if refused:
        yield f"reverts if {listed(refused, 'or')}{others}"


def _sole_caller(check: Check, evidence: Evidence) -> str | None:
    name = check.step.sole_caller
    return name if name in evidence.scope.names and name not in evidence.effects.trace.parameters else None


def _is_telling(check: Check) -> bool:
    has_name = any(token[0] in NAME_START for token in check.condition)
    return has_name and not _NEVER_FAILS.fullmatch(" ".join(check.condition))


def _writes(effects: Effects, alone: bool) -> Iterator[str]:
    """A variable's writes are spelled out only if all of them can be. A stored parameter is left to its own tag."""
    by_variable: dict[str, list[Write]] = {}
    for write in effects.writes:
        by_variable.setdefault(write.target[0], []).append(write)
    exact: list[str] = []
    changed, possible = [], []
    for variable, writes in by_variable.items():
        phrases = [phrase for write in writes if (phrase := _phrase(write))]
        is_exact = len(phrases) == len(writes) == len({tuple(write.target) for write in writes})
        stores = all(w.how == "set" and " ".join(uncast(w.value)) in effects.trace.parameters for w in writes)
        if is_exact and stores and not alone:
            continue
        if is_exact and len(exact) + len(phrases) <= _MOST_WRITES:
            exact += phrases
        elif any(write.always for write in writes):
            changed.append(variable)
        else:
            possible.append(variable)
    if exact:
        verbs = [phrase.split()[0] for phrase in exact]
        is_one_verb = len(set(verbs)) == 1
        yield joined(
            [exact[0], *(phrase.removeprefix(f"{verbs[0]} ") if is_one_verb else phrase for phrase in exact[1:])]
        )
    if changed:
        yield f"writes to {listed(changed)}"
    if possible:
        yield f"may write to {listed(possible)}"


def _phrase(write: Write) -> str | None:
    target, value = spelled(write.target), quoted(write.value)
    if write.always and target and write.how in _PHRASES and (value or write.how == "delete"):
        return _PHRASES[write.how].format(target=f"`{target}`", value=value)
    return None


def _deeds(effects: Effects) -> Iterator[str]:
    certain = {(deed.verb, deed.rest) for deed in effects.deeds if deed.always}
    distinct = dict.fromkeys((deed.verb, deed.rest) for deed in effects.deeds)
    moves = [deed for deed in distinct if deed[0] != "call"][:_MOST_DEEDS]
    for is_certain, form in ((True, "{}s {}"), (False, "may {} {}")):
        yield from (form.format(*move) for move in moves if (move in certain) == is_certain)
        called = [deed[1].strip("`") for deed in distinct if deed[0] == "call" and (deed in certain) == is_certain]
        if called:
            yield form.format("call", listed(called))


def _events(effects: Effects) -> Iterator[str]:
    if certain := [name for name, always in effects.events if always]:
        yield f"emits {listed(certain)}"
    if possible := [name for name, _ in effects.events if name not in certain]:
        yield f"may emit {listed(possible)}"


def _reads(evidence: Evidence) -> Iterator[str]:
    """For a view whose result is too long to quote."""
    if signature(evidence.code).mutability in ("view", "constant") and not any(returned_values(evidence.effects.trace)):
        words = (word for code in evidence.reached for word in code.words)
        if read := [word[1:] for word in words if word[:1] == "@" and word[1:] in evidence.scope.variables]:
            yield f"reads {listed(read)}"
