"""Reads a file within the size limits, and names the cause when its bytes are not Solidity."""

import re
import sys
from pathlib import Path
from typing import BinaryIO

from solkin.errors import SolkinError
from solkin.inputs.bundles import IS_VYPER, MAX_BUNDLE_BYTES, is_json
from solkin.solidity.parser import MAX_SOURCE_BYTES

STDIN = Path("-")

_FOREIGN = {
    rb"\xff\xfe|\xfe\xff": "saved as UTF-16, which the compiler does not read either; save it as UTF-8",
    rb"[^\0]{0,64}\0": "binary data, not Solidity",
    rb"(?:\xef\xbb\xbf)?\s*+<": "a saved web page or other markup, not Solidity; save the source itself",
    rb"\s*+# ?(?:@version|pragma)": IS_VYPER,
    rb"version https://git-lfs": "a Git LFS pointer; run `git lfs pull`",
}


def load(path: Path) -> bytes:
    """The bytes of a Solidity file or JSON form. Raises SolkinError with the cause if there are none to be had."""
    try:
        if path == STDIN:
            return _read(sys.stdin.buffer)
        with path.open("rb") as stream:
            return _read(stream)
    except OSError as error:
        raise SolkinError(f"cannot be read: {error.strerror}") from None


def _read(stream: BinaryIO) -> bytes:
    head = stream.read(4096)
    for pattern, cause in _FOREIGN.items():
        if re.match(pattern, head):
            raise SolkinError(cause)
    limit, what = (MAX_BUNDLE_BYTES, "a JSON file") if is_json(head) else (MAX_SOURCE_BYTES, "one source")
    data = head + stream.read(limit + 1 - len(head))
    if len(data) > limit:
        raise SolkinError(f"larger than the limit of {limit // 10**6} MB for {what}")
    return data
