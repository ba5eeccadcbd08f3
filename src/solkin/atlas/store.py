"""An atlas in memory, read from its arrays on demand.

A form is one distinct definition. An edition is one distinct contract, with the releases that hold it; a file's
file-level definitions make an edition without a header. A family is the editions of one name in one library.
"""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, reduce
from operator import or_
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import save

from solkin.errors import SolkinError
from solkin.lazy import lazy
from solkin.solidity.code import HASH_BYTES
from solkin.solidity.facts import Facts

FORMAT = 1
FORMS_IN_A_BLOCK = 48
SHIPPED = Path(__file__).parents[1] / "data" / "atlas.safetensors"

Arrays = dict[str, NDArray[Any]]


class Library:
    def __init__(self, name: str, versions: list[str], specs: list[str], rank: int) -> None:
        self.name = name
        self.versions = versions
        self.specs = specs
        """The npm releases that between them hold all of its forms."""
        self.rank = rank
        """Lower for an earlier publisher."""
        self.listed = cache(self._listed)

    def _listed(self, releases: int) -> tuple[str, ...]:
        return tuple(version for bit, version in enumerate(self.versions) if releases >> bit & 1)


class Form(Facts):
    def __init__(self, atlas: "Atlas", number: int) -> None:
        kind, name, self.size = atlas.rows("forms", number)
        super().__init__(atlas.strings[kind], atlas.strings[name] or None, [])
        self.atlas = atlas
        self.number = number
        self.exact, self.shape = atlas.exacts[number], atlas.shapes[number]

    def lines(self) -> list[str]:
        block, offset = divmod(self.number, FORMS_IN_A_BLOCK)
        return self.atlas.block(block)[offset].split("\t")

    @lazy
    def editions(self) -> list["Edition"]:
        return list(map(self.atlas.edition, self.atlas.span("holders", self.number).tolist()))

    @lazy
    def family_numbers(self) -> NDArray[Any]:
        numbers = self.atlas.arrays["family_of"][self.atlas.span("holders", self.number)]
        return np.array(list(dict.fromkeys(numbers.tolist())))

    @lazy
    def families(self) -> list["Family"]:
        """The first publisher's first."""
        return list(map(self.atlas.family, self.family_numbers.tolist()))

    @lazy
    def releases(self) -> dict[Library, int]:
        """A bit for each release of each library that holds it."""
        held: defaultdict[Library, int] = defaultdict(int)
        for edition in self.editions:
            held[edition.family.library] |= edition.releases
        return held


@dataclass(eq=False)
class Edition:
    family: "Family"
    number: int
    releases: int

    @lazy
    def forms(self) -> list[Form]:
        """The header, if there is one, and then the members in order."""
        return list(map(self.family.atlas.form, self.family.atlas.span("members", self.number).tolist()))

    @lazy
    def names(self) -> frozenset[str]:
        return frozenset(name for form in self.forms for name in form.names)


@dataclass(eq=False)
class Family:
    atlas: "Atlas"
    library: Library
    name: str | None
    numbers: range

    @lazy
    def editions(self) -> list[Edition]:
        """Oldest first."""
        return list(map(self.atlas.edition, self.numbers))

    @lazy
    def holders(self) -> dict[Form, int]:
        """Each form, with a bit for each of `editions` that holds it."""
        held: defaultdict[Form, int] = defaultdict(int)
        for bit, edition in enumerate(self.editions):
            for form in edition.forms:
                held[form] |= 1 << bit
        return held

    @lazy
    def by_name(self) -> dict[str | None, list[Form]]:
        return _grouped(self.holders, "name")

    @lazy
    def by_shape(self) -> dict[bytes, list[Form]]:
        return _grouped(self.holders, "shape")

    def versions(self, forms: Iterable[Form]) -> tuple[str, ...]:
        """The releases of the library that hold any of `forms`."""
        return self.library.listed(reduce(or_, (form.releases[self.library] for form in forms), 0))


def _grouped(forms: Iterable[Form], attribute: str) -> dict[Any, list[Form]]:
    groups: dict[Any, list[Form]] = {}
    for form in forms:
        groups.setdefault(getattr(form, attribute), []).append(form)
    return groups


