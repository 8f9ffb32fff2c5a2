"""The rest of the loop, from a book: measured difficulty, and from that the difficulty of new questions."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from markbook import formats
from markbook.book.desk import Desk
from markbook.book.freezing import marks_table
from markbook.errors import InputError
from markbook.result import Result


def analysis(desk: Desk) -> Result:
    from markbook.verbs.analyze import analyze  # Here and below: seconds that the first page need not wait.

    with desk.book.lock:
        if not desk.book.answers:
            raise InputError("There are no answers in this mark book yet.")
        table = marks_table(desk)
    return analyze(table)


def prediction(desk: Desk, bank: Sequence[Path]) -> Result:
    """This class's questions teach, unless the bank has difficulties of its own, which may be on another scale."""
    from markbook.verbs.predict import predict

    table = formats.load(list(bank), kind="questions")
    table.require("question")
    measured: list[pl.DataFrame] = []
    if not table.text("difficulty").count():
        with suppress(InputError):
            found = analysis(desk).table
            # Where marks are missing, the doubtful answers are, and the rest make a question look easier or harder.
            with desk.book.lock:
                layout = desk.book.layout
                is_done = [not desk.stack(number).counts["review"] for number in layout.questions]
            found = found.filter(is_done).drop_nulls("difficulty")
            # One that cannot teach would be ranked among her new questions.
            found = found.filter(~pl.col("flags").str.contains("too_few_responses"))
            measured = [found] if found.height and "question" in found.columns else []
    return predict([*bank, *measured])
