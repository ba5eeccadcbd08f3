import json
from pathlib import Path

import pytest

import solkin

CASES = Path(__file__).parent / "cases"
LISTED = json.loads((CASES / "cases.json").read_text())
SKIPPED = {
    "etherscan-no-solidity": ["Vyper", "not verified", "Invalid API Key"],
    "foundry-build-info": ["without sources"],
}


@pytest.mark.parametrize("case", LISTED, ids=[case["name"] for case in LISTED])
def test_each_case_gives_its_listed_definitions(case, monkeypatch):
    monkeypatch.chdir(CASES / case["name"])
    report = solkin.scan(case["inputs"])
    found = [(d.file, d.kind, d.contract, d.name, d.line, d.documented) for d in report.definitions]
    fields = ("file", "kind", "contract", "name", "line", "has_natspec")
    assert sorted(found, key=repr) == sorted((tuple(d[f] for f in fields) for d in case["definitions"]), key=repr)

    messages = [file.message for file in report.files if file.status != "read"]
    causes = SKIPPED.get(case["name"], [])
    assert len(messages) == len(causes)
    assert all(cause in message for cause, message in zip(causes, messages, strict=True))
    assert report.complete == (not causes)
