"""A responses table dealt into parts, each a few whole questions, which can be marked one at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from markbook.grading.priority import was_her_own_choice
from markbook.tables.questions import Question
from markbook.tables.responses import Responses
from markbook.tables.table import Table

# Enough to fill the networks' batches, and few enough that an interruption loses little.
ROWS_A_PART = 2000


def name_of(question: Question) -> str:
    return f"{question.assessment}\x1f{question.id}"


@dataclass(frozen=True)
class Part:
    """`questions` go by their number in the whole table. `rows` are as `rows_to_mark` gives them, in order."""

    questions: dict[int, Question]
    rows: pl.DataFrame


class Dealing:
    """Which questions share a part. A network's rounding depends on its batch, so every way of running uses this."""

    def __init__(self, questions: Sequence[Question], sizes: Sequence[int]) -> None:
        self.questions = questions
        self.part_of = np.zeros(len(questions), np.int64)
        self.members: list[list[int]] = []
        self.sizes: list[int] = []
        # In this order the parts' answers are sorted by question and then text, which breaks ties in `priority`.
        for number in sorted(range(len(questions)), key=lambda at: f"{name_of(questions[at])}\x1f"):
            if not self.members or self.sizes[-1] + sizes[number] > ROWS_A_PART:
                self.members.append([])
                self.sizes.append(0)
            self.part_of[number] = len(self.members) - 1
            self.members[-1].append(number)
            self.sizes[-1] += sizes[number]

    def split(self, rows: pl.DataFrame) -> dict[int, Part]:
        """The parts, by number, of `rows`, which must hold all of each part or none."""
        dealt = rows.with_columns(part=self.part_of[rows["question"].to_numpy()])
        return {
            at: Part({number: self.questions[number] for number in sorted(self.members[at])}, some)
            for (at,), some in sorted(dealt.partition_by("part", as_dict=True, include_key=False).items())
        }


def rows_to_mark(responses: Responses, sampled: pl.Series, first: int = 0) -> pl.DataFrame:
    """What the grader may know of each row, with its number in the whole table. No student is named."""
    return responses.rows.drop("student_id").with_columns(sampled=sampled).with_row_index("row", first)


def last_turn(table: Table, scores: pl.Series) -> pl.DataFrame:
    """For each row: what an earlier run, if any, made of it, and whether she has marked it."""
    sampled, is_open, priority = pl.lit(None, pl.Boolean), pl.lit(False), pl.lit(np.inf)
    if "sampled" in table.earlier:
        sampled = pl.lit(table.text("sampled") == "true")
    if {"sampled", "status", "priority"} <= table.earlier:
        is_open = pl.lit(table.text("status").is_in(["auto", "review"]).fill_null(False))
        priority = pl.lit(table.text("priority").str.replace(",", ".").cast(float, strict=False))
    turn = scores.is_not_null().to_frame("is_marked")
    return turn.with_columns(sampled=sampled, is_open=is_open, priority=priority.fill_null(np.inf))


def sampled_flags(turn: pl.DataFrame) -> pl.Series:
    """The `sampled` column as an earlier run left it. Null stands for a mark that she chose to give herself."""
    unsampled = (pl.col("is_open") & ~pl.col("sampled")).fill_null(False)
    rows = turn.filter(unsampled)
    if not was_her_own_choice(rows["priority"].to_numpy(), rows["is_marked"].to_numpy()):
        return turn["sampled"]
    return turn.select(pl.when(~(unsampled & pl.col("is_marked"))).then("sampled")).to_series()


def sampled_in(responses: Responses) -> pl.Series:
    return sampled_flags(last_turn(responses.table, responses.rows["score"]))
