"""A headless Chromium for the tests that need a real browser."""

import os
import shutil
from contextlib import contextmanager

import pytest

# Without these, Chromium calls its makers' servers at every start.
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


def chromium_path():
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        running = playwright.chromium.launch(executable_path=chromium_path(), args=OFFLINE)
        yield running
        running.close()


# For one module only: while Playwright is open, its event loop keeps `asyncio.run` from working on this thread.
@pytest.fixture(scope="module")
def browser():
    if not chromium_path():
        give_up = pytest.fail if os.environ.get("PARAMLAB_REQUIRE_BROWSER") else pytest.skip
        give_up("there is no chromium on PATH")
    with chromium() as running:
        yield running
