"""The responses table: checked, completed and joined to its questions."""

from dataclasses import dataclass

import polars as pl

from markbook.tables.cells import number_text, parse_numbers
from markbook.tables.columns import question_columns
from markbook.tables.inline import identify_questions, inline_questions
from markbook.tables.matching import add_question_table
from markbook.tables.questions import Question, to_questions
from markbook.tables.states import check_scores, read_states
from markbook.tables.table import Table
from markbook.tables.templates import without_template
from markbook.tables.wording import count, listing


@dataclass(frozen=True)
class Responses:
    """`rows` has a row for each of `table`'s.

    Its columns are `question` (an index into `questions`), `student_id` (null if unknown),
    `answer`, `score`, `max_score`, `state` and `attachment`.
    """

    table: Table
    questions: list[Question]
    rows: pl.DataFrame


def prepare_responses(table: Table, questions: Table | None = None) -> Responses:
    """Check and complete a responses table.

    The returned table also holds the derived ids, what `questions` added and a `score` column to
    fill in, so that a command's output can be read again by itself.
    """
    table = table.copy()
    if table.frame.is_empty():
        raise table.error("There are no responses below the header.")
    table.require("answer", "score")
    identify_questions(table)
    _split_fractions(table)
    facts, position = inline_questions(table)
    if questions is not None:
        inline, facts = facts, add_question_table(facts, questions, table)
        _write_inline(table, inline, facts, position)
    answers = without_template(table.text("answer"), facts["response_template"].gather(position))
    scores = _with_certain_zeros(table, facts["type"].gather(position))
    rows = read_states(table, scores, answers).with_columns(position)
    if damaged := int(rows["answer"].is_in(["#NAME?", "#VALUE!", "#REF!"]).sum()):
        table.warnings.append(
            f"An error such as #NAME? stands in place of {count(damaged, 'answer')}. A spreadsheet does this"
            " to text that begins with = or -; use the file as it was downloaded."
        )
    facts = _derive_maxima(table, facts, rows)
    usual = facts["max_score"].gather(position)
    maxima = table.numbers("max_score").fill_null(usual)
    check_scores(table, rows["score"], maxima)
    if (maxima != usual).any():
        ids = facts["question_id"].gather(position.filter(maxima != usual).unique().sort())
        table.warnings.append(f"The maximum differs from row to row for {listing(ids)}.")
    if "state" in table.frame.columns:
        table.frame = table.frame.with_columns(rows["state"])
    if "score" not in table.frame.columns:
        place = table.frame.columns.index("answer") + 1
        table.frame = table.frame.clone().insert_column(place, table.text("score"))
    rows = rows.with_columns(student_id=_students(table), max_score=maxima).select(
        "question", "student_id", "answer", "score", "max_score", "state", "attachment"
    )
    return Responses(table, to_questions(facts, table), rows)


def _split_fractions(table: Table) -> None:
    """A score written `3/5` is 3, and says that the maximum is 5."""
    if "score" not in table.frame.columns or not table.frame["score"].str.contains("/", literal=True).any():
        return
    cells = table.text("score")
    earned, out_of = (cells.str.extract(r"^([\d.,]+)\s*/\s*([\d.,]+)$", group) for group in (1, 2))
    clash = parse_numbers(out_of)[0] != table.numbers("max_score")
    if clash.any():
        index = clash.arg_true()[0]
        message = f"'{cells[index]}' is not out of the maximum, {table.text('max_score')[index]}."
        raise table.error(message, index, "score")
    if earned.count():
        maxima = table.text("max_score").fill_null(out_of)
        table.frame = table.frame.with_columns(score=earned.fill_null(cells), max_score=maxima)


def _with_certain_zeros(table: Table, types: pl.Series) -> pl.Series:
    """A platform's 0 is held back while it may be an unmarked essay's. For a choice it is a mark."""
    scores = table.numbers("score")
    if "platform_score" in table.frame.columns:
        certain = scores.is_null() & (table.text("platform_score") == "0").fill_null(False)
        certain = certain & (types == "choice").fill_null(False)
        if certain.any():
            scores = scores.set(certain, 0.0)
            table.frame = table.frame.with_columns(table.text("score").set(certain, "0"))
    return scores


def _students(table: Table) -> pl.Series:
    students = table.text("student_id")
    for name in ("email", "platform_id", "student_name"):
        other = table.text(name)
        if (students.is_null() & other.is_not_null()).any():
            students = students.fill_null(other)
            table.notes.append(f"Students without a student_id are told apart by '{name}'.")
    return students


def _write_inline(table: Table, inline: pl.DataFrame, facts: pl.DataFrame, position: pl.Series) -> None:
    for name in question_columns(facts.columns):
        unchanged = name in inline.columns and inline[name].equals(facts[name])
        if unchanged or name == "difficulty":
            continue
        column = facts[name].gather(position)
        if name == "max_score":
            column = table.numbers(name).fill_null(column)
        if column.dtype == pl.Float64:
            column = pl.select(number_text(pl.lit(column))).to_series()
        if name in table.frame.columns or column.null_count() < len(column):
            table.frame = table.frame.with_columns(column.alias(name))


def _derive_maxima(table: Table, facts: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """A guessed maximum is not written out: it must be free to rise with her next marks."""
    missing = facts["max_score"].is_null()
    if not missing.any():
        return facts
    highest = rows.group_by("question").agg(pl.col("score").max()).sort("question")["score"]
    guess = highest.ceil().clip(lower_bound=1).fill_null(1.0)
    ids = facts["question_id"].filter(missing)
    guessed = (f"{name}: {top:g}" for name, top in zip(ids, guess.filter(missing), strict=True))
    right_or_wrong = rows["score"].is_in([0.0, 1.0]).all() and rows["score"].is_not_null().any()
    (table.notes if right_or_wrong else table.warnings).append(
        f"No max_score is given for {count(len(ids), 'question')}, so the highest score, or 1, is"
        f" taken as the maximum ({listing(guessed)}). Add a max_score column if that is wrong."
    )
    return facts.with_columns(pl.col("max_score").fill_null(guess))
