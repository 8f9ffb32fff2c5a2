"""Finish in Chromium: the quiz's rule, a removed question, marks that await another look, and the question report."""

import polars as pl
from playwright.sync_api import expect

from markbook.book.marks import edit_question
from markbook.book.questions import remove_question
from markbook.book.store import Book

from .pages import LAPTOP, SMALL_MODEL

ANSWERS = """student_id,attempt,question_id,question,reference,max_score,answer,score
s1,1,ice,Why does ice float?,It is less dense,2,It is lighter,2
s1,1,tin,Which metal?,Tin,1,Tin,1
s1,2,ice,Why does ice float?,It is less dense,2,It is cold,0
s1,2,tin,Which metal?,Tin,1,Tin,1
s2,1,ice,Why does ice float?,It is less dense,2,It has gaps,1
s2,1,tin,Which metal?,Tin,1,Wood,0
"""


def exported(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Export", exact=True).click()
    return pl.read_csv(download.value.path())["Total"].to_list()


def test_finish_asks_for_what_it_cannot_know_and_follows_the_book(start, browser, tmp_path):
    (tmp_path / "quiz.csv").write_text(ANSWERS)
    path = tmp_path / "class.markbook"
    server = start(tmp_path / "quiz.csv", "--book", path, "--model", SMALL_MODEL, "--trust", "none")
    page, faults = browser.new_page(viewport=LAPTOP), []
    page.on("pageerror", faults.append)
    page.goto(f"{server.url}#finish")
    expect(page.locator("#finish-state")).to_contain_text("Every answer has a mark")

    page.locator("#export [name=to]").select_option("moodle csv")
    page.get_by_role("button", name="Export", exact=True).click()
    expect(page.get_by_text("Choose the quiz's rule under Attempt that counts.")).to_be_visible()
    page.get_by_label("Attempt that counts").select_option("last")
    assert exported(page) == [1, 1]

    page.get_by_role("button", name="Show the question report").click()
    report = page.frame_locator("#analysis iframe").locator("body")
    expect(report).to_contain_text("Which metal?")
    book = Book(path)
    remove_question(book, 2)
    edit_question(book, 1, 0, text="Why does ice float?", references=["It holds air"], max_score=2)
    book.close()
    for section in ("Results", "Finish"):
        page.locator("nav").get_by_role("link", name=section).click()
    expect(page.locator("#changes")).to_contain_text("Question removed")
    expect(report).to_contain_text("not yet in any export")
    expect(report).not_to_contain_text("Which metal?")
    expect(page.locator("#finish-reopened")).to_contain_text("not looked at since: 3")
    expect(page.locator("#finish-state")).not_to_contain_text("Every answer has a mark")
    assert exported(page) == [1, 1]
    page.get_by_role("button", name="Accept all").click()
    expect(page.locator("#changes")).to_be_hidden()
    assert exported(page) == [0, 1]

    page.get_by_role("button", name="Look at them").click()
    expect(page.locator("#page-mark #answer")).to_contain_text("It ")
    assert not faults
    page.close()
