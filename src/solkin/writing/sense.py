"""Whether a summary fits the name, the kind and the signature of its definition."""

import re

from solkin.solidity.signatures import signature
from solkin.writing import vocabulary as known
from solkin.writing.comments import split_name, stem, stems
from solkin.writing.evidence import Evidence
from solkin.writing.slot_guards import fits_type, head_words
from solkin.writing.vocabulary import is_grounded

_FROM_SOMEONE = re.compile(r"\bfrom (?:the |an? )?(?:\w+ )?(?:account|user|address)")
_ABOUT_THE_CONTRACT = re.compile(r"\b(?:if|whether) (?:the|this) contract\b")
_ADDRESS_AS_OBJECT = re.compile(
    r"(?:transfer|send|mint|burn|withdraw|deposit|claim|stake|pay)s? (?:an? |the )?(?:\w+ |_)?(?:address|account|user)"
)
_OF_SOMETHING = re.compile(r"\b(?:of|for) (?:an?|the given|the specified) (?!user|account|address)")
_GUESSED_VERBS = frozenset(stems("call create execute"))
_LENGTH_OF_ONE = re.compile(r"length of (?:the |an? )?\w*[^s\W]$")
_WHOLE_CONTRACT = re.compile(r"\w+ (?:the|this) contract")
_SETTING_UP = stems("initialize initialise init setup contract")
_ANYONE = stems("account address user")
_EFFECTS = frozenset({"=", "+=", "-=", "delete", "emit", "new"})
_RESULT = re.compile(r"(?:returns?|gets?) (.+)")
_DIRECTION = re.compile(r"\b(?:to|from|into) (?:an?|the) (\w+)")
_CUT_SHORT = re.compile(r"\b(?:when|if) (?:an?|the) \w+$")
_OPENINGS = {
    "event": re.compile(r"(?:an? |this )?(?:emit|fired|log|triggered|event\b)"),
    "error": re.compile(r"(?:throw|revert|raised|error\b|indicates)"),
}


def sense_fault(sentence: str, evidence: Evidence, strict: bool) -> str | None:
    said = [stem(word) for word in split_name(sentence)]
    if not said:
        return None
    if known.contradicts(said, evidence.name):
        return "it says the opposite of the name"
    kind, verb = evidence.code.kind, said[0]
    if verb not in evidence.name:
        if verb in known.CHANGING and signature(evidence.code).mutability in ("view", "constant"):
            return "the function changes nothing"
        if verb in stems("return get") and not signature(evidence.code).returns and kind != "modifier":
            return "it returns nothing"
    if not strict:
        return None
    return _strict_fault(sentence.lower(), said, evidence) or _relation_fault(sentence.lower(), evidence)


def _relation_fault(text: str, evidence: Evidence) -> str | None:
    """Words of the signature, put in a relation that it does not show."""
    header, name = signature(evidence.code), set(evidence.name)
    if (result := _RESULT.match(text)) and len(header.returns) == 1:
        if not fits_type(result[1], header.returns[0].type):
            return "it returns another type"
        given = stems(" ".join(each or "" for _, each in header.parameters)) - name - _ANYONE
        if not evidence.code.has_body and given & stems(" ".join(head_words(result[1])[-1:])):
            return "it takes a parameter for the result"
    if not evidence.code.has_body and any(stem(word) not in name for word in _DIRECTION.findall(text)):
        return "nothing shows where it goes"
    return "it is not a sentence" if _CUT_SHORT.search(text) else None


def _strict_fault(text: str, said: list[str], evidence: Evidence) -> str | None:
    kind, name = evidence.code.kind, set(evidence.name)
    if not _OPENINGS[kind].match(text) if kind in _OPENINGS else text.startswith(("emitted", "fired", "thrown")):
        return f"it is not said of {'an' if kind in _OPENINGS else 'a'} {kind}"
    acts = known.CHANGING.intersection(evidence.name[:1]) or not _EFFECTS.isdisjoint(evidence.code.tokens)
    if said[0] in stems("return get check") - name and acts and evidence.changes and evidence.name[:1] != ["get"]:
        return "it does not say what the function does"
    if kind != "modifier" and known.NEGATIONS.isdisjoint(name) != known.NEGATIONS.isdisjoint(said):
        return "it adds or drops a negation"
    if _ABOUT_THE_CONTRACT.search(text) and ("caller" in evidence.words or signature(evidence.code).parameters):
        return "it speaks of the contract, and the code of something else"
    if kind == "event" and (verbs := _GUESSED_VERBS.intersection(said)) and name.isdisjoint(verbs | stems("deploy")):
        return "nothing says what has happened"
    if "new" in said and "new" not in name and stem("mint") in name and "amount" in evidence.words:
        return "it takes an amount for a single thing"
    if _LENGTH_OF_ONE.search(text) and "length" in name:
        return "it takes a count for a length"
    parameters = signature(evidence.code).parameters
    if _WHOLE_CONTRACT.fullmatch(text) and parameters and kind == "function" and name.isdisjoint(_SETTING_UP):
        return "it speaks of the contract, and the code of something else"
    borrowed = stems(" ".join(each or "" for _, each in parameters)) - known.NEUTRAL - _ANYONE
    borrowed = {word for word in borrowed.intersection(said) if not is_grounded(word, name)}
    if borrowed and (kind == "event" or (len(parameters) > 1 and not evidence.changes)):
        return "it takes one parameter for the whole"
    if _OF_SOMETHING.search(text) and len(parameters) > 1 and not evidence.changes:
        return "it takes one parameter for the whole"
    is_sole_setter = len(signature(evidence.code).parameters) == 1 and said[0] != stem("constructor")
    if (kind == "constructor" or name == stems("initialize")) and not is_sole_setter:
        subject = evidence.scope.title_words | stems("constructor initialize")
        if not all(word in known.NEUTRAL or is_grounded(word, subject) for word in said):
            return "it takes one parameter for the whole"
    if (
        "number of" in text
        and said[0] in stems("return get")
        and not any(re.fullmatch(r"u?int\d*", value.type) for value in signature(evidence.code).returns)
    ):
        return "it returns no number"
    if "new" in said and kind == "event" and name.isdisjoint(stems("new create add")):
        return "nothing says that it is new"
    if _ADDRESS_AS_OBJECT.match(text) and name.isdisjoint(stems("address account user")):
        return "it takes an address for what is moved"
    if _FROM_SOMEONE.search(text) and evidence.words.isdisjoint(known.SENDING_SIDE | stems("burn remove")):
        return "nothing comes from that account"
    telling = [word for word in evidence.name if word not in known.NEUTRAL | known.CHECKING and len(word) > 2]
    if sum(not is_grounded(word, {*said}) and word not in text for word in telling) * 4 >= max(len(telling), 1):
        return "it leaves out too much of what the name says"
    return None
