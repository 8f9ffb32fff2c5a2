"""Canvas's Student Analysis, from Classic Quizzes or New Quizzes. Read by position, as headers repeat."""

import re
from collections.abc import Mapping

import polars as pl

from markbook.formats.platforms.download import (
    Download,
    PlatformFormat,
    Slot,
    find_roles,
    people_of,
    stated_totals,
    states_where,
)
from markbook.formats.sheet import Sheet
from markbook.notices import Notice, Phrase
from markbook.tables.cells import as_text, parse_numbers
from markbook.tables.wording import listing
from markbook.text.cleaning import clean, fold

_QUESTION = re.compile(r"(\d+):\s?(.*)", re.DOTALL)
# In bytes, which makes a Chinese character count as three letters.
_OPTION_BYTES, _WORD_BYTES = 120, 20
_FILE_NAME = (
    r"(?i)^[^\n/\\]{1,250}\.(?:pdf|docx?|odt|rtf|txt|md|pages|pptx?|odp|key|xlsx?|ods|csv|numbers|jpe?g|png|gif|heic"
    r"|webp|bmp|tiff?|svg|mp[34]|m4a|mov|wav|webm|zip|rar|7z|py|ipynb|java|cpp|html?|rmd|tex|ggb|sb3)$"
)
_NEW_TYPES = {"choice": "choice", "true-false": "choice", "essay": "open", "numeric": "numeric"}


def recognises(sheet: Sheet) -> bool:
    framed = {"sectionid", "submitted"} <= set(sheet.keys) or "ncorrect" in sheet.keys
    if {"sectionid", "submitted", "ncorrect"} <= set(sheet.keys):
        return True
    return bool(_new_quiz_items(sheet) or (_classic_items(sheet) and (framed or _translated(sheet))))


def _translated(sheet: Sheet) -> dict[str, int]:
    """The fixed columns by place: name, id, [sis_id], section, section_id, [section_sis_id], submitted, [attempt]."""
    items = _classic_items(sheet)
    if not items or not 5 <= (first := items[0][0]) <= 8:
        return {}
    is_whole = len(sheet.headers) == items[-1][0] + 5  # The last three are n correct, n incorrect and score.
    if _points(sheet, first) is None and not (is_whole and all(at % 2 == first % 2 for at, _ in items)):
        return {}
    timed = [
        at for at in (first - 1, first - 2) if at >= 4 and sheet.column(at).str.contains(r"\d:\d\d").any()
    ]
    if not timed or not sheet.column(1).str.contains(r"^\d+$").all():
        return {}
    time, with_sis = timed[0], timed[0] > 4
    places = {"name": 0, "id": 1, "section": 2 + with_sis, "submitted": time}
    places |= {"sis_id": 2} if with_sis else {}
    places |= {"attempt": time + 1} if time + 1 < first else {}
    return places | ({"score": items[-1][0] + 4} if is_whole else {})


def _fixed_columns(sheet: Sheet) -> dict[str, int]:
    spellings = {"section": ("SectionNames",), "score": ("OverallScore",)}
    names = ("name", "id", "sis_id", "section", "submitted", "attempt", "score")
    found = {name: sheet.find(name, *spellings.get(name, ())) for name in names}
    known = {name: at for name, at in found.items() if at is not None}
    return known if {"name", "submitted", "score"} <= set(known) else _translated(sheet) | known


def _classic_items(sheet: Sheet) -> list[tuple[int, re.Match[str]]]:
    matches = ((at, _QUESTION.fullmatch(header)) for at, header in enumerate(sheet.headers))
    return [(at, match) for at, match in matches if match]


def _new_quiz_items(sheet: Sheet) -> list[int]:
    # A re-saved copy may have numbered the repeated headers.
    keys = [key.rstrip("0123456789") for key in sheet.keys]
    shape = ["itemid", "itemtype", "earnedpoints", "status"]
    return [at for at in range(len(keys)) if keys[at : at + 2] + keys[at + 3 : at + 5] == shape]


def read(sheet: Sheet, columns: Mapping[str, str] | None) -> Download:
    fixed, items = _fixed_columns(sheet), _new_quiz_items(sheet)
    slots = _new_quiz_slots(sheet, items) if items else _classic_slots(sheet)
    maxima = stated_totals(sheet, sheet.find("PointsPossible")) if items else _points_shown(slots)
    people = _people(sheet, fixed, columns)
    if maxima is not None:
        people = people.with_columns(quiz_max=as_text(maxima.replace(0.0, None)))
    totals = stated_totals(sheet, fixed.get("score"))
    return Download(Phrase("Canvas Student Analysis"), sheet, people, slots, totals, has_fudge_points=True)


