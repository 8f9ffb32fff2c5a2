"""Fitting any method on a bank. What needs no labels is done once, not in every fold."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from markbook.difficulty import baselines
from markbook.difficulty.bank import LabelError, QuestionBank, rows_by
from markbook.difficulty.default import fitting as default
from markbook.difficulty.default.blend import Blend
from markbook.difficulty.default.experts import BlendConfig
from markbook.difficulty.default.features import DesignMatrix, FeatureExtractor
from markbook.difficulty.levels import course_vectors, similarities
from markbook.difficulty.model import (
    Courses,
    DifficultyModel,
    FittedScorer,
    Forecast,
    ItemScores,
    describe_encoder,
    scale_of,
)
from markbook.difficulty.prior import from_prior
from markbook.difficulty.settings import NETWORKS, NetworkSettings
from markbook.difficulty.validation import LeftOut, PredictionIntervals, measure
from markbook.encoders.embedder import MULTILINGUAL
from markbook.encoders.pretrained import locate
from markbook.errors import InputError
from markbook.notices import Notice
from markbook.training.extra import train_extra

# With fewer, an order learnt from the user's labels is mostly chance.
MIN_LABELS = 30
_FEW_RESPONSES = 10

# Told the step, some rows of the target courses, and their pseudo-labels without and with readability.
Observer = Callable[[int, np.ndarray, np.ndarray, np.ndarray], None]


@dataclass
class Fitter:
    bank: QuestionBank
    method: str = "default"
    settings: Mapping[str, object] = field(default_factory=dict)
    seed: int = 0
    encoder: str | None = None
    config: BlendConfig = field(default_factory=BlendConfig)

    def __post_init__(self) -> None:
        self._settings = NetworkSettings.of(self.method, self.settings)

    def using(self, method: str, settings: Mapping[str, object]) -> "Fitter":
        """A fitter of another method, which need not compare the courses again."""
        other = replace(self, method=method, settings=settings)
        other._vocabularies = self._vocabularies
        return other

    def fit(
        self,
        hidden: np.ndarray | None = None,
        *,
        checkpoint: Path | None = None,
        observer: Observer | None = None,
    ) -> DifficultyModel:
        """A model of the bank without the labels of the rows `hidden`. Their text is still used."""
        bank = self.bank if hidden is None else self.bank.hiding(hidden)
        if self.method in NETWORKS:
            bank = _without_few_responses(bank)
        labels = bank.labels[bank.labelled]
        if self.method == "default" and (len(labels) < MIN_LABELS or np.ptp(labels) == 0):
            return from_prior(bank, self._courses(bank))
        self._check(labels)
        fit = self._fit(bank, checkpoint, observer)
        return DifficultyModel(
            self.method,
            fit.scorer,
            fit.levels,
            PredictionIntervals.fit(bank, fit.validations),
            self._courses(bank),
            scale_of(labels),
            bank.spread,
            [measure(bank, out_of_fold) for out_of_fold in fit.validations],
            notes=fit.notes,
            warnings=[*fit.warnings, *_odd_labels(bank)],
            training=fit.training,
            held_out=fit.held_out,
        )

    def forecast(self, model: DifficultyModel, rows: np.ndarray, left_out: LeftOut = "questions") -> Forecast:
        """`model.forecast` for rows of the bank, without reading them again where that can be spared.

        A row that the model learnt from gets the score that it had while it, or its course, was left out.
        Its drivers are still the fitted model's.
        """
        items = self.bank.take(rows).items
        if not items:
            return model.forecast(items)
        if isinstance(model.scorer, Blend) and not model.is_prior:
            scores = model.scorer.score_design(self.design.take(rows), items)
        else:
            scores = model.scorer.score(items)
        values = np.full(len(self.bank), np.nan)
        for scheme in ("questions", left_out):
            if scheme in model.held_out:
                np.put(values, *model.held_out[scheme])
        learnt = ~np.isnan(values[rows])
        return model.forecast_from(
            ItemScores(np.where(learnt, values[rows], scores.values), scores.drivers), items
        )

    @property
    def design(self) -> DesignMatrix:
        """The bank as the default predictor reads it."""
        return self._read[1]

    @property
    def similarity(self) -> np.ndarray:
        """Of each pair of courses."""
        return similarities(self._vocabularies.vectors, self._vocabularies.vectors)

    def _fit(self, bank: QuestionBank, checkpoint: Path | None, observer: Observer | None) -> FittedScorer:
        if self.method == "default":
            return default.fit(*self._read, bank, self.similarity, self.seed, self.config)
        if self.method in NETWORKS:
            with train_extra():
                from markbook.difficulty.neural.fitting import fit

            encoder = self.encoder or MULTILINGUAL
            return fit(bank, self.method, self._settings, self.seed, encoder, checkpoint, observer)
        return baselines.fit(bank, self.method, self.seed)

    def _check(self, labels: np.ndarray) -> None:
        needed = MIN_LABELS if self.method in NETWORKS else 2
        if len(labels) < needed:
            template = (
                "The {method} method needs at least {needed} questions with a difficulty, and there are "
                "{found}. The default method works with fewer, or none."
            )
            notice = Notice("too_few_labels", template, method=self.method, needed=needed, found=len(labels))
            raise LabelError(notice)
        if np.ptp(labels) == 0:
            template = "All {found:,} difficulties are equal ({label:g}), so there is nothing to learn."
            raise LabelError(Notice("labels_equal", template, found=len(labels), label=labels[0]))

    @cached_property
    def _read(self) -> tuple[FeatureExtractor, DesignMatrix]:
        return FeatureExtractor.fit(self.bank, locate(self.encoder or MULTILINGUAL))

    def _courses(self, bank: QuestionBank) -> Courses:
        return replace(self._vocabularies, label_counts=bank.label_counts.tolist())

    @cached_property
    def _vocabularies(self) -> Courses:
        names = self.bank.course_names
        try:
            encoder = locate(self.encoder or MULTILINGUAL)
            return Courses(names, [], course_vectors(self.bank, encoder), describe_encoder(encoder))
        except InputError:
            if self.method == "default" or self.encoder:
                raise
            # The other methods work offline; only the summary's course similarity is lost.
            return Courses(names, [], np.zeros((len(names), 0)), {})


def _without_few_responses(bank: QuestionBank) -> QuestionBank:
    """A barely piloted course stays a network's target, if there are labels enough without it."""
    if bank.responses is None:
        return bank
    firm = bank.hiding(np.flatnonzero(bank.responses < _FEW_RESPONSES))
    return firm if len(firm.labelled) >= MIN_LABELS else bank


def _odd_labels(bank: QuestionBank) -> list[str]:
    """Courses whose labels are all one value, or seem to be on another scale than the rest."""
    spreads = {
        bank.course_names[course]: float(np.ptp(bank.labels[bank.labelled[places]]))
        for course, places in rows_by(bank.courses[bank.labelled])
        if len(places) >= 10
    }
    template = "All the difficulties of the course '{name}' are equal, so it teaches nothing about order."
    warnings: list[str] = [
        Notice("course_labels_equal", template, name=name) for name, spread in spreads.items() if spread == 0
    ]
    varied = sorted((spread, name) for name, spread in spreads.items() if spread > 0)
    if varied and varied[-1][0] > 4 * varied[0][0]:
        (narrow, first), (wide, second) = varied[0], varied[-1]
        template = (
            "The difficulties of '{first}' span {narrow:.3g} and those of '{second}' span {wide:.3g}. If the"
            " two use different scales, put them on one: all labels are read as one scale."
        )
        warnings.append(
            Notice("course_scales_differ", template, first=first, narrow=narrow, second=second, wide=wide)
        )
    return warnings
