"""What a worker makes of a source for the index. Nothing here touches the database."""

import json
from functools import lru_cache
from hashlib import sha256
from typing import Any, NamedTuple

from solkin.index.schema import Level
from solkin.inputs.parsing import Outcome, Status, Wanted, run_batch
from solkin.inputs.sources import Source
from solkin.solidity.code import Code
from solkin.solidity.definitions import Definition, Group, Import, Unit
from solkin.solidity.ignores import Ignore, ignores_in
from solkin.solidity.natspec import comment_of, with_gaps
from solkin.solidity.signatures import SIGNED_KINDS
from solkin.writing.comments import MAX_COMMENT_BYTES

# There are millions of these two, and plain tuples cross processes fastest.
Text = tuple[bytes, bytes, Level | None, str, str | None, int, bytes]
"""The digest of a definition's bytes, that of its tokens, its level if any, its kind, name, line breaks and bytes."""
Member = tuple[Text, int, bytes]
"""With its lines below the first of its part, and its comment."""


class Content(NamedTuple):
    key: bytes
    name: str | None
    bases: tuple[str, ...]
    lines: int
    """From its first line to its last."""
    members: list[Member]


class Part(NamedTuple):
    """A contract, or all the file-level definitions of a file."""

    digest: bytes
    line: int
    content: Content | None
    """None if the index has it already."""


class About(NamedTuple):
    """All that is stored of a source beside its parts."""

    status: Status = "read"
    message: str | None = None
    compiler: tuple[int, int] | None = None
    ceiling: int | None = None
    imports: tuple[Wanted, ...] = ()
    aliases: tuple[tuple[str, str], ...] = ()
    ignores: tuple[Ignore, ...] = ()
    dependency: bool = False
    links: tuple[str, ...] = ()
    """The real paths of the files that it imports, or their names within its JSON form."""
    missing: str | None = None
    """Names the imports that its project lacks."""
    is_coarse: bool = False
    """It comes from format 1, which kept no ceiling, no ignores, and one layout of each definition."""

    def dump(self) -> str:
        defaults = self._field_defaults
        return json.dumps({key: value for key, value in self._asdict().items() if value != defaults[key]})

    def unit(self, definitions: list[Definition]) -> Unit:
        imports = [Import("", 0, self.aliases)] if self.aliases else []
        return Unit(definitions, imports, self.compiler, self.ceiling, self.message)


@lru_cache(maxsize=2_000)
def load_about(text: str) -> About:
    def frozen(value: Any) -> Any:
        return tuple(map(frozen, value)) if isinstance(value, list) else value

    about = About(**{key: frozen(value) for key, value in json.loads(text).items()})
    return about._replace(ignores=tuple(Ignore(*ignore) for ignore in about.ignores)) if about.ignores else about


class Record(NamedTuple):
    about: About
    parts: list[Part]


def digest_of(data: bytes | memoryview) -> bytes:
    return sha256(data).digest()[:16]


def read_sources(sources: list[Source]) -> list[Record]:
    """The job of a worker, local or not."""
    return list(map(_completed, run_batch(_record, None, sources)))


def _completed(outcome: Outcome[Record]) -> Record:
    about, parts = outcome.result or (About(), [])
    return Record(about._replace(status=outcome.status, message=outcome.message, imports=(*outcome.imports,)), parts)


def _record(source: Source, unit: Unit) -> Record:
    data = source.data
    known = {span.start for span in source.known or ()} if unit.is_clean else ()
    comments = {definition: comment_of(data, definition, gap) for definition, gap in with_gaps(unit)}
    parts = []
    for group in unit.groups():
        first = group.definitions[0]
        # Only a cleanly parsed contract goes by its bytes, and can be known in another source without parsing it.
        digest = digest_of(memoryview(data)[first.start : first.end]) if group.name and unit.is_clean else None
        parts.append(
            Part(digest, first.line, None) if digest and first.start in known else part_of(group, comments, digest)
        )
    aliases = tuple(pair for directive in unit.imports for pair in directive.aliases)
    return Record(About("read", None, unit.compiler, unit.ceiling, (), aliases, (*ignores_in(data),)), parts)


def part_of(group: Group, comments: dict[Definition, bytes], digest: bytes | None = None) -> Part:
    first, last = group.definitions[0], group.definitions[-1]
    members = [
        (_text(d.code), d.line - first.line, comments.get(d, b"")[:MAX_COMMENT_BYTES]) for d in group.definitions
    ]
    lines = max(first.end_line, last.end_line) - first.line
    digest = digest or digest_of(repr([lines, *((text[0], line, comment) for text, line, comment in members)]).encode())
    return Part(digest, first.line, Content(group.key, group.name, first.bases, lines, members))


def level_of(code: Code) -> Level | None:
    return Level.function if code.has_body else Level.declaration if code.kind in SIGNED_KINDS else None


@lru_cache(maxsize=30_000)
def _text(code: Code) -> Text:
    digest = digest_of(code.kind.encode() + b" " + code.text)
    return digest, code.exact, level_of(code), code.kind, code.name, code.text.count(b"\n"), code.text
