import json
import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from solkin.analysis.clones import find_clones
from solkin.analysis.clones.files import group_similarity
from solkin.analysis.clones.links import connect, neighbours
from solkin.models.encoder import unit_rows

CHECK = 'require(parcels[id].courier == msg.sender, "not yours");'
DELIVER = f"""function deliver(uint256 id, address door) external {{
    {CHECK}
    Parcel storage parcel = parcels[id];
    parcel.deliveredAt = block.timestamp;
    parcel.door = door;
    earnings[parcel.courier] += parcel.fee * 95 / 100;
    outstanding -= parcel.fee;
    emit Delivered(id, door, parcel.fee);
}}"""
UNCHECKED = DELIVER.replace(CHECK, "")
RENAMED = DELIVER.replace("parcel", "letter").replace("door", "box").replace("not yours", "no")
MEDIAN = """function median(uint256[] memory xs) internal pure returns (uint256) {
    for (uint256 i = 1; i < xs.length; i++) {
        for (uint256 j = i; j > 0 && xs[j - 1] > xs[j]; j--) { (xs[j], xs[j - 1]) = (xs[j - 1], xs[j]); }
    }
    return xs[xs.length / 2];
}"""


def write(folder, **contracts):
    folder.mkdir(exist_ok=True)
    for name, members in contracts.items():
        (folder / f"{name}.sol").write_text(f"contract {name} {{\n{members}\n}}\n")
    return folder


def run(*arguments):
    return subprocess.run([sys.executable, "-m", "solkin", *map(str, arguments)], capture_output=True, text=True)


def contracts_in(group):
    return sorted(copy.contract or copy.name for copy in group.copies)


@pytest.mark.parametrize(
    ("twin", "match"),
    [
        (DELIVER.replace("    ", "\t/* x */"), "exact"),
        (RENAMED, "renamed"),
        (DELIVER.replace("95", "90"), "near"),
        (DELIVER.replace("Delivered(id, door,", "Delivered(door, id,"), "near"),
    ],
)
def test_names_the_kinship(tmp_path, twin, match):
    (group,) = find_clones(write(tmp_path, A=DELIVER, B=twin, C=MEDIAN)).groups
    assert (group.match, contracts_in(group)) == (match, ["A", "B"])
    assert all(pair.changes for pair in group.pairs)


def test_a_string_that_is_no_revert_message_is_a_difference(tmp_path):
    keyed = DELIVER.replace("parcel.door = door", 'parcel.key = keccak256("one")')
    (group,) = find_clones(write(tmp_path, A=keyed, B=keyed.replace("one", "two"))).groups
    assert [change.kind for change in group.pairs[0].changes] == ["constant-changed"]


@pytest.mark.parametrize("encoder", ["default", "srcl"])
def test_the_twin_that_lacks_a_check_comes_before_larger_groups(tmp_path, encoder):
    write(tmp_path, A=UNCHECKED, B=DELIVER, **{f"M{n}": MEDIAN for n in range(9)})
    first, second = find_clones(tmp_path, encoder=encoder).groups
    (pair,) = first.pairs
    assert first.differs_by_check and first.tokens < second.tokens
    assert first.copies[pair.new].contract == "A"
    assert [(change.kind, change.line) for change in pair.changes] == [("check-removed", 4)]


def test_no_neighbour_is_dropped(tmp_path):
    variants = {f"V{n}": DELIVER.replace("95", str(1000 + n)) for n in range(300)}
    (group,) = find_clones(write(tmp_path, **variants), jobs=2).groups
    assert (len(group.copies), len(group.pairs)) == (300, 299)


def test_against_reports_only_what_crosses(tmp_path):
    own = write(tmp_path / "own", A=UNCHECKED, M=MEDIAN, N=MEDIAN)
    (group,) = find_clones(own, against=write(tmp_path / "other", B=DELIVER)).groups
    (pair,) = group.pairs
    assert (group.copies[pair.old].against, group.copies[pair.new].against) == (True, False)
    assert pair.changes[0].kind == "check-removed"


def test_a_file_in_both_inputs_is_no_copy_of_itself(tmp_path):
    write(tmp_path, A=DELIVER + MEDIAN, B=DELIVER)
    (group,) = find_clones(tmp_path / "A.sol", against=tmp_path).groups
    assert contracts_in(group) == ["A", "B"]


def test_library_code_is_folded_away(tmp_path):
    from solkin.atlas.upstreams import add_library

    add_library("post", "1", write(tmp_path / "library", Post=DELIVER))
    rerouted = DELIVER.replace("earnings", "bribes")
    own = write(tmp_path / "own", A=DELIVER, B=DELIVER.replace("not yours", "no"), C=rerouted, D=rerouted)
    report = find_clones(own)
    assert (report.library, [contracts_in(group) for group in report.groups]) == (2, [["C", "D"]])
    assert contracts_in(find_clones(own, libraries=True).groups[0]) == ["A", "B", "C", "D"]


