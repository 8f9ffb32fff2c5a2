"""The predicted questions of each course, as the terminal and the report show them."""

import math
from collections.abc import Iterator
from typing import Any

import polars as pl

from markbook.notices import Phrase
from markbook.result import Result
from markbook.tables.cells import parse_numbers


def is_piloted(summary: dict[str, Any]) -> bool:
    return bool(summary["estimates"] and summary["estimates"]["with_responses"])


def course_rows(result: Result) -> Iterator[tuple[dict[str, Any], list[dict[str, Any]]]]:
    """Each course that has predictions: its entry in the summary, and its predicted rows, hardest first.

    Where there are responses, the rows are all that have an interval, and their estimates stand as `predicted`.
    Rows that nothing places have no `rank`, and come last in the order given.
    """
    table = result.table
    names = pl.col("course").str.strip_chars().fill_null("") if "course" in table.columns else pl.lit("")
    table = table.with_columns(course=names)
    if is_piloted(result.summary):
        table = table.filter(pl.col("estimate_low") < pl.col("estimate_high"))
        table = table.with_columns(
            predicted="estimate",
            low="estimate_low",
            high="estimate_high",
            n=parse_numbers(table["n"].cast(pl.String))[0].fill_null(0).cast(pl.Int64),
        )
        placed = pl.when((pl.col("n") > 0) | pl.col("rank").is_not_null()).then("estimate")
        table = table.with_columns(rank=placed.rank("min", descending=True).over("course"))
    shown = table.drop_nulls("predicted").sort("rank", nulls_last=True, maintain_order=True)
    shown = shown.select(pl.col("^(question_id|question|predicted|low|high|rank|drivers|course|n)$"))
    by_course = shown.partition_by("course", as_dict=True)
    for course in result.summary["courses"]:
        if (course["course"],) in by_course:
            yield course, by_course[course["course"],].to_dicts()


def worth_sentence(summary: dict[str, Any]) -> str:
    return Phrase(
        "A question's text, the opinion and its course's level together count for about {text_worth:.0f} "
        "right-or-wrong responses; the level alone would count for {level_worth:.0f}."
        if summary["opinion"]
        else "A question's text and its course's level together count for about {text_worth:.0f} "
        "right-or-wrong responses; the level alone would count for {level_worth:.0f}.",
        **summary["estimates"],
    )


def digits_for(summary: dict[str, Any]) -> int:
    """Decimals that show a hundredth of the scale."""
    low, high = summary["scale"]
    return max(0, 2 - math.floor(math.log10(high - low))) if high > low else 2
