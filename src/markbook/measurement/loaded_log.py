"""A table that is in memory already, as a log of one batch."""

from collections.abc import Iterator

import polars as pl

from markbook.errors import InputError
from markbook.measurement.marks import check_machine_marks, describe, to_marks
from markbook.tables.responses import prepare_responses
from markbook.tables.table import Table


class LoadedLog:
    def __init__(self, table: Table, questions: Table | None, *, name_students: bool) -> None:
        self._responses = prepare_responses(table, questions)
        self._name_students = name_students
        self.expected_rows = table.frame.height
        self.notes, self.warnings = self._responses.table.notes, self._responses.table.warnings

    def batches(self) -> Iterator[pl.DataFrame]:
        table = self._responses.table
        rows = self._responses.rows.drop("answer").with_row_index("row")
        rows = rows.with_columns(student_key="student_id")
        check_machine_marks(table, rows["score"], rows["max_score"])
        yield to_marks(table, rows if self._name_students else rows.drop("student_id"), whole=True)

    def questions(self) -> pl.DataFrame:
        return describe(self._responses.questions)

    def error(self, message: str, row: int | None = None) -> InputError:
        return self._responses.table.error(message, row)
