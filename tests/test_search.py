"""`solkin search`, and clones and families in an index."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from doc_support import saved
from doc_support import solkin as command
from indexing import SET_FEE, TILL, made_up_contract, made_up_corpus

import solkin
from solkin.index import Index, build_index, cells
from solkin.index.schema import Level

PAY = """contract Desk {
    constructor() { clerk = msg.sender; }
    function pay(address payee, uint256 sum) external {
        require(msg.sender == clerk, "no");
        owed[payee] -= sum;
        token.transfer(payee, sum);
        emit Paid(payee, sum);
    }
    event Paid(address payee, uint256 sum);
}
"""
UNGUARDED = PAY.replace('        require(msg.sender == clerk, "no");\n', "")
FILES = {
    "a": PAY,
    "b": "\n// spaced out\n" + PAY.replace("sum;", "sum ;\n"),
    "renamed": PAY.replace("payee", "to"),
    "unguarded": TILL + UNGUARDED,
    "other": made_up_contract(1, 2),
}


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """A query, beside an index whose files are gone."""
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        saved(tmp_path / "corpus" / f"{name}.sol", text)
    build_index("corpus", "index")
    shutil.move("corpus", "gone")
    return saved(Path("Mine.sol"), PAY)


def brief(hits):
    return [(hit.match, [(Path(place.file).stem, place.line) for place in hit.places]) for hit in hits]


def test_a_function_with_its_copies_and_differences(mine):
    (answer,) = solkin.search("Mine.sol:Desk.pay", "index").results
    hits = {hit.match: hit for hit in answer.hits}
    assert sorted(brief(answer.hits[:3])) == [
        ("exact", [("a", 3), ("b", 5)]),
        ("near", [("unguarded", 10)]),
        ("renamed", [("renamed", 3)]),
    ]
    assert (answer.hits[0].similarity, answer.hits[0].copies, answer.hits[0].places[1].end_line) == (1, 2, 11)
    assert [(change.kind, change.line) for change in hits["near"].changes] == [("check-removed", 11)]
    assert answer.hits[-1].match == "distant"


def test_a_threshold_gives_all_that_are_above_it(mine):
    every = solkin.search("Mine.sol:Desk.pay", "index", threshold=0).results[0].hits
    assert solkin.search("Mine.sol:Desk.pay", "index", threshold=every[2].similarity).results[0].hits == every[:3]
    assert solkin.search("Mine.sol:Desk.pay", "index", top=2).results[0].hits == every[:2]
    assert brief(solkin.search("Mine.sol:Desk.pay", "index", threshold=1).results[0].hits)[0][0] == "exact"


def test_contracts_and_files(mine):
    for query, added in (("Mine.sol:Desk", []), ("Mine.sol", ["added `Till`"])):
        hits = {Path(hit.places[0].file).stem: hit for hit in solkin.search(query, "index").results[0].hits[::-1]}
        assert (hits["a"].match, hits["a"].copies, hits["renamed"].match) == ("exact", 2, "renamed")
        assert hits["unguarded"].changes[0].kind == "check-removed"
        assert [change.summary for change in hits["unguarded"].changes[1:]] == added


@pytest.mark.parametrize(
    ("query", "level", "kinds"),
    [
        ("Mine.sol", "function", ["constructor", "function"]),
        ("Mine.sol", "contract", ["contract"]),
        ("Mine.sol:Desk", "function", ["constructor", "function"]),
        ("Mine.sol:Desk.constructor", None, ["constructor"]),
        ("Mine.sol:Desk.Paid", None, ["event"]),
        ("Mine.sol:pay", None, ["function"]),
        ("odd:name", None, ["function"]),
    ],
)
def test_what_a_query_selects(mine, query, level, kinds):
    saved(Path("odd:name"), SET_FEE)
    results = solkin.search(query, "index", level=level).results
    assert [(answer.kind, answer.hits[0].match) for answer in results] == [(kind, "exact") for kind in kinds]


def test_the_command(mine):
    text = command("search", "Mine.sol:Desk.pay", "--index", "index").out
    assert "1.000  exact    2 copies" in text
    assert "line 11  check-removed" in text
    report = command("search", "Mine.sol:Desk", "--index", "index", "--format", "json", "-k", "1").json
    assert (report["schema"], [hit["copies"] for hit in report["results"][0]["hits"]]) == (1, [2])
    for query, cause in (
        ("Mine.sol:Desk.pays", "did you mean Desk.pay"),
        ("No.sol", "cannot be read"),
        (".", "folder"),
    ):
        run = command("search", query, "--index", "index")
        assert (run.status, cause in run.err) == (2, True)


def test_cells_find_what_exact_search_does_through_additions_and_deletions(tmp_path, monkeypatch):
    monkeypatch.setattr(cells, "FEWEST_TO_FILE", 500)
    corpus = made_up_corpus(tmp_path / "corpus", 240)
    files = sorted(corpus.iterdir())
    for paths, deleted in ((files[:120], []), (corpus, []), (corpus, files[:20]), (corpus, files[20:150])):
        for file in deleted:
            file.unlink()
        build_index(paths, tmp_path / "index")
        with Index(tmp_path / "index") as index:
            assert len(cells.centres_of(index.connection, Level.function)[0])
            nearest = index.nearest(Level.function)
            queries = np.concatenate([vectors for _, vectors in nearest.blocks()])[::20]
            pairs = zip(nearest.roughly(queries, 10), nearest.exactly(queries, 10), strict=True)
            assert np.mean([np.isin(exact, rough) for (rough, _), (exact, _) in pairs]) > 0.95


@pytest.mark.parametrize("level", ["function", "contract", "file"])
def test_clones_in_an_index_are_those_of_its_files(mine, level):
    def groups(*paths, **options):
        found = solkin.find_clones(*paths, level=level, **options).groups
        return [(g.match, sorted((Path(c.file).stem, c.line, c.end_line, c.against) for c in g.copies)) for g in found]

    assert groups(index="index") == groups("gone") != []
    assert groups(mine, index="index") == groups(mine, against="gone") != []


def test_families_in_an_index_are_those_of_its_files(mine):
    def families(*paths, **options):
        return [(family.name, family.size) for family in solkin.find_families(*paths, k=3, **options).families]

    assert families(index="index") == families("gone")
    assert families(mine, index="index") == families([mine, "gone"])
    assert command("cluster", "--index", "index", "--format", "json").json["families"]
    assert "embeds it again" in command("clones", "--index", "index", "--encoder", "srcl").err
    assert [command(name).status for name in ("scan", "clones", "cluster")] == [2, 2, 2]
