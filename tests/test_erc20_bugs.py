import pytest
from chip import ANYONE_SETS_OWNER, TOKEN, with_member
from scanning import replaced, scan_text, write

import solkin
from solkin.bugs.signatures import shipped_bugs

MINT = "function mint(address dst, uint sum) public onlyOwner { %s balanceOf[dst] += sum; totalSupply += sum; }"
PROXY = "function %s(address src, bytes32 h, uint8 v) public { %s if (src != ecrecover(h, v, h, h)) revert(); }"
SAFE_SUPPLY = "if (sum + totalSupply < totalSupply) revert();"
NONZERO = "require(src != 0x0);"
CHECK = "require(allowance[src][msg.sender] >= sum);"

# A member with the bug, and what turns it into one without.
ADDED = {
    "A1": (
        "function pay(address[] all, uint sum) public { uint due = all.length * sum;"
        " require(balanceOf[msg.sender] >= due); }",
        ("require(", "require(due / all.length == sum); require("),
    ),
    "A2": (MINT % "", ("{", "{" + SAFE_SUPPLY)),
    "A3": (
        "function relay(address src, uint sum, uint tip) public onlyOwner { require(balanceOf[src] >= sum + tip); }",
        ("{", "{ require(sum + tip >= tip);"),
    ),
    "A4": ("function sell(uint sum) public { msg.sender.transfer(sum * price); }", ("sum * price", "sum.mul(price)")),
    "A5": (
        "function drop(address[] all) public onlyOwner { for (uint i; i < all.length; i++) { balanceOf[boss] -= 5; balanceOf[all[i]] += 5; } }",  # noqa: E501
        ("{ for", "{ require(balanceOf[boss] >= 5 * all.length); for"),
    ),
    "A6": (MINT % "", ("{", "{ require(balanceOf[dst] + sum >= sum);")),
    "A7": (
        "function allocate(uint sum) public onlyOwner { require(sold + sum <= totalSupply); sold += sum; }",
        ("{", "{ require(sold + sum > sold);"),
    ),
    "A8": (MINT % "require(totalSupply + sum <= sold);", ("{", "{" + SAFE_SUPPLY)),
    "A9": (
        "function buy() public payable { uint got = msg.value * price; require(sold + got <= totalSupply); balanceOf[msg.sender] += got; }",  # noqa: E501
        ("msg.value * price", "msg.value.mul(price)"),
    ),
    "A11": ("function pause() public { frozen = true; }", ("public", "public onlyOwner")),
    "A12": (PROXY % ("transferProxy", ""), ("{", "{" + NONZERO)),
    "A13": (PROXY % ("approveProxy", ""), ("{", "{" + NONZERO)),
    "A16": (
        "function poke(address dst, bytes words) public { require(dst.call(words)); }",
        ("public", "public onlyOwner"),
    ),
    "A17": (ANYONE_SETS_OWNER, ("{", "{ require(msg.sender == boss);")),
    "A23": (
        "function burnUnits(uint sum, uint zeros) public { sum = sum * 10 ** zeros; move(msg.sender, 0, sum); }",
        ("{", "{ require(zeros < 19);"),
    ),
    "A24": ("function getToken(uint sum) public { balanceOf[msg.sender] += sum; }", ("public", "public onlyOwner")),
    "C1": (
        "function seize(address src, address dst, uint sum) public onlyOwner { balanceOf[src] -= sum; balanceOf[dst] += sum; }",  # noqa: E501
        ("public", "internal"),
    ),
}
# An edit that gives the sound token the bug.
EDITED = {
    "A10": (CHECK, CHECK.replace(">=", "<=")),
    "A14": ("function Chip()", "function CHIP()"),
    "A18": (CHECK, ""),
    "A19": (
        "allowance[msg.sender][dst] = sum;",
        "require(balanceOf[msg.sender] >= sum); allowance[msg.sender][dst] = sum;",
    ),
    "A21": ("allowance[src][msg.sender] -= sum", "allowance[src][dst] -= sum"),
    "A22": ("function Chip()", "function constructor()"),
    "A25": ("function Chip()", "function Counter()"),
    "B1": (
        "public returns (bool) { move(msg.sender, dst, sum); return true; }",
        "public { move(msg.sender, dst, sum); }",
    ),
    "B2": ("public returns (bool) { allowance", "public { allowance"),
    "B3": ("public returns (bool) { require", "public returns (uint) { require"),
    "B4": ("public decimals", "public DECIMALS"),
    "B5": ("public name", "name"),
    "B6": ("string public symbol;", ""),
    "B7": ("emit Approval(msg.sender, dst, sum);", ""),
}
CALLBACK = (
    "function ping(address dst, string which) public { dst.call.value(0)(bytes4(keccak256(which)), msg.sender); }"
)


def found(tmp_path, text):
    return {finding.id.removeprefix("ERC20-") for finding in scan_text(tmp_path, text).findings}


def test_a_sound_token_has_no_findings(tmp_path):
    assert found(tmp_path, TOKEN) == set()


