"""Making marks and criteria agree: only marks that the criteria can add up to, and the criteria behind each mark."""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from markbook.grading.criteria.learning import chances_of, say_of
from markbook.grading.reasons import encoded
from markbook.grading.scorer import Features, Prediction
from markbook.notices import Notice, Phrase, series
from markbook.schemes.chances import likeliest, mark_chances
from markbook.schemes.phrases import span_of
from markbook.schemes.rubric import Criterion, Rubric, write_numbers
from markbook.text.memos import memoised

SCHEMA = {
    "criteria_met": pl.String(),
    "criteria_words": pl.List(pl.String),
    "criteria_reason": pl.String(),
    "criteria_notices": pl.String(),
}

_MARKS_TO_HALVE = 30  # With so many marks on a question, its criteria have half the say that they began with.
_SAY_OF_EXAMPLES = 0.7  # Chosen on schemes in prose that were built from SciEntsBank's training split.
_SLIPS = 0.02
_QUOTED = 50  # characters
_ROUNDING = 0.0051  # Platforms write a third as 0.33.


class CriteriaEvidence(NamedTuple):
    chances: np.ndarray
    words: list[str]
    forbidden: str


@memoised(4096)
def attainable(rubric: Rubric) -> np.ndarray:
    """The shares that some criteria add up to."""
    return mark_chances(rubric, np.zeros((1, len(rubric.criteria))))[0] / rubric.maximum


def is_binding(rubric: Rubric, points: Sequence[float]) -> bool:
    """Whether marks must be sums of criteria. They need not be where the teacher gives part of a criterion's value."""
    apart = np.abs(np.array(points)[:, None] - attainable(rubric) * rubric.maximum).min(1) > _ROUNDING
    return rubric.is_exact and apart.sum() < max(2, 0.1 * len(points))


def step_of(rubric: Rubric, points: Sequence[float]) -> float | None:
    """The step of the marks that the criteria add up to, if they bind."""
    if not is_binding(rubric, points):
        return None
    shares = attainable(rubric)
    if np.ptp(np.diff(shares)) < 1e-3:
        return rubric.maximum / (len(shares) - 1)
    return math.gcd(*(shares * rubric.maximum * 100).round().astype(int).tolist()) / 100 or None


def sharpened(
    rubric: Rubric, chances: np.ndarray, levels: np.ndarray, features: Features, marked: Features | None
) -> np.ndarray:
    """(answer, level): the chance of each mark, weighed by the chance that the criteria add up to it.

    The prior share is only their mean, which hides whether 1 of 2 is one sure criterion or two doubtful ones.
    """
    marks, spread = mark_chances(rubric, chances_of(features, marked))
    nearest = np.abs(levels[:, None] - marks / rubric.maximum).argmin(1)
    say = say_of(features)[:, None]
    if rubric.is_holistic:  # Its examples are worth several marks, which would otherwise overturn them.
        prior = features.shares[:, :1].astype(float)
        spread, say = np.where(marks > 0, prior, 1 - prior), np.full_like(say, _SAY_OF_EXAMPLES)
    say = say / (1 + len(marked or ()) / _MARKS_TO_HALVE)
    # Both rest on the same criteria, so the more these say, the less the other does.
    chances = chances ** (1 - 0.6 * say) * (spread[:, nearest] + _SLIPS) ** say
    return chances / chances.sum(1, keepdims=True)


def nearest_attainable(rubric: Rubric, shares: np.ndarray) -> np.ndarray:
    options = attainable(rubric)[::-1]
    return options[np.abs(shares[:, None] - options).argmin(1)]


def evidence_of(prediction: Prediction, marked: Features | None) -> list[CriteriaEvidence]:
    chances = chances_of(prediction.features, marked)
    return [
        CriteriaEvidence(row, *said) for row, said in zip(chances, prediction.quotations or [], strict=True)
    ]


def criteria_cells(
    rubric: Rubric,
    answers: Sequence[tuple[str, str]],
    shares: np.ndarray,
    ticked: Sequence[tuple[int, ...] | None],
    evidence: Mapping[str, CriteriaEvidence],
) -> list[tuple[str | None, list[str], str, str]]:
    """`SCHEMA`'s cells for some rows of one question. `answers` are each one's key and its text as written."""
    unread = CriteriaEvidence(np.full(len(rubric.criteria), 0.4), [""] * len(rubric.criteria), "")
    found = [evidence.get(key, unread) for key, _ in answers]
    # An answer equal to one that was ticked has its criteria, as it has its mark.
    ticks = dict(
        sorted(
            (key, numbers) for (key, _), numbers in zip(answers, ticked, strict=True) if numbers is not None
        )
    )
    chances = [
        np.isin(rubric.numbers, ticks[key]) if key in ticks else one.chances
        for (key, _), one in zip(answers, found, strict=True)
    ]
    inferred = likeliest(rubric, np.array(chances, float), shares * rubric.maximum)
    cells = []
    for (key, text), one, given, likely, share in zip(answers, found, ticked, inferred, shares, strict=True):
        met = likely if given is None else given
        words = [_as_written(text, one.words[rubric.place(number)]) for number in met or ()]
        level = rubric.level_of(round(share * rubric.maximum, 6))
        said = _explained(rubric, level, met, words) if key in evidence else []
        if one.forbidden:
            said.append(
                Notice("not_accepted", "The scheme does not accept “{words}”.", words=_short(one.forbidden))
            )
        cells.append((write_numbers(met or ()) or None, words, " ".join(said), encoded(said)))
    return cells


def _as_written(answer: str, words: str) -> str:
    span = span_of(answer, words)
    return answer[span[0] : span[1]] if span else ""


def _explained(
    rubric: Rubric, level: Criterion | None, met: tuple[int, ...] | None, words: list[str]
) -> list[Notice]:
    if level:
        return [Notice("criteria", "Reaches the level “{level}”.", level=_short(level.text))]
    if met is None:
        return [Notice("criteria", "It earns part of a criterion's marks.")]
    if rubric.is_holistic and len(rubric.criteria) > 1:
        return [Notice("criteria", "Meets all the criteria." if met else "Does not meet all the criteria.")]

    def named(number: int, said: str = "") -> str:
        template = "{criterion} ({text}) with “{words}”" if said else "{criterion} ({text})"
        return Phrase(
            template, criterion=number, text=_short(rubric.criterion(number).text), words=_short(said)
        )

    notices = []
    if met:
        # Words that meet several criteria in a row are quoted once, after the last.
        words = ["" if said == following else said for said, following in pairwise([*words, ""])]
        meets = reduce(
            lambda before, after: Phrase("{before}; {after}", before=before, after=after),
            map(named, met, words),
        )
        notices.append(Notice("criteria", "Meets {criteria}.", criteria=meets))
    if missed := rubric.missed(met):
        misses = series(map(named if len(missed) <= 3 else str, missed))
        notices.append(Notice("criteria", "Misses {criteria}.", criteria=misses))
    return notices


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _QUOTED else f"{text[: _QUOTED - 1]}…"
