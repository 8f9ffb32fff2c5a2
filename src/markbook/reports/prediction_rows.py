"""The predicted questions of each course, as the terminal and the report show them."""

import math
from collections.abc import Iterator
from typing import Any

import polars as pl

from markbook.result import Result


def course_rows(result: Result) -> Iterator[tuple[dict[str, Any], list[dict[str, Any]]]]:
    """Each course that has predictions: its entry in the summary, and its predicted rows, hardest first."""
    table = result.table.filter(pl.col("predicted").is_not_null()).sort("rank", maintain_order=True)
    names = pl.col("course").str.strip_chars().fill_null("") if "course" in table.columns else pl.lit("")
    shown = table.select(
        "question_id", "question", "predicted", "low", "high", "rank", "drivers", course=names
    )
    by_course = shown.partition_by("course", as_dict=True)
    for course in result.summary["courses"]:
        if (course["course"],) in by_course:
            yield course, by_course[course["course"],].to_dicts()


def digits_for(summary: dict[str, Any]) -> int:
    """Decimals that show a hundredth of the scale."""
    low, high = summary["scale"]
    return max(0, 2 - math.floor(math.log10(high - low))) if high > low else 2
