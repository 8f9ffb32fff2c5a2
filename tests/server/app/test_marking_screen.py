"""The marking screen at speed, in Chromium. The tests share a server, and each has a question of its own."""

import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from markbook.book.store import Book

from .pages import (
    LAPTOP,
    PHONE,
    SMALL_MODEL,
    caught_up,
    edit,
    given,
    go_to,
    open_answer,
    press,
    read,
    stop_the_clock,
    stored,
    write_class,
)

OPEN = {"question": "What becomes of the salt?", "reference": "salt stays", "type": "open", "max_score": 3}
METAL = {"question": "Which is a metal?", "reference": "Iron", "distractor_1": "Wood", "max_score": 2}
SIX = [f"the salt stays in the dish on day {day}" for day in ("one", "two", "three", "four", "five", "six")]
ESSAYS = [f"Essay {at}. " + "The water boils away and the salt is left in the dish. " * 60 for at in range(3)]
FORMULA, CODE = r"It is $\frac{1}{2}mv^2$, for $5 or $6", "def half(x):\n    return x / 2"
WIDTHS = {"laptop": LAPTOP, "phone": PHONE}
QUESTIONS = {
    **dict.fromkeys(("keys", "clicks", "undo", "draft", "hung", "stale", "reuse"), (OPEN, SIX)),
    **{f"long {width}": (OPEN, ESSAYS) for width in WIDTHS},
    **{f"batch {width}": (OPEN, [*SIX[:3], SIX[0]]) for width in WIDTHS},
    "thirds": (OPEN, [(SIX[0], 1), *SIX[1:]]),
    "maths": (OPEN | {"question": r"Give \(\sqrt{x}\)"}, [FORMULA, CODE]),
    "pull": (METAL, ["Iron"] * 5),
    "second": (METAL, ["Iron"] * 5),
    "edited": (METAL | {"distractor_2": "Tin"}, [("Iron", 2), ("Wood", 2), ("Iron", 2), ("Tin", 2)]),
}


@pytest.fixture(scope="module")
def server(start, tmp_path_factory):
    path = write_class(tmp_path_factory.mktemp("screen") / "class.csv", QUESTIONS)
    server = start(path, "--model", SMALL_MODEL)
    server.client.post("/api/settings", json={"trust": "none"})  # So that every question can be stayed on.
    server.book = path.with_suffix(".markbook")
    return server


@pytest.fixture
def key_settles(server):
    server.client.post("/api/settings", json={"trust": "bound"})
    yield
    server.client.post("/api/settings", json={"trust": "none"})


def test_a_number_is_taken_whole_and_no_key_spills_onto_the_next_answer(open_tab, server):
    page = open_tab("keys")
    stop_the_clock(page)
    page.keyboard.type("10\n")
    expect(page.locator("#alert")).to_contain_text("from 0 to 3")
    page.keyboard.press("Escape")
    page.keyboard.type("2\n")
    expect(page.locator("#question")).to_contain_text("5 left")
    page.keyboard.type("\n1")
    expect(page.locator("#hint")).to_contain_text("too soon")
    page.clock.run_for(2000)
    page.keyboard.type("1")
    page.clock.run_for(400)
    expect(page.locator("#question")).to_contain_text("4 left")
    page.clock.run_for(500)
    page.keyboard.press("Enter")  # Out of habit, and slowly.
    page.clock.run_for(2000)
    page.keyboard.type("2.5\n")
    expect(page.locator("#question")).to_contain_text("3 left")
    assert given(server, "keys") == [1, 2, 2.5]
    page.keyboard.press("u")  # It was one save.
    expect(page.locator("#question")).to_contain_text("4 left")

    page.clock.run_for(2000)
    page.keyboard.type("0")
    page.clock.run_for(400)
    expect(page.locator("#question")).to_contain_text("3 left")
    page.keyboard.type(".5")  # The point came late.
    expect(page.locator("#typed")).to_have_value("0.5")
    page.keyboard.press("Enter")
    expect(page.locator("#saved")).to_contain_text("Saved 0.5")
    assert given(server, "keys") == [0.5, 1, 2]


