"""A course in a browser: from an empty folder through two tests to the results, and a third from the bank."""

import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from .pages import PHONE

ICE, TIDES, RUST = "Why does ice float?", "What causes the tides?", "Why does iron rust?"
NEW = "Does ice float on <b>oil</b> if $x^2 < 1$?"


@pytest.fixture
def url(tmp_path):
    (folder := tmp_path / "course").mkdir()
    command = [sys.executable, "-m", "markbook", "open", folder, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


def marked_file(path, lost):
    """Ten students, of whom the first so many lose each question's mark."""
    rows = [
        f"s{100 + student},Q{at + 1},{text},Said {student},{int(student >= wrong)},1"
        for at, (text, wrong) in enumerate(lost.items())
        for student in range(10)
    ]
    path.write_text("\n".join(["student_id,question_id,question,answer,score,max_score", *rows]))
    return path


def test_from_an_empty_folder_through_two_tests_to_the_results_and_an_assembled_third(browser, url, tmp_path):
    page, faults = browser.new_page(viewport=PHONE), []
    page.set_default_timeout(120_000)
    page.on("pageerror", faults.append)
    page.goto(url)
    page.locator("#no-tests").wait_for()
    for name, lost in (("One", {ICE: 2, TIDES: 5}), ("Two", {RUST: 8, ICE: 4})):
        page.get_by_label("New test").fill(name)
        page.get_by_role("button", name="Start the test").click()
        page.locator("#page-files:visible [name=files]").set_input_files(
            marked_file(tmp_path / "in.csv", lost)
        )
        page.get_by_role("button", name="Add and start marking").click()
        page.get_by_role("link", name="Finish").wait_for()
        page.locator("#home").click()

    # She is told while a page is being worked out, and it does not cover one that she has chosen since.
    page.locator("#tests li").last.wait_for()
    held = []
    page.route(re.compile(r"api/bank\?"), lambda route: held.append(route), times=1)
    page.get_by_role("link", name="Question bank").click()
    page.locator("#working").wait_for()
    page.get_by_role("link", name="Results").click()
    (student := page.locator("#term tr", has_text="s104").first).wait_for()
    held[0].continue_()
    page.locator("#bank-questions article").first.wait_for(state="attached")
    expect(student).to_be_visible()
    expect(student).to_contain_text(re.compile(r"(50%\s*){3}"))  # Ice alone, in each test and so overall.
    expect(page.locator("#working")).to_be_hidden()

    page.get_by_role("link", name="Question bank").click()
    listed, planned = page.locator("#bank-questions article"), page.locator("#draft-questions > li")
    expect(listed.filter(has_text=ICE)).to_contain_text("Measured 30%", timeout=60_000)
    expect(listed).to_have_count(3)

    listed.filter(has_text=RUST).get_by_role("button", name="Add").click()
    expect(page.locator("#draft-totals")).to_contain_text("Expect a mean of 0.2", timeout=60_000)
    page.get_by_role("button", name="Choose for me").click()
    page.get_by_label("Questions to add").fill("1")
    page.get_by_label("Their difficulty").fill("30")
    page.get_by_role("button", name="Add them").click()
    expect(planned).to_contain_text([RUST, ICE])

    page.get_by_role("button", name="Type a question").click()
    form = page.locator("#bank-typed")
    form.locator("[name=question]").fill(NEW)
    form.get_by_label("Reference answer").fill("It is less dense")
    page.reload()  # Not even what is half typed is lost.
    form.get_by_role("button", name="Save").click()
    expect(planned.last).to_contain_text("Cannot tell yet", timeout=120_000)
    expect(planned.last.locator(".similar")).to_contain_text(ICE)
    planned.last.get_by_label("Move up").click()
    expect(planned).to_contain_text([RUST, NEW, ICE])
    planned.first.get_by_role("button", name="Take out").click()
    expect(planned).to_have_count(2)
    page.reload()
    expect(planned).to_contain_text([NEW, ICE])
    page.get_by_role("link", name="Tests").click()
    expect(page.locator("#tests li", has_text="Next test")).to_contain_text("2 questions")
    page.go_back()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    for name, shows_key in (("Question paper", False), ("Mark scheme", True)):
        with page.expect_popup() as opened:
            page.get_by_role("link", name=name).click()
        expect(opened.value.locator("section").first).to_contain_text("1.Does ice float on <b>oil</b>")
        expect(opened.value.locator("math msup")).to_have_count(1)
        assert ("less dense" in opened.value.content()) == shows_key

    (answers := tmp_path / "third.csv").write_text(
        "student_id,Q1,Q2\ns100,It is light,It has air\ns101,No idea,Cold\n"
    )
    page.get_by_role("link", name="Add the answers").click()
    page.locator("#page-files").wait_for()
    page.locator("#page-files [name=files]").first.set_input_files(answers)
    expect(page.locator("#preview")).to_contain_text(ICE, timeout=60_000)
    assert not faults
    page.close()
