// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

/// @title Tab under other names, with three changes hidden among them
contract Kitty {
    mapping(address => uint256) public share;
    address public keeper;
    uint256 public dailyLimit = 2 ether;

    event Paid(address indexed member, uint256 sum);
    event Drawn(address indexed member, uint256 sum);

    modifier onlyKeeper() {
        require(msg.sender == keeper, "Kitty: keeper only");
        _;
    }

    constructor() {
        keeper = msg.sender;
    }

    function pay() external payable {
        share[msg.sender] += msg.value;
        emit Paid(msg.sender, msg.value);
    }

    function draw(uint256 sum) external {
        (bool ok, ) = msg.sender.call{value: sum}("");
        require(ok, "Kitty: payment failed");
        share[msg.sender] -= sum;
        emit Drawn(msg.sender, sum);
    }

    function setLimit(uint256 cap) external {
        dailyLimit = cap;
    }
}
