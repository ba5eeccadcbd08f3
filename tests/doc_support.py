"""Shared by the tests of `doc`, `index` and the writer."""

import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from solkin.cli import main

CASES = Path(__file__).parent / "cases"

VAULT = """// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

contract Vault {
    address public owner;
    uint256 public fee;
    mapping(address => uint256) balances;

    event FeeUpdated(uint256 newFee);

    error InvalidAmount(uint256 amount);

    modifier onlyOwner() {
        require(msg.sender == owner, "not the owner");
        _;
    }

    function setFee(uint256 newFee) external onlyOwner {
        require(newFee <= 100, "too high");
        fee = newFee;
        emit FeeUpdated(newFee);
    }

    function balanceOf(address account) public view returns (uint256) {
        return balances[account];
    }

    function _addBalance(address account, uint256 amount) internal {
        balances[account] += amount;
    }
}
"""


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def solkin(*arguments) -> Run:
    """The command line, in this process."""
    out, err = (TextIOWrapper(BytesIO(), "utf-8", newline="", write_through=True) for _ in range(2))
    with patch.object(sys, "argv", ["solkin", *map(str, arguments)]), redirect_stdout(out), redirect_stderr(err):
        try:
            main()
        except SystemExit as stop:
            status = stop.code
    return Run(status, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


def saved(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def by_name(run: Run) -> dict[str, dict]:
    return {".".join(filter(None, (d["contract"], d["name"] or d["kind"]))): d for d in run.json["definitions"]}


def only_adds(old: bytes, new: bytes) -> bool:
    rest = iter(new)
    return all(byte in rest for byte in old)
