// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

/// @title A shared tab that friends pay into and draw from
contract Tab {
    mapping(address => uint256) public credit;
    address public keeper;
    uint256 public dailyLimit = 2 ether;

    event Paid(address indexed friend, uint256 amount);
    event Drawn(address indexed friend, uint256 amount);

    modifier onlyKeeper() {
        require(msg.sender == keeper, "not the keeper");
        _;
    }

    constructor() {
        keeper = msg.sender;
    }

    function pay() external payable {
        credit[msg.sender] += msg.value;
        emit Paid(msg.sender, msg.value);
    }

    function draw(uint256 amount) external {
        require(amount <= dailyLimit, "over the limit");
        credit[msg.sender] -= amount;
        (bool sent, ) = msg.sender.call{value: amount}("");
        require(sent, "payment failed");
        emit Drawn(msg.sender, amount);
    }

    function setLimit(uint256 limit) external onlyKeeper {
        dailyLimit = limit;
    }
}
