"""Pictures of answers and pages, with the student's name covered. Hold the book's lock."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from markbook.book.scans import OpenScript, open_script, picture_of_page, script_of
from markbook.book.schema import Answer
from markbook.book.store import Book
from markbook.paper.answers import picture_of
from markbook.paper.pictures import decoded, encoded
from markbook.paper.values import Region

_COVER = 200  # A grey that cannot be taken for bare paper.


def answer_picture(book: Book, answer: Answer) -> bytes:
    """Empty if it was typed, or has not been found."""
    if (found := script_of(book, answer)) is None:
        return b""
    opened = open_script(book, found[0].id)
    own = [one for one in opened.regions if one.kind == "answer" and one.question_id == found[1]]
    pages = list(opened.pages)
    for at in {region.page for region in own}:
        near = [one for one in _names(opened, at) if any(one.box.meets(r.box) for r in own if r.page == at)]
        pages[at] = replace(pages[at], picture=_covered(picture_of_page(book, opened.leaves[at].id), near))
    return picture_of(pages, own)


def pictures_by_scan(book: Book) -> Callable[[str], bytes]:
    """For the rows of an export. A cell that two answers share is neither's."""
    answers: dict[str, Answer | None] = {}
    for answer in book.answers.values():
        if scan := answer.cells.get("scan"):
            answers[scan] = None if scan in answers else answer
    return lambda scan: answer_picture(book, answer) if (answer := answers.get(scan)) else b""


def page_picture(book: Book, script: int, leaf: int, *, shows_name: bool) -> bytes:
    opened = open_script(book, script)
    for at in (at for at, one in enumerate(opened.leaves) if one.id == leaf):
        return _covered(picture_of_page(book, leaf), [] if shows_name else _names(opened, at))
    return b""


def name_picture(book: Book, script: int) -> bytes:
    opened = open_script(book, script)
    own, pages = [one for one in opened.regions if one.kind == "name"][:1], list(opened.pages)
    for at in (region.page for region in own):
        pages[at] = replace(pages[at], picture=picture_of_page(book, opened.leaves[at].id))
    return picture_of(pages, own)


def _names(opened: OpenScript, at: int) -> list[Region]:
    """A double has no regions of its own, so it is covered wherever another page is."""
    is_double = opened.pages[at].problem == "scanned_twice"
    return [one for one in opened.regions if one.kind == "name" and (is_double or one.page == at)]


def _covered(picture: bytes, regions: list[Region]) -> bytes:
    if not (picture and regions):
        return picture
    grey = decoded(picture).copy()
    for region in regions:
        left, top, right, bottom = (np.clip(region.box, 0, 1) * np.tile(grey.shape[::-1], 2)).astype(int)
        grey[top : bottom + 1, left : right + 1] = _COVER
    return encoded(grey)
