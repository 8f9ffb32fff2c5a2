"""Putting the marks, which were made question by question, back beside the input rows in their order."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import polars as pl

from markbook.bulk import reading
from markbook.bulk.checkpoint import Checkpoint
from markbook.bulk.packing import Survey
from markbook.formats.writing import write_batches
from markbook.grading.outcome import INNER_COLUMNS, GradingOutcome
from markbook.notices import Phrase
from markbook.progress import progress
from markbook.tables.buckets import RowBuckets
from markbook.tables.feedback import with_comments
from markbook.tables.table import Table

_MOST_SHOWN = 100


def write_marks(
    survey: Survey,
    outcome: GradingOutcome,
    checkpoint: Checkpoint,
    output: Path | None,
    inputs: Iterable[Path] = (),
) -> Table:
    """Returns all the notes, with the few rows that a report needs: the first by `priority`, and the last."""
    shown = Table(pl.DataFrame(), notes=list(survey.notes), warnings=survey.warnings)
    priority = pl.col("priority")

    def frames() -> Iterator[pl.DataFrame]:
        with progress(Phrase("Writing rows"), sum(survey.batches)) as advance:
            for at, results in enumerate(_in_order(survey, outcome, checkpoint.scratch)):
                table = Table(checkpoint.get("batches", at), earlier=frozenset(survey.earlier))
                results = results.with_columns(with_comments(results["student_feedback"], table))
                frame = table.with_results(results).with_columns(
                    table.frame[name] if kind == "String" else pl.col(name).cast(getattr(pl, kind))
                    for name, kind in survey.types.items()
                )
                kept = pl.concat([shown.frame, frame] if at else [frame])
                kept = kept.filter((priority <= _MOST_SHOWN) | (priority == priority.max()))
                # Copied through Python, as filtered text would keep each batch's buffers alive.
                shown.frame = pl.DataFrame(kept.to_dict(as_series=False), kept.schema)
                shown.notes += table.notes
                yield frame
                advance(frame.height)

    if output is None:
        for _ in frames():
            pass
    else:
        write_batches(frames(), output, checkpoint.scratch, inputs)
    return shown


def _in_order(survey: Survey, outcome: GradingOutcome, scratch: Path) -> Iterator[pl.DataFrame]:
    """The result columns for each batch of the input."""
    ends = np.cumsum(survey.batches)
    bucket_of = ends // reading.ROWS_A_BUCKET
    with RowBuckets(int(bucket_of[-1]) + 1, reading.MOST_BYTES_HELD, scratch) as buckets:
        for shard in range(len(outcome)):
            columns = outcome.columns(shard).drop(INNER_COLUMNS, strict=False)
            buckets.put(columns, bucket_of[np.searchsorted(ends, columns["row"].to_numpy(), "right")])
        for bucket in range(buckets.count):
            if (rows := buckets.take(bucket)) is not None:
                rows, start = rows.sort("row").drop("row"), 0
                for height in np.array(survey.batches)[bucket_of == bucket].tolist():
                    yield rows.slice(start, height)
                    start += height
