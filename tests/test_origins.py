import random
import re

import pytest
from scanning import kinds, origin_of, replaced, scan_text, write

import solkin
from benchmarks import edits
from solkin.solidity.definitions import read_unit

OZ = "@openzeppelin/contracts"


@pytest.fixture(scope="module")
def oz(npm_package):
    folder = npm_package(f"{OZ}@4.7.0")
    return lambda *paths: "".join(edits.without_comments((folder / path).read_bytes()).decode() for path in paths)


@pytest.fixture
def erc20(oz):
    return oz("token/ERC20/ERC20.sol")


@pytest.fixture
def ownable(oz):
    return oz("utils/Context.sol", "access/Ownable.sol")


def rename(text, old, new):
    return re.sub(rf"\b{old}\b", new, text)


def unchanged(report):
    return {d.name for d in report.definitions if d.origin and d.origin.match != "modified"}


def test_an_unchanged_contract_is_exact_and_narrower_than_its_functions(tmp_path, erc20):
    report = scan_text(tmp_path, erc20)
    assert {(d.origin.package, d.origin.match) for d in report.definitions} == {(OZ, "exact")}
    contract, function = origin_of(report, "ERC20"), origin_of(report, "_approve")
    assert "4.7.0" in contract.versions
    assert {"4.0.0", "4.9.6"} <= set(function.versions) - set(contract.versions)


@pytest.mark.parametrize(
    ("spec", "path", "package"),
    [
        ("zeppelin-solidity@1.12.0", "contracts/token/ERC20/StandardToken.sol", OZ),
        ("@rari-capital/solmate@6.4.0", "src/tokens/ERC20.sol", "solmate"),
        ("solady@0.1.26", "src/auth/Ownable.sol", "solady"),
        (f"{OZ}-upgradeable@4.7.0", "token/ERC20/ERC20Upgradeable.sol", f"{OZ}-upgradeable"),
    ],
)
def test_libraries_go_by_todays_name_even_with_every_identifier_renamed(tmp_path, npm_package, spec, path, package):
    text = edits.without_comments((npm_package(spec) / path).read_bytes())
    for variant, match in ((text, "exact"), (edits.renamed(text), "renamed")):
        origins = [d.origin for d in scan_text(tmp_path, variant).definitions]
        assert {(origin.package, origin.match) for origin in origins if origin.name} == {(package, match)}
        assert all(spec.rpartition("@")[2] in origin.versions for origin in origins)


def test_a_deleted_check_is_named_with_what_it_read(tmp_path, erc20):
    text = replaced(erc20, 'require(currentAllowance >= amount, "ERC20: insufficient allowance");', "")
    report = scan_text(tmp_path, text)
    (change,) = origin_of(report, "_spendAllowance").changes
    assert (change.kind, change.summary) == ("check-removed", "removed the check on `currentAllowance`, `amount`")
    assert "_spendAllowance" in text.splitlines()[change.line - 1]
    assert kinds(origin_of(report, "ERC20")) == ["member-changed"]


@pytest.mark.parametrize("is_renamed", [False, True])
@pytest.mark.parametrize("edit", [edits.delete_check, *edits.PLANTED])
def test_no_planted_edit_passes_as_unchanged(tmp_path, erc20, ownable, edit, is_renamed):
    text, chance = (ownable + erc20).encode(), random.Random(1)
    planted = {d.line: edit(text, d, chance) for d in read_unit(text).walk() if d.has_body}
    files = {f"{line}.sol": edits.renamed(new) if is_renamed else new for line, new in planted.items() if new}
    report = solkin.scan(write(tmp_path, files), jobs=1)
    edited = [d.origin for d in report.definitions if d.file.endswith(f"/{d.line}.sol")]
    assert len(edited) == len(files) > 5
    assert not [origin for origin in edited if origin and origin.match != "modified"]
    assert is_renamed or all(edited)


