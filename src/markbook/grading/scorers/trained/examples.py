"""The marked answers that a grader is trained on, and which of them are held out to stop it and measure it."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from markbook.grading.question import question_key
from markbook.notices import Notice, Plural
from markbook.tables.questions import Question
from markbook.tables.responses import Responses
from markbook.tables.table import Table
from markbook.tables.wording import listing

MAX_VERDICTS = 20
MAX_VERDICT_LENGTH = 80

HELD_OUT = 0.1
# A small set gives up as much as a fifth to reach this many.
ENOUGH_HELD_OUT = 300
# More would cost training data and time, and make the estimate little better.
MOST_HELD_OUT = 3000

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Examples:
    """Marked answers to train on. The lists run in step, an entry an answer."""

    questions: list[Question]
    answers: list[str]
    shares: np.ndarray  # The teacher's mark over the maximum.
    labels: list[str] | None = None  # Verdicts, such as "contradictory".


@dataclass(frozen=True)
class NetworkOutput:
    """What a trained model gives for some answers, before it knows anything of this teacher."""

    shares: np.ndarray  # (n,) expected share of the maximum, 0 to 1.
    vectors: np.ndarray  # (n, d) unit vectors; near each other where answers to one question are alike.
    labels: list[str] | None = None


def marked_examples(responses: Responses, label: str | None = None) -> Examples:
    """The written answers that have a teacher's mark. What is left out is said in the table's notes."""
    table, questions = responses.table, responses.questions
    written = [
        number for number, question in enumerate(questions) if question.type not in ("choice", "other")
    ]
    rows = responses.rows.with_row_index().filter(pl.col("state") == "marked", pl.col("score").is_not_null())
    usable = rows.filter(pl.col("question").is_in(written), pl.col("answer").str.strip_chars() != "")
    if left_out := len(rows) - len(usable):
        template: str = Plural(
            "Left out of training: {number:,} marked row with no written answer.",
            "Left out of training: {number:,} marked rows with no written answer.",
        )
        table.notes.append(Notice("left_out_of_training", template, number=left_out))
    bare = [questions[i].label for i in usable["question"].unique().sort() if not questions[i].references]
    if bare:
        template = (
            "There is no reference answer for {questions}. A model can learn such a question from its "
            "marks, but learns nothing from it about new questions."
        )
        table.warnings.append(Notice("training_without_reference", template, questions=listing(bare)))
    return Examples(
        [questions[number] for number in usable["question"]],
        usable["answer"].to_list(),
        (usable["score"] / usable["max_score"]).clip(0, 1).to_numpy(),
        None if label is None else _verdicts(table, label, usable["index"]),
    )


def _verdicts(table: Table, label: str, rows: pl.Series) -> list[str]:
    """Each row's verdict, or "" where it has none. Spellings that differ only in case are one verdict."""
    column = table.our_name(label)
    if column not in table.frame.columns:
        template = "There is no '{label}' column. The columns are: {columns}."
        raise table.error(
            Notice("no_label_column", template, label=label, columns=listing(table.frame.columns, 30))
        )
    # Verdicts are saved with the model, so a student's words or name must not pass for one.
    if column in ("answer", "student_id", "student_name", "email", "platform_id") or column in table.earlier:
        template = "A verdict is the teacher's word for an answer, which this is not."
        raise table.error(Notice("label_not_verdict", template), column=label)
    cells = table.text(column).gather(rows).fill_null("")
    spellings: dict[str, str] = {}
    verdicts = [spellings.setdefault(cell.casefold(), cell) for cell in cells]
    kinds = set(verdicts) - {""}
    if len(rows) and not (2 <= len(kinds) <= MAX_VERDICTS and max(map(len, kinds)) <= MAX_VERDICT_LENGTH):
        template = Plural(
            "A verdict column holds 2 to {most} short values, such as correct and incorrect. The marked "
            "answers have {number:,} different value here.",
            "A verdict column holds 2 to {most} short values, such as correct and incorrect. The marked "
            "answers have {number:,} different values here.",
        )
        raise table.error(
            Notice("bad_verdict_column", template, most=MAX_VERDICTS, number=len(kinds)),
            column=label,
        )
    return verdicts


@dataclass(frozen=True)
class Split:
    """Row numbers. `seen` answers belong to questions in `train`; `unseen` ones are whole questions."""

    train: Rows
    seen: Rows
    unseen: Rows

    @property
    def held_out(self) -> Rows:
        return np.concatenate([self.seen, self.unseen])

    def stopping(self, use: str) -> Rows:
        """The held-out rows that are like the answers the model will be used on."""
        rows = {"same-questions": self.seen, "new-questions": self.unseen}.get(use, self.held_out)
        return rows if len(rows) else self.held_out


def hold_out(examples: Examples, seed: int) -> Split:
    """Set aside a tenth of the questions whole, then a tenth of the answers to the others."""
    random = np.random.default_rng(seed)
    keys = {question: question_key(question) for question in set(examples.questions)}
    _, groups, sizes = np.unique(
        [keys[question] for question in examples.questions], return_inverse=True, return_counts=True
    )
    # One question says little about the next, so a small set gives up to three.
    wanted = max(round(HELD_OUT * len(sizes)), min(3, len(sizes) // 4))
    room = min(0.3 * len(groups), max(MOST_HELD_OUT, 3 * sizes.mean()))
    chosen: list[int] = []
    for group in random.permutation(len(sizes)):
        if len(chosen) < wanted and sizes[group] <= room:
            chosen.append(group)
            room -= sizes[group]
    unseen = np.isin(groups, chosen)

    rest = random.permutation(np.flatnonzero(~unseen))
    # Each question keeps an answer in training, or it would not be a seen question.
    spare = np.delete(rest, np.unique(groups[rest], return_index=True)[1])
    enough = max(HELD_OUT * len(rest), min(2 * HELD_OUT * len(rest), ENOUGH_HELD_OUT))
    seen = spare[: min(MOST_HELD_OUT, round(enough))]
    return Split(np.setdiff1d(rest, seen), np.sort(seen), np.flatnonzero(unseen))


def take(examples: Examples, rows: Rows) -> Examples:
    return Examples(
        [examples.questions[row] for row in rows],
        [examples.answers[row] for row in rows],
        examples.shares[rows],
        examples.labels and [examples.labels[row] for row in rows],
    )
