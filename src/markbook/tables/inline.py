"""Finding the questions in a responses table, whose question columns stand inline."""

from dataclasses import replace
from itertools import accumulate

import polars as pl

from markbook.notices import Notice, Plural
from markbook.tables.cells import number_text, shorten
from markbook.tables.columns import numbered
from markbook.tables.identifiers import id_from_text, name_to_show, text_key
from markbook.tables.questions import put_ids, question_facts
from markbook.tables.table import Table

_KEY = ("assessment", "question_id")


def identify_questions(table: Table) -> None:
    """Give each row a `question_id`."""
    if "reference" not in table.frame.columns:
        table.require("question_id", "question")
    given = table.text("question_id")
    if not given.has_nulls():
        return
    ids = given.fill_null(_ids_from_texts(table, given))
    if ids.has_nulls():
        # Merged cells, or a question typed once above its answers. If questions are repeated on
        # other rows, though, a gap is a slip, and the row above may be the wrong question.
        named = pl.DataFrame({"in": table.text("assessment").forward_fill(), "id": ids}).drop_nulls("id")
        if ids[0] is None or named.is_duplicated().any() or ids.null_count() < named.height:
            column = "question_id" if "question_id" in table.frame.columns else "question"
            index = ids.is_null().arg_true()[0]
            template = "This row does not say which question it answers."
            raise table.error(Notice("row_without_question", template), index, column)
        if "assessment" in table.frame.columns:
            table.frame = table.frame.with_columns(table.text("assessment").forward_fill())
        template = Plural(
            "Took the question from the row above in {number:,} row.",
            "Took the question from the row above in {number:,} rows.",
        )
        table.notes.append(Notice("question_from_above", template, number=ids.null_count()))
    put_ids(table, ids.forward_fill())


def _ids_from_texts(table: Table, given: pl.Series) -> pl.Series:
    text, reference, known = pl.col("text"), pl.col("reference"), pl.col("known")
    named = {"question", "question_id"} & set(table.frame.columns)
    rows = pl.DataFrame(
        {
            "known": given,
            "text": table.text("question" if named else "reference"),
            "reference": table.text("reference"),
            "assessment": table.text("assessment"),
        }
    )
    group = ("assessment", "text")
    # One wording, such as "Explain", with different references is several questions.
    several = reference.drop_nulls().n_unique().over(group) > 1
    rows = rows.select(
        known=pl.when(text.is_not_null() & (known.drop_nulls().n_unique().over(group) == 1)).then(
            known.drop_nulls().first().over(group)
        ),
        text=pl.when(several)
        .then(text + "\n" + reference.forward_fill().backward_fill().over(group))
        .otherwise(text),
    )
    new = rows.filter(known.is_null() & given.is_null())["text"].drop_nulls().unique()
    made = {wording: id_from_text(wording) for wording in new}
    if made:
        template = Plural(
            "The id of {number:,} question was made from its text.",
            "The ids of {number:,} questions were made from their texts.",
        )
        table.notes.append(Notice("ids_made", template, number=len(set(made.values()))))
    derived = text.replace_strict(made, default=None, return_dtype=pl.String)
    return rows.select(known.fill_null(derived)).to_series()


def inline_questions(table: Table) -> tuple[pl.DataFrame, pl.Series]:
    """A row of facts for each question, in order of first appearance, and each row's question.

    A fact may be given on any one of a question's rows, or on all of them.
    """
    facts = question_facts(table).with_row_index("index")
    first = facts.select(pl.col("index").min().over(_KEY)).to_series()
    facts = facts.with_columns(position=(first.rank("dense") - 1).cast(pl.Int64))
    for name in ("question", *numbered(facts.columns, "reference")):
        _refuse_two_wordings(table, facts, name)
    others = pl.exclude("index", "position", "max_score")
    distinct = facts.group_by("position", maintain_order=True).agg(
        others.drop_nulls().first(), pl.col("max_score").max()
    )
    return distinct.drop("position"), facts["position"].alias("question")


def distinct_questions(table: Table) -> Table:
    """The questions table that stands inline in a responses table."""
    table = table.copy()
    identify_questions(table)
    facts, position = inline_questions(table)
    facts = facts.with_columns(number_text(pl.col(pl.Float64)))
    frame = facts.select(column for column in facts if column.count() or column.name == "question_id")
    first = position.is_first_distinct()
    starts = accumulate((len(origin.rows) for origin in table.origins), initial=0)
    origins = [
        replace(origin, rows=origin.rows.filter(first.slice(start, len(origin.rows))))
        for origin, start in zip(table.origins, starts, strict=False)
    ]
    template = Plural(
        "Took {number:,} question from the responses.", "Took {number:,} questions from the responses."
    )
    table.notes.append(Notice("questions_taken", template, number=frame.height))
    return Table(frame, "questions", origins, table.notes, table.warnings)


def _refuse_two_wordings(table: Table, facts: pl.DataFrame, name: str) -> None:
    wordings = (
        facts.select("index", "position", "question_id", name)
        .drop_nulls(name)
        .unique(["position", name], keep="first", maintain_order=True)
        .filter(pl.len().over("position") > 1)
    )
    seen: dict[int, str] = {}
    for index, position, question_id, text in wordings.iter_rows():
        earlier = seen.setdefault(position, text)
        if text_key(earlier) != text_key(text):
            title = name_to_show(question_id, facts["question"][index])
            template = (
                "Question {title} has '{text}' here but '{earlier}' in an earlier row. Make them agree or, if they"
                " are two questions, give them different ids (a spreadsheet turns 1.10 into 1.1) or an "
                "'assessment' column."
            )
            notice = Notice(
                "two_wordings", template, title=title, text=shorten(text), earlier=shorten(earlier)
            )
            raise table.error(notice, index, name)
