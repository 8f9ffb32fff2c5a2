"""Reading the input into a checkpoint, in two passes: to find its questions, then to deal its rows by question."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from markbook.bulk.checkpoint import Checkpoint
from markbook.bulk.first_pass import FirstPass
from markbook.bulk.packing import Survey
from markbook.errors import InputError
from markbook.formats import batches
from markbook.formats.responses import awaited, to_fill_in
from markbook.grading.shards import Partition, rows_to_mark
from markbook.progress import progress
from markbook.tables.buckets import RowBuckets
from markbook.tables.columns import NUMERIC_COLUMNS
from markbook.tables.responses import Responses, complete_rows
from markbook.tables.sampling import sampled_in
from markbook.tables.table import Table
from markbook.tables.wording import added_up

ROWS_A_BUCKET = 100_000
MOST_BYTES_HELD = 64 << 20


def is_read(checkpoint: Checkpoint) -> bool:
    if not checkpoint.has("survey"):
        return False
    survey = checkpoint.get("survey")
    counts = {"shards": survey.shards, "batches": len(survey.batches)}
    return all(checkpoint.has(stage, at) for stage, count in counts.items() for at in range(count))


def read_files(
    files: Sequence[Path],
    bank: Table | None,
    columns: Mapping[str, str] | None,
    rows: int,
    checkpoint: Checkpoint,
) -> Survey:
    """Raises `Irregular` if the files cannot be read a batch at a time. `rows` is about how many they have."""
    first = FirstPass(checkpoint)
    try:
        with progress("Reading rows", rows) as advance:
            for table in chain.from_iterable(batches.read_batches(file, columns) for file in files):
                first.add(table)
                advance(table.frame.height)
        asked, said = first.questions(bank)
    except InputError as error:
        # Read whole, one file may have a column that another lacks, or give an id to another question.
        raise (batches.Irregular.of(error) if len(files) > 1 else error) from None
    completed = (complete_rows(table, asked, position) for table, position in first.batches())
    return _deal(completed, Partition(asked.questions, first.sizes()), first.sampled(), said, checkpoint)


def read_loaded(responses: Responses, checkpoint: Checkpoint) -> Survey:
    """For a table that had to be read whole."""
    partition = Partition(responses.questions, np.bincount(responses.rows["question"].to_numpy()).tolist())
    return _deal(_slices(responses), partition, sampled_in(responses), responses.table, checkpoint)


def _slices(responses: Responses) -> Iterator[Responses]:
    table, size = responses.table, batches.ROWS_A_BATCH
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
        progress("Sorting rows by question", len(sampled)) as advance,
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
            notes, warnings = [*dict.fromkeys(notes + table.notes)], added_up(warnings + table.warnings)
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
