"""What `doc` reads off the code, the project and the standards is exact."""

import pytest

from solkin.inputs.sources import Source
from solkin.solidity.definitions import read_unit
from solkin.writing.authors import Answer, Sentence
from solkin.writing.composing import Composer
from solkin.writing.hierarchy import File, Hierarchy
from solkin.writing.standards import Standards, _table

STATE = """address owner; address keeper; uint fee; uint total; bool busy; IERC20 coin; IFarm farm;
    struct Seat { uint stake; } mapping(address => Seat) seats; mapping(address => bool) staff; address[] queue;
    event Paid(address to, uint amount);
    modifier onlyOwner() { _checkOwner(); _; }
    modifier onlyAdmin() { _; }
    modifier only(address who) { if (!staff[who]) revert(); _; }
    modifier maybe() { if (busy) _; }
    modifier lock() { require(!busy); busy = true; _; busy = false; }
    function _checkOwner() internal view { if (owner != msg.sender) { revert("no"); } }
    function _credit(address who, uint amount) internal { seats[who].stake += amount; emit Paid(who, amount); }
    function _scale(uint amount) internal { total = amount * 2; }
    function _loop() internal { _loop(); }"""


def comments(source):
    """For each member, its sentences by tag or slot, under an author that says nothing of its own."""
    files = [File(Source("A.sol", source.encode()), read_unit(source.encode()), [])]
    composer, found = Composer(files, Hierarchy(files)), {}
    for item in files[0].unit.walk():
        if item.kind in ("function", "event", "error"):
            evidence = composer.evidence(item)
            answer = composer.known_answer(item, evidence) or Answer(Sentence("Acts", None, "server"), {}, [])
            tags = found[f"{item.contract}.{item.name}"] = {"dev": []}
            for tag, name, sentence in composer.sentences(item, evidence, answer, "notice"):
                tags[name or tag] = [*tags["dev"], sentence.text] if tag == "dev" else sentence.text
    return found


def comment(rest):
    return comments(f"contract Shop {{ {STATE}\n function f{rest} }}")["Shop.f"]


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ("(uint x) external onlyOwner { require(x <= 50); }", ["Only the owner can call it", "Requires `x <= 50`"]),
        ("() external only(msg.sender) { delete fee; }", ["Requires `staff[msg.sender]`", "Deletes `fee`"]),
        ("() external onlyAdmin { fee++; }", ["It does not check who calls it", "Adds `1` to `fee`"]),
        ("() external unknown { fee = 0; }", ["Sets `fee` to `0`"]),
        ("() external { Auth.check(); fee = 0; }", ["Sets `fee` to `0`", "Calls `Auth.check`"]),
        ("(address owner) external view { require(msg.sender == owner); }", ["Requires `msg.sender == owner`"]),
        (
            "(bool soon) external { if (soon) return; require(msg.sender == keeper); emit Paid(keeper, 1); }",
            ["May emit `Paid`"],
        ),
        ("(bool a) external { if (a) {} else if (msg.sender != owner) revert(); }", []),
        ("(uint x) internal { if (x == 0) revert(); }", ["Reverts if `x == 0`"]),
        (
            "(uint x) internal { require(x > 1); uint y = x; if (busy) require(y > 2); }",
            ["Requires `x > 1`, among other checks"],
        ),
        ("() internal maybe { fee = 1; }", ["May write to `fee`"]),
        ("() internal lock { unchecked { fee = fee - 1; } }", ["Subtracts `1` from `fee`"]),
        ("(uint x) internal { _credit(msg.sender, x); }", ["Adds `x` to `seats[msg.sender].stake`", "Emits `Paid`"]),
        ("(uint x) internal { _scale(x + 1); }", ["Sets `total` to `(x + 1) * 2`"]),
        ("(uint x) internal { x -= 1; total += x; }", ["Writes to `total`"]),
        ("(uint x) internal { (x, ) = g(); total += x; }", ["Writes to `total`"]),
        ("(uint x) internal { total = total - x - 1; }", ["Sets `total` to `total - x - 1`"]),
        ("() internal { fee = 1; total = fee; require(fee > 0); }", ["Sets `fee` to `1`", "Writes to `total`"]),
        ("() internal { fee = 1; fee = 2; }", ["Writes to `fee`"]),
        ("() internal { uint fee = 1; fee = 2; Seat memory s = seats[owner]; s.stake = 0; }", []),
        ("() internal { Seat storage s = seats[owner]; s.stake = 0; }", ["Sets `seats[owner].stake` to `0`"]),
        ("(uint x) internal { for (uint i; i < x; i++) queue.push(owner); }", ["May write to `queue`"]),
        (
            "(uint x) internal { require(coin.transferFrom(msg.sender, address(this), x)); }",
            ["Transfers `x` of `coin` from the caller to this contract"],
        ),
        ("(address t, uint x) internal { Helper.safeTransfer(t, owner, x); }", ["Transfers `x` of `t` to `owner`"]),
        ("(uint x) internal { payable(keeper).transfer(x); }", ["Sends `x` in native currency to `keeper`"]),
        (
            '() internal { owner.call{value: address(this).balance}(""); }',
            ["Sends the contract's whole native balance to `owner`"],
        ),
        ("(bool a) internal { bool ok = a && coin.transfer(owner, 1); }", ["May transfer `1` of `coin` to `owner`"]),
        ("() internal { try farm.harvest() {} catch {} _loop(); }", []),
        ("() external view returns (uint x) { x = fee + total; }", ["Reads `fee` and `total`"]),
    ],
)
def test_facts_say_only_what_holds(rest, expected):
    assert comment(rest)["dev"] == expected


