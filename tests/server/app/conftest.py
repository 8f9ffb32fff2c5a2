import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from urllib.parse import parse_qsl, urlsplit

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from .pages import go_to


class Server:
    """`markbook review`, in a process of its own."""

    def __init__(self, *arguments):
        command = [sys.executable, "-m", "markbook", "review", *map(str, arguments), "--no-browser"]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.url = self.process.stdout.readline().strip()
        parts = urlsplit(self.url)
        self.origin = f"http://{parts.netloc}"
        self.client = httpx.Client(
            base_url=self.origin, params=dict(parse_qsl(parts.query)), timeout=120, trust_env=False
        )

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


@pytest.fixture(scope="module")
def start():
    with ExitStack() as stack:

        def start(*arguments):
            server = Server(*arguments)
            stack.callback(server.client.close)
            stack.callback(server.kill)
            return server

        yield start


@pytest.fixture(scope="session")
def program():
    """Finds the first of some programs. Without any, the test is skipped, and in CI it fails."""

    def find(*names):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        return next(filter(None, map(shutil.which, names)), None) or stop(f"{names[0]} is not installed")

    return find


@pytest.fixture(scope="module")
def browser(program):
    found = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=["--disable-background-networking"])


@pytest.fixture
def open_tab(browser, server):
    """On the module's `server`. No page may fail, run a student's script or ask for anything from elsewhere."""
    pages, faults = [], []

    def open_tab(question, **options):
        pages.append(page := browser.new_page(**options))
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on(
            "request",
            lambda sent: sent.url.startswith((server.origin, "data:", "blob:")) or faults.append(sent.url),
        )
        page.add_init_script("if (window === top) sessionStorage.in_batches ??= false")
        page.goto(server.url)
        expect(page.locator("#remaining")).not_to_have_text("…")
        go_to(page, question)
        return page

    yield open_tab
    for page in pages:
        assert page.evaluate("window.ran") is None
        page.close()
    assert not faults
