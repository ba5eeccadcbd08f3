import re
import shlex
import shutil
from pathlib import Path

import pytest
from scanning import run

from solkin.analysis.changes import KINDS
from solkin.bugs.signatures import load_bugs
from solkin.settings import load_settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("name", ["scan", "libraries", "bugs", "ci", "index", "search"])
def test_the_commands_of_a_page_run(checkout, name):
    lines = "".join(blocks(ROOT / "docs" / f"{name}.md", "sh")).splitlines()
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("solkin ")]
    assert commands
    for arguments in commands:
        done = run(*arguments)
        assert done.returncode == 0, (arguments, done.stderr)


def test_the_python_example_runs(checkout, capsys):
    exec(blocks(ROOT / "docs/python.md", "python")[0], {})
    assert "setLimit ['modifier-removed']" in capsys.readouterr().out


def test_the_search_example_runs(checkout, capsys):
    exec(blocks(ROOT / "docs/search.md", "python")[0], {})
    assert capsys.readouterr().out.startswith("exact 1 draw []\nnear 1 draw ['check-removed', ")


def test_the_example_files_open(checkout):
    (checkout / "solkin.toml").write_text(blocks(ROOT / "docs/ci.md", "toml")[0])
    assert load_settings().fail_on == "low"
    (checkout / "bugs.json").write_text(blocks(ROOT / "docs/bugs.md", "json")[0], "utf-8")
    assert [bug.id for bug in load_bugs(checkout / "bugs.json")] == ["open-limit"]


def test_every_kind_of_change_is_listed_in_its_order():
    section = (ROOT / "docs/scan.md").read_text().partition("## Changes")[2]
    assert tuple(re.findall(r"`([a-z]+-[a-z]+)`", section)) == KINDS


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
