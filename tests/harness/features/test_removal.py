import io
import json
import zipfile

import pytest

from harness.features.cutting import without
from harness.features.kinds import Unfit
from harness.features.planning import plans_for
from harness.features.removal import removal_of
from harness.features.subjects import by_graph, by_model
from harness.features.survey import Limits
from tests.harness.features.projects import SHOP, SHOP_RUNS, named, survey_of, tree_of
from tests.model_server import model_server

RECEIPTS = "tests/test_receipts.py"
SOURCE = tree_of(SHOP)["shop/receipts.py"]
FITTED = 'def _fitted(text):\n    return textwrap.shorten(text, width=20, placeholder="~")\n'


def removed(survey, *tops, **options):
    units = removal_of(survey, named(survey, *tops), **options).units
    return {f"{unit.path.rpartition('/')[2]}:{unit.name}" for unit in units}


def test_helpers_imports_and_emptied_files_go_but_not_what_others_use():
    gone = removed(survey_of(), "receipt")
    assert gone >= {"receipts.py:", "money.py:label", "money.py:_fitted", "money.py:textwrap", "__init__.py:receipt"}
    assert "test_receipts.py:" in gone
    assert not gone & {"money.py:cents", "money.py:", "test_money.py:test_cents"}


def test_what_uses_a_feature_goes_with_it():
    assert removed(survey_of(), "label") == removed(survey_of(), "receipt")


@pytest.mark.parametrize(
    "user",
    [
        "from shop.money import label\ndef tag(): return label",
        "import shop.money\ndef tag(): return shop.money.label",
        "from . import money as m\ndef tag(): return getattr(m, 'label')",
        "from .money import *\ndef tag(): return label",
        "def tag():\n    from . import money\n    return money.label",
    ],
)
def test_a_helper_stays_however_other_code_reaches_it(user):
    gone = removed(survey_of(SHOP | {"shop/tags.py": user}), "receipt")
    assert not gone & {"money.py:label", "money.py:_fitted"}


def test_a_local_variable_of_the_same_name_is_no_use():
    files = SHOP | {"shop/money.py": tree_of(SHOP)["shop/money.py"] + b"def tag(label): return label\n"}
    assert "money.py:label" in removed(survey_of(files), "receipt")


def test_a_helper_stays_if_another_test_runs_it_or_a_mock_names_it():
    runs = SHOP_RUNS | {"tests/test_money.py::test_from_outside": ["label", "_fitted"]}
    assert "money.py:label" not in removed(survey_of(SHOP, runs), "receipt")
    mocked = SHOP | {RECEIPTS: tree_of(SHOP)[RECEIPTS] + b"    patch('shop.money._fitted')\n"}
    assert "money.py:_fitted" not in removed(survey_of(mocked), "receipt")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("shop/plugins.py", "from shop import receipt\nregister(receipt)"),
        ("shop/old.py", "print receipt"),
        ("tests/conftest.py", "import shop\n@fixture(autouse=True)\ndef ready(): shop.receipt"),
    ],
)
def test_a_feature_that_code_which_must_stay_needs_is_refused(path, text):
    with pytest.raises(Unfit) as refusal:
        removed(survey_of(SHOP | {path: text}), "receipt")
    assert refusal.value.cause == "needed"


def zipped(name, content):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return packed.getvalue()


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("build/lib/shop/receipts.py", SOURCE),
        ("docs/tour.md", SOURCE.replace(b"\n", b"\r\n    ")),
        ("shop/__pycache__/receipts.cpython-311.pyc", b"\xa7\r\r\n\0receipt\0"),
        ("dist/shop-1-py3-none-any.whl", zipped("shop/receipts.py", SOURCE)),
        ("docs/tour.ipynb", json.dumps({"cells": [{"source": SOURCE.decode().splitlines(True)}]})),
        ("old/receipts.patch", SOURCE.replace(b"\n", b"\n+")),
        ("docs/tour.rst", SOURCE.replace(b"\n", b"\n  ... ")),
        ("docs/helper.md", FITTED),
        ("build/lib/old.py", FITTED + "\ndef other(): pass\n"),
    ],
    ids=["build", "docs", "bytecode", "wheel", "notebook", "patch", "doctest", "helper", "one line"],
)
def test_a_feature_with_a_tracked_copy_is_refused(path, content):
    with pytest.raises(Unfit) as refusal:
        removed(survey_of(SHOP | {path: content}), "receipt")
    assert (refusal.value.cause, path in refusal.value.detail) == ("second_copy", True)


def test_one_line_under_another_name_is_no_copy():
    other = "def _fitted(text): pass\n" + FITTED.replace("_fitted", "other")
    assert not survey_of(SHOP | {"docs/tour.md": other}).copies


@pytest.mark.parametrize("more", ["_fitted.cache = {}", "setattr(_fitted, 'a', 1)", "_fitted.register(int, str)"])
def test_a_statement_that_completes_a_helper_goes_with_it(more):
    survey = survey_of(SHOP | {"shop/money.py": tree_of(SHOP)["shop/money.py"] + more.encode()})
    left = without(survey.index.modules["shop/money.py"], removal_of(survey, named(survey, "receipt")).units)
    assert left == b"def cents(amount):\n    return round(amount * 100)\n"


def test_an_installed_copy_counts_and_a_stub_does_not(tmp_path):
    files = SHOP | {"shop/receipts.pyi": "def receipt(items: dict) -> str: ..."}
    assert not survey_of(files, environment=tmp_path).copies
    (tmp_path / "_vendor").mkdir()
    (tmp_path / "_vendor/receipts.py").write_bytes(SOURCE)
    assert [unit.name for unit in survey_of(files, environment=tmp_path).copies] == ["receipt"]


def test_a_method_goes_alone_and_an_inherited_test_with_it():
    files = {
        "shop/__init__.py": "class Till:\n    def open(self): pass\n    def tally(self): pass",
        "tests/test_till.py": """
            from shop import Till
            class TestTill:
                def test_open(self): Till().open()
                def test_tally(self): Till().tally()
            class TestOther(TestTill): pass
        """,
    }
    names = [(owner, name) for owner in ("TestTill", "TestOther") for name in ("open", "tally")]
    survey = survey_of(files, {f"tests/test_till.py::{owner}::test_{name}": [f"Till.{name}"] for owner, name in names})
    assert removed(survey, "Till.tally") == {"__init__.py:Till.tally", "test_till.py:TestTill.test_tally"}
    assert "__init__.py:Till" in removed(survey, "Till.tally", "Till.open")


def test_each_test_file_gives_a_plan_or_the_reason_why_not():
    survey = survey_of()
    plans = plans_for(survey, lambda seed: by_graph(survey, seed))
    assert [(plan.subject, plan.unfit and plan.unfit.cause) for plan in plans] == [
        (f"receipt ({RECEIPTS})", None),
        ("cents (tests/test_money.py)", "too_central"),
    ]


def test_limits_are_featurebenchs_for_a_large_repository_and_lower_for_a_small_one():
    assert Limits.of(50_000, 2000) == Limits(200, 1000, 10)
    assert Limits.of(1000, 12) == Limits(10, 600, 3)


def test_a_model_chooses_among_what_the_file_uses():
    survey = survey_of(SHOP, SHOP_RUNS | {f"{RECEIPTS}::test_lines": ["cents", "receipt"]})
    with model_server([{"subjects": [2, 2, 99, 0]}]) as server:
        assert by_model(server.model(), survey, RECEIPTS) == named(survey, "cents")
    assert "def test_empty" in server.requests[0]["messages"][1]["content"]
