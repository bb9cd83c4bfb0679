import json

import pytest
from identify.vendor.licenses import LICENSES

from curation.models import Dataset, Event, GitHubLink, Job, Licence, Repository, Revision
from curation.services import hosting, sites
from curation.services.licences import auditing, reports, settings
from curation.services.licences.gate import PublicGate
from curation.services.progress import Progress
from harness.errors import PatchmillError
from harness.git.mirror import Mirror
from tests.curation.licences.seeds import publishable
from tests.curation.views import seeds

pytestmark = pytest.mark.django_db

MIT, GPL = (dict(LICENSES)[name] for name in ("MIT", "GPL-3.0"))
GITHUB = "https://github.com/acme/sum"


def objection(task, **how):
    return PublicGate(**how).objection(task)


def at(repository, commit, **options):
    task = seeds.task(repository, **options)
    Revision.objects.filter(task=task).update(base_commit=commit)
    return task


def imported(task, terms):
    dataset = Dataset.objects.create(name="theirs", format="swebench", licence=terms)
    dataset.entries.create(place="line 1", outcome="imported", task=task)
    return dataset


def scan(**options):
    return auditing.scan(auditing.ScanOptions(**options), Progress())


def test_each_task_has_the_licence_of_its_own_commit_and_of_its_fix(repo):
    (repo.path / "LICENSE").symlink_to("docs/terms")
    first = repo.commit("Open", {"docs/terms": MIT, "sum.py": "x = 1\n"})
    same = repo.commit("Work", {"sum.py": "x = 2\n"})
    closed = repo.commit("Close", {"docs/terms": MIT + "\nNot for commercial use.\n"})
    repository = seeds.repository(location=str(repo.path))
    tasks = [at(repository, commit) for commit in (first, same, closed, "f" * 40)]
    tasks.append(at(repository, first, gold=repo.patch(first, {"docs/terms": GPL})))
    settings.declare(repository, True, None)
    assert objection(tasks[0]) == "its licence has not been read"

    [report] = scan().repositories
    assert list(map(PublicGate().licence_of, tasks)) == ["MIT", "MIT", "", "", "GPL-3.0-only AND MIT"]
    assert [objection(task) for task in tasks] == [
        "",
        "",
        "its licence is in doubt",
        "its licence could not be read",
        "its licence, GPL-3.0-only AND MIT, is not on the allow-list",
    ]
    assert (report.tasks, report.passing, [use.tasks for use in report.licences]) == (5, 2, [2, 1, 1])
    assert "has no commit" in report.error
    assert not reports.report(with_errors=False).repositories[0].error

    settings.rule(report.licences[1].licence, "mit", None)
    later = at(repository, repo.commit("Close more", {"docs/terms": MIT + "\nNot for anyone.\n"}))
    scan(again=True)
    assert (objection(tasks[2]), objection(later)) == ("", "its licence is in doubt")


@pytest.mark.parametrize(
    ("location", "facts", "said", "why"),
    [
        (GITHUB, {"open_to_all": True}, None, ""),
        (GITHUB, {}, None, "not known to be public"),
        (GITHUB, {}, False, "not known to be public"),
        (GITHUB, {"private": True, "declared_public": True}, None, "is private"),
        (GITHUB, {"open_to_all": True, "declared_public": False}, None, "is private"),
        ("https://git.acme.invalid/a/sum", {"open_to_all": True}, None, "not known to be public"),
        ("https://github.com@git.acme.invalid/a/sum", {"open_to_all": True}, None, "not known to be public"),
        ("/srv/sum", {}, False, "not known to be public"),
        ("/srv/sum", {"declared_public": True}, None, ""),
        ("/srv/sum", {"declared_public": True}, True, "is private"),
        ("/srv/sum", {"declared_public": True, "private": True}, None, "is private"),
        ("git@github.com:acme/sum", {"private": True}, None, "not known to be public"),
        ("git@github.com:acme/sum", {"private": True, "declared_public": True}, None, ""),
    ],
)
def test_a_repository_is_public_only_on_evidence(location, facts, said, why):
    repository = seeds.repository(location=location)
    task = publishable(seeds.task(repository))
    Repository.objects.update(**{"declared_public": None} | facts)
    if said is not None:
        GitHubLink.objects.create(repository=repository, name="acme/sum", github_id=1, private=said)
    assert objection(task).removeprefix("its repository ").removeprefix("is not ") == why.removeprefix("not ")


