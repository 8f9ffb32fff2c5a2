"""The responses table: checked, completed and joined to its questions."""

from dataclasses import dataclass

import polars as pl

from markbook.notices import Notice, Plural, Remedy
from markbook.tables.cells import SPREADSHEET_ERRORS, number_text, parse_numbers
from markbook.tables.columns import question_columns
from markbook.tables.identifiers import name_to_show
from markbook.tables.inline import identify_questions, inline_questions
from markbook.tables.matching import add_question_table
from markbook.tables.platform_marks import (
    set_aside_marks,
    warn_of_contradictions,
    with_certain_zeros,
    with_zeros_for_review,
)
from markbook.tables.questions import Question, to_questions
from markbook.tables.schemes import scheme_maxima, with_criteria_given
from markbook.tables.states import check_scores, read_states, without_template
from markbook.tables.table import Table
from markbook.tables.wording import column_words, listing, with_maximum


@dataclass(frozen=True)
class Responses:
    """`rows` has a row for each of `table`'s.

    Its columns are `question` (an index into `questions`), `student_id` (null if unknown),
    `answer`, `score`, `max_score`, `state`, `attachment`, `scan` (as `read_states` has it) and `criteria`
    (those given: "" for none, null if not said).
    """

    table: Table
    questions: list[Question]
    rows: pl.DataFrame


@dataclass(frozen=True)
class Asked:
    """What is known of a responses table's questions. The frames have a row for each."""

    questions: list[Question]
    facts: pl.DataFrame
    added: pl.DataFrame  # The columns that a questions table changed or filled.


def prepare_responses(table: Table, questions: Table | None = None) -> Responses:
    """Check and complete a responses table.

    The returned table also holds the derived ids, what `questions` added and a `score` column to
    fill in, so that a command's output can be read again by itself.
    """
    table = table.copy()
    identify_rows(table)
    return complete_rows(table, *describe_questions(table, questions))


def identify_rows(table: Table) -> None:
    """Give each row its `question_id`, and its score as a lone number."""
    if table.frame.is_empty():
        raise table.error(Notice("no_responses", "There are no responses below the header."))
    table.require("score", "answer")
    identify_questions(table)
    split_fractions(table)


def describe_questions(table: Table, questions: Table | None) -> tuple[Asked, pl.Series]:
    """The questions, and each row's. Of a large file it needs only the rows that say something new of one."""
    facts, position = inline_questions(table)
    added = pl.DataFrame()
    if questions is not None:
        inline, facts = facts, add_question_table(facts, questions, table)
        added = facts.select(_added_columns(table, inline, facts))
    facts = _derive_maxima(table, scheme_maxima(table, facts, position), position)
    differs = table.numbers("max_score") != facts["max_score"].gather(position)
    if differs.any():
        ids = _titles(facts[position.filter(differs).unique().sort()])
        table.warnings.append(
            Notice("maximum_varies", "The maximum differs from row to row for {ids}.", ids=listing(ids))
        )
    described = to_questions(with_zeros_for_review(table, facts, position), table)
    for question in described:
        needed = int(question.match.partition(" ")[2] or 1)
        if 0 < len(question.references) < needed and not question.scheme:
            raise table.error(
                Notice(
                    "too_few_references",
                    Plural(
                        "Question {title} asks for {match} of {number:,} reference. Put each point in a column of its"
                        " own: reference, reference_2 and so on.",
                        "Question {title} asks for {match} of {number:,} references. Put each point in a column of"
                        " its own: reference, reference_2 and so on.",
                    ),
                    title=question.title,
                    match=question.match,
                    number=len(question.references),
                ),
                column="match",
            )
    return Asked(described, facts, added), position


