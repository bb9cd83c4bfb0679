import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.program import PATIENCE_SECONDS


@pytest.fixture
def page():
    """A Chromium tab. A script error, or anything that the content security policy blocks, fails the test."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("The browser tests need chromium on PATH.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])
        tab = browser.new_page()
        tab.set_default_timeout(PATIENCE_SECONDS * 1000)
        faults = []
        tab.on("pageerror", lambda error: faults.append(error.message))
        tab.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        yield tab
        browser.close()
    assert faults == []
