"""Allowing for who sat each question, where each has only a few responses.

A Rasch model is fitted with a normal prior on its parameters, since maximum likelihood runs off to infinity on a
question that three students all got right. A part mark counts as that share of a right answer. Then

    adjustment = the share that all the students would be expected to earn - that expected of those who sat it

where each student's ability comes from their other responses only. Where groups such as classes are named, each has a
mean ability of its own, and "all the students" are those whom questions in common link to the question's own.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse
from scipy.optimize import minimize
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from markbook.measurement.irt.likelihood import Floats, Integers, Likelihood, ResponseBlock

# In logits: the spread of the questions round their mean, and of the logarithm of the abilities' spread round 0.
_QUESTIONS_SD, _LOG_SPREAD_SD = 1.5, 0.35
_GROUPS_SD = 1.0  # Of the groups' mean abilities.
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
    """`marks` has `question`, `share` and `student_id`, and may have `group`, of which a student's first counts.

    Marks that name no student are left as they are.
    """
    shift, explained, linked = np.zeros(questions), np.zeros(questions), np.ones(questions)
    group = pl.col("group").first().over("student_id").rank("dense") - 1 if "group" in marks.columns else 0
    named = marks.drop_nulls("student_id").with_columns(group=group).sort("student_id", "question")
    if not named["student_id"].is_duplicated().any():
        return AbilityAdjustment(shift, explained, linked)
    student = (named["student_id"].rank("dense") - 1).to_numpy().astype(np.int32)
    codes, question = np.unique(named["question"].to_numpy(), return_inverse=True)
    share = named["share"].clip(0, 1).to_numpy()
    size = (students := student[-1] + 1) + len(codes)
    links = sparse.csr_array((np.ones(len(share)), (student, students + question)), (size, size))
    part = connected_components(links, directed=False)[1]
    linked[codes] = np.bincount(part[:students])[part[students:]]

    # The likelihood's questions are cells: a question as one group met it.
    groups = named["group"].to_numpy().astype(np.intp)
    cells, cell = np.unique(np.column_stack([question, groups]), axis=0, return_inverse=True)
    likelihood = ShareLikelihood(student, cell, share)
    spread, intercepts, means = _fit(likelihood, *cells.T)
    members = np.zeros((part.max() + 1, len(means)))
    np.add.at(members, (part[:students], groups[np.unique(student, return_index=True)[1]]), 1)
    everyone = np.zeros(len(codes))
    for mean, weights in zip(means, members[part[students:]].T / linked[codes], strict=True):
        chances = expit(intercepts[:, None] + mean + spread * likelihood.nodes)
        everyone += weights * (chances @ np.exp(likelihood.log_weights))
    parameters = np.column_stack([np.full(len(cells), spread), intercepts[cells[:, 0]] + means[cells[:, 1]]])
    gaps = everyone[question] - _expected_shares(likelihood, parameters, student, cell, share)
    n = np.bincount(marks["question"].to_numpy(), minlength=questions)[codes]
    shift[codes], explained[codes] = np.bincount(question, gaps) / n, np.bincount(question, gaps**2) / n
    if "group" in marks.columns:  # Where they all sat it, its own marks are the answer.
        sat = named.group_by("question").agg(pl.col("student_id").n_unique()).sort("question")["student_id"]
        shift[codes] *= sat.to_numpy() < linked[codes]
    return AbilityAdjustment(shift, explained, linked)


def _fit(likelihood: Likelihood, question: Integers, group: Integers) -> tuple[float, Floats, Floats]:
    """The most probable spread of abilities in a group, intercept of each question, and mean of each group."""
    counts = np.column_stack([np.bincount(question, level) for level in likelihood.counts.T])
    sizes = np.bincount(group, likelihood.counts.sum(axis=1))
    questions, groups = len(counts), len(sizes)
    # Steps of like size in every direction, whatever the number of responses.
    scale = 1 / np.sqrt(1 + 0.2 * np.concatenate([counts.sum(axis=1), sizes, [likelihood.students]]))
    sd = np.repeat([_QUESTIONS_SD, _GROUPS_SD, _LOG_SPREAD_SD], [questions, groups, 1])

    def unpack(values: Floats) -> tuple[float, Floats, Floats]:
        return np.exp(values[-1]), values[:questions], values[questions:-1]

    def cost(scaled: Floats) -> tuple[float, Floats]:
        spread, intercepts, means = unpack(values := scaled * scale)
        value, gradient, _ = likelihood.evaluate(
            np.column_stack([np.full(len(question), spread), intercepts[question] + means[group]])
        )
        offsets = np.append(intercepts - intercepts.mean(), values[questions:])
        pull = offsets / sd**2
        slopes = [np.bincount(owner, gradient[:, 1]) for owner in (question, group)]
        return offsets @ pull / 2 - value, (
            pull - np.hstack([*slopes, gradient[:, 0].sum() * spread])
        ) * scale

    start = np.append(np.diff(np.log(counts + 1), axis=1), np.zeros(groups + 1))
    limits = np.repeat([12, 6 if groups > 1 else 0, 1.5], [questions, groups, 1]) / scale
    bounds = list(zip(-limits, limits, strict=True))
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
