"""Reading answers: with the shipped prior and the frozen encoders, or with a trained model in their place."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from markbook.grading.evidence import FEATURES, Encoders, Evidence, gather
from markbook.grading.overlap import character_grams, length_of, share_found, spelling_vector
from markbook.grading.prior import Habits, Prior, head_for, shipped_prior
from markbook.grading.rubric import Rubric, rubric_of, with_stem_in, words_of
from markbook.grading.scorer import Record, Scorer
from markbook.grading.views import Views
from markbook.tables.questions import Question
from markbook.text.cleaning import fold

LONGEST_ANSWER = 20_000  # characters
MOST_SYMBOLS = 2_000  # Each is a token of its own, so a flood of them would hold up the whole class.

Work = Sequence[tuple[Question, list[str]]]


def is_too_long(answer: str) -> bool:
    symbols = (not (character.isalnum() or character.isspace()) for character in answer)
    return len(answer) > LONGEST_ANSWER or (len(answer) > MOST_SYMBOLS and sum(symbols) > MOST_SYMBOLS)


@dataclass(frozen=True)
class Readings:
    """For the answers to one question."""

    views: Views
    references: list[str]  # The folded reference that each answer is nearest to, or "".
    met: list[list[str]]  # Its words that the answer meets.
    contradicts: np.ndarray
    labels: list[str] | None = None


class Reader(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def habits(self) -> Habits: ...

    @property
    def record(self) -> Record: ...

    def read(self, work: Work) -> list[Readings]: ...


@dataclass(frozen=True)
class DefaultReader:
    encoders: Encoders
    prior: Prior
    name = "default"
    record = Record()

    @property
    def habits(self) -> Habits:
        return self.prior.habits

    def read(self, work: Work) -> list[Readings]:
        folded = [(rubric_of(question), [fold(answer) for answer in answers]) for question, answers in work]
        found = gather(self.encoders, folded)
        return [self.weigh(*pair, evidence) for pair, evidence in zip(folded, found, strict=True)]

    def weigh(self, rubric: Rubric, answers: list[str], evidence: Evidence) -> Readings:
        knows = evidence.states is not None and self.prior.knows(
            self.encoders.entailment.checkpoint.fingerprint
        )
        features = self.prior.standardise(evidence.features)
        judgement = self.prior.judgement(evidence.states if knows else None, len(answers))
        views = _views(
            shares=self.prior.shares(head_for(evidence, knows), features, judgement),
            features=features,
            meaning=evidence.meaning,
            spelling=np.array([spelling_vector(answer, rubric.language) for answer in answers]),
            words=evidence.words,
            coverage=evidence.coverage,
            judgement=judgement,
        )
        # NLI models also call any change of subject a contradiction.
        clash, met = (evidence.features[:, FEATURES.index(name)] for name in ("contradicts", "words_met"))
        contradicts = (clash > 0.9) & (met > 0.5)
        return Readings(views, evidence.references, evidence.met, contradicts)


@dataclass(frozen=True)
class TrainedReader:
    """It uses no other network, so that a fast model stays fast."""

    scorer: Scorer

    @property
    def name(self) -> str:
        return self.scorer.name

    @property
    def habits(self) -> Habits:
        return shipped_prior().habits

    @property
    def record(self) -> Record:
        return self.scorer.record

    def read(self, work: Work) -> list[Readings]:
        scores = self.scorer.score(
            [question for question, answers in work for _ in answers],
            [answer for _, answers in work for answer in answers],
        )
        readings, start = [], 0
        for question, answers in work:
            rows = slice(start, start + len(answers))
            rubric, folded, start = rubric_of(question), [fold(answer) for answer in answers], rows.stop
            references, met, features = zip(*(_by_spelling(rubric, answer) for answer in folded), strict=True)
            nothing = np.zeros((len(answers), 1))
            views = _views(
                shares=np.repeat(scores.shares[rows, None].round(4), 2, axis=1),
                features=np.array(features),
                meaning=scores.vectors[rows].round(3),
                spelling=np.array([spelling_vector(answer, rubric.language) for answer in folded]),
                words=nothing,
                coverage=nothing,
                judgement=nothing,
            )
            labels = scores.labels[rows] if scores.labels else None
            readings.append(Readings(views, list(references), list(met), nothing[:, 0] > 0, labels))
        return readings


def _by_spelling(rubric: Rubric, answer: str) -> tuple[str, list[str], list[float]]:
    """The nearest reference, its words that are met, and two features, each roughly standardised."""
    grams = character_grams(answer, rubric.language)
    found = [(share_found(character_grams(text, rubric.language), grams), text) for text in rubric.references]
    share, reference = max(found, default=(0.3, ""))
    met = with_stem_in(words_of(reference), words_of(answer))
    return reference, met, [4 * (share - 0.3), length_of(answer, rubric.language) - 1.7]


def _views(**arrays: np.ndarray) -> Views:
    return Views(**{name: array.astype(np.float32) for name, array in arrays.items()})
