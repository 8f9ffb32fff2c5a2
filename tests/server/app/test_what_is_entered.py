"""What the teacher enters is what is saved, and a guess is put to her. In Chromium; each test has its own question."""

import shutil

import pytest
from playwright.sync_api import expect

from .pages import SMALL_MODEL, caught_up, edit, given, press, read, stop_the_clock, stored, write_class

OPEN = {"question": "What becomes of the salt?", "reference": "salt stays", "type": "open", "max_score": 4}
THREE = [f"the salt stays in the dish on day {day}" for day in ("one", "two", "three")]
METAL = {"question": "Which is a metal?", "reference": "Iron", "distractor_1": "Wood"}
QUESTIONS = {
    **dict.fromkeys(
        ("slow", "comments", "reload", "conflict", "other", "hidden", "escape", "wide"), (OPEN, THREE)
    ),
    "ticks": ({"question": "Name two.", "scheme": "Salt (1)\nWater (1)", "type": "other"}, ["Sand", "Air"]),
    "unread": (OPEN, ["#NAME?"]),
    "guessed": (METAL, [("Wood", 2), "Iron"]),
    "key": ({"question": "How long?", "reference": "3 ± 0.5", "type": "numeric", "max_score": 1}, ["3.2"]),
}


@pytest.fixture(scope="module")
def server(start, tmp_path_factory):
    path = write_class(tmp_path_factory.mktemp("entered") / "class.csv", QUESTIONS)
    server = start(path, "--model", SMALL_MODEL, "--trust", "none")
    server.book = path.with_suffix(".markbook")
    return server


@pytest.fixture
def key_settles(server):
    server.client.post("/api/settings", json={"trust": "bound"})
    yield
    server.client.post("/api/settings", json={"trust": "none"})


def by_groups(page):
    """Gives the place of each row's student."""
    caught_up(page)
    page.get_by_role("button", name="By groups").click()
    expect(page.locator("#batch li")).to_have_count(3)
    read(page)
    return [THREE.index(text) for text in page.locator("#batch .said > span.text").all_text_contents()]


def pressed(page):
    return page.locator("#batch [aria-pressed=true]")


def test_a_slowly_typed_half_mark_is_saved_whole_in_a_group(open_tab, server):
    page = open_tab("slow")
    by_groups(page)
    stop_the_clock(page)
    for key in ("3", ".", "5", "Enter", "Enter"):
        page.clock.run_for(2000)
        page.keyboard.press(key)
    expect(page.locator("#saved")).to_contain_text("3 answers")
    assert stored(server, "slow") == [3.5] * 3


def test_enter_gives_no_mark_to_an_answer_that_was_not_read(open_tab, server):
    page = open_tab("unread")
    expect(page.locator("#suggestion")).to_contain_text("Look at the original")
    read(page)
    page.keyboard.press("Enter")
    assert page.locator("#suggested").count() == 0 and stored(server, "unread") == [None]


def test_a_groups_comment_follows_a_students_own(open_tab, server):
    page = open_tab("comments")
    own = THREE.index(page.locator("#answer").text_content())
    page.keyboard.type("cSee me\n")
    expect(page.locator("#saved")).to_have_text("Saved the comment.")
    by_groups(page)
    expect(page.locator("#batch")).to_contain_text("Comment: See me")
    page.locator("#comment").fill("Say why")
    page.locator("#accept").click()
    expect(page.locator("#saved")).to_contain_text("3 answers")
    assert stored(server, "comments", "comment") == ["See me\n" * (at == own) + "Say why" for at in range(3)]


def test_corrections_outlast_a_reload_and_lapse_with_the_maximum(open_tab):
    page = open_tab("reload")
    by_groups(page)
    page.keyboard.press("f")
    page.locator("#row-1-1").click()
    page.reload()
    expect(pressed(page)).to_have_text(["4", "1", "4"])
    expect(page.get_by_text("Not saved yet")).to_have_count(3)
    edit(page, {"Maximum mark": "8"})
    caught_up(page)
    by_groups(page)
    expect(page.get_by_text("Not saved yet")).to_have_count(0)


def test_after_a_conflict_the_group_shows_what_is_saved(open_tab, server):
    page, other = open_tab("conflict"), open_tab("conflict")
    order = by_groups(page)
    page.keyboard.press("f")
    row = order.index(THREE.index(press(other, "0")))
    page.locator("#accept").click()
    expect(page.locator("#alert")).to_contain_text("another tab")
    expect(pressed(page)).to_have_text(["0" if at == row else "4" for at in range(3)])
    expect(page.locator("#batch .tag")).to_have_text(
        ["Saved as 0" if at == row else "Not saved yet" for at in range(3)]
    )
    assert given(server, "conflict") == [0]


