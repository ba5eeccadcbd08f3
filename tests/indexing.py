"""Shared by the tests of the index and of what reads it."""

import random
import sqlite3
from contextlib import closing

from solkin.index.store import DATABASE

SET_FEE = "function setFee(uint256 newFee) external { require(newFee < 9); fee = newFee; }"
TILL = f"""contract Till {{
    /// @notice Sets the new fee.
    {SET_FEE}
    // Counts what is in the drawer
    function count() external view returns (uint256 total) {{ for (uint i; i < 3; i++) total += coins[i]; }}
    function bare() external {{}}
}}
"""
_WORDS = ["fee", "rate", "pool", "debt", "share", "round", "claim", "stake", "limit", "price", "vote", "bond"]
_STATEMENTS = ["require({} > {});", "{} += {};", "emit Moved({}, {});", "{} = pay({});", "if ({} == 0) {}++;"]
_TABLES = "inputs files places parts members texts items comments prose outlines vectors centres cells findings dropped"


def execute(folder, statement):
    with closing(sqlite3.connect(folder / DATABASE)) as connection, connection:
        return connection.execute(statement).fetchall()


def tables(folder):
    """All that an index holds, but for the times of its files."""
    return {
        table: execute(folder, f"SELECT {'id, path, digest' if table == 'inputs' else '*'} FROM {table}")
        for table in _TABLES.split()
    }


def made_up_contract(seed, functions=10):
    chance = random.Random(seed)

    def name():
        return "".join(map(str.title, chance.sample(_WORDS, 2)))

    def function():
        body = "\n".join(f"        {chance.choice(_STATEMENTS).format(name(), name())}" for _ in range(5))
        return f"    /// Moves the {name()}.\n    function do{name()}(uint256 sum) external {{\n{body}\n    }}\n"

    return f"contract Made{seed} {{\n{''.join(function() for _ in range(functions))}}}\n"


def made_up_corpus(folder, files, padding=0):
    """Each file has a contract of its own and two that recur. `padding` makes for more batches."""
    folder.mkdir()
    for number in range(files):
        text = f"pragma solidity ^0.8.0;\n{TILL}{made_up_contract(number // 7 + files)}{made_up_contract(number)}"
        (folder / f"{number:04}.sol").write_text(text + " " * padding)
    return folder
