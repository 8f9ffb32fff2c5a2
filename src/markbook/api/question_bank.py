"""Reading a table of questions for the difficulty verbs."""

from collections.abc import Mapping

import numpy as np

from markbook.difficulty.bank import MAX_CHARACTERS, QuestionBank
from markbook.formats import Source, load
from markbook.tables.questions import prepare_questions
from markbook.tables.table import Table
from markbook.tables.wording import count, listing

MAX_QUESTIONS, MAX_COURSES = 500_000, 1_000
_LARGEST_LABEL = 1e12


def read_bank(
    source: Source, columns: Mapping[str, str] | None, encoding: str | None, sheet: str | None
) -> tuple[Table, QuestionBank]:
    """The table, and its questions without the labels that must not teach."""
    table = load(source, kind="questions", columns=columns, encoding=encoding, sheet=sheet)
    table.require("question")
    _check_size(table)
    questions = prepare_questions(table)
    table, bank = questions.table, QuestionBank.of(questions.items)
    if (huge := np.flatnonzero(np.abs(bank.labels) > _LARGEST_LABEL)).size:
        raise table.error(f"A difficulty must be within ±{_LARGEST_LABEL:g}.", int(huge[0]), "difficulty")

    empty = np.flatnonzero([not item.stem for item in bank.items])
    if len(empty) == len(bank):
        raise table.error("No question has any text, so there is nothing to predict from.", 0, "question")
    if len(empty):
        ids = listing(questions.items[row].label for row in empty)
        message = (
            f"There is no text for {count(len(empty), 'question')} ({ids}). Nothing is learnt from such a "
            "question, and its prediction rests on its course and options alone."
        )
        table.warnings.append(str(table.error(message, int(empty[0]), "question")))
    if long := sum(len(item.stem) >= MAX_CHARACTERS for item in bank.items):
        table.notes.append(
            f"Only the first {MAX_CHARACTERS:,} characters of {count(long, 'question')} were read."
        )

    flagged = table.text("flags").str.contains(r"(^|;)\s*too_few_responses\s*(;|$)").fill_null(False)
    unsure = np.intersect1d(flagged.arg_true().to_numpy(), bank.labelled)
    if len(unsure):
        table.notes.append(
            f"The difficulty of {count(len(unsure), 'question')} with too few responses was not learnt from."
        )
    return table, bank.hiding(np.concatenate([empty, unsure]).astype(np.intp))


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
