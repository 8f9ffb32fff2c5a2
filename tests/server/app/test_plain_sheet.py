"""A student who wrote on plain paper when the class had a question paper."""

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from markbook.paper import example

from .pages import LAPTOP, SMALL_MODEL

QUESTIONS = [("1", "Which gas do plants take in?"), ("2", "Why does a puddle dry up?")]


def draw(page, top, right, bottom):
    leaf = page.locator("#leaf-0").bounding_box()
    page.mouse.move(leaf["x"] + 0.05 * leaf["width"], leaf["y"] + top * leaf["height"])
    page.mouse.down()
    page.mouse.move(leaf["x"] + right * leaf["width"], leaf["y"] + bottom * leaf["height"])
    page.mouse.up()


def test_a_plain_sheet_is_divided_by_hand_or_by_its_numbers(browser, start, tmp_path):
    sheet, random = Image.new("L", (1131, 1600), 255), np.random.default_rng(0)
    example.write(sheet, "2. It evaporates", 0.08, 0.15, random)
    example.write(sheet, "1. carbon dioxide", 0.08, 0.3, random)
    sheet.save(scan := tmp_path / "late.png")
    (blank := tmp_path / "blank.pdf").write_bytes(example.blank_paper(QUESTIONS))
    (asked := tmp_path / "q.csv").write_text("\n".join(["question_id,question", *map(",".join, QUESTIONS)]))
    book = "--book", tmp_path / "class.markbook", "--model", SMALL_MODEL
    server = start(scan, "--paper", blank, "--questions", asked, *book)
    page = browser.new_page(viewport=LAPTOP)
    page.set_default_timeout(120_000)
    page.goto(server.url)
    page.get_by_role("link", name="Paper").first.click()
    page.locator("#queue-1").click()
    placing = page.locator("#leaves > .row select")
    expect(placing).to_be_in_viewport()

    draw(page, 0.26, 0.55, 0.33)
    expect(page.locator("#undo-region")).to_be_enabled()
    expect(page.locator(".region.stray")).to_have_count(1)  # The bare paper below does not wait.
    label, box = (page.locator(f".region.answering{part}").bounding_box() for part in (" > div", ""))
    assert label["y"] + label["height"] <= box["y"] + 3

    with page.expect_response("**/place*"):
        placing.select_option("plain")
    expect(page.locator(".region select")).to_have_count(2)
    assert [one.input_value() for one in page.locator(".region select").all()] == ["answer 2", "answer 1"]
    page.locator("#pages-done").click()
    expect(page.locator("#stacks")).to_contain_text("Nothing is waiting.")
    page.close()
