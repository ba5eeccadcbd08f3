"""Where each definition of a file came from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from solkin.analysis.pairing import Match
from solkin.analysis.recognition import recognise
from solkin.analysis.results import Origin
from solkin.analysis.strays import find_originals, group_by_family
from solkin.analysis.surroundings import Surroundings
from solkin.analysis.verdicts import contract_origin, member_origins
from solkin.atlas.store import Atlas, Family, Form, shipped_atlas
from solkin.atlas.upstreams import added_atlases
from solkin.solidity.code import Code
from solkin.solidity.definitions import Definition, Group, Unit

# How many contracts and functions are remembered. It bounds the memory of a long run.
_REMEMBERED = 20_000

_Key = tuple[Code, ...]


@dataclass
class Traced:
    origins: dict[Definition, Origin]
    depends_on_imports: bool
    """A verdict rests on which names are declared, so it may change once the file's imports are known."""
    shadows_builtins: bool
    """The verdicts of the files that import this one may change."""


class Tracer:
    """Traces files against the shipped atlas, the user's added libraries, and `upstreams`, which come first."""

    def __init__(self, upstreams: Sequence[Atlas] = ()) -> None:
        self._upstreams = list(upstreams)
        self.atlases = (*upstreams, shipped_atlas(), *added_atlases())
        self._matches: dict[_Key, list[Match]] = {}
        self._originals: dict[Code, Form | None] = {}
        self._verdicts: dict[_Key, dict[int, Origin]] = {}

    def prepare(self, units: list[Unit]) -> None:
        """Matches several files at once, ahead of `trace`: their functions are embedded and looked up together."""
        self._make_room()
        self._match([group for unit in units for group in unit.groups()])

    def _make_room(self) -> None:
        if len(self._matches) + len(self._originals) > _REMEMBERED:
            self._matches, self._originals, self._verdicts = {}, {}, {}

    def original_name(self, contract: Definition) -> str | None:
        """The name in the origin that `trace` would give a contract."""
        self._make_room()
        ((_, matches),) = self._match([Group(contract.name, [contract, *contract.members])])
        return matches[0].pairs[0].name if matches and matches[0].is_whole else None

    def trace(self, unit: Unit, imported: Sequence[Unit] = ()) -> Traced:
        own = self._match(unit.groups())
        others = self._match([group for other in imported for group in other.groups()])
        around = Surroundings(own + others, [unit, *imported])
        origins: dict[Definition, Origin] = {}
        for group, matches in own:
            found = {
                position: _at_line(origin, group.definitions[position].line) if origin.changes else origin
                for position, origin in self._judge(group, matches, around).items()
            }
            if group.name and matches and matches[0].is_whole:
                found[0] = contract_origin(matches[0], group, found)
            origins |= {group.definitions[position]: origin for position, origin in found.items()}
        return Traced(origins, around.questions > 0, bool(around.shadows))

    def _judge(self, group: Group, matches: list[Match], around: Surroundings) -> dict[int, Origin]:
        key = _key(group)
        if key in self._verdicts and not around.shadows:
            return self._verdicts[key]
        questions = around.questions
        origins: dict[int, Origin] = {}
        for match in matches:
            origins |= member_origins(match, group.name, list(key), around)
        if around.questions == questions and not around.shadows:
            self._verdicts[key] = origins
        return origins

    def _match(self, groups: list[Group]) -> list[tuple[Group, list[Match]]]:
        """Each group with its matches; that of the whole group, if there is one, comes first."""
        keys = [_key(group) for group in groups]
        names = {key: group.name for key, group in zip(keys, groups, strict=True) if key not in self._matches}
        wholes = {key: self._recognise(name, key) for key, name in names.items()}
        unknown = {code: None for key, whole in wholes.items() for code in _strays(key, whole).values()}
        asked = [code for code in unknown if code not in self._originals]
        self._originals |= dict.fromkeys(asked) | find_originals(self.atlases, asked)
        for key, whole in wholes.items():
            if not whole and (hints := _hints(key, self._stray_originals(key, None))):
                whole = recognise(hints[0].atlas, names[key], key, hints)
            self._matches[key] = [*filter(None, [whole]), *group_by_family(self._stray_originals(key, whole))]
        return [(group, self._matches[key]) for group, key in zip(groups, keys, strict=True)]

    def _stray_originals(self, codes: _Key, whole: Match | None) -> dict[int, Form]:
        return {i: form for i, code in _strays(codes, whole).items() if (form := self._originals[code])}

    def _recognise(self, name: str | None, codes: _Key) -> Match | None:
        """The user's upstream wins if it has a contract of this name; otherwise the match with most left unchanged."""
        best, most = None, -1
        for atlas in self.atlases:
            match = recognise(atlas, name, codes)
            if not match:
                continue
            if len(self.atlases) == 1 or (atlas in self._upstreams and match.family.name == name):
                return match
            pairs = ((codes[position], form) for position, form in match.pairs.items())
            kept = sum(c.size * (1 + (c.shape == f.shape) + (c.exact == f.exact)) for c, f in pairs)
            if kept > most:
                best, most = match, kept
        return best


def _key(group: Group) -> _Key:
    return tuple([definition.code for definition in group.definitions])


def _strays(codes: _Key, whole: Match | None) -> dict[int, Code]:
    matched = whole.pairs if whole else {}
    return {position: code for position, code in enumerate(codes) if position not in matched and code.is_substantial}


def _hints(codes: _Key, originals: dict[int, Form]) -> list[Family]:
    """The family that a good part of a contract's edited functions point to, which no hash could."""
    shares: Counter[Family] = Counter()
    for position, form in originals.items():
        if form.shape != codes[position].shape:
            shares[form.families[0]] += codes[position].size
    return [family for family, size in shares.most_common(1) if size >= 0.25 * sum(code.size for code in codes)]


def _at_line(origin: Origin, line: int) -> Origin:
    return replace(origin, changes=tuple(replace(change, line=line + change.line) for change in origin.changes))
