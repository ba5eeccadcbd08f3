import json

import pytest
from chip import ANYONE_SETS_OWNER, with_member
from scanning import replaced, run, write

import solkin

FLAWED = with_member(ANYONE_SETS_OWNER)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write(tmp_path, {"src/Chip.sol": FLAWED})


@pytest.fixture
def triaged(folder):
    assert run("scan", "src", "--write-baseline", "baseline.json").returncode == 0
    return folder


def open_findings(**options):
    return [finding.id for finding in solkin.scan("src", **options).findings]


def test_a_triaged_finding_stays_gone_when_lines_layout_and_files_move(triaged):
    (triaged / "src/Chip.sol").unlink()
    write(triaged, {"src/token/Chip.sol": "\n\n" + replaced(FLAWED, "boss = next;", "\n  boss=next; // sic\n")})
    done = run("scan", "src", "--baseline", "baseline.json")
    assert done.returncode == 0
    assert "1 finding in the baseline" in done.stdout


def test_it_comes_back_when_the_function_changes_or_is_pasted_again(triaged):
    write(triaged, {"src/Another.sol": FLAWED})
    report = solkin.scan("src", baseline="baseline.json")
    assert [finding.file for finding in (*report.findings, *report.suppressed)] == ["src/Another.sol", "src/Chip.sol"]
    (triaged / "src/Another.sol").unlink()
    write(triaged, {"src/Chip.sol": replaced(FLAWED, "boss = next;", "boss = next; sold = 0;")})
    assert open_findings(baseline="baseline.json") == ["ERC20-A17"]


@pytest.mark.parametrize(("was_used", "expected"), [(True, []), (False, ["ERC20-A17"])])
def test_a_baseline_in_format_1_covers_a_used_finding_only_if_it_was_used(folder, was_used, expected):
    entry = {"file": "src/Chip.sol", "used": was_used, "fingerprint": "5d65d265a5dd88cd1ec7"}
    write(folder, {"old.json": json.dumps({"format": 1, "findings": [entry]})})
    assert open_findings(baseline="old.json") == expected


def test_no_baseline_is_written_from_an_incomplete_scan(folder):
    write(folder, {"src/Bad.sol": "<html>"})
    assert run("scan", "src", "--write-baseline", "baseline.json").returncode == 2
    assert not (folder / "baseline.json").exists()
    assert "--write-baseline makes one" in run("scan", "src", "--baseline", "baseline.json").stderr


@pytest.mark.parametrize(
    ("member", "is_suppressed"),
    [
        (f"// solkin-ignore ERC20-A17: a toy\n/// @notice Hands over.\n{ANYONE_SETS_OWNER}", True),
        (f"{ANYONE_SETS_OWNER} // solkin-ignore ERC20-A17 a toy\r\n", True),
        (ANYONE_SETS_OWNER.replace("{", "{\n/* solkin-ignore ERC20-A17: a toy */\n"), True),
        (f"// solkin-ignore ERC20-A1\n{ANYONE_SETS_OWNER}", False),
        (f"// solkin-ignore ERC20-A17\nuint other;\n{ANYONE_SETS_OWNER}", False),
        (f"uint other; // solkin-ignore ERC20-A17\n{ANYONE_SETS_OWNER}", False),
        (ANYONE_SETS_OWNER.replace("{", '{ name = "// solkin-ignore ERC20-A17";'), False),
    ],
)
def test_a_comment_suppresses_just_the_finding_that_it_names(folder, member, is_suppressed):
    write(folder, {"src/Chip.sol": with_member(member)})
    report = solkin.scan("src")
    assert [finding.suppressed_by for finding in report.suppressed] == ["comment: a toy"] * is_suppressed
    assert len(report.findings) == (not is_suppressed)


def test_code_under_audit_cannot_hide_a_finding_silently_or_from_an_isolated_scan(folder):
    write(
        folder,
        {"src/Chip.sol": with_member(f"// solkin-ignore ERC20-A17\n{ANYONE_SETS_OWNER}"), "solkin.toml": "[scan]"},
    )
    done = run("scan", "src")
    assert "Suppressed by comments: 1" in done.stdout
    assert "settings from" in done.stderr
    write(folder, {"solkin.toml": '[scan]\nfail-on = "never"', "solkin-bugs.json": "junk"})
    assert run("scan", "src", "--isolated").returncode == 1


def test_settings_apply_from_below_and_yield_to_options(triaged):
    write(
        triaged,
        {"solkin.toml": '\ufeff[scan]\r\nbaseline = "baseline.json"\r\nexclude = ["Bad.sol"]', "src/Bad.sol": "<"},
    )
    assert run("scan", ".", cwd=triaged / "src").returncode == 0
    write(triaged, {"solkin.toml": '[scan]\nfail-on = "never"\nexclude = ["Bad.sol"]'})
    assert run("scan", "src").returncode == 0
    assert run("scan", "src", "--fail-on", "high").returncode == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[scan]\noutput = "x"', "unknown setting 'output'"),
        ('[scan]\nexclude = "lib"', "a list of strings"),
        ('fail-on = "low"', "[scan] table"),
        ("[scan", "cannot be read"),
    ],
)
def test_wrong_settings_are_named(folder, text, cause):
    done = run("scan", "src", cwd=write(folder, {"solkin.toml": text}))
    assert done.returncode == 2
    assert cause in done.stderr
