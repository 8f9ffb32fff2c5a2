"""`assemble`: choose the questions of a test from a bank whose difficulties are known."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

from markbook import formats
from markbook.api.language import takes_language
from markbook.difficulty.direction import check_direction
from markbook.errors import InputError
from markbook.formats.reading import Reading
from markbook.measurement.choosing import Range, choose_test
from markbook.notices import Notice
from markbook.result import Result

MOST_CHOSEN = 1_000


@takes_language
def assemble(
    bank: formats.Source,
    /,
    *,
    count: int,
    difficulty: float | None = None,
    pass_mark: float | None = None,
    marks: Range | None = None,
    topics: Mapping[str, Range] | None = None,
    max_similarity: float = 0.8,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    row_roles: Mapping[int, str] | None = None,
) -> Result:
    """Choose `count` questions from the output of `analyze` or `predict`. The table has their rows.

    The test has the `difficulty` asked for (0.5 by default), or tells the most about a student at `pass_mark`,
    a share of the whole bank's marks. `marks` limits its total, and `topics` its questions on each topic, where
    "*" stands for each topic not named. A limit is a number or a pair (least, most). Topics are read from the
    column `topic`, or else `course`. No two questions' wording is more alike than `max_similarity`.
    """
    _check_options(count, difficulty, pass_mark, topics, max_similarity)
    columns = dict(columns or {})
    topic_header = columns.pop("topic", None)
    reading = Reading(columns, encoding, sheet, header_row, row_roles)
    table = formats.load(bank, reading, kind="questions")
    check_direction(table, reading)
    return choose_test(table, count, difficulty, pass_mark, marks, topics, topic_header, max_similarity)


def _check_options(count: Any, difficulty: Any, pass_mark: Any, topics: Any, max_similarity: Any) -> None:
    if not isinstance(count, Integral) or not 1 <= int(count) <= MOST_CHOSEN:
        template = "count is a whole number from 1 to {most:,}, not {count!r}."
        raise InputError(Notice("bad_count", template, most=MOST_CHOSEN, count=count))
    if difficulty is not None and pass_mark is not None:
        raise InputError(Notice("two_targets", "Give a difficulty or a pass mark, not both."))
    shares = {"difficulty": difficulty, "pass_mark": pass_mark, "max_similarity": max_similarity}
    for name, share in shares.items():
        is_needed = share is not None or name == "max_similarity"
        if is_needed and not (isinstance(share, Real) and 0 <= float(share) <= 1):
            template = "{name} is a share from 0 to 1, such as 0.6, not {share!r}."
            raise InputError(Notice("bad_share", template, name=name, share=share))
    if not isinstance(topics, Mapping | None):
        template = 'topics maps names to limits, as in {{"Algebra": (2, 4)}}, and is not {topics!r}.'
        raise InputError(Notice("bad_topics", template, topics=topics))
