from dataclasses import replace

from curation.models import Job, Task
from curation.services import injecting, injector, statements
from curation.services.progress import Progress
from curation.services.repositories import add_repository

SHOP = "def base():\n    return 10\n\n\ndef fee():\n    return 3\n\n\ndef total():\n    return fee() + 4\n"
TESTS = "import shop\n" + "".join(
    f"\n\ndef test_{name}():\n    assert {check}\n"
    for name, check in {"a": "shop.base() == 10", "b": "shop.fee() == 3", "c": "shop.total() == 7", "d": 1}.items()
)


def test_a_test_that_fails_on_the_untouched_commit_undoes_its_tasks_and_makes_no_more(
    db, repo, native_sandbox, monkeypatch
):
    repo.commit("Open the shop", {"shop.py": SHOP, "tests/test_shop.py": TESTS})
    repository = add_repository(str(repo.path))

    def inject(count):
        options = {"count": count, "kinds": ["constant"], "jobs": 1}
        found = injecting.work(Job.objects.create(repository=repository, options=options), {}, Progress())
        return [each for each in found if not isinstance(each, injecting.Remark)]

    [first] = inject(1)
    assert "assert shop." in statements.propose_draft(Task.objects.get(), "tests").statement

    # Runs are sealed off from each other, so a real test cannot be made to fail on a chosen one.
    every, real = frozenset(f"tests/test_shop.py::test_{name}" for name in "abc"), injector.try_bug
    monkeypatch.setattr(injector, "try_bug", lambda *arguments: replace(real(*arguments), unsteady=every))
    assert [each.reason for each in inject(3)[1:]] == ["flaky", "flaky"]
    assert "ran out" in Job.objects.latest("pk").remarks
    task = Task.objects.get()
    assert (task.verified, task.verification.evidence.flaky) == (False, first.fail_to_pass)
