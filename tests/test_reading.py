import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scanning import scan_text, write

import solkin
from solkin.solidity import parser
from solkin.solidity.definitions import read_unit
from solkin.solidity.tokens import one_line, token_offsets, tokenize

CONTRACT = """contract Jar {
    /// @notice How full it is, in the smallest unit that anyone has thought of so far.
    uint256 public level;
    function fill(uint256 amount) external { level += amount; }
}
"""
PIECES = [
    *("contract A {", "function f(uint a) public", "modifier m", "assembly {", "{", "}", "(", ")", ";", ",", "."),
    *("if (a)", "else", "let x :=", "require(a, ", "a + b[1]", "for {", "unchecked", "struct S {", "do", "try", "\\"),
    *("/*", "*/", "//", "///", '"', "'", "\n", "\r", " ", "é", "@", "#", "0x", "1e", "import", "pragma solidity"),
]
SOUP = st.lists(st.sampled_from(PIECES), max_size=40).map(lambda pieces: " ".join(pieces).encode())


def outline(text):
    return [(d.kind, d.contract, d.name, d.line, d.doc is not None) for d in read_unit(text).walk()]


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_line_endings_change_nothing(ending):
    assert outline(CONTRACT.replace("\n", ending).encode()) == outline(CONTRACT.encode())


def test_a_lone_carriage_return_ends_a_comment_as_it_does_for_the_compiler():
    (function,) = read_unit(b"function f() { // harmless\r steal(); \n }").definitions
    assert "steal" in function.code.tokens


@pytest.mark.parametrize(
    ("snippet", "expected"),
    [
        ("function f() external onlyOwner {}", [("function", "f")]),
        ("pragma solidity ^0.8.0;\nmodifier m() { _; }\nconstructor() {}", [("modifier", "m"), ("constructor", None)]),
        (
            "\ufeffuint256 public total;\nreceive() external payable {}",
            [("state_variable", "total"), ("receive", None)],
        ),
    ],
)
def test_bare_snippets(tmp_path, snippet, expected):
    report = scan_text(tmp_path, snippet)
    assert [(d.kind, d.name) for d in report.definitions] == expected
    assert {d.contract for d in report.definitions} == {None}
    assert report.complete


@pytest.mark.parametrize(
    "member",
    [
        'string s = unicode"a\\n";',
        "function g() public { x = +1; }",
        "modifier m { _ }",
        "bool public immutable;",
        "uint transient;",
        "function g(uint override) public {}",
    ],
)
def test_valid_code_that_the_grammar_stumbles_on_is_read_whole(tmp_path, member):
    report = scan_text(tmp_path, f"pragma solidity 0.8.x;\ncontract A {{ {member} function last() public {{}} }}\0")
    assert report.complete
    assert len(report.definitions) == 3


