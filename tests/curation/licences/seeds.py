"""Rows as a licence scan leaves them."""

from curation.models import Licence, Repository, TaskLicence
from harness.licences.records import LICENCE_VERSION


def publishable(task, expression="MIT", *, whole=None):
    """Declares its repository public, and gives it the licence. A blank one is in doubt."""
    Repository.objects.filter(pk=task.repository_id).update(declared_public=True)

    def stored(found):
        said = {"path": "LICENSE", "expression": found, "doubt": "" if found else "is not a known licence"}
        values = {"found": found, "doubt": said["doubt"] and f"LICENSE {said['doubt']}.", "evidence": [said]}
        return Licence.objects.get_or_create(repository_id=task.repository_id, fingerprint=found, defaults=values)[0]

    values = {"version": LICENCE_VERSION, "licence": stored(expression), "whole": stored(whole or expression)}
    TaskLicence.objects.update_or_create(task=task, code_hash=task.current.code_hash, defaults=values)
    return task
