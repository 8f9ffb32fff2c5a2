"""Correcting and confirming a mark scheme's table, in Chromium."""

import pytest
from playwright.sync_api import expect

from .pages import LAPTOP, SMALL_MODEL, open_answer, write_class

PASTED = "Answer\tGuidance\tMark\nsalt and water\tdo not accept sugar\t2\nsand\tallow ecf\t1\nWell done"
OWN_WORDS = "my uncle says that it is briny"


@pytest.fixture(scope="module")
def server(start, tmp_path_factory):
    sea = {"question": "What is in the sea?", "type": "open", "max_score": 3}
    ticked = sea | {"scheme": "salt and water (2); sand (1)"}
    questions = {name: (sea, ["salt", OWN_WORDS]) for name in ("pasted", "escaped", "scaled", "judged")}
    questions |= {name: (ticked, ["salt", OWN_WORDS]) for name in ("valued", "grown", "retyped")}
    questions["ticked"] = (ticked | {"criteria_given": "1"}, ["salt water"])
    questions["grouped"] = (ticked, [("big old boats", 0), ("old big boats", 0)])
    questions["guessed"] = (ticked | {"max_score": None, "scheme": None}, [("salt", 3), OWN_WORDS])
    path = write_class(tmp_path_factory.mktemp("table") / "class.csv", questions)
    return start(path, "--model", SMALL_MODEL, "--trust", "none")


def edit(open_tab, question):
    page = open_tab(question, viewport=LAPTOP)
    page.get_by_role("button", name="Edit question").click()
    return page


def save(page):
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#editor")).to_be_hidden()


def kinds(page):
    return page.locator("#editor .kind select").evaluate_all("all => all.map(one => one.value)")


def test_a_pasted_table_is_corrected_confirmed_and_not_read_again(open_tab):
    page = edit(open_tab, "pasted")
    page.get_by_label("Mark scheme (optional)").fill(PASTED)
    expect(page.locator(".sum")).to_have_text("The scheme comes to 3. The question is out of 3.")
    assert kinds(page) == ["criterion", "reject", "criterion", "unclear", "unclear"]
    page.get_by_label("Delete row 5").click()
    page.get_by_label("Kind of row 4").select_option("note")
    page.get_by_label("Split criterion 1").click()
    expect(page.get_by_label("Wordings of criterion 4")).to_have_value("water")
    expect(page.get_by_label("For these criteria")).to_have_value("3, 4")
    page.get_by_label("Words of criterion 2").fill("fine sand / grains")
    page.keyboard.press("Tab")
    expect(page.get_by_label("Wordings of criterion 2")).to_have_value("fine sand\nfine grains")
    page.get_by_label("Marks for criterion 2").fill("0")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#editor-error")).to_contain_text("needs marks above 0")
    page.get_by_label("Marks for criterion 2").fill("1")
    save(page)
    expect(page.locator(".criterion .text")).to_have_text(["salt", "water", "fine sand / grains"])

    page.get_by_role("button", name="Edit question").click()
    expect(page.get_by_label("This table is right")).to_be_checked()
    expect(page.get_by_label("Mark scheme (optional)")).to_have_value(PASTED)
    assert kinds(page) == ["criterion", "criterion", "reject", "criterion", "note"]
    page.get_by_label("Join criterion 3 with the next").click()
    expect(page.get_by_label("Marks for criterion 5")).to_have_value("2")


def test_ticks_follow_a_split(open_tab):
    page = edit(open_tab, "ticked")
    page.get_by_label("Split criterion 1").click()
    save(page)
    open_answer(page, "salt water", "teacher")
    expect(page.locator(".criterion[aria-checked=true] .text")).to_have_text(["salt", "water"])


def test_a_value_moves_the_maximum_only_when_asked(open_tab):
    page = edit(open_tab, "valued")
    page.get_by_label("Marks for criterion 2").fill("3")
    expect(page.locator(".sum")).to_contain_text("comes to 5. The question is out of 3.")
    expect(page.locator("#maximum")).to_have_value("3")
    page.get_by_role("button", name="Make it out of 5").click()
    expect(page.locator(".sum.good")).to_be_visible()
    save(page)
    expect(page.locator("#question")).to_contain_text("out of 5")


