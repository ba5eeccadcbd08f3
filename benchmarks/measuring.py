"""Times commands in new processes, and watches their memory (Linux)."""

import os
import statistics
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

SOLKIN = str(Path(sys.executable).with_name("solkin"))
ANY_STATUS = (0, 1, 2)
PARSE_ALONE = """
import multiprocessing, pathlib, sys, tree_sitter, tree_sitter_solidity
parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_solidity.language()))
def parse(file): parser.parse(file.read_bytes())
with multiprocessing.get_context("fork").Pool() as pool:
    files = [file for folder in sys.argv[1:] for file in pathlib.Path(folder).rglob("*.sol")]
    pool.map(parse, files, len(files) // 100 + 1)
    pool.close(), pool.join()
"""


class Measured(NamedTuple):
    seconds: float
    processor: float
    """Seconds of processor time, in all its processes."""
    megabytes: float


def python(code: str, *arguments: object) -> list[str]:
    return [sys.executable, "-c", code, *map(str, arguments)]


def measure(command: list, folder: Path, statuses: tuple[int, ...] = (0, 1), together: bool = False) -> Measured:
    """With an empty SOLKIN_HOME. Memory is that of the largest process, or of all `together`, which is sampled."""
    environment = os.environ | {"SOLKIN_HOME": str(folder / "home")}
    start, peak, ended = time.perf_counter(), [0.0], threading.Event()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(command, cwd=folder, env=environment, stdout=quiet, stderr=quiet)

    def watch() -> None:
        while together and not ended.wait(1):
            with suppress(psutil.Error):
                top = psutil.Process(process.pid)
                peak.append(sum(own.memory_full_info().pss for own in (top, *top.children(True))) / 1e6)

    threading.Thread(target=watch).start()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    ended.set()
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in statuses:
        raise SystemExit(f"{command} exited with {process.returncode}")
    return Measured(seconds, usage.ru_utime + usage.ru_stime, max(*peak, usage.ru_maxrss / 1000))


def medians(
    commands: dict[str, list], folder: Path, runs: int, statuses: tuple[int, ...] = (0, 1)
) -> dict[str, Measured]:
    """The commands take turns, so that a change in the machine's speed meets them all."""
    rounds = [[measure(command, folder, statuses) for command in commands.values()] for _ in range(runs)]
    columns = zip(commands, zip(*rounds, strict=True), strict=True)
    return {name: Measured(*map(statistics.median, zip(*own, strict=True))) for name, own in columns}


def show(title: str, measured: dict[str, Measured]) -> None:
    """The first is the yardstick."""
    first = next(iter(measured.values()))
    print(title)
    for name, (seconds, processor, megabytes) in measured.items():
        ratio = seconds / first.seconds
        print(
            f"  {name:34} {seconds:7.2f} s {ratio:7.3f} x {processor:7.1f} s on processors {megabytes:6.0f} MB",
            flush=True,
        )
