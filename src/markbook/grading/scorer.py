"""What the pipeline asks of a grading method."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Protocol, Self

import numpy as np

from markbook.grading.prior.weights import Hyperparameters, general_hyperparameters
from markbook.grading.question import PreparedQuestion, prepare
from markbook.tables.questions import Question
from markbook.text.cleaning import fold
from markbook.text.words import (
    character_grams,
    length_of,
    share_found,
    spelling_vector,
    with_stem_in,
    words_of,
)
from markbook.training.folder import SavedModel

DEFAULT_METHOD = "default"
LONGEST_ANSWER = 20_000  # characters
MOST_SYMBOLS = 2_000  # Each is a token of its own, so a flood of them would hold up the whole class.

# Estimates are rounded to this many places, far above the noise of arithmetic and far below any step.
PLACES = 6

Work = Sequence[tuple[Question, list[str]]]  # Questions, each with some answers to it.


@dataclass(frozen=True)
class Features:
    """Each array has a row an answer."""

    shares: np.ndarray  # (n, 2) the expected share of the marks: all or nothing, and with partial credit.
    evidence: np.ndarray  # (n, f) standardised overlap, similarity, entailment.
    meaning: np.ndarray  # (n, d) unit embedding of the answer.
    spelling: np.ndarray  # (n, s) unit vector of its runs of characters.
    words: np.ndarray  # (n, w) unit mean of its words' embeddings, which ignores their order.
    coverage: np.ndarray  # (n, c) which of the reference's words it meets.
    judgement: np.ndarray  # (n, j) unit summary of the cross-encoder's states; zero where it was not used.
    criteria: np.ndarray  # (n, k, c) for each criterion of a mark scheme, what `schemes.learning` describes.

    @staticmethod
    def of(**arrays: np.ndarray) -> "Features":
        arrays.setdefault("criteria", np.zeros((len(arrays["shares"]), 0, 0)))
        return Features(**{name: array.astype(np.float32) for name, array in arrays.items()})

    def __len__(self) -> int:
        return len(self.shares)

    def __getitem__(self, rows: slice | Sequence[int] | np.ndarray) -> "Features":
        return Features(**{name: array[rows] for name, array in vars(self).items()})

    @staticmethod
    def join(parts: Sequence["Features"]) -> "Features":
        return Features(
            **{name: np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])}
        )


@dataclass(frozen=True)
class Prediction:
    """What a scorer makes of some answers to one question, before it knows anything of this teacher."""

    features: Features
    references: list[str]  # The folded reference that each answer is nearest to, or "".
    met: list[list[str]]  # Its words that the answer meets.
    contradicts: np.ndarray
    verdicts: list[str] | None = None  # Classes, such as "contradictory", if the scorer was trained on them.
    # With a mark scheme: the answer's words that bear on each criterion, and any forbidden answer that it holds.
    quotations: list[tuple[list[str], str]] | None = None

    @classmethod
    def from_shares(
        cls,
        question: Question,
        answers: Sequence[str],
        shares: np.ndarray,
        vectors: np.ndarray | None = None,
        verdicts: list[str] | None = None,
    ) -> Self:
        """For a scorer that gives each answer a share of the maximum and, if it can, a unit vector.

        The other features come from spelling alone, so that a fast model stays fast.
        """
        prepared, folded = prepare(question), [fold(answer) for answer in answers]
        references, met, evidence = zip(*(_by_spelling(prepared, answer) for answer in folded), strict=True)
        nothing = np.zeros((len(answers), 1))
        features = Features.of(
            shares=np.repeat(shares[:, None].round(4), 2, axis=1),
            evidence=np.array(evidence),
            meaning=nothing if vectors is None else vectors.round(3),
            spelling=np.array([spelling_vector(answer, prepared.language) for answer in folded]),
            words=nothing,
            coverage=nothing,
            judgement=nothing,
        )
        return cls(features, list(references), list(met), np.zeros(len(answers), bool), verdicts)

    def __getitem__(self, rows: list[int]) -> "Prediction":
        return Prediction(
            self.features[rows],
            [self.references[row] for row in rows],
            [self.met[row] for row in rows],
            self.contradicts[rows],
            [self.verdicts[row] for row in rows] if self.verdicts else None,
            [self.quotations[row] for row in rows] if self.quotations else None,
        )

    def __add__(self, other: "Prediction") -> "Prediction":
        return Prediction(
            Features.join([self.features, other.features]),
            self.references + other.references,
            self.met + other.met,
            np.concatenate([self.contradicts, other.contradicts]),
            self.verdicts + other.verdicts if self.verdicts and other.verdicts else None,
            self.quotations + other.quotations if self.quotations and other.quotations else None,
        )


@dataclass(frozen=True)
class HeldOut:
    """Predicted and true shares of answers held out of training. No text: it is saved with the model."""

    predicted: np.ndarray
    truth: np.ndarray


@dataclass(frozen=True)
class Validation:
    """How a trained model did on held-out answers, to questions that it had and had not trained on."""

    seen: HeldOut | None = None
    unseen: HeldOut | None = None
    question_keys: frozenset[str] = field(default_factory=frozenset)  # `question_key` of those trained on.
    answer_keys: frozenset[int] = field(default_factory=frozenset)  # `answer_key` of those trained on.


class Scorer(Protocol):
    """Subclass it to inherit the defaults: no validation, the shipped hyperparameters, and nothing to store."""

    name: str
    validation: Validation = Validation()
    reads_schemes: bool = False  # Otherwise `schemes.scorer` does that for it.

    @property
    def hyperparameters(self) -> Hyperparameters:
        return general_hyperparameters()

    def predict(self, work: Work) -> list[Prediction]:
        """A prediction for each question's answers. None may depend on the other answers in `work`."""
        ...

    def cautions(self) -> list[str]:
        """Warnings about the models that it has used."""
        return []

    def stored(self) -> SavedModel:
        """What its model folder holds. The names in it are a stored format."""
        return SavedModel("grader", self.name, {})