def test_the_scan_asks_the_host_and_believes_its_latest_answer(monkeypatch):
    repository, answers = seeds.repository(location=GITHUB), [False, True]
    task = publishable(seeds.task(repository))
    Repository.objects.update(declared_public=None)
    sites.mirror_of(GITHUB).path.mkdir(parents=True, exist_ok=True)
    monkeypatch.setattr(Mirror, "is_open_to_all", lambda *_: answers.pop())
    scan()
    assert objection(task) == ""
    repository.refresh_from_db()
    hosting.note_access(repository, sites.mirror_of(GITHUB))
    assert objection(task) == "its repository is private"
    with pytest.raises(PatchmillError, match="cannot be declared public"):
        settings.declare(repository, True, None)


@pytest.mark.parametrize(
    ("terms", "licence", "verified", "why"),
    [
        ("MIT", "MIT", False, "it has not been re-verified"),
        ("CC-BY-NC-4.0", "MIT", True, ""),
        ("", "MIT", True, ""),
        ("MIT", "GPL-3.0-only", True, ""),
        ("CC-BY-NC-4.0", "GPL-3.0-only", True, "its dataset's CC-BY-NC-4.0 is not on the allow-list, and its licence"),
        ("", "GPL-3.0-only", True, "its dataset's terms are not known"),
    ],
)
def test_a_row_under_restrictive_terms_needs_a_permissive_repository(terms, licence, verified, why):
    task = publishable(seeds.task(seeds.repository(), verified=verified, untried=not verified), licence)
    imported(task, terms)
    settings.set_allowed(["default, gpl-3.0-only"], None)
    found = objection(task)
    assert found.startswith(why) if why else not found
    assert reports.report().datasets[0].passing == (not why)


def test_a_bundle_needs_every_folder_to_be_allowed():
    task = publishable(seeds.task(seeds.repository()), "MIT", whole="GPL-3.0-only AND MIT")
    assert not objection(task)
    assert objection(task, bundled=True).startswith("the licence of its whole tree, GPL-3.0-only AND MIT,")


def test_the_gate_makes_no_query_a_task(django_assert_num_queries):
    task, gate = publishable(seeds.task(seeds.repository())), PublicGate()
    with django_assert_num_queries(0):
        assert (gate.objection(task), gate.licence_of(task), gate.dataset_of(task)) == ("", "MIT", None)


@pytest.mark.parametrize(("given", "words"), [("MTI", "not an SPDX"), ("MIT OR ISC", "single"), (" , ", "is empty")])
def test_a_bad_allow_list_changes_nothing(given, words):
    with pytest.raises(PatchmillError, match=words):
        settings.set_allowed(["Zlib" * (words != "is empty"), given], None)
    assert "MIT" in settings.allowed()


@pytest.mark.parametrize("find", [settings.find_repository, settings.find_dataset, settings.find_licence])
def test_a_name_that_no_database_takes_is_not_found(find):
    with pytest.raises(PatchmillError, match="There is no"):
        find("a\0\udcff")


def test_a_curator_settles_everything_on_the_page():
    repository, browser = seeds.repository("<b>acme</b>"), seeds.browser_of("curator")
    task = publishable(seeds.task(repository), "")
    dataset, licence = imported(task, ""), Licence.objects.get(found="")
    browser.post(f"/repositories/{repository.pk}/visibility/", {})
    page = browser.get("/licences/").text
    assert all(words in page for words in ("&lt;b&gt;acme", "Not known to be public", "In doubt", "0 of 1 pass"))

    browser.post(f"/repositories/{repository.pk}/visibility/", {"public": "true"})
    browser.post(f"/licences/{licence.pk}/ruling/", {"spdx": "mpl-2.0"})
    browser.post("/licences/allowed/", {"allowed": "MIT\r\nMPL-2.0\r\n"})
    browser.post(f"/datasets/{dataset.pk}/licence/", {"spdx": "mit"})
    assert "1 of 1 task pass the gate" in browser.get("/licences/").text
    assert Event.objects.filter(actor__name="curator", action__in=("policy", "repository")).count() == 5


def test_the_api_reports_and_corrects():
    task, caller = publishable(seeds.task(seeds.repository()), "MPL-2.0"), seeds.caller_of("curator")

    def put(path, **body):
        return caller.put(f"/api/v1/{path}", json.dumps(body), "application/json")

    [before] = caller.get("/api/v1/licences").json()["repositories"]
    assert before["objections"] == {"its licence, MPL-2.0, is not on the allow-list": 1}
    assert before["licences"][0]["evidence"] == [{"path": "LICENSE", "says": "MPL-2.0"}]
    assert put("licences/allowed", allowed=["MPL-2.0"]).json()["repositories"][0]["passing"] == 1
    assert put(f"repositories/{task.repository_id}/visibility", public=False).json()["repositories"][0]["passing"] == 0
    assert put(f"licences/{before['licences'][0]['id']}/ruling", spdx="ours").status_code == 400
    assert (
        Job.objects.get(pk=caller.post("/api/v1/licences/scan", "", "application/json").json()["id"]).kind == "licences"
    )
