import json
import subprocess
import sys

import numpy as np
import pytest
from sklearn.metrics import silhouette_samples

from solkin import SolkinError
from solkin.analysis.clusters import _silhouettes, count_families, find_families
from solkin.models.encoder import unit_rows
from solkin.report.clusters_map import map_writer

FAMILIES = {
    "Turnstile": "uint256 passes; function pass() external payable { require(msg.value >= N); passes += 1; }",
    "Ledger": "mapping(bytes32 => string) notes; event Noted(bytes32 key); function note(bytes32 key, string memory "
    "text) public { if (bytes(text).length > N) revert(); notes[key] = text; emit Noted(key); }",
    "Mixer": "function mix(uint256 a) internal pure returns (uint256 r) { assembly { r := xor(shl(N, a), not(a)) } }",
}


@pytest.fixture
def corpus(tmp_path):
    for size, (name, members) in enumerate(FAMILIES.items(), 3):
        for n in range(size):
            (tmp_path / f"{name}{n}.sol").write_text(
                f"contract {name} {{ {members.replace(' N', f' {n}').replace('(N,', f'({n},')} }}"
            )
    return tmp_path


@pytest.mark.parametrize("k", [None, 3])
def test_families_get_names_sizes_and_typical_members(corpus, k):
    families = find_families(corpus, k).families
    assert [(family.name, family.size) for family in families] == [("Mixer", 5), ("Ledger", 4), ("Turnstile", 3)]
    assert all(family.name in family.typical.file for family in families)


@pytest.mark.parametrize(("families", "loners"), [(1, 0), (2, 0), (7, 0), (5, 2), (0, 6)])
def test_the_number_of_families_is_found(families, loners):
    rng = np.random.default_rng(0)
    centres = np.repeat(rng.normal(size=(families + loners, 256)), [12] * families + [1] * loners, axis=0)
    vectors = unit_rows(centres + 0.2 * rng.normal(size=centres.shape))
    assert count_families(vectors, np.ones(len(vectors))) == families + loners


def test_too_many_families_are_refused(corpus):
    with pytest.raises(SolkinError, match="99 families of 12"):
        find_families(corpus, 99)


def test_one_contract_is_one_family_on_a_map(corpus):
    report = find_families(corpus / "Mixer0.sol")
    map_writer(corpus / "map.png")(report, 0)
    assert len(report.families) == 1 and (corpus / "map.png").read_bytes().startswith(b"\x89PNG")


def test_command_draws_a_page_in_which_names_stay_text(corpus):
    (corpus / "Mixer0.sol").rename(corpus / '"><img src=x>.sol')
    arguments = ["cluster", corpus, "--format", "json", "--plot", corpus / "map.html"]
    done = subprocess.run([sys.executable, "-m", "solkin", *arguments], capture_output=True, text=True, check=True)
    page = (corpus / "map.html").read_text()
    assert len(json.loads(done.stdout)["families"]) == 3
    assert page.count("<circle") == 12 and "<img" not in page and "&lt;img" in page and "http:" not in page


def test_silhouettes_are_those_of_scikit_learn():
    vectors = unit_rows(np.random.default_rng(0).normal(size=(40, 4)).astype(np.float32))
    distances, labels = np.maximum(1 - vectors @ vectors.T, 0), np.arange(40) % 7
    np.fill_diagonal(distances, 0)
    expected = silhouette_samples(distances, labels, metric="precomputed")
    assert _silhouettes(distances, labels) == pytest.approx(expected, abs=1e-5)
