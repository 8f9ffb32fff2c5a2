"""A log too large to load, checked and encoded a batch at a time.

The checks on single rows run on each batch. All that concerns questions is left to `prepare_responses`, as
for a small file: it gets a table of just the rows that said something new about a question.
"""

from collections.abc import Iterator, Sequence
from typing import Protocol

import polars as pl

from markbook.errors import InputError
from markbook.measurement.log import (
    check_machine_marks,
    describe,
    group_column,
    numbers,
    to_marks,
    unscored_note,
)
from markbook.measurement.question_index import QuestionIndex
from markbook.notices import Notice
from markbook.tables.cells import as_text
from markbook.tables.columns import question_columns
from markbook.tables.questions import question_facts
from markbook.tables.responses import prepare_responses, split_fractions
from markbook.tables.states import check_scores, read_states
from markbook.tables.table import Origin, Table
from markbook.tables.wording import summed

_MOST_ROWS = 2**32 - 1
_STUDENT_COLUMNS = ("student_id", "email", "platform_id", "student_name")
_ROW_COLUMNS = ("score", "answer", "state", "attempt", "time")
# These stay as Parquet has them, since turning millions of numbers into text and back is slow.
_MAY_BE_NUMBERS = ("student_id", "question_id", "score", "max_score", "mark", "attempt", "time")


class LogFile(Protocol):
    """One file: see `formats.streaming`."""

    @property
    def file(self) -> str | None: ...
    @property
    def head(self) -> Table: ...
    @property
    def expected_rows(self) -> int: ...
    @property
    def first_row(self) -> int: ...
    def batches(self, names: list[str]) -> Iterator[pl.DataFrame]: ...


class StreamedLog:
    def __init__(
        self,
        streams: Sequence[LogFile],
        questions: Table | None,
        *,
        name_students: bool,
        by: str | None = None,
    ) -> None:
        self._streams, self._bank, self._name_students = streams, questions, name_students
        self._by, self._unscored = by, dict[str, None]()
        self._index = QuestionIndex()
        self._starts: list[int] = []
        self._row_warnings: list[str] = []
        self.expected_rows = sum(stream.expected_rows for stream in streams)
        self.notes = [note for stream in streams for note in stream.head.notes]
        self.warnings = [warning for stream in streams for warning in stream.head.warnings]

    def batches(self) -> Iterator[pl.DataFrame]:
        done = 0
        for stream in self._streams:
            self._starts.append(done)
            has = stream.head.frame.columns
            graded = ("mark", "status") if "mark" in stream.head.earlier else ()
            names = [name for name in (*_STUDENT_COLUMNS, *_ROW_COLUMNS, *graded) if name in has]
            group = self._by and group_column(stream.head, self._by)
            wanted = dict.fromkeys([*question_columns(has), *names, *filter(None, [group])])
            for batch in stream.batches(list(wanted)):
                if done + batch.height > _MOST_ROWS:
                    template = "The log is past the limit of {most_rows:,} rows."
                    raise self.error(Notice("too_many_rows", template, most_rows=_MOST_ROWS))
                yield self._encode(stream, batch.with_row_index("row", done), group)
                done += batch.height

    def questions(self) -> pl.DataFrame:
        responses = prepare_responses(self._index.table(), self._bank)
        if self._unscored:
            self.notes.append(unscored_note(self._unscored))
        self.notes += responses.table.notes
        self.warnings += summed(self._row_warnings)
        self.warnings += responses.table.warnings
        return describe(responses.questions)

    def error(self, message: str, row: int | None = None) -> InputError:
        if row is None:
            return InputError(message, file=", ".join(one.file for one in self._streams if one.file) or None)
        start, stream = [pair for pair in zip(self._starts, self._streams, strict=False) if pair[0] <= row][
            -1
        ]
        return InputError(message, file=stream.file, row=row - start + stream.first_row)

    def _encode(self, stream: LogFile, batch: pl.DataFrame, group: str | None) -> pl.DataFrame:
        typed = [name for name in _MAY_BE_NUMBERS if name in batch.columns and _stays_typed(batch[name])]
        batch = batch.with_columns(as_text(column) for column in batch.drop("row", *typed))
        shift = stream.first_row - self._starts[-1]

        def table_of(rows: pl.DataFrame) -> Table:
            origin = Origin(stream.file, rows["row"].cast(pl.Int64) + shift, stream.head.origins[0].headers)
            return Table(rows, origins=[origin], earlier=stream.head.earlier)

        table = table_of(batch)
        if batch.schema.get("score") == pl.String and batch.schema.get("max_score", pl.String) == pl.String:
            split_fractions(table)
            batch = table.frame
        if (unscored := _is_unscored(batch)).any():
            self._unscored |= dict.fromkeys(as_text(batch["question_id"].filter(unscored)).drop_nulls())
            batch = batch.filter(~unscored)
            table = table_of(batch)
        codes = self._index.codes(table)
        if codes.has_nulls():  # empty rows and repeated headers
            batch, codes = batch.filter(codes.is_not_null()), codes.drop_nulls()
            table = table_of(batch)
        scores, maxima = numbers(table, "score"), numbers(table, "max_score")
        rows = pl.DataFrame({"score": scores})
        if "state" in batch.columns or "answer" in batch.columns:
            rows = read_states(table, scores).select("score", "state")
        scores = rows["score"]
        if (maxima <= 0).any():
            question_facts(self._index.table())  # raises, in the words that a small file gets
        if (scores > maxima).any() or (scores < 0).any():
            check_scores(table, scores, maxima.fill_null(float("inf")))
        check_machine_marks(table, scores, maxima)
        if maxima.has_nulls():
            self._index.note_highest(table, codes, scores.set(maxima.is_not_null(), None))
        self._row_warnings += table.warnings

        students = self._students(table)
        rows = rows.with_columns(batch["row"], question=codes, max_score=maxima, student_key=students)
        if self._name_students:
            rows = rows.with_columns(student_id=as_text(students))
        if group:
            rows = rows.with_columns(group=as_text(table.frame[group]).str.strip_chars().replace("", None))
        return to_marks(table, rows, whole=False)

    def _students(self, table: Table) -> pl.Series:
        names = [name for name in _STUDENT_COLUMNS if name in table.frame.columns]
        if (
            names == ["student_id"]
            and len(self._streams) == 1
            and table.frame["student_id"].dtype.is_integer()
        ):
            return table.frame["student_id"]
        students = pl.repeat(None, table.frame.height, dtype=pl.String, eager=True)
        for name in names:
            if students.has_nulls():
                other = as_text(table.frame[name]).str.strip_chars().replace("", None)
                if name != "student_id" and (students.is_null() & other.is_not_null()).any():
                    template = "Students without a student_id are told apart by '{name}'."
                    self.notes.append(Notice("students_told_apart", template, name=name))
                students = other if name == names[0] else students.fill_null(other)
        return students


def _is_unscored(batch: pl.DataFrame) -> pl.Series:
    """Which rows have a maximum of 0. A cell that is no number is left for the checks that follow."""
    maxima = batch.get_column("max_score", default=pl.Series([None], dtype=pl.Float64))
    return maxima.cast(pl.Float64, strict=False).eq_missing(0)


def _stays_typed(column: pl.Series) -> bool:
    if column.name in ("score", "mark") and column.dtype == pl.Boolean:
        return True
    return column.dtype.is_numeric() or (column.dtype.is_temporal() and column.name == "time")
