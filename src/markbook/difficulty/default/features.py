"""A question as numbers, in three blocks: counted features, meaning vectors and pieces of words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from markbook.difficulty.bank import Bank, Item
from markbook.difficulty.default import meaning, surface, wording
from markbook.difficulty.default.centres import Centres
from markbook.encoders.pretrained import PretrainedModel
from markbook.progress import progress

COUNTED = surface.FEATURES | meaning.FEATURES
CLOSENESS = "mean_distractor_in_meaning"
TOPIC, WORDING = "topic", "wording"
DRIVERS = [*dict.fromkeys(COUNTED.values()), TOPIC, WORDING]
# A one where a counted feature belongs to a driver.
MEMBERSHIP = np.array([[driver == name for name in DRIVERS] for driver in COUNTED.values()], dtype=float)
_FURTHEST = 3.5  # Standard deviations: a pasted essay is long, not infinitely hard.


@dataclass(frozen=True)
class Design:
    """A row a question. A linear model's coefficients run over the three blocks in this order.

    Each counted feature has two: a long key means one thing among options, and another in a blank.
    """

    counted: np.ndarray
    vectors: np.ndarray
    pieces: sparse.csr_array
    has_options: np.ndarray

    @cached_property
    def by_kind(self) -> np.ndarray:
        return np.hstack([self.counted * kind[:, None] for kind in (self.has_options, ~self.has_options)])

    @property
    def widths(self) -> list[int]:
        return [2 * self.counted.shape[1], self.vectors.shape[1], self.pieces.shape[1]]

    def take(self, rows: np.ndarray) -> "Design":
        return Design(self.counted[rows], self.vectors[rows], self.pieces[rows], self.has_options[rows])

    def feature(self, name: str) -> np.ndarray:
        return self.counted[:, list(COUNTED).index(name)]

    def picking(self, name: str) -> np.ndarray:
        """The coefficients that give one counted feature."""
        return np.concatenate([np.tile(np.array(list(COUNTED)) == name, 2), np.zeros(sum(self.widths[1:]))])

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        counted, vectors, pieces = self._split(coefficients)
        return self.by_kind @ counted + self.vectors @ vectors + self.pieces @ pieces

    def transposed_times(self, values: np.ndarray) -> np.ndarray:
        values = values.astype(np.float32)
        return np.concatenate([values @ self.by_kind, values @ self.vectors, self.pieces.T @ values])

    def drivers(self, coefficients: np.ndarray) -> np.ndarray:
        """`times`, split into a column for each of DRIVERS."""
        counted, vectors, pieces = self._split(coefficients)
        drivers = (self.by_kind * counted) @ np.tile(MEMBERSHIP, (2, 1))
        drivers[:, -2] = np.einsum("ij,j->i", self.vectors, vectors, dtype=float)
        drivers[:, -1] = self.pieces @ pieces
        return drivers

    def _split(self, coefficients: np.ndarray) -> list[np.ndarray]:
        return np.split(coefficients.astype(np.float32), np.cumsum(self.widths)[:-1])


@dataclass(frozen=True)
class Reader:
    """Turns items into a Design, with the statistics of the bank that it was fitted on."""

    encoder: PretrainedModel
    encoded_parts: list[str]
    centres: Centres
    scales: np.ndarray
    idf: np.ndarray

    @classmethod
    def fit(cls, bank: Bank, encoder: PretrainedModel) -> tuple["Reader", Design]:
        parts = meaning.parts_to_encode(bank.items)
        raw = _raw(bank.items, encoder, parts)
        centres = Centres.fit(bank, raw.counted)
        # One scale for all courses: where lengths differ more, difficulties tend to differ more too.
        deviations = raw.counted - centres.of(bank.items)
        scales = np.sqrt(np.nansum(deviations**2, axis=0) / np.maximum((~np.isnan(deviations)).sum(0), 1))
        scales = np.where(scales > 1e-6, scales, 1.0)
        reader = cls(encoder, parts, centres, scales, wording.inverse_frequencies(raw.pieces))
        return reader, reader._standardised(raw, bank.items)

    def refitted(self, bank: Bank) -> tuple["Reader", Design]:
        """This reader with the centres of another bank's courses."""
        raw = _raw(bank.items, self.encoder, self.encoded_parts)
        reader = replace(self, centres=Centres.fit(bank, raw.counted, self.centres.pooled))
        return reader, reader._standardised(raw, bank.items)

    def read(self, items: Sequence[Item]) -> Design:
        return self._standardised(_raw(items, self.encoder, self.encoded_parts), items)

    def _standardised(self, raw: Design, items: Sequence[Item]) -> Design:
        counted = np.nan_to_num((raw.counted - self.centres.of(items)) / self.scales)
        counted = np.clip(counted, -_FURTHEST, _FURTHEST).astype(np.float32)
        return replace(raw, counted=counted, pieces=wording.weigh(raw.pieces, self.idf))


def _raw(items: Sequence[Item], encoder: PretrainedModel, parts: Sequence[str]) -> Design:
    closeness, vectors = meaning.meaning_features(items, encoder, parts)
    counted = np.empty((len(items), len(surface.FEATURES)))
    with progress("Reading questions", len(items) if len(items) > 2000 else 0) as advance:
        for row, item in enumerate(items):
            counted[row] = surface.surface_features(item)
            advance(1)
    has_options = np.array([bool(item.distractors) for item in items], dtype=bool)
    return Design(np.hstack([counted, closeness]), vectors, wording.count_pieces(items), has_options)
