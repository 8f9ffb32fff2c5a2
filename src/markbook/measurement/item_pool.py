"""What is known of the questions that a test can be assembled from: difficulty, its uncertainty, and curves."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import logit

from markbook.measurement.classical import Z
from markbook.measurement.irt.curves import ItemCurve
from markbook.measurement.irt.likelihood import Floats
from markbook.notices import Notice
from markbook.tables.identifiers import LABEL, text_key
from markbook.tables.questions import Question
from markbook.tables.table import Table

Z_80 = 1.2815515655446004
# Two questions' errors share the pilot's students, or the predictor's guess at the level of the course.
ERROR_CORRELATION = 0.2
# A fitted curve with a larger standard error would be chosen for its luck.
_LARGEST_IRT_ERROR = 0.5
_FLATTEST_SLOPE = 0.1
_CHARACTERS_COMPARED = 2000
_ABILITIES, _DENSITY = np.polynomial.hermite_e.hermegauss(21)


@dataclass(frozen=True)
class ItemPool:
    """Arrays with an entry a question. Difficulty is the share of the marks lost, and NaN where unknown."""

    marks: Floats
    difficulty: Floats
    error: Floats  # The standard error of the difficulty; NaN where unknown.
    source: NDArray[np.str_]  # The column that the difficulty came from.
    fitted: pl.DataFrame  # The `irt_` columns and `max_score`.

    @classmethod
    def of(cls, table: Table) -> "ItemPool":
        """The first of `estimate`, a measured `difficulty`, `predicted`, any `difficulty` and the IRT curve."""

        def column(name: str) -> Floats:
            return table.numbers(name).to_numpy()

        names = [name for name in table.frame.columns if ItemCurve.reads(name)]
        fitted = pl.DataFrame(
            [table.numbers(name) for name in dict.fromkeys(["irt_a", "irt_b", "irt_b_se", *names])]
        )
        fitted = fitted.with_columns(table.numbers("max_score").fill_null(1.0))
        given, n = column("difficulty"), column("n")
        with np.errstate(invalid="ignore", divide="ignore"):
            binomial = np.sqrt((given * (1 - given) * n + 1) / (n + 2) / n)
        measured = (column("facility_high") - column("facility_low")) / (2 * Z)
        measured = np.where(np.isnan(measured), np.where(n > 0, binomial, np.nan), measured)
        is_thin = table.text("flags").str.contains("too_few_responses").fill_null(False).to_numpy()
        difficulty, error = np.full((2, table.frame.height), np.nan)
        source = np.full(table.frame.height, "", "U10")
        for name, usable, its_error in (
            ("estimate", True, (column("estimate_high") - column("estimate_low")) / (2 * Z_80)),
            ("difficulty", ~is_thin, measured),
            ("predicted", True, (column("high") - column("low")) / (2 * Z_80)),
            ("difficulty", True, measured),
        ):
            values = column(name)
            rows = np.isnan(difficulty) & ~np.isnan(values) & usable
            if (outside := rows & ((values < 0) | (values > 1))).any():
                message = Notice(
                    "difficulty_not_share",
                    "To assemble a test, a difficulty must be the share of the marks lost, from 0 to 1.",
                )
                raise table.error(message, int(outside.argmax()), name)
            difficulty[rows], error[rows], source[rows] = values[rows], its_error[rows], name
        for row in np.flatnonzero(np.isnan(difficulty) & fitted["irt_b"].is_not_null().to_numpy()):
            if curve := ItemCurve.of(fitted.row(int(row), named=True)):
                difficulty[row], source[row] = (
                    1 - np.average(curve.expected(_ABILITIES), weights=_DENSITY),
                    "irt_b",
                )
        return cls(
            fitted["max_score"].to_numpy(), difficulty, np.where(error > 0, error, np.nan), source, fitted
        )

    def take(self, rows: NDArray[np.intp]) -> "ItemPool":
        return ItemPool(
            self.marks[rows], self.difficulty[rows], self.error[rows], self.source[rows], self.fitted[rows]
        )

    def expected_score(self) -> tuple[float, float | None, float | None]:
        """The mean total of students like those behind the difficulties, with an 80% interval if that can be told."""
        score, errors = float(self.marks @ (1 - self.difficulty)), self.marks * self.error
        if np.isnan(errors).any():
            return score, None, None
        half = Z_80 * np.sqrt(
            (1 - ERROR_CORRELATION) * errors @ errors + ERROR_CORRELATION * errors.sum() ** 2
        )
        return score, max(0.0, score - half), min(self.marks.sum(), score + half)

    @cached_property
    def curves(self) -> list[ItemCurve]:
        """The fitted curve where it is sure enough; else one of the usual slope that gives the difficulty."""
        slope, error = self.fitted["irt_a"], self.fitted["irt_b_se"]
        is_sure = (slope.is_not_null() if error.count() == 0 else error <= _LARGEST_IRT_ERROR).fill_null(
            False
        )
        usual = np.median(slope.filter(is_sure & (slope > 0)).to_list() or [1.0])
        slopes = slope.fill_null(usual).clip(_FLATTEST_SLOPE, max(usual, _FLATTEST_SLOPE)).to_numpy()
        # The logistic curve's mean over a normal ability is close to a logistic of a smaller argument.
        locations = logit(self.difficulty.clip(0.01, 0.99)) * np.sqrt(1 + np.pi * slopes**2 / 8) / slopes
        return [
            (ItemCurve.of(row) if sure else None) or ItemCurve(a, (b,), (0.0, 1.0))
            for row, sure, a, b in zip(
                self.fitted.iter_rows(named=True), is_sure, slopes, locations, strict=True
            )
        ]

    def ability_earning(self, share: float) -> float:
        """The ability, from -6 to 6, that is expected to earn this share of all these questions' marks."""
        grid = np.linspace(-6, 6, 241)
        earned = sum(
            marks * curve.expected(grid) for marks, curve in zip(self.marks, self.curves, strict=True)
        )
        return float(np.interp(share, np.maximum.accumulate(earned) / self.marks.sum(), grid))

    def score_at(self, ability: float) -> float:
        return float(self.marks @ [curve.expected(ability)[0] for curve in self.curves])

    def information_at(self, ability: float) -> Floats:
        """A question on which stronger students do worse gives none: its marks add up the wrong way."""
        return np.array([curve.information(ability)[0] * (curve.slope > 0) for curve in self.curves])


def spelling_vectors(questions: list[Question]) -> sparse.csr_array:
    """A unit vector of each question's character trigrams, with a choice question's options; zero if it has no text."""
    from sklearn.feature_extraction.text import HashingVectorizer

    def wording(question: Question) -> str:
        options = sorted((*question.references, *question.distractors)) if question.distractors else []
        parts = ["" if LABEL.fullmatch(question.text) else question.text, *options]
        text = text_key("|".join(part[:_CHARACTERS_COMPARED] for part in parts))
        return text and f"^{text}$"

    trigrams = HashingVectorizer(analyzer="char", ngram_range=(3, 3), binary=True, alternate_sign=False)
    return sparse.csr_array(trigrams.transform(map(wording, questions)))
