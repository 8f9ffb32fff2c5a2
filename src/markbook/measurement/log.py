"""The form in which any log, small or huge, reaches the statistics: batches of numbers.

| column       | type    | meaning                                                             |
|--------------|---------|---------------------------------------------------------------------|
| `row`        | UInt32  | position in the input, for messages and for ties                    |
| `question`   | UInt32  | position among the questions                                        |
| `sitting`    | UInt64  | a hash of the student and the assessment                            |
| `student`    | UInt64  | a hash of the student alone; only where there are assessments       |
| `score`      | Float64 | the mark in points, whoever gave it; null if there is none          |
| `max_score`  | Float64 | null where the question's own maximum applies                       |
| `marker`     | UInt8   | TEACHER, MACHINE or IN_REVIEW; only in `grade`'s output             |
| `blank`      | Boolean | left empty, and the teacher gave no score; only where that can tell |
| `attempt`    | Float64 | only if the input has it, as are the next three                     |
| `time`       | Float64 |                                                                     |
| `answer`     | String  |                                                                     |
| `student_id` | String  | only where abilities are wanted                                     |
| `group`      | String  | only where groups are compared                                      |

Rows that were not shown, or belong to unfinished attempts, are not attempts and never get here.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Protocol

import polars as pl

from markbook.errors import InputError
from markbook.notices import Notice
from markbook.tables.platform_marks import with_held_zeros_counted
from markbook.tables.questions import Question, questions_frame
from markbook.tables.responses import prepare_responses
from markbook.tables.table import Table
from markbook.tables.times import moments
from markbook.tables.wording import listing

TEACHER, MACHINE, IN_REVIEW = 0, 1, 2

# Longer answers are no options of a choice question, so this stands in for them.
TOO_LONG = "\0long"
_LONGEST_OPTION = 300
_CARRIED = ("attempt", "time", "answer", "student_id", "group")


class ResponseLog(Protocol):
    """A source of marks. Its questions, notes and warnings are complete once the batches have been read."""

    expected_rows: int
    notes: list[str]
    warnings: list[str]

    def batches(self) -> Iterator[pl.DataFrame]:
        """The marks, once, in the input's order."""

    def questions(self) -> pl.DataFrame:
        """See `describe`."""

    def error(self, message: str, row: int | None = None) -> InputError:
        """An error that names the file, and the line of a `row`."""


def describe(questions: list[Question]) -> pl.DataFrame:
    """The questions table, always with `assessment`, `type` and `max_score`."""
    frame = questions_frame(questions)
    return frame if "assessment" in frame.columns else frame.with_columns(assessment=pl.lit(None, pl.String))


def find_column(table: Table, header: str) -> str | None:
    """The column that the user knows by this header, in any case."""
    theirs = [name for origin in table.origins for name in origin.headers.values()]
    alike = (
        name for name in (header, *table.frame.columns, *theirs) if name.lower() == header.strip().lower()
    )
    return next((ours for ours in map(table.our_name, alike) if ours in table.frame.columns), None)


def group_column(table: Table, header: str) -> str:
    if (name := find_column(table, header)) is None:
        template = "There is no '{header}' column. The columns are: {columns}."
        notice = Notice("no_such_column", template, header=header, columns=listing(table.frame.columns, 30))
        raise table.error(notice)
    return name


def unscored_note(names: Iterable[str]) -> str:
    return Notice("unscored_left_out", "Left out, as their maximum is 0: {names}.", names=listing(names))


def without_unscored_rows(table: Table) -> Table:
    """A question worth 0 marks, such as a warm-up or a survey, has no share to measure."""
    return _rows_of(table, table.numbers("max_score").ne_missing(0))


def _without_unscored(table: Table, questions: Table | None) -> tuple[Table, Table | None]:
    unscored = table.numbers("max_score").eq_missing(0)
    if questions is not None:
        listed = questions.text("question_id").filter(questions.numbers("max_score").eq_missing(0))
        unscored |= table.text("question_id").is_in(listed.implode()) & table.text("max_score").is_null()
        questions = without_unscored_rows(questions)
    if not (unscored := unscored.fill_null(False)).any():
        return table, questions
    if unscored.all():
        template = "Every question has a maximum of 0, so there is nothing to analyze."
        raise table.error(Notice("all_unscored", template), 0, "max_score")
    names = table.text("question_id").fill_null(table.text("question")).filter(unscored).drop_nulls()
    table = _rows_of(table, ~unscored)
    table.notes.append(unscored_note(names.unique(maintain_order=True)))
    return table, questions


def _rows_of(table: Table, kept: pl.Series) -> Table:
    origins, start = [], 0
    for origin in table.origins:
        origins.append(replace(origin, rows=origin.rows.filter(kept.slice(start, len(origin.rows)))))
        start += len(origin.rows)
    return replace(table.copy(), frame=table.frame.filter(kept), origins=origins)


