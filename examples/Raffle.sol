// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

import {Kitty} from "./fork/Kitty.sol";

/// @title Sells tickets and pays the takings into a kitty
contract Raffle {
    uint256 public constant PRICE = 0.01 ether;

    Kitty public immutable kitty;
    address[] public tickets;

    constructor(Kitty kitty_) {
        kitty = kitty_;
    }

    function buy(uint256 count) external payable {
        require(msg.value == count * PRICE, "wrong payment");
        for (uint256 i = 0; i < count; i++) {
            tickets.push(msg.sender);
        }
        kitty.pay{value: msg.value}();
    }
}