def complete_rows(table: Table, asked: Asked, position: pl.Series) -> Responses:
    """Check and complete some or all of the rows. `position` is each one's place among the questions."""
    facts = asked.facts
    for column in asked.added:
        _write_inline(table, column.gather(position))
    answers = without_template(table.text("answer"), facts["response_template"].gather(position))
    set_aside_marks(table, facts["regrade"].gather(position))
    scores = with_certain_zeros(table, facts["type"].gather(position))
    scores, criteria = with_criteria_given(table, asked.questions, position, scores)
    rows = read_states(table, scores, answers).with_columns(question=position, criteria=criteria)
    if damaged := int(rows["answer"].is_in(SPREADSHEET_ERRORS[:3]).sum()):
        table.warnings.append(
            Notice(
                "answers_lost",
                "An error such as #NAME? stands in place of {number:,} of the answers. A spreadsheet does"
                " this to text that begins with = or -; use the file as it was downloaded.",
                number=damaged,
            )
        )
    maxima = table.numbers("max_score").fill_null(facts["max_score"].gather(position))
    check_scores(table, rows["score"], maxima)
    if "state" in table.frame.columns:
        table.frame = table.frame.with_columns(rows["state"])
    if "score" not in table.frame.columns:
        place = table.frame.columns.index("answer") + 1
        table.frame = table.frame.clone().insert_column(place, table.text("score"))
    rows = rows.with_columns(student_id=_students(table), max_score=maxima).select(
        "question", "student_id", "answer", "score", "max_score", "state", "attachment", "scan", "criteria"
    )
    warn_of_contradictions(table, asked.questions, rows)
    return Responses(table, asked.questions, rows)


def counted_scores(table: Table, scores: pl.Series) -> pl.Series:
    """Without those of rows that were not shown or are unfinished."""
    if "state" not in table.frame.columns:
        return scores
    return read_states(table.copy(), scores)["score"]


def split_fractions(table: Table) -> None:
    """A score written `3/5` is 3, and says that the maximum is 5."""
    if "score" not in table.frame.columns or not table.frame["score"].str.contains("/", literal=True).any():
        return
    cells = table.text("score")
    earned, out_of = (cells.str.extract(r"^([\d.,]+)\s*/\s*([\d.,]+)$", group) for group in (1, 2))
    clash = parse_numbers(out_of)[0] != table.numbers("max_score")
    if clash.any():
        index = clash.arg_true()[0]
        raise table.error(
            Notice(
                "fraction_not_out_of_maximum",
                "'{cells}' is not out of the maximum, {maximum}.",
                cells=cells[index],
                maximum=table.text("max_score")[index],
            ),
            index,
            "score",
        )
    if earned.count():
        maxima = table.text("max_score").fill_null(out_of)
        table.frame = table.frame.with_columns(score=earned.fill_null(cells), max_score=maxima)


def _students(table: Table) -> pl.Series:
    students = table.text("student_id")
    for name in ("email", "platform_id", "student_name"):
        other = table.text(name)
        if (students.is_null() & other.is_not_null()).any():
            students = students.fill_null(other)
            table.notes.append(
                Notice(
                    "students_told_apart",
                    "Students without a student_id are told apart by '{name}'.",
                    name=column_words(name),
                )
            )
    return students


def _added_columns(table: Table, inline: pl.DataFrame, facts: pl.DataFrame) -> list[str]:
    return [
        name
        for name in question_columns(facts.columns)
        if name != "difficulty"
        and not (name in inline.columns and inline[name].equals(facts[name]))
        and (name in table.frame.columns or facts[name].count())
    ]


def _write_inline(table: Table, column: pl.Series) -> None:
    name = column.name
    if name == "max_score":
        column = table.numbers(name).fill_null(column)
    if column.dtype == pl.Float64:
        column = pl.select(number_text(pl.lit(column))).to_series()
    table.frame = table.frame.with_columns(column.alias(name))


def _titles(facts: pl.DataFrame) -> list[str]:
    return [name_to_show(name, text) for name, text in facts.select("question_id", "question").iter_rows()]


def _derive_maxima(table: Table, facts: pl.DataFrame, position: pl.Series) -> pl.DataFrame:
    """A guessed maximum is not written out: it must be free to rise with the next marks."""
    missing = facts["max_score"].is_null()
    if not missing.any():
        return facts
    scores = counted_scores(table, with_certain_zeros(table, facts["type"].gather(position)))
    rows = pl.DataFrame({"question": position, "score": scores})
    highest = rows.group_by("question").agg(pl.col("score").max()).sort("question")["score"]
    guess = highest.ceil().clip(lower_bound=1).fill_null(1.0)
    ids = _titles(facts.filter(missing))
    guessed = (with_maximum(name, top) for name, top in zip(ids, guess.filter(missing), strict=True))
    right_or_wrong = rows["score"].is_in([0.0, 1.0]).all() and rows["score"].is_not_null().any()
    (table.notes if right_or_wrong else table.warnings).append(
        Notice(
            "maximum_guessed",
            "No max_score is given for these questions, so the highest score, or 1, is taken for it: {maxima}.",
            Remedy("Add a max_score column if that is wrong."),
            maxima=listing(guessed),
        )
    )
    return facts.with_columns(pl.col("max_score").fill_null(guess))
