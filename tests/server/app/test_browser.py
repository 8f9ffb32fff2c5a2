"""The app in Chromium, with the real grader. The tests share a server, and each has a question of its own."""

import csv

import polars as pl
import pytest
from playwright.sync_api import expect

from .pages import go_to, open_answer, press, read

SCRIPT = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
CHINESE, ARABIC = "因为冰的密度比水小。", "لأن الجليد أقل كثافة من الماء"
ICE = ("ice", "Why does ice float on water?", "Ice is less dense than water.", "open", 2)
CLASS = [
    *(
        (*ICE, text)
        for text in (SCRIPT, CHINESE, ARABIC, "It is lighter than water", "it is lighter than water.")
    ),
    *(
        ("circuit", "Draw a circuit.", "", "other", 12, text)
        for text in ("A loop", "a loop", "A line", "A box", "A dot")
    ),
    *(("tabs", "Draw a lever.", "", "other", 3, text) for text in ("One", "Two", "Three", "Four", "Five")),
]


@pytest.fixture(scope="module")
def server(start, browser, tmp_path_factory):
    """Started with nothing, and given the class by upload, under a header that has to be mapped."""
    folder = tmp_path_factory.mktemp("browser")
    with (folder / "class.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["question_id", "question", "reference", "type", "max_score", "Scribbles", "email"])
        writer.writerows([*row, f"s{at % 5}@example.org"] for at, row in enumerate(CLASS))
    server = start("--book", folder / "class.markbook", "--max-error", 0.05)
    page = browser.new_page()
    page.goto(server.url)
    page.locator("#upload [name=files]").set_input_files(folder / "class.csv")
    expect(page.locator("#preview")).to_contain_text("no 'answer' column")
    page.get_by_label("Answer", exact=True).select_option("Scribbles")
    expect(page.locator("#preview")).to_contain_text("15 answers to 3 questions from 5 students")
    expect(page.locator("#preview")).to_contain_text(SCRIPT)
    page.get_by_role("button", name="Add and start marking").click()
    expect(page.locator("#answer")).to_be_visible()
    page.close()
    return server


def export(page, tmp_path):
    page.get_by_role("link", name="Finish").first.click()
    page.locator("#export [name=to]").select_option("table csv")
    with page.expect_download(timeout=120_000) as download:
        page.get_by_role("button", name="Export", exact=True).click()
    download.value.save_as(tmp_path / "marks.csv")
    return pl.read_csv(tmp_path / "marks.csv")


def test_mark_undo_reload_export_and_appeal(open_tab, tmp_path):
    page = open_tab("ice")
    expect(page.locator("#activity")).to_contain_text("Up to date")
    expect(page.locator("#page-mark")).not_to_contain_text("@example.org")
    open_answer(page, SCRIPT)
    press(page, "2")
    page.keyboard.press("u")
    expect(page.locator("#answer")).to_have_text(SCRIPT)
    expect(page.locator("#question")).to_contain_text("5 left")
    page.keyboard.press("c")
    page.keyboard.type("=Try 1 more time")
    page.keyboard.press("Enter")
    press(page, "0")
    open_answer(page, ARABIC)
    assert page.locator("#answer").evaluate("node => getComputedStyle(node).direction") == "rtl"
    press(page, "f")
    page.reload()
    expect(page.locator("#question")).to_contain_text("3 left")
    open_answer(page, CHINESE)
    page.keyboard.type("1.5")
    expect(page.locator("#typed")).to_have_value("1.5")
    press(page, "Enter")
    expect(page.locator("#card")).to_contain_text("2 students wrote this")
    expect(page.locator("#activity")).to_contain_text("Up to date")
    expect(page.locator("#suggestion")).to_contain_text("The nearest answer that you marked got")
    expect(page.locator("#suggestion")).to_contain_text("That answer: “")
    suggested = float(page.locator("#suggested").text_content().split("/")[0])
    press(page, "Enter")
    expect(page.locator("#moved-on")).to_contain_text("“ice” is done")
    go_to(page, "ice")
    expect(page.locator("#card")).to_contain_text("This question is done")

    table = export(page, tmp_path).filter(pl.col("question_id") == "ice")
    assert table["answer"].to_list()[:3] == [SCRIPT, CHINESE, ARABIC]
    assert table["mark"].to_list() == [0, 1.5, 2, suggested, suggested]
    assert table["comment"][0] == "'=Try 1 more time" and set(table["status"]) == {"teacher"}

    page.get_by_role("link", name="Results").click()
    page.locator("#student").select_option("s0@example.org")
    expect(page.locator("#record")).to_contain_text("Your mark (undo)")
    page.get_by_label("Your mark for ice").fill("1")
    page.keyboard.press("Enter")
    expect(page.locator("#record")).to_contain_text("Exported as 0 / 2")
    assert export(page, tmp_path)["mark"][0] == 0
    page.get_by_role("button", name="Accept all").click()
    expect(page.locator("#changes")).to_be_hidden()
    assert export(page, tmp_path)["mark"][0] == 1
    page.get_by_role("button", name="Show the question report").click()
    expect(page.frame_locator("#analysis iframe").locator("body")).to_contain_text("Why does ice float")


def test_pull_out_edit_and_two_digit_marks_on_a_tablet(open_tab):
    page = open_tab("circuit", viewport={"width": 768, "height": 1024})
    open_answer(page, "A loop")
    page.get_by_label("Show names").check()
    expect(page.locator(".members")).to_contain_text("s1@example.org")
    page.get_by_text("Show them").click()
    page.get_by_role("button", name="Pull out").last.click()
    expect(page.locator("#answer")).to_have_text("a loop")
    read(page)
    page.keyboard.type("11")
    page.keyboard.press("Enter")
    expect(page.locator("#saved")).to_contain_text("Saved 11 / 12")
    expect(page.locator("#question")).to_contain_text("4 left")
    first = page.locator("#answer").text_content()
    page.keyboard.press("s")
    expect(page.locator("#answer")).not_to_have_text(first)
    page.get_by_role("button", name="Edit question").click()
    page.get_by_label("Reference 1").fill("A closed loop")
    page.get_by_label("Maximum mark", exact=True).fill("24")
    unlabelled = (
        "nodes => nodes.filter(node => !node.labels.length && !node.ariaLabel).map(node => node.outerHTML)"
    )
    assert page.locator("input, select, textarea").evaluate_all(unlabelled) == []
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator(".references")).to_contain_text("A closed loop")
    page.get_by_role("button", name="Yours 1").click()
    expect(page.locator("#listing")).to_contain_text("22 / 24")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_two_tabs_never_overwrite_each_other_silently(open_tab):
    first, second = open_tab("tabs"), open_tab("tabs")
    text = press(first, "3")
    expect(second.locator("#question")).to_contain_text(
        "4 left"
    )  # It has heard, and still shows that answer.
    expect(second.locator("#answer")).to_have_text(text)
    read(second)
    second.keyboard.press("1")
    expect(second.locator("#alert")).to_contain_text("another tab")
    expect(second.locator("#suggestion")).to_contain_text("3 / 3")
