"""Whether a sentence is about one parameter or return value, and not about another."""

import re
from collections.abc import Sequence

from solkin.writing import vocabulary as known
from solkin.writing.comments import split_name, stem, stems
from solkin.writing.slots import Slot
from solkin.writing.vocabulary import is_grounded

_NUMERIC = re.compile(r"u?int\d*$")
_PLAIN = (known.NEUTRAL | stems("success successful")) - stems(
    "contract function method modifier call one another other check query data info information"
)
_MOVED = re.compile(r"\bto (?:be )?(?:transfer|sen[dt]|mint|burn|withdraw|deposit|claim|stake|pay|buy|sell|swap)\w*$")
_REPLACING = frozenset(stems("set update change new"))
_BOOL = re.compile("bool")
_TYPES_OF_WORD = {
    "address": re.compile(r"(?:address|I[A-Z]\w+|\w*(?:ERC\d+|Token))$"),
    "amount": _NUMERIC,
    "number": _NUMERIC,
    "true": _BOOL,
    "whether": _BOOL,
    "boolean": _BOOL,
    "array": re.compile(r".*\]|bytes$"),
    "list": re.compile(r".*\]"),
}
_SAYS_BOOL = re.compile(r"\b(?:true|false|whether|if|bool|boolean|flag|success|status|state)\b", re.IGNORECASE)
_AFTER_HEAD = re.compile(r" (?:of|for|to|from|that|which|if|in|at|by|with|on|who|whose) ")
# What tells `amountA` from `amountB`, and `token0` from `token1`.
_MARK = re.compile(r"(?<=[a-z ])[A-Z](?![a-z]|[A-Z](?![a-z]))|(?<=[a-z ])\d(?!\d)")


def slot_fault(sentence: str, slot: Slot, others: Sequence[Slot], function: Sequence[str], is_noun: bool) -> str | None:
    """`function` is the stems of the definition's name, which starts with a verb unless `is_noun`."""
    said = [stem(word) for word in split_name(sentence)]
    own = [stem(word) for word in split_name(slot.name or "")]
    if not fits_type(sentence, slot.type):
        return "it describes another type"
    if known.contradicts(said, own) or known.contradicts(said, function):
        return "it says the opposite of the name"
    verb = [] if is_noun else function[:1]
    # Of the definition's name a parameter may use only the verb: which of the nouns it goes with would be a guess.
    near_words = {*own, *(function if slot.is_return else verb)}
    if slot.is_return or not _NUMERIC.match(slot.type):
        near_words |= stems(slot.type)
    is_contract = bool(_TYPES_OF_WORD["address"].match(slot.type)) and slot.type != "address"
    allowed = _PLAIN | ({stem("contract"), "address"} if is_contract else set())
    if stray := [word for word in said if word not in allowed and not is_grounded(word, near_words)]:
        return f"`{stray[0]}` is in neither its name nor the definition's"
    if _MOVED.search(sentence.lower()) and not _NUMERIC.match(slot.type.rstrip("[]")) and "token" not in own:
        return "it is not what is moved"
    if "new" in said and "new" not in own and _REPLACING.isdisjoint(function):
        return "nothing says that it is new"
    if not own:
        left_out = [word for word in function if word not in known.NEUTRAL and not is_grounded(word, {*said})]
        is_unclear = slot.is_one_of_several or (left_out and slot.type != "bool")
        return "nothing says which value this is" if is_unclear else None
    for near, far in ((known.SENDING_SIDE, known.RECEIVING_SIDE), (known.RECEIVING_SIDE, known.SENDING_SIDE)):
        # `to` and `from` take a side only where they end the sentence: "the address to send from".
        sides = {word for word in said if word not in ("to", "from")} | {*said[-1:]}
        if len(own) == 1 and own[0] in near:
            return None if sides & near and not sides & far else "it does not take the side that the name does"
    noun = stem((head_words(sentence) or [""])[-1])
    if not slot.is_return and noun in function and noun not in known.NEUTRAL and not is_grounded(noun, {*own}):
        return "it describes something else"
    telling = [word for word in own if word not in known.NEUTRAL and (len(word) > 2 or word == "id")]
    missing = [word for word in telling if not is_grounded(word, {*said})]
    if any(word not in function for word in missing) or (missing and missing == telling):
        return "it leaves out what the name says"
    if set(_MARK.findall(slot.name or "")) != set(_MARK.findall(sentence)) and slot.is_one_of_several:
        return "it does not tell this from its twin"
    foreign = {stem(word) for other in others for word in split_name(other.name or "")} - {*own, *known.NEUTRAL}
    first = next((word for word in said if word in foreign or is_grounded(word, {*own})), None)
    if first in foreign and not slot.is_return and (first not in function or not telling):
        return "it describes another parameter"
    return "nothing says which value this is" if not telling and slot.is_one_of_several and first is None else None


def head_words(sentence: str) -> list[str]:
    """The words before the first preposition, which say what the thing is."""
    head = split_name(_AFTER_HEAD.split(f"{sentence} ", maxsplit=1)[0])
    return [word for word in head if word not in ("the", "a", "an", "new")]


def fits_type(sentence: str, kind: str) -> bool:
    words = head_words(sentence)
    if any(word in _TYPES_OF_WORD and not _TYPES_OF_WORD[word].match(kind) for word in (*words[:1], *words[-1:])):
        return False
    return kind != "bool" or bool(_SAYS_BOOL.search(sentence))
