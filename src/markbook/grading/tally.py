"""What the summary needs to know of the rows, counted a part at a time."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from markbook.grading.classwork import Classwork
from markbook.grading.marker import Marker
from markbook.grading.parts import Part

_UNREAD = ["attachment", "question_type", "too_long"]  # Their mark of 0 is only a placeholder.


@dataclass
class Tally:
    """`thin` and `questions` go by the questions' numbers."""

    statuses: Counter[str | None] = field(default_factory=Counter)
    bases: Counter[str] = field(default_factory=Counter)  # Of the rows that she did not mark.
    sampled: Counter[bool | None] = field(default_factory=Counter)  # Of those that she did.
    verdicts: Counter[str] = field(default_factory=Counter)
    thin: dict[int, str] = field(default_factory=dict)  # Questions with too few marks to trust the model.
    questions: dict[int, dict[str, Any]] = field(default_factory=dict)

    def add(self, other: "Tally") -> None:
        for name, counted in vars(other).items():
            getattr(self, name).update(counted)


def tally_of(part: Part, work: Classwork, markers: Mapping[str, Marker], columns: pl.DataFrame) -> Tally:
    """Difficulty here counts suggested marks too: leaving out the doubtful answers would bias it."""
    share = pl.col("mark") / pl.col("max_score")
    rows = columns.hstack(part.rows.select("question", "max_score"))
    blind = [pile.number for pile in work.piles if _has_nothing_to_go_by(markers[pile.name])]
    is_unknown = pl.col("basis").is_in(_UNREAD) | pl.col("question").is_in(blind)
    rows = rows.with_columns(share=pl.when(~is_unknown).then(share))
    per_question = rows.group_by("question").agg(
        *((pl.col("status") == status).sum().alias(status) for status in ("teacher", "auto", "review")),
        n=pl.col("mark").count(),
        difficulty=(1 - pl.col("share").mean()).round(6),
        spread=pl.concat_list(
            ((pl.col("share").clip(0, 1) * 4 + 0.5).floor() == at).sum() for at in range(5)
        ).explode(),
    )
    counted = per_question.sort("question").drop("question").to_dicts()
    thin = rows.filter(pl.col("basis") == "too_few_marks")["question"].unique().sort()
    return Tally(
        Counter(columns["status"].to_list()),
        Counter(columns.filter(pl.col("status") != "teacher")["basis"].to_list()),
        Counter(work.sampled[row] for pile in work.piles for rows in pile.marked.values() for row in rows),
        Counter(columns["verdict"].drop_nulls().to_list()),
        {number: part.questions[number].title for number in thin},
        {
            pile.number: {
                "assessment": pile.question.assessment or None,
                "question_id": pile.question.id,
                "question": pile.question.text,
                "max_score": pile.maximum,
                "step": markers[pile.name].scale.step,
                **figures,
            }
            for pile, figures in zip(work.piles, counted, strict=True)
        },
    )


def _has_nothing_to_go_by(marker: Marker) -> bool:
    return not (marker.lesson.has_reference or marker.lesson.points or marker.track)
