"""A sound token of our own, for tests to add bugs to."""

from scanning import replaced

TOKEN = """pragma solidity ^0.4.24;
contract Chip {
    string public name; string public symbol; uint8 public decimals;
    uint256 public totalSupply; uint256 public price; uint256 public sold; address public boss; bool public frozen;
    mapping(address => uint256) public balanceOf;
    mapping(address => mapping(address => uint256)) public allowance;
    event Approval(address holder, address spender, uint256 sum);
    modifier onlyOwner { require(msg.sender == boss); _; }
    function Chip() public { boss = msg.sender; }
    function transfer(address dst, uint256 sum) public returns (bool) { move(msg.sender, dst, sum); return true; }
    function approve(address dst, uint256 sum) public returns (bool) { allowance[msg.sender][dst] = sum; emit Approval(msg.sender, dst, sum); return true; }
    function transferFrom(address src, address dst, uint256 sum) public returns (bool) { require(allowance[src][msg.sender] >= sum); allowance[src][msg.sender] -= sum; move(src, dst, sum); return true; }
    function move(address src, address dst, uint256 sum) internal { require(balanceOf[src] >= sum); balanceOf[src] -= sum; balanceOf[dst] += sum; }
    // more
}
"""  # noqa: E501

ANYONE_SETS_OWNER = "function setOwner(address next) public { boss = next; }"


def with_member(member, text=TOKEN):
    return replaced(text, "// more", member)
