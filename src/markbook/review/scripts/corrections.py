"""The teacher's corrections: a paper's boxes, a script's regions and pages, and what an answer says."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from markbook.book import scans
from markbook.book.imports import LONGEST_CELL
from markbook.book.marks import as_seen
from markbook.book.scans import OpenScript, Stack
from markbook.book.schema import Conflict, all_answers
from markbook.book.store import Book
from markbook.errors import InputError
from markbook.notices import Notice
from markbook.paper.reading import place_page
from markbook.paper.regions import is_bare
from markbook.paper.values import Region
from markbook.review.scripts.answers import Rereading, with_cells
from markbook.review.scripts.reader import add_scripts, paper_of

_NO_SUCH_PAGE = Notice("no_such_page", "There is no such page.")


def set_boxes(book: Book, number: int, boxes: Sequence[Region]) -> None:
    """Every script is cut by them, except on the pages where she has moved a region herself."""
    paper = paper_of(book, number)
    with book.changing(scans.KIND, reshapes=True) as action:
        stack = scans.stack_numbered(book, number)
        _check(boxes, stack, len(paper.pages) if paper else 0)
        stack.boxes, stack.are_boxes_checked = list(boxes), True
        scans.save(action.database, stack)
        action.record("boxes", None, len(boxes))
        rereading = Rereading(book, action, stack)
        for script in scans.scripts_of(book, number):
            opened = scans.open_script(book, script.id)
            rereading.find_regions(opened, opened.leaves, opened.pages)


def set_regions(book: Book, number: int, version: int, regions: Sequence[Region]) -> None:
    """All of a script's regions, as she now has them. What is left of a stray waits only if it holds writing."""
    with book.changing(scans.KIND, reshapes=True) as action:
        opened = scans.open_script(book, number, version)
        stack = scans.stack_numbered(book, opened.script.stack)
        _check(regions, stack, len(opened.pages))
        leaves = []
        for at, leaf in enumerate(opened.leaves):
            own = [replace(one, page=0) for one in regions if one.page == at]
            own = [one for one in own if not (one.kind == "stray" and is_bare(opened.pages[at], one.box))]
            leaves.append(leaf if own == leaf.regions else replace(leaf, regions=own, is_edited=True))
        Rereading(book, action, stack).apply(opened, leaves, opened.pages)


def correct_text(book: Book, number: int, version: int, text: str) -> None:
    """With no text, she has seen that the answer is missing. A mark stays, as it was given to the picture."""
    if len(text) > LONGEST_CELL:
        template = "An answer has at most {most:,} characters."
        raise InputError(Notice("long_answer", template, most=LONGEST_CELL))
    with book.changing(scans.KIND, reshapes=True) as action:
        as_seen(book, {number: version})
        answer = all_answers(book.database, as_filed=True)[number]
        if (found := scans.script_of(book, answer)) is None:
            raise InputError(Notice("not_scanned", "Only the text of a scanned answer can be corrected."))
        script, question_id = found
        action.set(answer, cells=with_cells(answer.cells, {"answer": text.strip(), "scan_doubt": ""}))
        script.corrected = sorted({*script.corrected, question_id})
        scans.save(action.database, script)


def place(book: Book, number: int, version: int, at: int, paper_page: int | None) -> None:
    """She has said which page of the paper it is, or none. Call it without the book's lock: the page is read again."""
    with book.lock:
        opened = scans.open_script(book, number, version)
        picture = scans.picture_of_page(book, opened.leaves[at].id) if at < len(opened.leaves) else b""
    paper = paper_of(book, opened.script.stack)
    if not (picture and paper and (paper_page or 0) < len(paper.pages)):
        raise InputError(_NO_SUCH_PAGE)
    page = place_page(replace(opened.pages[at], picture=picture), paper, paper_page)
    with book.changing(scans.KIND, reshapes=True) as action:
        opened = scans.open_script(book, number, version)
        leaves, pages = list(opened.leaves), list(opened.pages)
        leaves[at], pages[at] = replace(leaves[at], is_edited=False), page
        scans.save(action.database, leaves[at], reading=page.to_json(), picture=page.picture)
        stack = scans.stack_numbered(book, opened.script.stack)
        Rereading(book, action, stack).find_regions(opened, leaves, pages)


def pass_page(book: Book, number: int, version: int, *, is_back: bool, shifts_rest: bool) -> None:
    """Give the script's first page to the one before, or its last to the one after.

    One page too many or too few puts a whole stack out of step. With `shifts_rest`, each later script does the same.
    """
    with book.changing(scans.KIND, reshapes=True) as action:
        stack = scans.stack_numbered(book, scans.open_script(book, number, version).script.stack)
        if stack.files:
            raise Conflict(Notice("still_reading", "Pages can be moved once all of them have been read."))
        order = [script.id for script in scans.scripts_of(book, stack.id)]
        if not is_back and order[-1] == number:
            add_scripts(book, action, stack, [(None, [])])
            order = [script.id for script in scans.scripts_of(book, stack.id)]
        if (start := order.index(number) - is_back) < 0:
            raise InputError(_NO_SUCH_PAGE)
        rereading = Rereading(book, action, stack)
        for pair in pairwise(order[start : None if shifts_rest else start + 2]):
            earlier, later = (scans.open_script(book, script) for script in pair)
            leaves, pages = earlier.leaves + later.leaves, earlier.pages + later.pages
            cut = max(0, len(earlier.leaves) + (1 if is_back else -1))
            for opened, part in ((earlier, slice(cut)), (later, slice(cut, None))):
                own = [replace(leaf, script=opened.script.id) for leaf in leaves[part]]
                rereading.find_regions(opened, own, pages[part])
        for script in order[start:]:
            _drop_if_bare(book, scans.open_script(book, script))


def _drop_if_bare(book: Book, opened: OpenScript) -> None:
    """A script with no pages left, unless she has put work into it."""
    answers = [book.answers[one] for one in opened.script.answers.values() if one in book.answers]
    if not (opened.leaves or opened.script.corrected or any(one.marks or one.comment for one in answers)):
        for answer in opened.script.answers.values():
            book.database.execute("DELETE FROM answers WHERE id = ?", (answer,))


def _check(regions: Sequence[Region], stack: Stack, pages: int) -> None:
    for region in regions:
        left, top, right, bottom = region.box
        is_on_page = 0 <= region.page < pages and left <= right and top <= bottom
        if not is_on_page or (region.kind == "answer") != (region.question_id in stack.questions):
            template = "A box must be on a page, and for one of the test's questions. Nothing was changed."
            raise InputError(Notice("bad_region", template))
