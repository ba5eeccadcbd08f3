import random

import pytest
from scanning import replaced, scan_text, write

import solkin
from benchmarks import edits
from benchmarks.library_bugs import with_statements

OZ = "@openzeppelin/contracts"
MALLEABLE = "GHSA-4h98-2769-gh6h"


@pytest.fixture(scope="module")
def source(npm_package):
    def read(path, version="4.7.0"):
        return edits.without_comments((npm_package(f"{OZ}@{version}") / path).read_bytes()).decode()

    return read


@pytest.fixture
def ecdsa(source):
    return source("utils/cryptography/ECDSA.sol")


def ids(report):
    return {finding.id for finding in report.failing("low", unused=True)}


@pytest.mark.parametrize(
    "disguise",
    [lambda text: text, edits.renamed, lambda text: with_statements(text, random.Random(3))],
    ids=["unchanged", "renamed", "statements added"],
)
@pytest.mark.parametrize(
    ("path", "bugs"),
    [
        ("utils/cryptography/ECDSA.sol", {MALLEABLE}),
        ("utils/cryptography/MerkleProof.sol", {"GHSA-wprv-93r4-jj2p"}),
        ("utils/introspection/ERC165Checker.sol", {"GHSA-qh9x-gcfh-pcrw", "GHSA-7grf-83vw-6f5x"}),
        ("utils/Base64.sol", {"GHSA-9vx6-7xxf-x967"}),
        ("metatx/ERC2771Context.sol", {"GHSA-g4vp-m682-qqmp"}),
        ("proxy/transparent/TransparentUpgradeableProxy.sol", {"GHSA-mx2q-35m2-x2rh"}),
    ],
)
def test_the_bug_is_found_and_its_fix_is_not(tmp_path, source, path, bugs, disguise):
    assert ids(scan_text(tmp_path, disguise(source(path).encode()))) == bugs
    assert ids(scan_text(tmp_path, disguise(source(path, "4.9.6").encode()))) == set()


def test_a_short_bug_is_found_in_a_contract_that_is_both_renamed_and_extended(tmp_path, source):
    text = with_statements(source("utils/introspection/ERC165Checker.sol", "4.9.6").encode(), random.Random(3))
    assert [finding.id for finding in scan_text(tmp_path, edits.renamed(text)).findings] == ["oz-erc165-invalid-id"]


def test_an_old_form_with_the_fix_ported_back_is_not_reported(tmp_path, source):
    guard = 'if (totalHashes > 0) { require(proofPos == proof.length, "bad proof");'
    assert (
        ids(
            scan_text(
                tmp_path, replaced(source("utils/cryptography/MerkleProof.sol"), "if (totalHashes > 0) {", guard, 2)
            )
        )
        == set()
    )


@pytest.mark.parametrize("spec", [f"{OZ}@5.7.0", "solady@0.1.26"])
def test_the_newest_releases_have_no_findings(npm_package, spec):
    report = solkin.scan(npm_package(spec))
    assert len(report.files) > 100
    assert report.complete
    assert report.findings == []


def test_a_finding_says_where_why_and_what_to_do(tmp_path, npm_package):
    text = (npm_package(f"{OZ}@4.7.0") / "utils/cryptography/ECDSA.sol").read_text()
    (finding,) = scan_text(tmp_path, text).findings
    assert (finding.contract, finding.name, finding.severity) == ("ECDSA", "tryRecover", "high")
    assert finding.aliases == ("CVE-2022-35961",)
    assert "signature.length == 64" in text.splitlines()[finding.lines[0] - 1]
    assert finding.link.endswith(MALLEABLE)
    assert "65 bytes" in finding.fix


CHECK = "function check(bytes32 h, bytes memory s)"


@pytest.mark.parametrize(
    ("user", "is_used"),
    [
        ("", False),
        (f"contract A {{ {CHECK} public {{ ECDSA.recover(h, s); }} }}", True),
        (f"contract A {{ using ECDSA for bytes32; {CHECK} public {{ h.recover(s); }} }}", True),
        (f"using ECDSA for bytes32; contract A {{ {CHECK} public {{ h.recover(s); }} }}", True),
        ("contract A { modifier signed { ECDSA.recover(0, msg.data); _; } function f() public signed {} }", True),
        ('contract A { address signer = ECDSA.recover(0, ""); }', True),
        (f"abstract contract A {{ {CHECK} public {{ ECDSA.recover(h, s); }} }} contract B is A {{}}", True),
        (f"contract A is Unseen {{ {CHECK} internal override {{ ECDSA.recover(h, s); }} }}", True),
        (f"contract A {{ {CHECK} internal {{ ECDSA.recover(h, s); }} }}", False),
        (f"abstract contract A {{ {CHECK} public {{ ECDSA.recover(h, s); }} }}", False),
        ("contract A { function f(bytes32 h) public { ECDSA.recover(h, 27, h, h); } }", False),
        (f"contract A {{ {CHECK} public {{ vault.recover(h, s); }} }}", False),
        (
            f"contract A {{ {CHECK} public {{ ECDSA.recover(h, s); }} }} contract B is A {{ {CHECK} public {{}} }}",
            False,
        ),
        (
            f"contract A {{ {CHECK} public {{ ECDSA.recover(h, s); }} }}"
            f"contract B is A {{ {CHECK} public {{ super.check(h, s); }} }}",
            True,
        ),
        (
            f"contract A {{ {CHECK} public {{ ECDSA.recover(h, s); }} }}"
            "contract B is A { function check(uint h, bytes memory s) public {} }",
            True,
        ),
    ],
)
@pytest.mark.parametrize("is_flat", [True, False])
def test_used(tmp_path, ecdsa, user, is_used, is_flat):
    files = {"A.sol": ecdsa + user} if is_flat else {"ECDSA.sol": ecdsa, "A.sol": f'import "./ECDSA.sol";\n{user}'}
    report = solkin.scan(write(tmp_path, files))
    assert [finding.used for finding in report.findings] == [is_used]
    assert bool(report.failing()) == is_used


def test_use_is_judged_within_a_file_and_its_imports(tmp_path, ecdsa):
    user = f"contract A {{ {CHECK} public {{ Sig.recover(h, s); }} }}"
    files = {"Idle.sol": ecdsa, "ECDSA.sol": ecdsa, "A.sol": 'import {ECDSA as Sig} from "./ECDSA.sol";\n' + user}
    report = solkin.scan(write(tmp_path, files))
    assert [(f.file.rpartition("/")[2], f.used) for f in report.findings] == [("ECDSA.sol", True), ("Idle.sol", False)]


def test_a_plain_copy_of_a_concrete_contract_is_in_use(tmp_path, source):
    report = scan_text(tmp_path, source("proxy/transparent/TransparentUpgradeableProxy.sol"))
    assert {finding.used for finding in report.findings} == {True}


def test_a_bug_that_needs_company_is_reported_only_in_it(tmp_path, source):
    write(tmp_path, {"M.sol": source("utils/Multicall.sol"), "C.sol": source("metatx/ERC2771Context.sol", "4.9.6")})
    assert ids(solkin.scan(tmp_path)) == set()
    write(tmp_path, {"A.sol": 'import "./M.sol"; import "./C.sol"; contract A is Multicall, ERC2771Context {}'})
    assert [finding.id for finding in solkin.scan(tmp_path).failing()] == ["oz-multicall-erc2771"]
