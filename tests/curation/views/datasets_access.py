"""The rows for imports, releases, licences and the plan in the access tables of the pages and the API."""

from curation.models import Dataset, Release
from tests.curation.views.access import of_export, of_import, of_licence, of_plan, of_release, of_reverify

PAGES = [row for each in (of_import, of_reverify, of_export, of_release, of_licence, of_plan) for row in each.PAGES]
ROUTES = [row for each in (of_import, of_reverify, of_export, of_release, of_licence, of_plan) for row in each.ROUTES]


def rows(task):
    dataset = Dataset.objects.create(name="theirs", format="swebench")
    entry = dataset.entries.create(place="line 1", source_id="acme__shop-1", outcome="duplicate", task=task)
    release = Release.objects.create(name="first")
    release.members.create(task=task, revision=task.revision, verification=task.verification)
    return {"dataset": dataset, "entry": entry, "release": release}
