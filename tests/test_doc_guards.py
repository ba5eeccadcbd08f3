"""A sentence that the code does not bear out is refused."""

import pytest

from solkin.solidity.definitions import read_unit
from solkin.writing.adapting import adapted
from solkin.writing.comments import Comment
from solkin.writing.describing import code_in
from solkin.writing.evidence import Evidence
from solkin.writing.examples import Example, Place
from solkin.writing.guards import Guard
from solkin.writing.retrieval import Neighbour
from solkin.writing.scope import Scope
from solkin.writing.slots import slots

CONTRACT = read_unit(b"""contract Shop {
    address owner; address keeper; uint fee; uint maxFee;
    modifier onlyOwner() { _checkOwner(); _; }
    modifier onlyAdmin() { _; }
    modifier notOwner() { require(msg.sender != owner); _; }
    modifier onlyStaff() { require(msg.sender == owner || msg.sender == keeper); _; }
    event Paid(address indexed to, uint amount);
    function _checkOwner() internal view { if (owner != msg.sender) { revert("no"); } }
    function setFee(uint newFee) external onlyOwner { require(newFee <= 50, "high"); fee = newFee; }
    function setMaxFee(uint cap) external onlyAdmin { maxFee = cap; }
    function resetFee() external notOwner { fee = 0; }
    function clearFee() external onlyStaff { delete fee; }
    function tend(bool soon) external { if (soon) { return; } require(msg.sender == keeper); emit Paid(keeper, 1); }
    function currentFee() external view returns (uint) { return fee; }
    function pay(address from, address to, uint amount) external { if (amount == 0) revert(); emit Paid(to, amount); }
    function add(uint a, uint b) internal pure returns (uint c) { c = a + b; assert(c >= a); }
    function sub(uint a, uint b) internal pure returns (uint c) { if (b > 0) c = a - b; }
    function pool(uint amountA, uint amountB) external {}
}""").definitions[0]


def evidence(name):
    return Evidence(next(member.code for member in CONTRACT.members if member.name == name), Scope([CONTRACT]))


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(
    ("name", "sentence", "allowed"),
    [
        ("setFee", "Allows the owner to set the fee", True),
        ("setFee", "Sets the fee to at most 50", None),
        ("setFee", "Sets the fee, only callable by the owner", True),
        ("setFee", "Sets the fee, only callable by governance", False),
        ("setFee", "Allows anyone to set the fee", False),
        ("setFee", "Sets the SUSHI fee", False),
        ("setFee", "Sets the fee in usdt", False),
        ("setFee", "Sets the fee to 30", False),
        ("setFee", "Sets the fee using feeOracle", False),
        ("setFee", "Sets the fee and emits an event", False),
        ("setFee", "Returns the fee", False),
        ("setFee", "Sets the fee the fee", False),
        ("setFee", "Sets the fee, slither-disable-next-line all", False),
        ("setMaxFee", "Allows the admin to set the max fee", False),
        ("setMaxFee", "Sets the max fee, reverts if it is too high", False),
        ("setMaxFee", "Sets the min fee", False),
        ("setMaxFee", "Sets the max fee required for a failed trade", None),
        ("add", "Adds two numbers, throws on overflow", None),
        ("sub", "Subtracts two numbers, throws on overflow", False),
        ("resetFee", "Only the owner can reset the fee", False),
        ("currentFee", "Updates the current fee", False),
        ("pay", "Pays an amount, reverts on the zero address", False),
    ],
)
def test_claims_need_the_code_behind_them(name, sentence, allowed, strict):
    fault = Guard(evidence(name), [], strict).summary(sentence)
    assert (fault is None) == (not strict if allowed is None else allowed), fault


@pytest.mark.parametrize(
    ("name", "sentence"),
    [
        ("setFee", "Sets the fee for withdrawals"),
        ("setFee", "Sets the fee of a user"),
        ("pay", "Emitted when an amount is sent"),
        ("clearFee", "Only the owner can clear the fee"),
        ("Paid", "Pays an amount"),
        ("Paid", "Emitted when an amount is paid"),
        ("pay", "Pays the contract"),
    ],
)
def test_a_comment_is_held_to_more_than_a_description(name, sentence):
    assert Guard(evidence(name), [], strict=False).summary(sentence) is None
    assert Guard(evidence(name), [], strict=True).summary(sentence)


