"""What the workers make of a source or a stored code. These functions touch no database."""

import json
from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

from solkin.inputs.sources import Source
from solkin.solidity.code import CONTRACT_KINDS, Code
from solkin.solidity.definitions import Definition, Unit
from solkin.solidity.natspec import comment_of, with_gaps
from solkin.writing.comments import MAX_COMMENT_BYTES, read_comment
from solkin.writing.embedders import load_embedder
from solkin.writing.examples import syntax_bytes
from solkin.writing.shelves import packed_terms

_REMEMBERED_PARTS = 500_000


class Member(NamedTuple):
    digest: bytes
    kind: str
    name: str | None
    text: bytes
    line: int
    """Lines below the first of its part."""
    comment: bytes
    sentences: str | None
    """The Comment as JSON; None if it holds no prose."""


class Part(NamedTuple):
    """A contract, or one file-level definition."""

    digest: bytes
    name: str | None
    line: int
    members: list[Member] | None
    """None if this worker has already handed them over."""


class FileRecord(NamedTuple):
    digest: bytes
    damage: str | None
    compiler: str | None
    imports: str
    parts: list[Part]


class Recorder:
    """The job for each source. Most contracts of a corpus are copies, and cost only their hash."""

    def __init__(self) -> None:
        self._seen: set[bytes] = set()

    def __call__(self, source: Source, unit: Unit) -> FileRecord:
        if len(self._seen) > _REMEMBERED_PARTS:
            self._seen.clear()
        data = source.data
        gaps = dict(with_gaps(unit))

        def comment(definition: Definition) -> bytes:
            return comment_of(data, definition, gaps[definition]) if definition in gaps else b""

        parts = []
        new: set[bytes] = set()
        for top in unit.definitions:
            digest = _digest(comment(top) + data[top.start : top.end])
            members = None
            if digest not in self._seen and digest not in new:
                new.add(digest)
                members = [_member(item.code, item.line - top.line, comment(item)) for item in (top, *top.members)]
            parts.append(Part(digest, top.name if top.kind in CONTRACT_KINDS else None, top.line, members))
        self._seen |= new  # only now, since the parts of a file that fails are never stored
        compiler = "0.{}.{}".format(*unit.compiler) if unit.compiler else None
        imports = json.dumps([[directive.path, directive.line, directive.aliases] for directive in unit.imports])
        return FileRecord(_digest(data), unit.damage, compiler, imports, parts)


def loose_record(definitions: Iterable[tuple[Code, bytes]]) -> FileRecord:
    """The record of commented definitions that come without their files."""
    parts = [Part(_digest(text + code.text), None, 0, [_member(code, 0, text)]) for code, text in definitions]
    return FileRecord(_digest(b"".join(part.digest for part in parts)), None, None, "[]", parts)


def _member(code: Code, line: int, comment: bytes) -> Member:
    prose = read_comment(comment, code) if comment else None
    said = (comment[:MAX_COMMENT_BYTES], json.dumps(prose)) if prose else (b"", None)
    return Member(code.exact, code.kind, code.name, code.text, line, *said)


def _digest(data: bytes) -> bytes:
    return blake2b(data, digest_size=16).digest()


def features(encoder: str, rows: list[tuple[int, bytes, str, str | None]]) -> list[tuple[int, bytes, bytes, bytes]]:
    """Rows of the table `features`, for the id, text, kind and name of each code."""
    codes = [Code(*row[1:]) for row in rows]
    sequences = [code.sequence() for code in codes]
    vectors = load_embedder(encoder).embed(codes, sequences).astype("<f2")
    return [
        (row[0], vector.tobytes(), packed_terms(code), syntax_bytes(sequence))
        for row, code, sequence, vector in zip(rows, codes, sequences, vectors, strict=True)
    ]
