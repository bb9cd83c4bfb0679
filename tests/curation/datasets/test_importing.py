import gzip
import json
import threading
from collections import Counter
from pathlib import Path

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from curation.models import Commit, Dataset, Entry, Repository, Task, Trait, Verification
from curation.services import sites
from curation.services.datasets import arrivals
from curation.services.datasets.importing import import_dataset, unused
from curation.services.datasets.options import ImportOptions
from curation.services.leaks.screening import screen_of
from curation.services.progress import Progress
from curation.services.tasks import create_task, find_task, gold_of
from harness.errors import CancelledError, PatchmillError
from harness.formats.datasets import dataset_rows
from harness.formats.predictions import read_predictions
from harness.formats.published import NOWHERE
from harness.formats.readers.reading import read_task
from harness.formats.readers.registry import format_of
from harness.git.store import open_store
from harness.records import Candidate
from harness.screening.files import screen_file
from harness.sources.history import change_hash, on_commit
from harness.states import States
from tests.curation.datasets.imports import outcomes, run, saved
from tests.curation.releases.shop import Shop
from tests.hub_server import hub_server
from tests.published import BASE, FAILING, STATEMENT, TESTS, fix, jsonl, row, table

pytestmark = pytest.mark.django_db

SAMPLES = Path(__file__).parents[4] / "shared/data/formats"
LEAKY = "The sum is wrong, because `total()` skips the first price. Fixed by #2."


def test_a_row_becomes_a_screened_task_that_is_not_verified(tmp_path):
    clean, leaky = run(saved(tmp_path, [row(1), row(2, problem_statement=LEAKY)]), licence="mit")

    task = find_task("acme__shop-1")
    assert (clean.id, clean.leaks, leaky.leaks) == (task.public_id, False, True)
    assert (task.untried, task.verified, task.origin, task.current.origin) == (True, False, "theirs", "dataset")
    assert (task.current.statement, task.current.candidate.gold_patch) == (STATEMENT, fix())
    assert (task.repository.name, task.repository.location) == ("acme/shop", "https://github.com/acme/shop")
    entry = task.entries.get()
    assert (entry.place, entry.claim.fail_to_pass, entry.fields["version"]) == ("line 1", (FAILING,), "1.0")
    assert (entry.dataset.format, entry.dataset.licence) == ("swebench", "MIT")
    assert not Verification.objects.exists()
    assert not Commit.objects.exists()
    with pytest.raises(PatchmillError, match="has not been verified yet"):
        gold_of(task)


def test_an_edit_is_screened_for_the_rows_pull_request_too(tmp_path):
    run(saved(tmp_path, [row(2)]))
    with screen_of(find_task("acme__shop-2")) as screen:
        assert [each.text for each in screen("Fixed by #2, not by #3.")] == ["#2"]


def test_bad_rows_are_reported_by_line_while_the_rest_go_in(tmp_path):
    rows = ['{"instance_id": ', row(1), "", row(2, base_commit="main"), {"id": "x"}, row(3, without=["test_patch"])]
    results = run(saved(tmp_path, rows))

    assert outcomes(results) == ["error", "imported", "error", "error", "imported"]
    assert results[0].reason.startswith("line 1: it is not valid JSON")
    assert results[2].reason == "line 4: its base commit 'main' is not a commit's hash"
    assert results[4].lacks == ("test patch",)

    mended = run(saved(tmp_path, [row(1), row(2)]))
    assert outcomes(mended) == ["duplicate", "imported"]
    assert not Entry.objects.filter(outcome="error").exists()


def test_a_file_with_no_task_leaves_nothing_behind(tmp_path):
    with pytest.raises(PatchmillError, match=r"No row of .* \(line 1: it is not a task: .*model_patch"):
        run(saved(tmp_path, [{"instance_id": "a", "model_patch": "x"}]))
    assert not Dataset.objects.exists()


