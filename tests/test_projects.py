import json
import os

import pytest
from scanning import write

import solkin


def contract(name, *imports):
    return "".join(f'import "{path}";\n' for path in imports) + f"contract {name} {{}}\n"


def scanned(*paths, **options):
    return sorted(file.file for file in solkin.scan(paths or ".", **options).files)


@pytest.fixture
def foundry(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write(
        tmp_path,
        {
            "foundry.toml": '[profile.default]\nout = "built"\nremappings = ["@kit/=lib/kit/contracts/"]\n',
            "remappings.txt": "src/old/:@kit/=lib/kit-v1/\r\n",
            ".gitignore": "scratch/\n*.tmp.sol\n",
            "src/Vault.sol": contract("Vault", "@kit/Lock.sol", "gears/Gear.sol", "./lib/Sum.sol"),
            "src/old/Relic.sol": contract("Relic", "@kit/Lock.sol"),
            "src/lib/Sum.sol": contract("Sum"),
            "src/cache/Shelf.sol": contract("Shelf"),
            "src/Draft.tmp.sol": contract("Draft"),
            "src/MockVault.sol": contract("MockVault"),
            "scratch/Idea.sol": contract("Idea"),
            "test/Vault.t.sol": contract("VaultTest", "forge-std/Test.sol"),
            "script/Deploy.s.sol": contract("Deploy"),
            "built/Flat.sol": contract("Flat"),
            "lib/kit/contracts/Lock.sol": contract("Lock", "./Key.sol"),
            "lib/kit/contracts/Key.sol": contract("Key", "./Lock.sol"),
            "lib/kit/contracts/Unused.sol": contract("Unused"),
            "lib/kit-v1/Lock.sol": contract("OldLock"),
            "lib/gears/src/Gear.sol": contract("Gear", "@cog/Cog.sol"),
            "lib/gears/remappings.txt": "@cog/=lib/cog/\n",
            "lib/gears/lib/cog/Cog.sol": contract("Cog"),
        },
    )


OWN = ["src/Vault.sol", "src/cache/Shelf.sol", "src/lib/Sum.sol", "src/old/Relic.sol"]
IMPORTED = [
    "lib/gears/lib/cog/Cog.sol",
    "lib/gears/src/Gear.sol",
    "lib/kit-v1/Lock.sol",
    "lib/kit/contracts/Key.sol",
    "lib/kit/contracts/Lock.sol",
]


def test_a_foundry_project_is_its_sources_and_what_they_import(foundry):
    report = solkin.scan(".")
    assert sorted(file.file for file in report.files if not file.dependency) == OWN
    assert sorted(file.file for file in report.files if file.dependency) == IMPORTED
    assert (report.left_out.tests, report.left_out.ignored) == (3, 2)
    assert report.complete


def test_include_and_exclude(foundry):
    assert "script/Deploy.s.sol" in scanned(include=["script/"])
    assert "lib/kit/contracts/Unused.sol" in scanned(include=["lib/kit/"])
    assert scanned(exclude=["lib/", "old/"]) == ["src/Vault.sol", "src/cache/Shelf.sol"]
    assert "src/cache/Shelf.sol" not in scanned("src", exclude=["src/cache"])


@pytest.mark.parametrize(
    ("named", "expected"),
    [
        ("src/MockVault.sol", "src/MockVault.sol"),
        ("script", "script/Deploy.s.sol"),
        ("scratch", "scratch/Idea.sol"),
        ("lib/kit-v1", "lib/kit-v1/Lock.sol"),
    ],
)
def test_a_path_named_outright_always_counts(foundry, named, expected):
    (foundry / ".git").mkdir()
    assert scanned(named) == [expected]


def test_a_missing_import_in_a_project_is_an_error_with_the_remedy(foundry):
    (error,) = solkin.scan("test").errors
    assert "forge-std/Test.sol (test/Vault.t.sol:1)" in error
    assert "forge install" in error


def test_a_missing_import_counts_even_if_a_local_contract_has_its_name(foundry):
    write(foundry, {"src/Token.sol": 'import {Token as Base} from "gone/Token.sol";\ncontract Token is Base {}'})
    assert "gone/Token.sol" in solkin.scan(".").errors[0]


def test_a_missing_import_of_a_loose_file_is_a_note(tmp_path):
    report = solkin.scan(write(tmp_path, {"A.sol": contract("A", "./Gone.sol")}))
    assert report.complete
    assert "./Gone.sol" in report.notes[0]


def test_a_hardhat_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "hardhat.config.ts": "throw new Error('never run')",
        "contracts/Shop.sol": contract("Shop", "@kit/core/Till.sol", "contracts/mocks/Dummy.sol"),
        "contracts/mocks/Dummy.sol": contract("Dummy"),
        "artifacts/build-info/a.json": '{"input": {"sources": {"Stale.sol": {"content": "contract Stale {}"}}}}',
        "node_modules/.pnpm/core/node_modules/@kit/core/Till.sol": contract("Till", "coins/Coin.sol"),
        "node_modules/.pnpm/core/node_modules/coins/Coin.sol": contract("Coin"),
        "node_modules/other/Other.sol": contract("Other"),
    }
    write(tmp_path, files)
    (tmp_path / "node_modules/@kit").symlink_to(tmp_path / "node_modules/.pnpm/core/node_modules/@kit")
    report = solkin.scan(".")
    assert sorted(d.name for d in report.definitions) == ["Coin", "Dummy", "Shop", "Till"]
    assert report.complete

    write(tmp_path, {"contracts/Lost.sol": contract("Lost", "@kit/gone/Gone.sol")})
    assert "npm install" in solkin.scan(".").errors[0]


