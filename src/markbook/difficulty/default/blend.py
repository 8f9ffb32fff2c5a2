"""The fitted default predictor: trees and one linear model, whose coefficients differ by course."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from markbook.difficulty.bank import Item, QuestionBank, rows_by
from markbook.difficulty.default.features import (
    COUNTED,
    DRIVERS,
    MEMBERSHIP,
    Centres,
    DesignMatrix,
    FeatureExtractor,
)
from markbook.difficulty.default.learners import BoostedTrees
from markbook.difficulty.model import (
    ItemScores,
    ScorerState,
    describe_encoder,
    find_encoder,
    prefixed,
    within,
)


@dataclass(frozen=True)
class Blend:
    """`coefficients` and `tree_weights` have a row for each of `own_courses`, and a last for any other."""

    reader: FeatureExtractor
    trees: BoostedTrees
    own_courses: list[str]
    coefficients: np.ndarray
    tree_weights: np.ndarray
    # The mean of each driver in each course, so that a score says "harder than usual here".
    centres: Centres | None = None

    def score(self, items: Sequence[Item]) -> ItemScores:
        return self.score_design(self.reader.read(items), items)

    def score_design(self, design: DesignMatrix, items: Sequence[Item]) -> ItemScores:
        drivers = self._drivers(design, items)
        if self.centres:
            drivers -= self.centres.of(items)
        return ItemScores(drivers.sum(axis=1), dict(zip(DRIVERS, drivers.T, strict=True)))

    def centred_on(self, design: DesignMatrix, bank: QuestionBank) -> "Blend":
        """This blend with scores of about 0 on average in each course and type of the bank."""
        # The pooled means serve other courses, so they must come from the coefficients that those get.
        centres = self.centres or Centres.fit(
            bank, replace(self, own_courses=[])._drivers(design, bank.items)
        )
        drivers = self._drivers(design, bank.items)
        return replace(self, centres=Centres.fit(bank, drivers, centres.pooled, set(self.own_courses)))

    def scaled(self, factor: float) -> "Blend":
        centres = self.centres and replace(self.centres, means=self.centres.means * factor)
        coefficients = (self.coefficients * factor).astype(np.float32)
        return replace(
            self, coefficients=coefficients, tree_weights=self.tree_weights * factor, centres=centres
        )

    def _drivers(self, design: DesignMatrix, items: Sequence[Item]) -> np.ndarray:
        places = {name: place for place, name in enumerate(self.own_courses)}
        courses = np.array([places.get(item.course, -1) for item in items], dtype=np.intp)
        drivers = self.tree_weights[courses, None] * (self.trees.contributions(design.counted) @ MEMBERSHIP)
        for course, rows in rows_by(courses):
            drivers[rows] += design.take(rows).drivers(self.coefficients[course])
        return drivers

    def state(self) -> ScorerState:
        assert self.centres is not None
        config = {
            "encoded_parts": self.reader.encoded_parts,
            "courses": self.centres.courses,
            "own_courses": self.own_courses,
        }
        arrays = {
            "feature_centres": self.reader.centres.means,
            "feature_scales": self.reader.scales,
            "idf": self.reader.idf,
            "coefficients": self.coefficients,
            "tree_weights": self.tree_weights,
            "driver_centres": self.centres.means,
            **prefixed("trees.", self.trees.arrays()),
        }
        return ScorerState(config, arrays, list(COUNTED), describe_encoder(self.reader.encoder))


def restore(state: ScorerState) -> Blend:
    if state.features != list(COUNTED):
        raise ValueError("its features are not those of the default predictor")
    config, arrays = state.config, state.arrays
    centres = Centres(config["courses"], arrays["feature_centres"])
    encoder = find_encoder(state.encoder)
    return Blend(
        FeatureExtractor(encoder, config["encoded_parts"], centres, arrays["feature_scales"], arrays["idf"]),
        BoostedTrees.from_arrays(within("trees.", arrays)),
        config["own_courses"],
        arrays["coefficients"],
        arrays["tree_weights"],
        Centres(config["courses"], arrays["driver_centres"]),
    )
