"""Reading the input into a checkpoint, in two passes: to find its questions, then to deal its rows by question."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import polars as pl

from markbook.bulk.checkpoint import Checkpoint
from markbook.bulk.packing import Survey
from markbook.errors import InputError
from markbook.formats import streaming
from markbook.formats.responses import awaited, to_fill_in
from markbook.formats.streaming import IrregularError, TableStream
from markbook.grading.shards import Partition, rows_to_mark
from markbook.measurement.question_index import QuestionIndex
from markbook.notices import Notice, Phrase
from markbook.progress import progress
from markbook.tables.buckets import RowBuckets
from markbook.tables.columns import NUMERIC_COLUMNS, question_columns
from markbook.tables.responses import (
    Asked,
    Responses,
    complete_rows,
    counted_scores,
    describe_questions,
    identify_rows,
)
from markbook.tables.sampling import last_turn, sampled_flags, sampled_in
from markbook.tables.table import Origin, Table
from markbook.tables.wording import summed

ROWS_A_BUCKET = 100_000
MOST_BYTES_HELD = 64 << 20
_MOST_ROWS = 2**32 - 1


def is_read(checkpoint: Checkpoint) -> bool:
    if not checkpoint.has("survey"):
        return False
    survey = checkpoint.get("survey")
    counts = {"shards": survey.shards, "batches": len(survey.batches)}
    return all(checkpoint.has(stage, at) for stage, count in counts.items() for at in range(count))


def read_streams(streams: Sequence[TableStream], bank: Table | None, checkpoint: Checkpoint) -> Survey:
    """Raises `IrregularError` if the files cannot be read a batch at a time."""
    first = FirstPass(checkpoint)
    try:
        with progress(Phrase("Reading rows"), sum(stream.expected_rows for stream in streams)) as advance:
            for table in chain.from_iterable(stream.tables() for stream in streams):
                first.add(table)
                advance(table.frame.height)
        asked, said = first.questions(bank)
    except InputError as error:
        # Read whole, one file may have a column that another lacks, or give an id to another question.
        raise (IrregularError.of(error) if len(streams) > 1 else error) from None
    completed = (complete_rows(table, asked, position) for table, position in first.batches())
    return _deal(completed, Partition(asked.questions, first.sizes()), first.sampled(), said, checkpoint)


def read_loaded(responses: Responses, checkpoint: Checkpoint) -> Survey:
    """For a table that had to be read whole."""
    partition = Partition(responses.questions, np.bincount(responses.rows["question"].to_numpy()).tolist())
    return _deal(_slices(responses), partition, sampled_in(responses), responses.table, checkpoint)


def _slices(responses: Responses) -> Iterator[Responses]:
    table, size = responses.table, streaming.ROWS_A_TABLE
    for start in range(0, responses.rows.height, size):
        some = Table(table.frame.slice(start, size), earlier=table.earlier)
        yield Responses(some, responses.questions, responses.rows.slice(start, size))


def _deal(
    completed: Iterable[Responses],
    partition: Partition,
    sampled: pl.Series,
    said: Table,
    checkpoint: Checkpoint,
) -> Survey:
    """`said` has the notes and warnings so far."""
    bucket_of = (np.cumsum(partition.sizes) // ROWS_A_BUCKET)[partition.shard_of]
    heights: list[int] = []
    types: defaultdict[str, set[str]] = defaultdict(set)
    waiting: set[int] = set()
    warnings: list[str] = []
    notes, has_maxima, done = list(said.notes), False, 0
    with (
        RowBuckets(int(bucket_of.max()) + 1, MOST_BYTES_HELD, checkpoint.scratch) as buckets,
        progress(Phrase("Sorting rows by question"), len(sampled)) as advance,
    ):
        for responses in completed:
            table, height = responses.table, responses.rows.height
            checkpoint.put("batches", len(heights), table.frame)
            rows = rows_to_mark(responses, sampled.slice(done, height), done)
            buckets.put(rows, bucket_of[rows["question"].to_numpy()])
            for name, kind in table.typed().schema.items():
                if name in (*NUMERIC_COLUMNS, "attempt"):
                    types[name].add(str(kind))
            waiting.update(awaited(responses))
            has_maxima |= table.text("max_score").count() > 0
            notes, warnings = [*dict.fromkeys(notes + table.notes)], summed(warnings + table.warnings)
            heights.append(height)
            done += height
            advance(height)
        for bucket in range(buckets.count):
            if (taken := buckets.take(bucket)) is not None:
                for at, shard in partition.split(taken).items():
                    checkpoint.put("shards", at, shard)
    return Survey(
        list(partition.questions),
        len(partition.members),
        heights,
        sorted(table.earlier),
        {name: min(seen, key=["String", "Float64", "Int64"].index) for name, seen in types.items()},
        notes,
        said.warnings + warnings,
        to_fill_in((partition.questions[at] for at in sorted(waiting)), has_maxima),
    )


class FirstPass:
    """The batches go to disk, and only what describes their questions is kept."""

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
            raise IrregularError.of(
                table.error(
                    Notice("no_question_id", "This row has no question_id."),
                    nameless.arg_true()[0],
                    "question_id",
                )
            )
        identify_rows(table)
        first = self._empty[0] if self._empty else table
        if (table.frame.columns, table.earlier) != (first.frame.columns, first.earlier):
            raise IrregularError.of(
                table.error(
                    Notice("columns_change", "From here on, the columns differ from those of earlier rows."),
                    0,
                )
            )
        try:
            codes = self._index.codes(table).cast(pl.Int64)
        except InputError as error:
            raise IrregularError.of(error) from None
        self._note_scores(table, codes)
        counted = np.bincount(codes.to_numpy(), minlength=len(self._sizes))
        self._sizes = counted + np.pad(self._sizes, (0, len(counted) - len(self._sizes)))
        if self._sizes.sum() > _MOST_ROWS:
            template = "The table is past the limit of {most_rows:,} rows."
            raise table.error(Notice("too_many_rows", template, most_rows=_MOST_ROWS))
        [origin] = table.origins
        places = pl.DataFrame({"row": origin.rows, "question": codes})
        self._checkpoint.put("unchecked", len(self._empty), [table.frame, places])
        nothing = replace(origin, rows=origin.rows.clear())
        self._empty.append(replace(table, frame=pl.DataFrame(schema=table.frame.schema), origins=[nothing]))

    def questions(self, bank: Table | None) -> tuple[Asked, Table]:
        """The questions, and a table that has all that there is to say of them and of the reading."""
        if not self._empty:
            raise IrregularError(Notice("no_responses", "There are no responses below the header."))
        pieces = [piece for piece in (self._index.table(), self._partial_credit) if piece]
        said = Table(
            pl.concat([piece.frame for piece in pieces], how="diagonal"),
            origins=[origin for piece in pieces for origin in piece.origins],
            notes=list(dict.fromkeys(note for table in self._empty for note in table.notes)),
            warnings=summed(warning for table in self._empty for warning in table.warnings),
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
