"""The first pass over a large file: its batches go to disk, and only what describes its questions is kept."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from markbook.bulk.checkpoint import Checkpoint
from markbook.errors import InputError
from markbook.formats.batches import Irregular
from markbook.measurement.question_index import QuestionIndex
from markbook.tables.columns import question_columns
from markbook.tables.responses import Asked, counted_scores, describe_questions, identify_rows
from markbook.tables.sampling import last_turn, sampled_flags
from markbook.tables.table import Origin, Table
from markbook.tables.wording import added_up

_MOST_ROWS = 2**32 - 1


class FirstPass:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint, self._index = checkpoint, QuestionIndex()
        self._empty: list[Table] = []  # Each batch without its rows.
        self._sizes = np.zeros(0, np.int64)
        self._turns: list[pl.DataFrame] = []
        self._partial_credit: Table | None = None  # A row whose score shows that not all are 0 or 1.

    def add(self, table: Table) -> None:
        table.require("answer")
        ids = table.text("question_id")
        if (nameless := ids.is_null() | (ids == table.origins[0].headers["question_id"])).any():
            raise Irregular.of(
                table.error("This row has no question_id.", nameless.arg_true()[0], "question_id")
            )
        identify_rows(table)
        first = self._empty[0] if self._empty else table
        if (table.frame.columns, table.earlier) != (first.frame.columns, first.earlier):
            raise Irregular.of(table.error("From here on, the columns differ from those of earlier rows.", 0))
        try:
            codes = self._index.codes(table).cast(pl.Int64)
        except InputError as error:
            raise Irregular.of(error) from None
        self._note_scores(table, codes)
        counted = np.bincount(codes.to_numpy(), minlength=len(self._sizes))
        self._sizes = counted + np.pad(self._sizes, (0, len(counted) - len(self._sizes)))
        if self._sizes.sum() > _MOST_ROWS:
            raise table.error(f"The table is past the limit of {_MOST_ROWS:,} rows.")
        [origin] = table.origins
        places = pl.DataFrame({"row": origin.rows, "question": codes})
        self._checkpoint.put("unchecked", len(self._empty), [table.frame, places])
        nothing = replace(origin, rows=origin.rows.clear())
        self._empty.append(replace(table, frame=pl.DataFrame(schema=table.frame.schema), origins=[nothing]))

    def questions(self, bank: Table | None) -> tuple[Asked, Table]:
        """The questions, and a table that has all that there is to say of them and of the reading."""
        if not self._empty:
            raise Irregular("There are no responses below the header.")
        shards = [shard for shard in (self._index.table(), self._partial_credit) if shard]
        said = Table(
            pl.concat([shard.frame for shard in shards], how="diagonal"),
            origins=[origin for shard in shards for origin in shard.origins],
            notes=list(dict.fromkeys(note for table in self._empty for note in table.notes)),
            warnings=added_up(warning for table in self._empty for warning in table.warnings),
        )
        return describe_questions(said, bank)[0], said

    def batches(self) -> Iterator[tuple[Table, pl.Series]]:
        """Each batch again, once, with each row's question."""
        for at, empty in enumerate(self._empty):
            frame, places = self._checkpoint.get("unchecked", at)
            self._checkpoint.discard("unchecked", at)
            origin = replace(empty.origins[0], rows=places["row"])
            yield Table(frame, origins=[origin], earlier=empty.earlier), places["question"]

    def sizes(self) -> list[int]:
        return self._sizes.tolist()

    def sampled(self) -> pl.Series:
        if self._turns:
            return sampled_flags(pl.concat(self._turns))
        return pl.repeat(None, int(self._sizes.sum()), dtype=pl.Boolean, eager=True)

    def _note_scores(self, table: Table, codes: pl.Series) -> None:
        scores = counted_scores(table, table.numbers("score"))
        self._index.note_highest(table, codes.cast(pl.UInt32), scores)
        if self._partial_credit is None and (partial := ~scores.is_in([0.0, 1.0])).any():
            at, [origin] = partial.arg_true()[0], table.origins
            row = table.frame.select(*question_columns(table.frame.columns), "score").slice(at, 1)
            self._partial_credit = Table(
                row, origins=[Origin(origin.file, origin.rows.slice(at, 1), origin.headers)]
            )
        if "sampled" in table.earlier:
            self._turns.append(last_turn(table, scores))
