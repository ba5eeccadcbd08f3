"""A scan as JSON, with one file, definition or finding to a line."""

import json
from collections.abc import Iterable
from functools import cache
from json.encoder import encode_basestring_ascii

from solkin.analysis.results import Origin, Report

_encode = json.JSONEncoder(default=vars).encode


def scan_json(report: Report) -> str:
    # Most origins recur, each with a long list of versions, so they are encoded once.
    origins: dict[int, str] = {id(None): "null"}
    versions = cache(_encode)
    text = cache(lambda value: "null" if value is None else encode_basestring_ascii(value))

    def origin_json(origin: Origin | None) -> str:
        if origin and id(origin) not in origins:
            origins[id(origin)] = (
                f'{{"package": {text(origin.package)}, "versions": {versions(origin.versions)}, '
                f'"contract": {text(origin.contract)}, "name": {text(origin.name)}, "match": "{origin.match}", '
                f'"changes": {_encode(origin.changes) if origin.changes else "[]"}, "diff": {text(origin.diff)}}}'
            )
        return origins[id(origin)]

    definitions = (
        f'{{"file": {text(d.file)}, "kind": "{d.kind}", "contract": {text(d.contract)}, "name": {text(d.name)}, '
        f'"line": {d.line}, "end_line": {d.end_line}, "documented": {"true" if d.documented else "false"}, '
        f'"origin": {origin_json(d.origin)}}}'
        for d in report.definitions
    )
    fields = {
        "schema": _encode(report.schema),
        "complete": _encode(report.complete),
        "errors": _encode(report.errors),
        "notes": _encode(report.notes),
        "left_out": _encode(report.left_out),
        "files": _listed(map(_encode, report.files)),
        "findings": _listed(map(_encode, report.findings)),
        "suppressed": _listed(map(_encode, report.suppressed)),
        "definitions": _listed(definitions),
    }
    return "{\n" + ",\n".join(f'  "{name}": {value}' for name, value in fields.items()) + "\n}\n"


def _listed(items: Iterable[str]) -> str:
    joined = ",\n    ".join(items)
    return f"[\n    {joined}\n  ]" if joined else "[]"
