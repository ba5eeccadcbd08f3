import pytest

from solkin.analysis.changes import compare
from solkin.solidity.definitions import read_unit
from solkin.solidity.facts import Facts, facts_of

ORIGINAL = """function settle(address payer, address payee, uint256 sum) internal whenOpen {
    require(owed[payer] >= sum, "short");
    if (payee == address(0)) { revert NoPayee(); }
    _accrue(payer);
    owed[payer] -= (sum + 2) * rate;
    emit Settled(payer, payee);
    assembly {
        let ok := call(gas(), payee, sum, 0, 0, 0, 0)
        if iszero(ok) { mstore(0, 0x01) revert(0, 4) }
        sstore(7, add(sload(7), 1))
    }
}"""


def code(text):
    return read_unit(text.encode()).definitions[0].code


def changes(old, new):
    assert old in ORIGINAL
    stored = Facts("function", "settle", facts_of(code(ORIGINAL)))
    found = compare(stored, code(ORIGINAL.replace(old, new)))
    assert found == compare(code(ORIGINAL), code(ORIGINAL.replace(old, new)))
    return found


@pytest.mark.parametrize(
    ("old", "new", "kind", "line", "words"),
    [
        ('require(owed[payer] >= sum, "short");', "", "check-removed", 2, "`owed`, `payer`, `sum`"),
        ("if (payee == address(0)) { revert NoPayee(); }", "", "check-removed", 3, "`payee`"),
        ("revert NoPayee();", "", "check-removed", 3, "revert"),
        ("if iszero(ok) { mstore(0, 0x01) revert(0, 4) }", "", "check-removed", 9, "`ok`"),
        (">= sum", "> sum", "check-changed", 1, "`>=` became `>`"),
        ("require(owed", "if (payer != boss) require(owed", "check-changed", 1, "only under `if (payer != boss)`"),
        (" whenOpen", "", "modifier-removed", 0, "`whenOpen`"),
        ("whenOpen", "whenShut", "modifier-removed", 0, "`whenOpen`"),
        ("_accrue(payer);", "", "call-removed", 4, "`_accrue`"),
        ("internal", "public", "visibility-changed", 0, "`internal` became `public`"),
        ("sum + 2", "sum + 3", "constant-changed", 4, "`2` became `3`"),
        ("(sum + 2) * rate", "sum + 2 * rate", "statement-changed", 4, "other brackets"),
        ("_accrue(payer);", "_accrue(payer); boss = payer;", "statement-added", 3, "`boss = payer`"),
        ("_accrue(payer);", "_accrue(payer); _skim(sum);", "call-added", 3, "`_skim(sum)`"),
        ("Settled(payer, payee)", "Settled(payee, payer)", "statement-changed", 5, "moved"),
        ("emit Settled(payer, payee);", "", "event-removed", 6, "`Settled`"),
        ("add(sload", "sub(sload", "call-changed", 9, "`add` became `sub`"),
    ],
)
def test_one_edit_is_named_first_with_its_line(old, new, kind, line, words):
    first = changes(old, new)[0]
    assert (first.kind, first.line) == (kind, line)
    assert words in first.summary


def test_a_removed_check_is_one_change_with_its_revert():
    assert len(changes("if iszero(ok) { mstore(0, 0x01) revert(0, 4) }", "")) == 1


def test_reordering():
    first, second = "_accrue(payer);", "owed[payer] -= (sum + 2) * rate;"
    assert [c.kind for c in changes(f"{first}\n    {second}", f"{second} {first}")] == ["order-changed"]


def test_renames_messages_and_layout_are_hidden():
    edited = ORIGINAL.replace("payer", "from").replace('"short"', '"Too little"').replace("\n", " /* - */ ")
    assert compare(code(ORIGINAL), code(edited)) == ()
    (change,) = compare(code(ORIGINAL), code(edited.replace("_accrue(from);", "")))
    assert change.kind == "call-removed"


def test_removals_come_before_additions():
    edited = ORIGINAL.replace("{\n", "{ boss = payer;\n", 1).replace("_accrue(payer);", "").replace(" whenOpen", "")
    assert [c.kind for c in compare(code(ORIGINAL), code(edited))] == [
        "modifier-removed",
        "call-removed",
        "statement-added",
    ]
