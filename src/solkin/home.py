"""Where solkin keeps a user's files. SOLKIN_HOME puts them all under one folder."""

import os
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    """For what the user stored."""
    home = os.environ.get("SOLKIN_HOME")
    return Path(home) / "data" if home else platformdirs.user_data_path("solkin", appauthor=False)


def cache_folder() -> Path:
    """For what can be downloaded or worked out again."""
    home = os.environ.get("SOLKIN_HOME")
    return Path(home) / "cache" if home else platformdirs.user_cache_path("solkin", appauthor=False)


def store(path: Path, data: bytes) -> None:
    """Writes one of solkin's own files whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_bytes(data)
    draft.replace(path)


def nearest(name: str) -> Path | None:
    """The file of this name at or above the current folder."""
    return next(filter(os.path.isfile, (folder / name for folder in (Path.cwd(), *Path.cwd().parents))), None)