def test_contracts_differ_member_by_member(tmp_path):
    write(tmp_path, A=f"{DELIVER}\n{MEDIAN}", B=f"{MEDIAN}\n{UNCHECKED}\nuint256 extra;")
    (group,) = find_clones(tmp_path, level="contract").groups
    changes = group.pairs[0].changes
    assert [change.kind for change in changes] == ["check-removed", "member-added"]
    assert changes[0].summary.startswith("`deliver`") and changes[0].line == 10


def test_a_renamed_contract_needs_one_mapping_throughout(tmp_path):
    refund = DELIVER.replace("deliver(", "refund(").replace("95", "5")
    write(tmp_path, A=DELIVER + refund, B=(DELIVER + refund).replace("earnings", "wages"))
    assert find_clones(tmp_path, level="contract").groups[0].match == "renamed"
    write(tmp_path, B=DELIVER + refund.replace("earnings", "wages"))
    assert find_clones(tmp_path, level="contract").groups[0].match == "near"


def test_files_are_matched_with_known_buggy_ones(tmp_path):
    own = write(tmp_path / "own", A=UNCHECKED.replace("95", "90") + MEDIAN, Other="uint256 x; event Y(bool z);")
    known = write(tmp_path / "known", Buggy=UNCHECKED + MEDIAN)
    with (known / "Buggy.sol").open("a") as file:
        file.write("interface Unrelated { function ping(bytes32 a) external view returns (bool); }")
    (group,) = find_clones(own, against=known, level="file").groups
    assert [copy.file.rpartition("/")[2] for copy in group.copies] == ["A.sol", "Buggy.sol"]
    assert 0.9 < group.pairs[0].similarity < 1
    assert not find_clones([own, known], level="file").groups  # both directions count within one input


def test_group_similarity_is_the_mean_of_the_best_matches():
    cosines = np.array([[1.0, 0.2, 0.4], [0.0, 0.6, 0.8]])
    assert group_similarity(cosines, np.array([0, 1, 2]), np.array([0, 2, 3])) == pytest.approx([0.8, 0.6])


@given(st.integers(0, 1000), st.integers(1, 300))
def test_groups_are_the_components_of_all_confirmed_pairs(seed, count):
    from scipy.sparse.csgraph import connected_components

    rng = np.random.default_rng(seed)
    vectors, lengths = unit_rows(rng.normal(size=(count, 5))), rng.integers(10, 40, count)
    parity = np.arange(count) % 3
    confirmed = (np.minimum.outer(lengths, lengths) > 0.6 * np.maximum.outer(lengths, lengths)) & (
        parity[:, None] != parity
    )
    candidates = neighbours(vectors, lengths, np.arange(count), None, 0.9)
    groups, links = connect([b"%d" % n for n in range(count)], candidates, lambda a, b: confirmed[a, b])
    total, labels = connected_components(confirmed & (vectors @ vectors.T >= 0.9))
    assert sorted(groups) == sorted(np.flatnonzero(labels == n).tolist() for n in range(total))
    assert len(links) == count - total


def test_command_prints_results_and_fails_on_a_bad_file(tmp_path):
    write(tmp_path, A=DELIVER, B=UNCHECKED.replace("outstanding -=", 'note("\x1b[2J"); outstanding -='))
    clean = run("clones", tmp_path)
    assert clean.returncode == 0 and "check-removed" in clean.stdout and "\x1b" not in clean.stdout
    (tmp_path / "bad.sol").write_bytes(b"\0\1")
    done = run("clones", tmp_path, "--format", "json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["schema"], report["groups"][0]["differs_by_check"]) == (2, 1, True)
    assert "bad.sol" in done.stderr


@pytest.mark.parametrize("level", ["function", "contract", "file"])
def test_an_empty_input_is_an_error(tmp_path, level):
    report = find_clones(tmp_path, level=level)
    assert report.errors and not report.groups
    assert find_clones(write(tmp_path / "own", A=DELIVER), against=write(tmp_path / "none"), level=level).errors


def test_a_twin_is_found_with_every_name_changed_and_a_check_gone(tmp_path):
    names = "deliver id door Parcel parcel parcels deliveredAt earnings courier fee outstanding Delivered".split()  # noqa: SIM905
    disguised = re.sub(r"\w+", lambda word: f"v{names.index(word[0])}" if word[0] in names else word[0], UNCHECKED)
    (group,) = find_clones(write(tmp_path, A=DELIVER, B=disguised)).groups
    assert [change.kind for change in group.pairs[0].changes] == ["check-removed"]
