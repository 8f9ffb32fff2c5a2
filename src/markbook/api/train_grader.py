"""Fit a grader on marked answers and save it."""

import time
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import polars as pl

from markbook import formats
from markbook.book.schema import books_among
from markbook.book.store import Book
from markbook.errors import InputError
from markbook.formats.reading import Reading
from markbook.formats.responses import read_responses
from markbook.grading import storage
from markbook.grading.fitting.config import GraderConfig
from markbook.grading.scorers.trained.base import STAGES, TrainedScorer
from markbook.notices import Notice
from markbook.result import Result, new_summary
from markbook.review.earlier import marking_flags
from markbook.tables.responses import Responses
from markbook.training.folder import check_destination, checkpoint_path


def train_grader(
    source: formats.Source,
    config: GraderConfig,
    *,
    output: str | Path,
    questions: formats.Source | None = None,
    label: str | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    row_roles: Mapping[int, str] | None = None,
) -> Result:
    """Save a model in the folder `output`. Run again after an interruption, it resumes.

    `source` may be a mark book. For a trained method, the table has its error on seen and on unseen questions.
    """
    started = time.monotonic()
    check_destination(output)
    flags: tuple[pl.Series, ...] = ()
    if books := books_among(source):
        if questions is not None or (isinstance(source, list | tuple) and len(source) > 1):
            raise InputError(
                Notice("book_not_alone", "A mark book is learnt from alone, with its own questions."),
                file=books[0],
            )
        responses, flags = _marks_in(books[0])
    else:
        responses = read_responses(
            source, questions, Reading(columns, encoding, sheet, header_row, row_roles)
        )
    checkpoint = checkpoint_path(output)
    pipeline = config.fit(responses, label, checkpoint, *flags)
    storage.save(pipeline, output)
    with suppress(OSError):  # Only our own files: the folder stays if anything else is in it.
        for stage in STAGES:
            (checkpoint / f"{stage}.safetensors").unlink(missing_ok=True)
        checkpoint.rmdir()

    scorer, notes, warnings = pipeline.scorer, responses.table.notes, responses.table.warnings
    figures: dict[str, Any]
    if isinstance(scorer, TrainedScorer):
        notes, warnings = [*notes, *scorer.notes], [*warnings, *scorer.warnings]
        figures = {name: scorer.figures[name] for name in ("answers", "questions")} | {
            "validation": {name: scorer.figures[name] for name in ("seen", "unseen")},
            "seconds": round(time.monotonic() - started, 1),
        }
    else:
        marked = responses.rows.drop_nulls("score")
        figures = {"answers": marked.height, "questions": marked["question"].n_unique()}
    summary = new_summary(
        "train grader", notes=notes, warnings=warnings, method=config.method, model=str(output), **figures
    )
    rows = [{"held_out": name, **part} for name, part in summary.get("validation", {}).items() if part]
    return Result(pl.DataFrame(rows), summary)


def _marks_in(path: Path) -> tuple[Responses, tuple[pl.Series, ...]]:
    with closing(Book(path, read_only=True)) as book:
        if not book.answers:
            raise InputError(Notice("book_empty", "There are no answers in this mark book yet."), file=path)
        return book.layout.responses(book.answers), marking_flags(book.layout, book.answers)
