"""A sweep of an index finds what a scan of its files does."""

import json
import shutil
from itertools import product
from pathlib import Path
from unittest.mock import patch

import pytest
from chip import ANYONE_SETS_OWNER, TOKEN, with_member
from doc_support import CASES
from doc_support import solkin as command
from scanning import write

import solkin
from benchmarks import edits
from solkin.analysis import knowledge, sweeper
from solkin.index import build_index

BUGGY = with_member(ANYONE_SETS_OWNER)


def same_findings(paths, index, **options):
    """Both those that are stored, and those that another release would have to find anew."""
    scanned, swept = solkin.scan(paths, **options), solkin.scan(index=index, **options)
    with patch.object(knowledge, "_DECISIVE", ()):
        anew = solkin.scan(index=index, **options)
    assert (len(swept.notes), len(anew.notes)) == (0, 1)
    for report, side in product((swept, anew), ("findings", "suppressed", "files")):
        assert sorted(map(repr, getattr(report, side))) == sorted(map(repr, getattr(scanned, side)))
    assert swept.complete == scanned.complete
    return swept


def test_each_copy_has_its_own_lines_compiler_and_comments(tmp_path):
    mint = "function mint(uint256 sum) public onlyOwner {\n totalSupply += sum;\n balanceOf[boss] += sum; }"
    files = {
        "a.sol": BUGGY,
        "spread.sol": "\n\n" + BUGGY.replace("{ boss = next; }", "{\n\n boss = next;\n}").replace("\n", "\r\n"),
        "ignored.sol": with_member(f"// solkin-ignore ERC20-A17 meant\n{ANYONE_SETS_OWNER}"),
        "wraps.sol": with_member(mint),
        "checked.sol": with_member(mint).replace("^0.4.24", ">=0.4.24 <0.9.0"),
        "twice.sol": BUGGY + BUGGY,
        "broken.sol": BUGGY + "contract Cut { function",
        "page.sol": "<html>",
    }
    build_index(write(tmp_path / "corpus", files), tmp_path / "index")
    swept = same_findings(tmp_path / "corpus", tmp_path / "index")
    assert {"spread", "wraps"} <= {Path(finding.file).stem for finding in swept.findings}
    assert [finding.suppressed_by for finding in swept.suppressed] == ["comment: meant"]


def test_a_library_as_it_is_and_renamed(tmp_path, npm_package):
    library = npm_package("@openzeppelin/contracts@4.3.1").resolve()
    for file in (library / "token").rglob("*.sol"):
        write(tmp_path / "renamed", {f"{file.stem}.sol": edits.renamed(file.read_bytes())})
    paths = [library, tmp_path / "renamed"]
    build_index(paths, tmp_path / "index")
    swept = same_findings(paths, tmp_path / "index", jobs=2)
    assert {("renamed" in finding.file, finding.used) for finding in swept.findings} >= {(False, False), (True, True)}


@pytest.mark.parametrize("case", ["standard-json", "etherscan-double-brace", "flattened", "old-0.4"])
def test_every_form_of_input(tmp_path, case):
    build_index(CASES / case, tmp_path / "index")
    assert same_findings(CASES / case, tmp_path / "index").files


def test_a_source_in_several_json_forms_counts_once(tmp_path):
    texts = {"a.json": BUGGY, "b.json": BUGGY, "c.json": f"\n{BUGGY}"}
    forms = {
        name: json.dumps({"language": "Solidity", "sources": {"T.sol": {"content": t}}}) for name, t in texts.items()
    }
    build_index(write(tmp_path / "corpus", forms), tmp_path / "index")
    assert len(same_findings(tmp_path / "corpus", tmp_path / "index").files) == 2
    write(tmp_path / "corpus", {"a.json": forms["a.json"].replace(json.dumps(BUGGY), json.dumps(TOKEN))})
    beside = solkin.scan(tmp_path / "corpus" / "a.json", index=tmp_path / "index")
    assert {Path(own.container).name for own in beside.findings if own.id == "ERC20-A17"} == {"b.json", "c.json"}


def test_a_dependency_that_is_installed_later_is_followed(tmp_path):
    project = write(
        tmp_path / "project", {"foundry.toml": "", "src/Mine.sol": 'import "chip/Chip.sol";\ncontract Mine is Chip {}'}
    )
    assert "forge install" in build_index(project, tmp_path / "index").notes[0]
    assert not same_findings(project, tmp_path / "index").complete
    write(project, {"lib/chip/src/Chip.sol": BUGGY.replace("string public name;", "")})
    assert build_index(project, tmp_path / "index").added == 1
    found = {(finding.id, finding.contract) for finding in same_findings(project, tmp_path / "index").findings}
    assert {("ERC20-A17", "Chip"), ("ERC20-B5", "Mine")} <= found


def test_a_change_in_one_file_changes_the_findings_in_those_that_import_it(tmp_path):
    corpus = write(tmp_path / "corpus", {"Mine.sol": 'import "./Chip.sol";\ncontract Mine is Chip {}'})
    for text, expected in ((TOKEN, False), (TOKEN.replace("string public name;", ""), True), (TOKEN, False)):
        build_index(write(corpus, {"Chip.sol": text}) / "Mine.sol", tmp_path / "index")
        assert ("ERC20-B5" in [finding.id for finding in solkin.scan(index=tmp_path / "index").findings]) == expected


def test_a_bug_that_is_added_after_the_files_are_gone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pay = "function pay(address to, uint256 sum) public { owed[to] -= sum; sold += sum * price; to.transfer(sum); }"
    fixed = pay.replace("{", "{ require(!frozen && owed[to] >= sum);")
    write(tmp_path, {"corpus/bad.sol": with_member(pay), "corpus/good.sol": with_member(fixed), "Own.sol": BUGGY})
    build_index("corpus", "index")
    shutil.move("corpus", "gone")
    assert command("scan", "--index", "index").status == 0
    assert command("bugs", "add", "gone/bad.sol", "gone/good.sol", "--id", "pay-1", "--severity", "high").status == 0
    run = command("scan", "Own.sol", "--index", "index", "--format", "json")
    serious = {(f["id"], Path(f["file"]).name) for f in run.json["findings"] if f["severity"] != "info"}
    assert (run.status, serious) == (1, {("pay-1", "bad.sol"), ("ERC20-A17", "Own.sol")})
    for form in ("text", "sarif", "html"):
        assert "pay-1" in command("scan", "--index", "index", "--format", form).out


def test_a_file_that_is_replaced_during_a_sweep_is_swept_as_it_was(tmp_path, monkeypatch):
    corpus = write(tmp_path / "corpus", {"a.sol": BUGGY})
    build_index(corpus, tmp_path / "index")
    open_to_read = sweeper.open_to_read

    def open_after_a_write(folder):
        monkeypatch.undo()
        build_index(write(corpus, {"a.sol": TOKEN}), folder)
        return open_to_read(folder)

    monkeypatch.setattr(knowledge, "_DECISIVE", ())
    monkeypatch.setattr(sweeper, "open_to_read", open_after_a_write)
    assert "ERC20-A17" in [finding.id for finding in solkin.scan(index=tmp_path / "index").findings]
