"""The home page, reached as a teacher reaches it: by the icon on her desktop, with no model downloaded yet."""

import configparser
import os
import re
import shlex
import subprocess
import sys
import time
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect

from markbook.encoders.pretrained import PINNED

from .pages import PHONE, write_class

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="It runs the icon's .desktop file.")


@pytest.fixture
def desktop(tmp_path, monkeypatch, mirror, cli):
    """`click()` runs the icon's command, and gives the process and the address that the browser was sent to."""
    home, opened, browser = tmp_path / "her home", tmp_path / "opened", tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > {opened}.part && mv {opened}.part {opened}\n')
    browser.chmod(0o700)
    for name in [name for name in os.environ if name.startswith(("XDG_", "HF_", "SUDO_", "MARKBOOK_MODELS"))]:
        monkeypatch.delenv(name)
    given = {"HOME": home, "MARKBOOK_DATA": home / "data", "BROWSER": browser, "HF_ENDPOINT": mirror.url}
    for name, value in given.items():
        monkeypatch.setenv(name, str(value))
    cli("shortcut")
    icon = configparser.ConfigParser()
    icon.read(home / "Desktop" / "Markbook.desktop")
    entry = icon["Desktop Entry"]
    assert entry["Terminal"] == "false" and entry["Icon"].startswith(str(home / "data"))

    def click():
        opened.unlink(missing_ok=True)
        command = shlex.split(entry["Exec"])
        process = stack.enter_context(subprocess.Popen(command, cwd=entry["Path"], stdout=subprocess.PIPE))
        stack.callback(process.kill)
        while not opened.exists():
            assert process.poll() is None or opened.exists()
            time.sleep(0.05)
        return process, opened.read_text().strip()

    with ExitStack() as stack:
        yield SimpleNamespace(click=click, folder=home / "Documents" / "Markbook")


def test_an_error_at_the_start_reaches_the_browser(desktop):
    desktop.folder.parent.mkdir(parents=True)
    desktop.folder.write_text("in the way")
    process, url = desktop.click()
    assert "Documents/Markbook: This is a file." in httpx.get(url, trust_env=False, timeout=60).text
    assert process.wait(60) == 2


def test_from_the_icon_through_a_test_and_the_example_to_quit(desktop, browser, mirror, tmp_path):
    app, url = desktop.click()
    second, again = desktop.click()
    assert (again, second.wait(60)) == (url, 0)
    page, faults = browser.new_page(viewport=PHONE), []
    page.set_default_timeout(120_000)
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(url)
    expect(page.locator("#folder")).to_have_text(str(desktop.folder))

    page.get_by_label("New test").fill("<b>Ice</b>")
    page.get_by_role("button", name="Start the test").click()
    asked = {"ice": ({"reference": "It is less dense", "max_score": 2}, ["It is lighter than water"])}
    page.locator("#page-files:visible [name=files]").set_input_files(write_class(tmp_path / "in.csv", asked))
    page.get_by_role("button", name="Add and start marking").click()
    expect(page.locator("#book")).to_have_text("<b>Ice</b>")

    # What she typed in one book waits there, and never shows in another.
    page.locator("#comment").fill("Say why")
    expect(page.locator("#models-why")).to_contain_text("could not be downloaded")
    page.locator("#home").click()
    page.get_by_role("link", name="<b>Ice</b>").click()
    expect(page.locator("#comment")).to_have_value("Say why")
    assert httpx.get(page.url.partition("?")[0] + "api/screen", trust_env=False).status_code == 403
    page.locator("#home").click()

    # The download is tried again from a mirror, whose files turn out to be wrong.
    mirror.files = {file: b"{}" for pin in PINNED.values() for file in pin.files}
    mirror.files["model.safetensors"] = bytes(15_000_000)
    page.get_by_role("button", name="Use a mirror or a folder").click()
    page.get_by_label("A mirror of").check()
    for address, refusals in (("mirror", 1), (f"{mirror.url}/chosen/", 0)):
        page.get_by_label("The mirror's address").fill(address)
        page.keyboard.press("Enter")
        expect(page.locator("#models-refused:visible")).to_have_count(refusals)
    expect(page.locator("#models-said")).to_contain_text(re.compile(r"[1-9]\d* of 15 MB"))
    assert mirror.asked[-1][0].startswith("/chosen/")
    mirror.finish.set()
    expect(page.locator("#models-why")).to_contain_text("not the ones that Markbook needs")
    mirror.files = {}

    (desktop.folder / "damaged.markbook").write_text("not a book")
    page.get_by_role("button", name="Rename <b>Ice</b>").click()
    page.get_by_label("The test's name").fill("Warmth")
    page.get_by_label("Date", exact=True).fill("2020-03-09")
    page.keyboard.press("Enter")
    rows = page.locator("#tests li")
    expect(rows).to_contain_text(["Mar 9, 2020 · 1 student", "This is not a mark book"])
    expect(rows.first).to_contain_text("1 left to mark")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    files = sorted(desktop.folder.iterdir())
    page.locator("#language").select_option("zh")
    page.get_by_role("button", name="试用示例").click()
    expect(page.locator("#book")).to_have_text("示例班级")
    expect(page.locator("#comment")).to_have_value("")
    page.locator("#home").click()
    expect(rows).to_have_count(1)
    page.get_by_role("link", name="返回您的课程").click()
    page.get_by_role("button", name="删除示例").click()
    expect(page.locator("#remove-example")).to_be_hidden()
    assert sorted(desktop.folder.iterdir()) == files

    page.locator("#change-folder").click()
    page.locator("#folders").get_by_role("button", name="上一级文件夹").click()
    expect(page.locator("#folders")).to_contain_text("Markbook/")
    page.locator("#folder-form input").fill(str(tmp_path / "化学"))
    page.keyboard.press("Enter")
    expect(page.locator("#folder")).to_have_text(str(tmp_path / "化学"))
    expect(rows).to_have_count(0)
    assert desktop.click()[1] == url

    page.locator("#quit").click()
    expect(page.get_by_role("heading", name="Markbook 已退出")).to_be_visible()
    assert (app.wait(60), app.stdout.read(), faults) == (0, b"", [])
    page.close()