def test_a_double_click_is_one_mark_and_enter_after_undo_does_not_undo(open_tab, server):
    page = open_tab("clicks")
    press(page, "3")
    read(page)
    page.get_by_role("button", name="Give 1", exact=True).dblclick(delay=150)
    expect(page.locator("#question")).to_contain_text("4 left")
    read(page)
    assert given(server, "clicks") == [1, 3]
    page.locator("#undo").click()
    expect(page.locator("#saved")).to_have_text("Undone.")
    expect(page.locator("#accept")).to_be_visible()
    press(page, "Enter")
    assert len(given(server, "clicks")) == 2 and 3 in given(server, "clicks")


def test_undo_takes_back_only_this_tabs_marks_even_after_a_reload(open_tab, server):
    first = open_tab("undo")
    press(first, "1")
    second = open_tab("undo")
    expect(second.locator("#undo")).to_be_disabled()
    press(second, "2")
    first.reload()
    first.locator("#undo").click()
    expect(first.locator("#undo")).to_be_disabled()
    assert given(server, "undo") == [2]


def test_a_typed_comment_outlasts_a_reload_and_a_conflict(open_tab, server):
    page, other = open_tab("draft"), open_tab("draft")
    text = page.locator("#answer").text_content()
    page.keyboard.type("cSay why")
    page.reload()
    expect(page.locator("#comment")).to_have_value("Say why")
    press(other, "3")
    read(page)
    page.keyboard.press("f")
    expect(page.locator("#alert")).to_contain_text("another tab")
    expect(page.locator("#suggestion")).to_contain_text("Your mark")
    expect(page.locator("#comment")).to_have_value("Say why")
    press(page, "1")
    assert stored(server, "draft", "comment")[SIX.index(text)] == "Say why"


def test_a_comment_is_offered_again(open_tab, server):
    page = open_tab("reuse")
    page.keyboard.type("cName the process\n")
    press(page, "1")
    page.locator("#offers").get_by_text("Name the process").click()
    press(page, "1")
    assert stored(server, "reuse", "comment").count("Name the process") == 2


def test_a_server_that_hangs_is_reported_until_it_answers(open_tab, server):
    page, held = open_tab("hung"), []
    page.route("**/api/mark?*", lambda route: held.append(route))
    page.keyboard.press("f")
    expect(page.locator("#alert")).to_contain_text("not answering")
    expect(page.locator("#saved")).to_have_text("Saving…")
    page.keyboard.press("f")
    held[0].continue_()
    expect(page.locator("#saved")).to_contain_text("Saved 3")
    expect(page.locator("#alert")).to_be_empty()
    assert given(server, "hung") == [3] and len(held) == 1


def test_another_tab_shows_an_edited_reference(open_tab):
    first, second = open_tab("stale"), open_tab("stale")
    edit(first, {"Reference 1": "It is left as crystals"})
    expect(second.locator("#reference")).to_contain_text("It is left as crystals")
    expect(second.locator("#moved-on")).to_contain_text("edited in another tab")


def test_changing_a_maximum_and_back_leaves_the_marks_as_they_were(open_tab, server):
    page = open_tab("thirds")
    for maximum in ("1", "7", "3"):
        edit(page, {"Maximum mark": maximum})
    assert given(server, "thirds") == [1]


def test_formulas_are_set_and_code_is_monospaced(open_tab):
    page = open_tab("maths")
    expect(page.locator("#question math msqrt")).to_have_text("x")
    if not page.locator("#answer math").count():
        page.keyboard.press("s")
    expect(page.locator("#answer math mfrac")).to_have_text("12")
    expect(page.locator("#answer")).to_contain_text("for $5 or $6")
    page.get_by_role("button", name="Show as typed").click()
    expect(page.locator("#answer")).to_have_text(FORMULA)
    page.keyboard.press("s")
    expect(page.locator("#answer")).to_have_css("font-family", re.compile("monospace"))
    assert page.locator("#answer").inner_text() == CODE


