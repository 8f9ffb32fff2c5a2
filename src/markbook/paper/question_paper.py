"""The teacher's blank paper: its pages, what they print, and a first guess at the boxes for answers and the name."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pypdfium2 as pdfium
from rapidfuzz import fuzz
from scipy.optimize import linear_sum_assignment

from markbook.errors import InputError
from markbook.notices import Notice
from markbook.paper import handwriting
from markbook.paper.alignment import Blank
from markbook.paper.pictures import box_of, encoded, whitened
from markbook.paper.rows import NAME_LABEL, TextRow, around, keys_of, label_in, rows_of, squashed
from markbook.paper.scans import open_pdf, render
from markbook.paper.values import Box, Line, Page, Region
from markbook.tables.questions import Question

PAPER_PAGES = 60
_EDGE = 0.015
_FOOTER = 0.92


@dataclass(frozen=True)
class QuestionPaper:
    pages: tuple[Page, ...]  # Their lines are the print.

    @cached_property
    def blanks(self) -> list[Blank]:
        return [Blank(page.picture) for page in self.pages]


def open_paper(pdf: bytes, name: str = "") -> QuestionPaper:
    if b"%PDF-" not in pdf[:1024]:
        raise InputError(Notice("paper_not_pdf", "The question paper must be one PDF."), file=name)
    pages = []
    with open_pdf(pdf, name) as document:
        if len(document) > PAPER_PAGES:
            template = "A question paper may have at most {pages} pages. Give one blank copy."
            raise InputError(Notice("paper_too_long", template, pages=PAPER_PAGES))
        for index, page in enumerate(document):
            bitmap = render(page)
            grey = np.array(bitmap.to_numpy())
            lines = _printed(page, bitmap)
            if not lines:  # The blank is itself a scan.
                grey = whitened(grey)
                lines = handwriting.read_lines(grey, handwriting.find_lines(grey), ruled=True)[0]
            pages.append(Page(encoded(grey), bitmap.width, bitmap.height, lines, paper_page=index))
    return QuestionPaper(tuple(pages))


def propose_boxes(paper: QuestionPaper, questions: list[Question]) -> list[Region]:
    """Each answer's box runs from its question to the next, so it holds gaps within the question's own words too."""
    rows = [(index, row) for index, page in enumerate(paper.pages) for row in _rows_by_column(page)]
    starts = _starts([row for _, row in rows], questions)
    names = {
        place
        for place, (_, row) in enumerate(rows)
        if place not in starts
        and len(row.text) < 70
        and any(NAME_LABEL.search(line.text) for line in row.lines)
    }
    boxes = []
    for place in sorted(names | starts.keys()):
        page, row = rows[place]
        heads = [rows[other][1] for other in starts if rows[other][0] == page]
        if place in names:
            boxes.append(Region(page, _name_box(row, [other for at, other in rows if at == page]), "name"))
            continue
        left = max(
            (head.box.left - _EDGE for head in heads if 0.45 < head.box.left < row.box.left + 0.1),
            default=_EDGE,
        )
        right = min(
            (head.box.left - _EDGE for head in heads if head.box.left > row.box.left + 0.3), default=1 - _EDGE
        )
        ends = [
            other.box.top - 0.4 * other.box.height
            for later, (at, other) in enumerate(rows)
            if at == page
            and other.box.top > row.box.middle
            and other.box.left < right
            and other.box.right > left
            if later in starts or later in names or other.box.top > _FOOTER or _is_next_question(other, row)
        ]
        box = Box(left, max(0, row.box.top - 0.4 * row.box.height), right, min(ends, default=1 - _EDGE))
        boxes.append(Region(page, box, "answer", questions[starts[place]].id))
    return boxes


def _printed(page: pdfium.PdfPage, bitmap: pdfium.PdfBitmap) -> tuple[Line, ...]:
    text, to_pixels = page.get_textpage(), bitmap.get_posconv(page).to_bitmap
    runs: list[tuple[str, list[Box]]] = [("", [])]
    for index in range(min(text.count_chars(), 20_000)):
        character = chr(pdfium.raw.FPDFText_GetUnicode(text, index))
        if character.isspace() or character in "_…" or not character.isprintable():
            runs[-1] = (runs[-1][0] + " ", runs[-1][1])
            continue
        left, bottom, right, top = text.get_charbox(index, loose=True)
        corners = np.array([to_pixels(left, top), to_pixels(right, bottom)])
        box = box_of(np.concatenate([corners.min(0), corners.max(0)]), (bitmap.height, bitmap.width))
        last = runs[-1][1][-1] if runs[-1][1] else box
        if (
            abs(box.middle - last.middle) > 0.6 * max(box.height, last.height)
            or abs(box.left - last.right) > 0.05
        ):
            runs.append(("", []))
        runs[-1][1].append(box)
        runs[-1] = (runs[-1][0] + character, runs[-1][1])
    lines = [
        Line(" ".join(re.sub(r"\.{4,}", " ", words).split()), around(boxes)) for words, boxes in runs if boxes
    ]
    return tuple(line for line in lines if line.text)


def _rows_by_column(page: Page) -> list[TextRow]:
    """Two questions side by side are two rows."""
    right = [TextRow((line,)) for line in page.lines if 0.45 < line.box.left < 0.6]
    if sum(bool(row.label and row.label.marked and row.label.key[0].isdigit()) for row in right) < 1:
        return rows_of(page.lines)
    return [
        row
        for side in (False, True)
        for row in rows_of(line for line in page.lines if (line.box.left > 0.45) == side)
    ]


def _starts(rows: list[TextRow], questions: list[Question]) -> dict[int, int]:
    """The row at which each question begins, by its number and its words."""
    keys = keys_of(questions)
    scores = np.zeros((len(rows), len(questions)))
    number = ""
    for place, row in enumerate(rows):
        label = label_in(row.text, keys)
        label = label if label and (label.marked or label.length < len(row.text)) else None
        key = label.key if label else ""
        if label and key[0].isdigit():
            number = re.sub(r"[a-z]+$", "", key)
        elif label:
            key = number + key
        words = squashed(
            row.text[label.length if label else 0 :] + "".join(r.text for r in rows[place + 1 : place + 3])
        )
        for index, question in enumerate(questions):
            asked = squashed(question.text)[:60]
            likeness = fuzz.ratio(asked, words[: len(asked)]) / 100 if asked else 0
            numbered = label is not None and key == keys[index]
            # A table of marks on the cover has numbers too, but not at the margin.
            scores[place, index] = numbered * (1 + 0.3 * bool(label and label.marked) - row.box.left / 2)
            scores[place, index] += 3 * max(0, likeness - 0.55)
    places, indexes = linear_sum_assignment(scores, maximize=True)
    return {
        int(place): int(index)
        for place, index in zip(places, indexes, strict=True)
        if scores[place, index] > 0.7
    }


def _is_next_question(row: TextRow, start: TextRow) -> bool:
    """One that is not being marked. The numbered lines of an answer are set further in, or have no words."""
    if not (row.label and row.label.marked and row.label.key[0].isdigit()):
        return False
    return row.box.left < start.box.left + 0.01 and len(row.text) > row.label.length + 8


def _name_box(row: TextRow, rows: list[TextRow]) -> Box:
    above = [(other.box.bottom + row.box.top) / 2 for other in rows if other.box.middle < row.box.top]
    below = [(other.box.top + row.box.bottom) / 2 for other in rows if other.box.middle > row.box.bottom]
    label = next(line for line in row.lines if NAME_LABEL.search(line.text))
    top, bottom = max([0, row.box.top - 0.03, *above]), min([1, row.box.bottom + 0.02, *below])
    return Box(max(0, label.box.left - _EDGE), top, 1 - _EDGE, bottom)
