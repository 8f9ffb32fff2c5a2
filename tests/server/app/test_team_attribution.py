"""In a team, each page says truly whose a mark is, and a standard that is out of date is not taught."""

import time

import pytest
from playwright.sync_api import expect

from .pages import LAPTOP, go_to
from .teams import TeamServer, invite, look, mark_next, write_test


@pytest.fixture
def server(tmp_path):
    server = TeamServer(write_test(tmp_path / "test.csv"))
    yield server
    server.kill()


def learnt(client):
    """The first question's card, once the model has learnt from the marks."""
    for _ in range(600):
        screen = look(client, question=1).json()
        if screen["meter"]["is_up_to_date"] and screen["card"]["suggestion"]:
            return screen["card"]
        time.sleep(0.1)
    raise AssertionError("The model never caught up.")


def test_marks_are_credited_to_whoever_gave_them(server, browser):
    lead = server.client(server.url)
    lead.post("api/team/settings", json={"double": 0, "standards": 3, "by": None}).raise_for_status()
    ann, bob = (server.client(invite(lead, name)) for name in ("Ann", "Bob"))
    card, _ = mark_next(ann, 3)
    ann.post("api/flag", json={"seen": card["seen"], "note": "Copied?"}).raise_for_status()
    reason = learnt(lead)["reason"]
    assert "The nearest answer that Ann marked got 3." in reason and "you" not in reason.lower()
    reason = learnt(bob)["reason"]
    assert reason and "nearest" not in reason

    mark_next(lead, 4)
    assert look(ann, question=1).json()["card"]["why"].startswith("Practice")
    with browser.new_page(viewport=LAPTOP) as page:
        page.add_init_script("if (window === top) sessionStorage.in_batches ??= false")
        page.goto(server.url)
        go_to(page, "ice")
        expect(page.locator("#list-teacher")).to_have_text("Marked by hand 2")
        page.get_by_role("button", name="Edit question").click()
        expect(page.get_by_label("scale everyone's marks")).to_be_checked()
        page.get_by_label("Reference 1").fill("Its lattice is open")
        page.get_by_role("button", name="Save", exact=True).click()
        expect(page.locator("#reopened")).to_contain_text("Ann gave 3")
        expect(page.locator("#reopened")).to_contain_text("You gave 4")

        # Her 4 was for the old reference, and is practised on only once she has kept it.
        assert look(ann, question=1).json()["card"]["why"] == "To mark"
        page.get_by_role("button", name="Keep everyone's marks").click()
        expect(page.locator("#reopened")).to_be_hidden()
        assert look(ann, question=1).json()["card"]["why"].startswith("Practice")

        page.get_by_role("link", name="Finish").click()
        expect(page.locator("#finish-state")).to_contain_text("1 marked by you, 1 by your markers")
        expect(page.locator("#finish-state")).to_contain_text("flagged 1 answer for you")
