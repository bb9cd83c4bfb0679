import pytest

from curation.models import Task
from tests.curation.views import seeds


@pytest.fixture
def spot(admin, repository):
    return f"spot-reviews/{seeds.spot_review(repository, 14, seed=7).pk}"


def sample_of(person, spot):
    return list(person("get", spot)["sample"])


def test_the_seed_decides_the_sample(admin, spot, repository):
    def drawn(seed):
        made = admin("post", "spot-reviews", {"seed": seed})
        return list(admin("post", f"spot-reviews/{made['id']}/abandon")["sample"])

    original = sample_of(admin, spot)
    assert "has 0 tasks" in admin("post", "spot-reviews", {"seed": 8}, 400)["detail"]
    admin("post", f"{spot}/abandon")
    assert drawn(7) == original
    assert len({tuple(drawn(seed)) for seed in range(4)}) > 1
    assert "Draw 5 or more" in admin("post", "spot-reviews", {"size": 4}, 400)["detail"]
    assert "has 0 tasks" in admin("post", "spot-reviews", {"language": "go"}, 400)["detail"]


def test_a_sound_sample_accepts_only_what_is_as_it_was_drawn(admin, first, spot, repository):
    sample = sample_of(admin, spot)
    rejected, edited, marked, *rest = (str(each) for each in Task.objects.exclude(public_id__in=sample))
    later = seeds.task(repository)
    first.decide(rejected, "reject")
    first.edit(edited, "Adding numbers goes wrong")
    first.mark(marked, "wrong")
    while task := first.next(f"?spot={spot.split('/')[1]}"):
        assert "left to review" in admin("post", f"{spot}/accept", status=400)["detail"]
        first.decide(task, "accept")
    done = admin("post", f"{spot}/accept")
    assert (done["faults"], done["judged"], done["accepted"]) == (0, 5, 6)
    assert done["bound"] == pytest.approx(1 - 0.05 ** (1 / 5))
    assert [each["id"] for each in admin("get", "tasks?basis=spot")["items"]] == rest
    assert [each["id"] for each in admin("get", "tasks?basis=review&review=accepted")["items"]] == sample
    assert admin("get", f"tasks/{later}")["review"] == "pending"


@pytest.mark.parametrize("fault", ["rejected", "leaks", "faulted", "repaired", "unverified"])
def test_one_fault_keeps_the_batch_from_being_accepted(admin, first, spot, fault):
    faulty, *others = sample_of(admin, spot)
    if fault == "leaks":
        first.mark(faulty, "wrong")
    if fault == "repaired":
        first.edit(faulty, "Adding numbers goes wrong")
    for task in (faulty, *others):
        first.decide(task, "reject" if (task, fault) == (faulty, "rejected") else "accept")
    if fault == "faulted":
        first.decide(faulty, "accept", weak_tests=2)
    Task.objects.filter(public_id=faulty).update(verified=fault != "unverified")
    assert admin("get", spot)["sample"][faulty] == fault
    assert "cannot come under 50%" in admin("post", f"{spot}/accept", status=400)["detail"]


def test_the_sample_cannot_be_taken_out_of_review_but_by_a_fault(admin, spot):
    sample = sample_of(admin, spot)
    assert admin("post", "bulk", {"action": "accept", "tasks": sample, "reason": "Quick"})["settled"] == 0
    admin("put", f"tasks/{sample[0]}/known-answer", {"verdict": "accept", "reason": "Known"}, 400)
    admin("post", "bulk", {"action": "reject", "tasks": sample[:1], "reason": "Old"})
    assert admin("get", spot)["faults"] == 1


def test_a_fault_found_after_the_acceptance_keeps_the_batch_out_of_exports(admin, first, spot):
    sample = sample_of(admin, spot)
    for task in sample:
        first.decide(task, "accept")
    assert not admin("post", f"{spot}/accept")["overturned"]
    first.decide(sample[0], "reject")
    assert admin("get", spot)["overturned"]
    assert "9: the spot review that accepted it has shown faults" in admin("get", "export", status=400)["detail"]
    admin("post", f"{spot}/abandon")
    assert admin("get", "tasks?review=pending")["count"] == 9
