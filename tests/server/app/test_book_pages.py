"""Add files, Results and Finish in Chromium. Each test has a book of its own, with a model that needs no encoder."""

import zipfile

import polars as pl
import pytest
from playwright.sync_api import expect

from markbook.api import review

from ...book.downloads import CLASS, UMA, VIC, WES, XIA, moodle, sheet, sitting, write
from .pages import LAPTOP, PHONE, SMALL_MODEL


@pytest.fixture
def open_book(start, browser, tmp_path):
    faults, pages, servers = [], [], []

    def open_book(*arguments, section="files", viewport=LAPTOP):
        book = ["--book", tmp_path / "class.markbook", "--model", SMALL_MODEL, "--trust", "none"]
        servers.append(start(*arguments, *book))
        pages.append(page := browser.new_page(viewport=viewport))
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(f"{servers[-1].url}#{section}")
        expect(page.locator(f"#page-{section}")).to_be_visible()
        return page

    yield open_book
    for page in pages:
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth") and not faults
        page.close()
    for server in servers:
        server.kill()


def go(page, section):
    page.locator("nav").get_by_role("link", name=section).click()


def choose(page, *files):
    page.locator("#upload [name=files]").set_input_files(files)


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def row(page, where, text):
    return page.locator(f"{where} tr", has_text=text).locator("td")


def total(page, student):
    return page.locator("#record tr", has_text=student).locator(".sum")


def downloaded(page, button):
    with page.expect_download(timeout=120_000) as download:
        click(page, button)
    return download.value.path()


def test_an_odd_sheet_is_shown_put_right_and_remembered(open_book, tmp_path):
    header = ["Who", "House", "Wilting", "Got", "Fuses", "Got"]

    def odd(sittings):
        rows = [
            [one.name, f"<b>House</b> {at}", one.answers[0], at, one.answers[1], 1]
            for at, one in enumerate(sittings)
        ]
        return write(tmp_path / "odd.csv", header, rows)

    page = open_book(viewport=PHONE)
    choose(page, odd(CLASS))
    expect(page.locator("#own-sheet")).to_contain_text("<b>House</b> 2")
    for at, role in enumerate(["student_name", "ignore", "answer", "score 2", "answer", "score 4"]):
        if page.locator(f"#column-{at}").input_value() != role:
            old = page.locator(f"#column-{at}").element_handle()
            old.select_option(role)
            page.wait_for_function("node => !node.isConnected", arg=old)
    expect(page.locator("#preview")).to_contain_text(
        "6 answers to 2 questions from 3 students; 6 already marked"
    )
    click(page, "Add and start marking")
    expect(page.locator("#page-mark")).to_be_visible()
    go(page, "Add files")
    choose(page, odd([*CLASS, XIA]))
    expect(page.locator("#own-sheet")).to_contain_text("as you chose for an earlier file")
    expect(row(page, "#tally", "Answers")).to_have_text(["Answers", "2", "6", "–"])


def test_a_second_download_is_previewed_added_and_undone(open_book, tmp_path):
    marked = [one._replace(marks=("2.00", "3.00")) for one in CLASS]
    page = open_book(*moodle(tmp_path, marked))
    resit = sitting("Vic Elm", 50, answers=("Too little rain", "It breaks the circuit"))
    rows = [
        UMA._replace(answers=("No idea", UMA.answers[1]), marks=("Requires grading", "3.00")),
        *marked[1:],
        resit,
        XIA,
    ]
    choose(page, *moodle(tmp_path / "later", rows, ("Why do plants droop?", "What does a fuse do?")))
    expect(row(page, "#tally", "Students")).to_have_text(["Students", "1", "3", "–"])
    expect(row(page, "#tally", "Attempts")).to_have_text(["Attempts", "2", "2", "1"])
    expect(page.locator("#preview")).to_contain_text("Why do plants droop?: 2 becomes no mark")
    click(page, "Add to this book")
    expect(page.locator("#latest")).to_contain_text("Added 4 answers")
    go(page, "Results")
    expect(total(page, "Uma Oak")).to_have_text("1 to mark")
    go(page, "Add files")
    click(page, "Undo this import")
    expect(page.locator("#latest")).to_contain_text("Undid the import")
    expect(page.locator("#held")).to_contain_text("Why do leaves wilt?")
    go(page, "Results")
    expect(page.locator("#record .sum")).to_have_text(["5 / 7"] * 3)

    go(page, "Add files")
    click(page, "Remove What does a fuse do?")
    expect(page.locator("#held")).to_contain_text("1 question in this book")
    click(page, "Put back")
    page.get_by_text("Is a question here twice?").click()
    click(page, "Merge")
    expect(page.locator("#alert")).to_contain_text("gave different answers")


