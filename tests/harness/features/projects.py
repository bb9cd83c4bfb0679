"""A small library with a feature that spans files, and surveys of libraries that are not run."""

from pathlib import Path
from textwrap import dedent

from harness.features.copies import copied_units
from harness.features.survey import Survey, index_of
from harness.features.tracing import Trace
from harness.stages.portable.suites import point_ids

SHOP = {
    "shop/__init__.py": """
        from shop.money import cents
        from shop.receipts import receipt

        __all__ = ["cents", "receipt"]
    """,
    "shop/money.py": """
        import textwrap


        def cents(amount):
            return round(amount * 100)


        # Receipts are narrow.
        def _fitted(text):
            return textwrap.shorten(text, width=20, placeholder="~")


        def label(name, amount):
            return f"{_fitted(name)} costs {cents(amount)}c"
    """,
    "shop/receipts.py": '''
        """Receipts."""

        from shop.money import label


        def receipt(
            items: dict,
            footer: tuple = ("Thank you",),
        ) -> str:
            """One line for each item, then the footer.

            Args:
                items (dict): Prices by name.
            """
            if not items:
                raise ValueError("nothing was bought")
            return "\\n".join([*(label(*item) for item in items.items()), *footer])
    ''',
    "tests/test_money.py": """
        import subprocess
        import sys

        import pytest

        import shop


        @pytest.mark.parametrize("number", range(10))
        def test_cents(number):
            assert shop.cents(number) == number * 100


        def test_from_outside():
            subprocess.run([sys.executable, "-c", "from shop import receipt"], check=True)
    """,
    "tests/test_receipts.py": """
        import pytest

        from shop import receipt


        @pytest.fixture
        def basket():
            return {"tea": 2}


        def test_lines(basket):
            assert receipt(basket) == "tea costs 200c\\nThank you"


        def test_empty():
            with pytest.raises(ValueError, match="nothing was bought"):
                receipt({})
    """,
}
SHOP_RUNS = {
    **{f"tests/test_money.py::test_cents[{number}]": ["cents"] for number in range(10)},
    "tests/test_money.py::test_from_outside": [],
    "tests/test_receipts.py::test_lines": ["receipt", "label", "_fitted", "cents"],
    "tests/test_receipts.py::test_empty": ["receipt"],
}


def tree_of(files):
    return {
        path: content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode()
        for path, content in files.items()
    }


def survey_of(files=SHOP, runs=SHOP_RUNS, environment=Path("/nonexistent")):
    """`runs` names what each test runs. It calls the first itself."""
    tree = tree_of(files)
    index = index_of(tree, Trace(ran={"": {("shop/__init__.py", 1)}}))
    places = {unit.name: (unit.path, unit.line) for unit in index.units if unit.is_code}
    ran = {test: [places[name] for name in names] for test, names in runs.items()}
    trace = Trace(
        list(runs),
        {test: set(own) for test, own in ran.items()},
        {test: set(own[:1]) for test, own in ran.items()},
        {test: [] for test in runs},
    )
    return Survey(index, trace, point_ids(runs), copied_units(index, environment))


def named(survey, *names):
    return [unit for name in names for unit in survey.index.units if unit.name == name and unit.is_code]
