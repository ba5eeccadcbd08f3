"""Helpers for the tests of `scan`."""

import subprocess
import sys

import solkin


def write(folder, files):
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def scan_text(tmp_path, text, **options):
    return solkin.scan(write(tmp_path, {"Subject.sol": text}) / "Subject.sol", **options)


def origin_of(report, name, contract=None):
    (definition,) = (d for d in report.definitions if d.name == name and contract in (None, d.contract))
    return definition.origin


def kinds(origin):
    return [change.kind for change in origin.changes]


def replaced(text, old, new, count=1):
    assert old in text
    return text.replace(old, new, count)


def run(*arguments, **options):
    command = [sys.executable, "-m", "solkin", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)
