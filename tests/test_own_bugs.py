import json
import random
import subprocess
from pathlib import Path

import pytest
from scanning import replaced, run, write

import solkin
from benchmarks import edits
from benchmarks.library_bugs import with_statements
from solkin.bugs.signatures import shipped_bugs
from solkin.report.bugs_text import catalogue_markdown

ROOT = Path(__file__).parents[1]
VULNERABLE = """pragma solidity ^0.8.20;
contract Pot {
    function claim(uint256 round, address payee) external {
        Round storage entry = rounds[round];
        require(block.timestamp > entry.end, "early");
        uint256 due = entry.prize * stakes[round][msg.sender] / entry.total;
        token.transfer(payee, due);
        emit Claimed(round, payee, due);
    }
    function peek(uint256 round) external view returns (uint256) { return rounds[round].prize; }
}
"""
GUARD = "require(stakes[round][msg.sender] != 0); stakes[round][msg.sender] = 0;"
FIXED = replaced(VULNERABLE, "token.transfer", f"{GUARD}\n        token.transfer")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write(tmp_path, {"before/Pot.sol": VULNERABLE, "after/Pot.sol": FIXED})


def relatives(text):
    edited = with_statements(text.encode(), random.Random(2))
    return {"same": text, "renamed": edits.renamed(text.encode()), "edited": edited, "both": edits.renamed(edited)}


def test_one_fix_finds_the_bugs_relatives_and_none_of_the_fixed(folder):
    added = run("bugs", "add", "before/Pot.sol", "after/Pot.sol", "--id", "pot-1", "--severity", "high")
    assert (added.returncode, added.stdout) == (0, "Added pot-1 to solkin-bugs.json, from Pot.claim.\n")
    for side, text in (("bad", VULNERABLE), ("good", FIXED)):
        write(folder, {f"code/{side}-{name}.sol": relative for name, relative in relatives(text).items()})
    findings = solkin.scan("code").findings
    assert [Path(f.file).stem for f in findings] == ["bad-both", "bad-edited", "bad-renamed", "bad-same"]
    assert {(f.id, f.severity) for f in findings} == {("pot-1", "high")}
    assert findings[-1].lines == (7,)
    assert "stakes[round][msg.sender] = 0" in findings[0].fix


def test_a_signature_from_a_commit_in_a_file_of_ones_choice(folder):
    git = ["git", "-c", "user.name=x", "-c", "user.email=x@example.org", "-c", "commit.gpgsign=false"]
    subprocess.run([*git, "init", "-q", "repo"], check=True)
    for text in (VULNERABLE, FIXED):
        write(folder, {"repo/src/A Pot.sol": text})
        subprocess.run([*git, "-C", "repo", "add", "."], check=True)
        subprocess.run([*git, "-C", "repo", "commit", "-qm", "x"], check=True)
    assert run("bugs", "add", "--commit", "HEAD", "--repo", "repo", "-o", "team.json").returncode == 0
    assert run("scan", "before").returncode == 0
    assert run("scan", "before", "--bugs", "team.json").returncode == 1
    assert "token.transfer(payee, due);" in run("bugs", "show", "local-pot.claim", "--bugs", "team.json").stdout
    assert "already taken" in run("bugs", "add", "--commit", "HEAD", "--repo", "repo", "-o", "team.json").stderr
    assert run("bugs", "add", "--commit=--output=x", "--repo", "repo").returncode == 2


def test_a_fix_that_changes_nothing_is_refused(folder):
    write(folder, {"after/Pot.sol": VULNERABLE.replace("early", "too early")})
    done = run("bugs", "add", "before", "after")
    assert done.returncode == 2
    assert "no function or modifier differs" in done.stderr
    assert not (folder / "solkin-bugs.json").exists()


def stored(**changes):
    pattern = {"function": "Pot.claim", "conditions": ["public"]} | changes
    for group, text in (("vulnerable", VULNERABLE), ("fixed", FIXED)):
        pattern[group] = [{"source": text.splitlines()[2:-2]}]
    bug = {"id": "pot-1", "severity": "low", "title": "t", "cause": "c", "fix": "f", "patterns": [pattern]}
    return json.dumps({"format": 1, "bugs": [bug]})


def test_a_signature_stored_in_format_1_opens_from_any_folder_below_it(folder, monkeypatch):
    write(folder, {"solkin-bugs.json": stored()})
    monkeypatch.chdir(folder / "before")
    assert [finding.id for finding in solkin.scan(".").findings] == ["pot-1"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (stored(conditions=["sunny"]), "unknown condition 'sunny'"),
        (stored().replace('"low"', '"dire"'), "severity must be"),
        (stored().replace('"format": 1', '"format": 2'), "newer solkin"),
        (stored().replace("pot-1", "ERC20-A1"), "already taken"),
        ("[]", "not a valid signature file"),
    ],
    ids=range(5),
)
def test_a_broken_signature_file_stops_the_scan_with_its_cause(folder, text, cause):
    write(folder, {"solkin-bugs.json": text})
    with pytest.raises(solkin.SolkinError, match=cause):
        solkin.scan("before")


def test_list_show_and_the_docs_describe_the_same_bugs():
    listed = json.loads(run("bugs", "list", "--format", "json").stdout)["bugs"]
    assert [bug["id"] for bug in listed] == [bug.id for bug in shipped_bugs()]
    assert all(bug["link"].startswith("https://") for bug in listed)
    assert run("bugs", "show", "cve-2022-35961").stdout.startswith("GHSA-4h98-2769-gh6h: ")
    assert (ROOT / "docs/catalogue.md").read_text() == catalogue_markdown(shipped_bugs())
