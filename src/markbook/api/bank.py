"""The question bank at work: predicting new questions from it, choosing a test, and what to expect of one."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from markbook.api.assemble import assemble
from markbook.api.predict import predict
from markbook.book.layout import text_frame
from markbook.course.bank_entries import BankEntry, CourseBank, bank_table
from markbook.difficulty.bank import Item
from markbook.difficulty.fitting import MIN_LABELS
from markbook.encoders.embedder import MULTILINGUAL, Embedder
from markbook.errors import InputError
from markbook.measurement.expected_totals import ExpectedTotals, expected_totals
from markbook.measurement.item_pool import ItemPool
from markbook.notices import Notice, Plural
from markbook.tables.table import Table

_SIMILAR_SHOWN, _LEAST_COSINE = 3, 0.35
_NEVER_CHOSEN = ("probably_miskeyed", "negative_discrimination")


class Difficulty(NamedTuple):
    """With its 80% interval. One that is not `is_placed` is only that of any question of hers."""

    value: float
    low: float
    high: float
    is_placed: bool = True


@dataclass(frozen=True)
class Predictions:
    """By key, for the questions that have no measured difficulty. `similar` has measured ones' keys, nearest first."""

    difficulties: Mapping[str, Difficulty] = field(default_factory=dict)
    similar: Mapping[str, list[str]] = field(default_factory=dict)
    notices: Sequence[str] = ()

    def of(self, entry: BankEntry) -> Difficulty | None:
        if entry.is_measured:
            return Difficulty(*(entry.figures[f"difficulty{end}"] for end in ("", "_low", "_high")))
        return self.difficulties.get(entry.key)


def predictions(bank: CourseBank) -> Predictions:
    worded = sorted((one for one in bank.distinct if one.has_wording), key=lambda one: one.key)
    return _predicted(tuple(worded))


@lru_cache(maxsize=1)  # Picking and ordering questions changes none of them.
def _predicted(entries: tuple[BankEntry, ...]) -> Predictions:
    known, new = ([one for one in entries if one.is_measured == side] for side in (True, False))
    notices: list[str] = []
    if new and len(known) < MIN_LABELS:
        template = (
            "Markbook cannot tell yet which new questions are hard. That takes {needed} fully marked questions with"
            " their wording, and the bank has {found}."
        )
        notices.append(Notice("bank_too_small", template, needed=MIN_LABELS, found=len(known)))
    if not (new and known):
        return Predictions(notices=notices)
    result = predict(bank_table([*new, *known]))
    rows = result.table.head(len(new)).select("predicted", "low", "high", pl.col("rank").is_not_null()).rows()
    if not result.summary["prior"] and not any(one["has_skill"] for one in result.summary["validation"]):
        template = (
            "On your past questions, the predictions were not surely better than a guess. Go by the ranges."
        )
        notices.append(Notice("bank_no_skill", template))
    embed = Embedder(MULTILINGUAL).embed
    asked, past = (embed([Item.of(one.question).stem for one in side]) for side in (new, known))
    similar = {
        one.key: [known[at].key for at in np.argsort(-row)[:_SIMILAR_SHOWN] if row[at] >= _LEAST_COSINE]
        for one, row in zip(new, asked @ past.T, strict=True)
    }
    return Predictions(
        {one.key: Difficulty(*row) for one, row in zip(new, rows, strict=True)}, similar, notices
    )


def totals_expected(
    bank: CourseBank, test: Sequence[BankEntry], predicted: Predictions
) -> ExpectedTotals | None:
    """None unless each question has a difficulty, or at least her usual one."""
    if not all(map(predicted.of, test)) or not any(one.question.max_score for one in test):
        return None
    sd = np.array([one.figures["sd"] if one.is_measured else None for one in test], dtype=float)
    return expected_totals(ItemPool.of(_pool(test, predicted)), sd, bank.reliabilities)


def choose(
    bank: CourseBank, taken: Sequence[BankEntry], count: int, difficulty: float, topics: Collection[str]
) -> tuple[list[BankEntry], list[str]]:
    """`count` questions beside those `taken`, the easiest first, and warnings. `topics` share them evenly."""
    predicted, keys = predictions(bank), {one.key for one in taken}
    placed = {one.key: found for one in bank.distinct if (found := predicted.of(one)) and found.is_placed}
    free = {
        one.key: one
        for one in bank.distinct
        if one.key in placed and one.key not in keys and one.has_wording and one.question.max_score
        if not any(one.uses and one.uses is other.uses for other in taken)
        if not any(flag in one.figures.get("flags", "") for flag in _NEVER_CHOSEN)
        if not topics or one.facts.get("topic") in topics
    }
    if len(free) < count:
        template = Plural(
            "Only {number:,} more question with a known difficulty is there to choose from. Pick others by hand.",
            "Only {number:,} more questions with a known difficulty are there to choose from. Pick others by hand.",
        )
        raise InputError(Notice("too_few_to_choose", template, number=len(free)))
    held = Counter(one.facts.get("topic") for one in free.values())
    least = {topic: (min(held[topic], count // len(topics)), None) for topic in topics if held[topic]}
    result = assemble(_pool([*free.values()], predicted), count=count, difficulty=difficulty, topics=least)
    chosen = sorted(result.table["question_id"], key=lambda key: placed[key].value)
    return [free[key] for key in chosen], result.summary["warnings"]


def _pool(entries: Sequence[BankEntry], predicted: Predictions) -> Table:
    ends = ("estimate", "estimate_low", "estimate_high")
    rows = [
        one.facts
        | {"question_id": one.key}
        | dict(zip(ends, map(str, predicted.of(one) or ()), strict=False))
        for one in entries
    ]
    return Table(text_frame(rows, ["question_id", "topic"]), "questions", earlier=frozenset(ends))
