"""A responses table split into shards of whole questions, and the executor that maps a stage over them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np
import polars as pl

from markbook.grading.question import name_of
from markbook.grading.scorer import Scorer
from markbook.stopping import check_stop
from markbook.tables.feedback import ticks_in
from markbook.tables.questions import Question
from markbook.tables.responses import Responses
from markbook.tables.sampling import sampled_in

# Enough to fill the networks' batches, and few enough that an interruption loses little.
ROWS_A_SHARD = 2000


@dataclass(frozen=True)
class Shard:
    """`questions` go by their number in the whole table. `rows` are as `rows_to_mark` gives them, in order."""

    questions: dict[int, Question]
    rows: pl.DataFrame


class Partition:
    """Which questions share a shard. A network's rounding depends on its batch, so every way of running uses this."""

    def __init__(self, questions: Sequence[Question], sizes: Sequence[int]) -> None:
        self.questions = questions
        self.shard_of = np.zeros(len(questions), np.int64)
        self.members: list[list[int]] = []
        self.sizes: list[int] = []
        # In this order the shards' answers are sorted by question and then text, which breaks ties in `priority`.
        for number in sorted(range(len(questions)), key=lambda at: f"{name_of(questions[at])}\x1f"):
            if not self.members or self.sizes[-1] + sizes[number] > ROWS_A_SHARD:
                self.members.append([])
                self.sizes.append(0)
            self.shard_of[number] = len(self.members) - 1
            self.members[-1].append(number)
            self.sizes[-1] += sizes[number]

    def split(self, rows: pl.DataFrame) -> dict[int, Shard]:
        """The shards, by number, of `rows`, which must hold all of each shard or none."""
        dealt = rows.with_columns(shard=self.shard_of[rows["question"].to_numpy()])
        return {
            at: Shard({number: self.questions[number] for number in sorted(self.members[at])}, some)
            for (at,), some in sorted(dealt.partition_by("shard", as_dict=True, include_key=False).items())
        }


def rows_to_mark(responses: Responses, sampled: pl.Series, first: int = 0) -> pl.DataFrame:
    """What the grader may know of each row, with its number in the whole table. No student is named.

    `sampled` is true for a mark on a random answer, false for one that does not test the model, and null for the
    teacher's own choice. An answer that is `apart` was pulled out of its group, and its mark is its alone.
    """
    rows = responses.rows.drop("student_id").with_columns(sampled=sampled, apart=pl.lit(False))
    return rows.with_columns(ticks=ticks_in(responses)).with_row_index("row", first)


def shards_of(
    responses: Responses, sampled: pl.Series | None = None, apart: pl.Series | None = None
) -> list[Shard]:
    rows = rows_to_mark(responses, sampled_in(responses) if sampled is None else sampled)
    if apart is not None:
        rows = rows.with_columns(apart=apart)
    sizes = np.bincount(rows["question"].to_numpy(), minlength=len(responses.questions))
    return list(Partition(responses.questions, sizes.tolist()).split(rows).values())


Done = TypeVar("Done")


class Executor(Protocol):
    """Maps a stage over shards. Those in `markbook.bulk` keep results on disk, or send the work to a cluster."""

    scorer: Scorer

    def map(self, stage: str, count: int, work: Callable[[int], Done]) -> Sequence[Done]:
        """`work` on each of `count` shards, in this process."""
        ...

    def map_with_scorer(
        self, stage: str, count: int, work: Callable[..., Done], arguments: Callable[[int], tuple[Any, ...]]
    ) -> Sequence[Done]:
        """`work(scorer, *arguments(shard))` on each shard. It may be run anywhere."""
        ...


class LocalExecutor:
    """In this process, and in memory."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer

    def map(self, stage: str, count: int, work: Callable[[int], Done]) -> Sequence[Done]:
        done = []
        for shard in range(count):
            check_stop()
            done.append(work(shard))
        return done

    def map_with_scorer(
        self, stage: str, count: int, work: Callable[..., Done], arguments: Callable[[int], tuple[Any, ...]]
    ) -> Sequence[Done]:
        return self.map(stage, count, lambda shard: work(self.scorer, *arguments(shard)))
