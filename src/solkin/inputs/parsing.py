"""Parses sources in batches, and runs a job on each. This is what a worker process does."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Generic, Literal, NamedTuple, TypeVar

from solkin.errors import SolkinError
from solkin.inputs.bundles import IS_VYPER
from solkin.inputs.sources import Source
from solkin.solidity.definitions import Unit, read_unit

Item = TypeVar("Item")
Result = TypeVar("Result")
Status = Literal["read", "partial", "skipped"]
Wanted = tuple[str, int, bool]
"""An import's path and line, and whether it is a leftover of flattening: the file holds the contract that it names."""

BATCH_BYTES = 300_000
_VYPER_FUNCTION = re.compile(rb"^@\w+\s+def \w+\(", re.MULTILINE)


class Outcome(NamedTuple, Generic[Result]):
    status: Status
    message: str | None
    result: Result | None
    """What the job returned; None for a skipped source."""
    imports: list[Wanted]
    has_definitions: bool


def batches(items: Iterable[Item], size_of: Callable[[Item], int], size: int = BATCH_BYTES) -> Iterator[list[Item]]:
    """Runs of items that are worth sending to a process."""
    batch: list[Item] = []
    filled = 0
    for item in items:
        batch.append(item)
        filled += size_of(item)
        if filled >= size:
            yield batch
            batch, filled = [], 0
    if batch:
        yield batch


def run_batch(
    job: Callable[[Source, Unit], Result], prepare: Callable[[list[Unit]], None] | None, batch: list[Source]
) -> list[Outcome[Result]]:
    units = list(map(_parse, batch))
    if prepare:
        with suppress(Exception):  # the job meets the same fault, and names the file
            prepare([unit for unit in units if isinstance(unit, Unit)])
    outcomes: list[Outcome[Result]] = []
    for source, unit in zip(batch, units, strict=True):
        if isinstance(unit, str):
            outcomes.append(Outcome("skipped", unit, None, [], False))
            continue
        try:
            result = job(source, unit)
        except Exception as error:
            outcomes.append(Outcome("skipped", cause_of(error), None, [], False))
        else:
            status: Status = "partial" if unit.damage else "read"
            outcomes.append(Outcome(status, unit.damage, result, wanted_by(unit), bool(unit.definitions)))
    return outcomes


def _parse(source: Source) -> Unit | str:
    """The source's definitions, or why it has none."""
    if source.problem:
        return source.problem
    try:
        unit = read_unit(source.data, source.known)
    except Exception as error:
        return cause_of(error)
    if unit.damage and _VYPER_FUNCTION.search(source.data):
        return IS_VYPER
    if unit.damage and not unit.definitions:
        return f"no definition could be read: {unit.damage.partition(':')[0]}"
    return unit


def cause_of(error: Exception) -> str:
    """Even a fault of ours must not cost the user the other files."""
    return str(error) if isinstance(error, SolkinError) else f"solkin failed on this file: {error!r}"


def wanted_by(unit: Unit) -> list[Wanted]:
    inlined = {definition.name for definition in unit.definitions}
    inlined -= {name for directive in unit.imports for _, name in directive.aliases}
    return [
        (own.path, own.line, posixpath.basename(own.path).removesuffix(".sol").removeprefix("draft-") in inlined)
        for own in unit.imports
    ]
