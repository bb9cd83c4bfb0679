"""What the rules make of a Rust project's files, with nothing run."""

from datetime import UTC, datetime

import pytest

from harness.environments.overrides import parse_override
from harness.languages.base import Role, Situation
from harness.languages.rust import cargo, paths
from harness.languages.rust.rules import recipes
from tests.kits.rust import MANIFEST

PACKAGE = MANIFEST.encode()
WORKSPACE = {
    "Cargo.toml": b'[workspace]\nmembers = ["crates/*", "tests/api"]\nexclude = ["tools"]\n',
    "crates/shop/Cargo.toml": PACKAGE,
    "crates/shop/src/lib.rs": b"#[cfg(test)]\nmod checks;\n",
    "crates/shop/tests/fixtures/x/Cargo.toml": PACKAGE.replace(b"shop", b"fixture") + b"[workspace]\n",
    "tests/api/Cargo.toml": PACKAGE.replace(b"shop", b"api"),
    "tools/gen/Cargo.toml": PACKAGE.replace(b"shop", b"gen"),
}


@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("crates/shop/src/checks.rs", Role.TEST),
        ("crates/shop/src/hit_test.rs", Role.SOURCE),
        ("crates/shop/src/snapshots/store.rs", Role.SOURCE),
        ("crates/shop/resources/test/a.json", Role.TEST_SUPPORT),
        ("crates/shop/test_assets/a.png", Role.TEST_SUPPORT),
        ("crates/shop/benches/speed.rs", Role.OTHER),
        (".cargo/config.toml", Role.TEST_SETTINGS),
    ],
)
def test_roles(path, role):
    assert paths.roles([path], WORKSPACE) == {path: role}


def test_only_members_are_packages_and_another_runner_does_not_get_their_arguments():
    changed = ["crates/shop/tests/fixtures/x/src/lib.rs", "tests/api/a.rs"]
    assert [cargo.project_of(path, WORKSPACE) for path in (*changed, "tools/gen/a.rs")] == [".", ".", "tools/gen"]
    best = recipes(Situation(WORKSPACE, WORKSPACE, ".", changed, datetime.now(UTC), "", version="1.80"))[0]
    assert best.arguments == ("--package=shop", "--package=api")
    assert parse_override('command = "make test"').apply(best).arguments == ()


def test_a_benchmark_stays_with_its_file_in_the_fix():
    new = PACKAGE + b'[[bench]]\nname = "speed"\n'
    assert cargo.SHARED.divide("Cargo.toml", PACKAGE, new) == (PACKAGE, new)


@pytest.mark.parametrize("edit", [b"[profile.dev]\noverflow-checks = false\n", b'[patch.crates-io]\na.path = "b"\n'])
def test_a_candidate_cannot_switch_off_what_makes_tests_fail(edit):
    assert cargo.SHARED.without_tampering("Cargo.toml", PACKAGE + edit, PACKAGE, PACKAGE) == PACKAGE
