import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.stats import entropy
from typer.testing import CliRunner

import solkin
import solkin.cli.train_encoder
from solkin.cli.common import app
from solkin.models import load_encoder
from solkin.models.settings import OPERATIONS, PRESETS, TASKS
from solkin.training.corpus import open_corpus, prepare
from solkin.training.encoder import Run, train_encoder
from solkin.training.network import Network
from solkin.training.pairs import Sampler
from solkin.training.srcl import SrclLearner
from solkin.training.variants import INSERTED, TYPE_REPLACED, UNCHANGED, VALUE_REPLACED, Variants

STATEMENTS = (
    *("require(a > {n});", "total += a * {n};", "emit Moved(b, {n});", "owed[b] = a + {n};", "delete owed[b];"),
    *("if (a == {n}) return;", "b.transfer(a / {n});", "for (uint i; i < {n}; i++) total--;", "last = b;"),
)
BAG = replace(PRESETS["default"], steps=20, batch=16, rows=997, width=32, validation_size=50)
TINY = {"width": 32, "layers": 1, "heads": 2, "feed_forward": 64, "window": 32, "least_value_count": 5}
PAPER = replace(PRESETS["paper"], **TINY, steps=2, epochs=None, batch=2, dropout=0.0, validation_size=10)


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Twelve contracts, each in many forms that differ by a statement and by their numbers."""
    folder, rng = tmp_path_factory.mktemp("corpus"), np.random.default_rng(0)
    for family in range(12):
        own = rng.choice(STATEMENTS, 4).tolist()
        for form in range(16):
            body = " ".join([*own, rng.choice(STATEMENTS)]).format(n=form)
            text = f"contract C{family} {{ function f{family}(uint a, address b) public {{ {body} }} }}"
            (folder / f"{family}-{form}.sol").write_text(text)
    return folder


@pytest.fixture(scope="module")
def sampler(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("parsed")
    assert prepare([corpus], folder, lambda done, total: None) == []
    return Sampler(open_corpus(folder))


def final_losses(learner, steps, rate):
    optimizer = torch.optim.Adam(learner.parameters(), rate)
    history = []
    for step in range(steps):
        losses = learner(np.random.default_rng(step))
        learner.total(losses).backward()
        optimizer.step()
        optimizer.zero_grad()
        history.append({name: loss.item() for name, loss in losses.items()})
    return {name: np.mean([entry[name] for entry in history[-10:]]) for name in history[0]}


def test_each_operation_changes_only_what_it_labels():
    types, values = np.tile([1, 2, 2, 3], 10), np.tile([10, 20, 21, 30], 10)
    original, retyped, revalued, inserted = Variants(types, values, 256).of(types, values, np.random.default_rng(0))
    assert [sample.real for sample in (original, retyped, revalued, inserted)] == [True, False, True, False]
    assert [np.count_nonzero(sample.changes) for sample in (original, retyped, revalued, inserted)] == [0, 6, 6, 6]
    assert ((retyped.types != types) == (retyped.changes == TYPE_REPLACED)).all() and (retyped.values == values).all()
    assert ((revalued.values != values) == (revalued.changes == VALUE_REPLACED)).all()
    for sample in (revalued, inserted):
        assert set(zip(sample.types, sample.values, strict=True)) == set(zip(types, values, strict=True))
    assert (inserted.values[inserted.changes == UNCHANGED] == values).all() and INSERTED in inserted.changes


@pytest.mark.parametrize("operation", OPERATIONS)
def test_an_operation_can_be_switched_off(operation):
    types, values = np.tile([1, 2, 2], 5), np.tile([10, 20, 21], 5)
    samples = Variants(types, values, 256, (operation,)).of(types, values, np.random.default_rng(0))
    assert {sample.changes.max() for sample in samples} == {0, 1, 2, 3} - {1 + OPERATIONS.index(operation)}


@pytest.mark.parametrize("task", TASKS)
def test_each_head_learns_more_than_how_often_its_labels_occur(sampler, task):
    torch.manual_seed(0)
    learner = SrclLearner(replace(PAPER, without=tuple(set(TASKS) - {task})), sampler)
    ((name, loss),) = final_losses(learner, 150, 0.004).items()
    nodes = sampler.corpus.contracts(sampler.seen)
    values = np.unique(nodes.values[nodes.positions() < PAPER.window], return_counts=True)[1]
    shares = {"global": [1, 1], "local": [0.8925, 0.0375, 0.0375, 0.0325], "decoder": values}[task]
    assert name == task and loss < 0.85 * entropy(shares)
    assert learner.sigmas[task].item() != 0.5


def test_the_total_is_equation_13(sampler):
    total = SrclLearner(PAPER, sampler).total(dict(zip(TASKS, torch.tensor([1.0, 2.0, 3.0]), strict=True)))
    assert total.item() == pytest.approx(6 / (2 * 0.25) + 3 * np.log(1.25))


def test_an_exported_student_is_near_its_teacher(corpus, tmp_path):
    settings = replace(PRESETS["srcl"], **TINY, steps=80, minutes=None, taught=4, spare_values=64, validation_size=10)
    train_encoder(Run([corpus], tmp_path), settings)
    sources = [file.read_text() for file in corpus.glob("*-0.sol")]
    assert (solkin.embed(sources, tmp_path) * solkin.embed(sources)).sum(axis=1).mean() > 0.8


def test_a_trained_folder_loads_and_tells_the_families_apart(corpus, tmp_path):
    scores = train_encoder(Run([corpus], tmp_path), BAG)
    vectors = solkin.embed(
        [(corpus / f"{family}-{form}.sol").read_text() for form in (0, 1) for family in range(12)], tmp_path
    )
    assert ((vectors[:12] @ vectors[12:].T).argmax(axis=1) == np.arange(12)).all()
    assert scores["edited function found"] > 0.9 and set(load_encoder(tmp_path).thresholds) == {
        "function",
        "contract",
        "file",
    }


@pytest.mark.parametrize("settings", [replace(BAG, steps=4), replace(PAPER, steps=4, dropout=0.5)])
def test_a_resumed_run_ends_where_an_unbroken_one_does(corpus, tmp_path, settings):
    def interrupt(line):
        if line.startswith("checkpoint saved"):
            raise KeyboardInterrupt

    train_encoder(Run([corpus], tmp_path / "whole"), settings)
    with pytest.raises(KeyboardInterrupt):
        train_encoder(Run([corpus], tmp_path / "broken", checkpoint_minutes=0, say=interrupt), settings)
    with pytest.raises(solkin.SolkinError, match=r"differ.*seed"):
        train_encoder(Run([corpus], tmp_path / "broken", resume=True), replace(settings, seed=1))
    train_encoder(Run([corpus], tmp_path / "broken", resume=True), settings)
    assert load_encoder(tmp_path / "broken").identity == load_encoder(tmp_path / "whole").identity


def test_unlabelled_names_and_held_out_files_are_never_drawn(sampler):
    corpus, rng = sampler.corpus, np.random.default_rng(0)
    hiding = Sampler(corpus, {"C0"})
    drawn = {*hiding.contract_pairs(500, rng).labels, *hiding.common_contracts(500, rng)[1]}
    assert {corpus.names[name] for name in drawn} == {f"C{family}" for family in range(1, 12)}
    held_out = np.flatnonzero(corpus.counts(held_out=False) == 0)
    assert len(held_out) and not np.isin(held_out, sampler.contract_groups.items).any()


def test_command_trains_the_papers_configuration(corpus, tmp_path):
    arguments = ["train", "encoder", str(corpus / "0-0.sol"), str(corpus / "1-0.sol"), "-o", str(tmp_path)]
    done = CliRunner().invoke(
        app, [*arguments, "--preset", "paper", "--steps", "1", "--batch", "1", "--without", "local"]
    )
    assert done.exit_code == 0 and "decoder" in done.stderr and "local" not in done.stderr
    settings = json.loads((tmp_path / "encoder.json").read_text())["training"]["settings"]
    assert [settings[name] for name in ("layers", "heads", "width", "dropout")] == [6, 8, 256, 0.5]
    assert solkin.embed(["function f() {}"], tmp_path).shape == (1, 256)
    assert "not empty" in str(CliRunner().invoke(app, arguments).exception)
    assert "cannot switch off" in str(CliRunner().invoke(app, [*arguments, "--without", "x"]).exception)


def test_the_exported_path_computes_what_training_does_on_a_padded_window():
    torch.manual_seed(0)
    network, ids = Network(PAPER, 50), torch.randint(50, (1, 16))
    padded, exact = network(ids, ids, torch.arange(16)[None] < 11), network(ids[:, :11], ids[:, :11])
    assert all(torch.allclose(a, b, atol=1e-5) for a, b in zip(padded[1:], exact[1:], strict=True))
