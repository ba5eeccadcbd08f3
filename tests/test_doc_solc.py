"""What `doc` writes compiles, with the real compiler, to the same code and to the NatSpec that was meant."""

import json
import re
import subprocess

import pytest
from doc_support import CASES, only_adds, saved, solkin
from hypothesis import given, settings
from hypothesis import strategies as st

from solkin.inputs.sources import Source
from solkin.solidity.definitions import read_unit
from solkin.solidity.natspec import with_gaps
from solkin.writing.authors import Answer, Sentence
from solkin.writing.checking import check
from solkin.writing.documenting import plan
from solkin.writing.hierarchy import File
from solkin.writing.survey import Survey, survey

COMPILERS = ("0.4.26", "0.6.12", "0.8.39")
EVERY_VISIBILITY = ("public", "external", "internal", "private")
DRIVER = """
const solc = require(process.argv[1]);
const compile = solc.compileStandardWrapper || solc.compile;
require("readline").createInterface({input: process.stdin}).on("line", line => console.log("=" + compile(line)));
"""
AWKWARD = """pragma solidity >=0.4.22;
contract Odd {
\tevent Moved(address indexed from, address, uint256 amount); modifier above(uint256 least) { require(least > 0); _; }
\tconstructor(uint256 seed) public {}
\t// solhint-disable-next-line
\tfunction cut(uint256 whole, uint256) public pure returns (uint256, bool exact) {
		exact = whole > 0; } function rest() internal {}
}
"""
HOSTILE = st.lists(
    st.sampled_from(
        [
            *(
                "*/",
                "/*",
                "*",
                "/",
                "\r",
                "\n",
                "\r\n",
                "\\",
                " ",
                "\t",
                "\x0b",
                "\x0c",
                "\x85",
                "\u2028",
                "\u202e",
                "\0",
            ),
            *("@", "@param x", "\n@return", "a@b.c", "SPDX-License-Identifier: GPL", "function f() {}", "}", "x" * 130),
        ]
    )
    | st.text(max_size=4),
    max_size=8,
).map("".join)


class Says:
    """An author that writes one text everywhere, past the guards."""

    def __init__(self, text):
        self.sentence = Sentence(text, None, "server")

    def answer(self, tasks):
        return [Answer(self.sentence, {slot.key: self.sentence for slot in task.slots}, []) for task in tasks]


@pytest.fixture(scope="module")
def compile_with(npm_package):
    running = {}

    def run(version, sources, outputs=("devdoc", "userdoc")):
        if version not in running:
            command = ["node", "--no-warnings", "-e", DRIVER, npm_package(f"solc@{version}")]
            running[version] = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        contents = {name: {"content": text.decode("latin-1")} for name, text in sources.items()}
        options = {"outputSelection": {"*": {"*": outputs}}}
        if version != "0.4.26":
            options["metadata"] = {"bytecodeHash": "none"}
        request = {"language": "Solidity", "sources": contents, "settings": options}
        print(json.dumps(request), file=running[version].stdin, flush=True)
        reply = json.loads(next(line for line in running[version].stdout if line.startswith("="))[1:])
        assert not [error["formattedMessage"] for error in reply.get("errors", []) if error["severity"] == "error"]
        return reply.get("contracts", {})

    yield run
    for process in running.values():
        process.communicate()


