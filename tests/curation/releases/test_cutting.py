import shutil
from datetime import UTC, datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from pydantic import ValidationError

from curation.errors import ConflictError
from curation.models import Dataset, Event, Job, Member, Release, Repository, Task
from curation.services import accounts, disk, exports, selecting, sites, statements
from curation.services.progress import Progress
from curation.services.releases import choosing, cutting, documents, reports
from curation.services.releases.options import ReleaseOptions, Wanted
from harness.errors import CancelledError, PatchmillError
from harness.formats.manifest import Change
from tests.curation.licences.seeds import publishable
from tests.curation.releases.shop import Shop, changed, cut, ids
from tests.curation.views import seeds

pytestmark = pytest.mark.own_environments


def chosen(**wanted):
    return choosing.choose(Wanted(**wanted)).tasks


def edit(task, text):
    statements.save(task, accounts.owner(), statements.propose(task, text), revision=task.current.number)
    changed(task, review="accepted", basis="review")


def files_of(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "name", ["", "a/b", "..", ".a", "a.", "a..b", "-a", "a b", "é", "a\n", "NUL", "com1.x", "a" * 81]
)
def test_a_name_must_be_safe_as_a_folder_and_in_an_address(name):
    with pytest.raises(ValidationError):
        ReleaseOptions(name=name)


@pytest.mark.parametrize("day", ["2025", 86400, "31/01/2025", "2025-02-30"])
def test_a_cut_off_must_be_a_day(day):
    with pytest.raises(ValidationError, match="like 2025-01-31"):
        Wanted(after=day)


def test_every_task_of_the_home_is_in_or_has_a_reason(shop):
    taken = shop.task()
    for columns in ({"review": "pending"}, {"review": "rejected"}, {"leaks": True}, {"verified": False}):
        shop.task(**columns)
    shop.task(verified=False, untried=True)
    found = choosing.choose(Wanted())
    assert found.tasks == [taken]
    reasons = ["it is not reviewed yet", "it was rejected in review", selecting.LEAKS]
    assert found.left_out == dict.fromkeys([*reasons, choosing.UNVERIFIED, choosing.UNTRIED], 1)
    assert len(chosen(status="verified", keep_leaks=True)) == 3


def test_after_a_day_means_from_the_next_midnight_in_utc_and_never_undated(shop):
    shop.task(date=datetime(2025, 1, 31, 23, 59, tzinfo=UTC))
    shop.task(date=None)
    later = shop.task(date=datetime(2025, 2, 1, tzinfo=UTC))
    found = choosing.choose(Wanted(after="2025-01-31"))
    assert (found.tasks, found.left_out) == ([later], {"it is dated 2025-01-31 or earlier": 1, choosing.UNDATED: 1})


def test_filters_narrow_the_choice_and_a_misspelt_one_is_refused(shop):
    strong = shop.task(weak=False, unfair=False)
    weak = shop.task(weak=True, unfair=False, language="go")
    other = shop.task(source="synthetic", repository=seeds.repository())
    assert chosen(languages=["Go"]) == chosen(audit=["weak", "fair"]) == [weak]
    assert chosen(sources=["synthetic"]) == chosen(repositories=["acme/sum"]) == chosen(audit=["unaudited"]) == [other]
    assert chosen(audit=["strong"]) == chosen(require_strong=True) == [strong]
    with pytest.raises(PatchmillError, match="This home has: go, python"):
        chosen(languages=["go", "pyhton"])
    with pytest.raises(PatchmillError, match="no repository 'acme/sun'"):
        chosen(repositories=["acme/sum", "acme/sun"])


def test_a_task_that_is_filtered_out_does_not_stand_for_its_near_duplicates(shop):
    first = shop.task(date=None)
    second, _ = shop.task(first_alike=first), shop.task(first_alike=first)
    changed(first, first_alike=first)
    assert chosen(one_per_group=True, after="2020-01-01") == [second]


def test_a_release_is_filled_to_the_plan_and_says_what_is_missing(shop):
    seeds.policy(targets={"python": 2, "javascript": 0, "typescript": 0, "go": 3, "rust": 0, "java": 0})
    topping, _, real = shop.task(source="synthetic"), shop.task(source="synthetic"), shop.task()
    done = cutting.cut(ReleaseOptions(name="v1", plan=True))
    assert ids(done.release) == [topping.public_id, real.public_id]
    assert done.chosen.left_out == {choosing.BEYOND_PLAN: 1}
    assert "go: 0 of 3, 3 missing" in done.release.card


def test_a_public_release_takes_only_what_passes_the_licence_gate(shop):
    allowed = shop.task(repository=seeds.repository())
    refused = shop.task(repository=seeds.repository("acme/copyleft", "/srv/copyleft"))
    private = shop.task(repository=seeds.repository("acme/secret", "/srv/secret"))
    for task, licence in ((allowed, "MIT"), (refused, "AGPL-3.0-only"), (private, "MIT")):
        publishable(task, licence)
    Repository.objects.filter(name="acme/secret").update(private=True)
    public = cut(public=True)
    assert (public.public, ids(public)) == (True, [allowed.public_id])
    assert "| acme/sum | MIT | 1 |" in public.card
    assert "| acme/copyleft | AGPL-3.0-only | 1 |" in cut("v2").card


