from curation.models import Task
from curation.services.options import VerifyOptions
from curation.services.progress import Progress
from curation.services.verifying import verify
from harness.records import Evidence, Reason
from tests.curation.views import seeds
from tests.lab import FIX, NEW_ID, PROJECT


def test_a_quarantined_test_that_once_flipped_cannot_become_fail_to_pass_by_luck(mined, repo):
    repo.commit("Open the shop", PROJECT)
    repo.commit("Count every price", FIX)
    mined()
    task = Task.objects.get()
    task.repository.quarantines.create(test=NEW_ID)
    assert [each.fail_to_pass for each in verify(VerifyOptions(), Progress())] == [(NEW_ID,)]

    seeds.verification(Evidence(flaky=(NEW_ID,)), reason=Reason.FLAKY, code_hash=task.current.code_hash)
    (result,) = verify(VerifyOptions(), Progress())
    assert (result.reason, result.flaky, result.fail_to_pass) == ("flaky", (NEW_ID,), ())

    # That last try had the task's own recipe, so lifting the quarantine does not wipe the slate.
    task.repository.quarantines.all().delete()
    assert [each.reason for each in verify(VerifyOptions(), Progress())] == ["flaky"]
