"""Numbering a streamed log's questions, and keeping the few rows that describe them."""

from dataclasses import replace
from functools import reduce
from operator import xor

import numpy as np
import polars as pl

from markbook.notices import Notice
from markbook.tables.cells import as_text
from markbook.tables.columns import question_columns
from markbook.tables.table import Origin, Table

MOST_DESCRIPTIONS = 1_000_000
_SLOTS = 1 << 19


class QuestionIndex:
    """Looks a row up by one hash of its question columns, so that text is examined only when it is new."""

    def __init__(self) -> None:
        self._codes: dict[tuple[str | None, str], int] = {}
        self._scoped: dict[tuple[str | None, str | None], bool] = {}
        self._known = pl.DataFrame(schema={"key": pl.UInt64, "code": pl.UInt32})
        self._slot_keys = np.arange(1, _SLOTS + 1, dtype=np.uint64)  # keys that cannot fall in these slots
        self._slot_codes = np.zeros(_SLOTS, np.uint32)
        self._highest = pl.DataFrame(schema={"code": pl.UInt32, "highest": pl.Float64})
        self._described: list[Table] = []
        self._top_scores: list[Table] = []

    def codes(self, batch: Table) -> pl.Series:
        """Each row's question, numbered by first appearance; null for a row that is no response."""
        names = [name for name in question_columns(batch.frame.columns) if name != "difficulty"]
        seeds = {name: int.from_bytes(name.encode()) % (2**61 - 1) for name in names}
        keys = batch.frame.select(key=reduce(xor, (pl.col(name).hash(seeds[name]) for name in names)))
        codes = self._look_up(keys)
        if codes.has_nulls():
            new = (
                keys.with_row_index().filter(codes.is_null()).unique("key", keep="first", maintain_order=True)
            )
            learnt = new.select("key", code=self._learn(batch, new["index"])).drop_nulls()
            self._known = pl.concat([self._known, learnt], rechunk=True)
            slots, first = np.unique(learnt["key"].to_numpy() % _SLOTS, return_index=True)
            self._slot_keys[slots], self._slot_codes[slots] = (column.to_numpy()[first] for column in learnt)
            if self._known.height > MOST_DESCRIPTIONS:
                template = "The log is past the limit of {most:,} different questions."
                raise batch.error(Notice("log_too_many_questions", template, most=MOST_DESCRIPTIONS))
            codes = self._look_up(keys)
        if codes.has_nulls():
            _refuse_nameless(_some_rows(batch, codes.is_null().arg_true(), batch.frame.drop("row").columns))
        return codes

    def _look_up(self, keys: pl.DataFrame) -> pl.Series:
        """Most keys are found in the slot that their low bits name, which is quicker than a join."""
        hashes = keys["key"].to_numpy()
        slots = hashes.view(np.int64) & (_SLOTS - 1)
        codes = pl.Series(self._slot_codes[slots])
        if len(missed := np.flatnonzero(self._slot_keys[slots] != hashes)):
            found = keys[missed].join(self._known, on="key", how="left", maintain_order="left")["code"]
            codes.scatter(missed, found)
        return codes

    def note_highest(self, batch: Table, codes: pl.Series, scores: pl.Series) -> None:
        """Keep each question's highest score, to check against a maximum that its row does not give."""
        rows = (
            pl.DataFrame({"code": codes, "score": scores.clip(lower_bound=0)}).with_row_index().drop_nulls()
        )
        highest = rows.group_by("code").agg(
            pl.col("index").get(pl.col("score").arg_max()), pl.col("score").max()
        )
        higher = highest.join(self._highest, on="code", how="left").filter(
            pl.col("score") > pl.col("highest").fill_null(-1)
        )
        if higher.height:
            higher = higher.sort("index")
            rows_kept = _some_rows(batch, higher["index"], question_columns(batch.frame.columns))
            self._top_scores.append(
                replace(rows_kept, frame=rows_kept.frame.with_columns(as_text(higher["score"])))
            )
            both = pl.concat([self._highest, higher.select("code", highest="score")])
            self._highest = both.group_by("code").max()

    def table(self) -> Table:
        """A responses table in which the questions first appear in the order of their codes."""
        parts = [*self._described, *self._top_scores]
        frames = [pl.DataFrame(schema={"score": pl.String}), *(part.frame for part in parts)]
        return Table(pl.concat(frames, how="diagonal"), origins=[part.origins[0] for part in parts])

    def _learn(self, batch: Table, indices: pl.Series) -> pl.Series:
        names = question_columns(batch.frame.columns)
        rows = _some_rows(batch, indices, names)
        header = batch.origins[0].headers.get("question_id")
        codes = [
            None if name in (None, header) else self._codes.setdefault((assessment, name), len(self._codes))
            for assessment, name in pl.DataFrame([rows.text("assessment"), rows.text("question_id")]).rows()
        ]
        found = pl.Series(codes, dtype=pl.UInt32)
        self._refuse_gaps_in_scope(rows)
        self._described.append(_some_rows(batch, indices.filter(found.is_not_null()), names))
        return found

    def _refuse_gaps_in_scope(self, rows: Table) -> None:
        """A small file may leave `assessment` to be taken from a row above; here that row may be gone."""
        if "assessment" in rows.frame.columns:
            for index, (name, scoped) in enumerate(
                zip(rows.text("question_id"), rows.text("assessment").is_not_null(), strict=True)
            ):
                if self._scoped.setdefault((rows.origins[0].file, name), scoped) != scoped:
                    template = "In a log this large, name a question's assessment on all its rows or on none."
                    message = Notice("assessment_partly_named", template)
                    raise rows.error(message, index, "assessment")


def _some_rows(batch: Table, indices: pl.Series, names: list[str]) -> Table:
    origin = batch.origins[0]
    cells = [as_text(batch.frame[name].gather(indices)) for name in names]
    # Copied through Python, as gathered text would keep the whole batch's buffers alive.
    frame = pl.DataFrame(pl.Series(column.name, column.to_list(), pl.String) for column in cells)
    return Table(frame, origins=[Origin(origin.file, origin.rows.gather(indices), origin.headers)])


def _refuse_nameless(rows: Table) -> None:
    """Rows without a question are skipped only if they are empty, or repeat the header."""
    filled = pl.DataFrame([rows.text(name) for name in rows.frame.columns])
    nameless = filled.select(pl.col("question_id").is_null() & pl.any_horizontal(pl.all().is_not_null()))
    if nameless.to_series().any():
        index = nameless.to_series().arg_true()[0]
        template = "This row does not say which question it answers."
        raise rows.error(Notice("row_names_no_question", template), index, "question_id")
