"""Who may go to a model, and what a run does after a failure. No suite is run."""

from types import SimpleNamespace

import pytest

from curation.errors import NotAllowedError
from curation.models import Job, Repository
from curation.services import generating, injecting, sites
from curation.services.features import environment
from curation.services.features.folder import Generated
from curation.services.progress import Progress
from curation.services.repositories import add_repository, current_recipe
from harness.errors import PatchmillError
from tests.github_server import configured
from tests.harness.features.projects import SHOP, survey_of
from tests.model_server import model_server


@pytest.fixture
def model(monkeypatch):
    with model_server([{"subjects": [1]}] * 2) as server:
        for name, value in server.variables.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def hosted(db, repo, monkeypatch):
    repo.commit("Open the shop", SHOP)
    with configured(monkeypatch) as server:
        yield server.add("acme/shop", repo.path)


@pytest.fixture
def faults(monkeypatch):
    """Tracing raises these first. Every plan that is tried becomes a task."""
    waiting = []

    def prepare(site, store, order, log, known):
        if waiting:
            raise waiting.pop()
        record = {"environment_id": "shop", "repository": order.url, "commit": order.commit.sha}
        return SimpleNamespace(order=order, environment=record, survey=survey_of())

    def begin(trier, plan):
        result = Generated("", plan.subject, "verified", None, "", task_id=plan.seed)
        trier.folder.add_result(trier.source, environment.key_of(trier.ground, plan), result)
        return result

    monkeypatch.setattr(environment, "prepare", prepare)
    monkeypatch.setattr(environment.Trier, "begin", begin)
    return waiting


@pytest.fixture
def generate(hosted, faults, tmp_path):
    def run(count):
        options = {"count": count, "out": str(tmp_path / "out"), "jobs": 1, "sandbox": "none"}
        job = Job.objects.create(repository=add_repository("acme/shop"), options=options)
        endings = []
        try:
            for each in generating.work(job, {}, Progress()):
                endings.append(each.cause or each.outcome)
        except PatchmillError:
            endings.append("job failed")
        return endings

    return run


def test_generate_asks_about_access_though_it_need_not_fetch(generate, hosted, model, monkeypatch):
    with monkeypatch.context() as without_model:
        without_model.setattr(environment, "allowed_model", lambda _: None)
        generate(1)
    hosted.rest["private"] = True
    assert generate(2) == ["verified"] * 2
    assert (Repository.objects.get().private, model.requests) == (True, [])


def test_generate_stops_asking_a_model_once_that_is_withdrawn(generate, model, monkeypatch):
    def withdraw(*_):
        if model.requests:
            Repository.objects.update(model_allowed=False)

    monkeypatch.setattr(environment.Pool, "report", withdraw)
    assert (generate(2), len(model.requests)) == (["verified"] * 2, 1)


def test_inject_sends_no_private_repository_to_a_model(hosted, model):
    hosted.rest["private"] = True
    job = Job.objects.create(repository=add_repository("acme/shop"), options={"kinds": ["rewrite"], "sandbox": "none"})
    with pytest.raises(NotAllowedError, match="is private"):
        list(injecting.work(job, {}, Progress()))
    assert not model.requests


@pytest.mark.parametrize("is_for_recipe", [True, False])
def test_whatever_fills_a_mirror_notes_that_it_is_private(hosted, repo, is_for_recipe):
    hosted.rest["private"] = True
    repository = add_repository("acme/shop")
    if is_for_recipe:
        current_recipe(repository)
    else:
        sites.mirror_holding(repository.name, repo.commit("Say more", {"README.md": "More."}), {}, repository)
    assert (repository.private, Repository.objects.get().private) == (True, True)


def test_a_failure_after_some_tasks_is_tried_again(generate, faults, model):
    assert generate(1) == ["verified"]
    faults.append(PatchmillError("The disk is full."))
    assert generate(2) == ["verified", "no_environment", "job failed"]
    assert generate(1) == ["verified"]
    assert generate(2) == ["verified"] * 2


def test_a_failure_with_no_task_is_reported_at_every_start(generate, faults, model):
    faults.append(PatchmillError("The disk is full."))
    assert generate(1) == generate(1) == ["no_environment", "job failed"]
