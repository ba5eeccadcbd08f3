"""An index survives real kills, a full disk and a lost Dask worker, and can be read meanwhile."""

import os
import resource
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import psutil
import pytest
from distributed import Client
from indexing import execute, made_up_corpus, tables

import solkin
from solkin import dask_pool
from solkin.index import build_index
from solkin.index.store import DATABASE

FILES = 300
# The command line, with small batches and cells, and a commit after every step.
COMMAND = """
from solkin.cli import main
from solkin.index import cells, intake, run
intake._BATCH_BYTES, cells.FEWEST_TO_FILE, run._MOST_SECONDS = 30_000, 1_000, 0
main()
"""


def start(corpus, folder, *options, **popen):
    command = [sys.executable, "-c", COMMAND, "index", str(corpus), "--index", str(folder), "--jobs", "2", *options]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **popen)


def finish(process):
    errors = process.communicate(timeout=180)[1]
    assert process.returncode == 0, errors


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def rows(folder, table):
    with suppress(sqlite3.OperationalError):
        return (folder / DATABASE).exists() and execute(folder, f"SELECT count(*) FROM {table}")[0][0]
    return 0


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return made_up_corpus(tmp_path_factory.mktemp("faults") / "corpus", FILES)


@pytest.fixture(scope="module")
def undisturbed(corpus):
    finish(start(corpus, corpus.with_name("undisturbed")))
    found = tables(corpus.with_name("undisturbed"))
    assert len(found["files"]) == FILES
    assert found["cells"]
    return found


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_killed_in_every_stage_it_stays_readable_and_ends_the_same(corpus, undisturbed, tmp_path):
    cut_short = 0
    for table, count in (("settings", 0), ("files", 50), ("files", 200), ("vectors", 1), ("prose", 1), ("centres", 1)):
        process = start(corpus, tmp_path)
        wait_until(lambda: (tmp_path / DATABASE).exists() and rows(tmp_path, table) >= count)  # noqa: B023
        workers = psutil.Process(process.pid).children()
        process.kill()
        process.communicate()
        wait_until(lambda: not any(map(is_alive, workers)))  # noqa: B023
        assert execute(tmp_path, "PRAGMA integrity_check") == [("ok",)]
        if stored := rows(tmp_path, "files"):
            report = solkin.scan(index=tmp_path, jobs=1)
            assert (len(report.files), report.complete) == (stored, True)
            cut_short += any("not complete" in note for note in report.notes)
    assert cut_short
    finish(start(corpus, tmp_path))
    assert tables(tmp_path) == undisturbed


def test_readers_work_and_a_second_writer_is_refused_during_a_write(corpus, undisturbed, tmp_path):
    process = start(corpus, tmp_path)
    wait_until(lambda: rows(tmp_path, "files"))
    process.send_signal(signal.SIGSTOP)
    try:
        with pytest.raises(solkin.SolkinError, match="another solkin is writing"):
            build_index(corpus, tmp_path)
    finally:
        process.send_signal(signal.SIGCONT)
    copies = []
    while not copies or process.poll() is None:
        copies.append(solkin.search(f"{corpus}/0000.sol:Till.setFee", tmp_path, places=0).results[0].hits[0].copies)
    finish(process)
    assert copies == sorted(copies)
    assert tables(tmp_path) == undisturbed


def test_a_full_disk_is_named_and_loses_nothing(corpus, undisturbed, tmp_path):
    process = start(corpus, tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3_000_000,) * 2))
    assert "disk is full" in process.communicate()[1]
    assert process.returncode == 2
    assert execute(tmp_path, "PRAGMA integrity_check") == [("ok",)]
    assert 0 < len(solkin.scan(index=tmp_path, jobs=1).files) < FILES
    finish(start(corpus, tmp_path))
    assert tables(tmp_path) == undisturbed


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"tcp://127.0.0.1:{listener.getsockname()[1]}"


@pytest.fixture
def dask(tmp_path):
    """Starts a program of Dask's on loopback, with no dashboard."""

    def started(program, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *arguments, "--host", "127.0.0.1"]
        command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        yield started


def test_a_cluster_that_loses_a_worker_makes_the_same_index(corpus, undisturbed, tmp_path, dask, monkeypatch):
    address = free_address()
    dask("scheduler", "--port", address.rpartition(":")[2])
    monkeypatch.setattr(dask_pool, "NO_WORKER_SECONDS", 0)
    with pytest.raises(solkin.SolkinError, match="no worker"):
        build_index(corpus, tmp_path / "unstaffed", scheduler=address)
    workers = [dask("worker", address, "--nthreads", "1", "--no-nanny", "--name", name) for name in "ab"]
    with Client(address) as client:
        client.wait_for_workers(2, timeout=60)
        process = start(corpus, tmp_path / "index", "--scheduler", address)
        wait_until(lambda: rows(tmp_path / "index", "files") > 20)
        assert all(client.run(lambda: "solkin.index.records" in sys.modules).values())
        os.kill(workers[0].pid, signal.SIGKILL)
        assert not rows(tmp_path / "index", "centres")
        finish(process)
    assert tables(tmp_path / "index") == undisturbed


def test_an_absent_scheduler_is_named(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(dask_pool, "CONNECT_SECONDS", 0.2)
    with pytest.raises(solkin.SolkinError, match="no Dask scheduler answers"):
        build_index(corpus, tmp_path / "index", scheduler=free_address())
    assert not (tmp_path / "index").exists()
