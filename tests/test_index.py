"""`solkin index`, and retrieval from an index."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from doc_support import CASES, by_name, saved, solkin

from solkin import SolkinError, describe
from solkin.index import Index, build_index, libraries
from solkin.index.store import DATABASE, open_to_write
from solkin.writing.describing import code_in
from solkin.writing.embedders import load_embedder
from solkin.writing.examples import TERMS
from solkin.writing.relatives import StaleIndexWarning
from solkin.writing.retrieval import Retriever
from solkin.writing.shelves import Library, Shelf

SET_FEE = "function setFee(uint256 newFee) external { require(newFee < 9); fee = newFee; }"
TILL = f"""contract Till {{
    /// @notice Sets the new fee.
    {SET_FEE}
    // Counts what is in the drawer
    function count() external view returns (uint256 total) {{ for (uint i; i < 3; i++) total += coins[i]; }}
    function bare() external {{}}
}}
"""


def summaries(folder):
    with Index(folder) as index:
        shelf = index.shelf()
        return [shelf.example(row).comment.summary for row in range(len(shelf.term_counts))]


def execute(folder, statement):
    with closing(sqlite3.connect(folder / DATABASE)) as connection, connection:
        return connection.execute(statement).fetchall()


@pytest.fixture
def index(tmp_path):
    saved(tmp_path / "corpus" / "A.sol", TILL)
    saved(tmp_path / "corpus" / "B.sol", "\n\n" + TILL)
    build_index(tmp_path / "corpus", tmp_path / "index")
    return tmp_path / "index"


def test_copies_are_stored_once_and_changes_are_followed(index, tmp_path):
    def again():
        report = solkin("index", tmp_path / "corpus", "--index", index, "--format", "json").json
        return [report[key] for key in ("added", "unchanged", "removed", "embedded", "definitions", "comments")]

    assert again() == [0, 2, 0, 0, 3, 2]
    saved(tmp_path / "corpus" / "A.sol", TILL.replace("new fee", "next fee").replace("bare()", "other()"))
    assert again() == [1, 1, 0, 1, 4, 3]
    (tmp_path / "corpus" / "B.sol").unlink()
    assert again() == [0, 1, 1, 0, 3, 2]
    assert sorted(summaries(index)) == ["Counts what is in the drawer", "Sets the next fee"]


def test_an_index_is_self_contained(index, tmp_path):
    moved = shutil.move(index, tmp_path / "moved")
    shutil.rmtree(tmp_path / "corpus")
    file = saved(tmp_path / "Mine.sol", f"contract Mine {{ {SET_FEE} }}")
    first = by_name(solkin("doc", file, "--index", moved, "--format", "json"))["Mine.setFee"]["drew_on"][0]
    assert (first["file"], first["line"], first["contract"]) == (str(tmp_path / "corpus" / "A.sol"), 3, "Till")


def test_vectors_are_made_again_from_the_index_when_the_encoder_changes(index, tmp_path):
    vectors = execute(index, "SELECT vector FROM features")
    shutil.rmtree(tmp_path / "corpus")
    execute(index, "UPDATE settings SET value = 'older' WHERE key = 'identity'")
    execute(index, "UPDATE features SET vector = zeroblob(length(vector))")
    with pytest.warns(StaleIndexWarning, match="solkin index --index"):
        assert "fee" in describe([SET_FEE], index)[0]
    assert solkin("index", "--index", index).status == 0
    assert execute(index, "SELECT vector FROM features") == vectors


def test_what_is_not_an_index_is_refused(index, tmp_path):
    with pytest.raises(SolkinError, match="is no index"):
        describe([SET_FEE], tmp_path / "nowhere")
    execute(index, "PRAGMA user_version = 99")
    assert "format 99" in solkin("index", tmp_path / "corpus", "--index", index).err
    (index / DATABASE).write_bytes(b"not a database" * 100)
    with pytest.raises(SolkinError, match="cannot be used"):
        Index(index)


def test_one_writer_at_a_time_and_readers_see_no_half_of_its_work(index, tmp_path):
    with open_to_write(index) as connection:
        connection.execute("DELETE FROM comments")
        assert "another solkin is writing" in solkin("index", tmp_path / "corpus", "--index", index).err
        assert len(summaries(index)) == 2
    assert len(summaries(index)) == 2


def test_a_bad_file_is_reported_and_the_rest_is_indexed(tmp_path):
    bad = saved(tmp_path / "Bad.sol", "<html>")
    run = solkin(
        "index", bad, CASES / "etherscan-double-brace", saved(tmp_path / "A.sol", TILL), "--index", tmp_path / "i"
    )
    assert run.status == 2
    assert "Bad.sol" in run.err
    assert "Sets the new fee" in summaries(tmp_path / "i")


def test_processes_make_the_same_index(tmp_path):
    for number in range(8):
        saved(tmp_path / "corpus" / f"{number}.sol", TILL + TILL.replace("count", f"count{number}") + " " * 200_000)
    for processes in (1, 2):
        build_index(tmp_path / "corpus", tmp_path / str(processes), processes=processes)
    for table in ("places", "members", "codes", "comments", "features"):
        assert execute(tmp_path / "1", f"SELECT * FROM {table}") == execute(tmp_path / "2", f"SELECT * FROM {table}")


def test_fetched_libraries_are_drawn_on(tmp_path, monkeypatch):
    monkeypatch.setattr(libraries, "fetched_specs", lambda: {"tills@1.0.0"})
    monkeypatch.setattr(
        libraries, "documented_definitions", lambda: [("tills", code_in(SET_FEE), b"/// Sets the new fee.")]
    )
    libraries.cache_folder().mkdir()
    file = saved(tmp_path / "Mine.sol", f"contract Mine {{ {SET_FEE} }}")
    assert by_name(solkin("doc", file, "--format", "json"))["Mine.setFee"]["drew_on"][0]["file"] == "tills"


def test_the_papers_retrieval_ranks_by_the_mixed_score_and_can_bar_a_row(index):
    weights = np.ones(TERMS, np.float32)
    with Index(index) as opened:
        retriever = Retriever(Library([opened.shelf()], weights), weights, load_embedder(None), None)
        (same, other), (barred,) = retriever.neighbours([code_in(SET_FEE)] * 2, [[], [0]])
    assert (same.example.code.name, same.fit) == ("setFee", 1)
    assert other.fit < 0.5
    assert barred.example.code.name == "count"


def test_whitening_stops_one_loud_direction_from_deciding():
    vectors = np.random.default_rng(0).normal(size=(3_000, 16)).astype(np.float32)
    vectors[:, 0] *= 30
    query = vectors[:1].copy()
    query[0, 0] += 15
    library = Library([Shelf(None, np.zeros(0, np.uint32), np.zeros(3_000, np.intp), vectors)], np.ones(TERMS))
    assert np.argmin(np.linalg.norm(vectors - query, axis=1)) != 0
    assert library.by_vectors(query, 5, [[]])[0][0] == 0