def test_imports_lead_only_to_solidity_files_and_never_out_of_a_json_form(tmp_path):
    secret = write(tmp_path, {"notes.txt": contract("Notes"), "Secret.sol": contract("Secret")}) / "Secret.sol"
    bundle = (
        '{"sources": {"../Secret.sol": {"urls": ["Secret.sol"]}, "B.sol": {"content": "import \'../Secret.sol\';"}}}'
    )
    write(tmp_path, {"in/A.sol": contract("A", "../notes.txt", secret.as_posix()), "in/b.json": bundle})
    report = solkin.scan([tmp_path / "in/A.sol", tmp_path / "in/b.json"])
    assert [d.name for d in report.definitions] == ["A"]
    assert [file.status for file in report.files] == ["read", "skipped", "read"]


def test_links_and_pipes_neither_loop_nor_hang(tmp_path):
    write(tmp_path, {"a/A.sol": contract("A")})
    (tmp_path / "a/loop").symlink_to(tmp_path)
    (tmp_path / "a/Twin.sol").symlink_to(tmp_path / "a/A.sol")
    (tmp_path / "a/Broken.sol").symlink_to(tmp_path / "nowhere")
    os.mkfifo(tmp_path / "a/Pipe.sol")
    assert [file.status for file in solkin.scan(tmp_path).files] == ["read", "skipped", "skipped"]


def test_nothing_to_scan_is_never_clean(tmp_path):
    report = solkin.scan(write(tmp_path, {"test/A.sol": contract("A")}))
    assert not report.complete
    assert "--include" in report.errors[0]
    assert not solkin.scan(tmp_path / "absent").complete


def test_a_packages_build_output_is_read_only_when_it_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    copy = json.dumps({"language": "Solidity", "sources": {"Old.sol": {"content": contract("Old")}}})
    files = {"package.json": "{}", "contracts/New.sol": contract("New"), "deployments/main/solcInputs/1.json": copy}
    write(tmp_path, {f"package/{name}": text for name, text in files.items()})
    assert scanned(".") == scanned("package") == ["package/contracts/New.sol"]
    assert scanned("package/deployments") == ["Old.sol"]


def test_vyper_without_a_pragma_is_named(tmp_path):
    text = "contract Pool():\r\n    def owner() -> address: constant\r\n\r\n@public\r\ndef go():\r\n    pass\r\n"
    (file,) = solkin.scan(write(tmp_path, {"Old.sol": text})).files
    assert (file.status, file.message) == ("skipped", "Vyper source, not Solidity")
