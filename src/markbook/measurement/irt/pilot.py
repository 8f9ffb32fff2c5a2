"""Allowing for who sat each question, where each has only a few responses.

A Rasch model is fitted with a normal prior on its parameters, since maximum likelihood runs off to infinity on a
question that three students all got right. A part mark counts as that share of a right answer. Then

    adjustment = the share that all the students would be expected to earn - that expected of those who sat it

where each student's ability comes from their other responses only.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse
from scipy.optimize import minimize
from scipy.sparse.csgraph import connected_components

from markbook.measurement.irt.likelihood import Floats, Integers, Likelihood, ResponseBlock

# In logits: the spread of the questions round their mean, and of the logarithm of the abilities' spread round 0.
_QUESTIONS_SD, _LOG_SPREAD_SD = 1.5, 0.35
_STUDENTS_A_BLOCK, _RESPONSES_AT_ONCE = 2048, 50_000


@dataclass(frozen=True)
class AbilityAdjustment:
    """An entry a question.

    `shift` is to be added to the mean share earned. `explained` is the variance of a response that the students'
    other responses account for. It shrinks not with the question's own responses but with `linked`, the number
    of students who can be compared with its own through questions in common.
    """

    shift: Floats
    explained: Floats
    linked: Floats


class ShareLikelihood(Likelihood):
    """The two-level likelihood, which is linear in the level and so takes any share from 0 to 1."""

    def __init__(self, student: Integers, question: Integers, share: Floats) -> None:
        super().__init__(student, question, np.ones(len(share), dtype=np.int8))
        self.counts = np.column_stack([np.bincount(question, part) for part in (1 - share, share)])
        self.free = np.ones_like(self.counts, dtype=bool)
        seen, earned = (
            sparse.csr_array((part, (student, question))) for part in (np.ones(len(share)), share)
        )
        self.blocks = [
            ResponseBlock(seen[at : at + _STUDENTS_A_BLOCK], earned[at : at + _STUDENTS_A_BLOCK])
            for at in range(0, self.students, _STUDENTS_A_BLOCK)
        ]


def adjust_for_ability(marks: pl.DataFrame, questions: int) -> AbilityAdjustment:
    """`marks` has `question`, `share` and `student_id`. Marks that name no student are left as they are."""
    shift, explained, linked = np.zeros(questions), np.zeros(questions), np.ones(questions)
    named = marks.drop_nulls("student_id").sort("student_id", "question")
    if not named["student_id"].is_duplicated().any():
        return AbilityAdjustment(shift, explained, linked)
    student = (named["student_id"].rank("dense") - 1).to_numpy().astype(np.int32)
    codes, question = np.unique(named["question"].to_numpy(), return_inverse=True)
    share = named["share"].clip(0, 1).to_numpy()
    likelihood = ShareLikelihood(student, question, share)
    parameters = _fit(likelihood)
    chances, _ = likelihood.curves(parameters)
    everyone = chances[:, :, 1] @ np.exp(likelihood.log_weights)
    gaps = everyone[question] - _expected_shares(likelihood, parameters, student, question, share)
    n = np.bincount(marks["question"].to_numpy(), minlength=questions)[codes]
    shift[codes], explained[codes] = np.bincount(question, gaps) / n, np.bincount(question, gaps**2) / n

    size = likelihood.students + len(codes)
    links = sparse.csr_array((np.ones(len(share)), (student, likelihood.students + question)), (size, size))
    group = connected_components(links, directed=False)[1]
    linked[codes] = np.bincount(group[: likelihood.students])[group[likelihood.students :]]
    return AbilityAdjustment(shift, explained, linked)


def _fit(likelihood: Likelihood) -> Floats:
    """The most probable parameters: one slope, which is the spread of abilities, and an intercept a question."""
    # Steps of like size in every direction, whatever the number of responses.
    scale = 1 / np.sqrt(1 + 0.2 * np.append(likelihood.counts.sum(axis=1), likelihood.students))

    def unpack(values: Floats) -> Floats:
        return np.column_stack([np.full(likelihood.questions, np.exp(values[-1])), values[:-1]])

    def cost(scaled: Floats) -> tuple[float, Floats]:
        values = scaled * scale
        value, gradient, _ = likelihood.evaluate(unpack(values))
        offsets = np.append(values[:-1] - values[:-1].mean(), values[-1])
        pull = offsets / np.append(np.full(likelihood.questions, _QUESTIONS_SD), _LOG_SPREAD_SD) ** 2
        slopes = np.append(gradient[:, 1], gradient[:, 0].sum() * np.exp(values[-1]))
        return offsets @ pull / 2 - value, (pull - slopes) * scale

    start = np.append(np.diff(np.log(likelihood.counts + 1), axis=1), 0)
    bounds = [
        (-limit / step, limit / step)
        for limit, step in zip([12] * likelihood.questions + [1.5], scale, strict=True)
    ]
    return unpack(minimize(cost, start / scale, jac=True, method="L-BFGS-B", bounds=bounds).x * scale)


def _expected_shares(
    likelihood: Likelihood, parameters: Floats, student: Integers, question: Integers, share: Floats
) -> Floats:
    """For each response, the share expected from its student's other responses. They are in order of student."""
    chances, normalisers = likelihood.curves(parameters)
    expected, first = np.zeros(len(share)), 0
    for _, posterior, _ in likelihood.posteriors(parameters, normalisers):
        start, end = np.searchsorted(student, [first, first + len(posterior)])
        for at in range(start, end, _RESPONSES_AT_ONCE):
            rows = slice(at, min(at + _RESPONSES_AT_ONCE, end))
            own = np.outer(share[rows] * parameters[0, 0], likelihood.nodes) - normalisers[question[rows]]
            without = posterior[student[rows] - first] * np.exp(-own)
            expected[rows] = np.sum(without * chances[question[rows], :, 1], axis=1) / without.sum(axis=1)
        first += len(posterior)
    return expected