def test_rows_before_damage_that_ends_the_file_stay(tmp_path):
    (tmp_path / "cut.json").write_text(json.dumps([row(1), row(2), row(3)])[:-50])
    with pytest.raises(PatchmillError, match=r"not valid JSON.*The 2 rows read so far stay"):
        run(tmp_path / "cut.json")
    assert Task.objects.count() == 2


def test_a_damaged_file_does_not_cost_the_other_files_of_its_folder(tmp_path):
    saved(tmp_path, [], "a.jsonl")
    saved(tmp_path, [row()], "b.jsonl")
    with pytest.raises(PatchmillError, match=r"a\.jsonl\. It holds no rows"):
        run(tmp_path)
    assert Task.objects.count() == 1


def test_a_fault_of_ours_on_one_row_spares_its_batch(tmp_path, monkeypatch):
    monkeypatch.setattr(arrivals, "screen_published", lambda task, row: () if row.number > 2 else 1 / 0)
    results = run(saved(tmp_path, [row(1), row(1, instance_id="twin"), row(1, instance_id="third"), row(2)]))
    assert outcomes(results) == ["error", "error", "imported", "imported"]
    assert results[0].reason.startswith("line 1: patchmill failed on it (ZeroDivisionError")


def test_a_header_for_each_hunk_makes_no_other_change_and_no_more_files(tmp_path):
    header = "diff --git a/a.rs b/a.rs\n--- a/a.rs\n+++ b/a.rs\n"
    hunks = [f"@@ -{line} +{line} @@\n-old\n+new\n" for line in (1, 20, 40)]
    rows = [row(1, patch=header + header.join(hunks)), row(2, patch=header + "".join(hunks))]
    assert outcomes(run(saved(tmp_path, rows))) == ["imported", "duplicate"]
    assert (Task.objects.get().files, Task.objects.get().difficulty) == (1, "medium")


def test_importing_a_file_again_makes_nothing_new(tmp_path):
    file = saved(tmp_path, [row(1), row(1), row(2, without=["patch"]), row(3, without=["patch"]), "nonsense"])
    first = run(file)
    counts = [model.objects.count() for model in (Dataset, Entry, Task, Repository, Trait)]

    again = run(file)

    assert outcomes(first) == ["imported", "duplicate", "imported", "imported", "error"]
    assert outcomes(again) == ["duplicate"] * 4 + ["error"]
    assert [each.id for each in again] == [each.id for each in first]
    assert [model.objects.count() for model in (Dataset, Entry, Task, Repository, Trait)] == counts


def test_the_same_change_to_the_same_commit_is_a_duplicate_in_any_dataset(tmp_path):
    (first,) = run(saved(tmp_path, [row(1)]))
    redrawn = fix().replace(b"\n--- ", b"\nindex 1111111..2222222 100644\n--- ", 1).decode()
    copy = row(1, instance_id="other-1", patch=redrawn, base_commit=BASE[:10], problem_statement="In other words.")

    same, backport = run(saved(tmp_path, [copy, row(1, instance_id="other-2", base_commit="f" * 40)], "others.jsonl"))

    assert (same.outcome, same.id, find_task("other-1").public_id) == ("duplicate", first.id, first.id)
    assert "from theirs. Its statement differs" in same.reason
    assert backport.outcome == "imported"
    assert find_task(backport.id).first_alike == find_task(first.id)


def test_a_row_and_a_mined_commit_know_each_other(tmp_path):
    shop = Shop(tmp_path / "shop")
    candidate = Candidate(shop.base, shop.tests, shop.gold, "python", STATEMENT)
    with open_store(shop.fetch(), sites.scratch()) as store:
        change = change_hash(States(store, candidate))
    notes = fix(path="CHANGELOG.md")
    fields = {"base_commit": shop.base, "patch": (notes + shop.gold).decode(), "test_patch": shop.tests.decode()}
    mined = create_task(shop.repository, candidate, change, shop.verification(candidate), [])

    same, elsewhere = run(saved(tmp_path, [row(1, **fields), row(2, **fields | {"base_commit": BASE})]))

    assert (same.outcome, same.id) == ("duplicate", mined.public_id)
    assert find_task(elsewhere.id).change_hash == on_commit(change, BASE)


