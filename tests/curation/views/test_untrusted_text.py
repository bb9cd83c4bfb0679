"""Text from repositories and users stays text."""

import re

import pytest
from django.utils.html import escape

from curation.models import Revision
from harness.records import Evidence, Problem, Reason, Run
from tests.curation.views import seeds

pytestmark = pytest.mark.django_db

MARKUP = "\"'></textarea><b hx-get=x><script>x()</script>"


@pytest.fixture
def pages():
    repository = seeds.repository(MARKUP, f"/{MARKUP}")
    repository.override = MARKUP
    repository.save()
    evidence = Evidence(fail_to_pass=(MARKUP,), set_aside={f"other{MARKUP}": MARKUP}, labels=(MARKUP,))
    checked = seeds.verification(evidence, message=MARKUP, log=MARKUP.encode())
    patch = "".join(
        f"--- a/{MARKUP}{suffix}\n+++ b/{MARKUP}{suffix}\n@@ -1 +1 @@ {MARKUP}\n-{MARKUP}\n+# {MARKUP}\n"
        for suffix in (".py", ".html", ".md", "")
    )
    task = seeds.task(repository, MARKUP, gold=patch.encode(), checked=checked)
    seeds.finding(task, "<script>x", evidence=MARKUP)
    stopped = seeds.verification(Evidence(), [Run("after", problem=Problem(Reason.TIMEOUT, MARKUP))])
    commit = seeds.commit(repository, Reason.TIMEOUT, MARKUP, detail=MARKUP, verification=stopped)
    seeds.job(repository, "running", activity=MARKUP, error=MARKUP)

    client = seeds.browser_of("admin", MARKUP)
    spot, skipped = seeds.spot_review(repository), seeds.task(repository, MARKUP)
    Revision.objects.update(statement=MARKUP)
    in_patch = {"target": "gold", "path": f"{MARKUP}.py", "side": "old", "line": 1}
    for path, form in [
        (f"tasks/{task}/statement", {"statement": f"{MARKUP} {MARKUP}", "action": "save"}),
        (f"tasks/{task}/findings", {"kind": "line", "text": MARKUP, "comment": MARKUP}),
        (f"tasks/{task}/findings", {"kind": "note", "text": MARKUP, "comment": MARKUP, **in_patch}),
        (f"tasks/{task}/decide", {"verdict": "reject", "reason": MARKUP}),
        (f"tasks/{task}/adjudicate", {"verdict": "reject", "reason": MARKUP}),
        (f"tasks/{skipped}/known-answer", {"verdict": "reject", "reason": MARKUP}),
        (f"tasks/{skipped}/decide", {"verdict": "skip", "reason": MARKUP}),
        ("team/tokens", {"label": MARKUP}),
    ]:
        assert client.post(f"/{path}/", form).status_code < 400
    paths = [
        *(f"/tasks/{task}/{part}/" for part in ("statement", "revisions", "files/gold/0")),
        *(f"/{part}/" for part in ("review", "review/agreement", "review/spot", "leaks", "team", "team/trail")),
        f"/review/spot/{spot.pk}/",
        f"/tasks/{skipped}/",
        "/",
        f"/repositories/{repository.pk}/",
        f"/repositories/{repository.pk}/recipe/",
        f"/repositories/{repository.pk}/commits/{commit.sha}/",
        "/jobs/",
        "/tasks/",
        f"/tasks/{task}/",
        f"/runs/{checked.runs.first().pk}/",
        f"/runs/{stopped.runs.first().pk}/",
        f"/verifications/{checked.pk}/log/",
        f"/verifications/{checked.pk}/tests/fail_to_pass/",
    ]
    return [client.get(path, {"q": MARKUP, "test": MARKUP}) for path in paths]


def test_markup_is_escaped_on_every_page(pages):
    for page in pages:
        assert page.status_code == 200
        assert escape(MARKUP) in page.text, page.request["PATH_INFO"]
        assert not re.search("<b |<script>|\"'>", page.text), page.request["PATH_INFO"]


def test_pages_need_nothing_that_the_content_security_policy_forbids(pages):
    for page in pages:
        assert "default-src 'none'" in page["Content-Security-Policy"]
        assert "unsafe" not in page["Content-Security-Policy"]
        assert not re.search(r'<style| style="| on[a-z]+="|(src|href)="(https?:)?//', page.text)


def test_a_raw_log_is_a_download_and_never_a_page(admin, repository):
    run = seeds.verification(log=MARKUP.encode()).runs.first()
    response = admin.get(f"/runs/{run.pk}/?raw")
    assert response["Content-Type"].startswith("text/plain")
    assert response["Content-Disposition"].startswith("attachment")
    assert response["X-Content-Type-Options"] == "nosniff"


def test_bytes_that_are_not_utf8_are_shown_and_kept(admin, repository):
    patch = b'--- "a/caf\\351.py"\n+++ "b/caf\\351.py"\n@@ -1 +1 @@\n-a\r\n+\xff\r\n'
    task = seeds.task(repository, gold=patch)
    assert "caf?.py" in admin.get(f"/tasks/{task}/").text
    assert admin.get(f"/tasks/{task}/gold.patch").content == patch
