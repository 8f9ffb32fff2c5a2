"""Which of a file's first rows is its header, and how a header of several rows becomes one."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from markbook.formats.reading import AS_GUESSED, Reading
from markbook.tables.headers import header_key, meaning, student_role
from markbook.tables.identifiers import LABEL
from markbook.tables.question_headers import asks, is_label, part_named, without_maximum

TITLE_ROWS = 30
_NEAR = 6  # The rows of one header are no further apart.
_CLEAR, _TABLE = (
    4,
    8,
)  # The evidence of a row that names the student, and of one that heads one of our tables.
_PLATFORM_HEADERS = re.compile(
    "surname|lastname|firstname|id|section|sectionid|status|starttime|completiontime|totalscore|totalpoints"
    "|ncorrect|nincorrect|序号|提交答卷时间|所用时间|nachname|vorname"
)
_NUMBER = re.compile(r"[-+]?\d{1,15}(?:[.,]\d+)?")
_DATE = re.compile(r"\d{1,4}[-/.年]\d{1,2}[-/.月]\d{1,4}日?(?:[ T][\d:.]+)?|\d{1,2} \w{3,9} \d{4}|\d\d?:\d\d")
_FIELD = re.compile(r"[^\d:：]{1,30}[:：]")  # `Class:` or `Class: 7B`

_Cells = Sequence[str | None]


def known_headers(row: _Cells, reading: Reading = AS_GUESSED) -> int:
    """How many of a row's cells are names of columns. `Name:` with its colon belongs to a title."""
    cells, is_table = {cell for cell in _filled(row) if len(cell) < 200}, _heads_a_table(row)
    chosen = set((reading.columns or {}).values())
    known = sum(
        bool(_column(cell) or cell in chosen or _PLATFORM_HEADERS.fullmatch(header_key(cell)))
        for cell in cells
        if is_table or not cell.endswith((":", "："))
    )
    labels = sum(cell[0].isalpha() and bool(LABEL.fullmatch(cell)) for cell in cells)
    return known + is_table + (labels if labels > 1 else 0)


def header_positions(rows: Sequence[_Cells], reading: Reading = AS_GUESSED) -> list[int]:
    """The rows that may be the header, the likeliest first. There is only one unless nothing decides between them."""
    widths = [len(_filled(row)) for row in rows]
    known = [known_headers(row, reading) for row in rows]
    wide = [at for at, width in enumerate(widths) if width > max(widths) / 2]
    worded = [at for at in wide if not _is_form(rows[at])]

    def evidence(at: int) -> int:
        if _heads_a_table(rows[at]):
            return _TABLE + known[at]
        if _names_the_student(rows[at]) and (at in worded or _labels_above(rows, at) is not None):
            return _CLEAR + min(known[at], 3)
        questions = sum(map(asks, _filled(rows[at])))
        is_asking = widths[at] > 2 and questions > 1 and 2 * questions >= widths[at]
        return min(known[at] + 2 * is_asking, 3 if at in worded else 2)

    best = max(range(len(rows)), key=evidence)
    if evidence(best) >= 2:
        # An earlier row that would do as well. Against a row that names the student, only `Kid, Q1, Q2` would.
        rivals = [
            at
            for at in worded
            if at < best
            and widths[at] >= widths[best]
            and at not in header_parts(rows, best)
            and (
                known[best] < 2
                if evidence(best) < _CLEAR
                else evidence(best) < _TABLE and _is_labels(rows[at])
            )
        ]
        return [best, *rivals[-1:]]
    first = (worded or wide)[0]
    # A header that is narrower than its rows is reported as such.
    if known[best] and (widths[best] > widths[first] or (best < wide[0] and widths[best] > 1)):
        return [best]
    is_next_as_good = (
        first + 1 in worded
        and first + 1 not in header_parts(rows, first)
        and _heads_numbers(rows[first + 1 :])
    )
    return [first, first + 1] if is_next_as_good else [first]


def header_parts(rows: Sequence[_Cells], at: int) -> list[int]:
    """The rows that make the header with the one at `at`: `Q1, Q2` above it, or `Answer, Mark` under each question."""
    if _heads_a_table(rows[at]) and not _repeats_parts(rows[at]):
        return [at]
    below = range(at + 1, min(at + _NEAR, len(rows)))
    if at and _repeats_parts(rows[at]) and _spans(rows[at - 1], rows[at]):
        return [at - 1, at]
    if below and _repeats_parts(rows[at + 1]) and _spans(rows[at], rows[at + 1]):
        return [at, at + 1]
    if (above := _labels_above(rows, at)) is not None:
        return [above, at]
    return [at, *[other for other in below if _labels_above(rows, other) == at][:1]]


