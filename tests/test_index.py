"""`solkin index`, and retrieval from an index."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest
from doc_support import CASES, by_name, saved, solkin
from indexing import SET_FEE, TILL, execute, made_up_corpus, tables

from solkin import SolkinError, describe, scan, search
from solkin.index import Index, build_index, features, intake, libraries
from solkin.index.store import DATABASE, open_to_write
from solkin.writing.describing import code_in
from solkin.writing.embedders import load_embedder
from solkin.writing.examples import TERMS
from solkin.writing.relatives import StaleIndexWarning
from solkin.writing.retrieval import Retriever
from solkin.writing.shelves import Library, Shelf


def summaries(folder):
    with Index(folder) as index:
        shelf = index.shelf()
        return [shelf.example(row).comment.summary for row in range(len(shelf.term_counts))]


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
    vectors = execute(index, "SELECT vector FROM vectors ORDER BY vector")
    shutil.rmtree(tmp_path / "corpus")
    execute(index, "UPDATE settings SET value = 'older' WHERE key = 'identity'")
    execute(index, "UPDATE vectors SET vector = zeroblob(length(vector))")
    with pytest.warns(StaleIndexWarning, match="solkin index --index"):
        assert "fee" in describe([SET_FEE], index)[0]
    assert solkin("index", "--index", index).status == 0
    assert execute(index, "SELECT vector FROM vectors ORDER BY vector") == vectors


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


def test_processes_make_the_same_index_however_the_work_is_cut(tmp_path, monkeypatch):
    corpus = made_up_corpus(tmp_path / "corpus", 40)
    build_index(corpus, tmp_path / "1", processes=1)
    monkeypatch.setattr(intake, "_BATCH_BYTES", 10_000)
    build_index(corpus, tmp_path / "2", processes=2)
    assert tables(tmp_path / "1") == tables(tmp_path / "2")


def test_an_unchanged_file_is_not_opened_and_any_change_is_seen(index, tmp_path, monkeypatch):
    monkeypatch.setattr(intake, "_SETTLING_NANOSECONDS", 0)
    corpus, opened = tmp_path / "corpus", []
    build_index(corpus, index)
    monkeypatch.setattr(intake, "load", lambda path: opened.append(path.name) or path.read_bytes())
    assert (build_index(corpus, index).unchanged, opened) == (2, [])
    before = (corpus / "A.sol").stat()
    saved(corpus / "A.sol", TILL.replace("< 9", "< 8"))
    os.utime(corpus / "A.sol", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (build_index(corpus, index).added, opened) == (1, ["A.sol"])


def test_nothing_is_left_of_what_was_deleted(index, tmp_path):
    made_up_corpus(tmp_path / "corpus" / "more", 9)
    before = tables(index)
    build_index(tmp_path / "corpus", index)
    shutil.rmtree(tmp_path / "corpus" / "more")
    assert build_index(tmp_path / "corpus", index).removed == 9
    assert tables(index) == before


def test_a_known_contract_in_a_comment_is_no_copy(index, tmp_path):
    file = saved(tmp_path / "corpus" / "C.sol", f"/*\n{TILL}*/\ncontract Other {{}}\n")
    build_index(file, index)
    assert search(f"{tmp_path}/corpus/A.sol:Till", index).results[0].hits[0].copies == 2


def test_each_json_form_is_a_place_and_loses_what_it_no_longer_holds(index, tmp_path):
    def copies_with(**forms):
        for name, keys in forms.items():
            saved(tmp_path / "corpus" / f"{name}.json", json.dumps({"sources": {k: {"content": TILL} for k in keys}}))
        build_index(tmp_path / "corpus", index)
        return search(f"{tmp_path}/corpus/A.sol:Till", index).results[0].hits[0].copies - 2

    assert copies_with(a=["T.sol", "U.sol"], b=["T.sol"]) == 3
    assert copies_with(a=["T.sol"]) == 2


def test_a_skipped_file_is_reported_on_every_run_and_a_missing_one_is_not_stored(index, tmp_path):
    saved(tmp_path / "corpus" / "Bad.sol", "<html>")
    assert [solkin("index", tmp_path / "corpus", "--index", index).status for _ in range(2)] == [2, 2]
    assert solkin("index", tmp_path / "Nowhere.sol", "--index", index).status == 2
    assert [Path(file.file).name for file in scan(index=index).files if file.status != "read"] == ["Bad.sol"]
    (tmp_path / "empty").mkdir()
    assert "no Solidity" in solkin("index", tmp_path / "empty", "--index", index).err


def test_stored_features_change_only_with_their_version(index):
    stored = execute(index, "SELECT letters, syntax FROM outlines") + execute(index, "SELECT * FROM prose")
    assert (features.VERSION, sha256(repr(stored).encode()).hexdigest()[:8]) == ("1", "f2d90d57")


@pytest.fixture
def format_1(tmp_path):
    (tmp_path / "old").mkdir()
    with closing(sqlite3.connect(tmp_path / "old" / DATABASE)) as connection:
        connection.executescript(Path(__file__).with_name("index_format_1.sql").read_text())
    return tmp_path / "old"


@pytest.mark.parametrize("is_writable", [True, False])
def test_format_1_opens_whole(format_1, tmp_path, monkeypatch, is_writable):
    access = os.access
    monkeypatch.setattr(
        os, "access", lambda path, mode: (is_writable or "old" not in Path(path).parts) and access(path, mode)
    )
    assert sorted(summaries(format_1)) == ["Counts what is in the drawer", "Doubles a given number", "Sets the new fee"]
    swept = scan(index=format_1)
    assert [(f.id, f.file, f.name, f.line) for f in swept.findings] == [
        ("ERC20-A17", "/corpus/Chip.sol", "setOwner", 14)
    ]
    assert "index them again" in swept.notes[-1]
    hit = search(f"{saved(tmp_path / 'Mine.sol', TILL)}:Till", format_1).results[0].hits[0]
    assert [(p.file, p.line) for p in hit.places] == [("/corpus/Till.sol", 1), ("/corpus/reply.json:Till.sol", 3)]
    assert execute(format_1, "PRAGMA user_version") == [(2 if is_writable else 1,)]


def test_format_1_takes_new_files(format_1, tmp_path):
    report = build_index(saved(tmp_path / "Mine.sol", TILL), format_1)
    assert (report.added, report.files, report.contracts, report.comments) == (1, 5, 3, 3)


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
