"""Several files as one table."""

from pathlib import Path

import polars as pl

from markbook.tables.columns import set_aside
from markbook.tables.identifiers import text_key
from markbook.tables.table import Table


def combine(tables: list[Table]) -> Table:
    if len(tables) == 1:
        return tables[0]
    for table in tables:
        if table.kind != tables[0].kind:
            raise table.error(
                f"This file holds {table.kind}, but the first holds {tables[0].kind}."
                " Give the questions with --questions, or convert them separately."
            )
    if any("answer" in table.frame.columns for table in tables):
        for table in tables:
            # Its missing answers would otherwise pass for blanks, and be marked 0.
            if "answer" not in table.frame.columns:
                _mark_answers_unknown(table)
    earlier = frozenset().union(*(table.earlier for table in tables))
    notes = [note for table in tables for note in table.notes]
    if _ids_clash(tables):
        _scope_by_file(tables)
        notes.append("The files use one id for different questions, so each is its own assessment.")
    frames = [_without_clashes(table, earlier) for table in tables]
    return Table(
        pl.concat(frames, how="diagonal"),
        tables[0].kind,
        [origin for table in tables for origin in table.origins],
        list(dict.fromkeys(notes)),
        list(dict.fromkeys(warning for table in tables for warning in table.warnings)),
        earlier,
    )


def _mark_answers_unknown(table: Table) -> None:
    table.require("answer", "score")
    table.frame = table.frame.with_columns(state=table.text("state").fill_null("awaiting"))


def _without_clashes(table: Table, earlier: frozenset[str]) -> pl.DataFrame:
    """Her `status` in one file must not land in the column that is ours in another."""
    theirs = (earlier - table.earlier - {"difficulty"}) & set(table.frame.columns)
    return table.frame.rename({name: set_aside(name, table.frame.columns) for name in theirs})


def _ids_clash(tables: list[Table]) -> bool:
    """Whether `Q1` has one wording in one file and another in the next."""
    seen: dict[tuple[str, str], tuple[int, str]] = {}
    for number, table in enumerate(tables):
        for name in ("question", "reference"):
            columns = [table.text(column) for column in ("assessment", "question_id", name)]
            unscoped = pl.DataFrame(columns).filter(pl.col("assessment").is_null())
            for question_id, text in unscoped.drop("assessment").drop_nulls().unique().rows():
                first, key = seen.setdefault((name, question_id), (number, text_key(text)))
                if first != number and key != text_key(text):
                    return True
    return False


def _scope_by_file(tables: list[Table]) -> None:
    names = distinct_names([Path(table.origins[0].file or "quiz").stem for table in tables])
    for table, name in zip(tables, names, strict=True):
        table.frame = table.frame.with_columns(table.text("assessment").fill_null(name))


def distinct_names(stems: list[str]) -> list[str]:
    """A name for each file's quiz, distinct even where the files' names are the same."""
    return [
        stem if stems.count(stem) == 1 else f"{stem} ({stems[: index + 1].count(stem)})"
        for index, stem in enumerate(stems)
    ]
