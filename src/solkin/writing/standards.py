"""Members of standard interfaces, recognised by their full signature and the company that they keep."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from solkin.solidity.code import Code
from solkin.solidity.definitions import Definition
from solkin.solidity.signatures import Parameter, signature
from solkin.writing.comments import comment_key, stems
from solkin.writing.slots import slots
from solkin.writing.vocabulary import RECEIVING_SIDE, SENDING_SIDE

_NATIVE = re.compile("AVAX|FTM|BNB|MATIC|NATIVE|Native")
_KINDS = ("function", "event")

Key = tuple[str, str, tuple[str, ...], tuple[str, ...]]


class Standard(NamedTuple):
    name: str
    named: str | None
    distinctive: frozenset[Key]
    members: dict[Key, tuple[Code, str]]
    slots: dict[str, str]


class Meaning(NamedTuple):
    standard: str
    summary: str
    details: dict[str, str]
    """By slot key."""


class Standards:
    """Those that a contract follows."""

    def __init__(self, lineage: Sequence[Definition]) -> None:
        declared = {_key(member.code) for top in lineage for member in top.members if member.kind in _KINDS}
        title = "".join(top.name or "" for top in lineage[:1]).upper()
        self._followed = [
            standard
            for standard in _table()
            if not declared.isdisjoint(standard.distinctive) or (standard.named and re.match(standard.named, title))
        ]

    def meaning(self, code: Code) -> Meaning | None:
        """None also where two standards have the signature, or its own names say that it means something else."""
        key = _key(code)
        standards = [standard for standard in self._followed if key in standard.members]
        if len(standards) != 1:
            return None
        (standard,) = standards
        model, summary = standard.members[key]
        own, theirs = signature(code), signature(model)
        if _disagree(own.parameters, theirs.parameters) or _disagree(own.returns, theirs.returns):
            return None
        pairs = list(zip(own.parameters, theirs.parameters, strict=True))
        names = {
            their.name or "": f"`{mine.name}`" if mine.name else f"argument {n}"
            for n, (mine, their) in enumerate(pairs, 1)
        }
        roles = [their.name for mine, their in pairs if mine.name] + [value.name for value in theirs.returns]
        details = {slot.key: standard.slots[role or ""] for slot, role in zip(slots(code), roles, strict=True)}
        return Meaning(standard.name, summary.format_map(names), details)


def _disagree(own: Sequence[Parameter], theirs: Sequence[Parameter]) -> bool:
    """Whether a value has the name of another, takes the other side, or is a token where an account is expected."""
    roles = [comment_key(value.name or "") for value in theirs]
    for (kind, name), role in zip(own, roles, strict=True):
        said = stems(name or "")
        other_side = {"to": SENDING_SIDE, "from": RECEIVING_SIDE}.get(role, frozenset())
        is_token = kind == "address" and said - {"address"} in ({"token"}, {"asset"}) and "token" not in role
        if comment_key(name or "") in {*roles} - {role} or said & other_side or is_token:
            return True
    return False


def _key(code: Code) -> Key:
    header = signature(code)
    parameters, returns = (tuple(kind for kind, _ in values) for values in (header.parameters, header.returns))
    return code.kind, _NATIVE.sub("ETH", code.name or ""), parameters, returns


@cache
def _table() -> list[Standard]:
    table = []
    for name, fields in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("ascii")).items():
        distinctive = fields.get("distinctive", {})
        members = [(_declared(text), summary) for text, summary in (distinctive | fields.get("common", {})).items()]
        keys = frozenset(_key(code) for code, _ in members[: len(distinctive)])
        table.append(Standard(name, fields.get("named"), keys, {_key(m[0]): m for m in members}, fields["slots"]))
    return table


def _declared(text: str) -> Code:
    kind, name = text.partition("(")[0].split()
    return Code(f"{text};".encode(), kind, name)
