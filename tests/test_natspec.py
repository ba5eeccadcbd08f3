"""Signatures, comments, and what is learned from them."""

import pytest

from solkin.inputs.sources import Source
from solkin.solidity.definitions import read_unit
from solkin.solidity.signatures import signature
from solkin.writing.comments import read_comment
from solkin.writing.describing import code_in
from solkin.writing.examples import examples_in
from solkin.writing.slots import slots


def test_signature_reads_awkward_parameters():
    header = signature(
        code_in(
            """function f(mapping(uint a => bool b) storage m, function(uint) external returns (bool) g,
            address payable, L.S calldata, uint[2][] memory xs)
            internal view virtual override(A, B) guarded(1, x) returns (uint, bool ok) {}"""
        )
    )
    assert [parameter.name for parameter in header.parameters] == ["m", "g", None, None, "xs"]
    assert header.parameters[-1].type == "uint256[2][]"
    assert header.returns == (("uint256", None), ("bool", "ok"))
    assert (header.visibility, header.mutability, header.modifiers) == ("internal", "view", ("guarded",))
    assert header.overrides


def test_unnamed_returns_take_the_names_of_what_is_returned():
    code = code_in("function f(uint id) public returns (uint, uint, uint) { return (pools[id].rate, total, a + b); }")
    assert [(slot.key, slot.name) for slot in slots(code)] == [
        ("id", "id"),
        ("return", "rate"),
        ("return 2", "total"),
        ("return 3", None),
    ]


@pytest.mark.parametrize(
    ("comment", "summary"),
    [
        ("/// @dev Less fit. \n/// @notice Opens the gate. It creaks.", "Opens the gate"),
        (
            "/**\r\n * Opens the gate for\r\n * Anyone, e.g. a guest. More\r\n */",
            "Opens the gate for Anyone, e.g. a guest",
        ),
        ("// Opens the gate\n// Another thought", "Opens the gate"),
        ("/** @dev See {IGate-open}. */", None),
        ("/// @inheritdoc IGate", None),
        ("// solhint-disable-next-line no-empty-blocks", None),
        ("// ======== GATES ========", None),
        ("// uint256 old = gate + 1;", None),
    ],
)
def test_summary_is_the_first_sentence_of_prose(comment, summary):
    found = read_comment(comment.encode(), code_in("function open() public {}"))
    assert (found and found.summary) == summary


def test_details_are_kept_for_slots_that_exist():
    code = code_in("function cut(uint whole) public returns (uint part, bool) {}")
    text = b"/// Cuts it up\n/// @param whole - The lot.\n/// @param x Old\n/// @return part A bit\n/// @return Done"
    assert read_comment(text, code).details == {"whole": "The lot", "return part": "A bit", "return 2": "Done"}


def test_a_plain_comment_counts_only_directly_above_its_definition():
    data = b"""contract C {
        uint x; // about the variable
        function a() public {}
        // a heading for several

        function b() public {}
        // does the third thing
        function c() public {}
    }"""
    found = examples_in(Source("C.sol", data), read_unit(data))
    assert [(example.code.name, example.comment.summary) for example in found] == [("c", "does the third thing")]
