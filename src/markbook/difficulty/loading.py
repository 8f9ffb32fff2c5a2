"""Reading questions for the difficulty verbs: banks, analyses and response logs, joined into a row a question."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from markbook.difficulty.bank import MAX_CHARACTERS, QuestionBank
from markbook.difficulty.estimates import Observations
from markbook.difficulty.pilot import join_sources
from markbook.formats import Source, load_each
from markbook.formats.reading import AS_GUESSED, Reading
from markbook.tables.questions import Question, prepare_questions
from markbook.tables.table import Table
from markbook.tables.wording import count, listing

MAX_QUESTIONS, MAX_COURSES = 500_000, 1_000
_LARGEST_LABEL = 1e12


@dataclass(frozen=True)
class LoadedBank:
    """`bank` has the labels that may teach, and `seen` all that is known of each question's difficulty.

    `to_predict` says which rows came without a difficulty that stands by itself. `n` is each row's number of
    responses, and `from_log` has the columns that a response log adds to the output.
    """

    table: Table
    questions: list[Question]
    bank: QuestionBank
    seen: Observations
    to_predict: np.ndarray
    n: np.ndarray
    from_log: pl.DataFrame


def read_bank(
    source: Source,
    reading: Reading = AS_GUESSED,
    *,
    in_shares: bool = True,
) -> LoadedBank:
    """`in_shares` is false where a fitted model's difficulties are not shares of the marks."""
    parts = load_each(source, reading, kind="questions")
    table, measured, has_log = join_sources(parts)
    table.require("question")
    _check_size(table)
    questions = prepare_questions(table)
    table, bank = questions.table, QuestionBank.of(questions.items)
    if (huge := np.flatnonzero(np.abs(bank.labels) > _LARGEST_LABEL)).size:
        raise table.error(f"A difficulty must be within ±{_LARGEST_LABEL:g}.", int(huge[0]), "difficulty")
    empty = _without_text(table, questions.items, bank)

    n, share, responses, shared = (
        measured[name].cast(pl.Float64).to_numpy()
        for name in ("n", "difficulty", "responses", "shared_variance")
    )
    sampled = n > 0
    others = np.where(sampled, share, bank.labels)
    if sampled.any() and not (in_shares and np.nanmin(others) >= 0 and np.nanmax(others) <= 1):
        table.warnings.append(
            "The difficulties do not all run from 0 to 1, so responses cannot update them, and neither `n` nor a "
            "log was used. Give each as the share of the marks lost, or name such ratings with --opinion."
        )
        sampled = np.zeros(len(bank), dtype=bool)
    flagged = (
        table.text("flags").str.contains(r"(^|;)\s*too_few_responses\s*(;|$)").fill_null(False).to_numpy()
    )
    unusable = ~sampled & ~np.isnan(bank.labels) & (flagged | (n == 0))
    if unusable.any():
        table.notes.append(
            f"The difficulty of {count(int(unusable.sum()), 'question')} with too few responses was not learnt from."
        )
    labels = np.where(sampled, share, np.where(unusable, np.nan, bank.labels))
    seen = Observations(labels, np.where(sampled, responses, np.inf), np.where(sampled, shared, 0))
    from_log = measured.select(pl.col("n").round().cast(pl.Int64), "facility") if has_log else pl.DataFrame()
    return LoadedBank(
        table,
        questions.items,
        QuestionBank(bank.items, np.where(empty, np.nan, labels), seen.responses if sampled.any() else None),
        seen,
        np.isnan(bank.labels) | flagged | unusable | empty,
        np.where(sampled, n, 0),
        from_log,
    )


def _without_text(table: Table, questions: list[Question], bank: QuestionBank) -> np.ndarray:
    empty = np.array([not item.stem for item in bank.items])
    if empty.all():
        raise table.error("No question has any text, so there is nothing to predict from.", 0, "question")
    if len(rows := np.flatnonzero(empty)):
        ids = listing(questions[row].label for row in rows)
        message = (
            f"There is no text for {count(len(rows), 'question')} ({ids}). Nothing is learnt from such a "
            "question, and its prediction rests on its course and options alone."
        )
        table.warnings.append(str(table.error(message, int(rows[0]), "question")))
    if long := sum(len(item.stem) >= MAX_CHARACTERS for item in bank.items):
        table.notes.append(
            f"Only the first {MAX_CHARACTERS:,} characters of {count(long, 'question')} were read."
        )
    return empty


def _check_size(table: Table) -> None:
    rows, courses = table.frame.height, table.text("course").n_unique()
    if not rows:
        raise table.error("There are no questions.")
    if rows > MAX_QUESTIONS:
        raise table.error(f"There are {rows:,} questions; the most in one run is {MAX_QUESTIONS:,}.")
    if courses > MAX_COURSES:
        raise table.error(f"There are {courses:,} courses; the most is {MAX_COURSES:,}.", None, "course")
    if table.text("student_id").n_unique() > 1 and table.text("question").n_unique() < rows:
        raise table.error(
            "These are students' responses. Run `markbook analyze` on them, and predict from the result."
        )
