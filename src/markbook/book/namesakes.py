"""Students who have nothing but a name, in a sheet where that name answers one question twice."""

from dataclasses import replace

import polars as pl

from markbook.book.arrivals import marker_column
from markbook.notices import Notice
from markbook.tables.columns import CLASS_HEADERS
from markbook.tables.responses import Responses
from markbook.tables.wording import listing


def with_namesakes_apart(responses: Responses) -> Responses:
    """They are different students, as in a sheet with a row a student, and are keyed by their first rows.

    That takes knowing which answers go together: by their class, or because each one's rows are adjacent.
    """
    table, students = responses.table, responses.rows["student_id"]
    if not (is_named := students == table.text("student_name")).any() or not table.origins:
        return responses
    rows = pl.DataFrame(
        {
            "name": students,
            "class": table.under(CLASS_HEADERS),
            "file": [at for at, origin in enumerate(table.origins) for _ in origin.rows],
            "row": pl.concat([origin.rows.cast(pl.Int64) for origin in table.origins]),
            "question": responses.rows["question"],
            "attempt": table.text("attempt"),
            "marker": table.text(marker_column(table.frame.columns)),
        }
    ).with_row_index()
    name, answer = ("file", "name"), ("file", "name", "question", "attempt", "marker")
    rows = rows.filter(is_named).filter(pl.struct(answer).is_duplicated().any().over(name))
    rows = rows.with_columns(turn=pl.int_range(pl.len()).over(*answer, "class"))
    own, place = (*name, "class", "turn"), pl.col("index")
    is_alone = pl.col("turn").max().over(*name, "class") == 0
    rows = rows.with_columns(
        is_sure=is_alone | (place.max() - place.min() + 1 == pl.len()).over(own),
        key=pl.format("{} (row {})", "name", pl.col("row").min().over(own)),
    ).with_columns(pl.col("is_sure").all().over(name))
    if (unsure := rows.filter(~pl.col("is_sure"))).height:
        template = (
            "One name answers a question twice, so this test will have no totals: {names}. Before you mark, give"
            " your file a student_id or an attempt column."
        )
        table.warnings.append(
            Notice("namesakes_mixed", template, names=listing(unsure["name"].unique().sort()))
        )
    if not (sure := rows.filter("is_sure")).height:
        return responses
    template = (
        "With no id or e-mail address of their own, rows of the same name are taken as different"
        " students: {names}."
    )
    table.warnings.append(Notice("namesakes", template, names=listing(sure["name"].unique().sort())))
    keys = table.text("student_id").clone().scatter(sure["index"], sure["key"])
    table.frame = table.frame.with_columns(student_id=keys)
    return replace(responses, rows=responses.rows.with_columns(student_id=keys.fill_null(students)))
