"""Debian's Chromium, driven by Playwright. A test module imports the fixtures."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    """For one module: while Playwright runs, this thread has an event loop."""
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=shutil.which("chromium")) as it:
        yield it


@pytest.fixture
def page(browser):
    """A script's error, a breach of the page's policy or a request to another host fails the test."""
    faults = []
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        tab = context.new_page()
        tab.set_default_timeout(60_000)
        tab.on("pageerror", faults.append)
        tab.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        tab.on(
            "request", lambda it: it.url.startswith(("http://127.0.0.1:", "data:", "file:")) or faults.append(it.url)
        )
        yield tab
    assert not faults, faults
