"""Choosing and trying a language model, and what the page says when it fails, in Chromium."""

import pytest
from playwright.sync_api import expect

from ...judge.test_one_token import small_model
from .pages import SMALL_MODEL, write_class

ICE = {"question": "Why does ice float?", "reference": "ice floats", "type": "open", "max_score": 2}
ANSWERS = ["the salt stays behind in it", "the water boils it away", "the roots drink it all up"]


@pytest.fixture(scope="module")
def server(start, tmp_path_factory):
    questions = {"ice": (ICE, ANSWERS), "wire": (ICE | {"question": "Why does a wire glow?"}, ANSWERS)}
    return start(
        write_class(tmp_path_factory.mktemp("judge") / "class.csv", questions), "--model", SMALL_MODEL
    )


@pytest.fixture(autouse=True)
def no_judge_afterwards(server):
    yield
    assert server.client.post("/api/settings", json={"judge": None, "judge_model": None}).status_code == 200


def choose(page, url):
    """No button is pressed while the address is a usual one, where a real server may be running."""
    page.locator("#settings-open").click()
    page.get_by_text("A second opinion", exact=True).click()
    page.locator("[name=source]").select_option("judge")
    expect(page.locator("#judge-url")).to_have_value("http://localhost:11434/v1")
    page.locator("#judge-server").select_option("LM Studio")
    expect(page.locator("#judge-url")).to_have_value("http://localhost:1234/v1")
    page.locator("#judge-url").fill(url)
    expect(page.locator("#judge-server")).to_have_value("Another server")


def agree(page):
    page.locator("#settings").get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Send them").click()


def test_she_picks_a_listed_model_tries_it_and_gets_her_question_first(open_tab, judge_server):
    small_model(judge_server, lambda _: 0.75)
    page = open_tab("wire")
    choose(page, judge_server.url)
    assert not (judge_server.listings or judge_server.trials)
    page.get_by_role("button", name="List its models").click()
    page.locator("select#judge-model").select_option("stand-in")
    page.get_by_role("button", name="Try it").click()
    for words in ("would stay on this computer", "Its mark: 1.5 / 2", "The class would take"):
        expect(page.locator("#judge-result")).to_contain_text(words)
    judge_server.requests.clear()
    agree(page)
    expect(page.locator("#judging")).to_have_text("With a second opinion from stand-in on 6 answers.")
    expect(page.locator("#opinion")).to_contain_text("1.5 / 2")
    assert ["wire glow" in one.text for one in judge_server.requests if one.asks == "Correct?"] == [
        True
    ] * 3 + [False] * 3


def test_a_failure_is_shown_with_its_cause_and_can_be_tried_again(open_tab, judge_server):
    judge_server.behave(lambda _: judge_server.error(200, "No models loaded."))
    page = open_tab("ice")
    choose(page, judge_server.url)
    page.locator("#judge-model").fill("stand-in")
    page.get_by_role("button", name="Try it").click()
    expect(page.locator("#judge-result")).to_contain_text("No models loaded.")
    judge_server.behave(lambda _: "Eh?")
    agree(page)
    expect(page.locator("#judging")).to_contain_text("6 of 6 answers")
    expect(page.locator("#judging")).to_contain_text("not in the form asked for")
    expect(page.locator("#judging")).not_to_contain_text("With a second opinion")
    judge_server.reply = lambda request: request.marked(2)
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#judging")).to_have_text("With a second opinion from stand-in on 6 answers.")


def test_another_model_at_the_same_address_needs_her_word_again(server, judge_server):
    for settings in ({"judge_model": "here", "judge_agreed": judge_server.url}, {"judge_model": "far:cloud"}):
        server.client.post("/api/settings", json={"judge": judge_server.url, **settings}).raise_for_status()
    while not (notice := server.client.get("/api/screen").json()["meter"]["judge"]["notice"]):
        assert "far:cloud" not in {one.body["model"] for one in judge_server.requests}
    assert "outside this computer" in notice