@pytest.mark.parametrize("width", WIDTHS)
def test_the_buttons_and_the_start_of_a_long_answer_are_on_the_screen(open_tab, width):
    page = open_tab(f"long {width}", viewport=WIDTHS[width])
    for left in (2, 1):
        for button in ("#give-0", "#give-3", "#accept", "#undo"):
            expect(page.locator(button)).to_be_in_viewport(ratio=0.99)
        assert (
            0 <= page.locator("#answer").bounding_box()["y"] < page.locator("#give").bounding_box()["y"] - 100
        )
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        page.locator("#comment").scroll_into_view_if_needed()
        read(page)
        page.locator("#give-2").click()
        expect(page.locator("#question")).to_contain_text(f"{left} left")


def test_a_pulled_out_answers_mark_changes_no_other(open_tab, server, key_settles):
    page = open_tab("pull")
    open_answer(page, "Iron", "auto")
    page.get_by_text("Show them").click()
    page.get_by_role("button", name="Pull out").first.click()
    expect(page.locator("#card")).to_contain_text("Pulled out")
    read(page)
    page.keyboard.press("0")
    expect(page.locator("#saved")).to_contain_text("Saved 0")
    caught_up(page)
    go_to(page, "pull")
    page.locator("#list-auto").click()
    expect(page.locator("#listing li")).to_have_text("Iron× 42 / 2")
    assert stored(server, "pull") == [0, None, None, None, None]


def test_a_mark_for_many_against_a_firm_view_is_asked_about_once(open_tab, server, key_settles):
    page = open_tab("second")
    caught_up(page)
    open_answer(page, "Iron", "auto")
    for key, marks in (("n", []), ("y", [0] * 5)):
        page.keyboard.press("0")
        expect(page.locator("#second-look")).to_contain_text("Give 0 to all 5 students?")
        expect(page.locator("#second-look")).to_be_visible()
        page.keyboard.press("Enter")  # Habit answers nothing.
        page.keyboard.press(key)
        expect(page.locator("#second-look")).to_be_hidden()
        expect(page.locator("#saved")).to_contain_text("Saved 0" if marks else "Not saved")
        read(page)
        assert given(server, "second") == marks


def test_an_edit_reopens_every_earlier_mark_until_she_has_looked_or_kept_them(open_tab, server):
    page = open_tab("edited")
    edit(page, {"Reference 1": "Wood"})
    panel = page.locator("#reopened")
    expect(panel).to_contain_text("4 marks given before the question was edited")
    expect(panel.locator("li")).to_have_text(
        ["Iron× 2You gave 2; now 0?", "TinYou gave 2; now 0?", "WoodYou gave 2"]
    )
    expect(page.locator("#meter")).to_contain_text("To look at again after an edit: 4 marks")
    page.get_by_role("button", name="Look at them again").click()
    expect(page.locator("#card h2").first).to_contain_text("The edited question suggests 0")
    read(page)
    page.keyboard.type("0\n")
    expect(page.locator("#card")).to_contain_text("You gave 2 before")
    expect(page.locator("#accept")).to_contain_text("Keep 2")
    go_to(page, "edited")
    page.get_by_role("button", name="Keep my marks").click()
    expect(panel).to_be_hidden()
    expect(page.locator("#look-again")).to_be_hidden()
    assert stored(server, "edited") == [0, 2, 0, 0]


