"""Canvas's Student Analysis, from Classic Quizzes or New Quizzes. Read by position, as headers repeat."""

import re
from collections.abc import Mapping

import polars as pl

from markbook.formats.platforms.download import Download, Slot, find_roles, people_of, states_where
from markbook.formats.registry import PlatformFormat
from markbook.formats.sheet import Sheet
from markbook.tables.cells import parse_numbers
from markbook.tables.wording import count, listing
from markbook.text.cleaning import clean

_QUESTION = re.compile(r"(\d+):\s?(.*)", re.DOTALL)
# In bytes, which makes a Chinese character count as three letters.
_OPTION_BYTES, _WORD_BYTES = 120, 20
_NEW_TYPES = {"choice": "choice", "true-false": "choice", "essay": "open", "numeric": "numeric"}


def recognises(sheet: Sheet) -> bool:
    framed = {"sectionid", "submitted"} <= set(sheet.keys) or "ncorrect" in sheet.keys
    return bool(_new_quiz_items(sheet) or (framed and _classic_items(sheet)))


def _classic_items(sheet: Sheet) -> list[tuple[int, re.Match[str]]]:
    matches = ((at, _QUESTION.fullmatch(header)) for at, header in enumerate(sheet.headers))
    return [(at, match) for at, match in matches if match]


def _new_quiz_items(sheet: Sheet) -> list[int]:
    # A re-saved copy may have numbered the repeated headers.
    keys = [key.rstrip("0123456789") for key in sheet.keys]
    shape = ["itemid", "itemtype", "earnedpoints", "status"]
    return [at for at in range(len(keys)) if keys[at : at + 2] + keys[at + 3 : at + 5] == shape]


def read(sheet: Sheet, columns: Mapping[str, str] | None) -> Download:
    slots = [_new_quiz_slot(sheet, at) for at in _new_quiz_items(sheet)] or _classic_slots(sheet)
    return Download("Canvas Student Analysis", sheet, _people(sheet, columns), slots)


def _people(sheet: Sheet, columns: Mapping[str, str] | None) -> pl.DataFrame:
    own, sis = sheet.find("id"), sheet.find("sis_id")
    ids = pl.DataFrame({"own": sheet.column(own), "sis": sheet.column(sis)}).unique()
    one_each = not ids["sis"].has_nulls() and ids["sis"].is_unique().all()
    places = {
        "student_id": sis if one_each else own,
        "platform_id": own,
        "student_name": sheet.find("name"),
        "attempt": sheet.find("attempt"),
        "time": sheet.find("submitted"),
    }
    roles = {role: at for role, at in places.items() if at is not None} | find_roles(sheet, (), columns)
    section = sheet.column(sheet.find("section", "SectionNames"))
    return people_of(sheet, roles).with_columns(sis_id=sheet.column(sis), section=section)


def _without_ids(sheet: Sheet) -> list[str]:
    """Headers that stand before a number of points, as a question's does, but were edited."""
    is_points = parse_numbers(pl.Series(sheet.headers, dtype=pl.String))[0].is_not_null()
    pairs = zip(sheet.headers, is_points, is_points[1:], strict=False)
    return [header for header, own, after in pairs if after and not own and not _QUESTION.fullmatch(header)]


def _classic_slots(sheet: Sheet) -> list[Slot]:
    slots: list[Slot] = []
    worthless, zeros = [], 0
    for at, match in _classic_items(sheet):
        # A data frame library adds .1 or _duplicated_0 to a repeated header.
        header = re.sub(
            r"(?<=\d\.\d)(\d*)\.\d+$|_duplicated_\d+$", r"\1", "".join(sheet.headers[at + 1 : at + 2])
        )
        maximum = parse_numbers(pl.Series([header]))[0][0]
        if maximum is None:
            raise sheet.error("The next column should be headed by this question's points.", at=at)
        if maximum <= 0:
            worthless.append(match[1])
            continue
        answer, score = _parts_joined(sheet.column(at)), sheet.numbers(at + 1)
        doubtful = (score == 0).fill_null(False) & answer.is_not_null() & (not _is_closed(answer, score))
        zeros += int(doubtful.sum())
        absent = (answer.is_null() & score.is_null(), "not_shown")
        slots.append(
            {
                "question_id": match[1],
                "question": clean(match[2]) or None,
                "answer": answer,
                "score": score.set(doubtful, None),
                "max_score": maximum,
                "state": states_where(len(answer), absent),
                "platform_score": score,
            }
        )
    if lost := _without_ids(sheet):
        sheet.warnings.append(
            f"Left out {listing(lost)}: Canvas begins a question's header with its id, as in '101: Why?'."
        )
    if worthless:
        sheet.notes.append(f"Left out questions worth no points: {listing(worthless)}.")
    if zeros:
        sheet.warnings.append(
            f"Canvas shows an unmarked essay as 0, so a 0 is read as unmarked for {count(zeros, 'answer')}"
            " that may be written work. To keep such a 0, type it into 'score' in the output. If all is"
            " marked, convert the file and read the result with --column score=platform_score."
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


def _new_quiz_slot(sheet: Sheet, at: int) -> Slot:
    item, status = sheet.column(at), sheet.column(at + 4).str.to_lowercase()
    answer, score = sheet.column(at + 2), sheet.numbers(at + 3)
    kind = sheet.column(at + 1).str.to_lowercase()
    waiting = status.str.contains("not.?graded|ungraded|need|wait|pending").fill_null(False)
    absent = answer.is_null() & score.is_null() & status.is_null()
    text = clean(sheet.headers[at + 2])
    return {
        "question_id": item.forward_fill().backward_fill(),
        "question": text or None,
        "type": kind.replace_strict(_NEW_TYPES, default=None, return_dtype=pl.String),
        "answer": answer,
        "score": score.set(waiting, None),
        "state": states_where(len(item), (absent, "not_shown"), (waiting, "awaiting")),
    }


FORMAT = PlatformFormat(recognises=recognises, read=read)