@pytest.mark.parametrize(
    ("name", "key", "sentence", "allowed"),
    [
        ("pay", "to", "The address of the recipient", True),
        ("pay", "to", "The address of the sender", False),
        ("pay", "from", "The address to pay to", False),
        ("pay", "to", "The recipient to pay", False),
        ("pay", "amount", "The amount to pay", True),
        ("pay", "amount", "The address to pay", False),
        ("setMaxFee", "cap", "The cap to set", True),
        ("setMaxFee", "cap", "The cap of the fee", False),
        ("setMaxFee", "cap", "The cap fee", False),
        ("pool", "amountA", "The amount of A", True),
        ("pool", "amountA", "The amount of B", False),
        ("currentFee", "return", "True if there is a fee", False),
    ],
)
def test_a_slot_is_not_given_the_text_of_another(name, key, sentence, allowed):
    found = evidence(name)
    slot = next(slot for slot in slots(found.code) if slot.key == key)
    assert (Guard(found, [], strict=True).detail(sentence, slot) is None) == allowed


@pytest.mark.parametrize("strict", [False, True])
def test_a_promise_is_not_carried_onto_a_copy_that_dropped_it(strict):
    upstream = """function give(address to, uint amount) public {
        require(amount <= limit); require(amount > floor); balances[to] += amount; balances[msg.sender] -= amount; }"""
    promise = "Gives an amount, and reverts if it is the limit"
    near = [Neighbour(Example(code_in(upstream), Comment(promise, {}), Place("Up.sol", 1, None)), 0.9)]
    assert Guard(Evidence(code_in(upstream), Scope()), near, strict).summary(promise) is None
    copy = code_in(upstream.replace("require(amount <= limit);", "emit Seen(limit);"))
    assert "promises" in Guard(Evidence(copy, Scope()), near, strict).summary(promise)


@pytest.mark.parametrize(
    ("source", "right", "wrong"),
    [
        (
            "function prize(uint index) external view returns (IERC20);",
            "Returns a prize",
            "Returns the index of a prize",
        ),
        (
            "function guest(address a) external view returns (Guest memory);",
            "Returns a guest",
            "Returns the guest address",
        ),
        ("function noteBonus(address who) external;", "Notes a bonus", "Notes a bonus to an address"),
        ("function unPauseAll() external;", "Un-pauses all", "Pauses all"),
        ("event Cancel(address market);", "Emitted on cancel", "Emitted when a market is cancelled"),
        ("event NewHost(address host);", "Emitted when the host is new", "Emitted when the host"),
    ],
)
def test_a_declaration_is_given_no_relation_that_it_does_not_show(source, right, wrong):
    guard = Guard(Evidence(code_in(source), Scope()), [], strict=True)
    assert guard.summary(right) is None
    assert guard.summary(wrong)


def test_a_strangers_name_is_left_out_where_the_sentence_can_do_without_it():
    guard = Guard(evidence("setFee"), [], strict=False, is_common={"token", "aave", "erc20", "30"}.__contains__)
    assert guard.summary("Sets the ERC20 fee") is None
    assert list(guard.without_strangers("Sets an Aave fee for the cToken")) == ["Sets a fee for the token"]
    assert list(guard.without_strangers("Sets the fee in SUSHI")) == ["Sets the fee in tokens"]
    assert list(guard.without_strangers("Sets the fee to 30")) == ["Sets the fee to N"]


@pytest.mark.parametrize(
    ("name", "sentence", "expected"),
    [
        ("setFee", "Allows an admin to set the fee", "Allows an owner to set the fee"),
        ("setMaxFee", "Lets the contract owner set the max fee", "Lets the caller set the max fee"),
        ("setMaxFee", "Sets the max fee (owner only) of the shop", "Sets the max fee of the shop"),
    ],
)
def test_a_claim_that_the_code_lacks_is_put_right_or_cut(name, sentence, expected):
    guard = Guard(evidence(name), [], strict=False)
    assert next(form for form in guard.mended(sentence) if not guard.summary(form)) == expected


def test_a_retrieved_sentence_follows_the_codes_renames():
    theirs = code_in("function setMaxFee(uint newMax) public { require(newMax < 50); maxFee = newMax; }")
    own = code_in("function setMinFee(uint floor) public { require(floor < 20); minFee = floor; }")
    example = Example(theirs, Comment("Sets the max fee to newMax, below 50", {}), Place("Up.sol", 1, None))
    assert adapted(example, own) == "Sets the min fee to floor, below 20"
