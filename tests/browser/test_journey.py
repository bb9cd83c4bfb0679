import json
import re
import zipfile

from playwright.sync_api import expect

from curation import sample
from tests.program import PATIENCE_SECONDS, Program


def test_from_adding_a_repository_to_downloading_its_export(page, tmp_path):
    repository = sample.create(tmp_path / "sample")
    with Program(tmp_path / "home", first_use=True).started("serve", "--port", "0") as server:
        page.goto(server.stdout.readline().split()[-1])
        page.get_by_label("Repository").fill(str(repository))
        page.get_by_role("button", name="Add and mine").click()

        # The page is never reloaded, so only its own polling can show the end of the job.
        ended = page.get_by_label("Jobs").locator(".badge", has_text=re.compile("Done|Failed"))
        expect(ended).to_be_visible(timeout=PATIENCE_SECONDS * 1000)
        expect(page.get_by_label("Jobs")).to_contain_text("Done")
        expect(page.locator("[hx-trigger]")).to_have_count(0)
        funnel = page.url

        page.locator("#show-flaky").click()
        page.locator("[id^=commit-]").click()
        page.locator(".result.failed").first.click()
        expect(page.locator(".log").last).to_contain_text("failed")

        page.goto(funnel)
        page.locator("#show-leaks").click()
        page.locator("[id^=commit-]").first.click()
        leaking = page.url.split("/")[-2]
        page.get_by_role("button", name="Dismiss").first.click()
        page.get_by_role("button", name="Take back").click()
        expect(page.get_by_role("button", name="Take back")).to_have_count(0)
        expect(page.locator("mark.leak").first).to_be_visible()
        accept(page)

        page.goto(funnel)
        page.locator("#show-pending").click()
        page.locator("[id^=commit-]").first.click()
        sound = page.url.split("/")[-2]
        page.get_by_role("button", name="Show the tests").click()
        expect(page.locator(".grid tbody").last.locator(".result.passed").first).to_be_visible()
        page.get_by_role("button", name="Reject").click()
        expect(page.get_by_label("Reason", exact=True)).to_be_focused()
        page.locator("#context > summary").click()
        expect(page.locator("#context")).to_contain_text("def ")
        accept(page)

        page.get_by_role("link", name="Datasets", exact=True).click()
        page.get_by_label("Keep leaks").check()
        expect(page.get_by_text("2 tasks to export")).to_be_visible()
        page.get_by_label("Keep leaks").uncheck()
        expect(page.get_by_text("1 task to export")).to_be_visible()
        with page.expect_download() as download:
            page.get_by_role("button", name="Download zip").click()

        with zipfile.ZipFile(download.value.path()) as archive:
            for name in ("tasks.jsonl", "gold.jsonl"):
                assert [json.loads(line)["id"] for line in archive.read(name).splitlines()] == [sound]
            assert archive.read("left-out.txt").decode().startswith(leaking)


def accept(page):
    task = page.url.split("/")[-2]
    page.get_by_role("button", name="Accept").click()
    expect(page.locator(".undo")).to_contain_text(f"Accepted {task}")