def _points_shown(slots: list[Slot]) -> pl.Series | None:
    shown = [
        states.ne_missing("not_shown").cast(pl.Float64) * points
        for states, points in ((slot["state"], slot["max_score"]) for slot in slots)
        if isinstance(states, pl.Series) and isinstance(points, float)
    ]
    return sum(shown[1:], shown[0]).round(4) if shown else None


def _people(sheet: Sheet, fixed: dict[str, int], columns: Mapping[str, str] | None) -> pl.DataFrame:
    own, sis = fixed.get("id"), fixed.get("sis_id")
    ids = pl.DataFrame({"own": sheet.column(own), "sis": sheet.column(sis)}).unique()
    one_each = not ids["sis"].has_nulls() and ids["sis"].is_unique().all()
    places = {
        "student_id": sis if one_each else own,
        "platform_id": own,
        "student_name": fixed.get("name"),
        "attempt": fixed.get("attempt"),
        "time": fixed.get("submitted"),
    }
    roles = {role: at for role, at in places.items() if at is not None} | find_roles(sheet, (), columns)
    section = sheet.column(fixed.get("section"))
    return people_of(sheet, roles).with_columns(sis_id=sheet.column(sis), section=section)


def _without_ids(sheet: Sheet) -> list[str]:
    """Headers that stand before a number of points, as a question's does, but were edited."""
    is_points = parse_numbers(pl.Series(sheet.headers, dtype=pl.String))[0].is_not_null()
    pairs = zip(sheet.headers, is_points, is_points[1:], strict=False)
    return [header for header, own, after in pairs if after and not own and not _QUESTION.fullmatch(header)]


def _points(sheet: Sheet, question: int) -> float | None:
    # A data frame library adds .1 or _duplicated_0 to a repeated header.
    header = "".join(sheet.headers[question + 1 : question + 2])
    header = re.sub(r"(?<=\d\.\d)(\d*)\.\d+$|_duplicated_\d+$", r"\1", header)
    points: float | None = parse_numbers(pl.Series([header]))[0][0]
    return points


def _answer_or_files(answer: pl.Series, score: pl.Series, absent: pl.Series, *, may_be_files: bool) -> Slot:
    """An upload shows as the file's name. A lone `main.py` among other answers is an answer."""
    is_file = answer.str.contains(_FILE_NAME).fill_null(False)
    is_file = is_file & (may_be_files and is_file.sum() > 0.6 * answer.count())
    cases = (absent, "not_shown"), (is_file & score.is_null(), "awaiting"), (is_file, "marked")
    return {
        "answer": answer.set(is_file, None),
        "attachments": answer.set(~is_file, None),
        "score": score,
        "state": states_where(len(answer), *cases),
    }


def _classic_slots(sheet: Sheet) -> list[Slot]:
    slots: list[Slot] = []
    worthless, zeros = [], 0
    for at, match in _classic_items(sheet):
        if (maximum := _points(sheet, at)) is None:
            raise sheet.error(
                Notice(
                    "canvas_points_missing", "The next column should be headed by this question's points."
                ),
                at=at,
            )
        answer, score = _parts_joined(sheet.column(at)), sheet.numbers(at + 1)
        if maximum <= 0 and not (score != 0).any():
            worthless.append(clean(match[2]) or match[1])
            continue
        is_closed = _is_closed(answer, score)
        # A copy of an answer that has marks would take those marks, so its own 0 has to stand.
        texts = pl.Series([text and fold(text) for text in answer], dtype=pl.String)
        is_copy = texts.is_in(texts.filter(score > 0).implode())
        doubtful = ((score == 0) & ~is_copy).fill_null(False) & (maximum > 0 and not is_closed)
        zeros += int(doubtful.sum())
        absent = answer.is_null() & score.is_null()
        slots.append(
            {
                "question_id": match[1],
                "question": clean(match[2]) or None,
                **_answer_or_files(answer, score.set(doubtful, None), absent, may_be_files=not is_closed),
                "max_score": max(maximum, 0.0),
                "platform_score": score,
            }
        )
    if lost := _without_ids(sheet):
        sheet.warnings.append(
            Notice(
                "canvas_header_edited",
                "Left out {lost}: Canvas begins a question's header with its id, as in '101: Why?'.",
                lost=listing(lost),
            )
        )
    if worthless:
        sheet.notes.append(
            Notice(
                "worthless_questions",
                "Left out questions worth no points: {worthless}.",
                worthless=listing(worthless),
            )
        )
    if zeros:
        sheet.warnings.append(
            Notice(
                "canvas_zeros",
                "Canvas shows an unmarked essay as 0, so its zeros ({number:,}) are not taken as your marks."
                " Where Canvas has marks for the question's other answers, they go to review.",
                number=zeros,
            )
        )
    return slots


