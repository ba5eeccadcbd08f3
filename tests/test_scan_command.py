import json
import os
import shutil
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest
from scanning import kinds, origin_of, replaced, run, write

import solkin
from solkin import parallel
from solkin.report.scan_json import scan_json

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
USER = "contract A { function f(bytes32 h, bytes memory s) public { ECDSA.recover(h, s); } }"


@pytest.fixture(scope="module")
def oz(npm_package):
    return npm_package("@openzeppelin/contracts@4.7.0")


@pytest.fixture
def ecdsa(oz):
    return (oz / "utils/cryptography/ECDSA.sol").read_text()


def test_exit_statuses(tmp_path, ecdsa):
    write(tmp_path, {"Idle.sol": ecdsa, "Used.sol": ecdsa + USER, "Bad.sol": "<html>"})
    assert run("scan", "Idle.sol", cwd=tmp_path).returncode == 0
    assert run("scan", "Idle.sol", "--fail-on-unused", cwd=tmp_path).returncode == 1
    assert run("scan", "Used.sol", "--fail-on", "critical", cwd=tmp_path).returncode == 0
    assert run("scan", "-", input=ecdsa + USER).returncode == 1
    assert run("scan", "Used.sol", "--format", "xml", cwd=tmp_path).returncode == 2

    mixed = run("scan", ".", cwd=tmp_path)
    assert mixed.returncode == 2
    assert mixed.stdout.startswith("Known bugs: 1")
    assert "error: Bad.sol: skipped: a saved web page" in mixed.stderr


def test_json_has_the_fields_of_the_typed_report(tmp_path, oz):
    report = solkin.scan([oz / "utils/cryptography", EXAMPLES], against=EXAMPLES / "upstream")
    assert json.loads(scan_json(report)) == json.loads(json.dumps(asdict(report) | {"complete": True}))

    done = run("scan", EXAMPLES, "--format", "json", "-o", tmp_path / "report.json")
    assert (done.returncode, done.stdout) == (0, "")
    assert json.loads((tmp_path / "report.json").read_text())["schema"] == 1


def test_processes_give_the_same_report_however_they_start(oz, monkeypatch):
    alone = scan_json(solkin.scan(oz, jobs=1))
    assert scan_json(solkin.scan(oz, jobs=2)) == alone
    monkeypatch.setattr(parallel, "_START_METHOD", "spawn")
    assert scan_json(solkin.scan(oz, jobs=2)) == alone


def test_a_clean_project_fits_a_screen(tmp_path, npm_package):
    shutil.copytree(
        npm_package("@openzeppelin/contracts@5.7.0"), tmp_path / "lib/oz", ignore=shutil.ignore_patterns("build")
    )
    token = 'import "oz/token/ERC20/extensions/ERC20Permit.sol";\ncontract Coin is ERC20Permit { uint public cap; }'
    write(tmp_path, {"foundry.toml": "", "src/Coin.sol": token, "test/Coin.t.sol": "contract T {}"})
    done = run("scan", ".", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert len(done.stdout.splitlines()) <= 24
    assert "@openzeppelin/contracts 5.7.0" in done.stdout
    assert "1 test, script or mock file" in done.stdout


def test_scanned_text_cannot_act_on_the_terminal(tmp_path):
    fork = (EXAMPLES / "fork/Kitty.sol").read_text()
    hostile = replaced(fork, "dailyLimit = cap;", 'dailyLimit = cap; note("\x1b[2J\u202e\x9b");')
    reply = json.dumps({"result": "\x1b]0;title\x07"})
    write(tmp_path, {"K\x1b[31m\n.sol": 'import "\x1b[1m.sol";' + hostile, "reply.sol": reply})
    done = run("scan", tmp_path, "--against", EXAMPLES / "upstream")
    assert "\\x1b[2J\\u202e\\x9b" in done.stdout
    assert not set(done.stdout + done.stderr) & set("\x1b\x07\u202e\x9b")


def test_the_readme_shows_real_output():
    done = run("scan", "examples", "--against", "examples/upstream", cwd=ROOT)
    assert done.returncode == 0
    assert done.stdout.strip() in (ROOT / "README.md").read_text()


def test_a_fork_against_its_upstream():
    report = solkin.scan(EXAMPLES / "fork", against=EXAMPLES / "upstream")
    assert origin_of(report, "pay").match == "renamed"
    assert kinds(origin_of(report, "setLimit")) == ["modifier-removed"]
    assert kinds(origin_of(report, "draw")) == ["check-removed", "order-changed"]
    assert '-     require(amount <= dailyLimit, "over the limit");' in origin_of(report, "draw").diff


def test_an_added_library_outlives_its_folder_and_the_cache(tmp_path):
    shutil.copytree(EXAMPLES / "upstream", tmp_path / "tab")
    assert run("libraries", "add", tmp_path / "tab", "--version", "1.0").returncode == 0
    assert run("libraries", "add", tmp_path / "tab", "--version", "1.1").returncode == 0
    shutil.rmtree(tmp_path / "tab")
    shutil.rmtree(Path(os.environ["SOLKIN_HOME"]) / "cache")
    origin = origin_of(solkin.scan(EXAMPLES / "fork"), "Kitty")
    assert (origin.package, origin.versions, origin.name) == ("tab", ("1.0", "1.1"), "Tab")
    assert "added" in run("libraries", "list").stdout.splitlines()[-1]

    assert run("libraries", "remove", "tab").returncode == 0
    assert origin_of(solkin.scan(EXAMPLES / "fork"), "Kitty") is None


def test_a_library_stored_in_format_1_opens():
    stored = {"format": 1, "name": "tab", "releases": {"1.0": {"Tab.sol": (EXAMPLES / "upstream/Tab.sol").read_text()}}}
    write(Path(os.environ["SOLKIN_HOME"]), {"data/libraries/any.json": json.dumps(stored)})
    assert origin_of(solkin.scan(EXAMPLES / "upstream"), "Tab").match == "exact"


def test_fetching_adds_a_diff_and_changes_nothing_else(tmp_path, npm_package):
    pair = (npm_package("@uniswap/v2-core@1.0.1") / "contracts/UniswapV2Pair.sol").read_text()
    check = "require(msg.sender == factory, 'UniswapV2: FORBIDDEN');"
    write(tmp_path, {"Pair.sol": replaced(pair, check, "")})
    before = origin_of(solkin.scan(tmp_path), "initialize")
    assert run("libraries", "fetch", "@uniswap/v2-core").returncode == 0
    after = origin_of(solkin.scan(tmp_path), "initialize")
    assert before.diff is None
    assert f"-     {check}" in after.diff
    assert after.changes == before.changes
    assert run("libraries", "fetch", "--", "--registry=x").returncode == 2


def test_the_wheel_scans_outside_the_checkout_without_torch(tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, ROOT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    assert wheel.stat().st_size < 100_000_000
    subprocess.run([*pip, "install", "--no-deps", "--target", tmp_path / "site", wheel], check=True)
    program = (
        "import sys; sys.modules['torch'] = None; import solkin; "
        f"print(solkin.__file__, solkin.scan({str(EXAMPLES)!r}).complete, solkin.embed(['function f() {{}}']).ndim)"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    output = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=environment, text=True)
    assert output.split() == [str(tmp_path / "site/solkin/__init__.py"), "True", "2"]


def test_a_closed_pipe_ends_the_run_quietly():
    command = [sys.executable, "-m", "solkin", "scan", EXAMPLES]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_help_imports_nothing_heavy():
    profile = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "solkin", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in profile.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "tree_sitter", "sklearn", "torch", "ctranslate2", "onnxruntime"}
