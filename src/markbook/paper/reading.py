"""From a scan to a page: the one slow step."""

from dataclasses import replace

import cv2
import numpy as np

from markbook.errors import InputError
from markbook.paper import alignment, handwriting, pictures
from markbook.paper.question_paper import QuestionPaper
from markbook.paper.scans import Scan, open_scan
from markbook.paper.values import Page

_SHORTEST_SIDE = 64


def read_page(scan: Scan, paper: QuestionPaper | None = None) -> Page:
    """A bad page comes back with its `problem`, so that it stops no other."""
    try:
        grey = open_scan(scan)
    except InputError as error:
        too_large = getattr(error.message, "code", "") == "too_many_pixels"
        return Page(b"", 0, 0, problem="too_large" if too_large else "damaged")
    try:
        return read_picture(grey, paper)
    except (cv2.error, np.linalg.LinAlgError):  # Its strokes make no shape that can be cut out or fitted.
        return replace(_page(grey), problem="damaged")


def read_picture(grey: np.ndarray, paper: QuestionPaper | None = None) -> Page:
    # A sheet that came out black would be whitened to nothing, and taken for an empty one.
    if min(grey.shape) < _SHORTEST_SIDE or np.percentile(grey[::4, ::4], 95) < 50:
        return replace(_page(grey), problem="damaged")
    grey = pictures.whitened(pictures.sheet_in(grey))
    if not pictures.blots(pictures.ink_of(grey)):
        return _page(grey)
    if paper is None:
        return _plain(grey)
    fits = alignment.candidates(grey, paper.blanks)
    if len(fits) == 1:
        return _placed(fits[0].grey, paper, fits[0].page)
    if fits:
        return replace(_page(fits[0].grey), problem="pages_alike")
    page = _plain(grey)
    return page if page.empty else replace(page, problem="not_the_paper")


def place_page(page: Page, paper: QuestionPaper, paper_page: int | None) -> Page:
    """Read a page again, now that the teacher has said which page of the paper it is, or that it is plain paper."""
    grey = pictures.decoded(page.picture)
    if paper_page is None:
        return _plain(grey)
    return _placed(alignment.laid_over(grey, paper.blanks[paper_page]), paper, paper_page)


def _page(grey: np.ndarray) -> Page:
    return Page(pictures.encoded(grey), grey.shape[1], grey.shape[0])


def _plain(grey: np.ndarray) -> Page:
    grey, corners = handwriting.upright(grey)
    lines, ink = handwriting.read_lines(grey, corners, ruled=True)
    return replace(_page(grey), lines=lines, ink=ink)


def _placed(grey: np.ndarray, paper: QuestionPaper, paper_page: int) -> Page:
    blank = paper.blanks[paper_page]
    traces = tuple(pictures.box_of(edges, grey.shape) for edges in alignment.traces_on(grey, blank))
    page = replace(_page(grey), paper_page=paper_page, traces=traces)
    written = alignment.without_print(grey, blank)
    if not pictures.blots(pictures.ink_of(written)):
        return page
    lines, ink = handwriting.read_lines(written, handwriting.find_lines(written), ruled=False)
    return replace(page, lines=lines, ink=ink)