@pytest.mark.parametrize(
    "text",
    [
        "contract A { function f() public { if (a) { } function g() public {} }",
        "contract A { function f() public { if (a) { } function g() public {} } }",
        "contract A { function f() public {} } function g() public {} }",
        "contract A {} /* contract B {}",
        "contract A {} contract B { uint x",
    ],
)
def test_errors_that_may_lose_definitions_are_reported(tmp_path, text):
    report = scan_text(tmp_path, text)
    assert report.files[0].status in ("partial", "skipped")
    assert "line 1" in report.files[0].message
    assert not report.complete


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (CONTRACT.encode("utf-16"), "UTF-16"),
        (b"<!DOCTYPE html><pre>contract A {}</pre>", "web page"),
        (b"\x7fELF\x02\x01\x00\x00", "binary"),
        (b"# @version 0.3.10\nn: uint256", "Vyper"),
        (b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        (b'{"sources": {"A.sol": ', "not valid JSON"),
        (b'{"abi": []}', "holds no Solidity"),
        (b'{"a":' * 100_000, "not valid JSON"),
        (b"Dear reader, this is a letter.", "no definition could be read"),
        (b" " * (parser.MAX_SOURCE_BYTES + 1), "limit of 5 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_cause_and_the_rest_is_scanned(tmp_path, data, cause):
    report = solkin.scan(write(tmp_path, {"Bad.sol": data, "Good.sol": CONTRACT}))
    bad, good = report.files
    assert (bad.status, good.status) == ("skipped", "read")
    assert cause in bad.message
    assert [d.name for d in report.definitions] == ["Jar", "level", "fill"]


def test_a_slow_parse_is_refused_and_spoils_no_later_file(tmp_path, monkeypatch):
    monkeypatch.setattr(parser, "MAX_PARSE_SECONDS", 0.2)
    report = solkin.scan(write(tmp_path, {"A.sol": "/* " * 200_000, "B.sol": CONTRACT}), jobs=1)
    assert "limit of 0.2 s" in report.files[0].message
    assert [d.name for d in report.definitions] == ["Jar", "level", "fill"]


def test_deep_expressions_and_blocks_do_not_overflow(tmp_path):
    body = "x = " + " + ".join(["a"] * 10_000) + ";" + "if (a) {" * 2_000 + "}" * 2_000
    (function,) = read_unit(f"function f() {{ {body} }}".encode()).definitions
    assert len(function.code.statements) == 2_002
    assert scan_text(tmp_path, f"function f() {{ {body} }}").complete


def test_a_contract_met_before_gives_the_same_definitions_elsewhere():
    first = outline(f"\n{CONTRACT}".encode())
    text = f"// moved\n\n\n{CONTRACT}contract After {{ uint x; }}".encode()
    assert outline(text)[:3] == [(kind, home, name, line + 2, doc) for kind, home, name, line, doc in first]
    assert outline(text)[3:] == [("contract", None, "After", 9, False), ("state_variable", "After", "x", 9, False)]
    level = read_unit(text).definitions[0].members[0]
    assert text[level.start : level.end] == b"uint256 public level;"
    assert text[slice(*level.doc)].startswith(b"/// @notice How full")


def test_a_contract_met_before_is_not_trusted_inside_a_comment():
    known = f"\ncontract Jar {{ // {'long enough ' * 9} */ contract Hidden {{ uint a;\n uint b; }}\n"
    outline(known.encode())
    assert [name for _, _, name, *_ in outline(f"/*{known}// */".encode())] == ["Hidden", "a", "b"]


def test_hardhat_3_build_info(tmp_path):
    sources = {"project/contracts/Jar.sol": {"content": CONTRACT}}
    write(tmp_path, {"b.json": json.dumps({"_format": "hh3-sol-build-info-1", "input": {"sources": sources}})})
    assert [file.file for file in solkin.scan(tmp_path / "b.json").files] == ["contracts/Jar.sol"]


def test_namesakes_in_two_json_forms_are_both_scanned(tmp_path):
    def reply(text):
        return json.dumps({"result": [{"SourceCode": text, "ContractName": "Jar"}]})

    report = solkin.scan(write(tmp_path, {"a.json": reply(CONTRACT), "b.json": reply("contract Other {}")}))
    assert [d.name for d in report.definitions if d.kind == "contract"] == ["Jar", "Other"]
    assert len({file.file for file in report.files}) == 2


def test_operators_are_whole_tokens():
    assert tokenize(b"a - -b /* c */ >>= 1e-3") == ["a", "-", "-", "b", ">>=", "1e-3"]
    assert one_line(b'f( "a  // b" , // c\n d)') == 'f( "a  // b" , d)'


@given(SOUP)
def test_tokens_stand_at_their_offsets(text):
    pairs = zip(token_offsets(text), tokenize(text), strict=True)
    assert all(text.startswith(token.encode("latin-1"), offset) for offset, token in pairs)


@given(SOUP)
def test_statements_hold_every_word_of_any_definition(soup):
    for definition in read_unit(b"contract A { function f() public { " + soup + b" } }").walk():
        code = definition.code
        assert len(code.words) == len(code.tokens)
        assert [word for statement in code.statements for word in statement.words] == code.content
