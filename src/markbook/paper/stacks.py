"""Dividing a stack of pages into scripts."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import cv2
import numpy as np
from rapidfuzz import fuzz

from markbook.paper.pictures import block, decoded, ink_of
from markbook.paper.rows import rows_of, squashed
from markbook.paper.values import Line, Page


def scripts_in(pages: Iterable[Page], size: int | None) -> Iterator[list[Page]]:
    """Every page in order, `size` to a script, or all in one. A page that was scanned twice is not counted.

    On a question paper, a page that the script already has begins the next, so a missing page shifts no other script.
    """
    script: list[Page] = []
    for page in pages:
        if any(_is_same_sheet(page, earlier) for earlier in (script[-2:] if size else script)):
            page = replace(page, problem="scanned_twice")
        elif size and _begins_another(page, script, size):
            yield script
            script = []
        script.append(page)
    if script:
        yield script


def _begins_another(page: Page, script: list[Page], size: int) -> bool:
    counted = [earlier for earlier in script if earlier.problem != "scanned_twice"]
    placed = [earlier.paper_page for earlier in counted if earlier.paper_page is not None]
    if page.paper_page is None:
        # An extra sheet or an empty back after a whole paper is more likely this student's than the next's.
        return len(counted) >= size and not (placed and (page.empty or page.problem == "not_the_paper"))
    lacks_first = len(placed) == size - 1 > 1 and page.paper_page == 0 and placed == sorted(placed)
    extra = sum(
        earlier.paper_page is None and (earlier.empty or earlier.problem == "not_the_paper")
        for earlier in counted
    )
    return page.paper_page in placed or lacks_first or len(counted) - extra >= size


def _is_same_sheet(page: Page, earlier: Page) -> bool:
    """Two students may write the same words, but not with the same strokes."""
    if (
        page.paper_page != earlier.paper_page
        or earlier.problem == "scanned_twice"
        or not (page.picture and earlier.picture)
    ):
        return False
    if page.paper_page is not None and not (page.lines or earlier.lines):
        return len(page.ink) == len(earlier.ink)
    texts = [squashed("".join(row.text for row in rows_of(one.lines))) for one in (page, earlier)]
    if not all(texts) or fuzz.ratio(*texts) < 80:
        return False
    one, other = (ink_of(decoded(each.picture)) for each in (page, earlier))
    pairs = [(line, max(earlier.lines, key=lambda near: _nearness(line, near))) for line in page.lines]
    matches = []
    for line, twin in pairs:
        left, top, right, bottom = (np.array(line.box) * np.tile(one.shape[::-1], 2)).astype(int)
        strokes = one[top:bottom, left:right]
        if min(strokes.shape) < 4:
            continue
        centre = ((twin.box.left + twin.box.right) / 2 * other.shape[1], twin.box.middle * len(other))
        near = cv2.getRectSubPix(other, (strokes.shape[1] + 40, len(strokes) + 24), centre)
        shared = cv2.matchTemplate(cv2.dilate(near, block(5, 5)), strokes, cv2.TM_CCORR).max()
        matches.append(shared / max(strokes.sum(), 1) > 0.85)
    return bool(matches) and (all(matches) or (len(matches) > 8 and np.mean(matches) > 0.8))


def _nearness(line: Line, other: Line) -> float:
    return fuzz.ratio(line.text, other.text) - 300 * abs(line.box.middle - other.box.middle)