def test_the_green_button_saves_what_is_typed_in_other(open_tab, server):
    page = open_tab("other")
    caught_up(page)
    read(page)
    page.get_by_label("Another mark").fill("1.25")
    expect(page.locator("#accept")).to_contain_text("Give 1.25")
    page.locator("#accept").click()
    expect(page.locator("#saved")).to_contain_text("Saved 1.25")
    assert given(server, "other") == [1.25]


def test_enter_shows_an_answer_that_a_panel_has_pushed_out_of_sight(open_tab, server):
    page = open_tab("hidden", viewport={"width": 1366, "height": 480})
    press(page, "1")
    edit(page, {"Reference 1": "It is left behind"})
    expect(page.locator("#reopened")).to_be_visible()
    caught_up(page)
    read(page)
    page.evaluate("scrollTo(0, 0)")
    page.keyboard.press("Enter")
    expect(page.locator("#hint")).to_contain_text("out of sight")
    expect(page.locator("#answer")).to_be_in_viewport()
    assert given(server, "hidden") == [1]
    press(page, "Enter")


def test_escape_closes_the_editor_only_while_nothing_is_typed(open_tab):
    page = open_tab("escape")
    page.locator("#edit").click()
    page.keyboard.press("Escape")
    expect(page.locator("#editor")).to_be_hidden()
    page.locator("#edit").click()
    page.get_by_label("Mark scheme (optional)").fill("Salt (2)\nStays (2)")
    for _ in range(3):  # The browser lets a page refuse only the first request to close.
        page.keyboard.press("Escape")
    expect(page.get_by_label("Mark scheme (optional)")).to_be_visible()
    expect(page.get_by_label("Mark scheme (optional)")).to_have_value("Salt (2)\nStays (2)")


def test_a_full_width_digit_marks_and_a_composed_one_does_not(open_tab, server):
    page = open_tab("wide")
    read(page)
    for key in ({"key": "1", "isComposing": True}, {"key": "３"}):
        page.locator("#work").dispatch_event("keydown", key)
    expect(page.locator("#saved")).to_contain_text("Saved")
    assert given(server, "wide") == [3]


def test_a_click_on_the_number_that_the_ticks_come_to_keeps_them(open_tab, server):
    page = open_tab("ticks")
    read(page)
    page.locator("#criterion-2").click()
    page.locator("#give-1").click()
    expect(page.locator("#saved")).to_contain_text("Saved 1")
    assert set(stored(server, "ticks", "criteria")) == {"2", None}


def test_a_guessed_maximum_is_asked_for_before_anything_is_automatic(open_tab, key_settles):
    page = open_tab("guessed")
    caught_up(page)
    expect(page.locator("#list-auto")).to_have_text("Automatic 0")
    expect(page.locator("#guesses")).to_contain_text("What is this question out of?")
    page.locator("#out-of").fill("3")
    page.keyboard.press("Enter")
    expect(page.locator("#guesses")).to_be_hidden()
    page.locator("#list-auto").click()
    expect(page.locator("#listing li")).to_have_text("Iron3 / 3")


def test_a_reading_of_the_key_is_confirmed_in_one_step(open_tab, key_settles):
    page = open_tab("key")
    expect(page.locator("#guesses")).to_contain_text("Is the key read rightly?")
    expect(page.locator("#list-auto")).to_have_text("Automatic 0")
    page.get_by_role("button", name="Yes, it is").click()
    page.locator("#list-auto").click()
    page.locator("#listing li button").click()
    expect(page.locator("#reference")).to_contain_text("You confirmed this.")
    page.get_by_role("button", name="Reject").click()
    expect(page.locator("#reference")).to_contain_text("You said that this is wrong.")
    expect(page.locator("#list-auto")).to_have_text("Automatic 0")


def test_a_huge_answer_comes_in_part_and_an_overwritten_book_stops_the_page(start, browser, tmp_path):
    huge = "and so on " * 9_000
    path = write_class(tmp_path / "class.csv", {"essay": ({"type": "other", "max_score": 2}, [huge, "No"])})
    server, page, book = start(path), browser.new_page(), path.with_suffix(".markbook")
    assert len(server.client.get("/api/screen", params={"answer": 1}).content) < 50_000
    older = shutil.copy(book, tmp_path / "older")
    page.goto(server.url)
    expect(page.locator("#remaining")).to_have_text("2")
    expect(page.locator("#answer")).not_to_be_empty()
    if page.locator("#answer").text_content() == "No":
        page.keyboard.press("s")
    whole = page.get_by_role("link", name="Read all").get_attribute("href")
    assert page.request.get(f"{server.origin}/{whole}").text().strip() == huge.strip()
    read(page)
    page.keyboard.press("f")
    expect(page.locator("#saved")).to_contain_text("Saved 2")
    shutil.copyfile(older, book)
    expect(page.locator("#stopped")).to_contain_text("class (recovered).markbook")
    page.keyboard.press("Escape")
    expect(page.locator("#stopped")).to_be_visible()
    server.book = tmp_path / "class (recovered).markbook"
    assert given(server, "essay") == [2]
    page.close()