class CachedScorer(Scorer):
    """It scores each answer once, so that learning from one more mark runs no encoder."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer, self.name, self.validation = scorer, scorer.name, scorer.validation
        self.reads_schemes = scorer.reads_schemes
        self._rows: dict[Question, dict[str, int]] = {}
        self._predictions: dict[Question, Prediction] = {}

    @property
    def hyperparameters(self) -> Hyperparameters:
        return self._scorer.hyperparameters

    def unread(self, question: Question, answers: Sequence[str]) -> list[str]:
        known = self._rows.get(question, {})
        return [answer for answer in dict.fromkeys(answers) if answer not in known]

    def predict(self, work: Work) -> list[Prediction]:
        new = [(question, unread) for question, answers in work if (unread := self.unread(question, answers))]
        for (question, answers), found in zip(new, self._scorer.predict(new) if new else [], strict=True):
            start = len(self._predictions[question].features) if question in self._predictions else 0
            self._predictions[question] = self._predictions[question] + found if start else found
            self._rows.setdefault(question, {}).update({text: start + at for at, text in enumerate(answers)})
        return [
            self._predictions[question][[self._rows[question][answer] for answer in answers]]
            for question, answers in work
        ]

    def stored(self) -> SavedModel:
        return self._scorer.stored()

    def keep_only(self, questions: Collection[Question]) -> None:
        for question in self._rows.keys() - set(questions):
            del self._rows[question], self._predictions[question]


def is_too_long(answer: str) -> bool:
    symbols = (not (character.isalnum() or character.isspace()) for character in answer)
    return len(answer) > LONGEST_ANSWER or (len(answer) > MOST_SYMBOLS and sum(symbols) > MOST_SYMBOLS)


def _by_spelling(prepared: PreparedQuestion, answer: str) -> tuple[str, list[str], list[float]]:
    """The nearest reference, its words that are met, and two features, each roughly standardised."""
    grams = character_grams(answer, prepared.language)
    found = [
        (share_found(character_grams(text, prepared.language), grams), text) for text in prepared.references
    ]
    share, reference = max(found, default=(0.3, ""))
    met = with_stem_in(words_of(reference), words_of(answer))
    return reference, met, [4 * (share - 0.3), length_of(answer, prepared.language) - 1.7]
