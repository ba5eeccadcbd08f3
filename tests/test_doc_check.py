"""`solkin doc --check`."""

import subprocess
import sys

import pytest
from doc_support import VAULT, saved, solkin


def problems(tmp_path, body, *options, pragma="^0.8.20"):
    file = saved(tmp_path / "C.sol", f"pragma solidity {pragma};\n{body}")
    run = solkin("doc", file, "--check", "--format", "json", *options)
    found = [problem["problem"] for problem in run.json["problems"]]
    assert run.status == bool(found)
    return found


@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        ("", ["missing"]),
        ("// plain", ["missing"]),
        ("//// banner", ["missing"]),
        ("/** */", ["empty"]),
        ("/// Adds.", []),
        ("/// Adds.\n/// @param a A.\n/// @param b B.\n/// @return sum S.\n/// @custom:x y", []),
        ("/// @param a A.\n/// @param b B.\n/// @param c C.", ["unknown-param"]),
        ("/// @param a A.", ["missing-param"]),
        ("/// @param a A.\n/// @param a A.\n/// @param b\n/// @dev D.", ["duplicate-param", "empty-param"]),
        ("/// @return The sum.", ["wrong-return"]),
        ("/// @return sum S.\n/// @return More.", ["extra-return"]),
        ("/// @returns sum", ["unknown-tag"]),
        ("/// @inheritdoc IAdder", ["wrong-inheritdoc"]),
    ],
)
def test_missing_and_wrong_natspec(tmp_path, comment, expected):
    body = f"contract C {{\n{comment}\nfunction add(uint a, uint b) external returns (uint sum) {{}}\n}}"
    assert problems(tmp_path, body) == expected


def test_every_tag_is_demanded_only_on_request(tmp_path):
    body = "contract C {\n/// Adds.\nfunction add(uint a) external returns (uint) {}\n}"
    assert problems(tmp_path, body, "--require-tags") == ["missing-param", "missing-return"]


def test_old_compilers_take_any_return(tmp_path):
    body = "contract C {\n/// @return both\nfunction f() returns (uint a, uint b) {}\n}"
    assert problems(tmp_path, body, pragma="^0.4.24") == []


def test_visibility_filter(tmp_path):
    body = "function free() {}\ncontract C { function a() public {} function b() internal {} function c() private {} }"
    assert len(problems(tmp_path, body)) == 1
    assert len(problems(tmp_path, body, "--visibility", "internal,private")) == 3
    assert len(problems(tmp_path, body, "--visibility", "all")) == 4
    assert solkin("doc", tmp_path, "--check", "--visibility", "open").status == 2


def test_inherited_natspec_counts_unless_the_compiler_drops_it(tmp_path):
    base = "interface I {\n/// Pays.\nfunction pay(uint amount) external;\n}\n"
    assert problems(tmp_path, base + "contract C is I { function pay(uint256 amount) external {} }") == []
    assert problems(tmp_path, base + "contract C is I { function pay(uint value) external {} }") == ["missing"]
    assert problems(tmp_path, base + "contract C is I { function pay(bool amount) external {} }") == ["missing"]


def test_an_unread_file_never_looks_clean(tmp_path):
    saved(tmp_path / "Broken.sol", "contract B { function f() public { \n function g() public {} ")
    run = solkin("doc", tmp_path, "--check")
    assert run.status == 2
    assert "Broken.sol" in run.err
    assert "No missing" not in run.out


def test_check_loads_no_model(tmp_path):
    file = saved(tmp_path / "Vault.sol", VAULT)
    command = [sys.executable, "-X", "importtime", "-m", "solkin", "doc", "--check", file]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 1
    assert "Vault.setFee has no NatSpec" in run.stdout
    assert not [name for name in ("numpy", "ctranslate2", "tokenizers") if name in run.stderr]