def _is_closed(answer: pl.Series, score: pl.Series) -> bool:
    """Whether Canvas evidently marked the question itself.

    Then the answers are short, equal answers have equal scores, and either the class gave few different
    ones (a choice) or many gave the same right word (a gap). While a teacher is part-way through marking
    by hand, some copies of an answer still have 0.
    """
    given = pl.DataFrame({"answer": answer, "score": score}).drop_nulls()
    groups = given.group_by("answer").agg(
        pl.len(), top=pl.col("score").max(), scores=pl.col("score").n_unique()
    )
    repeated = groups.filter(pl.col("len") > 1)
    right = repeated.filter(pl.col("top") > 0)["len"].sum()
    if not right or (groups["scores"] > 1).any():
        return False
    long = given["answer"].str.len_bytes().sort()[int(0.9 * given.height)]
    few = groups.height <= min(16, given.height / 2) and repeated["len"].sum() >= 0.75 * given.height
    return (few and long <= _OPTION_BYTES) or (right >= max(5, given.height / 3) and long <= _WORD_BYTES)


def _parts_joined(answer: pl.Series) -> pl.Series:
    r"""`neon,air\, dry` is two options. An essay's commas are not escaped, and come before a space."""
    bare = answer.str.replace_all(r"\,", "\0", literal=True)
    if not answer.str.contains(r"\, ", literal=True).any() and not answer.str.contains(r"\d\\,\d").any():
        return answer
    joined = bare.str.replace_all(",", "; ", literal=True).str.replace_all("\0", ",", literal=True)
    return answer.zip_with(bare.str.contains(r",\s|\\[a-zA-Z]").fill_null(True), joined)


def _new_quiz_slots(sheet: Sheet, items: list[int]) -> list[Slot]:
    """`Not Attempted` with no points may be a blank, or a variant that the student never got."""
    untried = [
        sheet.column(at + 4).str.contains("(?i)not.?attempted").fill_null(False)
        & sheet.column(at + 3).is_null()
        for at in items
    ]
    blanks = stated_totals(sheet, sheet.find("NoResponse"))
    too_many = (
        None
        if blanks is None
        else blanks < pl.DataFrame(dict(zip(map(str, items), untried, strict=True))).sum_horizontal()
    )
    return [_new_quiz_slot(sheet, at, one, too_many) for at, one in zip(items, untried, strict=True)]


def _new_quiz_slot(sheet: Sheet, at: int, untried: pl.Series, too_many: pl.Series | None) -> Slot:
    """`too_many` says which attempts have more untried questions than Canvas counts blanks."""
    item, status = sheet.column(at), sheet.column(at + 4).str.to_lowercase()
    answer, score = sheet.column(at + 2), sheet.numbers(at + 3)
    kind = sheet.column(at + 1).str.to_lowercase()
    waiting = status.str.contains("not.?graded|ungraded|need|wait|pending").fill_null(False)
    hidden = status.str.contains("not.?shown").fill_null(False)
    never_got = hidden | (untried & (hidden.any() if too_many is None else too_many.fill_null(False)))
    absent = answer.is_null() & (never_got | (score.is_null() & status.is_null()))
    is_file = kind.str.contains("upload").fill_null(False) & answer.is_not_null()
    cases = (absent, "not_shown"), (waiting | (is_file & score.is_null()), "awaiting"), (is_file, "marked")
    return {
        "question_id": item.forward_fill().backward_fill(),
        "question": clean(sheet.headers[at + 2]) or None,
        "type": kind.replace_strict(_NEW_TYPES, default=None, return_dtype=pl.String),
        "answer": answer.set(is_file, None),
        "attachments": answer.set(~is_file, None),
        "score": score.set(waiting | absent, None),
        "state": states_where(len(item), *cases),
    }


FORMAT = PlatformFormat(recognises=recognises, read=read)
