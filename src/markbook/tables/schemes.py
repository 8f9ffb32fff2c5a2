"""What a responses table says through its schemes: each question's maximum, and the marks given by criteria."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from markbook.errors import InputError
from markbook.notices import Notice, Remedy, sentences, series
from markbook.schemes.parser import rubric_of
from markbook.schemes.reading import write_reading
from markbook.schemes.rubric import meaning_of, read_numbers, write_numbers
from markbook.tables.cells import shorten
from markbook.tables.questions import Question
from markbook.tables.table import Table

UNKNOWN_CRITERIA = "?"  # In place of ticks, where no criterion may be named.
_ROUNDING = 0.0051  # Platforms write a third as 0.33.
_ROLES = {"level": "criterion", "limit": "rule", "condition": "rule", "indicative": "note"}


def scheme_maxima(table: Table, facts: pl.DataFrame, position: pl.Series) -> pl.DataFrame:
    """`facts` with a missing `max_score` taken from the scheme. A scheme that cannot be read is refused here."""
    if not facts["scheme"].count():
        return facts
    maxima = facts["max_score"].to_list()
    scores = pl.DataFrame({"at": position, "score": table.numbers("score")}).drop_nulls()
    highest = dict(scores.group_by("at").agg(pl.col("score").max().ceil()).iter_rows())
    texts = facts.select("question_id", "question", "scheme", "scheme_reading").fill_null("")
    for at, (name, text, scheme, reading) in enumerate(texts.iter_rows()):
        question = Question(text=text, max_score=maxima[at], scheme=scheme, scheme_reading=reading)
        try:
            rubric = rubric_of(question)
        except InputError as error:
            column = "scheme_reading" if reading else "scheme"
            row = (position == at).arg_true()[0] if column in table.frame.columns else None
            notice = Notice(
                "scheme_refused", "Question {question}: {cause}", question=name, cause=error.message
            )
            raise table.error(notice, row, column) from None
        if rubric and maxima[at] is None:
            maxima[at] = rubric.maximum
            # A scheme that states no values leaves the maximum to the marks given.
            if highest.get(at, 0.0) > rubric.maximum and not rubric.is_confirmed:
                wider = rubric_of(replace(question, max_score=highest[at]))
                if wider and all(doubt.code != "scheme_total" for doubt in wider.doubts):
                    maxima[at] = highest[at]
    return facts.with_columns(max_score=pl.Series(maxima, dtype=pl.Float64))


def with_criteria_given(
    table: Table, questions: Sequence[Question], position: pl.Series, scores: pl.Series
) -> tuple[pl.Series, pl.Series]:
    """The scores, with those that `criteria_given` implies, and that column tidied: "" is no criterion.

    Where a score disagrees with the criteria beside it, the score stands and the criteria are dropped.
    """
    cells, criteria = table.text("criteria_given"), table.text("").alias("criteria")
    rows = (cells != UNKNOWN_CRITERIA).arg_true()
    if rows.is_empty():
        return scores, criteria
    rubrics = {at: rubric_of(questions[at]) for at in position.gather(rows).unique()}
    maxima, found, clashes = table.numbers("max_score"), [], 0
    for row in rows:
        rubric, numbers = rubrics[position[row]], read_numbers(cells[row])
        if rubric is None:
            template = "Question {question} has no mark scheme with criteria to number."
            notice = Notice("no_criteria", template, question=questions[position[row]].title)
            raise table.error(notice, row, "criteria_given")
        if numbers is None or (numbers := rubric.current(numbers)) is None:
            notice = Notice(
                "unknown_criteria",
                "'{cell}' is not a list of this question's criteria, which are {numbers}."
                " Write their numbers as 1;3, or 0 for none.",
                cell=shorten(cells[row]),
                numbers=series(map(str, rubric.numbers)),
            )
            raise table.error(notice, row, "criteria_given")
        points = round(rubric.points(numbers) * (maxima[row] or rubric.maximum) / rubric.maximum, 6)
        agrees = scores[row] is None or abs(scores[row] - points) <= _ROUNDING
        clashes += not agrees
        found.append(
            (points if scores[row] is None else scores[row], write_numbers(numbers) if agrees else None)
        )
    if clashes:
        template = (
            "In {rows:,} of the rows the score is not what criteria_given adds up to. The score stands;"
            " clear it to let the criteria decide."
        )
        table.warnings.append(Notice("score_against_criteria", template, rows=clashes))
    given, tidied = zip(*found, strict=True)
    return (
        scores.clone().scatter(rows, pl.Series(given, dtype=pl.Float64)),
        criteria.scatter(rows, pl.Series(tidied, dtype=pl.String)),
    )


def scheme_warnings(questions: Sequence[Question]) -> list[str]:
    """What is in doubt in the questions' schemes."""
    warnings: list[str] = []
    for question in (question for question in questions if question.scheme and question.max_score != 0):
        if (rubric := rubric_of(question)) is None:
            template = "No criterion was found in the mark scheme of {question}, so it is not used."
            warnings.append(Notice("scheme_unused", template, question=question.title))
        elif rubric.doubts:
            warnings.append(
                Notice(
                    "scheme_in_doubt",
                    "The mark scheme of {question} is in doubt, so none of its marks is automatic. {doubts}",
                    Remedy(
                        command="Reword it, or correct the summary's reading and put that in scheme_reading.",
                        page="Correct it under Edit question.",
                    ),
                    question=question.title,
                    doubts=sentences(rubric.doubts[:4]),
                )
            )
    return warnings


def scheme_readings(questions: Sequence[Question]) -> list[dict[str, Any]]:
    """How each scheme was read, as plain data. `reading` is the text that confirms it, in `scheme_reading`."""
    return [
        {
            "question_id": question.id,
            "assessment": question.assessment,
            "title": question.title,
            "criteria": [
                {"number": one.number, "text": one.text, "value": one.value} for one in rubric.criteria
            ],
            "lines": [
                {"text": row.text, "role": _ROLES.get(row.kind, row.kind), "meaning": meaning_of(row)}
                for row in rubric.reading.rows
            ],
            "notes": list(rubric.notes),
            "total": rubric.total,
            "doubts": list(rubric.doubts),
            "confirmed": rubric.is_confirmed,
            "reading": write_reading(rubric.reading),
        }
        for question in questions
        if (rubric := rubric_of(question))
    ]
