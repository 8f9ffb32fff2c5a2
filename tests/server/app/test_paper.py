"""A test on paper, in the browser: from a stack of scans to totals and sheets."""

import re
import time

import numpy as np
import pytest
from playwright.sync_api import expect

from markbook.paper import example

from .pages import LAPTOP, SMALL_MODEL, go_to, read
from .teams import TeamServer, invite, look

QUESTIONS = [("1", "Which gas do plants take in?"), ("2", "Why does a puddle dry up?")]
SCRIPTS = {"Amara Okafor": ("carbon dioxide", "The water evaporates"), "Ben Whitlock": ("oxygen", "")}
# A box drawn across the lower half of another, and the boundary between them then moved up.
DIVIDED = """async () => {
  const { withDrawn, withEdgeMoved } = await import("./static/paper/regions.js");
  const [whole, lower] = [0, 0.5].map((top, at) => ({ page: 0, box: [0, top, 1, 0.9], question_id: `${at + 1}` }));
  const moved = withEdgeMoved(withDrawn([whole], lower), 1, 1, 0.4);
  return moved.map(({ question_id, box }) => [question_id, box[1], box[3]]);
}"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, blank = tmp_path_factory.mktemp("paper"), example.blank_paper(QUESTIONS)
    random = np.random.default_rng(0)
    sheets = [example.compose(blank, name, answers, random)[0] for name, answers in SCRIPTS.items()]
    example.write(sheets[0], "and becomes vapour", 0.4, 0.05, random)
    (folder / "blank.pdf").write_bytes(blank)
    (folder / "stack.pdf").write_bytes(example.as_pdf(sheets))
    return folder


@pytest.fixture(scope="module")
def server(start, folder):
    return start("--book", folder / "class.markbook", "--model", SMALL_MODEL, "--trust", "none")


def give(page, text, key):
    if text not in page.locator("#answer").text_content():
        page.locator("#listing .listed").get_by_text(text).click()
    expect(page.locator("#answer")).to_contain_text(text)
    page.wait_for_function("() => document.querySelector('#answer img').naturalWidth > 100")
    read(page)
    with page.expect_response("**/api/mark?*"):
        page.locator(f"#give-{key}").click()


def test_from_a_stack_of_scans_to_totals_and_sheets(browser, server, folder):
    page, faults = browser.new_page(viewport=LAPTOP), []
    page.set_default_timeout(120_000)
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    page.add_init_script("if (window === top) sessionStorage.in_batches ??= false")
    page.goto(server.url)
    page.locator("#upload [name=files]").set_input_files(folder / "stack.pdf")
    page.locator("#scans [name=paper]").set_input_files(folder / "blank.pdf")
    page.get_by_label("Pages for each student", exact=True).fill("1")
    page.locator("#another-question").click()
    for at, (_, words) in enumerate(QUESTIONS):
        page.locator("[data-name=question]").nth(at).fill(words)
        page.locator("[data-name=max_score]").nth(at).fill("2")
    page.locator("#add-scans").click()
    expect(page.locator("#stacks")).to_contain_text("Scripts ready to mark: 2.")

    page.locator("#boxes-1").click()
    expect(page.locator(".region select")).to_have_count(3)
    first = page.locator(".region.answering").first
    before = first.bounding_box()
    first.get_by_label("Left edge").hover(position={"x": 6, "y": 60})
    page.mouse.down()
    page.mouse.move(before["x"] + 30, before["y"] + 60)
    page.mouse.up()
    expect(page.locator("#undo-region")).to_be_enabled()
    assert first.bounding_box()["width"] == pytest.approx(before["width"] - 30, abs=3)
    assert page.evaluate(DIVIDED) == [["1", 0, 0.4], ["2", 0.4, 0.9]]
    page.get_by_role("button", name="Use these boxes").click()
    expect(page.locator("#stacks")).to_contain_text("You have checked them.")

    page.locator("#mark-1").click()
    give(page, "carbon dioxide", 2)
    expect(page.locator("#answer")).to_contain_text("oxygen")
    page.get_by_role("button", name="Correct the text").click()
    page.get_by_label("What the student wrote").fill("oxygen gas")
    page.get_by_role("button", name="Save the text").click()
    expect(page.locator("#answer .as-read")).to_contain_text("oxygen gas")
    give(page, "oxygen gas", 0)
    go_to(page, "2")
    give(page, "evaporates", 1)

    page.get_by_role("link", name="Paper").click()
    page.locator("#queue-1").click()
    expect(page.locator("#picture-0")).to_have_attribute("src", re.compile("names=false"))
    page.locator(".region.stray select").select_option("answer 2")
    expect(page.locator(".region.stray")).to_have_count(0)
    page.locator("#pages-done").click()
    expect(page.locator("#stacks")).to_contain_text("Nothing is waiting.")

    page.locator("#owners-1").click()
    page.locator("#class-list").fill("Ben Whitlock\nAmara Okafor\nChen Mei")
    page.locator("#add-students").click()
    expect(page.locator("#owner-1")).to_have_value("Amara Okafor")
    page.get_by_role("button", name="Confirm 2 of 2").click()
    expect(page.locator("#stacks")).to_contain_text("You have confirmed them all.")

    page.locator("#mark-1").click()
    page.locator("#mark-again").click()
    expect(page.locator("#about")).to_contain_text("You gave 1 before its picture")
    expect(page.locator("#answer")).to_contain_text("vapour")
    expect(page.locator("#page-mark")).not_to_contain_text("Amara")
    read(page)
    with page.expect_response("**/api/mark?*"):
        page.locator("#give-2").click()

    page.get_by_role("link", name="Finish").click()
    with page.expect_download() as sheets:
        page.get_by_role("button", name="Make feedback sheets").click()
    page.goto(sheets.value.path().rename(folder / "sheets.html").as_uri())
    expect(page.locator("article h1")).to_have_text(list(SCRIPTS))
    expect(page.locator("article header .mark")).to_have_text([re.compile("4 .* 4"), re.compile("0 .* 4")])
    assert page.evaluate("[...document.images].map((one) => one.naturalWidth > 100)") == [True] * 4
    assert not faults
    page.close()


def test_a_marker_gets_an_answers_picture_and_nothing_else_of_the_script(folder):
    (questions := folder / "questions.csv").write_text(
        "question_id,question\n1,Which gas do plants take in?\n"
    )
    scans = folder / "stack.pdf", "--pages", 1, "--paper", folder / "blank.pdf", "--questions", questions
    team = TeamServer(*scans, "--book", folder / "team.markbook")
    try:
        lead = team.client(team.url)
        while (stack := lead.get("api/paper/stacks").json()["stacks"][0])["is_reading"]:
            time.sleep(0.2)
        assert stack["scripts"] == 2
        marker = team.client(invite(lead, "Ruth"))
        card = look(marker, question=1).json()["card"]
        assert card["scan"]["is_found"]
        assert marker.get(f"api/paper/answers/{card['id']}").content[8:12] == b"WEBP"
        for path in ("scripts/1", "scripts/1/name", "scripts/1/pages/1", "stacks/1/owners"):
            assert (
                marker.get(f"api/paper/{path}").status_code
                == 403
                != lead.get(f"api/paper/{path}").status_code
            )
    finally:
        team.kill()
