"""A contract with its ancestors, as its members see it."""

import re
from collections.abc import Sequence

from solkin.solidity.code import Code
from solkin.solidity.definitions import Definition
from solkin.solidity.signatures import signature
from solkin.writing.comments import stems
from solkin.writing.vocabulary import name_stems, signs


class Scope:
    def __init__(self, lineage: Sequence[Definition] = ()) -> None:
        members = [member for top in lineage for member in top.members]
        self.names = {definition.name for definition in (*lineage, *members) if definition.name}
        self.variables = {m.name: m.code for m in reversed(members) if m.kind in ("state_variable", "constant")}
        self.events = {member.name for member in members if member.kind == "event"}
        self.title_words = name_stems(top.name or "" for top in lineage[:1])
        if signs(" ".join(self.names)) & stems("token"):
            self.title_words |= stems("token")
        for top in lineage:
            self.title_words.update(re.findall(r"erc\d+", (top.name or "").lower()))
        self._versions: dict[str, dict[object, list[Code]]] = {}
        for member in (member for member in members if member.has_body and member.name):
            types = tuple(parameter.type for parameter in signature(member.code).parameters)
            self._versions.setdefault(member.name or "", {}).setdefault(types, []).append(member.code)

    def bodies(self, name: str) -> list[Code]:
        """The overloads of a function or modifier, each as last overridden."""
        return [versions[0] for versions in self._versions.get(name, {}).values()]

    def overridden(self, code: Code) -> list[Code]:
        """What `super` runs for this function's own name and parameters: one body, or none if it is not at hand."""
        versions = next((each for each in self._versions.get(code.name or "", {}).values() if code in each), [])
        return versions[len(versions) - versions[::-1].index(code) :][:1] if versions else []
