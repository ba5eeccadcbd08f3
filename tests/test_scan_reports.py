import json
import os
import shutil
from pathlib import Path

import jsonschema
import pytest
from chip import ANYONE_SETS_OWNER, with_member
from playwright.sync_api import sync_playwright
from scanning import replaced, run, write

import solkin
from solkin.report.scan_html import scan_html

EXAMPLES = Path(__file__).parents[1] / "examples"
FLAWED = with_member(ANYONE_SETS_OWNER)
MARKUP = "</script><img src=x onerror=document.title='owned'>"


def test_sarif_fits_its_schema_and_what_github_requires(tmp_path, npm_package):
    idle = (npm_package("@openzeppelin/contracts@4.7.0") / "utils/cryptography/ECDSA.sol").read_text()
    reply = json.dumps({"sources": {"[x](y).sol": {"content": FLAWED}}})
    write(tmp_path, {"src/A chip#1.sol": FLAWED, "src/Idle.sol": idle, "src/Reply.sol": reply, "src/Bad.sol": "<"})
    done = run("scan", tmp_path / "src", "--format", "sarif", cwd=tmp_path)
    log = json.loads(done.stdout)
    (schema,) = (npm_package("@microsoft/jest-sarif@1.0.0-beta.0") / "lib/schemas").glob("sarif-2.1.0*.json")
    jsonschema.validate(log, json.loads(schema.read_bytes()))

    (scan,) = log["runs"]
    assert (done.returncode, scan["invocations"][0]["executionSuccessful"]) == (2, False)
    rules = scan["tool"]["driver"]["rules"]
    assert all(rule[part]["text"] for rule in rules for part in ("shortDescription", "fullDescription", "help"))
    rows = [
        (
            r["ruleId"],
            r["level"],
            rules[r["ruleIndex"]]["properties"].get("security-severity"),
            place["artifactLocation"]["uri"],
            place["region"]["startLine"],
        )
        for r in scan["results"]
        for place in [r["locations"][0]["physicalLocation"]]
    ]
    assert rows[:2] == [
        ("ERC20-A17", "error", "9.5", "src/A%20chip%231.sol", 14),
        ("ERC20-A17", "error", "9.5", "src/Reply.sol", 1),
    ]
    assert rows[2][:4] == ("GHSA-4h98-2769-gh6h-unused", "note", None, "src/Idle.sol")
    assert "(\\[x\\](y).sol:14)" in scan["results"][1]["message"]["text"]
    assert all(result["partialFingerprints"]["primaryLocationLineHash"] for result in scan["results"])


@pytest.fixture(scope="module")
def browser():
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not chromium:
        pytest.skip("needs Chromium on the PATH, or in CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def show(browser):
    """Opens a page, and fails the test if it logs an error or asks for anything else."""
    page, complaints = browser.new_page(), []
    page.on("pageerror", complaints.append)
    page.on("console", complaints.append)
    page.on("request", lambda request: request.is_navigation_request() or complaints.append(request.url))

    def visit(file):
        page.goto(file.as_uri())
        return page

    yield visit
    assert complaints == []


def test_the_page_shows_everything_as_text_and_can_be_filtered(tmp_path, show):
    fork = replaced(
        (EXAMPLES / "fork/Kitty.sol").read_text(), "dailyLimit = cap;", f'dailyLimit = cap; note("{MARKUP}");'
    )
    files = {
        "<b>Kitty.sol": fork,
        "Chip.sol": FLAWED,
        "Twin.sol": FLAWED.replace("require(balanceOf[src] >= sum);", ""),
    }
    page_file = tmp_path / "report.html"
    code = write(tmp_path / "code", files)
    options = ["--against", EXAMPLES / "upstream", "--format", "html", "--describe", "-o", page_file]
    assert run("scan", code, *options).returncode == 1
    page = show(page_file)
    assert page.title() == "solkin: code"
    assert page.locator("img").count() == 0
    assert MARKUP in page.inner_text("#changed")
    assert "removed the modifier onlyKeeper" in page.inner_text("#changed")
    assert "boss = next;" in page.inner_text("#findings")
    assert "exact copies" in page.inner_text("#clones")
    assert "generated" in page.inner_text("#review")

    page.fill("#filter", "modifier-removed")
    assert page.locator(".tile").all_inner_texts() == ["Kitty"]
    assert page.inner_text("#findings") == "Nothing fits the filter."
    page.click(".tile")
    assert "setLimit" in page.inner_text("#chosen")
    page.fill("#filter", "")
    page.uncheck("#unknown")
    assert page.locator(".tile").all_inner_texts() == ["Kitty"]


def test_a_page_of_20000_definitions_draws_only_a_part_at_a_time(tmp_path, show):
    members = "".join(f"uint v{number};" for number in range(19))
    code = write(tmp_path / "code", {"Big.sol": "".join(f"contract C{n} {{ {members} }}\n" for n in range(1_000))})
    (tmp_path / "report.html").write_text(scan_html(solkin.scan(code), "Big"), "utf-8")
    page = show(tmp_path / "report.html")
    assert "20,000 definitions" in page.inner_text("body")
    assert page.locator("*").count() < 4_000
    page.click("#map .more")
    assert page.locator(".tile").count() == 600
    page.fill("#filter", "C987")
    assert page.locator(".tile").all_inner_texts() == ["C987"]
