"""The Add files page in a Chinese browser, with a sheet that has no English in it."""

import re

from playwright.sync_api import expect

from ...book.downloads import write
from .pages import PHONE, SMALL_MODEL
from .test_book_pages import choose, click


def test_markers_who_differ_are_named_and_no_english_is_left(start, browser, tmp_path):
    def marked_by(marker, score):
        rows = [["张伟", "细胞失去水分", score], ["王芳", "太热了", 1]]
        return write(tmp_path / f"{marker}.csv", ["姓名", "1.为什么叶子会萎蔫？（3分）", "得分"], rows)

    def english():
        texts = page.locator("#preview, #contents").all_text_contents()
        return set(re.findall("[A-Za-z]{2,}", " ".join(texts)))

    server = start("--book", tmp_path / "class.markbook", "--model", SMALL_MODEL, "--trust", "none")
    page = browser.new_page(locale="zh-CN", viewport=PHONE)
    page.goto(f"{server.url}#files")
    expect(page.locator("#page-files h1")).to_have_text("添加作答")
    choose(page, marked_by("甲", 3), marked_by("乙", 0))
    expect(page.locator("#preview")).to_contain_text("甲.csv 给 3 分")
    assert english() == {"csv", "ID"}
    click(page, "添加并开始阅卷")
    expect(page.locator("#latest")).to_contain_text("已添加 2 份作答。")
    assert english() == {"csv"}
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.close()
