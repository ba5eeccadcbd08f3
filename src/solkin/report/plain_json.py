"""Any report of dataclasses as JSON, with one item of each list to a line."""

import json

_encode = json.JSONEncoder(default=vars).encode


def report_json(report: object, without: str | None = None) -> str:
    def spelled(value: object) -> str:
        if isinstance(value, list) and value:
            return "[\n    " + ",\n    ".join(map(_encode, value)) + "\n  ]"
        return _encode(value)

    fields = {"schema": None} | {name: value for name, value in vars(report).items() if name != without}
    return "{\n" + ",\n".join(f'  "{name}": {spelled(value)}' for name, value in fields.items()) + "\n}\n"
