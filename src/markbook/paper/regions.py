"""Dividing a script's pages into regions: by the boxes of a question paper, or by handwritten numbers."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from markbook.paper.numbering import Start, find_starts
from markbook.paper.rows import NAME_LABEL, TextRow, around, rows_of
from markbook.paper.values import WHOLE_PAGE, Box, Page, Region
from markbook.tables.questions import Question

_PAGE_NUMBER = re.compile(r"(?i)\W*(?:(?:pa?ge?|p\.)\W*\d.{0,8}|第.{1,3}页.{0,6}|[①-⑳].{0,3})\W*")
_NEAR = 0.03


def find_regions(
    pages: Sequence[Page], questions: Sequence[Question], boxes: Sequence[Region] | None = None
) -> list[Region]:
    """The regions of one script, in order. `boxes` are those of its question paper, if it has one."""
    if boxes is None:
        regions = _by_numbers(pages, questions)
    else:
        regions = _by_boxes(pages, boxes)
        regions += _on_plain_sheets(pages, questions, is_named=any(one.kind == "name" for one in regions))
    lost = [
        Region(at, WHOLE_PAGE, "stray")
        for at, page in enumerate(pages)
        if page.problem not in (None, "scanned_twice")
    ]
    return [*regions, *lost]


def is_bare(page: Page, box: Box) -> bool:
    """Whether this part of a page that has writing holds none of it."""
    return bool(writing := _writing(page)) and not any(map(box.holds, writing))


def _is_plain(page: Page) -> bool:
    return page.paper_page is None and not (page.problem or page.empty)


def _on_plain_sheets(pages: Sequence[Page], questions: Sequence[Question], *, is_named: bool) -> list[Region]:
    """Those that were handed in with a question paper, or instead of one."""
    if not any(map(_is_plain, pages)):
        return []
    found = _by_numbers([page if _is_plain(page) else Page(b"", 0, 0) for page in pages], questions)
    # The top of an extra sheet is as likely to be the rest of an answer as a name.
    return [
        replace(one, kind="stray") if is_named and one.kind == "name" and not one.sure else one
        for one in found
    ]


def _by_boxes(pages: Sequence[Page], boxes: Sequence[Region]) -> list[Region]:
    placed = [(at, page) for at, page in enumerate(pages) if page.paper_page is not None and not page.problem]
    placed.sort(key=lambda pair: pair[1].paper_page or 0)
    sheets = [page.paper_page for _, page in placed]
    cut_short = {box.question_id for box in boxes if box.page not in sheets}
    # Writing with no place may be the rest of any answer, and an empty box then proves nothing.
    elsewhere = any(page.problem not in (None, "scanned_twice") or _is_plain(page) for page in pages)
    regions, strays = [], []
    for at, page in placed:
        own = [box for box in boxes if box.page == page.paper_page]
        outside = [box for box in _writing(page) if not any(one.box.holds(box) for one in own)]
        strays += [Region(at, box, "stray") for box in _gathered(outside)]
        elsewhere |= any(
            line.box in outside and len(re.findall(r"\s\w|[\u3400-\u9fff]", line.text)) > 1
            for line in page.lines
        )
        for box in own:
            spilt = any(_grown(box.box, _NEAR).meets(other) for other in outside)
            regions.append(
                replace(
                    box,
                    page=at,
                    sure=not (spilt or sheets.count(box.page) > 1 or box.question_id in cut_short),
                )
            )
    return [
        replace(region, sure=False)
        if elsewhere and not any(map(region.box.meets, _writing(pages[region.page])))
        else region
        for region in regions
    ] + strays


def _writing(page: Page) -> list[Box]:
    return [*(line.box for line in page.lines), *page.ink]


def _grown(box: Box, by: float) -> Box:
    return Box(max(0, box.left - by), max(0, box.top - by), min(1, box.right + by), min(1, box.bottom + by))


def _gathered(boxes: list[Box]) -> list[Box]:
    """One box for each passage."""
    passages: list[Box] = []
    for box in sorted(boxes, key=lambda box: box.top):
        near = [passage for passage in passages if _grown(passage, 2 * _NEAR).meets(box)]
        passages = [passage for passage in passages if passage not in near] + [around([box, *near])]
    return [_grown(passage, 0.005) for passage in passages]


def _by_numbers(pages: Sequence[Page], questions: Sequence[Question]) -> list[Region]:
    regions, bodies = [], []
    for at, page in enumerate(pages):
        rows = [] if page.problem else rows_of(page.lines)
        for row in list(rows):
            if NAME_LABEL.search(row.text) and (row.box.middle < 0.2 or row is rows[0]):
                regions.append(Region(at, row.box, "name"))
                rows.remove(row)
            elif not 0.05 < row.box.middle < 0.925 and _is_page_number(row):
                rows.remove(row)
        bodies.append(rows)
        if page.ink and not (rows or page.problem) and (drawn := around(page.ink)).height > 0.05:
            regions.append(Region(at, _grown(drawn, 0.01), "stray"))
    starts = {start.row: start for start in find_starts(bodies, questions)}
    current: Start | None = None
    count, reached = 0, 1.0
    for at, rows in enumerate(bodies):
        owners = []
        for row in rows:
            current = starts.get(count, current)
            owners.append((current, count in starts, row))
            count += 1
        runs = [list(run) for _, run in groupby(owners, key=lambda owner: owner[0])]
        bands = _bands([[row for _, _, row in run] for run in runs], pages[at])
        for run, box in zip(runs, bands, strict=True):
            start, begins_here, _ = run[0]
            if start is None:
                # What stands above the first answer is a heading, where the name usually is.
                heading = (
                    len(run) <= 3 and len(runs) > 1 and not any(region.kind == "name" for region in regions)
                )
                regions.append(Region(at, box, "name" if heading else "stray", sure=False))
            elif start.question is None:
                regions.append(Region(at, box, "other" if start.sure else "stray"))
            else:
                # Someone who runs on to the next page has filled the one before.
                sure = start.sure and (begins_here or reached > 0.8)
                regions.append(Region(at, box, "answer", questions[start.question].id, sure))
        reached = rows[-1].box.bottom if rows else reached
    return _without_repeats(sorted(regions, key=lambda region: (region.page, region.box.top)))


def _is_page_number(row: TextRow) -> bool:
    centred = (
        len(row.text) <= 14 and row.box.left > 0.3 and (len(row.text) <= 4 or re.search(r"\d", row.text))
    )
    return bool((centred and "=" not in row.text) or _PAGE_NUMBER.fullmatch(row.text))


def _bands(runs: list[list[TextRow]], page: Page) -> list[Box]:
    """Strips across the page that meet halfway between one run's last line and the next's first."""
    if not runs:
        return []
    spans = [around(row.box for row in run) for run in runs]
    cuts = [max(0, spans[0].top - 0.005)]
    for before, after, one, other in zip(runs, runs[1:], spans, spans[1:], strict=False):
        last = max(line.box.middle for line in before[-1].lines)
        first = min(line.box.middle for line in after[0].lines)
        # A gap belongs to the answer above it, which may end in a drawing.
        cut = max((one.bottom + other.top) / 2, other.top - 0.005)
        cuts.append(max(cuts[-1], min(max(cut, last + 1e-4), first)))
    below = [box.bottom for box in page.ink if box.height > 0.04]
    cuts.append(min(1, max([spans[-1].bottom, *below]) + 0.005))
    return [Box(0.0, round(top, 5), 1.0, round(bottom, 5)) for top, bottom in pairwise(cuts)]


def _without_repeats(regions: list[Region]) -> list[Region]:
    """A run of answers that are not being marked is one region."""
    kept: list[Region] = []
    for region in regions:
        if kept and region.kind == kept[-1].kind == "other" and region.page == kept[-1].page:
            kept[-1] = replace(region, box=around([kept[-1].box, region.box]))
        else:
            kept.append(region)
    return kept
