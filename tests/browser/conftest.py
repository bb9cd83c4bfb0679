import shutil
import subprocess
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.machine import missing, require
from tests.program import PATIENCE_SECONDS

AXE = "axe-core@4.14.1"

expect.set_options(timeout=30_000)


@pytest.fixture
def open_tab():
    """Opens a tab with cookies of its own. A script error, or a breach of the security policy, fails the test."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        missing("The browser tests need chromium on PATH.")
    faults = []
    with ExitStack() as stack:
        playwright = stack.enter_context(sync_playwright())
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])
        stack.callback(browser.close)

        def open_tab():
            tab = browser.new_page()
            tab.set_default_timeout(PATIENCE_SECONDS * 1000)
            tab.on("pageerror", lambda error: faults.append(error.message))
            tab.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
            return tab

        yield open_tab
    assert faults == []


@pytest.fixture
def page(open_tab):
    return open_tab()


@pytest.fixture(scope="session")
def axe(tmp_path_factory):
    """The source of axe-core."""
    require("npm")
    folder = tmp_path_factory.mktemp("axe")
    subprocess.run(["npm", "install", "--prefix", folder, "--no-audit", "--ignore-scripts", AXE], check=True)
    return (folder / "node_modules/axe-core/axe.min.js").read_text()