@pytest.mark.parametrize(
    ("old", "new", "victim"),
    [
        ("_transfer(from, to, amount)", "_transfer(to, from, amount)", "transferFrom"),
        (
            "address from, address to, uint256 amount ) public",
            "address to, address from, uint256 amount ) public",
            "transferFrom",
        ),
        ("return _name;", "return _symbol;", "name"),
        ("_spendAllowance(from, spender, amount)", "_approve(from, spender, amount)", "transferFrom"),
        ("_spendAllowance(from, spender, amount)", "_wave(from, spender, amount)", "transferFrom"),
        ("return 18;", "return 6;", "decimals"),
        ("type(uint256).max", "type(uint256).min", "_spendAllowance"),
        ("uint256 private _totalSupply", "uint128 private _totalSupply", "_totalSupply"),
    ],
)
def test_an_edit_that_looks_like_a_rename_is_a_change(tmp_path, erc20, old, new, victim):
    report = scan_text(tmp_path, replaced(erc20, old, new))
    assert origin_of(report, victim).match == "modified"
    assert [d.name for d in report.definitions if d.origin.match != "exact"] == ["ERC20", victim]


def test_a_name_from_outside_cannot_be_swapped_even_everywhere(tmp_path, erc20):
    for text in (erc20, erc20 + "contract Trap { function _caller() internal view returns (address) {} }"):
        report = scan_text(tmp_path, rename(text, "_msgSender", "_caller"))
        assert "`_msgSender` became `_caller`" in origin_of(report, "transfer").changes[0].summary


def test_a_name_from_outside_may_change_with_its_declaration_in_another_file(tmp_path, oz, erc20):
    files = {"Context.sol": oz("utils/Context.sol"), "ERC20.sol": 'import "./Context.sol";\n' + erc20}
    report = solkin.scan(write(tmp_path, {name: rename(text, "_msgSender", "_caller") for name, text in files.items()}))
    assert origin_of(report, "transfer").match == "renamed"


def test_built_ins_never_take_part(tmp_path, oz, ownable):
    assert (
        origin_of(scan_text(tmp_path, replaced(ownable, "msg.sender", "tx.origin")), "_msgSender").match == "modified"
    )
    address = replaced(oz("utils/Address.sol"), "recipient.call{", "recipient.delegatecall{")
    assert origin_of(scan_text(tmp_path, address), "sendValue").match == "modified"


def test_a_redeclared_built_in_changes_the_code_that_uses_it(tmp_path, ownable):
    base = "contract Base { function require(bool, string memory) internal {} }"
    heir = replaced(ownable, "Ownable is Context", "Ownable is Context, Base")
    report = solkin.scan(write(tmp_path, {"Base.sol": base, "Ownable.sol": 'import "./Base.sol";\n' + heir}))
    assert kinds(origin_of(report, "_checkOwner")) == ["builtin-shadowed"]
    assert origin_of(report, "owner").match == "exact"


def test_a_gutted_modifier_is_found_even_beside_an_intact_decoy(tmp_path, ownable):
    text = replaced(
        ownable, "onlyOwner() { _checkOwner(); _; }", "onlyOwner() { _; }\nmodifier spare() { _checkOwner(); _; }"
    )
    report = scan_text(tmp_path, text)
    assert kinds(origin_of(report, "onlyOwner")) == ["call-removed"]
    assert origin_of(report, "spare") is None
    text = replaced(ownable, "onlyOwner() { _checkOwner(); _; }", "onlyOwner() { _; }")
    gutted = next(d for d in scan_text(tmp_path, edits.renamed(text.encode())).definitions if d.kind == "modifier")
    assert kinds(gutted.origin) == ["call-removed"]


def test_added_and_removed_members_are_listed(tmp_path, ownable):
    text = re.sub(r"function renounceOwnership.*", "function seize() external { _owner = msg.sender; }", ownable)
    changes = origin_of(scan_text(tmp_path, text), "Ownable").changes
    assert [change.summary for change in changes] == ["added function `seize`", "removed function `renounceOwnership`"]


