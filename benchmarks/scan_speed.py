"""The speed of `solkin scan` beside jscpd: python -m benchmarks.scan_speed DATA_FOLDER --jscpd PATH

Commands run in turn, each in a new process with an empty SOLKIN_HOME, and the medians are compared.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

JSCPD_OPTIONS = ["--ignore-identifiers", "-s", "--max-size", "2mb", "--max-lines", "100000"]


def run_once(command: list[str], folder: Path) -> tuple[float, float]:
    """Seconds, and the megabytes of its largest process."""
    environment = os.environ | {"SOLKIN_HOME": str(folder / "home")}
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(command, cwd=folder, env=environment, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        raise SystemExit(f"{command[0]} exited with {process.returncode}")
    return time.perf_counter() - start, usage.ru_maxrss / 1000


def compare(title: str, commands: dict[str, list[str]], folder: Path, runs: int) -> None:
    """The first command is the yardstick."""
    rounds = [[run_once(command, folder) for command in commands.values()] for _ in range(runs)]
    medians = [[statistics.median(column) for column in zip(*own, strict=True)] for own in zip(*rounds, strict=True)]
    print(title)
    for name, (seconds, megabytes) in zip(commands, medians, strict=True):
        print(f"  {name:28} {seconds:6.2f} s  {seconds / medians[0][0]:5.2f} x  {megabytes:5.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--jscpd", default="jscpd")
    parser.add_argument("--corpus", default="test/chains-2023/optimism")
    parser.add_argument("--files", type=int, default=200)
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    files = sorted((arguments.data / arguments.corpus).glob("*.sol"))[: arguments.files]
    solkin = [str(Path(sys.executable).with_name("solkin")), "scan"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "in").mkdir()
        for file in files:
            shutil.copy(file, folder / "in")
        commands = {
            "jscpd": [arguments.jscpd, *JSCPD_OPTIONS, "in"],
            "solkin scan": [*solkin, "in"],
            "solkin scan --format json": [*solkin, "in", "--format", "json"],
            "solkin.scan": [sys.executable, "-c", "import solkin; solkin.scan('in')"],
        }
        compare(f"{len(files)} files", commands, folder, arguments.runs)
        ordinary = sorted(files, key=lambda file: file.stat().st_size)[len(files) // 2]
        commands = {
            "import numpy, tree_sitter": [sys.executable, "-c", "import numpy, tree_sitter"],
            "solkin scan": [*solkin, f"in/{ordinary.name}"],
        }
        compare(f"the median file ({ordinary.stat().st_size // 1000} kB)", commands, folder, 2 * arguments.runs)


if __name__ == "__main__":
    main()
