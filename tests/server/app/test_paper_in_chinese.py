"""The screens for tests on paper, in Chinese and at a phone's width."""

import re

import numpy as np
from playwright.sync_api import expect

from markbook.paper import example

from .pages import SMALL_MODEL

# A hidden label is read aloud, so it counts too.
WORDS = """(part) => [part.innerText, ...[...part.querySelectorAll("*")].flatMap(
  (one) => ["aria-label", "placeholder", "alt"].map((name) => one.getAttribute(name) ?? ""))].join(" ")"""
NAMES = {"Markbook", "PDF", "JPEG", "PNG", "zip", "MB", "oxygen"}


def test_no_english_is_left_from_adding_scans_to_matching_names(browser, start, tmp_path):
    blank = example.blank_paper([("1", "Which gas do plants take in?")])
    [sheet] = example.compose(blank, "Li Na", ["oxygen"], np.random.default_rng(0))
    (tmp_path / "空白.pdf").write_bytes(blank)
    (tmp_path / "答卷.pdf").write_bytes(example.as_pdf([sheet]))
    server = start("--book", tmp_path / "一班.markbook", "--model", SMALL_MODEL, "--trust", "none")
    page = browser.new_page(locale="zh-CN", viewport={"width": 390, "height": 844})
    page.set_default_timeout(120_000)

    def check(part):
        expect(page.locator(part)).to_be_visible()
        assert set(re.findall("[A-Za-z]{2,}", page.locator(part).evaluate(WORDS))) <= NAMES
        assert page.locator(part).evaluate("(part) => part.scrollWidth <= part.clientWidth")

    page.goto(server.url)
    page.locator("#upload [name=files]").set_input_files(tmp_path / "答卷.pdf")
    page.locator("#scans [name=paper]").set_input_files(tmp_path / "空白.pdf")
    check("#page-paper")
    page.get_by_label("每名学生一个文件").check()
    page.locator("[data-name=question]").fill("植物吸收哪种气体？")
    page.get_by_role("button", name="添加并识别").click()
    page.get_by_text("已有 1 份答卷可以评阅。").wait_for()
    page.locator('.top a[href="#mark"]').wait_for()
    check("#page-paper")

    page.get_by_role("button", name="核对方框").click()
    check("#pages")
    page.get_by_role("button", name="使用这些方框").click()

    page.get_by_role("button", name="核对姓名").click()
    page.locator("#class-list").fill("张伟\n李娜\n安然")
    page.locator("#add-students").click()
    expect(page.locator("#owner-1 option")).to_have_text(["尚未确定", "安然", "李娜", "张伟"])
    check("#owners")
    assert page.locator("#owner-1").bounding_box()["width"] > 200
    page.locator("#owners td button").first.click()
    check("#pages")
    page.locator("#pages-done").click()
    page.locator("#owners").get_by_role("button", name="取消").click()

    page.get_by_role("button", name="移除这些扫描件").click()
    check("#remove-scans")
    page.close()
