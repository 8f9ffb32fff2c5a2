"""From pasting a mark scheme to the students' sheets, in Chromium, with the real grader."""

import pytest
from playwright.sync_api import expect

from .pages import caught_up, go_to, open_answer, press, read, write_class

SCHEME = "Lit splint (1); squeaky pop (1). Do not accept glowing splint."
BOTH, POP, NOISE = "A lit splint gives a squeaky pop", "You hear a squeaky pop", "It makes a loud bang"
GLOWING = ["Use a glowing splint", "A glowing splint relights", "Hold a glowing splint in it"]
TEST = {"question": "Describe the test for hydrogen.", "type": "open", "max_score": 2}


@pytest.fixture(scope="module")
def server(start, tmp_path_factory):
    path = tmp_path_factory.mktemp("schemes") / "class.csv"
    return start(write_class(path, {"gas": (TEST, [BOTH, POP, NOISE, *GLOWING])}), "--trust", "none")


def ticked(page):
    return page.locator(".criterion[aria-checked=true] .text")


def test_a_scheme_is_pasted_ticked_grown_revalued_and_handed_back(open_tab):
    page = open_tab("gas")
    page.get_by_role("button", name="Add a reference or a mark scheme").click()
    page.get_by_label("Mark scheme (optional)").fill(SCHEME)
    lines = page.locator("#editor .kind select")
    expect(lines).to_have_count(3)
    assert lines.evaluate_all("all => all.map(one => one.value)") == ["criterion", "criterion", "reject"]
    lines.last.select_option("ignore")
    page.get_by_label("Comment for missing criterion 1").fill("Say what you hold to the tube.")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator(".criterion")).to_have_count(2)
    caught_up(page)

    open_answer(page, BOTH)
    expect(ticked(page)).to_have_text(["Lit splint", "squeaky pop"])
    expect(page.locator("#answer mark[data-label*='2']")).to_contain_text("squeaky pop")
    press(page, "Enter")
    open_answer(page, NOISE)
    page.get_by_role("button", name="Add from this answer").click()
    page.get_by_label("The words that matter").fill("loud bang")
    page.get_by_label("They are").select_option("allow 2")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator("#reference")).to_contain_text("loud bang")
    caught_up(page)
    expect(ticked(page)).to_have_text(["squeaky pop"])
    read(page)
    page.keyboard.press("q")
    expect(page.locator("#accept")).to_contain_text("Give 2")
    page.keyboard.press("q")
    expect(page.locator("#accept")).to_contain_text("Give 1")
    press(page, "Enter")
    for text, key in [(POP, "Enter"), *((text, "0") for text in GLOWING)]:
        open_answer(page, text)
        press(page, key)

    page.get_by_role("button", name="Edit question").click()
    page.get_by_label("Marks for criterion 2").fill("2")
    page.get_by_role("button", name="Make it out of 3").click()
    expect(page.locator("#maximum")).to_have_value("3")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#moved .tag")).to_have_text(["2 → 3 / 3", "1 → 2 / 3", "1 → 2 / 3"])
    page.get_by_role("button", name="Undo the edit").click()
    expect(page.locator("#question")).to_contain_text("out of 2")
    expect(page.locator("#moved")).to_be_hidden()

    go_to(page, "gas")
    page.get_by_role("button", name="How the class did").click()
    expect(page.locator(".met")).to_have_text(["Lit splint1 (17%)", "squeaky pop3 (50%)"])
    expect(page.locator("#listing")).to_contain_text("glowing splint · 3 students")

    page.get_by_role("link", name="Finish").first.click()
    with page.expect_download(timeout=120_000) as download:
        page.get_by_role("button", name="Make feedback sheets").click()
    sheets = download.value.path().read_text(encoding="utf-8")
    assert all(sheets.count(answer) == 1 for answer in (BOTH, POP, NOISE, *GLOWING))
    assert sheets.count("Say what you hold to the tube.") == 5  # All but the one who named the splint.
