import io
import json
import zipfile

import pytest

from curation.models import Audit, Job, Task
from curation.models.packing import pack
from curation.services import audits, exports, selecting, statements
from curation.services.auditing import AuditOptions, audit
from curation.services.options import RepairOptions
from curation.services.progress import Progress
from curation.services.repairing import repair
from curation.services.tasks import find_task
from harness.audit.strength import STRENGTH_VERSION, Strength, Survivor, Unreached
from harness.errors import PatchmillError
from harness.records import Evidence
from harness.serialise import dump
from tests.curation.views import seeds
from tests.lab import BUGGY, PROJECT

pytestmark = pytest.mark.django_db

UNFAIR_GOLD = b"--- a/sum.py\n+++ b/sum.py\n@@ -1,0 +2,2 @@\n+def add(a, b):\n+    return a + b\n"
SURVIVOR = Survivor("mutant", "sum.py", 2, "<b>plus</b> became times", seeds.GOLD.decode().replace("a + b", "a * b"))


def judged(task, **options):
    """Its repository is nowhere, so fairness goes by the patches, and strength cannot be measured."""
    (report,) = audit(AuditOptions(tasks=(task.public_id,), **{"fairness_only": True} | options), Progress())
    task.refresh_from_db()
    return report


def measured(task, *survivors, tried=3):
    strength = pack(dump(Strength(tried, survivors, (Unreached("sum.py", 7, 9),))))
    stored = {"strength_key": audits.keys_of(task)[1], "strength_version": STRENGTH_VERSION}
    Audit.objects.update_or_create(task=task, defaults=stored | {"packed_strength": strength})
    audits.settle(task)
    return task


@pytest.fixture
def repository():
    return seeds.repository()


@pytest.fixture
def unfair(repository):
    task = seeds.task(repository, gold=UNFAIR_GOLD)
    judged(task)
    Audit.objects.update(by_patches=False)
    return task


def test_the_patches_alone_never_show_a_task_to_be_fair(repository):
    report = judged(seeds.task(repository))
    assert (report.unstated, report.by_patches, report.unfair) == ((), True, None)


def test_a_mined_task_is_audited_repaired_and_gated(mined, repo, tmp_path):
    fix = BUGGY + "\n\ndef is_bulk(count):\n    return count >= 10\n"
    test = "import shop\n\n\ndef test_bulk():\n    assert shop.is_bulk(50)\n"
    repo.commit("Open the shop", PROJECT)
    repo.commit("Tell large orders from small ones", {"shop.py": fix, "tests/test_new.py": test})
    mined()
    (report,) = audit(AuditOptions(jobs=1), Progress())
    line = report.as_json()
    assert (line["error"], line["unstated_names"], line["by_patches"]) == (None, ["is_bulk"], False)
    assert line["tried"] >= len(line["survivors"]) > 0
    with pytest.raises(PatchmillError, match=selecting.UNFAIR):
        exports.export(tmp_path / "out", exports.ExportOptions(status="verified", require_fair=True))

    (repaired,) = repair(RepairOptions(how="interface"), Progress())
    task = find_task(repaired.id)
    assert "`def is_bulk(count)`" in task.current.statement
    assert (task.weak, task.unfair, task.leaks, task.current.origin) == (True, False, False, "interface")
    zipped = seeds.caller_of("reviewer").get("/api/v1/export?status=verified&require_fair=true&one_per_group=true")
    assert json.loads(zipfile.ZipFile(io.BytesIO(zipped.getvalue())).read("tasks.jsonl"))["id"] == task.public_id


def test_fairness_follows_the_statement(unfair):
    assert (unfair.unfair, unfair.weak) == (True, None)
    for text, is_unfair in (("Write add(a, b)", False), ("Write something", True)):
        statements.save(unfair, None, statements.propose(unfair, text), revision=None)
        assert Task.objects.get(pk=unfair.pk).unfair is is_unfair


def test_other_lists_of_tests_make_strength_stale(unfair):
    measured(unfair)
    for passing, weak in (((seeds.PASSING,), False), ((), None)):
        unfair.verification = seeds.verification(Evidence((seeds.FAILING,), passing))
        assert (audits.settle(unfair).stale, unfair.weak, unfair.unfair) == (weak is None, weak, True)


