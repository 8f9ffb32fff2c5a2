"""A question as numbers, in three blocks: counted features, a frozen encoder's vectors, and hashed word pieces."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from markbook.difficulty.bank import Item, QuestionBank, rows_by, type_numbers
from markbook.difficulty.default import surface
from markbook.difficulty.default.surface import ANSWER, OPTIONS
from markbook.encoders.embedder import Embedder
from markbook.encoders.pretrained import PretrainedModel
from markbook.encoders.token_vectors import token_vectors
from markbook.notices import Phrase
from markbook.progress import progress
from markbook.tables.columns import TYPES

MEANING_FEATURES = {
    "key_near_stem": ANSWER,
    "nearest_distractor_in_meaning": OPTIONS,
    "mean_distractor_in_meaning": OPTIONS,
    "distractor_nearer_stem": OPTIONS,
}
# About 100,000 tokens in any script, or a minute of one core. Running the whole encoder over a large bank
# takes a quarter of an hour, and a large bank has labels enough for the word pieces to do nearly as well.
ENCODER_BUDGET_BYTES = 400_000


def parts_to_encode(items: Sequence[Item]) -> list[str]:
    """The parts that the whole encoder reads: the most useful first, for as long as the budget lasts."""
    parts, spent = [], 0
    for part in ("keys", "distractors", "stems"):
        spent += sum(len(text.encode()) for text in set(_texts(items, part)))
        if spent <= ENCODER_BUDGET_BYTES:
            parts.append(part)
    return parts


def meaning_features(
    items: Sequence[Item], encoder: PretrainedModel, parts: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The values of MEANING_FEATURES, and vectors of each item's stem and key side by side."""
    quick = {part: token_vectors(encoder, _texts(items, part)) for part in ("stems", "keys")}
    full = {part: _embed(encoder, _texts(items, part), part, quick["keys"].shape[1]) for part in parts}
    if "distractors" not in full:
        quick["distractors"] = token_vectors(encoder, _texts(items, "distractors"))
    # Only vectors of one kind can be compared.
    options = full if "distractors" in full else quick
    with_stem = full if "stems" in full else quick
    if "distractors" not in with_stem:
        with_stem["distractors"] = token_vectors(encoder, _texts(items, "distractors"))
    features = np.full((len(items), len(MEANING_FEATURES)), np.nan)
    end = 0
    for row, item in enumerate(items):
        start, end = end, end + len(item.distractors)
        if item.keys:
            stem = with_stem["stems"][row]
            features[row, 0] = with_stem["keys"][row] @ stem
            if item.distractors:
                to_key = options["distractors"][start:end] @ options["keys"][row]
                lure = np.max(with_stem["distractors"][start:end] @ stem) - features[row, 0]
                features[row, 1:] = to_key.max(), to_key.mean(), lure
    if options is quick:  # Word pieces show shared words, not shared meaning, and one expert rests on this.
        features[:, 2] = np.nan
    vectors = [kind[part] for kind in (quick, full) for part in ("stems", "keys") if part in kind]
    return features, np.hstack(vectors, dtype=np.float32)


def _texts(items: Sequence[Item], part: str) -> list[str]:
    if part == "distractors":
        return [text for item in items for text in item.distractors]
    return [item.stem if part == "stems" else item.key for item in items]


_READING = {
    "stems": Phrase("Reading stems"),
    "keys": Phrase("Reading keys"),
    "distractors": Phrase("Reading distractors"),
}


def _embed(encoder: PretrainedModel, texts: list[str], part: str, size: int) -> np.ndarray:
    vectors = np.zeros((len(texts), encoder.settings().get("hidden_size", size)), dtype=np.float32)
    if filled := [row for row, text in enumerate(texts) if text]:
        vectors[filled] = Embedder(encoder.folder).embed([texts[row] for row in filled], _READING[part])
    return vectors


STEM_COLUMNS, KEY_COLUMNS = 2**16, 2**14
_KEY_WEIGHT = 0.7
_RUN = re.compile(r"([\u3040-\u9fff]+)|([^\W\d_\u3040-\u9fff]+)|\d+|\S")


def count_pieces(items: Sequence[Item]) -> sparse.csr_array:
    """Counts for the stem and distractors, then for the key. Hashing keeps text out of a saved model."""
    read = ["\n".join([item.stem, *item.distractors]) for item in items]
    blocks = [
        HashingVectorizer(
            analyzer=_pieces, n_features=columns, alternate_sign=False, norm=None, dtype=np.float32
        ).transform(texts)
        for texts, columns in ((read, STEM_COLUMNS), ([item.key for item in items], KEY_COLUMNS))
    ]
    return sparse.csr_array(sparse.hstack(blocks, format="csr"))


def inverse_frequencies(counts: sparse.csr_array) -> np.ndarray:
    questions = np.bincount(counts.indices, minlength=counts.shape[1])
    return (1 + np.log((1 + counts.shape[0]) / (1 + questions))).astype(np.float32)


def tf_idf(counts: sparse.csr_array, idf: np.ndarray) -> sparse.csr_array:
    """With sublinear counts, each of the two parts scaled to a fixed length."""
    weighted = counts.copy()
    weighted.data = (1 + np.log(weighted.data)) * idf[weighted.indices]
    parts = [normalize(weighted[:, :STEM_COLUMNS]), _KEY_WEIGHT * normalize(weighted[:, STEM_COLUMNS:])]
    return sparse.csr_array(sparse.hstack(parts, format="csr"))