def test_a_draft_that_was_scaled_offers_its_own_total(open_tab):
    page = edit(open_tab, "scaled")
    page.get_by_label("Mark scheme (optional)").fill("salt (1); sand (1)")
    page.get_by_role("button", name="Make it out of 2").click()
    expect(page.get_by_label("Marks for criterion 1")).to_have_value("1")
    expect(page.get_by_label("This table is right")).not_to_be_checked()


def test_escape_keeps_a_pasted_scheme(open_tab):
    page = edit(open_tab, "escaped")
    page.get_by_label("Mark scheme (optional)").evaluate(
        "(box, text) => { box.focus(); box.dispatchEvent(new Event('paste'));"
        " document.execCommand('insertText', false, text); }",
        PASTED,
    )
    expect(page.get_by_label("Words of criterion 2")).to_be_in_viewport()
    for _ in range(3):
        page.keyboard.press("Escape")
    expect(page.locator(".sum")).to_be_visible()
    expect(page.get_by_label("Mark scheme (optional)")).to_have_value(PASTED)


def test_new_text_replaces_her_table_only_when_she_says(open_tab):
    page = edit(open_tab, "retyped")
    page.get_by_label("This table is right").check()
    page.get_by_label("Mark scheme (optional)").fill("kelp (2); sand (1)")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#editor-error")).to_contain_text("Read it again, or keep the table")
    page.get_by_role("button", name="Read it again").click()
    expect(page.get_by_label("Words of criterion 3")).to_have_value("kelp")
    expect(page.get_by_label("Words of criterion 2")).to_have_value("sand")
    expect(page.get_by_label("This table is right")).not_to_be_checked()


def test_a_students_words_never_become_a_criterions_text(open_tab):
    page = open_tab("grown", viewport=LAPTOP)
    open_answer(page, OWN_WORDS)
    page.get_by_role("button", name="Add from this answer").click()
    expect(page.get_by_label("The words that matter")).to_have_value("")
    page.get_by_label("The words that matter").fill(OWN_WORDS)
    page.get_by_label("They are").select_option("criterion")
    page.get_by_label("In your own words").fill("brine")
    page.get_by_role("button", name="Confirm and add").click()
    expect(page.locator(".criterion .text")).to_have_text(["salt and water", "sand", "brine"])
    expect(page.locator("#question")).to_contain_text("out of 3")
    page.get_by_role("button", name="Edit question").click()
    expect(page.get_by_label("Wordings of criterion 3").first).to_have_value(f"brine\n{OWN_WORDS}")
    expect(page.get_by_label("Mark scheme (optional)")).to_have_value("salt and water (2); sand (1)")


def test_a_group_is_marked_beside_the_corrected_table_and_not_the_pasted_text(open_tab):
    page = edit(open_tab, "grouped")
    page.get_by_label("Words of criterion 2").fill("seaweed")
    save(page)
    page.get_by_role("button", name="Look at them again").click()
    expect(page.locator("#batch")).to_be_visible()
    expect(page.locator("#reference p")).to_contain_text(["1 salt and water +2", "2 seaweed +1"])
    expect(page.locator("#reference")).not_to_contain_text("sand")


def test_adding_from_an_answer_leaves_a_guessed_maximum_a_guess(open_tab):
    page = edit(open_tab, "guessed")
    page.get_by_label("Mark scheme (optional)").fill("salt and water (2); sand (1)")
    save(page)
    page.get_by_role("button", name="Add from this answer").click()
    page.get_by_label("The words that matter").fill("briny")
    page.get_by_role("button", name="Confirm and add").click()
    expect(page.locator("#reference")).to_contain_text("briny")
    expect(page.get_by_text("What is this question out of?")).to_be_visible()


def test_an_agreed_judge_drafts_the_table_for_her_to_confirm(open_tab, server, judge_server):
    rows = [{"kind": "criterion", "text": "brine", "value": 3, "wordings": ["brine"]}]
    judge_server.reply = lambda request: {"rows": rows}
    settings = {"judge": judge_server.url, "judge_model": "here", "judge_agreed": judge_server.url}
    server.client.post("/api/settings", json=settings).raise_for_status()
    page = edit(open_tab, "judged")
    page.get_by_label("Mark scheme (optional)").fill("Anything salty will do")
    page.get_by_role("button", name="Ask the language model").click()
    expect(page.get_by_label("Words of criterion 1")).to_have_value("brine")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#editor-error")).to_contain_text("Tick “This table is right”")
    page.get_by_label("This table is right").check()
    save(page)
    expect(page.locator(".criterion .text")).to_have_text(["brine"])