def check_machine_marks(table: Table, scores: pl.Series, maxima: pl.Series) -> None:
    if "mark" in table.earlier and "mark" in table.frame.columns:
        marks = numbers(table, "mark")
        wrong = scores.is_null() & ((marks > maxima + 0.01) | (marks < 0))
        if wrong.any():
            index = wrong.arg_true()[0]
            template = "The mark {mark:g} is below 0 or above the maximum. Put your own marks in 'score'."
            message = Notice("machine_mark_out_of_range", template, mark=marks[index])
            raise table.error(message, index, "mark")


def to_marks(table: Table, rows: pl.DataFrame, *, whole: bool) -> pl.DataFrame:
    """Marks from a table and its checked `rows`; `whole` says that it is not just one batch of the log.

    `rows` has `row`, `question`, `score`, `max_score`, `student_key` (the student's id in any type, null if
    unknown), and may have `state`, `student_id` and `group`.
    """
    rows = rows.with_columns(_optional_columns(table, whole))
    has = set(rows.columns)
    score, unmarked = pl.col("score"), pl.col("score").is_null()
    sitting = pl.col("student_key").hash()
    if rows["student_key"].has_nulls():  # a row that names nobody is a student of its own
        sitting = pl.when(pl.col("student_key").is_null()).then(pl.col("row").hash(1)).otherwise(sitting)
    optional = {name: pl.col(name) for name in rows.columns if name in _CARRIED}
    if "assessment" in has:
        optional["student"] = sitting
        scoped = sitting ^ pl.col("assessment").hash(2)
        sitting = pl.when(pl.col("assessment").is_null()).then(sitting).otherwise(scoped)
    if "mark" in has:
        # The teacher's score wins even where it was filled in after the last run of `grade`.
        # Under any status but `auto` a mark is a suggestion, or a copy of a score that has since been removed.
        mark = pl.when(unmarked & pl.col("status").is_in(["auto", "review"])).then("mark")
        marker = pl.when(mark.is_null()).then(TEACHER).when(pl.col("status") == "auto").then(MACHINE)
        optional["marker"] = marker.otherwise(IN_REVIEW).cast(pl.UInt8)
        score = score.fill_null(mark)
    if "state" in has:
        rows = rows.filter(~pl.col("state").is_in(["not_shown", "unfinished"]))
        optional["blank"] = unmarked & (pl.col("state") == "blank")
        if "state" in table.frame.columns:
            score = score.fill_null(pl.when(optional["blank"]).then(0.0))
    return rows.select(
        pl.col("row", "question").cast(pl.UInt32), "max_score", sitting=sitting, score=score, **optional
    )


def numbers(table: Table, name: str) -> pl.Series:
    """As `Table.numbers`, for a batch whose Parquet columns may be numbers already."""
    if name in table.frame.columns and table.frame[name].dtype != pl.String:
        column = table.frame[name]
        if column.dtype == pl.Float32:  # by way of text, so that 0.1 stays 0.1
            whole_numbers = (column == column.floor()).all()
            column = column if whole_numbers else column.cast(pl.String)
        column = column.cast(pl.Float64, strict=False).fill_nan(None)
        if column.is_infinite().any():
            template = "'inf' is not a number."
            raise table.error(Notice("infinite_number", template), column.is_infinite().arg_true()[0], name)
        return column
    return table.numbers(name)


def _optional_columns(table: Table, whole: bool) -> list[pl.Series]:
    has = table.frame.columns
    columns = [
        moments(table.frame[name], whole=whole).alias(name) for name in ("attempt", "time") if name in has
    ]
    if "assessment" in has:
        columns.append(table.text("assessment"))
    if "answer" in has:
        answers = table.text("answer").fill_null("")
        columns.append(answers.set(answers.str.len_chars() > _LONGEST_OPTION, TOO_LONG))
    if "mark" in table.earlier and "mark" in has:
        columns += [numbers(table, "mark"), table.text("status").str.to_lowercase()]
    return columns


class LoadedLog:
    """A table that is in memory already, as a log of one batch."""

    def __init__(
        self, table: Table, questions: Table | None, *, name_students: bool, by: str | None = None
    ) -> None:
        table, questions = _without_unscored(table, questions)
        self.responses = prepare_responses(with_held_zeros_counted(table), questions)
        self._group = by and group_column(self.responses.table, by)
        self._name_students = name_students
        self.expected_rows = table.frame.height
        self.notes, self.warnings = self.responses.table.notes, self.responses.table.warnings

    def batches(self) -> Iterator[pl.DataFrame]:
        table = self.responses.table
        rows = self.responses.rows.drop("answer").with_row_index("row")
        rows = rows.with_columns(student_key="student_id")
        if self._group:
            rows = rows.with_columns(group=table.text(self._group))
        check_machine_marks(table, rows["score"], rows["max_score"])
        yield to_marks(table, rows if self._name_students else rows.drop("student_id"), whole=True)

    def questions(self) -> pl.DataFrame:
        return describe(self.responses.questions)

    def error(self, message: str, row: int | None = None) -> InputError:
        return self.responses.table.error(message, row)
