// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import {Kitty} from "./fork/Kitty.sol";

/// @title A token that is sold for ether, which goes into a kitty
contract Ticket {
    string public constant name = "Ticket";
    string public constant symbol = "TKT";
    uint8 public constant decimals = 0;

    Kitty public immutable kitty = new Kitty();
    mapping(address => uint256) public balanceOf;

    function buy() external payable {
        balanceOf[msg.sender] += msg.value / 0.01 ether;
        kitty.pay{value: msg.value}();
    }

    function transfer(address friend, uint256 count) external {
        balanceOf[msg.sender] -= count;
        balanceOf[friend] += count;
    }
}
