"""Merging and separating students in Chromium."""

from playwright.sync_api import expect

from ...book.downloads import UMA, VIC, moodle, sitting
from .test_book_pages import click, open_book, total

__all__ = ["open_book"]


def test_students_are_merged_and_separated_and_each_is_undone(open_book, tmp_path):
    resit = sitting(
        "Uma <i>Oake</i>", start="9 May 2026 9:00 AM", address="u@example.org", marks=("3.00", "4.00")
    )
    marked = [one._replace(marks=("1.00", "1.00")) for one in (UMA, VIC)]
    page = open_book(*moodle(tmp_path, [*marked, resit]), section="results")

    def merge():
        page.locator("#student").select_option(resit.email)
        page.get_by_text("Merge or separate").click()
        page.get_by_label("This is the same person as").select_option(UMA.email)
        click(page, "Merge")
        expect(page.locator("#record .total")).to_have_text("Total: 7 / 7 (the best attempt)")
        expect(page.locator("#record h2")).to_contain_text("Uma Oak")

    merge()
    click(page, "Undo")
    expect(total(page, "Uma Oak")).to_have_text("2 / 7")
    merge()
    page.get_by_text("Merge or separate").click()
    page.locator(".sitting", has_text="<i>Oake</i>").get_by_role("button").click()
    expect(total(page, "Oake")).to_have_text("7 / 7")
    click(page, "Undo")
    expect(page.locator("#record .matrix tbody tr")).to_have_count(2)
