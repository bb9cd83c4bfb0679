"""What other datasets' rows get wrong, and that mending it leaves the whole change as it was."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.errors import SetupError
from harness.records import Candidate, Component, Reason, Recipe, Service, Setup
from harness.sources.history import Unsuitable
from harness.sources.imported import check_parts, dependency_date, distrusted, mend
from harness.states import States
from tests.lab import BUGGY, FIXED, NEW_TEST, PROJECT, store_of
from tests.repos import Repo

LIB = "pub fn one() -> u8 {\n    0\n}\n" + "\n" * 8 + "pub fn two() -> u8 {\n    0\n}\n" + "\n" * 8
LIB += "#[cfg(test)]\nmod tests {\n    #[test]\n    fn old() {}\n}\n"
ROWS = "ROW = 0\n" * 60
FILES = PROJECT | {"rows.py": ROWS, "crate/Cargo.toml": '[package]\nname = "a"\n', "crate/src/lib.rs": LIB}
TESTS, SOURCE = {"tests/test_new.py": NEW_TEST}, {"shop.py": FIXED}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("imported") / "shop")
    repo.base = repo.commit("Start", FILES)
    with store_of(repo, repo.path.parent) as repo.store:
        yield repo


def patch(shop, files, context=3):
    entries = {path: shop.store.write(text.encode(), "100644") for path, text in files.items()}
    return shop.store.diff(shop.base, shop.store.edit(shop.base, entries), context)


def row(shop, tests=TESTS, fix=SOURCE, language="python"):
    return Candidate(shop.base, patch(shop, tests), patch(shop, fix), language)


def test_a_sound_row_is_kept_byte_for_byte(shop):
    sound = row(shop, TESTS | {"notes.md": "Read by a test\n"}, SOURCE | {"CHANGES.md": "Fixed\n"})
    sound = replace(sound, gold_patch=b"".join(x for x in sound.gold_patch.splitlines(True) if x[:6] != b"index "))
    mended = mend(shop.store, sound)
    assert (mended.candidate, mended.repairs) == (sound, ())


@pytest.mark.parametrize(
    ("spoil", "repair"),
    [
        (lambda shop, c: replace(c, base_commit=c.base_commit[:8]), "hash"),
        (lambda shop, c: replace(c, gold_patch=c.gold_patch.rstrip(b"\n")), "last newline in the fix"),
        (lambda shop, c: replace(c, test_patch=c.test_patch.replace(b"\n", b"\r\n")), "CRLF"),
        (lambda shop, c: replace(c, gold_patch=c.gold_patch + c.test_patch), "copy out of the fix"),
    ],
)
def test_damage_is_undone(shop, spoil, repair):
    mended = mend(shop.store, spoil(shop, row(shop)))
    assert (mended.candidate, len(mended.repairs)) == (row(shop), 1)
    assert repair in mended.repairs[0]


@pytest.mark.parametrize("path", ["tests/test_more.py", "conftest.py", "pytest.ini"])
def test_tests_and_their_settings_leave_the_fix(shop, path):
    mended = mend(shop.store, row(shop, fix=SOURCE | {path: "# more\n"}))
    assert (mended.candidate, path in mended.repairs[0]) == (row(shop, TESTS | {path: "# more\n"}), True)
    assert mend(shop.store, mended.candidate).repairs == ()


def test_source_leaves_the_test_patch_and_inline_tests_stay(shop):
    def lib(text):
        return {"crate/src/lib.rs": text}

    tested = LIB.replace("fn old() {}\n", "fn old() {}\n    #[test]\n    fn new() {}\n")
    one, two = ("one() -> u8 {\n    0", "one() -> u8 {\n    1"), ("two() -> u8 {\n    0", "two() -> u8 {\n    2")
    given = row(shop, lib(tested.replace(*two)), lib(LIB.replace(*one)), "rust")
    assert mend(shop.store, given).candidate == row(shop, lib(tested), lib(LIB.replace(*one).replace(*two)), "rust")


@settings(max_examples=8)
@given(st.sets(st.sampled_from(range(4, 56, 10)), min_size=2))
def test_a_header_before_each_hunk_changes_no_line_numbers(shop, places):
    edited = "".join("ROW = 0\n" + f"NEW = {at}\n" * 2 * (at in places) for at in range(60))
    whole = patch(shop, {"rows.py": edited})
    header, *hunks = whole.split(b"\n@@ ")
    repeated = b"".join(header + b"\n@@ " + hunk.removesuffix(b"\n") + b"\n" for hunk in hunks)
    mended = mend(shop.store, replace(row(shop), gold_patch=repeated))
    assert shop.store.files(States(shop.store, mended.candidate).after)["rows.py"] == edited.encode()


def test_a_bug_patch_needs_no_test_patch_and_is_dated_by_its_base(shop):
    bug = patch(shop, {"shop.py": BUGGY.replace("* 2", "* 3")})
    undo = shop.store.diff(shop.store.apply(shop.base, bug), shop.base)
    made = Candidate(shop.base, b"", undo, "python", bug_patch=bug, date=datetime(2026, 1, 1, tzinfo=UTC))
    check_parts(made)
    assert mend(shop.store, replace(made, bug_patch=bug[:-1])).candidate == made
    dates = [made, row(shop), *(replace(row(shop), date=datetime(year, 1, 1, tzinfo=UTC)) for year in (2020, 2026))]
    assert [dependency_date(shop.store, each).year for each in dates] == [2025, 2025, 2025, 2026]


@pytest.mark.parametrize(
    ("spoil", "reason", "words"),
    [
        (lambda shop, c: replace(c, test_patch=b"", gold_patch=b""), Reason.PATCH, "no gold patch and no test patch"),
        (lambda shop, c: replace(c, base_commit="main"), Reason.PATCH, "not a hash"),
        (lambda shop, c: replace(c, language="c"), Reason.UNSUPPORTED, "language is 'c'"),
        (lambda shop, c: replace(c, gold_patch=c.gold_patch.replace(b"[1:]", b"[2:]")), Reason.PATCH, "fix does not"),
        (lambda shop, c: replace(c, test_patch=b"some words"), Reason.PATCH, "test patch does not apply"),
        (lambda shop, c: row(shop, fix={"tests/test_more.py": "\n"}), Reason.NO_SOURCE_CHANGE, "only tests"),
        (lambda shop, c: row(shop, tests={"more.py": "\n"}), Reason.NO_TEST_CHANGE, "no test"),
    ],
)
def test_a_row_that_cannot_be_a_task_says_why(shop, spoil, reason, words):
    def attempt(candidate):
        check_parts(candidate)
        mend(shop.store, candidate)

    with pytest.raises(Unsuitable, match=words) as raised:
        attempt(spoil(shop, row(shop)))
    assert raised.value.reason is reason


@pytest.mark.parametrize(
    "fault",
    [
        {"language": "cobol"},
        {"version": "../../3"},
        {"runner": "make"},
        {"folder": "../up"},
        {"folder": "/root"},
        {"folder": "a/../.."},
        {"tools": {"maven": "3 --yes"}},
        {"variables": {"A B": "c"}},
        {"system_packages": ("--admindir=.",)},
        {"services": (Service("../x"),)},
    ],
)
def test_no_part_of_a_rows_recipe_can_name_a_path_or_an_option_of_the_host(fault):
    sound = Component("python", "3.12", "pytest")
    assert distrusted(Setup(Recipe((sound,)))).recipe.components[0].anonymous
    with pytest.raises(SetupError, match="--new-recipe"):
        distrusted(Setup(Recipe((replace(sound, **fault),))))