def test_consistent_renames_and_messages_are_renamed(tmp_path, erc20):
    text = rename(rename(rename(erc20, "_balances", "held"), "amount", "sum"), "ERC20", "Coin")
    report = scan_text(tmp_path, text)
    assert {d.origin.match for d in report.definitions} == {"exact", "renamed"}
    assert origin_of(report, "Coin").match == origin_of(report, "_mint").match == "renamed"


def test_a_string_that_is_no_message_is_a_constant(tmp_path, oz):
    text = replaced(oz("token/ERC20/presets/ERC20PresetMinterPauser.sol"), '"MINTER_ROLE"', '"PAUSER_ROLE"')
    assert kinds(origin_of(scan_text(tmp_path, text), "MINTER_ROLE")) == ["constant-changed"]


def test_swapped_state_variables_and_libraries_change_the_contract(tmp_path, oz, erc20):
    text = replaced(
        erc20, "string private _name;\nstring private _symbol;", "string private _symbol;\nstring private _name;"
    )
    assert kinds(origin_of(scan_text(tmp_path, text), "ERC20")) == ["order-changed"]
    text = replaced(oz("token/ERC20/utils/SafeERC20.sol"), "using Address for", "using Trap for")
    assert origin_of(scan_text(tmp_path, text), "SafeERC20").match == "modified"


def test_an_old_constructor_or_override_under_the_wrong_name_is_a_change(tmp_path, npm_package):
    folder = npm_package("zeppelin-solidity@1.4.0") / "contracts"
    text = replaced((folder / "ownership/Ownable.sol").read_text(), "contract Ownable", "contract Owned")
    assert "kind-changed" in kinds(origin_of(scan_text(tmp_path, text), "Ownable"))
    text = replaced((folder / "token/PausableToken.sol").read_text(), "function transfer(", "function move(")
    assert "move" not in unchanged(scan_text(tmp_path, text))


def test_a_pasted_function_is_traced_and_a_tiny_one_is_no_evidence(tmp_path, erc20):
    lines = {line.split("(")[0]: line for line in erc20.splitlines()}
    edited = replaced(
        lines["function _transfer"], 'require(to != address(0), "ERC20: transfer to the zero address");', ""
    )
    own = "function a(uint x) public { for (uint i; i < x; i++) { total = total * 31 + uint(blockhash(i)); } }"
    members = [
        lines["function _approve"],
        lines["function name"],
        edited,
        *(own.replace(" a(", f" a{n}(") for n in range(9)),
    ]
    report = scan_text(tmp_path, "contract Game {\n" + "\n".join(members) + "\n}")
    assert origin_of(report, "_approve").match == "exact"
    assert kinds(origin_of(report, "_transfer")) == ["check-removed"]
    assert [origin_of(report, name) for name in ("Game", "name", "a0")] == [None] * 3


def test_vendored_code_is_credited_to_its_first_publisher(tmp_path, npm_package):
    vendored = npm_package("@aave/core-v3@1.19.3") / "contracts/dependencies/openzeppelin/contracts/Ownable.sol"
    assert origin_of(scan_text(tmp_path, vendored.read_bytes()), "Ownable").package == OZ


def test_plain_token_code_is_not_credited_to_a_later_library(tmp_path):
    text = """
    interface Coin {
        function name() external view returns (string memory);
        function symbol() external view returns (string memory);
        function decimals() external view returns (uint8);
        function totalSupply() external view returns (uint256);
        function balanceOf(address owner) external view returns (uint256 balance);
        function transfer(address dst, uint256 amount) external returns (bool success);
        function transferFrom(address src, address dst, uint256 amount) external returns (bool success);
        function approve(address spender, uint256 amount) external returns (bool success);
        function allowance(address owner, address spender) external view returns (uint256 remaining);
    }
    contract Moon {
        function transfer(address recipient, uint256 amount) public override returns (bool) {
            _transfer(_msgSender(), recipient, amount);
            return true;
        }
    }"""
    assert {d.origin.package for d in scan_text(tmp_path, text).definitions if d.origin} <= {OZ}
