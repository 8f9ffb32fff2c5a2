"""Ways to work the marking screen, for the browser tests."""

import csv
import re
from contextlib import closing
from pathlib import Path

from playwright.sync_api import expect

from markbook.book.store import Book

SMALL_MODEL = Path(__file__).parents[2] / "grading" / "trained" / "format_1" / "lsa"  # It needs no encoder.
LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 375, "height": 667}

expect.set_options(timeout=120_000)

_READ = """async () => {
  const { state } = await import("./static/state.js");
  while (state.entry.saving || performance.now() < Math.max(state.entry.readyAt, state.entry.acceptAt))
    await new Promise((done) => setTimeout(done, 20));
}"""


def write_class(path, questions):
    """`questions` is {id: (its columns, its answers)}. An answer is a text, or a text and a score."""
    rows = [
        {
            "question_id": name,
            "student_id": f"s{at}",
            **columns,
            **dict(zip(("answer", "score"), cells, strict=False)),
        }
        for name, (columns, answers) in questions.items()
        for at, cells in enumerate([answer] if isinstance(answer, str) else answer for answer in answers)
    ]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list({name: None for row in rows for name in row}))
        writer.writeheader()
        writer.writerows(rows)
    return path


def read(page):
    """Take as long over the card as the page asks of a teacher."""
    page.evaluate(_READ)


def press(page, key):
    """Mark the open answer, and give its text."""
    read(page)
    text = page.locator("#answer").text_content()
    with page.expect_response("**/api/mark?*"):
        page.keyboard.press(key)
    expect(page.locator("#answer").get_by_text(text, exact=True)).to_have_count(0)
    expect(page.locator("#saved")).to_contain_text("Saved")
    return text


def open_answer(page, text, listing=None):
    if listing:
        page.locator(f"#list-{listing}").click()
    if listing or page.locator("#answer").text_content() != text:
        page.locator("#listing .listed").get_by_text(text, exact=True).click()
    expect(page.locator("#answer")).to_have_text(text)
    read(page)


def go_to(page, question):
    with page.expect_response(lambda reply: "/api/screen" in reply.url and "answer=" not in reply.url):
        page.locator("#questions button").filter(has=page.get_by_text(question, exact=True)).click()
    expect(page.locator("#question .caption")).to_contain_text(question)
    expect(page.locator("#work")).to_be_focused()


def stored(server, question, field="score"):
    """From the file at `server.book`, in the order of the students."""
    with closing(Book(server.book, read_only=True)) as book:
        asked = book.layout.questions
        return [getattr(one, field) for one in book.answers.values() if asked[one.question].id == question]


def given(server, question):
    return sorted(score for score in stored(server, question) if score is not None)


def edit(page, fields):
    page.get_by_role("button", name="Edit question").click()
    for label, value in fields.items():
        page.get_by_label(label, exact=True).fill(value)
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#editor")).to_be_hidden()


def stop_the_clock(page):
    """So that how fast the keys come does not depend on how busy this machine is."""
    page.clock.install()
    page.reload()
    expect(page.locator("#accept")).to_be_visible()
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 60"))


def caught_up(page):
    expect(page.locator("#meter")).to_contain_text(re.compile("Up to date|Every answer has a mark"))
