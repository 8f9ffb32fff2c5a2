"""Correcting a sheet's header and rows in Chromium, down to the students' totals."""

from contextlib import closing

from playwright.sync_api import expect

from markbook.book.store import Book

from ...book.downloads import write
from .test_book_pages import choose, click, go, open_book  # noqa: F401

# ruff: noqa: F811

HEADER = ["Kid", "Why do leaves wilt? (3 marks)", "Mark", "What does a fuse do? (4 marks)", "Mark"]
CLASS = [
    ["Ida Fern", "They lose water", 3, "It melts", 2],
    ["Joe Moss", "Too hot", 1, "It breaks the circuit", 4],
    ["Kit Rush", "No idea", 0, "It stores charge", 1],
]
TOTALS = ["5 / 7", "5 / 7", "1 / 7"]  # 3 + 2, 1 + 4 and 0 + 1


def say(page, row, role):
    old = page.locator(f"#row-{row}").element_handle()
    old.select_option(role)
    page.wait_for_function("node => !node.isConnected", arg=old)


def totals(page):
    click(page, "Add and start marking")
    expect(page.locator("#page-mark")).to_be_visible()
    go(page, "Results")
    return page.locator("#record .sum")


def test_the_header_row_is_corrected(open_book, tmp_path):
    page = open_book()
    choose(
        page,
        write(tmp_path / "test.csv", ["Name", "Spring test", "Set", "Nine", "Physics"], [HEADER, *CLASS]),
    )
    expect(page.locator("#row-1")).to_have_value("header_row")
    say(page, 2, "header_row")
    expect(page.locator("#row-1")).to_have_value("skip")
    expect(page.locator("#preview")).to_contain_text("6 answers to 2 questions from 3 students")
    expect(totals(page)).to_have_text(TOTALS)


def test_a_row_is_set_aside_a_doubt_is_answered_and_both_are_remembered(open_book, tmp_path):
    def sheet(students):
        rows = [*students, ["Ms Sedge", "Water loss", 3, "Melts", 4]]
        return write(tmp_path / "test.csv", [*HEADER, "Locker"], [[*row, "B"] for row in rows])

    page = open_book()
    choose(page, sheet(CLASS))
    expect(page.locator("#preview legend")).to_contain_text("Is 'Locker' a question")
    click(page, "Not a question: just keep it")
    expect(page.locator("#preview")).to_contain_text("from 4 students")
    say(page, 5, "skip")
    expect(page.locator("#preview")).to_contain_text("from 3 students")
    expect(page.locator("#preview")).not_to_contain_text("--")
    expect(totals(page)).to_have_text(TOTALS)
    go(page, "Add files")
    choose(page, sheet([*CLASS, ["Lea Woad", "Drought", 2, "Safety", 2]]))
    expect(page.locator("#own-sheet")).to_contain_text("as you chose for an earlier file")
    expect(page.locator("#row-5")).to_have_value("student")
    expect(page.locator("#row-6")).to_have_value("skip")


def test_marking_stops_when_an_older_copy_overwrites_the_book(open_book, tmp_path):
    page, book = open_book(write(tmp_path / "test.csv", HEADER, CLASS), section="results"), "class.markbook"
    older = (tmp_path / book).read_bytes()

    def give(mark):
        page.locator("#record input[inputmode=decimal]").first.fill(mark)
        page.locator(".appeal button").first.dispatch_event("click")  # It may have stopped by now.

    page.get_by_role("link", name="Kit Rush").click()
    give("2")
    expect(page.locator("#record .total")).to_have_text("Total: 3 / 7")
    (tmp_path / book).write_bytes(older)
    give("1")
    expect(page.locator("#stopped")).to_contain_text("class (recovered).markbook")
    expect(page.locator("#stopped")).to_be_visible()
    with closing(Book(tmp_path / "class (recovered).markbook", read_only=True)) as recovered:
        assert sum(one.score for one in recovered.answers.values()) == 5 + 5 + 3
