"""A test's results and the term's in Chromium, on one small course whose model needs no encoder."""

import subprocess
import sys
from contextlib import closing

import openpyxl
import pytest
from playwright.sync_api import expect

from markbook.api.review import open_book
from markbook.book.store import Book

from ...book.downloads import write
from .pages import LAPTOP, PHONE, SMALL_MODEL, read
from .test_book_pages import click, downloaded, total

HEADER = ["student_id", "student_name", "question_id", "question", "max_score", "answer", "score"]
NAMES = ["Élise <b>Yew</b>", "Zed Fox", *(f"Pupil {letter}" for letter in "ABCDEFGH")]


def make_book(folder, name, rows):
    answers = write(folder.parent / f"{name}.csv", HEADER, rows)
    open_book([answers], folder / f"{name}.markbook", model=str(SMALL_MODEL))[0].close()


def sat(number, student, marks):
    texts = ("it takes food from the soil", "by osmosis")
    return [
        [student, NAMES[number], f"q{at}", f"Why {at}?", 4, f"{texts[at]} {number}", mark]
        for at, mark in enumerate(marks)
    ]


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """Zed has no id in the second test, and Pupil H missed it. One of Élise's answers there is not marked."""
    (folder := tmp_path_factory.mktemp("results") / "Biology").mkdir()
    make_book(folder, "first", [row for at in range(10) for row in sat(at, f"s{at}", (1, 3 + (at < 2)))])
    second = [row for at in range(2, 9) for row in sat(at, f"s{at}", (0, 4))]
    make_book(folder, "second", [*sat(0, "s0", ("", 4)), *sat(1, "", (2, 4)), *second])
    command = [sys.executable, "-m", "markbook", "open", folder, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield folder, server.stdout.readline().strip()
        server.kill()


def cells(page, where, student):
    return page.locator(f"{where} tr", has_text=student).locator("td")


def give_topics(page):
    click(page, "Topics")
    page.get_by_label("Topic: q1").fill("Osmosis")
    page.get_by_role("checkbox", name="q0").check()
    page.get_by_label("Topic", exact=True).fill("Plant food")
    click(page, "Save")
    expect(page.locator("#record")).to_contain_text("Plant food")


def test_from_two_grids_to_a_page_for_parents(course, browser, tmp_path):
    folder, url = course
    page, faults = browser.new_page(viewport=LAPTOP), []
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{url}#results")
    expect(cells(page, "#by-tests", "Pupil H")).to_have_text(["50%", "50%", "Absent"])
    expect(cells(page, "#by-tests", "Zed Fox (s1)")).to_have_text(["63%", "63%", "–"])

    page.get_by_role("link", name="first").click()
    expect(page.locator("#record tbody th").first).to_have_text(NAMES[0])
    give_topics(page)
    click(page, "Grade boundaries")
    page.get_by_label("Grade", exact=True).fill("Pass")
    page.get_by_label("From marks").press_sequentially("4。5")
    expect(page.get_by_label("From %")).to_have_value("56.25")
    click(page, "Save")
    expect(cells(page, "#record", "Zed")).to_have_text(["5 / 8", "63%", "Pass", "1", "4"])
    expect(cells(page, "#record", "Pupil A")).to_have_text(["4 / 8", "50%", "–", "1", "3"])
    click(page, "Classes")
    page.get_by_label("Tick all").check()
    page.get_by_label("Class", exact=True).fill("9A")
    click(page, "Give to the 10 ticked")
    click(page, "Save")
    expect(cells(page, "#record", "Zed").first).to_have_text("9A")
    sheet = downloaded(page, "Download as Excel").rename(tmp_path / "first.xlsx")
    assert any({"Zed Fox", 5, "Pass"} <= set(row) for row in openpyxl.load_workbook(sheet).active.values)

    page.goto(f"{url}#results")
    page.get_by_role("link", name="second").click()
    expect(page.locator("#record")).to_contain_text("no answers in this test: Pupil H.")
    give_topics(page)
    page.locator("#record tr", has_text="Élise").locator("[data-answers]").first.click()
    expect(page.locator("#answer")).to_have_text("it takes food from the soil 0")
    read(page)
    page.keyboard.press("3")
    expect(total(page, "Élise")).to_have_text("7 / 8")
    expect(page.locator("#page-results")).to_be_visible()
    with closing(Book(folder / "second.markbook", read_only=True)) as book:
        assert [one.sampled for one in book.answers.values() if one.score == 3] == [False]

    page.goto(f"{url}#results")
    expect(page.locator("#teach-again")).to_contain_text("Too few marked answers to say: Plant food, Osmosis")
    click(page, "Different students")
    page.get_by_text("Who you said is who").click()
    click(page, "Take back")
    click(page, "Same student")
    expect(cells(page, "#by-tests", "Zed Fox")).to_have_text(["9A", "69%", "63%Pass", "75%"])

    page.set_viewport_size(PHONE)
    page.locator("#by-tests").get_by_role("link", name="Zed Fox").click()
    expect(cells(page, ".one-student", "Plant food")).to_have_text(["3 / 8", "38%"])
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.emulate_media(media="print")
    assert "Zed Fox" in (printed := page.locator("body").inner_text()) and "Pupil" not in printed
    page.emulate_media(media="screen")
    click(page, "Delete from the whole course")
    expect(page.locator("#term-said")).to_contain_text("Deleted from first.markbook, second.markbook")
    expect(page.locator("#by-tests tbody tr")).to_have_count(9)
    assert not faults


@pytest.fixture
def server(start, tmp_path):
    """Pupils 0, 2 and 4 have automatic marks."""
    texts = ("the heat kills it", "its active site is denatured")
    rows = [
        [
            f"s{at}",
            f"Pupil {at}",
            "q",
            "Why?",
            2,
            f"{texts[at % 2]} {at}",
            "" if at in (0, 2, 4) else 2 * (at % 2),
        ]
        for at in range(24)
    ]
    answers = write(tmp_path / "quiz.csv", HEADER, rows)
    return start(answers, "--model", SMALL_MODEL, "--trust", "estimate", "--max-error", 0.49)


def test_an_appeal_tests_nothing_and_a_spot_check_stays_blind(server, browser, tmp_path):
    page = browser.new_page(viewport=LAPTOP)
    page.goto(f"{server.url}#results")
    expect(page.locator("#record tbody .automatic")).to_have_text(["0"] * 3)
    page.locator("#record").get_by_role("link", name="Pupil 0").click()
    page.get_by_label("Your mark for").press_sequentially("0。5")
    click(page, "Save")
    expect(page.locator("#record .total")).to_contain_text("0.5 / 2")
    with closing(Book(tmp_path / "quiz.markbook", read_only=True)) as book:
        assert [one.sampled for one in book.answers.values() if one.score == 0.5] == [False]

    click(page, "Back to the results")
    page.get_by_role("link", name="Mark", exact=True).click()
    click(page, "Start a spot check")
    expect(page.locator("#answer")).to_contain_text("the heat kills it")
    page.get_by_role("link", name="Results", exact=True).click()
    expect(page.locator("#record tbody .automatic")).to_have_text(["…"] * 2)
    page.locator("#record").get_by_role("link", name="Pupil 2", exact=True).click()
    expect(page.locator("#record .tag")).to_have_text("Automatic")


def test_marks_near_a_boundary_are_checked_and_test_nothing(server, browser, tmp_path):
    server.client.post("/api/results", json={"assessment": "", "boundaries": [["Pass", 50]]})
    page = browser.new_page(viewport=LAPTOP)
    page.goto(f"{server.url}#results")
    expect(page.locator("#record tbody .automatic")).to_have_text(["0"] * 3)
    expect(cells(page, "#record", "Pupil 0").nth(2)).to_have_text("– or Pass")
    click(page, "Check 3 answers")
    for number in (1, 2, 3):
        expect(page.locator("#chosen")).to_contain_text(f"{number} of 3")
        read(page)
        page.keyboard.press("1")
    expect(page.locator("#page-results")).to_be_visible()
    expect(page.locator("#record tbody .automatic, #record .could-be")).to_have_count(0)
    with closing(Book(tmp_path / "quiz.markbook", read_only=True)) as book:
        assert [one.sampled for one in book.answers.values() if one.score == 1] == [False] * 3
