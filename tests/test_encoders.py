import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet
from safetensors.numpy import save_file

import solkin
from solkin.models import load_encoder
from solkin.models.nodes import Nodes, starts_of
from solkin.models.srcl import windows
from solkin.solidity.sequences import Sequence

DATA = Path(solkin.__file__).parent / "data"
PAY = "function pay(address to, uint256 sum) public { require(owed[to] >= sum); owed[to] -= sum; emit Paid(to, sum); }"
SORT = "function top(uint8[] memory x) pure returns (uint8 m) { for (uint i; i < x.length; i++) m |= x[i] >> 1; }"
SOURCES = [
    PAY,
    SORT,
    "modifier open() { _; }",
    f"contract A {{ {PAY} }}",
    f"library B {{ {SORT} }} interface C {{}}",
    "x = y +",
]

both = pytest.mark.parametrize("encoder", [None, "srcl"])


@both
def test_rows_are_unit_vectors_that_do_not_depend_on_their_batch(encoder):
    vectors = solkin.embed([*SOURCES, PAY], encoder)
    assert (vectors.dtype, vectors.shape) == (np.float32, (7, load_encoder(encoder).dimensions))
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert np.allclose(vectors, np.vstack([solkin.embed([s], encoder) for s in [*SOURCES, PAY]]), atol=1e-5)
    assert solkin.embed([], encoder).shape == (0, vectors.shape[1])
    assert not load_encoder(encoder).encode([Sequence([], [])]).any()


@both
def test_copies_are_nearer_than_strangers(encoder):
    renamed = PAY.replace("pay", "settle").replace("owed", "debts").replace("sum", "much").replace("Paid", "Done")
    own, laid_out, edited, disguised, other = solkin.embed(
        [PAY, PAY.replace("; ", "; // note\n"), PAY.replace("emit", "calls += 1; emit"), renamed, SORT], encoder
    )
    assert np.allclose(own, laid_out, atol=1e-6)
    assert min(own @ edited, own @ disguised) > own @ other + 0.25


@both
def test_a_contracts_own_name_plays_no_part(encoder):
    first, second = solkin.embed([f"abstract contract {name} {{ {name} next; {PAY} }}" for name in "XY"], encoder)
    assert np.allclose(first, second, atol=1e-6)


@both
def test_the_tail_of_a_long_contract_counts(encoder):
    body = " ".join(PAY.replace("pay", f"pay{n}") for n in range(60))
    first, second = solkin.embed(
        [f"contract A {{ {body} function z() {{ {last}(a); }} }}" for last in ("f", "selfdestruct")], encoder
    )
    assert not np.allclose(first, second, atol=1e-4)


@given(st.lists(st.integers(0, 700), max_size=5), st.integers(1, 256))
def test_windows_cover_every_node_once(lengths, size):
    nodes = Nodes(np.zeros(sum(lengths), np.uint8), *np.zeros((2, sum(lengths)), np.uint64), starts_of(lengths))
    cuts = windows(nodes, size, whole=True)
    assert [n for begin, end in zip(cuts.begins, cuts.ends, strict=True) for n in range(begin, end)] == [
        *range(sum(lengths))
    ]
    assert (cuts.ends - cuts.begins <= size).all()
    assert (np.repeat(cuts.owners, cuts.ends - cuts.begins) == nodes.owners()).all()


def test_bad_sources_are_named():
    with pytest.raises(solkin.SolkinError, match="source 1 holds no code"):
        solkin.embed([PAY, "// nothing"])
    with pytest.raises(TypeError):
        solkin.embed(PAY)


@pytest.mark.parametrize(
    ("model", "file"), [("encoder", "weights.safetensors"), ("encoder", "encoder.json"), ("srcl", "network.onnx")]
)
def test_a_damaged_folder_is_refused(tmp_path, model, file):
    folder = shutil.copytree(DATA / model, tmp_path / "model")
    (folder / file).write_bytes((folder / file).read_bytes()[: (folder / file).stat().st_size // 2])
    with pytest.raises(solkin.SolkinError, match="damaged"):
        load_encoder(folder)


def test_other_formats_and_unknown_names_are_refused(tmp_path):
    (tmp_path / "encoder.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(solkin.SolkinError, match="format 99"):
        load_encoder(tmp_path)
    with pytest.raises(solkin.SolkinError, match="is no encoder"):
        load_encoder("scrl")


def test_shipped_models_are_small_and_run_without_torch():
    for model, limit in (("encoder", 20e6), ("srcl", 15e6)):
        assert sum(file.stat().st_size for file in (DATA / model).iterdir()) <= limit
    script = (
        f"import solkin, sys; [solkin.embed([{PAY!r}], e) for e in (None, 'srcl')]; assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def embed_command(folder, *arguments):
    source = f"contract A {{\n{PAY}\nconstructor() {{}}\n}}\n{SORT}\n"
    (folder / "A.sol").write_text(source)
    command = [sys.executable, "-m", "solkin", "embed", "A.sol", *arguments]
    return source, subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_command_writes_npz_that_loads_without_pickles(tmp_path):
    embed_command(tmp_path, "-o", "v.npz")
    with np.load(tmp_path / "v.npz", allow_pickle=False) as stored:
        places = [stored[column].tolist() for column in ("file", "contract", "name", "line")]
        assert places == [["A.sol"] * 3, ["A", "A", ""], ["pay", "", "top"], [2, 3, 5]]
        assert np.allclose(stored["vectors"][[0, 2]], solkin.embed([PAY, SORT]), atol=1e-5)
        assert stored["encoder"] == load_encoder().identity


def test_command_writes_parquet_for_whole_files(tmp_path):
    source, _ = embed_command(tmp_path, "-o", "v.parquet", "--level", "file")
    (row,) = parquet.read_table(tmp_path / "v.parquet").to_pylist()
    assert row["file"] == "A.sol" and np.allclose(row["vector"], solkin.embed([source])[0], atol=1e-5)


def test_command_refuses_another_suffix(tmp_path):
    _, done = embed_command(tmp_path, "-o", "v.csv")
    assert done.returncode == 2 and ".parquet" in done.stderr


def test_a_folder_of_format_1_gives_the_vectors_that_it_did(tmp_path):
    """The figures are from solkin 0.1.0."""
    rng = np.random.RandomState(0)
    shapes = {"hidden.weight": (8, 12), "hidden.bias": 8, "correction.weight": (4, 8), "centres": (3, 4)}
    shapes |= {"family.weight": (3, 8), "family.bias": 3}
    tensors = {name: rng.normal(size=shape).astype(np.float16) for name, shape in shapes.items()}
    tensors["table"] = rng.randint(-127, 127, (101, 4)).astype(np.int8)
    tensors["rarity"] = rng.randint(0, 16, 8 << 18).astype(np.uint8)
    tensors["weights"] = rng.uniform(size=(2, 8, 16, 8)).astype(np.float32)
    tensors["balance"] = rng.uniform(size=(2, 3)).astype(np.float32)
    save_file(tensors, tmp_path / "weights.safetensors")
    card = {"architecture": "bag", "identity": "old", "dimensions": 4, "thresholds": {}, "training": {}, "format": 1}
    (tmp_path / "encoder.json").write_text(json.dumps(card))
    vectors = solkin.embed([PAY, f"contract A {{ {PAY} }}"], tmp_path)
    expected = [[0.6365, -0.4114, -0.6439, 0.1047], [0.7116, 0.2325, 0.2117, -0.6283]]
    assert np.allclose(vectors, expected, atol=1e-4)