def _pieces(text: str) -> Iterator[str]:
    """Chinese characters and their pairs; other words with their runs of three letters; numbers; symbols."""
    for match in _RUN.finditer(text.lower()):
        run = match[0]
        if match[1]:
            yield from run
            yield from map(str.__add__, run, run[1:])
        elif match[2]:
            marked = f"<{run}>"
            yield marked
            yield from (marked[start : start + 3] for start in range(len(run)))
        else:
            yield run


# A mean leans on the pooled one as if that were this many questions, so a course of one still stands out.
_POOLED_QUESTIONS = 5


@dataclass(frozen=True)
class Centres:
    """`means` is (courses + 1, types, columns). Its last row is pooled, and serves for any other course."""

    courses: list[str]
    means: np.ndarray

    @classmethod
    def fit(
        cls,
        bank: QuestionBank,
        values: np.ndarray,
        pooled: np.ndarray | None = None,
        apart: Collection[str] = (),
    ) -> "Centres":
        """`pooled`, a row a type, is found from the bank unless it is given.

        The values of the courses `apart` have origins of their own, so each leans on its own overall mean.
        """
        if pooled is None:
            pooled = np.tile(_shrunk(values, np.zeros(values.shape[1]), 1e-9), (len(TYPES), 1))
            for kind, rows in rows_by(type_numbers(bank.items)):
                pooled[kind] = _shrunk(values[rows], pooled[kind], _POOLED_QUESTIONS)
        means = np.tile(pooled, (len(bank.course_names) + 1, 1, 1))
        for course, rows in rows_by(bank.courses):
            if bank.course_names[course] in apart:
                means[course] = values[rows].mean(axis=0)
        for cell, rows in rows_by(bank.cells):
            place = divmod(cell, len(TYPES))
            means[place] = _shrunk(values[rows], means[place], _POOLED_QUESTIONS)
        return cls(bank.course_names, means)

    @property
    def pooled(self) -> np.ndarray:
        return self.means[-1]

    def of(self, items: Sequence[Item]) -> np.ndarray:
        places = {name: place for place, name in enumerate(self.courses)}
        return self.means[[places.get(item.course, -1) for item in items], type_numbers(items)]


def _shrunk(values: np.ndarray, pooled: np.ndarray, weight: float) -> np.ndarray:
    return (np.nansum(values, axis=0) + weight * pooled) / (np.sum(~np.isnan(values), axis=0) + weight)


COUNTED = surface.FEATURES | MEANING_FEATURES
CLOSENESS = "mean_distractor_in_meaning"
TOPIC, WORDING = "topic", "wording"
DRIVERS = [*dict.fromkeys(COUNTED.values()), TOPIC, WORDING]
# A one where a counted feature belongs to a driver.
MEMBERSHIP = np.array([[driver == name for name in DRIVERS] for driver in COUNTED.values()], dtype=float)
_FURTHEST = 3.5  # Standard deviations: a pasted essay is long, not infinitely hard.


@dataclass(frozen=True)
class DesignMatrix:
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

    def take(self, rows: np.ndarray) -> "DesignMatrix":
        return DesignMatrix(self.counted[rows], self.vectors[rows], self.pieces[rows], self.has_options[rows])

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
class FeatureExtractor:
    """Turns items into a design matrix, with the statistics of the bank that it was fitted on."""

    encoder: PretrainedModel
    encoded_parts: list[str]
    centres: Centres
    scales: np.ndarray
    idf: np.ndarray

    @classmethod
    def fit(cls, bank: QuestionBank, encoder: PretrainedModel) -> tuple["FeatureExtractor", DesignMatrix]:
        parts = parts_to_encode(bank.items)
        raw = _raw(bank.items, encoder, parts)
        centres = Centres.fit(bank, raw.counted)
        # One scale for all courses: where lengths differ more, difficulties tend to differ more too.
        deviations = raw.counted - centres.of(bank.items)
        scales = np.sqrt(np.nansum(deviations**2, axis=0) / np.maximum((~np.isnan(deviations)).sum(0), 1))
        scales = np.where(scales > 1e-6, scales, 1.0)
        reader = cls(encoder, parts, centres, scales, inverse_frequencies(raw.pieces))
        return reader, reader._standardised(raw, bank.items)

    def refitted(self, bank: QuestionBank) -> tuple["FeatureExtractor", DesignMatrix]:
        """This reader with the centres of another bank's courses."""
        raw = _raw(bank.items, self.encoder, self.encoded_parts)
        reader = replace(self, centres=Centres.fit(bank, raw.counted, self.centres.pooled))
        return reader, reader._standardised(raw, bank.items)

    def read(self, items: Sequence[Item]) -> DesignMatrix:
        return self._standardised(_raw(items, self.encoder, self.encoded_parts), items)

    def _standardised(self, raw: DesignMatrix, items: Sequence[Item]) -> DesignMatrix:
        counted = np.nan_to_num((raw.counted - self.centres.of(items)) / self.scales)
        counted = np.clip(counted, -_FURTHEST, _FURTHEST).astype(np.float32)
        return replace(raw, counted=counted, pieces=tf_idf(raw.pieces, self.idf))


def _raw(items: Sequence[Item], encoder: PretrainedModel, parts: Sequence[str]) -> DesignMatrix:
    closeness, vectors = meaning_features(items, encoder, parts)
    counted = np.empty((len(items), len(surface.FEATURES)))
    with progress(Phrase("Reading questions"), len(items) if len(items) > 2000 else 0) as advance:
        for row, item in enumerate(items):
            counted[row] = surface.surface_features(item)
            advance(1)
    has_options = np.array([bool(item.distractors) for item in items], dtype=bool)
    return DesignMatrix(np.hstack([counted, closeness]), vectors, count_pieces(items), has_options)
