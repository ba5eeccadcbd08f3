"""Builds an atlas from the sources of library releases."""

import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import accumulate, chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solkin.atlas.familiar import familiar_arrays
from solkin.atlas.releases import version_key
from solkin.atlas.store import FORMAT, FORMS_IN_A_BLOCK, Arrays, Atlas
from solkin.atlas.vectors import vector_arrays
from solkin.models import load_encoder
from solkin.solidity.code import HASH_BYTES, Code
from solkin.solidity.definitions import Unit, read_unit
from solkin.solidity.facts import facts_of

# A contract is another library's if this share of its tokens is in members that the other published first.
_VENDORED = 0.8

_Group = tuple[str | None, tuple[Code, ...]]


@dataclass
class _Draft:
    name: str
    is_variant: bool
    editions: dict[_Group, set[str]] = field(default_factory=dict)
    """The versions that hold each contract."""
    specs: dict[str, set[Code]] = field(default_factory=dict)
    versions: set[str] = field(default_factory=set)


class AtlasBuilder:
    """Takes libraries in the order of their first publication."""

    def __init__(self, with_text: bool = False) -> None:
        """`with_text` keeps each form's source, which is only for atlases that stay on the user's machine."""
        self._with_text = with_text
        self._drafts: dict[str, _Draft] = {}
        self._codes: dict[bytes, Code] = {}
        self._files: dict[bytes, list[_Group]] = {}

    def add_release(
        self, library: str, version: str, texts: Iterable[bytes], spec: str | None = None, is_variant: bool = False
    ) -> None:
        """A variant, such as an upgradeable twin, keeps the contracts that it shares with an earlier library."""
        draft = self._drafts.setdefault(library, _Draft(library, is_variant))
        for text in texts:
            if text not in self._files:
                self._files[text] = self._groups(read_unit(text))
            for group in self._files[text]:
                draft.versions.add(version)
                draft.editions.setdefault(group, set()).add(version)
                if spec:
                    draft.specs.setdefault(spec, set()).update(group[1])

    def _groups(self, unit: Unit) -> list[_Group]:
        return [
            (group.name, tuple(self._codes.setdefault(d.code.exact, d.code) for d in group.definitions))
            for group in unit.groups()
        ]

    def build(self) -> Atlas:
        drafts = list(self._drafts.values())
        _drop_vendored(drafts)
        versions = [sorted(draft.versions, key=version_key) for draft in drafts]
        strings = _Numbering(["", "function", "modifier"])
        forms = _Numbering([])
        families: list[tuple[int, ...]] = []
        editions: list[tuple[int, int, list[int]]] = []
        lineages: list[list[tuple[int, Code]]] = []
        for rank, draft in enumerate(drafts):
            bits = {version: 1 << bit for bit, version in enumerate(versions[rank])}
            for name, held in _families(draft, bits):
                for lineage in _lineages(code for codes, _ in held for code in codes if code not in forms):
                    numbered = [(forms[code], code) for code in lineage]
                    lineages.append([(number, code) for number, code in numbered if code.is_substantial])
                sizes = [sum(code.size for code in codes) for codes, _ in held]
                span = len(editions), len(editions) + len(held)
                families.append((rank, strings[name or ""], *span, min(sizes), max(sizes)))
                editions += [(len(families) - 1, mask, [forms[code] for code in codes]) for codes, mask in held]
        codes: list[Code] = list(forms)
        width = max((len(listed) + 7) // 8 for listed in versions)
        arrays = {
            "forms": _table([(strings[c.kind], strings[c.name or ""], c.size) for c in codes], 3),
            "families": _table(families, 6),
            "family_of": _compact([family for family, _, _ in editions]),
            "releases": _bytes([mask.to_bytes(width, "little") for _, mask, _ in editions], width),
            **_form_arrays(codes, editions),
            **vector_arrays(lineages),
            **familiar_arrays([code for lineage in lineages for _, code in lineage]),
            "strings": np.frombuffer(zlib.compress("\n".join(strings).encode(), 9), np.uint8),
        }
        if self._with_text:
            arrays |= _ragged("texts", [zlib.compress(code.text) for code in codes])
        libraries = [
            {"name": draft.name, "versions": listed, "specs": _covering_specs(draft)}
            for draft, listed in zip(drafts, versions, strict=True)
        ]
        return Atlas(arrays, {"format": FORMAT, "encoder": load_encoder().identity, "libraries": libraries})


class _Numbering(dict[Any, int]):
    """Numbers its keys in the order in which they are first asked for."""

    def __init__(self, keys: list[Any]) -> None:
        super().__init__({key: number for number, key in enumerate(keys)})

    def __missing__(self, key: Any) -> int:
        self[key] = len(self)
        return self[key]


def _drop_vendored(drafts: list[_Draft]) -> None:
    published: dict[tuple[str | None, bytes], set[tuple[str, str | None]]] = {}
    for draft in drafts:
        if not draft.is_variant:
            draft.editions = {group: held for group, held in draft.editions.items() if not _is_copy(group, published)}
        for name, codes in draft.editions:
            for code in codes:
                published.setdefault((code.name, code.shape), set()).add((draft.name, name))


def _is_copy(group: _Group, published: dict[tuple[str | None, bytes], set[tuple[str, str | None]]]) -> bool:
    members = group[1][1:] if group[0] else group[1]
    shares: Counter[tuple[str, str | None]] = Counter()
    for code in members:
        shares.update(dict.fromkeys(published.get((code.name, code.shape), ()), code.size))
    # A few signatures in common make no copy, unless the name is the same too.
    is_small = not any(code.is_substantial for code in members) and len(members) < 4
    total = sum(code.size for code in members)
    return any(n >= _VENDORED * total and (name == group[0] or not is_small) for (_, name), n in shares.items())


def _families(draft: _Draft, bits: dict[str, int]) -> list[tuple[str | None, list[tuple[tuple[Code, ...], int]]]]:
    """Each name with its editions, oldest first. File-level groups are told apart by their first definition."""
    families: dict[tuple[str, str], list[tuple[tuple[Code, ...], int]]] = {}
    for (name, codes), held in draft.editions.items():
        key = (name, "") if name else ("", codes[0].name or "")
        families.setdefault(key, []).append((codes, sum(bits[version] for version in held)))
    return [(key[0] or None, sorted(held, key=lambda entry: entry[1])) for key, held in sorted(families.items())]


def _lineages(codes: Iterable[Code]) -> list[list[Code]]:
    """The forms of each name together, which is also the order that compresses best."""
    lineages: dict[str | None, list[Code]] = {}
    for code in dict.fromkeys(codes):
        lineages.setdefault(code.name, []).append(code)
    return list(lineages.values())


def _covering_specs(draft: _Draft) -> list[str]:
    """Few releases that between them hold every form, so that a fetch downloads no more than it must."""
    wanted = {code for _, codes in draft.editions for code in codes}
    chosen = []
    while draft.specs and wanted:
        chosen.append(max(draft.specs, key=lambda spec: len(wanted & draft.specs[spec])))
        wanted -= draft.specs[chosen[-1]]
    return chosen


def _form_arrays(codes: list[Code], editions: list[tuple[int, int, list[int]]]) -> Arrays:
    shapes = _Numbering([])
    shape_of = [shapes[code.shape] for code in codes]
    holders: list[dict[int, None]] = [{} for _ in codes]
    shaped: list[dict[int, None]] = [{} for _ in shapes]
    shape_families: list[dict[int, None]] = [{} for _ in shapes]
    for edition, (family, _, members) in enumerate(editions):
        for form in members:
            holders[form][edition] = shaped[shape_of[form]][form] = shape_families[shape_of[form]][family] = None
    facts = ["\t".join(facts_of(code)) for code in codes]
    blocks = [
        zlib.compress("\n".join(facts[start : start + FORMS_IN_A_BLOCK]).encode(), 9)
        for start in range(0, len(facts), FORMS_IN_A_BLOCK)
    ]
    return {
        "exacts": _bytes([code.exact for code in codes], HASH_BYTES),
        "shapes": _bytes(list(shapes), HASH_BYTES),
        "shape_of": _compact(shape_of),
        **_ragged("members", [members for _, _, members in editions]),
        **_ragged("holders", holders),
        **_ragged("shaped", shaped),
        **_ragged("shape_families", shape_families),
        **_ragged("facts", blocks),
    }


def _compact(numbers: list[int]) -> NDArray[Any]:
    return np.array(numbers, np.min_scalar_type(max(numbers, default=0)))


def _table(rows: list[Any], width: int) -> NDArray[Any]:
    return _compact(list(chain.from_iterable(rows))).reshape(-1, width)


def _bytes(rows: list[bytes], width: int) -> NDArray[np.uint8]:
    return np.frombuffer(b"".join(rows), np.uint8).reshape(-1, width)


def _ragged(name: str, rows: list[Any]) -> Arrays:
    starts = _compact([0, *accumulate(map(len, rows))])
    return {name: _compact(list(chain.from_iterable(rows))), f"{name}_starts": starts}
