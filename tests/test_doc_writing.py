"""`solkin doc` and `solkin.describe`, with the shipped writer."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from doc_support import CASES, VAULT, by_name, only_adds, saved, solkin

from solkin import SolkinError, describe
from solkin.inputs.sources import Source
from solkin.writing.layout import Entry, _wrapped
from solkin.writing.saving import save

SET_FEE = "function setFee(uint256 newFee) external {\n        fee = newFee;\n    }"


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_diff_is_what_write_does(tmp_path):
    file = saved(tmp_path / "Vault.sol", VAULT.replace("\n", "\r\n"))
    shown = solkin("doc", "Vault.sol")
    assert (shown.status, file.read_bytes().decode()) == (0, VAULT.replace("\n", "\r\n"))
    copy = saved(tmp_path / "copy" / "Vault.sol", VAULT.replace("\n", "\r\n"))
    subprocess.run(["git", "apply", "--whitespace=nowarn"], cwd=copy.parent, input=shown.out.encode(), check=True)
    written = solkin("doc", "Vault.sol", "--write")
    assert "metadata hash" in written.err
    text = file.read_bytes()
    assert text == copy.read_bytes()
    assert b"    /// @param newFee " in text
    assert text.count(b"\n") == text.count(b"\r\n")
    assert "Added 0 comments" in solkin("doc", "Vault.sol", "--write").out
    assert file.read_bytes() == text


def test_json_gives_each_sentence_and_what_it_drew_on(tmp_path):
    other = f"contract Other {{\n    /// @notice Sets the new fee.\n    {SET_FEE}\n}}\n"
    saved(tmp_path / "Vault.sol", VAULT + other)
    found = by_name(solkin("doc", ".", "--format", "json"))
    assert "Vault._addBalance" not in found
    summary, *facts, parameter = found["Vault.setFee"]["sentences"]
    assert (summary["tag"], parameter["tag"], parameter["name"]) == ("notice", "param", "newFee")
    assert "fee" in summary["text"].lower()
    assert 0 < summary["confidence"] <= 1
    assert facts[0]["text"] == "Only the owner can call it."
    assert [found["Vault.setFee"]["drew_on"][0][key] for key in ("contract", "name")] == ["Other", "setFee"]
    assert [sentence["tag"] for sentence in found["Vault.balanceOf"]["sentences"]] == ["notice", "param", "return"]


def test_low_confidence_writes_nothing_and_says_so(tmp_path):
    from solkin.writing.folder import CARD, SHIPPED

    shutil.copytree(SHIPPED, tmp_path / "shy", copy_function=os.symlink)
    (tmp_path / "shy" / CARD).unlink()
    (tmp_path / "shy" / CARD).write_text(json.dumps(json.loads((SHIPPED / CARD).read_text()) | {"least_confidence": 3}))
    file = saved(tmp_path / "Vault.sol", VAULT)
    run = solkin("doc", file, "--write", "--writer", "shy")
    assert (run.status, file.read_text()) == (0, VAULT)
    assert "nothing written for Vault.setFee" in run.err


def test_a_writer_of_format_1_still_opens(tmp_path):
    from solkin.writing.folder import MODEL, SHIPPED, read_folder, write_folder

    card, tables = read_folder(SHIPPED)
    narrow = {name: net._replace(hidden=net.hidden[:24]) for name, net in list(tables._asdict().items())[2:]}
    (tmp_path / MODEL).symlink_to(SHIPPED / MODEL)
    write_folder(tmp_path, card._replace(format=1), tables._replace(**narrow))
    assert "fee" in describe([SET_FEE], writer=tmp_path)[0].lower()
    write_folder(tmp_path, card._replace(format=3), tables)
    with pytest.raises(SolkinError, match="has format 3"):
        read_folder(tmp_path)


def test_the_files_style_is_followed(tmp_path):
    documented = "/** @dev Opens it up. */\n\tfunction open() public {}"
    source = f"contract A {{\n\t{documented}\n\n\t// lint-disable-next-line\n\t{SET_FEE}\n}}"
    file = saved(tmp_path / "A.sol", source)
    solkin("doc", file, "--write")
    assert "\t/**\n\t * @dev " in file.read_text()
    assert "\t */\n\t// lint-disable-next-line\n\tfunction setFee" in file.read_text()


def test_inherited_natspec_is_never_lost(tmp_path):
    base = "interface IFee {\n    /// @notice Sets the fee.\n    function setFee(uint256 newFee) external;\n}\n"
    saved(tmp_path / "IFee.sol", base)
    renamed = SET_FEE.replace("newFee", "value")
    head = 'pragma solidity {};\nimport "./IFee.sol";\n'
    saved(tmp_path / "Same.sol", head.format("^0.8.20") + f"contract Same is IFee {{\n    {SET_FEE}\n}}")
    saved(tmp_path / "New.sol", head.format("^0.8.20") + f"contract New is IFee {{\n    {renamed}\n}}")
    saved(tmp_path / "Old.sol", head.format("^0.6.0") + f"contract Old is IFee {{\n    {renamed}\n}}")
    saved(
        tmp_path / "Lost.sol", f"contract Lost is Gone {{\n    {SET_FEE.replace('external', 'external override')}\n}}"
    )
    found = by_name(solkin("doc", ".", "--format", "json"))
    assert {name: (d["action"], d["comment"]) for name, d in found.items()} == {
        "Same.setFee": ("inherited", None),
        "New.setFee": ("inheritdoc", "/// @inheritdoc IFee"),
        "Old.setFee": ("inherited", None),
        "Lost.setFee": ("inherited", None),
    }
    solkin("doc", ".", "--write")
    assert [file.name for file in tmp_path.iterdir() if "@inheritdoc" in file.read_text()] == ["New.sol"]


def test_permissions_and_links_are_kept(tmp_path):
    real = saved(tmp_path / "real" / "Vault.sol", VAULT)
    real.chmod(0o640)
    (link := tmp_path / "Link.sol").symlink_to(real)
    assert solkin("doc", link, "--write").status == 0
    assert link.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o640
    assert real.read_text() != VAULT
    assert only_adds(VAULT.encode(), real.read_bytes())
    assert [path.name for path in real.parent.iterdir()] == ["Vault.sol"]


def test_only_the_projects_own_sound_files_are_written(tmp_path):
    project = tmp_path / "project"
    saved(project / "foundry.toml", "")
    own = saved(project / "src" / "Own.sol", f'import "dep/Vault.sol";\ncontract Own {{\n    {SET_FEE}\n}}')
    kept = [
        saved(project / "lib" / "dep" / "src" / "Vault.sol", VAULT),
        saved(project / "test" / "Vault.t.sol", VAULT),
        saved(project / "src" / "Broken.sol", VAULT.replace("newFee);\n    }", "newFee);")),
        saved(project / "src" / "ReadOnly.sol", VAULT),
        saved(tmp_path / "elsewhere" / "Vault.sol", VAULT),
    ]
    kept[3].chmod(0o444)
    (project / "src" / "Outside.sol").symlink_to(kept[4])
    before = [file.read_bytes() for file in kept]
    run = solkin("doc", project, "--write")
    assert run.status == 2
    assert "@param newFee" in own.read_text()
    assert all(name in run.err for name in ("Broken.sol", "ReadOnly.sol", "Outside.sol"))
    assert "it is a dependency" in solkin("doc", kept[0], "--write").err
    assert [file.read_bytes() for file in kept] == before


def test_a_json_form_gets_a_diff_and_is_never_written(tmp_path):
    file = saved(tmp_path / "In.sol", json.dumps({"language": "Solidity", "sources": {"V.sol": {"content": VAULT}}}))
    before = file.read_bytes()
    assert "+    /// @param newFee" in solkin("doc", file).out
    run = solkin("doc", file, "--write")
    assert (run.status, file.read_bytes(), list(tmp_path.iterdir())) == (2, before, [file])


def test_a_file_that_changed_meanwhile_is_not_overwritten(tmp_path):
    file = saved(tmp_path / "A.sol", "edited since")
    with pytest.raises(SolkinError, match="changed while"):
        save(Source("A.sol", b"as it was read", file), b"new", [tmp_path])
    assert (file.read_text(), list(tmp_path.iterdir())) == ("edited since", [file])


def test_the_diff_cannot_act_on_the_terminal(tmp_path):
    saved(tmp_path / "A.sol", f"contract A {{\n    // \x1b]0;title\x07\n    {SET_FEE}\n}}")
    out = solkin("doc", "A.sol").out
    assert "\\x1b]0;title" in out
    assert "\x1b" not in out
    solkin("doc", "A.sol", "-o", "exact.patch")
    assert b"\x1b]0;title" in (tmp_path / "exact.patch").read_bytes()


def test_a_comment_never_goes_before_a_bom(tmp_path):
    file = saved(tmp_path / "A.sol", "\ufeffevent FeeUpdated(uint256 newFee);\n")
    solkin("doc", file, "--write")
    assert file.read_bytes().startswith(b"\xef\xbb\xbf/// @notice ")


def test_describe_answers_every_source():
    sources = [
        SET_FEE,
        "modifier onlyOwner { require(msg.sender == owner); _; }",
        "function broken(uint a { if",
        "",
        SET_FEE,
    ]
    sentences = describe(sources)
    assert len(sentences) == len(sources)
    assert all(sentence[0].isupper() and sentence.endswith(".") for sentence in sentences)
    assert "fee" in sentences[0].lower()
    assert "owner" in sentences[1].lower()
    assert sentences[0] == sentences[4]
    assert describe([]) == []
    with pytest.raises(TypeError):
        describe(SET_FEE)


def test_describe_draws_on_an_index_but_not_its_promises(tmp_path):
    code = """function skimSurplus(address to) external onlyOwner {
        uint256 surplus = token.balanceOf(address(this)) - reserve; token.transfer(to, surplus); }"""
    saved(tmp_path / "A.sol", f"contract A {{\n/// Lets the owner sweep whatever sits above the reserve.\n{code}\n}}")
    solkin("index", "A.sol", "--index", "idx")
    same, open_to_all = describe([code, code.replace("onlyOwner", "")], index="idx")
    assert "above the reserve" in same
    assert "owner" not in open_to_all


def test_writing_needs_no_torch():
    program = (
        f"import sys, solkin; solkin.describe([{SET_FEE!r}]); print({{'torch', 'transformers'}} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.parametrize("case", json.loads((CASES / "cases.json").read_text()), ids=lambda case: case["name"])
def test_cases_get_only_comments_and_only_once(case, tmp_path):
    folder = shutil.copytree(CASES / case["name"], tmp_path / "case")
    files = [path for path in folder.rglob("*") if path.is_file()]
    before = [file.read_bytes() for file in files]
    run = solkin("doc", *(folder / name for name in case["inputs"]), "--write", "--visibility", "all")
    after = [file.read_bytes() for file in files]
    if case["may_write_comments"]:
        assert run.status == 0, run.err
        assert all(map(only_adds, before, after))
        solkin("doc", *(folder / name for name in case["inputs"]), "--write", "--visibility", "all")
    assert [file.read_bytes() for file in files] == (after if case["may_write_comments"] else before)


def test_lines_still_wrap_after_a_long_name():
    names = ", ".join(f"`router.{'swap' * size}`" for size in (16, 2, 2, 2, 2, 2, 2, 16, 2))
    assert max(map(len, _wrapped(Entry("dev", None, (f"May call {names} and `a + b`.",)), 80))) <= 80