def texts(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*.sol") if file.is_file()}


def bytecodes(contracts):
    found = (contract["evm"]["bytecode"]["object"] for file in contracts.values() for contract in file.values())
    return [re.sub("a165627a7a72305820.{64}0029", "", code) for code in found]


@pytest.mark.parametrize(
    "case",
    [
        case
        for case in json.loads((CASES / "cases.json").read_text())
        if case["may_write_comments"] and case["compiles"]
    ],
    ids=lambda case: case["name"],
)
def test_cases_compile_to_the_same_code_with_a_comment_on_everything(case, compile_with):
    found = survey([CASES / case["name"] / name for name in case["inputs"]])
    planned = plan(found, EVERY_VISIBILITY, server=Says("Does a thing"))
    before = {file.source.name: file.source.data for file in found.files}
    after = before | {file.source.name: text for file, text in planned.texts.items()}
    assert not planned.errors
    assert all(decision.action != "refused" for decision in planned.decisions)
    old, new = (compile_with(case["solc"], sources, ["evm.bytecode.object", "devdoc"]) for sources in (before, after))
    assert bytecodes(old) == bytecodes(new)


@pytest.mark.parametrize("version", COMPILERS)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_compiler_sees_every_tag(version, newline, tmp_path, compile_with):
    file = saved(tmp_path / "Odd.sol", AWKWARD.replace("\n", newline))
    (text,) = plan(survey(file), EVERY_VISIBILITY, server=Says("Does a thing")).texts.values()
    contract = compile_with(version, {"Odd.sol": text})["Odd.sol"]["Odd"]
    method = contract["devdoc"]["methods"]["cut(uint256,uint256)"]
    assert contract["userdoc"]["methods"]["cut(uint256,uint256)"]["notice"].strip() == "Does a thing."
    assert method["params"]["whole"].strip() == "Does a thing."
    assert "exact" in json.dumps(method)


@settings(max_examples=40)
@given(text=HOSTILE, newline=st.sampled_from(["\n", "\r\n"]), pragma=st.sampled_from([">=0.4.22", ">=0.6.12"]))
def test_hostile_text_stays_inside_its_comment(text, newline, pragma, compile_with):
    old = AWKWARD.replace("\n", newline).replace(">=0.4.22", pragma).encode()
    found = Survey([File(Source("Odd.sol", old), read_unit(old), [])])
    planned = plan(found, EVERY_VISIBILITY, server=Says(text))
    (new,) = planned.texts.values()
    assert only_adds(old, new)
    assert not check(Survey([File(Source("Odd.sol", new), read_unit(new), [])]), EVERY_VISIBILITY, require_tags=True)
    for version in COMPILERS[pragma != ">=0.4.22" :]:
        assert "Odd" in compile_with(version, {"Odd.sol": new})["Odd.sol"]


def test_inherited_natspec_reaches_the_compilers_output(tmp_path, compile_with):
    file = saved(
        tmp_path / "A.sol",
        """pragma solidity >=0.6.12;
        interface I { /** @notice From the base. */ function a(uint x) external; /** @notice From the base. */
            function b(uint x) external; function c() external returns (uint one); }
        contract C is I {
            function a(uint x) external override {}
            function b(uint renamed) external override {}
            function c() external override returns (uint other) {}
        }""",
    )
    (text,) = plan(survey(file), EVERY_VISIBILITY, server=Says("Does a thing")).texts.values()
    for version in COMPILERS[1:]:
        methods = compile_with(version, {"A.sol": text})["A.sol"]["C"]["userdoc"]["methods"]
        assert [methods[name]["notice"].strip() for name in ("a(uint256)", "b(uint256)")] == ["From the base."] * 2


@pytest.mark.parametrize(
    ("version", "package", "root", "entry"),
    [
        ("0.4.26", "openzeppelin-solidity@1.12.0", "contracts", "token/ERC20/MintableToken.sol"),
        ("0.6.12", "@openzeppelin/contracts@3.4.2", ".", "token/ERC20/ERC20Capped.sol"),
        ("0.8.39", "@openzeppelin/contracts@5.0.2", ".", "token/ERC20/extensions/ERC20Pausable.sol"),
    ],
)
def test_a_real_library_without_its_comments(version, package, root, entry, tmp_path, npm_package, compile_with):
    home = npm_package(package) / root
    for file in survey(home / entry).files:
        target = tmp_path / file.source.path.resolve().relative_to(home.resolve())
        saved(target, re.sub(r"/\*\*.*?\*/", "", file.source.data.decode(), flags=re.DOTALL))
    before = texts(tmp_path)
    run = solkin("doc", tmp_path, "--write", "--visibility", "all", "--format", "json")
    after = texts(tmp_path)
    assert run.status == 0
    actions = [definition["action"] for definition in run.json["definitions"]]
    assert actions.count("written") > actions.count("refused")
    assert sum(bool(item.doc) for text in after.values() for item, _ in with_gaps(read_unit(text))) >= actions.count(
        "written"
    )
    old, new = (compile_with(version, sources, ["evm.bytecode.object", "devdoc"]) for sources in (before, after))
    assert bytecodes(old) == bytecodes(new)
    assert solkin("doc", tmp_path, "--visibility", "all").out == ""
    problems = solkin("doc", tmp_path, "--check", "--visibility", "all", "--require-tags", "--format", "json").json[
        "problems"
    ]
    assert len(problems) == actions.count("refused")
