"""A corpus parsed once into files that training maps into memory. Each distinct definition is kept once."""

import json
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np

from solkin.errors import SolkinError
from solkin.inputs.sources import Source
from solkin.inputs.workspace import Workspace
from solkin.models.nodes import Nodes, pack, spans, starts_of
from solkin.solidity.code import CONTRACT_KINDS
from solkin.solidity.definitions import Unit

_FORMAT = 2
_HOLD_OUT_ONE_IN = 8
_COLUMNS = {"types": np.uint8, "values": np.uint64, "words": np.uint64}


class _Parsed(NamedTuple):
    contracts: list[tuple[str, tuple[bytes, ...]]]
    """Each contract's name, and the fingerprints of its header and members."""
    fresh: dict[bytes, str]
    """The definitions that this process had not met, each with its name if it has a body."""
    nodes: Nodes


class _Parser:
    def __init__(self) -> None:
        self._met: set[bytes] = set()

    def __call__(self, _source: Source, unit: Unit) -> _Parsed:
        contracts = [(top, *top.members) for top in unit.definitions if top.kind in CONTRACT_KINDS]
        fresh = {part.code.exact: part for parts in contracts for part in parts if part.code.exact not in self._met}
        nodes = pack([part.code.sequence() for part in fresh.values()])
        self._met.update(fresh)
        return _Parsed(
            [(parts[0].name or "", tuple(part.code.exact for part in parts)) for parts in contracts],
            {key: (part.name or part.kind) if part.has_body else "" for key, part in fresh.items()},
            nodes,
        )


@dataclass(frozen=True)
class Corpus:
    """Distinct definitions, the distinct contracts made of them, and where those occur."""

    definitions: Nodes
    names: list[str]
    function_names: np.ndarray
    """For each definition, its place in `names`; 0 if it has no body."""
    contract_names: np.ndarray
    members: np.ndarray
    member_starts: np.ndarray
    occurrences: np.ndarray
    """A row for each contract in each file: the contract, the file, which of the paths given, and 1 if held out."""

    def members_of(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The definitions of these contracts, and where each contract starts among them."""
        index, starts = spans(self.member_starts[chosen], self.member_starts[chosen + 1])
        return self.members[index], starts

    def contracts(self, chosen: np.ndarray) -> Nodes:
        return self.assembled(*self.members_of(chosen))

    def assembled(self, members: np.ndarray, starts: np.ndarray) -> Nodes:
        nodes = self.definitions.take(members)
        return nodes._replace(starts=nodes.starts[starts]).anonymous()

    def counts(self, held_out: bool, path: int | None = None) -> np.ndarray:
        """How often each contract occurs in the training or the held-out files."""
        contract, _, paths, is_held_out = self.occurrences.T
        wanted = (is_held_out == held_out) & (True if path is None else paths == path)
        return np.bincount(contract[wanted], minlength=len(self.contract_names))


def prepare(
    paths: list[Path], folder: Path, report: Callable[[int, int], None], processes: int | None = None
) -> list[str]:
    """Parse `paths` into `folder`. Returns a line for each file that could not be read whole."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "corpus.json").unlink(missing_ok=True)
    workspaces = [Workspace(path, follow_imports=False) for path in paths]
    names = {"": 0}
    definitions: dict[bytes, int] = {}
    contracts: dict[tuple[int, ...], int] = {}
    lengths: list[int] = []
    contract_names: list[int] = []
    function_names, occurrences, problems = [], [], []
    done = 0
    with ExitStack() as stack:
        columns = [stack.enter_context((folder / name).open("wb")) for name in _COLUMNS]
        for number, workspace in enumerate(workspaces):
            for read in workspace.map(_Parser(), processes):
                report(done := done + 1, sum(each.expected for each in workspaces))
                if read.message:
                    problems.append(f"{read.source.name}: {read.message}")
                if not (parsed := read.result):
                    continue
                new = [(i, key, name) for i, (key, name) in enumerate(parsed.fresh.items()) if key not in definitions]
                nodes = parsed.nodes.take(np.array([i for i, _, _ in new], np.int64))
                for stream, column in zip(columns, nodes, strict=False):
                    stream.write(column.tobytes())
                lengths += nodes.lengths.tolist()
                for _, key, name in new:
                    definitions[key] = len(definitions)
                    function_names.append(names.setdefault(name, len(names)))
                held_out = crc32(read.source.data) % _HOLD_OUT_ONE_IN == 0
                for name, keys in parsed.contracts:
                    contract = contracts.setdefault(tuple(map(definitions.__getitem__, keys)), len(contracts))
                    if contract == len(contract_names):
                        contract_names.append(names.setdefault(name, len(names)))
                    occurrences.append((contract, done, number, held_out))
            problems += workspace.errors
    if not contracts:
        raise SolkinError("no contract was found to train on" + "".join(f"; {line}" for line in problems[:1]))
    np.savez(
        folder / "tables.npz",
        starts=starts_of(lengths),
        function_names=np.array(function_names),
        contract_names=np.array(contract_names),
        members=np.array([member for members in contracts for member in members], np.int32),
        member_starts=starts_of([len(members) for members in contracts]),
        occurrences=np.array(occurrences, np.int32),
    )
    (folder / "corpus.json").write_text(json.dumps({"format": _FORMAT, "paths": _key(paths), "names": list(names)}))
    return problems


def _key(paths: list[Path]) -> list[str]:
    return [str(path.resolve()) for path in paths]


def is_prepared(paths: list[Path], folder: Path) -> bool:
    """Whether `folder` holds a finished parse of these paths."""
    file = folder / "corpus.json"
    summary = json.loads(file.read_text()) if file.exists() else {}
    return summary.get("format") == _FORMAT and summary.get("paths") == _key(paths)


def open_corpus(folder: Path) -> Corpus:
    with np.load(folder / "tables.npz") as stored:
        tables = dict(stored)
    types, values, words = (np.asarray(np.memmap(folder / name, kind, "r")) for name, kind in _COLUMNS.items())
    names = json.loads((folder / "corpus.json").read_text())["names"]
    return Corpus(Nodes(types, values, words, tables.pop("starts")), names, **tables)