def test_a_real_constructor_is_no_misnamed_one(tmp_path):
    assert found(tmp_path, replaced(TOKEN, "function Chip()", "constructor()") + "contract Top is Chip {}") == set()


def test_every_kind_is_tested():
    kinds = {bug.id.removeprefix("ERC20-") for bug in shipped_bugs() if bug.id.startswith("ERC20-")}
    assert kinds == {*ADDED, *EDITED, "A15"}


@pytest.mark.parametrize("kind", ADDED)
def test_a_flawed_member_is_found_at_its_line_and_its_fix_is_not(tmp_path, kind):
    member, fix = ADDED[kind]
    (finding,) = (f for f in scan_text(tmp_path, with_member(member)).findings if f.id == f"ERC20-{kind}")
    assert (finding.contract, finding.lines, finding.used) == ("Chip", (14,), True)
    assert kind not in found(tmp_path, with_member(replaced(member, *fix)))


@pytest.mark.parametrize("kind", EDITED)
def test_an_edit_brings_just_its_bug(tmp_path, kind):
    assert found(tmp_path, replaced(TOKEN, *EDITED[kind])) == {kind}


def test_a_custom_fallback_is_worse_beside_ds_auth(tmp_path):
    assert found(tmp_path, with_member(CALLBACK)) == {"A16"}
    assert found(tmp_path, with_member(CALLBACK).replace("contract Chip", "contract Chip is DSAuth")) == {"A15", "A16"}


def test_arithmetic_is_checked_from_0_8_outside_unchecked_and_by_safemath(tmp_path):
    modern = TOKEN.replace("^0.4.24", "^0.8.0")
    assert found(tmp_path, with_member(MINT % "", modern)) == set()
    assert found(tmp_path, with_member(MINT % "unchecked { sold++; }", modern)) == set()
    assert found(tmp_path, with_member((MINT % "unchecked {") + "}", modern)) == {"A2", "A6"}
    safe = (MINT % "totalSupply = totalSupply.add(sum);").replace("totalSupply += sum;", "")
    assert found(tmp_path, with_member(safe)) == set()


@pytest.mark.parametrize(
    ("pragma", "importer", "wraps"),
    [
        (">=0.6.0 <0.8.0", None, True),
        (">=0.6.0", None, True),
        (">=0.6.0 <0.9.0", None, False),
        (">=0.6.0 <0.9.0", "0.7.6", True),
        (">=0.6.0", "^0.8.0", False),
    ],
)
def test_the_compiler_is_told_from_all_the_pragmas(tmp_path, pragma, importer, wraps):
    write(tmp_path, {"Chip.sol": with_member(MINT % "", TOKEN.replace("^0.4.24", pragma))})
    if importer:
        write(tmp_path, {"Top.sol": f'pragma solidity {importer}; import "./Chip.sol"; contract Top is Chip {{}}'})
    assert bool(solkin.scan(tmp_path).findings) == wraps


def test_a_negated_comparison_is_not_the_comparison(tmp_path):
    assert (
        found(tmp_path, replaced(TOKEN, "require(msg.sender == boss);", "if (!(msg.sender == boss)) revert();"))
        == set()
    )
    assert found(tmp_path, replaced(TOKEN, "require(msg.sender == boss);", "if (msg.sender == boss) revert();")) == {
        "A11"
    }


NAMELESS = replaced(TOKEN, "string public name; ", "")


def test_something_missing_is_reported_at_the_deployed_contract_wherever_its_base_is(tmp_path):
    report = solkin.scan(
        write(tmp_path, {"Chip.sol": NAMELESS, "Top.sol": 'import "./Chip.sol";\ncontract Top is Chip {}'})
    )
    (finding,) = report.findings
    assert (finding.id, finding.contract, finding.name, finding.line) == ("ERC20-B5", "Top", None, 2)
    assert finding.file.endswith("Top.sol")


@pytest.mark.parametrize(
    "text",
    [
        NAMELESS + "contract Top is Chip { string public name; }",
        NAMELESS.replace("contract Chip", "contract Chip is Unseen"),
        NAMELESS.replace("contract Chip", "abstract contract Chip"),
        with_member("function unwritten() public;", NAMELESS),
        "interface I { function transfer(address to, uint sum) external; function balanceOf(address) external; }",
    ],
    ids=["inherited", "base not supplied", "abstract", "abstract before 0.6", "interface"],
)
def test_what_may_be_elsewhere_or_is_no_token_is_not_missing(tmp_path, text):
    assert found(tmp_path, text) == set()


@pytest.mark.parametrize(("base", "bugs"), [("Ownable", set()), ("ERC20", {"B1"}), ("StandardToken", {"B1"})])
def test_a_base_that_is_not_at_hand_makes_a_token_only_by_its_name(tmp_path, base, bugs):
    text = f"contract Chest is {base} {{ function transfer(address to, uint sum) external {{ pay(to, sum); }} }}"
    assert found(tmp_path, text) == bugs