class Atlas:
    def __init__(self, arrays: Arrays, header: dict[str, Any]) -> None:
        self.arrays = arrays
        self.header = header
        self.libraries = [Library(rank=rank, **entry) for rank, entry in enumerate(header["libraries"])]
        self.strings = zlib.decompress(arrays["strings"].data).decode().split("\n")
        self.exacts: list[bytes] = arrays["exacts"].view(f"V{HASH_BYTES}").ravel().tolist()
        self.shapes: list[bytes] = arrays["shapes"].view(f"V{HASH_BYTES}").ravel()[arrays["shape_of"]].tolist()
        self._by_exact = dict(zip(self.exacts, range(len(self.exacts)), strict=True))
        self._shape_numbers = dict(zip(self.shapes, arrays["shape_of"].tolist(), strict=True))
        self.form = cache(lambda number: Form(self, number))
        self.edition = cache(self._edition)
        self.family = cache(self._family)
        self.block = cache(self._block)
        self.with_shape = cache(self._with_shape)
        self.families_with_shape = cache(self._families_with_shape)

    @classmethod
    def load(cls, path: Path) -> "Atlas":
        with safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()["atlas"])
            if header["format"] != FORMAT:
                raise SolkinError(f"{path} is an atlas of format {header['format']}; this solkin reads {FORMAT}")
            return cls({name: file.get_tensor(name) for name in file.keys()}, header)  # noqa: SIM118

    def to_bytes(self) -> bytes:
        return save(self.arrays, {"atlas": json.dumps(self.header)})

    def rows(self, table: str, number: int) -> list[int]:
        row: list[int] = self.arrays[table][number].tolist()
        return row

    def span(self, table: str, number: int) -> NDArray[Any]:
        """Row `number` of a table whose rows differ in length."""
        starts = self.arrays[f"{table}_starts"]
        return self.arrays[table][starts[number] : starts[number + 1]]

    def inflate(self, table: str, number: int) -> bytes:
        return zlib.decompress(self.span(table, number).data)

    def with_exact(self, exact: bytes) -> Form | None:
        number = self._by_exact.get(exact)
        return None if number is None else self.form(number)

    def families_named(self, name: str | None) -> list[Family]:
        return list(map(self.family, self._family_numbers.get(name or "?", ())))

    def declares(self, name: str) -> bool:
        """Whether some library has a function or modifier of this name."""
        return name in self._first_callables

    def first_to_declare(self, name: str | None) -> Library | None:
        """The earliest library with a function or modifier of this name."""
        number = self._first_callables.get(name or "?")
        return None if number is None else self.form(number).families[0].library

    @lazy
    def family_sizes(self) -> NDArray[np.float64]:
        """The tokens of each family's smallest edition, and of its largest."""
        return np.ascontiguousarray(self.arrays["families"][:, 4:].T, np.float64)

    @lazy
    def _first_callables(self) -> dict[str, int]:
        forms = self.arrays["forms"]
        kinds = [number for number, text in enumerate(self.strings[:20]) if text in ("function", "modifier")]
        numbers = np.flatnonzero(np.isin(forms[:, 0], kinds))
        names, firsts = np.unique(forms[numbers, 1], return_index=True)
        return dict(zip(map(self.strings.__getitem__, names.tolist()), numbers[firsts].tolist(), strict=True))

    @lazy
    def _family_numbers(self) -> dict[str, list[int]]:
        numbers: dict[str, list[int]] = {}
        for number, name in enumerate(self.arrays["families"][:, 1].tolist()):
            numbers.setdefault(self.strings[name], []).append(number)
        return numbers

    def _with_shape(self, shape: bytes) -> list[Form]:
        number = self._shape_numbers.get(shape)
        return [] if number is None else list(map(self.form, self.span("shaped", number).tolist()))

    def _families_with_shape(self, shape: bytes) -> NDArray[Any]:
        number = self._shape_numbers.get(shape)
        return self.arrays["shape_families"][:0] if number is None else self.span("shape_families", number)

    def _edition(self, number: int) -> Edition:
        family = self.family(int(self.arrays["family_of"][number]))
        return Edition(family, number, int.from_bytes(self.arrays["releases"][number].tobytes(), "little"))

    def _family(self, number: int) -> Family:
        library, name, first, last, *_ = self.rows("families", number)
        return Family(self, self.libraries[library], self.strings[name] or None, range(first, last))

    def _block(self, number: int) -> list[str]:
        return self.inflate("facts", number).decode().split("\n")


@cache
def shipped_atlas() -> Atlas:
    return Atlas.load(SHIPPED)
