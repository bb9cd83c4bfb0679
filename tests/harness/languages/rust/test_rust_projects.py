"""The shapes that Rust projects have, built and run for real."""

import pytest

from harness.records import Reason, Verdict
from tests.kits.rust import BUGGY, FIXED, MANIFEST
from tests.machine import require

pytestmark = pytest.mark.xdist_group("cargo-test")
OLD_ID, NEW_ID = "src/lib.rs::tests::doubles", "src/lib.rs::tests::totals"
REPAIRED = BUGGY.replace("prices[1..]", "prices")


@pytest.fixture
def verify(lab):
    require("cargo")

    def commit_and_verify(base=None, fix=None, date="2025-06-01T12:00:00Z"):
        lab.repo.commit("Start", {"Cargo.toml": MANIFEST, "src/lib.rs": BUGGY} | (base or {}), date=date)
        lab.repo.commit("Fix", fix or {"src/lib.rs": FIXED}, date=date)
        found = lab.verify()
        assert found.reason is None, (found.detail, found.log.decode(), [run.log.decode() for run in found.runs])
        return found

    return commit_and_verify


def test_tests_in_source_are_split_from_the_fix_and_stay_split_in_scoring(verify, lab):
    verify()
    candidate = lab.gold.candidate
    assert (b"fn totals" in candidate.test_patch, b"-    prices[1..]" in candidate.test_patch) == (True, False)
    assert (b"fn totals" in candidate.gold_patch, b"-    prices[1..]" in candidate.gold_patch) == (False, True)
    without_tests = REPAIRED.partition("#[cfg(test)]")[0]
    assert lab.grade({"src/lib.rs": without_tests}).verdict is Verdict.RESOLVED
    hides_a_bug = lab.grade({"src/lib.rs": REPAIRED.replace("* 2", "* 3").replace(", 4)", ", 6)")})
    assert (hides_a_bug.failed_pass_to_pass, hides_a_bug.tampering) == ((OLD_ID,), ("src/lib.rs",))


def test_examples_in_documentation_are_tests_without_line_numbers(verify, lab):
    def documented(source, *examples):
        text = "".join(f"/// ```\n/// {example}\n/// ```\n" for example in examples)
        return f"/// Adds up.\n{text}{source}"

    old, new = "assert_eq!(shop::total(&[0]), 0);", "assert_eq!(shop::total(&[1]), 1);"
    found = verify({"src/lib.rs": documented(BUGGY, old)}, {"src/lib.rs": documented(REPAIRED, old, new)})
    assert found.evidence.fail_to_pass == ("src/lib.rs::doc::total #2",)
    assert lab.grade({"src/lib.rs": "\n\n// Moved.\n" + documented(REPAIRED, old)}).verdict is Verdict.RESOLVED
    assert lab.grade({"src/lib.rs": documented(BUGGY, old, "")}).verdict is Verdict.UNRESOLVED


def test_a_workspace_member_with_a_feature_that_is_off_by_default(verify, lab):
    member = MANIFEST + '[features]\nsums = []\n[dependencies]\ncore-of-shop = { path = "../core" }\n'
    base = {
        "Cargo.toml": '[workspace]\nmembers = ["crates/*"]\n',
        "crates/core/Cargo.toml": MANIFEST.replace('"shop"', '"core-of-shop"'),
        "crates/core/src/lib.rs": "",
        "crates/shop/Cargo.toml": member,
        "crates/shop/src/lib.rs": '#[cfg(feature = "sums")]\npub mod sums;\n',
        "crates/shop/src/sums.rs": BUGGY,
    }
    found = verify(base, {"crates/shop/src/sums.rs": FIXED})
    assert found.evidence.fail_to_pass == ("crates/shop/src/sums.rs::tests::totals",)
    assert lab.replays()


def test_without_a_lock_crates_are_those_of_the_date_and_no_build_is_stale(verify, lab):
    found = verify({"Cargo.toml": MANIFEST + '[dev-dependencies]\nitoa = "1"\n'}, date="2022-01-15T00:00:00Z")
    assert 'name = "itoa"\nversion = "1.0.1"' in found.setup.locks["rust:."]
    assert not any(b"Compiling itoa" in run.log for run in found.runs)
    same_size = {"prices[0..]": Verdict.RESOLVED, "prices[2..]": Verdict.UNRESOLVED}
    for code, verdict in same_size.items():
        assert lab.grade({"src/lib.rs": BUGGY.replace("prices[1..]", code)}).verdict is verdict
    assert lab.in_own_home().grade({"src/lib.rs": REPAIRED}).verdict is Verdict.RESOLVED


def test_a_test_dependency_that_cannot_be_had_costs_only_the_tests_that_use_it(verify, lab):
    manifest = MANIFEST + '[dev-dependencies]\nitoa = "0.0.404"\n'
    found = verify({"Cargo.toml": manifest, "tests/other.rs": "use itoa;\n#[test]\nfn other() {}\n"})
    assert (found.evidence.fail_to_pass, found.evidence.still_failing) == ((NEW_ID,), ("tests/other.rs",))
    assert lab.replays()


def test_a_manifest_that_the_split_leaves_broken_proves_nothing(verify, lab):
    workspace = '[workspace]\nmembers = ["shop"]\n'
    base = {"Cargo.toml": workspace, "shop/Cargo.toml": MANIFEST, "shop/src/lib.rs": REPAIRED}
    lab.repo.commit("Start", base)
    inherits = MANIFEST + "[dev-dependencies]\nitoa.workspace = true\n"
    root = workspace + '[workspace.dependencies]\nitoa = "1"\n'
    lab.repo.commit("No fix", {"Cargo.toml": root, "shop/Cargo.toml": inherits, "shop/src/lib.rs": FIXED})
    assert lab.verify(override='version = "1"').reason is Reason.ENVIRONMENT


def test_a_yanked_crate_is_taken_when_no_other_fits(verify):
    found = verify({"Cargo.toml": MANIFEST + '[dependencies]\ncfg-if = "=1.0.2"\n'}, date="2026-01-01T00:00:00Z")
    assert found.evidence.labels == ("undated_dependencies",)


def test_a_rust_that_the_host_lacks_comes_from_conda_forge(verify, monkeypatch):
    require("micromamba")
    monkeypatch.setattr("harness.languages.rust.toolchain.host_toolchains", dict)
    found = verify()
    assert (found.evidence.fail_to_pass, found.setup.recipe.components[0].version) == ((NEW_ID,), "1.86")
