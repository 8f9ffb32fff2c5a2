"""The shipped prior, for a bank with too few labels to learn an order from. scripts/fit_prior.py fits it."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from markbook.difficulty import storage
from markbook.difficulty.bank import LabelError, QuestionBank
from markbook.difficulty.default.blend import Blend
from markbook.difficulty.levels import Levels
from markbook.difficulty.model import Courses, DifficultyModel, scale_of
from markbook.notices import Notice
from markbook.tables.columns import TYPES

SHIPPED = Path(__file__).parent / "default" / "shipped"
# On a scale from 0 to 1, the prior's spread counts as this many of the user's labels.
_PRIOR_LABELS = 8
_GUESSED = 0.25
_BETWEEN_CLASSES = (
    0.6 / 12**0.5
)  # The standard deviation, if a class loses anything from 20% to 80% of the marks.


def as_prior(model: DifficultyModel) -> DifficultyModel:
    """The model without anything tied to its courses' names, which a user's courses may happen to share."""
    blend = model.scorer
    assert isinstance(blend, Blend) and blend.centres is not None
    reader_centres, centres = (
        replace(part, courses=[], means=part.means[-1:]) for part in (blend.reader.centres, blend.centres)
    )
    reader = replace(blend.reader, centres=reader_centres)
    return replace(
        model,
        scorer=Blend(reader, blend.trees, [], blend.coefficients[-1:], blend.tree_weights[-1:], centres),
        levels=Levels([], model.levels.mean[-1:], model.levels.sd[-1:]),
        intervals=replace(model.intervals, courses=[], errors=model.intervals.errors[-1:]),
        skill=[skill for skill in model.skill if skill["left_out"] == "courses"],
    )


def from_prior(bank: QuestionBank, courses: Courses, prior: DifficultyModel | None = None) -> DifficultyModel:
    """The prior, centred on the bank's courses. Whatever labels there are set the scale and the levels."""
    prior = prior or storage.load(SHIPPED)
    assert isinstance(prior.scorer, Blend)
    labels = bank.labels[bank.labelled]
    scale, levels, spread = scale_of(labels), _any_class(prior.levels), prior.spread
    if scale != (0, 1):
        if np.ptp(labels) == 0:
            template = (
                "The only difficulty given is {label:g}, which does not show the scale. Label some questions"
                " that differ, or remove the labels for predictions from 0 to 1."
            )
            raise LabelError(Notice("scale_not_shown", template, label=labels[0]))
        spread = bank.spread * (1 + 1 / len(labels))
        levels = Levels.flat([], labels.mean(), spread * prior.levels.sd.mean() / prior.spread)
    elif len(labels) and np.ptp(labels) > 0:
        # The spread of labels from responses has leant on the usual one already.
        weights = len(labels), _PRIOR_LABELS * np.mean(bank.sampling_variance[bank.labelled] == 0)
        spread = float(np.sqrt(np.average([bank.spread**2, spread**2], weights=weights)))
    reader, design = prior.scorer.reader.refitted(bank)
    blend = replace(prior.scorer, reader=reader).scaled(spread / prior.spread).centred_on(design, bank)
    return DifficultyModel(
        "default",
        blend,
        _levels(levels, bank, blend.score_design(design, bank.items).values, spread),
        replace(prior.intervals, errors=prior.intervals.errors * spread / prior.spread),
        courses,
        scale,
        spread,
        prior.skill,
        is_prior=True,
        warnings=[_why(labels)],
    )


def _any_class(fitted: Levels) -> Levels:
    """The level of a class that nothing is known of.

    The prior's courses are all of choices, a quarter of which a guess gets right, so other types are harder by that
    much. They come from two sources only, so their likeness says nothing of how far classes differ.
    """
    lost = np.where(np.array(TYPES) == "choice", 1 - _GUESSED, 1.0)[None]
    return Levels([], fitted.mean[-1:] / (1 - _GUESSED) * lost, _BETWEEN_CLASSES * lost)


def _levels(start: Levels, bank: QuestionBank, scores: np.ndarray, spread: float) -> Levels:
    """A course's own labels set its level. One without any takes the level of all the labels together."""
    own = start.updated(bank, scores, spread)
    if not len(bank.labelled):
        return own
    as_one = replace(bank, items=[replace(item, course="") for item in bank.items])
    pooled = start.updated(as_one, scores, spread)
    others = [*np.flatnonzero(bank.label_counts == 0), -1]
    mean, sd = own.mean.copy(), own.sd.copy()
    mean[others], sd[others] = pooled.mean[0], np.hypot(pooled.sd[0], start.sd[-1])
    return Levels(own.courses, mean, sd)


def _why(labels: np.ndarray) -> Notice:
    if not len(labels):
        return Notice(
            "no_labels",
            "No question has a difficulty, so Markbook cannot yet tell which of them are hard. Each interval, from 0 "
            "(easy) to 1 (hard), is about that of any question in any class.",
        )
    if len(labels) > 1 and np.ptp(labels) == 0:
        template = (
            "All {labels:,} difficulties are equal, so they set the level but do not show which are hard."
        )
        return Notice("equal_labels", template, labels=len(labels))
    template = (
        "The questions with a difficulty ({labels:,}) set the level, but are too few to show which are hard."
    )
    return Notice("few_labels", template, labels=len(labels))
