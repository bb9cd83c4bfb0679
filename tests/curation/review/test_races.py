"""Two people at the same moment, on whichever database the tests use."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from django.db import connection, transaction

from curation.exclusion import writing
from curation.models import Task
from curation.services import accounts
from curation.services.review import bulk, decisions
from tests.curation.views import seeds


def test_a_bulk_accept_does_not_overwrite_a_rejection_that_is_being_stored(transactional_db):
    task = seeds.task(seeds.repository())
    reviewer, curator = (accounts.add_user(role, role) for role in ("reviewer", "curator"))
    begun = threading.Event()

    def accept_all():
        with closing(connection):
            begun.set()
            return bulk.settle_unseen(Task.objects.all(), curator, "accept", "They look fine")

    with ThreadPoolExecutor(1) as other:
        with writing():
            decisions.decide(task, reviewer, "reject", "Unclear", {})
            accepting = other.submit(accept_all)
            begun.wait()
            threading.Event().wait(0.5)  # For it to read the task, if nothing stops it.
        assert accepting.result() == 0
    assert Task.objects.get().review == "rejected"


def test_a_hook_that_waits_after_a_commit_holds_up_no_other_writer(transactional_db):
    added = []

    def add():
        with closing(connection), writing():
            return accounts.add_user("second", "reviewer").name

    with ThreadPoolExecutor(1) as other, writing():
        transaction.on_commit(lambda: added.append(other.submit(add).result(timeout=20)))
    assert added == ["second"]