def test_next_weeks_sheet_is_asked_about_and_markers_conflicts_are_settled(open_book, tmp_path):
    def marked_by(name, scores):
        rows = [[one.name, one.answers[0], score] for one, score in zip(CLASS, scores, strict=True)]
        return write(tmp_path / name, ["Name", "Q1", "Q1 mark /3"], rows)

    earlier = sheet(tmp_path / "last week.csv", CLASS)
    review.open_book([earlier])[0].close()
    page = open_book(
        marked_by("answers.csv", [3, 1, 2]), marked_by("second.csv", [0, 1, 2]), section="finish"
    )
    expect(page.locator("#conflicts")).to_contain_text("Markers differ on 1 answer")
    click(page, "answers.csv: 3 / 3")
    expect(page.locator("#finish-state")).to_contain_text("1 marked by you, 2 in your files")
    go(page, "Add files")
    page.get_by_label("last week").check()
    expect(page.locator("#earlier-books")).to_contain_text("Earlier books: 1")
    choose(
        page, sheet(tmp_path / "answers.csv", [one._replace(answers=(one.name,)) for one in CLASS], ["Q1 /3"])
    )
    expect(page.locator(".doubt")).to_contain_text("differ in 3 of 3 cases")
    expect(page.locator("#add")).to_be_disabled()
    expect(page.locator("#preview")).not_to_contain_text("--")
    page.get_by_label("No: another quiz").check()
    click(page, "Add to this book")
    expect(page.locator("#latest")).to_contain_text("Added 'answers (2)' as another quiz")
    go(page, "Results")
    expect(total(page, "Uma Oak")).to_have_text(["3 / 3", "1 to mark"])


def test_students_and_finish_as_a_new_user_meets_them(open_book, tmp_path):
    rows = [UMA._replace(marks=("Requires grading", "4.00")), sitting("Élise Yew", 9), VIC, WES]
    key = write(
        tmp_path / "key.csv",
        ["question", "scheme"],
        [["Why do leaves wilt?", "Cells lose water (2)\nTurgor falls (1)"]],
    )
    page = open_book(*moodle(tmp_path, rows), "--questions", key, section="finish")
    page.locator("#export [name=to]").select_option("moodle csv")
    expect(page.locator("#finish-state")).to_contain_text("0 marked by you, 1 in your files")
    expect(page.locator("#finish-state")).to_contain_text("leaves out 4 students")
    click(page, "Export")
    expect(page.locator("#exported .bad")).to_contain_text("No student has a total yet")
    expect(page.locator("#exported .good")).to_have_count(0)

    go(page, "Results")
    expect(page.locator("#record tbody a").first).to_contain_text("Élise Yew")
    page.locator("#record").get_by_role("link", name="Uma Oak").click()
    first, second = page.locator("#record section").nth(0), page.locator("#record section").nth(1)
    expect(second.locator(".tag")).to_have_text("The platform's mark 4 / 4")
    expect(second.locator("table")).not_to_contain_text("Your mark")
    second.get_by_label("Your mark").fill("3")
    first.get_by_label("Your mark").fill("2")
    page.keyboard.press("Enter")
    expect(page.locator(".total")).to_have_text("Total: 6 / 7")
    expect(second.get_by_label("Your mark")).to_have_value("3")
    expect(second).to_contain_text("Not saved yet")
    first.get_by_label("Comment").fill("Name the process.")
    first.get_by_role("button", name="Save").click()
    expect(first.locator("table")).to_contain_text("Name the process.")

    go(page, "Finish")
    page.get_by_label("With feedback").check()
    upload = pl.read_csv(downloaded(page, "Export"))
    assert upload[0, 2] == 6 and "Name the process." in upload["Feedback"][0]
    expect(page.locator("#exported .good")).to_have_count(0)  # Three students are left out.
    go(page, "Results")
    second.get_by_role("button", name="Save").click()
    expect(page.locator(".total")).to_have_text("Total: 5 / 7")
    go(page, "Finish")
    assert pl.read_csv(downloaded(page, "Export"))[0, 2] == 6
    expect(page.locator("#exported")).to_contain_text("exported as before")
    expect(page.locator("#page-finish")).not_to_contain_text("markbook review")
    click(page, "Keep exported")
    expect(page.locator("#kept-back")).to_contain_text("1 later mark kept in the book")
    click(page, "Show the question report")
    expect(page.frame_locator("#analysis iframe").locator("body")).to_contain_text("not yet in any export: 1")
    page.locator("#feedback [name=extension]").select_option("zip")
    page.get_by_label("Withhold the scheme's wording").check()
    with zipfile.ZipFile(downloaded(page, "Make feedback sheets")) as sheets:
        own = sheets.read(next(name for name in sheets.namelist() if "Uma" in name)).decode()
    assert "Name the process." in own and "Turgor" not in own and "Vic" not in own
    go(page, "Results")
    expect(second.locator(".tag")).to_have_text("Your mark 3 / 4")
