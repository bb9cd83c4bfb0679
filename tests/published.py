"""Rows in the shapes that other datasets publish, and files that hold them."""

import csv
import io
import json

from tests.patches import patch_of

BASE = "1234abcd" * 5
STATEMENT = "Baskets come out too cheap\n\nWhen a basket has two items, the first one’s price is missing."
BUGGY = "def total(prices):\n    return sum(prices[1:])\n"
FAILING, PASSING = "tests/test_shop.py::test_two[a b]", "tests/test_shop.py::test_none"
TESTS = patch_of(
    "tests/test_shop.py", "import shop\n", "import shop\n\ndef test_two():\n    assert shop.total([1, 2])\n"
)


def fix(number=1, path="shop.py"):
    return patch_of(path, BUGGY, f"def total(prices):\n    return sum(prices, start={number})\n")


def row(number=1, /, without=(), **changes):
    fields = {
        "instance_id": f"acme__shop-{number}",
        "repo": "acme/shop",
        "base_commit": BASE,
        "patch": fix(number).decode(),
        "test_patch": TESTS.decode(),
        "problem_statement": STATEMENT,
        "hints_text": "Drop the slice.",
        "created_at": "2024-02-19T20:29:03Z",
        "version": "1.0",
        "environment_setup_commit": BASE,
        "FAIL_TO_PASS": json.dumps([FAILING]),
        "PASS_TO_PASS": json.dumps([PASSING]),
    }
    return {name: value for name, value in (fields | changes).items() if name not in without}


def jsonl(rows):
    return "".join((each if isinstance(each, str) else json.dumps(each)) + "\n" for each in rows)


def table(rows, **dialect):
    text = io.StringIO(newline="")
    writer = csv.DictWriter(text, list(rows[0]), **{"lineterminator": "\n"} | dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