def test_one_id_with_other_content_is_never_taken_for_the_same_task(tmp_path):
    other = row(2, instance_id="acme__shop-1")
    first, second = run(saved(tmp_path, [row(1), other]))
    assert (second.outcome, second.id) == ("error", None)
    assert "line 1 of theirs has the same id and other content" in second.reason

    (third,) = run(saved(tmp_path, [other], "others.jsonl"))
    assert (third.outcome, third.reason) == ("imported", "theirs has other content under the same id.")
    with pytest.raises(PatchmillError, match=rf"{first.id} \(from theirs\), {third.id} \(from others\)"):
        find_task("acme__shop-1")


def test_another_file_of_the_same_name_does_not_come_under_the_first_ones_terms(tmp_path):
    run(saved(tmp_path / "one", [row(1)]), licence="MIT")
    for _ in range(2):
        run(saved(tmp_path / "two", [row(2)]))
    assert list(Dataset.objects.order_by("pk").values_list("name", "licence")) == [("theirs", "MIT"), ("theirs-2", "")]


def test_a_rows_repository_is_never_a_local_folder_unless_the_user_says_so(tmp_path, monkeypatch):
    clone = Shop(tmp_path / "acme/shop").repo.path
    monkeypatch.chdir(tmp_path)
    file = saved(tmp_path, [row(1), row(2, repo="acme")])
    run(file)
    assert find_task("acme__shop-1").repository.location == "https://github.com/acme/shop"
    assert find_task("acme__shop-2").repository.location.startswith(NOWHERE)

    run(file, {"Acme/Shop": str(clone)})
    run(saved(tmp_path, [row(3)], "later.jsonl"))
    assert {find_task(f"acme__shop-{number}").repository.location for number in (1, 3)} == {str(clone)}
    assert Repository.objects.filter(name="acme/shop").count() == 1
    assert unused({"ACME/shop": str(clone), "shop": str(clone)}, "theirs") == ["shop"]
    Repository.objects.filter(location=str(clone)).update(name="my-clone")
    assert unused({"acme/shop": str(clone), "other": "/elsewhere"}, "theirs") == ["other"]


def test_queries_do_not_grow_with_the_rows_nor_searches_with_lines_that_all_fixes_share(tmp_path):
    def added(number):
        lines = ["import os", *(f"value_{number}_{each} = 1" for each in range(4))]
        return "--- /dev/null\n+++ b/new.py\n@@ -0,0 +1,5 @@\n" + "".join(f"+{line}\n" for line in lines)

    rows = [row(number, patch=added(number), FAIL_TO_PASS=[f"t.py::t{number}"]) for number in range(60)]
    with CaptureQueriesContext(connection) as queries:
        assert set(outcomes(run(saved(tmp_path, rows)))) == {"imported"}
    assert len(queries) < 45
    assert max(Counter(Trait.objects.filter(key__gt=0).values_list("key", flat=True)).values()) == 20


def test_a_cancelled_import_stops(tmp_path):
    stop = threading.Event()
    stop.set()
    with pytest.raises(CancelledError):
        list(import_dataset(ImportOptions(path=str(saved(tmp_path, [row()]))), {}, Progress(stop)))
    assert not Task.objects.exists()


def test_a_dataset_on_the_hub_comes_with_its_cards_terms():
    files = {"README.md": b"---\nlicense: cc-by-nc-4.0\n---\n"}
    files |= {f"data/{split}-00000-of-00001.jsonl": jsonl([row(n)]).encode() for n, split in enumerate(["dev", "test"])}
    with hub_server() as hub:
        hub.add("acme/bugs", files)
        (result,) = import_dataset(ImportOptions(hub="acme/bugs", split="dev"), {}, Progress())
    assert (result.source_id, result.dataset) == ("acme__shop-0", "acme/bugs/dev")
    assert Dataset.objects.get().licence == "CC-BY-NC-4.0"


