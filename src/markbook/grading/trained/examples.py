"""The rows of a responses table that a grader can be trained on."""

import polars as pl

from markbook.grading.scorer import Examples
from markbook.tables.responses import Responses
from markbook.tables.table import Table
from markbook.tables.wording import count, listing

MAX_VERDICTS = 20
MAX_VERDICT_LENGTH = 80


def marked_examples(responses: Responses, label: str | None = None) -> Examples:
    """The written answers that have a teacher's mark. What is left out is said in the table's notes."""
    table, questions = responses.table, responses.questions
    written = [
        number for number, question in enumerate(questions) if question.type not in ("choice", "other")
    ]
    rows = responses.rows.with_row_index().filter(pl.col("state") == "marked", pl.col("score").is_not_null())
    usable = rows.filter(pl.col("question").is_in(written), pl.col("answer").str.strip_chars() != "")
    if left_out := len(rows) - len(usable):
        table.notes.append(f"Left out of training: {count(left_out, 'marked row')} with no written answer.")
    bare = [questions[i].label for i in usable["question"].unique().sort() if not questions[i].references]
    if bare:
        table.warnings.append(
            f"There is no reference answer for {listing(bare)}. A model can learn such a question from its "
            "marks, but learns nothing from it about new questions."
        )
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
        raise table.error(
            f"There is no '{label}' column. The columns are: {listing(table.frame.columns, 30)}."
        )
    # Verdicts are saved with the model, so a student's words or name must not pass for one.
    if column in ("answer", "student_id", "student_name", "email", "platform_id") or column in table.earlier:
        raise table.error("A verdict is the teacher's word for an answer, which this is not.", column=label)
    cells = table.text(column).gather(rows).fill_null("")
    spellings: dict[str, str] = {}
    verdicts = [spellings.setdefault(cell.casefold(), cell) for cell in cells]
    kinds = set(verdicts) - {""}
    if len(rows) and not (2 <= len(kinds) <= MAX_VERDICTS and max(map(len, kinds)) <= MAX_VERDICT_LENGTH):
        raise table.error(
            f"A verdict column holds 2 to {MAX_VERDICTS} short values, such as correct and incorrect. "
            f"The marked answers have {count(len(kinds), 'different value')} here.",
            column=label,
        )
    return verdicts
