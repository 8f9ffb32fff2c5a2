"""Choosing how a book is marked, in Chromium. The tests share a server, and each puts its settings back."""

import pytest
from playwright.sync_api import expect

from markbook.api.review import open_book

from .pages import PHONE, SMALL_MODEL, caught_up, go_to, open_answer, press, write_class

SALT = {"question": "What becomes of the salt in the dish?", "type": "open", "max_score": 2}
ICE = {"question": "Why does ice float?", "reference": "ice floats", "type": "open", "max_score": 2}
ANSWERS = ["the salt stays behind in it", "the water boils it away", "the roots drink it all up"]


@pytest.fixture(scope="module")
def server(start, tmp_path_factory):
    folder = tmp_path_factory.mktemp("settings")
    last_week = {"salt": (SALT | {"reference": "salt stays", "comment": "Well put"}, [(ANSWERS[0], 2)])}
    open_book([write_class(folder / "last week.csv", last_week)])[0].close()
    questions = {
        "ice": (ICE | {"Assistant": 1}, ANSWERS),
        "salt": (SALT, ANSWERS),
        "wire": (ICE | {"question": "Why does a wire glow?"}, ANSWERS[:1]),
    }
    return start(write_class(folder / "class.csv", questions), "--model", SMALL_MODEL)


@pytest.fixture(autouse=True)
def usual_settings(server):
    yield
    usual = {"trust": "estimate", "earlier": [], "opinion": None, "judge": None, "judge_model": None}
    assert server.client.post("/api/settings", json=usual).status_code == 200


def open_settings(page):
    page.locator("#settings-open").click()
    return page.locator("#settings")


def save(page):
    page.locator("#settings").get_by_role("button", name="Save").click()


def test_a_new_book_is_a_quiz_and_can_be_checked_whole_on_a_phone(open_tab):
    page = open_tab("wire", viewport=PHONE)
    expect(page.locator("#meter")).to_contain_text("Marking a quiz")
    open_settings(page).get_by_text("Check every answer").click()
    save(page)
    expect(page.locator("#meter")).to_contain_text("You see every answer")
    expect(page.get_by_role("button", name="By groups")).to_have_attribute("aria-pressed", "true")
    press(page, "1")  # The question's last answer: the next question follows with no stop.
    expect(page.locator("#moved-on")).to_contain_text("New question. “wire” is done.")
    expect(page.locator("#moved-on")).to_be_in_viewport()
    expect(page.locator("#question h1")).to_be_in_viewport()


def test_a_repeated_question_starts_from_an_earlier_book(open_tab, server):
    assert server.client.post("/api/settings", json={"earlier": [str(SMALL_MODEL)]}).status_code == 400
    page = open_tab("salt")
    open_settings(page).get_by_label("last week.markbook").check()
    save(page)
    expect(page.locator("#saved")).to_contain_text("Earlier books: 1")
    expect(page.locator("#guesses")).to_contain_text("Its key: salt stays")
    page.get_by_role("button", name="Yes, the same").click()
    expect(page.locator("#guesses")).to_be_hidden()
    caught_up(page)
    go_to(page, "salt")
    open_answer(page, ANSWERS[0], "auto")
    expect(page.locator("#reference")).to_contain_text("salt stays")
    expect(page.locator("#suggested")).to_contain_text("2 / 2")
    expect(page.locator("#offers")).to_contain_text("Well put")


def test_a_column_can_be_the_second_opinion(open_tab, server):
    page = open_tab("ice")
    open_settings(page).get_by_text("A second opinion").click()
    page.locator("[name=source]").select_option(label="The marks in your column “Assistant”")
    save(page)
    expect(page.locator("#settings")).to_be_hidden()
    assert server.client.get("/api/settings").json()["opinion"] == "Assistant"


def test_nothing_goes_to_a_judge_until_the_teacher_agrees(open_tab, judge_server):
    page = open_tab("ice")
    open_settings(page).get_by_text("A second opinion").click()
    page.locator("[name=source]").select_option("judge")
    page.get_by_label("Address", exact=True).fill(judge_server.url)
    save(page)
    expect(page.locator("#settings-error")).to_contain_text("needs an address and a name")
    page.get_by_label("Model's name").fill("stand-in")
    save(page)
    expect(page.locator("#judge")).to_contain_text(judge_server.url)
    caught_up(page)
    assert not judge_server.requests
    page.get_by_role("button", name="Send them").click()
    expect(page.locator("#offers")).to_contain_text("Say why.")
    expect(page.locator("#comment")).to_have_value("")
    page.get_by_role("button", name="Use as the comment").click()
    expect(page.locator("#saved")).to_have_text("Saved the comment.")
    expect(page.locator("#comment")).to_have_value("Say why.")
    assert {request.answer for request in judge_server.requests} == set(ANSWERS)
