import pytest

from curation.models import Job, Task
from curation.services import sites
from curation.views import diffs
from harness.environments import inventory
from tests.curation.views import seeds

LOCK = "<script>left-pad</script>\n" * 40_000


@pytest.fixture
def task(repository, settings, tmp_path):
    settings.PATCHMILL_HOME = tmp_path
    environment = seeds.environment(repository, LOCK)
    folder = sites.disk().environments / sites.key_of(repository.location) / "built"
    folder.mkdir(parents=True)
    inventory.record(folder, environment.setup.recipe.components[0], LOCK, 3 << 20, 0)
    (folder / "ready").touch()
    return seeds.task(repository, checked=seeds.verification(log=b"added 12 packages", environment=environment))


def test_an_environment_is_shown_with_its_tasks_and_can_be_removed_from_disk(admin, task):
    path = f"/environments/{task.verification.environment_id}/"
    assert path in admin.get(f"/tasks/{task}/").text
    listing = admin.get(f"/environments/?repository={task.repository_id}").text
    assert all(words in listing for words in (path, "Python 3.12", "3 MiB", "On disk"))
    page = admin.get(path).text
    assert all(words in page for words in (task.public_id, "added 12 packages", "&lt;script&gt;left-pad", "runner = "))
    assert len(page) < 60_000
    assert admin.get(f"{path}lock/").text == LOCK
    assert admin.get(f"{path}lock/?component=other").status_code == 404
    after = admin.post(f"{path}evict/", follow=True).text
    assert all(words in after for words in ("Freed", "Not on disk", "added 12 packages"))


def test_the_api_tells_the_same(task):
    api, pk = seeds.caller_of("curator"), task.verification.environment_id
    seeds.task(task.repository)
    (listed,) = api.get("/api/v1/environments").json()["items"]
    assert (listed["state"], listed["size"], listed["task_count"]) == ("on_disk", 3 << 20, 1)
    assert listed["components"][0]["lock_size"] == len(LOCK)
    assert [each["id"] for each in api.get(f"/api/v1/tasks?environment={pk}").json()["items"]] == [task.public_id]
    assert api.get("/api/v1/disk").json()["used"] == 3 << 20
    collected = api.post("/api/v1/disk/gc", {"all": True}, "application/json").json()
    assert (collected["removed"][0]["repository"], collected["used"]) == ("acme/sum", 0)
    assert api.get(f"/api/v1/environments/{pk}").json()["state"] == "evicted"


def test_the_mining_form_and_the_api_take_folders(admin, repository):
    admin.post(f"/repositories/{repository.pk}/mine/", {"paths": "./web/, api,"})
    assert Job.objects.get().options["paths"] == ["api", "web"]
    assert "is absolute" in admin.post(f"/repositories/{repository.pk}/mine/", {"paths": "/srv"}).text
    body = {"kind": "mine", "repository": repository.pk, "paths": [".."]}
    assert seeds.caller_of("curator").post("/api/v1/jobs", body, "application/json").status_code == 422


def test_tasks_are_filtered_by_language(admin, repository):
    python, typescript = seeds.task(repository), seeds.task(repository)
    Task.objects.filter(pk=typescript.pk).update(language="typescript")
    page = admin.get("/tasks/?language=typescript").text
    assert (f"· {python}" in page, f"· {typescript}" in page) == (False, True)
    assert "selected>TypeScript</option>" in page


@pytest.mark.parametrize("suffix", ["js", "jsx", "cjs", "ts", "tsx", "mts", "cts", "go", "rs", "java"])
def test_every_language_is_highlighted(suffix):
    (shown,) = diffs.display(f"--- a/a.{suffix}\n+++ b/a.{suffix}\n@@ -1 +1 @@\n-return 1;\n+return 2;\n".encode())
    assert '<span class="keyword">return</span>' in shown.tables[0]