@pytest.mark.parametrize("width", WIDTHS)
def test_like_answers_are_corrected_and_confirmed_together(open_tab, server, width):
    name = f"batch {width}"
    page = open_tab(name, viewport=WIDTHS[width])
    caught_up(page)
    page.get_by_role("button", name="By groups").click()
    rows = page.locator("#batch li")
    expect(rows).to_have_count(3)
    assert sorted(rows.locator("mark").all_text_contents()) == ["one", "three", "two"]
    expect(page.locator("#accept")).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.keyboard.press("f")
    odd = rows.locator("mark").all_text_contents().index("two")
    if width == "phone":
        rows.nth(odd).get_by_role("button", name="Give 1", exact=True).click()
    else:
        for key in ["ArrowDown"] * (odd + 1) + ["1"]:
            page.keyboard.press(key)
    page.locator("#comment").scroll_into_view_if_needed()
    page.keyboard.press("Enter")
    expect(page.locator("#saved")).to_contain_text("4 answers")
    assert stored(server, name) == [3, 1, 3, 3] and stored(server, name, "sampled") == [False] * 4
    page.keyboard.press("u")
    expect(rows).to_have_count(3)
    expect(page.locator("#saved")).to_have_text("Undone.")
    assert given(server, name) == []


def test_a_spot_check_counts_all_that_it_drew_and_a_restart_shows_no_false_count(start, browser, tmp_path):
    facts = ["salt stays", "water boils", "ice floats", "wire glows"]
    answers = [
        *((f"{fact} and i think so", 3 * ("salt" in fact)) for fact in facts),
        "salt stays here",
        "ice floats up",
        "wire glows red",
    ]
    path = write_class(tmp_path / "class.csv", {"salt": (OPEN, answers)})
    server, page = start(path, "--model", SMALL_MODEL, "--max-error", 0.01), browser.new_page()
    page.goto(server.url)
    expect(page.locator("#remaining")).to_have_text("3")
    server.client.post("/api/settings", json={"max_error": 1})
    expect(page.locator("#meter")).to_contain_text("You can stop")
    assert "no longer needs your mark" in page.locator("#card").text_content()
    page.get_by_role("button", name="Move on").click()
    expect(page.locator("#spot-check")).to_contain_text("Mark 3 automatic answers")
    suggested = {
        one["text"]: one["suggestion"]["mark"]
        for one in server.client.get("/api/screen", params={"listing": "auto"}).json()["listed"]
    }
    page.get_by_role("button", name="Start a spot check").click()
    for done in range(3):
        expect(page.locator("#card")).to_contain_text(f"Spot check, {3 - done} to go")
        if done == 1:  # The model now vouches for none of them.
            server.client.post("/api/settings", json={"max_error": 0.01})
            expect(page.locator("#remaining")).to_have_text("2")
        expect(page.locator("#suggestion")).to_contain_text("Hidden")
        expect(page.locator("#meter")).not_to_contain_text("You can stop")
        assert page.locator("#suggested").count() == 0 and page.locator("#listing").is_hidden()
        model = suggested[page.locator("#answer").text_content()]
        press(page, "0" if model > 1.5 else "3")
        expect(page.locator("#saved")).to_contain_text(f"the model gave {model:g}")
    expect(page.locator("#card")).to_contain_text("The spot check is finished")
    expect(page.locator("#spot-check")).to_contain_text("3 of the 3 that you checked were wrong")
    assert page.locator("#spot-check .good, #check").count() == 0
    page.keyboard.press("u")
    expect(page.locator("#spot-check")).to_contain_text("2 of the 2")
    expect(page.locator("#card")).to_contain_text("Spot check, 1 to go")

    server.client.post("/api/settings", json={"judge_agreed": "an address"})
    server.kill()
    page.add_init_script(
        """window.counts = new Set();
        new MutationObserver(() => counts.add(document.getElementById("remaining")?.textContent ?? "…"))
          .observe(document, { childList: true, subtree: true });"""
    )
    server = start(path.with_suffix(".markbook"), "--max-error", 1)
    page.goto(server.url)
    with closing(Book(path.with_suffix(".markbook"), read_only=True)) as book:
        assert book.settings["judge_agreed"] is None
    expect(page.locator("#remaining")).to_have_text("0")
    assert page.evaluate("[...counts]") == ["…", "0"]
    expect(page.locator("#check")).to_contain_text("1 left")
    page.close()
