"""From source to vector: `srcl` beside the paper's stack, on one core. Needs PyPI's solidity-parser.

    python -m benchmarks.srcl_speed DATA [--contracts 100]

The paper's stack is that ANTLR parser, and the network in PyTorch in fp32, cut and padded to 256 nodes. It is timed
with the shipped network's shape and with the paper's. Weights do not matter to the time, so they are random.
"""

import argparse
import os
import random
import time
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import replace
from pathlib import Path
from zlib import crc32

import torch
from solidity_parser import parser as antlr
from threadpoolctl import threadpool_limits

import solkin
from benchmarks.embedders import print_header, print_row
from benchmarks.similarity_score import rows
from solkin.models.settings import PRESETS
from solkin.solidity.sequences import NODE_TYPES
from solkin.training.network import Network

WINDOW, BATCH, VALUES = 256, 16, 20_529


def walk(node: object, found: list[tuple[int, int]]) -> None:
    if isinstance(node, dict) and "type" in node:
        value = node.get("name") or f"{node['type']}-Value"
        found.append((crc32(node["type"].encode()) % len(NODE_TYPES), crc32(str(value).encode()) % VALUES))
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        walk(child, found)


def paper_sequences(sources: list[str]) -> torch.Tensor:
    padded = []
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
        for source in sources:
            found: list[tuple[int, int]] = []
            with suppress(Exception):  # it fails on some valid contracts, which only saves it time
                walk(antlr.parse(source), found)
            padded.append((found + [(0, 0)] * WINDOW)[:WINDOW])
    return torch.tensor(padded)


def seconds(job, *arguments) -> tuple[float, object]:
    began = time.process_time()
    result = job(*arguments)
    return time.process_time() - began, result


@torch.no_grad()
def run_network(network: Network, sequences: torch.Tensor) -> None:
    for batch in sequences.split(BATCH):
        network(batch[..., 0], batch[..., 1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--contracts", type=int, default=100)
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    torch.set_num_threads(1)
    threadpool_limits(1)  # idle BLAS threads spin, and their time would count
    pairs = rows(arguments.data / "test/clone-pairs.jsonl")
    distinct = sorted({pair["a"] for pair in pairs if pair["corpus"] == "ethereum-2019"})  # the Solidity of its day
    drawn = random.Random(0).sample(distinct, arguments.contracts + 10)
    warm_up, sources = drawn[:10], drawn[10:]
    paper_sequences(warm_up)
    parsing, sequences = seconds(paper_sequences, sources)
    times = {}
    for preset in ("srcl", "paper"):
        network = Network(replace(PRESETS[preset], window=WINDOW), VALUES).eval()
        run_network(network, sequences[:BATCH])
        times[f"solidity-parser and fp32, shape of `--preset {preset}`"] = (
            parsing + seconds(run_network, network, sequences)[0]
        )
    for encoder in ("srcl", "default"):
        solkin.embed(warm_up, encoder)
        # A contract that was met before is not parsed again, so each encoder gets texts of its own.
        own = [source.replace("(", "(" + " " * len(encoder)) for source in sources]
        times[f"`{encoder}`"] = seconds(solkin.embed, own, encoder)[0]
    print_header("Stack", "Contracts a second", "Against the first")
    for name, spent in times.items():
        print_row(name, f"{len(sources) / spent:,.1f}", f"{next(iter(times.values())) / spent:,.1f}x")


if __name__ == "__main__":
    main()