def test_the_card_says_who_saw_each_task_and_credits_source_datasets(shop):
    for basis in ("review", "adjudication", "spot", "bulk"):
        shop.task(basis=basis)
    imported = shop.task(review="pending", basis="", origin="their|<b>set</b>", date=None)
    dataset = Dataset.objects.create(name=imported.origin, format="swebench", licence="CC-BY-4.0")
    dataset.entries.create(place="line 1", outcome="imported", task=imported)
    release = cut(status="verified")
    assert reports.summary_of(release).coverage == {"person": 2, "spot": 1, "bulk": 1, "none": 1}
    assert "| Seen by a person | 2 |" in release.card
    assert r"| their\|\<b\>set\</b\> | CC-BY-4.0 | 1 |" in release.card
    assert "from 2025-06-01 to 2025-06-01" in release.card
    assert "Tasks with no date: 1." in release.card


def test_nothing_that_happens_later_changes_a_release_or_its_export(shop, tmp_path):
    edited, rechecked = shop.task(), shop.task()
    release = cut(bundle=True)
    exports.export(tmp_path / "before", exports.ExportOptions(release="v1"))

    edit(edited, "The first price is lost")
    again = shop.verification(rechecked.current.candidate, passing=(), lock="pytest==9\n")
    changed(rechecked, verification=again, review="rejected", basis="bulk", language="go", verified=False)
    release.members.update(decay=again)
    Repository.objects.update(name="renamed", private=True)
    seeds.policy(share=1)
    shop.task()

    exports.export(tmp_path / "after", exports.ExportOptions(release="v1"))
    assert files_of(tmp_path / "after") == files_of(tmp_path / "before")


def test_a_bundled_release_outlives_gc_and_its_repository(db, tmp_path):
    shop = Shop(tmp_path / "gone")
    kept, _ = shop.task(), shop.task(base="c" * 40)
    done = cutting.cut(ReleaseOptions(name="v1", bundle=True))
    assert ids(done.release) == [kept.public_id]
    assert ["--repo gone=PATH" in why for why in done.chosen.left_out] == [True]

    shop.repo.git("commit", "--amend", "-m", "History is rewritten")
    sites.fetched(shop.repository)
    shutil.rmtree(shop.repo.path)
    disk.collect(everything=True)
    assert exports.export(tmp_path / "out", exports.ExportOptions(release="v1")).written == 1


def test_the_difference_names_what_was_added_removed_and_changed(shop):
    same, edited, rebuilt, dropped = (shop.task() for _ in range(4))
    old = cut("v1")
    assert cut("same").digest == old.digest
    edit(edited, "The first price is lost")
    changed(rebuilt, verification=shop.verification(rebuilt.current.candidate, passing=(), lock="pytest==9\n"))
    changed(dropped, review="rejected")
    changed(same, verification=shop.verification(same.current.candidate))
    added = shop.task()
    new = cut("v2")
    found = reports.compare(old, new)
    assert found.changes == (
        Change(edited.public_id, "changed", ("statement",)),
        Change(rebuilt.public_id, "changed", ("tests", "environment")),
        Change(dropped.public_id, "removed"),
        Change(added.public_id, "added"),
    )
    assert (found.unchanged, new.digest == old.digest) == (1, False)


def during_hashing(action):
    return Progress(report=lambda done, total, activity: action() if activity == "Hashing tasks" else None)


def test_of_two_cuts_with_one_name_the_later_stores_nothing(shop):
    shop.task()
    with pytest.raises(ConflictError, match="already a release V1"):
        cutting.cut(ReleaseOptions(name="v1"), progress=during_hashing(lambda: cut("V1")))
    assert (Release.objects.count(), Member.objects.count(), Event.objects.filter(action="release").count()) == (
        1,
        1,
        1,
    )


def test_an_edit_during_a_cut_does_not_part_a_member_from_its_hashes(shop):
    task = shop.task()
    first = task.current
    release = cutting.cut(ReleaseOptions(name="v1"), progress=during_hashing(lambda: edit(task, "Other"))).release
    assert release.members.get().revision == first != task.current
    assert documents.manifest_of(release).tasks[0].statement == first.statement_hash


def test_a_cut_that_fails_or_is_cancelled_leaves_nothing(shop):
    with pytest.raises(PatchmillError, match="No release was cut"):
        cut()
    shop.task()
    progress = during_hashing(lambda: progress.stop.set())
    with pytest.raises(CancelledError):
        cutting.cut(ReleaseOptions(name="v1"), progress=progress)
    bare = shop.task(verification=seeds.verification())
    with pytest.raises(PatchmillError, match=f"{bare} has no environment"):
        cut()
    assert not Release.objects.exists()


def test_a_job_that_is_run_again_finds_its_release_already_cut(shop):
    shop.task()
    job = cutting.submit(ReleaseOptions(name="v1"), accounts.owner())
    assert [len(list(cutting.work(job, {}, Progress()))) for _ in range(2)] == [1, 0]
    assert Release.objects.get().created_by == accounts.owner()
    assert Job.objects.get().remarks == "Took 1 task."


def test_a_cut_makes_no_query_for_each_task(shop):
    def queries(name):
        with CaptureQueriesContext(connection) as asked:
            assert cut(name, public=True, plan=True, bundle=True, after="2020-01-01").size == Task.objects.count()
        return len(asked)

    shop.fetch()
    publishable(shop.task(), "MIT")
    queries("warm")
    few = queries("few")
    for _ in range(5):
        publishable(shop.task(), "MIT")
    assert queries("more") == few