def joined(rows: Sequence[_Cells]) -> list[str]:
    """One header for each column. A merged cell also heads the empty ones on its right."""
    headers = [(cell or "").strip() for cell in rows[0]]
    for row in rows[1:]:
        spread: Iterator[str] = accumulate(headers, lambda left, own: own or left)
        headers = [_joined(*cells) for cells in zip(headers, spread, row, strict=True)]
    return headers


def _joined(upper: str, spread: str, lower: str | None) -> str:
    lower = (lower or "").strip()
    if not lower or (upper and student_role(upper) and not student_role(lower)):
        return upper
    if part := part_named(lower):
        return (spread if part == "answer" else f"{without_maximum(spread)[0]} {lower}") if spread else lower
    if not upper or student_role(lower):
        return lower
    if is_label(upper) or is_label(lower):
        return f"{upper}: {lower}" if is_label(upper) else f"{lower}: {upper}"
    return upper if upper == lower else f"{upper} {lower}"


def _filled(row: _Cells) -> list[str]:
    return [cell.strip()[:300] for cell in row if cell and not cell.isspace()]


def _column(cell: str) -> str | None:
    found = meaning(cell, "responses") or meaning(cell, "questions")
    return found[0] if found else None


def _heads_a_table(row: _Cells) -> bool:
    names = set(map(_column, _filled(row)))
    return bool(names & {"question", "question_id"} and names & {"answer", "score", "reference"})


def _names_the_student(row: _Cells) -> bool:
    roles = (student_role(cell) for cell in _filled(row)[:3] if not cell.endswith((":", "：")))
    return any(role not in (None, "time", "attempt") for role in roles)


def _is_form(row: _Cells) -> bool:
    """A title's fields and their values, such as `Class:, 7B, Date:, 2/3/26`."""
    cells = _filled(row)
    if any(map(_DATE.fullmatch, cells)):
        return True
    return bool(_FIELD.match(cells[0])) and not any(
        asks(cell) or is_label(cell) for cell in cells if not cell[0].isdigit()
    )


def _is_labels(row: _Cells) -> bool:
    """Bare numbers are labels only as they count up from 1."""
    cells = _filled(row)
    labels = [cell for cell in cells if is_label(cell)]
    numbers = [float(cell.replace(",", ".")) for cell in labels if _NUMBER.fullmatch(cell)]
    counts_up = numbers == sorted(set(numbers)) and (
        len(numbers) < len(labels) or (labels or ["0"])[0][0] == "1"
    )
    return len(labels) > 1 and 2 * len(labels) > len(cells) and counts_up


def _labels_above(rows: Sequence[_Cells], at: int) -> int | None:
    """The row that numbers the questions, above the one at `at` that names the student."""
    if not _names_the_student(rows[at]) or _is_labels(rows[at]):
        return None
    for above in reversed(range(max(0, at - _NEAR), at)):
        corner, *_ = cells = _filled(rows[above]) or [""]
        is_titled = _column(corner) in ("question", "question_id")
        # Above a full header, `1, 2, 3` may as well be the maxima.
        is_bare = all(map(_NUMBER.fullmatch, cells)) and len(_filled(rows[at])) > len(cells)
        if _is_labels(rows[above]) and (is_titled or (is_label(corner) and not is_bare)):
            return above
    return None


def _repeats_parts(row: _Cells) -> bool:
    cells = _filled(row)
    parts = [part for cell in cells if (part := part_named(cell))]
    return len(parts) > len(set(parts)) > 1 and 2 * len(parts) > len(cells)


def _spans(upper: _Cells, lower: _Cells) -> bool:
    """Whether the upper row has a title over each run of parts."""
    over = [cell for cell, part in zip(upper, lower, strict=False) if part and part_named(part)]
    return bool(over and over[0]) and len(_filled(over)) > 1


def _heads_numbers(rows: Sequence[_Cells]) -> bool:
    """Whether the first row is all different words, over columns of numbers."""
    cells = _filled(rows[0])
    columns = map(_filled, zip(*rows[1:], strict=False))
    numeric = sum(len(column) > 2 and all(map(_NUMBER.fullmatch, column)) for column in columns)
    return numeric > 1 and len(set(cells)) == len(cells) and not any(map(_NUMBER.fullmatch, cells))
