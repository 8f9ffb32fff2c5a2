"""Reading questions for the difficulty verbs: banks, analyses and response logs, joined into a row a question."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from markbook.difficulty.bank import MAX_CHARACTERS, QuestionBank
from markbook.difficulty.direction import check_direction
from markbook.difficulty.estimates import Observations
from markbook.difficulty.pilot import join_sources
from markbook.formats import Source, load_each
from markbook.formats.reading import AS_GUESSED, Reading
from markbook.notices import Notice, Plural, Remedy
from markbook.tables.questions import Question, prepare_questions
from markbook.tables.table import Table
from markbook.tables.wording import listing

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
    for part in parts:
        check_direction(part, reading)
    table, measured, has_log = join_sources(parts)
    table.require("question")
    _check_size(table)
    questions = prepare_questions(table)
    table, bank = questions.table, QuestionBank.of(questions.items)
    if (huge := np.flatnonzero(np.abs(bank.labels) > _LARGEST_LABEL)).size:
        notice = Notice("label_too_large", "A difficulty must be within ±{most:g}.", most=_LARGEST_LABEL)
        raise table.error(notice, int(huge[0]), "difficulty")
    empty = _without_text(table, questions.items, bank)

    n, share, responses, shared = (
        measured[name].cast(pl.Float64).to_numpy()
        for name in ("n", "difficulty", "responses", "shared_variance")
    )
    sampled = n > 0
    others = np.where(sampled, share, bank.labels)
    if sampled.any() and not (in_shares and np.nanmin(others) >= 0 and np.nanmax(others) <= 1):
        template = (
            "The difficulties do not all run from 0 to 1, so responses cannot update them, and neither `n` "
            "nor a log was used."
        )
        remedy = Remedy(
            "Give each as the share of the marks lost, or name such ratings with --opinion.",
            "Give each as the share of the marks lost.",
        )
        table.warnings.append(Notice("labels_not_shares", template, remedy))
        sampled = np.zeros(len(bank), dtype=bool)
    flagged = (
        table.text("flags").str.contains(r"(^|;)\s*too_few_responses\s*(;|$)").fill_null(False).to_numpy()
    )
    unusable = ~sampled & ~np.isnan(bank.labels) & (flagged | (n == 0))
    if unusable.any():
        thin = Plural(
            "The difficulty of {number:,} question with too few responses was not learnt from.",
            "The difficulty of {number:,} questions with too few responses was not learnt from.",
        )
        table.notes.append(Notice("labels_too_thin", thin, number=int(unusable.sum())))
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
        template = "No question has any text, so there is nothing to predict from."
        raise table.error(Notice("no_question_text", template), 0, "question")
    if len(rows := np.flatnonzero(empty)):
        ids = listing(questions[row].label for row in rows)
        template = Plural(
            "There is no text for {number:,} question ({ids}). Nothing is learnt from such a question, and its "
            "prediction rests on its course and options alone.",
            "There is no text for {number:,} questions ({ids}). Nothing is learnt from such a question, and its "
            "prediction rests on its course and options alone.",
        )
        message = Notice("questions_without_text", template, number=len(rows), ids=ids)
        table.warnings.append(table.error(message, int(rows[0]), "question").placed())
    if long := sum(len(item.stem) >= MAX_CHARACTERS for item in bank.items):
        template = Plural(
            "Only the first {most:,} characters of {number:,} question were read.",
            "Only the first {most:,} characters of {number:,} questions were read.",
        )
        table.notes.append(Notice("questions_cut_short", template, most=MAX_CHARACTERS, number=long))
    return empty


def _check_size(table: Table) -> None:
    rows, courses = table.frame.height, table.text("course").n_unique()
    if not rows:
        raise table.error(Notice("bank_empty", "There are no questions."))
    if rows > MAX_QUESTIONS:
        template = "There are {rows:,} questions; the most in one run is {most:,}."
        raise table.error(Notice("too_many_questions", template, rows=rows, most=MAX_QUESTIONS))
    if courses > MAX_COURSES:
        template = "There are {courses:,} courses; the most is {most:,}."
        notice = Notice("too_many_courses", template, courses=courses, most=MAX_COURSES)
        raise table.error(notice, None, "course")
    if table.text("student_id").n_unique() > 1 and table.text("question").n_unique() < rows:
        remedy = Remedy(
            "Run `markbook analyze` on them, and predict from the result.", "Choose a question bank."
        )
        raise table.error(Notice("responses_for_bank", "These are students' responses.", remedy))
