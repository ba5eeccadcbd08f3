"""The one parser: tree-sitter, under a limit on size and time."""

import threading
import time
import warnings
from collections.abc import Sequence
from itertools import accumulate, pairwise

import tree_sitter_solidity
from tree_sitter import Language, Node, Parser, Range

from solkin.errors import SolkinError

MAX_SOURCE_BYTES = 5_000_000
MAX_PARSE_SECONDS = 2.0

# Below this size even the grammar's quadratic worst case ends well inside the limit, so the clock is not read.
_UNTIMED_BYTES = 8_000
_CHUNK = 1 << 16

with warnings.catch_warnings():
    warnings.simplefilter("ignore", DeprecationWarning)  # the grammar's binding still hands over a plain address
    LANGUAGE = Language(tree_sitter_solidity.language())

_local = threading.local()


def parse(text: bytes, gaps: Sequence[tuple[int, int]] = ()) -> Node:
    """The syntax tree of `text`, without the byte spans in `gaps`. Raises SolkinError past the limits."""
    if len(text) > MAX_SOURCE_BYTES:
        raise SolkinError(f"larger than the limit of {MAX_SOURCE_BYTES // 10**6} MB for one source")
    if not hasattr(_local, "parser"):
        _local.parser = Parser(LANGUAGE)
    parser: Parser = _local.parser
    parser.included_ranges = _ranges(text, gaps) if gaps else []
    if len(text) <= _UNTIMED_BYTES:
        return parser.parse(text).root_node
    # Processor time, so that a busy machine refuses the same files as an idle one.
    deadline = time.thread_time() + MAX_PARSE_SECONDS
    next_look = time.monotonic() + MAX_PARSE_SECONDS

    def late(_offset: int, _error: bool) -> bool:
        return time.monotonic() > next_look and time.thread_time() > deadline

    try:
        return parser.parse(lambda offset, _: text[offset : offset + _CHUNK], progress_callback=late).root_node
    except ValueError:
        parser.reset()  # otherwise the next parse resumes this one
        raise SolkinError(
            f"parsing passed the limit of {MAX_PARSE_SECONDS:g} s; it is not Solidity, or a comment is never closed"
        ) from None


def _ranges(text: bytes, gaps: Sequence[tuple[int, int]]) -> list[Range]:
    """What lies between the gaps. Rows are kept true; columns are not."""
    offsets = [0, *(offset for gap in gaps for offset in gap), len(text)]
    rows = [0, *accumulate(text.count(b"\n", start, end) for start, end in pairwise(offsets))]
    return [Range((rows[i], 0), (rows[i + 1], 1), offsets[i], offsets[i + 1]) for i in range(0, len(offsets), 2)]
