"""What a responses table says through its schemes: each question's maximum, and the marks given by criteria."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from markbook.errors import InputError
from markbook.schemes.parser import parse_scheme, rubric_of
from markbook.schemes.rubric import read_numbers, write_numbers
from markbook.tables.cells import shorten
from markbook.tables.questions import Question
from markbook.tables.table import Table
from markbook.tables.wording import count, listing

_ROUNDING = 0.0051  # Platforms write a third as 0.33.


def scheme_maxima(table: Table, facts: pl.DataFrame, position: pl.Series) -> pl.DataFrame:
    """`facts` with a missing `max_score` taken from the scheme. A scheme past the limits is refused here."""
    if not facts["scheme"].count():
        return facts
    maxima = facts["max_score"].to_list()
    scores = pl.DataFrame({"at": position, "score": table.numbers("score")}).drop_nulls()
    highest = dict(scores.group_by("at").agg(pl.col("score").max().ceil()).iter_rows())
    for at, (name, text, scheme) in enumerate(facts.select("question_id", "question", "scheme").iter_rows()):
        try:
            rubric = parse_scheme(scheme, maxima[at], text or "") if scheme else None
        except InputError as error:
            row = (position == at).arg_true()[0] if "scheme" in table.frame.columns else None
            raise table.error(f"Question {name}: {error.message}", row, "scheme") from None
        if rubric and rubric.criteria and maxima[at] is None:
            maxima[at] = rubric.total or max(rubric.maximum, highest.get(at, 0.0))
    return facts.with_columns(max_score=pl.Series(maxima, dtype=pl.Float64))


def with_criteria_given(
    table: Table, questions: Sequence[Question], position: pl.Series, scores: pl.Series
) -> tuple[pl.Series, pl.Series]:
    """The scores, with those that `criteria_given` implies, and that column tidied: "" is no criterion.

    Where a score disagrees with the criteria beside it, the score stands and the criteria are dropped.
    """
    cells, criteria = table.text("criteria_given"), table.text("").alias("criteria")
    rows = cells.is_not_null().arg_true()
    if rows.is_empty():
        return scores, criteria
    rubrics = {at: rubric_of(questions[at]) for at in position.gather(rows).unique()}
    maxima, found, clashes = table.numbers("max_score"), [], 0
    for row in rows:
        rubric, numbers = rubrics[position[row]], read_numbers(cells[row])
        if rubric is None:
            message = f"Question {questions[position[row]].title} has no mark scheme with criteria to number."
            raise table.error(message, row, "criteria_given")
        if numbers is None or not set(numbers) <= set(rubric.numbers):
            message = (
                f"'{shorten(cells[row])}' is not a list of this question's criteria, which go from 1 to"
                f" {len(rubric.criteria)}. Write their numbers as 1;3, or 0 for none."
            )
            raise table.error(message, row, "criteria_given")
        points = round(rubric.points(numbers) * (maxima[row] or rubric.maximum) / rubric.maximum, 6)
        agrees = scores[row] is None or abs(scores[row] - points) <= _ROUNDING
        clashes += not agrees
        found.append(
            (points if scores[row] is None else scores[row], write_numbers(numbers) if agrees else None)
        )
    if clashes:
        table.warnings.append(
            f"In {count(clashes, 'row')} the score is not what criteria_given adds up to. The score stands;"
            " clear it to let the criteria decide."
        )
    given, tidied = zip(*found, strict=True)
    return (
        scores.clone().scatter(rows, pl.Series(given, dtype=pl.Float64)),
        criteria.scatter(rows, pl.Series(tidied, dtype=pl.String)),
    )


def scheme_warnings(questions: Sequence[Question]) -> list[str]:
    """What was not understood in the questions' schemes."""
    warnings = []
    for question in (question for question in questions if question.scheme and question.max_score != 0):
        if (rubric := rubric_of(question)) is None:
            warnings.append(
                f"No criterion was found in the mark scheme of {question.title}, so it is not used."
            )
        elif rubric.unclear:
            quoted = listing((f"“{shorten(text)}”" for text in rubric.unclear), 4)
            warnings.append(
                f"Not understood in the mark scheme of {question.title}, and so not used: {quoted}."
            )
    return warnings


def scheme_readings(questions: Sequence[Question]) -> list[dict[str, Any]]:
    """How each scheme was read, as plain data."""
    return [
        {
            "question_id": question.id,
            "assessment": question.assessment,
            "title": question.title,
            "criteria": [
                {"number": one.number, "text": one.text, "value": one.value} for one in rubric.criteria
            ],
            "lines": [
                {"text": line.text, "role": line.role, "meaning": line.meaning} for line in rubric.lines
            ],
            "notes": list(rubric.notes),
        }
        for question in questions
        if (rubric := rubric_of(question))
    ]
