"""Export, then import into a home that has never seen the tasks."""

from dataclasses import replace

import pytest
from django.db import transaction

from curation.models import Dataset, Task
from curation.models.packing import pack
from curation.services.exports import ExportOptions, export
from curation.services.tasks import create_task, find_task, gold_of
from harness.formats.published import Claim
from harness.records import Candidate
from harness.reversing import reversed_patch
from tests.curation.datasets.imports import outcomes, run
from tests.curation.releases.shop import JUNE, Shop, changed
from tests.curation.views import seeds
from tests.lab import FIXED

pytestmark = pytest.mark.django_db

KEPT = {"hints_text": "Café", "meta": {"scores": [1, None]}}
THEIRS = Claim(("their id",), ("another",))


def real(shop, statement, origin="history"):
    gold = shop.repo.patch(shop.base, {"shop.py": f"{FIXED}# {origin}\n"})
    candidate = Candidate(shop.base, shop.tests, gold, "python", statement, commit="c0ffee12" * 5, date=JUNE)
    task = create_task(shop.repository, candidate, origin, shop.verification(candidate), [], origin)
    return changed(task, review="accepted", first_alike=None)


def fill(shop):
    """A mined task, an imported one and an injected bug, with a gap in their numbers."""
    shop.task(review="rejected")
    mined, imported = real(shop, "Baskets come out too cheap\u2028by one item\r\n"), real(shop, "Low", "theirs")
    entry = {"source_id": "acme__shop-1", "packed_fields": pack(KEPT), "packed_claim": pack(vars(THEIRS))}
    dataset = Dataset.objects.create(name="theirs", format="swebench", licence="CC-BY-NC-4.0")
    dataset.entries.create(outcome="imported", task=imported, **entry)
    shop.repo.git("apply", stdin=shop.tests)
    head = shop.repo.commit("Mend it", {"shop.py": FIXED})
    bug = Candidate(head, b"", shop.gold, "python", "Totals are low", reversed_patch(shop.gold), date=JUNE)
    injected = create_task(shop.repository, bug, "bug", shop.verification(bug), [], "injection", "tests", "synthetic")
    return [mined, imported, changed(injected, review="accepted")]


def facts(task, claim, setup):
    named = (task.public_id, task.source, task.origin, task.repository.name, task.current.origin)
    return (*named, task.current.candidate, claim, setup)


@pytest.mark.parametrize(
    ("format", "file"),
    [("patchbench", ""), ("patchbench", "tasks.parquet"), ("swebench", ""), ("swe-factory", ""), ("featurebench", "")],
)
def test_export_then_import_loses_nothing(tmp_path, format, file):
    with transaction.atomic():
        tasks = fill(Shop(tmp_path / "shop"))
        golds = map(gold_of, tasks)
        expected = [
            facts(task, Claim(gold.evidence.fail_to_pass, gold.evidence.pass_to_pass), gold.setup)
            for task, gold in zip(tasks, golds, strict=True)
        ]
        report = export(tmp_path / "out", ExportOptions(format=format))
        assert report.written == 3, report.left_out
        at_home = run(tmp_path / "out" / file)
        assert [(each.outcome, each.id) for each in at_home] == [("duplicate", task.public_id) for task in tasks]
        transaction.set_rollback(True)

    results = run(tmp_path / "out" / file)

    assert [(each.outcome, each.lacks, each.format) for each in results] == [("imported", (), format)] * 3
    entries = [find_task(each.source_id).entries.get() for each in results]
    assert [facts(each.task, each.claim, each.setup) for each in entries] == expected
    assert [(each.first_id, each.first_claim, each.fields) for each in entries] == [
        ("", Claim(), {}),
        ("acme__shop-1", THEIRS, KEPT | {"dataset_licence": "CC-BY-NC-4.0"}),
        ("", Claim(), {}),
    ]
    assert find_task("acme__shop-1") == entries[1].task


def test_an_id_that_this_home_has_used_is_not_given_again(tmp_path):
    with transaction.atomic():
        exported = Shop(tmp_path / "shop").task()
        export(tmp_path / "out", ExportOptions())
        transaction.set_rollback(True)
    own = changed(seeds.task(seeds.repository(), pk=exported.pk), public_id=exported.public_id)

    (result,) = run(tmp_path / "out")

    assert find_task(exported.public_id) == own
    assert result.reason == f"Its id names another task in this home, so call it {result.id}."


def test_the_public_file_alone_says_that_it_lacks_the_fix(tmp_path):
    task = Shop(tmp_path / "shop").task()
    export(tmp_path / "out", ExportOptions())
    results = run((tmp_path / "out/tasks.jsonl").rename(tmp_path / "tasks.jsonl"))
    assert outcomes(results) == ["imported"]
    assert results[0].lacks == ("gold patch", "test patch", "fail-to-pass tests")
    without = replace(task.current.candidate, gold_patch=b"", test_patch=b"", date=None)
    assert Task.objects.get(untried=True).current.candidate == without
