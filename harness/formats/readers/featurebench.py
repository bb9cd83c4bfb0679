"""FeatureBench's records, and the older rows of its benchmark. In both, the commit has the finished feature."""

from dataclasses import replace
from pathlib import PurePosixPath

from harness import diffs
from harness.formats.published import Claim, Published
from harness.formats.readers import swebench
from harness.formats.readers.cells import Cells
from harness.formats.readers.swesmith import undoing
from harness.formats.row import Row, RowError
from harness.records import Candidate


def matches(row: Row) -> bool:
    is_published = row.has("repo_settings") or row.id.endswith((".lv1", ".lv2"))
    return row.has("adapter") or (is_published and not row.has("bug_patch"))


def read(cells: Cells) -> Published:
    return _record(cells) if cells.row.has("adapter") else _benchmark_row(cells)


def _record(cells: Cells) -> Published:
    """`repository` and `commit` are joined to it from its environment's record."""
    adapter = cells.nested("adapter")
    if not isinstance(adapter, dict) or not Row(0, adapter).has("gold_patch"):
        raise RowError("its adapter has no gold_patch, so it is not of the type featurebench")
    payload = Cells(Row(0, adapter))
    gold, tests = payload.patch("gold_patch"), payload.patch("hidden_tests_patch")
    candidate = Candidate(
        base_commit=cells.word("commit"),
        # Our export has a task's own patches beside the record, where the format needed others.
        test_patch=cells.patch("test_patch") if cells.row.has("test_patch") else tests,
        gold_patch=cells.patch("gold_patch") or gold,
        language="",
        statement=payload.text("prompt"),
        bug_patch=undoing(gold, "gold_patch") + undoing(tests, "hidden_tests_patch"),
    )
    claim = Claim(payload.tests("fail_to_pass"), payload.tests("pass_to_pass"))
    kept = {"adapter": payload.rest()}
    repo = cells.word("repository")
    if repo.startswith(("/", "file://")):
        repo = PurePosixPath(repo).name  # A clone on the machine that made the record.
    return Published(cells.row.id, repo, candidate, claim, "synthetic", fields=kept)


def _benchmark_row(cells: Cells) -> Published:
    """Its `patch` removes the feature. Its `test_patch` either deletes the tests or brings them."""
    task = swebench.read(cells)
    removal, tests = task.candidate.gold_patch, task.candidate.test_patch
    other_way = undoing(tests, "test_patch")
    hides = all(file.new_path is None for file in diffs.parse(tests))
    hiding, bringing = (tests, other_way) if hides else (other_way, tests)
    bug = removal + b"\n" * (not removal.endswith(b"\n")) + hiding if removal else b""
    candidate = replace(task.candidate, bug_patch=bug, gold_patch=undoing(removal, "patch"), test_patch=bringing)
    return replace(task, candidate=candidate, source="synthetic")


def flattened(row: Row) -> Row:
    """A record's statement, fix and tests under the names that other formats give them."""
    adapter: dict[str, object] = found if isinstance(found := row.get("adapter"), dict) else {}
    names = {"prompt": "problem_statement", "hidden_tests_patch": "test_patch"}
    payload = {names.get(name, name): value for name, value in adapter.items()}
    return replace(row, fields={"id": row.id, **payload})
