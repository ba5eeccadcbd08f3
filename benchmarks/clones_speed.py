"""`solkin clones` beside jscpd: python -m benchmarks.clones_speed DATA_FOLDER --jscpd PATH [--whole]

`--whole` instead runs once on all of test/, and watches the memory of all its processes together (Linux only).
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from benchmarks.scan_speed import JSCPD_OPTIONS, compare

SOLKIN = str(Path(sys.executable).with_name("solkin"))


def megabytes(process: int) -> float:
    """Of a process and its children, with shared pages counted once."""
    with suppress(OSError, TypeError):  # it has just ended
        own = int(re.search(r"Pss:\s+(\d+)", Path(f"/proc/{process}/smaps_rollup").read_text())[1]) / 1000
        children = Path(f"/proc/{process}/task/{process}/children").read_text().split()
        return own + sum(megabytes(int(child)) for child in children)
    return 0


def whole(data: Path) -> None:
    start, peak = time.perf_counter(), 0.0
    command = [SOLKIN, "clones", data / "test/ethereum-2019", data / "test/chains-2023", "--jobs", "2"]
    with tempfile.NamedTemporaryFile("r") as report, subprocess.Popen([*command, "-o", report.name]) as process:
        while process.poll() is None:
            peak = max(peak, megabytes(process.pid))
            time.sleep(0.5)
        print(*report.readlines()[-2:], f"{time.perf_counter() - start:.0f} s, {peak:.0f} MB at most", sep="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--jscpd", default="jscpd")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--whole", action="store_true")
    arguments = parser.parse_args()
    if arguments.whole:
        whole(arguments.data)
        return
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name, "in")).mkdir()
        for file in sorted((arguments.data / "test/chains-2023/optimism").glob("*.sol"))[:200]:
            shutil.copy(file, folder)
        commands = {
            "jscpd": [arguments.jscpd, *JSCPD_OPTIONS, "in"],
            "solkin clones": [SOLKIN, "clones", "in"],
            "clones --format json": [SOLKIN, "clones", "in", "--format", "json"],
            "clones --level contract": [SOLKIN, "clones", "in", "--level", "contract"],
            "clones --level file": [SOLKIN, "clones", "in", "--level", "file"],
            "solkin embed": [SOLKIN, "embed", "in", "-o", "vectors.npz"],
        }
        compare("200 files", commands, Path(name), arguments.runs)


if __name__ == "__main__":
    main()
