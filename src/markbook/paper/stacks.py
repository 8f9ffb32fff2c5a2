"""Dividing a stack of pages into scripts."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

import cv2
import numpy as np
from rapidfuzz import fuzz

from markbook.paper.pictures import block, decoded, ink_of
from markbook.paper.rows import rows_of, squashed
from markbook.paper.values import Line, Page

_LOOK_BACK = 40


def scripts_in(pages: Iterable[Page], size: int | None) -> Iterator[list[Page]]:
    """Every page in order, `size` to a script, or all in one. A page that was scanned twice is not counted.

    On a question paper, a page that the script already has begins the next, so a missing page shifts no other script.
    """
    script: list[Page] = []
    coming, was_in_order = iter(pages), None
    while page := next(coming, None):
        if any(_is_same_sheet(page, earlier) for earlier in script[-2 if size else -_LOOK_BACK :]):
            page = replace(page, problem="scanned_twice")
        elif size:
            placed = _placed(script)
            is_new, is_in_order = _begins_another(page, script, size), placed == sorted(placed)
            # Its first page may be missing, or out of order. A whole paper from here on shows which.
            if (
                not is_new
                and page.paper_page == 0
                and is_in_order
                and (len(placed) > 1 if was_in_order is None else was_in_order)
            ):
                ahead = list(islice(coming, max(placed, default=0)))
                is_new, coming = (
                    bool(placed) and _placed(ahead) == [*range(1, max(placed) + 1)],
                    chain(ahead, coming),
                )
            if is_new:
                yield script
                script, was_in_order = [], is_in_order
        script.append(page)
    if script:
        yield script


def _placed(pages: list[Page]) -> list[int]:
    return [
        page.paper_page for page in pages if page.paper_page is not None and page.problem != "scanned_twice"
    ]


def _begins_another(page: Page, script: list[Page], size: int) -> bool:
    counted = [earlier for earlier in script if earlier.problem != "scanned_twice"]
    placed = _placed(script)
    if page.paper_page is None:
        # An extra sheet or an empty back after a whole paper is more likely this student's than the next's.
        return len(counted) >= size and not (placed and (page.empty or page.problem == "not_the_paper"))
    extra = sum(
        earlier.paper_page is None and (earlier.empty or earlier.problem == "not_the_paper")
        for earlier in counted
    )
    return page.paper_page in placed or len(counted) - extra >= size


def _is_same_sheet(page: Page, earlier: Page) -> bool:
    """Two students may write the same words, but not with the same strokes."""
    if (
        page.paper_page != earlier.paper_page
        or earlier.problem == "scanned_twice"
        or not (page.picture and earlier.picture)
    ):
        return False
    if page.paper_page is not None and not (page.lines or earlier.lines):
        return len(page.ink) == len(earlier.ink) and np.allclose(page.ink, earlier.ink, atol=0.004)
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