@pytest.mark.parametrize(
    ("rest", "key", "expected"),
    [
        ("(uint sum) external { total = sum; }", "sum", "The sum, stored in `total`"),
        ("(uint sum) external { if (busy) total = sum; }", "sum", "The sum"),
        ("(uint sum) external { farm.deposit(sum); }", "sum", "The sum, passed to `farm.deposit`"),
        ("(address user) external view returns (bool) { return staff[user]; }", "return", "Read from `staff[user]`"),
        ("() external returns (bool) { fee = 0; return true; }", "return", "Always `true`"),
        ("() external returns (bool) { if (busy) return false; return true; }", "return", "The result, of type `bool`"),
        ('() external { revert("off"); }', "notice", "Always reverts"),
        ("() external {}", "notice", "Has an empty body"),
    ],
)
def test_slots_and_bodies_that_do_nothing(rest, key, expected):
    assert comment(rest)[key] == expected


def test_a_declaration_is_described_by_its_use():
    found = comments("""
        interface IFarm { function harvest() external; function idle() external; }
        interface IOther { function harvest() external; }
        interface IShop { function open() external; }
        contract Shop is IShop {
            IFarm farm; address boss; event Opened(address by, address boss); error Shut();
            function open() external { require(msg.sender == boss); emit Opened(msg.sender, boss); }
            function reap(uint n) external { if (n == 0) revert Shut(); farm.harvest(); }
        }
        contract Stranger { event Opened(address by, address boss); }""")
    assert found["IFarm.harvest"]["dev"] == ["Called by `Shop.reap`"]
    assert found["IShop.open"]["dev"] == ["In `Shop`: only `boss` can call it; emits `Opened`"]
    assert found["Shop.Shut"]["dev"] == ["Thrown by `reap` when `n == 0`"]
    assert [found["Shop.Opened"][key] for key in ("dev", "by")] == [["Emitted by `open`"], "The caller"]
    assert not any(found[name]["dev"] for name in ("IFarm.idle", "IOther.harvest", "Stranger.Opened"))


def test_a_standard_speaks_only_for_its_own_declarations():
    balance = "function balanceOf(address who) external view returns (uint);"
    found = comments(f"""
        interface Coin {{ {balance} function transfer(address dst, uint wad) external returns (bool); }}
        interface Art {{ {balance} function ownerOf(uint id) external view returns (address); }}
        interface Vague {{ {balance} }}
        interface Odd {{ function transferFrom(address to, address from, uint n) external returns (bool); }}
        contract Own {{ function transfer(address dst, uint wad) external returns (bool) {{ return false; }} }}""")
    assert found["Coin.transfer"]["notice"] == "Sends `wad` of the caller's tokens to `dst`, as in ERC-20"
    assert "ERC-20" in found["Coin.balanceOf"]["notice"]
    assert "ERC-721" in found["Art.balanceOf"]["notice"]
    assert {found[name]["notice"] for name in ("Vague.balanceOf", "Odd.transferFrom", "Own.transfer")} == {"Acts"}


@pytest.mark.parametrize("standard", _table(), ids=lambda standard: standard.name)
def test_every_member_of_a_standard_has_all_its_words(standard):
    members = b"\n".join(code.text for code, _ in standard.members.values())
    (contract,) = read_unit(b"interface IWETH {%s}" % members).definitions
    followed = Standards([contract])
    assert all(followed.meaning(member.code).standard == standard.name for member in contract.members)
