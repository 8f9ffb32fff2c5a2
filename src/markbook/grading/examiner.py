"""A grader that is ready to mark, and the stages that it takes a table through.

    each part: learn -> all: pool her marks -> each part: mark -> all: priority and summary

A class in memory, a platform's file on disk and a cluster all take this path. They differ only in the `Runner`.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from markbook.grading import saved, trained
from markbook.grading.learning import learn, match_earlier
from markbook.grading.lessons import Lesson
from markbook.grading.marking import mark
from markbook.grading.outcome import Outcome
from markbook.grading.parts import Dealing, Part, name_of, rows_to_mark, sampled_in
from markbook.grading.pooling import pool
from markbook.grading.reader import DefaultReader, Reader, TrainedReader
from markbook.grading.runner import Runner
from markbook.tables.questions import Question
from markbook.tables.responses import Responses
from markbook.training import folder as model_folder


@dataclass(frozen=True)
class Examiner:
    """Marking never changes it, so threads may share one. `lessons` are the marks that it was saved with."""

    reader: Reader
    lessons: Mapping[str, Lesson] = field(default_factory=dict)

    def mark(
        self, responses: Responses, max_error: float, seed: int, sampled: pl.Series | None = None
    ) -> Outcome:
        """Mark a table in memory. `sampled` stands in for its column of that name."""
        return self.run(
            responses.questions, parts_of(responses, sampled), Runner(self.reader), max_error, seed
        )

    def run(
        self,
        questions: Sequence[Question],
        parts: Sequence[Part],
        runner: Runner,
        max_error: float,
        seed: int,
    ) -> Outcome:
        pooled = pool(self._learn(questions, parts, runner), runner, max_error)
        marked = runner.reading("marked", len(parts), mark, lambda at: (parts[at], pooled.markers(at), seed))
        return Outcome(marked, pooled, max_error)

    def taught(self, responses: Responses) -> Self:
        """With the lessons of this table's marks, in place of its own."""
        parts = replace(self, lessons={})._learn(
            responses.questions, parts_of(responses), Runner(self.reader)
        )
        lessons = {name: lesson for part in parts for name, lesson in part.items() if lesson.given}
        return replace(self, lessons=lessons)

    def save(self, folder: str | os.PathLike[str]) -> None:
        if scorer := self.scorer:
            scorer.save(Path(folder))
        else:
            assert isinstance(self.reader, DefaultReader)
            model_folder.save(Path(folder), saved.stored(self.reader, self.lessons))

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        folder = Path(folder)
        stored = model_folder.load(folder, "grader")
        if stored.method != saved.METHOD:
            return cls(TrainedReader(trained.restore(stored, folder)))
        try:
            return cls(*saved.restored(stored))
        except (KeyError, TypeError, ValueError) as error:
            raise model_folder.damaged(folder, "its manifest does not describe its weights") from error

    @property
    def scorer(self) -> trained.TrainedScorer | None:
        scorer = getattr(self.reader, "scorer", None)
        return scorer if isinstance(scorer, trained.TrainedScorer) else None

    def _learn(
        self, questions: Sequence[Question], parts: Sequence[Part], runner: Runner
    ) -> Sequence[dict[str, Lesson]]:
        """Each part's lessons. Saved lessons on other questions still show her leniency, as one more part."""
        matched, others = match_earlier(questions, self.lessons)

        def arguments(at: int) -> tuple[Any, ...]:
            if at == len(parts):
                return Part({}, parts[0].rows.clear()), others
            part = parts[at]
            earlier = {
                name: matched[name] for name in map(name_of, part.questions.values()) if name in matched
            }
            return Part(part.questions, part.rows.filter(pl.col("score").is_not_null())), earlier

        return runner.reading("lessons", len(parts) + bool(others), learn, arguments)


def parts_of(responses: Responses, sampled: pl.Series | None = None) -> list[Part]:
    rows = rows_to_mark(responses, sampled_in(responses) if sampled is None else sampled)
    sizes = np.bincount(rows["question"].to_numpy(), minlength=len(responses.questions))
    return list(Dealing(responses.questions, sizes.tolist()).split(rows).values())
