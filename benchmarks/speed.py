"""Every command and Python function on three sizes of input, with its peak memory, beside its peer.

    python -m benchmarks.speed DATA WORK [--parts code docs index models whole] [--sizes file project large] [--runs 5]

npm installs the peers and the project into WORK. `models` needs PyPI's solidity-parser, and `whole` runs `clones` on
all of test/. Each run is a new process with an empty SOLKIN_HOME; commands take turns, and medians are compared.
"""

import argparse
import json
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.measuring import ANY_STATUS, PARSE_ALONE, SOLKIN, measure, medians, python, show
from solkin.solidity.definitions import read_unit

PACKAGES = ["jscpd@5.4.3", "solhint@6.2.4", "@openzeppelin/contracts@5.7.0"]
JSCPD_OPTIONS = ["--ignore-identifiers", "-s", "--max-size", "2mb", "--max-lines", "100000"]
LARGE_FILES = 200

INDEX_ANEW = (
    "import sys, tempfile, solkin.index as i\nwith tempfile.TemporaryDirectory() as d: i.build_index(sys.argv[1], d)"
)
READ_FILES = (
    "import pathlib, sys, solkin; files = [f.read_text('latin-1') for f in pathlib.Path(sys.argv[1]).rglob('*.sol')]; "
)


def prepare(data: Path, work: Path) -> None:
    """The folders `file`, `project` (OpenZeppelin) and `large` (deployed contracts, about ten times its lines)."""
    if (work / "large").exists():
        return
    (work / "file").mkdir(parents=True, exist_ok=True)
    (work / "package.json").write_text("{}")
    (work / "solhint.json").write_text(json.dumps({"rules": {"use-natspec": "warn"}}))
    subprocess.run(["npm", "install", "--ignore-scripts", "--silent", *PACKAGES], cwd=work, check=True)
    other_files = shutil.ignore_patterns("build", "*.json", "*.md")
    shutil.copytree(work / "node_modules/@openzeppelin/contracts", work / "project", ignore=other_files)
    files = sorted((data / "test/chains-2023/optimism").glob("*.sol"))[:LARGE_FILES]
    shutil.copy(sorted(files, key=lambda file: file.stat().st_size)[LARGE_FILES // 2], work / "file")
    (work / "large").mkdir()
    for file in files:
        shutil.copy(file, work / "large")


def code(size: str, work: Path, runs: int) -> None:
    commands = {
        "jscpd": ["node_modules/.bin/jscpd", *JSCPD_OPTIONS, size],
        "tree-sitter alone, on every core": python(PARSE_ALONE, size),
        "solkin --help": [SOLKIN, "--help"],
        "solkin scan": [SOLKIN, "scan", size],
        **{f"  --format {form}": [SOLKIN, "scan", size, "--format", form] for form in ("json", "sarif", "html")},
        "solkin.scan": python(f"import solkin; solkin.scan('{size}')"),
        "solkin clones": [SOLKIN, "clones", size],
        **{f"  --level {level}": [SOLKIN, "clones", size, "--level", level] for level in ("contract", "file")},
        "solkin.find_clones": python(f"import solkin; solkin.find_clones('{size}')"),
        "solkin cluster": [SOLKIN, "cluster", size],
        "solkin.find_families": python(f"import solkin; solkin.find_families('{size}')"),
        "solkin embed": [SOLKIN, "embed", size, "-o", "vectors.npz"],
        "solkin.embed": python(READ_FILES + "solkin.embed(files)", size),
    }
    show(f"{size}: code", medians(commands, work, runs, ANY_STATUS))


def docs(size: str, work: Path, runs: int) -> None:
    """These are slow, so each runs once but for `--check`."""
    solhint = ["node_modules/.bin/solhint", "--disc", "--noPoster", "-c", "solhint.json", f"{size}/**/*.sol"]
    measured = {"solhint, use-natspec": measure(solhint, work)}
    measured |= medians({"solkin doc --check": [SOLKIN, "doc", size, "--check"]}, work, runs, ANY_STATUS)
    measured["solkin doc"] = measure([SOLKIN, "doc", size], work, ANY_STATUS)
    show(f"{size}: docs", measured)


def index(size: str, work: Path, runs: int) -> None:
    file = next((work / "file").iterdir())
    function = [d for d in read_unit(file.read_bytes()).walk() if d.has_body and d.name and d.contract][-1]
    query, folder = f"{file}:{function.contract}.{function.name}", f"{size}.index"
    shutil.rmtree(work / folder, ignore_errors=True)
    measure([SOLKIN, "index", size, "--index", folder], work, ANY_STATUS)
    commands = {
        "tree-sitter alone, on every core": python(PARSE_ALONE, size),
        "build_index": python(INDEX_ANEW, size),
        "solkin index, nothing changed": [SOLKIN, "index", size, "--index", folder],
        "solkin scan --index": [SOLKIN, "scan", "--index", folder],
        "solkin search": [SOLKIN, "search", query, "--index", folder],
        "solkin.search": python("import sys, solkin; solkin.search(*sys.argv[1:])", query, folder),
    }
    show(f"{size}: index", medians(commands, work, runs, ANY_STATUS))


def main() -> None:
    sized = {"code": code, "docs": docs, "index": index}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--parts", nargs="+", default=[*sized, "models", "whole"])
    parser.add_argument("--sizes", nargs="+", default=["file", "project", "large"])
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    data, work = arguments.data.resolve(), arguments.work.resolve()
    prepare(data, work)
    for part in (sized[name] for name in arguments.parts if name in sized):
        for size in arguments.sizes:
            part(size, work, arguments.runs)
    if "models" in arguments.parts:
        subprocess.run([sys.executable, "-m", "benchmarks.srcl_speed", data], check=True)
        subprocess.run([sys.executable, "-m", "benchmarks.comment_speed", data, work], check=True)
    if "whole" in arguments.parts:
        command = [SOLKIN, "clones", data / "test/ethereum-2019", data / "test/chains-2023"]
        show("all of test/", {"solkin clones, all its processes": measure(command, work, ANY_STATUS, together=True)})


if __name__ == "__main__":
    main()