def test_a_result_is_remembered_and_a_failed_audit_is_never_clean(repository, native_sandbox):
    task = measured(seeds.task(repository))
    assert (judged(task, fairness_only=False).error, task.weak) == ("", False)
    failed = judged(task, fairness_only=False, again=True).as_json()
    assert (failed["tried"], failed["survivors"], task.weak) == (None, None, None)
    assert judged(task).error == failed["error"]
    for role, sees_where in (("curator", True), ("reviewer", False)):
        page = seeds.browser_of(role).get(f"/tasks/{task}/").text
        assert "could not finish" in page
        assert (repository.location in page) is sees_where
        assert (repository.location in seeds.caller_of(role).get(f"/api/v1/tasks/{task}/audit").text) is sees_where


def test_with_nothing_to_try_strength_is_not_known(repository):
    assert measured(seeds.task(repository), tried=0).weak is None


def test_the_page_shows_the_findings_and_one_click_adds_the_interface(unfair):
    browser, url = seeds.browser_of("reviewer"), f"/tasks/{measured(unfair, SURVIVOR)}/"
    page = browser.get(url).text
    for shown in ("1 of 3 wrong patches", "&lt;b&gt;plus", "sum.py:7–9", "used at tests/test_sum.py:2"):
        assert shown in page
    assert browser.get(f"{url}survivors/1.patch").text == SURVIVOR.patch
    assert browser.post(f"{url}interface/", {"revision": 7}).status_code == 409
    page = browser.post(f"{url}interface/", {"revision": 1}, follow=True).text
    assert "Saved as revision 2" in page
    assert "No unstated name or text was found" in page


def test_the_api_reports_and_adds_the_interface(unfair):
    caller, url = seeds.caller_of("reviewer"), f"/api/v1/tasks/{measured(unfair, SURVIVOR)}"
    assert caller.get(f"{url}/audit").json() == audits.report(unfair).as_json()
    added = caller.post(f"{url}/interface", {"revision": 1}, "application/json").json()
    assert (added["revision"]["origin"], added["withheld"]) == ("interface", [])
    assert [caller.get(url).json()[key] for key in ("weak", "unfair", "first_alike")] == [True, False, None]


def test_the_panel_follows_its_job(unfair):
    browser, url = seeds.browser_of("curator"), f"/tasks/{unfair}/audit/"
    assert "every 1500ms" in browser.post(url, headers={"HX-Request": "true"}).text
    browser.post("/bulk/", {"action": "audit", "tasks": [unfair.public_id]})
    assert Job.objects.filter(kind="audit").update(state="failed", error="No sandbox") == 1
    panel = browser.get(url).text
    assert "No sandbox" in panel
    assert "every 1500ms" not in panel


@pytest.fixture
def four(repository):
    first = seeds.task(repository, weak=True, unfair=False, difficulty="hard")
    alike = [seeds.task(repository, weak=False, unfair=unfair, first_alike=first) for unfair in (False, True)]
    Task.objects.filter(pk=first.pk).update(first_alike=first)
    return [task.public_id for task in (first, *alike, seeds.task(repository))]


def test_the_list_filters_by_audit_difficulty_and_group(four):
    caller, browser = seeds.caller_of("reviewer"), seeds.browser_of("reviewer")
    queries = {"weak=true": [0], "weak=false": [1, 2], "unfair=true": [2], "audited=false": [3], "difficulty=hard": [0]}
    for query, places in (queries | {f"alike={four[1]}": [0, 1, 2], f"alike={four[3]}": [3], "alike=x": []}).items():
        expected = [four[place] for place in places]
        assert [row["id"] for row in caller.get(f"/api/v1/tasks?{query}").json()["items"]] == expected
        page = browser.get(f"/tasks/?{query}").text
        assert [each for each in four if f"/tasks/{each}/" in page] == expected
    assert caller.get("/api/v1/tasks").json()["items"][1]["first_alike"] == four[0]
    assert f"/tasks/{four[2]}/" in browser.get(f"/tasks/{four[0]}/").text


@pytest.mark.parametrize(
    ("demands", "included", "reasons"),
    [
        ("", 4, {}),
        ("require_strong=on", 2, {selecting.WEAK: 1, selecting.STRENGTH_UNKNOWN: 1}),
        ("require_fair=on", 2, {selecting.UNFAIR: 1, selecting.FAIRNESS_UNKNOWN: 1}),
        ("one_per_group=on", 2, {selecting.ALIKE: 2}),
        (
            "one_per_group=on&require_strong=on",
            1,
            {selecting.WEAK: 1, selecting.ALIKE: 1, selecting.STRENGTH_UNKNOWN: 1},
        ),
    ],
)
def test_the_export_page_counts_what_each_gate_leaves_out(four, demands, included, reasons):
    preview = seeds.browser_of("reviewer").get(f"/export/?status=verified&{demands}").context["preview"]
    assert (preview.included, dict(preview.others)) == (included, reasons)
