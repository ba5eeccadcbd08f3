"""solkin.toml: a project's defaults for `solkin scan`. It may come with code under audit, so it can do no more."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from solkin.analysis.results import SEVERITIES
from solkin.errors import SolkinError
from solkin.home import nearest

_TYPES = {
    "include": list,
    "exclude": list,
    "against": list,
    "bugs": list,
    "baseline": str,
    "fail-on": str,
    "fail-on-unused": bool,
}
_TYPE_NAMES = {list: "a list of strings", str: "a string", bool: "true or false"}


@dataclass
class Settings:
    file: Path | None = None
    include: list[str] = field(default_factory=list)
    exclude: list[str] = field(default_factory=list)
    against: list[Path] = field(default_factory=list)
    bugs: list[Path] = field(default_factory=list)
    baseline: Path | None = None
    fail_on: str = "moderate"
    fail_on_unused: bool = False


def load_settings() -> Settings:
    """Those of the nearest solkin.toml at or above the current folder. Its paths start from its own."""
    file = nearest("solkin.toml")
    if not file:
        return Settings()
    try:
        document = tomllib.loads(file.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SolkinError(f"{file} cannot be read: {error}") from None
    table = document.pop("scan", {})
    if document or not isinstance(table, dict):
        raise SolkinError(f"{file}: settings belong in a [scan] table")
    values: dict[str, Any] = {}
    for key, value in table.items():
        if key not in _TYPES:
            raise SolkinError(f"{file}: unknown setting {key!r}; there are {', '.join(_TYPES)}")
        if not isinstance(value, _TYPES[key]) or (isinstance(value, list) and {*map(type, value)} - {str}):
            raise SolkinError(f"{file}: {key} must be {_TYPE_NAMES[_TYPES[key]]}")
        if key == "fail-on" and value not in (*SEVERITIES, "never"):
            raise SolkinError(f"{file}: fail-on must be one of {', '.join(SEVERITIES)} or never")
        if key in ("against", "bugs"):
            value = [file.parent / entry for entry in table[key]]
        values[key.replace("-", "_")] = file.parent / table[key] if key == "baseline" else value
    return Settings(file, **values)
