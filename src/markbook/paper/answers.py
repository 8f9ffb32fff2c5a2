"""What some regions hold: an answer's text, the doubts about it, and its picture."""

import re
from collections.abc import Sequence

import numpy as np
from rapidfuzz import fuzz

from markbook.paper.pictures import blots, decoded, encoded, traces_of
from markbook.paper.rows import TextRow, around, joined, keys_of, label_in, rows_of, squashed
from markbook.paper.values import Box, Doubt, Page, PaperAnswer, Region
from markbook.tables.questions import Question

_LEGIBLE = 0.75
_DRAWING = 0.045  # Of the page's height. A letter is lower.
_COPY = 72
_TALLEST = 16_000  # WebP's limit.


def answer_in(pages: Sequence[Page], regions: Sequence[Region], question: Question) -> PaperAnswer:
    """The answer in those of a script's regions that are the question's."""
    own = [region for region in regions if region.kind == "answer" and region.question_id == question.id]
    if not own:
        return PaperAnswer("", 0.0, ("not_found",))
    rows = [_rows_in(pages, region) for region in own]
    lines = [line for part in rows for row in part for line in row.lines]
    ink = [box for region in own for box in pages[region.page].ink if region.box.meets(box)]
    has_traces = any(region.box.holds(box) for region in own for box in pages[region.page].traces)
    plain = pages[own[0].page].paper_page is None
    texts = [
        text
        for part in rows
        for text in (_unnumbered(part, question) if plain else [row.text for row in part])
    ]
    text = joined(filter(None, _without_question(texts, question.text) if plain else texts), "\n")
    characters = sum(len(line.text) for line in lines)
    confidence = (
        sum(line.confidence * len(line.text) for line in lines) / characters if lines else float(not ink)
    )
    straddled = not plain and any(
        _straddles(line.box, region.box) for region in own for line in pages[region.page].lines
    )
    doubts: dict[Doubt, bool] = {
        "place": straddled or not all(region.sure for region in own),
        "crossed_out": any(line.crossed_out for line in lines),
        "drawing": any(box.height > _DRAWING for box in ink),
        # Only a box on a question paper can be known to be empty.
        "unread": (bool(ink) or has_traces or plain)
        if not text
        else confidence < _LEGIBLE or any(_matters(box, plain) for box in ink),
    }
    return PaperAnswer(text, round(confidence, 3), tuple(doubt for doubt, holds in doubts.items() if holds))


def text_in(pages: Sequence[Page], regions: Sequence[Region]) -> str:
    return "\n".join(row.text for region in regions for row in _rows_in(pages, region))


def picture_of(pages: Sequence[Page], regions: Sequence[Region]) -> bytes:
    """The regions one above another, without the bare paper below them. Empty if none has a picture."""
    parts = []
    for region in regions:
        if not (page := pages[region.page]).picture:
            continue
        grey = decoded(page.picture)
        box = around([region.box, *(line.box for line in page.lines if region.box.holds(line.box))])
        left, top, right, bottom = (np.clip(box, 0, 1) * np.tile(grey.shape[::-1], 2)).round().astype(int)
        part = grey[top:bottom, left:right]
        if part.size:
            ends = [edges[3] + 16 for edges in blots(traces_of(part), least=5)]
            parts.append(part[: max(ends, default=len(part))])
    if not parts:
        return b""
    width = max(part.shape[1] for part in parts)
    whole = np.vstack(
        [np.pad(part, ((0, 6), (0, width - part.shape[1])), constant_values=255) for part in parts]
    )
    return encoded(whole[:_TALLEST])


def _rows_in(pages: Sequence[Page], region: Region) -> list[TextRow]:
    return rows_of(line for line in pages[region.page].lines if region.box.holds(line.box))


def _matters(ink: Box, plain: bool) -> bool:
    """Plain paper has stray dashes and ends of rules. In a printed box, any stroke may be a tick or a minus sign."""
    return not plain or (ink.right - ink.left > 0.04 and ink.height > 0.012)


def _straddles(line: Box, box: Box) -> bool:
    across = max(0, min(line.right, box.right) - max(line.left, box.left)) / max(line.right - line.left, 1e-6)
    down = max(0, min(line.bottom, box.bottom) - max(line.top, box.top)) / max(line.height, 1e-6)
    return (0.1 < across < 0.9 and down > 0.3) or (0.3 < down < 0.7 and across > 0.1)


def _unnumbered(rows: list[TextRow], question: Question) -> list[str]:
    texts = [row.text for row in rows]
    [key] = keys_of([question])
    if rows and (label := label_in(texts[0], [key])):
        alone = label.length >= len(rows[0].lines[0].text) and (len(rows) > 1 or len(rows[0].lines) > 1)
        if label.marked or alone or label.key == key:
            return [texts[0][label.length :].strip(), *texts[1:]]
    if rows:  # A number that was misread, as in "2S."
        texts[0] = re.sub(r"^(?=\S{0,2}\d)\S{2,3}[.,)]\s+", "", texts[0])
    return texts


def _without_question(texts: list[str], question: str) -> list[str]:
    """Less an opening that copies out the question, or one of its sentences, up to a stop or the end of a row."""
    whole = "\n".join(texts)
    sentences = [squashed(sentence) for sentence in re.split(r"(?<=[.?:。？：])\s*", question)]
    wanted = [squashed(question), *(sentence for sentence in sentences if len(sentence) > 20)]
    ends = [found.end() for found in re.finditer(r"[:：?？.。=]+|\n|$", whole[: 2 * len(question) + 20])]
    likeness, end = max((max(fuzz.ratio(squashed(whole[:end]), one) for one in wanted), -end) for end in ends)
    # A row that the answer's own sentence runs on from, as in "Osmosis is the", is no copy unless it is a close one.
    stopped = whole[:-end].rstrip()[-1:] in ":：?？" or re.match(r"\s*(?:[-–+*•·>.]|$)", whole[-end:])
    if len(wanted[0]) < 6 or likeness < (_COPY if stopped else 88):
        return texts
    return [text.strip() for text in whole[-end:].split("\n")]