ROWS = [row(1), row(2, problem_statement=LEAKY)]
SAVED_AS = {
    "byte-order mark": jsonl(ROWS).encode("utf-8-sig"),
    "UTF-16": jsonl(ROWS).encode("utf-16"),
    "CRLF and blank lines": ("\n" + jsonl(ROWS)).replace("\n", "\r\n\r\n").encode(),
    "gzipped list": gzip.compress(json.dumps(ROWS, indent=2).encode()),
    "keyed by id": json.dumps({each["instance_id"]: each for each in ROWS}).encode(),
    "semicolons under a title": ("Our tasks;;\n\n" + table(ROWS, delimiter=";")).encode("utf-8-sig"),
    "tabs in UTF-16": table(ROWS, delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "CRLF inside cells too": table(ROWS).replace("\n", "\r\n").encode(),
    "local dates": table([each | {"created_at": "19.02.2024 20:29:03"} for each in ROWS]).encode(),
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_same_in_import_screen_and_score(tmp_path, how):
    plain, other = saved(tmp_path, ROWS), tmp_path / "saved"
    other.write_bytes(SAVED_AS[how])

    assert outcomes(run(other)) == ["imported", "imported"]

    task = find_task("acme__shop-1")
    candidate = task.current.candidate
    assert (candidate.statement, candidate.gold_patch, candidate.test_patch) == (STATEMENT, fix(), TESTS)
    assert (candidate.date.isoformat(), task.entries.get().claim.fail_to_pass) == (
        "2024-02-19T20:29:03+00:00",
        (FAILING,),
    )
    assert list(screen_file(other)) == list(screen_file(plain))
    assert list(read_predictions(other)) == list(read_predictions(plain))


PUBLISHED = {
    "multi_swe_bench_java_sample.jsonl": ("multi-swe-bench", {(): 29}),
    "repolaunch_validated_thirdparty_run.jsonl": ("swebench-live", {(): 5}),
    "rustbench_nopatch_sample.jsonl": ("rustbench", {("gold patch", "test patch"): 5}),
    "swebench_dev_219.parquet": ("swebench", {(): 219}),
    "swebench_lite_2024_sample.jsonl": ("swebench", {(): 30}),
    "swebench_lite_test_300.parquet": ("swebench", {(): 300}),
    "swebench_live_multilang_prevalidation_sample.jsonl": ("swebench-live", {("fail-to-pass tests",): 28}),
    "swebench_live_python_thirdparty_run.jsonl": ("swebench-live", {(): 20}),
    "swebench_multilingual_test_300.parquet": ("swebench", {(): 299, ("fail-to-pass tests",): 1}),
    "swebench_verified_test_500.parquet": ("swebench", {(): 500}),
    "swegym_sample.jsonl": ("swe-gym", {(): 10}),
    "swerebench_v2_sample.jsonl": ("swe-rebench", {(): 1}),
    "swesmith_sample.jsonl": ("swe-smith", {(): 2}),
}


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the published samples are not part of the project")
@pytest.mark.parametrize("name", PUBLISHED)
def test_published_files_import_whole_or_say_what_a_row_lacks(name):
    if name.endswith(".parquet"):
        # Screening and storing these 1,319 rows would take half of this folder's time, so they are only read.
        rows = [(format_of(each), read_task(each, "swebench").lacks) for each in dataset_rows(SAMPLES / name)]
        assert Counter(rows) == {(PUBLISHED[name][0], lacks): number for lacks, number in PUBLISHED[name][1].items()}
        return
    results = run(SAMPLES / name)
    assert {(each.outcome, each.format) for each in results} == {("imported", PUBLISHED[name][0])}
    assert Counter(each.lacks for each in results) == PUBLISHED[name][1]
    assert "other" not in {each.language for each in results}
