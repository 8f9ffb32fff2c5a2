"""A scorer that reads mark schemes, round one that reads references.

The inner scorer reads each answer whole, against what the scheme holds of a right answer. The criteria's chances
are evidence beside that, and together they make the prior share, so that the Gaussian process, the calibration and
the error policy treat a summed mark as they treat any other.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from markbook.grading.criteria.learning import criteria_features
from markbook.grading.criteria.matching import SURE, Match, criterion_length, is_read_whole, match_criteria
from markbook.grading.prior.weights import Hyperparameters
from markbook.grading.question import prepare, statement_of
from markbook.grading.scorer import Prediction, Scorer, Work
from markbook.grading.scorers.default.evidence import add_verdicts, gather
from markbook.grading.scorers.default.scorer import DefaultScorer
from markbook.schemes.chances import mark_chances
from markbook.schemes.parser import rubric_of
from markbook.schemes.rubric import Rubric
from markbook.tables.questions import Question
from markbook.text.abridging import abridged
from markbook.text.cleaning import fold
from markbook.text.words import words_of
from markbook.training.folder import SavedModel

# For a scheme in prose, the weights of the log-odds against its examples and against what it says that an answer
# must say, of the best phrase's odds, and of how much nearer the answer is to a right example than to a wrong one.
_EXAMPLES, _STATEMENT, _PHRASE, _NEARER, _AT_FIRST = 0.5, 0.4, 0.25, 1.0, 0.2
# Long statements and long answers are matched less surely, so there the whole answer's reading counts most.
_MOST_WHOLE = 0.7
_MOST_WHOLE_UNJUDGED = 0.95  # In a language that no cross-encoder reads, few statements are found at all.
_LONG_CRITERION = (5, 12)  # words
_LONG_ANSWER = (20, 50)
_CLAIM_WORDS = (30, 1.5)  # to begin with, and for each of the answer's


def with_schemes(scorer: Scorer) -> Scorer:
    return scorer if scorer.reads_schemes else SchemeScorer(scorer)


class SchemeScorer(Scorer):
    reads_schemes = True

    def __init__(self, scorer: Scorer) -> None:
        self._scorer, self.name, self.validation = scorer, scorer.name, scorer.validation
        # A trained model that needs no pretrained encoder is given none for the criteria.
        self._default = scorer if isinstance(scorer, DefaultScorer) else None

    @property
    def hyperparameters(self) -> Hyperparameters:
        return self._scorer.hyperparameters

    def stored(self) -> SavedModel:
        return self._scorer.stored()

    def predict(self, work: Work) -> list[Prediction]:
        rubrics = {at: rubric for at, (question, _) in enumerate(work) if (rubric := rubric_of(question))}
        if not rubrics:
            return self._scorer.predict(work)
        plain = [at for at in range(len(work)) if at not in rubrics]
        found = dict(
            zip(plain, self._scorer.predict([work[at] for at in plain]) if plain else [], strict=True)
        )
        folded = [
            (rubric, [abridged(fold(answer)) for answer in work[at][1]]) for at, rubric in rubrics.items()
        ]
        for at, (rubric, answers), matches in zip(
            rubrics, folded, match_criteria(self._default, folded), strict=True
        ):
            found[at] = self._predict(work[at][0], rubric, answers, matches)
        return [found[at] for at in range(len(work))]

    def _predict(
        self, question: Question, rubric: Rubric, answers: list[str], matches: list[Match]
    ) -> Prediction:
        odds = np.array([np.where(match.is_barred, -2 * SURE, match.odds) for match in matches])
        chances = expit(odds)
        if rubric.is_holistic and not all(criterion.sentences for criterion in rubric.criteria):
            whole, shares = self._by_examples(question, rubric, answers, matches)
            leverage, say = np.zeros_like(chances), np.zeros(len(answers))
        else:
            whole = self._read_whole(question, rubric, answers, odds)
            say = _say_of_criteria(rubric, answers)
            is_unjudged = is_read_whole(rubric) and prepare(question).language == "other"
            weight = (1 - say) * (_MOST_WHOLE_UNJUDGED if is_unjudged else _MOST_WHOLE)
            summed, leverage = _expected(rubric, chances)
            # What a forbidden answer has cancelled, no likeness to the scheme restores.
            most = [
                rubric.points(np.compress(~match.is_barred, rubric.numbers)) / rubric.maximum
                for match in matches
            ]
            reading = np.minimum(whole.features.shares[:, int(rubric.maximum > 1)], most)
            shares, leverage = (1 - weight) * summed + weight * reading, leverage * (1 - weight[:, None])
        coverage = whole.features.coverage
        # For learning from marks, short criteria stand in for the reference's words. Statements are too unsure.
        if not (rubric.is_holistic or is_read_whole(rubric)) and coverage.shape[1] >= len(rubric.criteria):
            counted = sum(pool.most for pool in rubric.parts)
            coverage = np.pad(chances, ((0, 0), (0, coverage.shape[1] - len(rubric.criteria)))) / counted**0.5
        features = replace(
            whole.features,
            shares=np.repeat(shares.clip(0.002, 0.998)[:, None], 2, axis=1).round(4).astype(np.float32),
            coverage=coverage.astype(np.float32),
            criteria=criteria_features(
                chances, leverage, say, np.array([match.passages for match in matches])
            ),
        )
        met = [
            [word for at in np.flatnonzero(row > 0) for word in words_of(match.words[at])] + words
            for row, match, words in zip(odds, matches, whole.met, strict=True)
        ]
        quotations = [(match.words, match.forbidden) for match in matches]
        # No reference is named, as the guards that compare with one would take a part of the scheme for all of it.
        return Prediction(
            features, [""] * len(answers), met, np.zeros(len(answers), bool), whole.verdicts, quotations
        )

    def _read_whole(
        self, question: Question, rubric: Rubric, answers: list[str], odds: np.ndarray
    ) -> Prediction:
        """Words and embeddings meet the whole scheme. The cross-encoder is costly, so it reads only what fits best."""
        plain = _with_references(question, prepare(question).references)
        if self._default is None:
            return self._scorer.predict([(plain, answers)])[0]
        encoders, prepared = self._default.encoders, prepare(plain)
        [evidence] = gather(encoders, [(prepared, answers)], judge=False)
        if is_read_whole(rubric) and (name := encoders.nli_for(prepared)):
            statement = fold(statement_of(rubric))
            claims = [
                fold(statement_of(_best_fitting(rubric, row, answer))) if nearest == statement else nearest
                for answer, row, nearest in zip(answers, odds, evidence.references, strict=True)
            ]
            add_verdicts(encoders.entailment(name), [(answers, claims, evidence)])
        return self._default.weigh(prepared, answers, evidence)

    def _by_examples(
        self, question: Question, rubric: Rubric, answers: list[str], matches: list[Match]
    ) -> tuple[Prediction, np.ndarray]:
        examples = (*rubric.references, *rubric.whole_answers)
        statement = statement_of(rubric, only_stated=bool(examples))
        sides = [(examples, _EXAMPLES)] * bool(examples) + [((statement,), _STATEMENT)] * bool(statement)
        readings = self._scorer.predict([(_with_references(question, texts), answers) for texts, _ in sides])
        each = [logit(one.features.shares[:, 0].astype(float).clip(0.002, 0.998)) for one in readings]
        odds = _AT_FIRST + (_EXAMPLES + _STATEMENT) * np.average(each, 0, [weight for _, weight in sides])
        worded = [at for at, criterion in enumerate(rubric.criteria) if not criterion.sentences]
        odds += _PHRASE * np.array([match.odds[worded].max(initial=-1.0) for match in matches])
        odds += _NEARER * np.array([match.contrast for match in matches])
        return readings[0], expit(np.where([match.is_barred.any() for match in matches], -SURE, odds))


def _with_references(question: Question, references: tuple[str, ...]) -> Question:
    return replace(question, scheme="", scheme_reading="", references=references, match="any")


def _best_fitting(rubric: Rubric, odds: np.ndarray, answer: str) -> Rubric:
    """With only the likeliest criteria: enough for full marks, but not far more than so long an answer could say."""
    chosen: list[int] = []
    room = _CLAIM_WORDS[0] + _CLAIM_WORDS[1] * len(words_of(answer))
    for at in np.argsort(-odds, kind="stable").tolist():
        room -= len(words_of(rubric.criteria[at].text))
        if chosen and (room < 0 or rubric.points(chosen) >= rubric.maximum):
            break
        chosen.append(rubric.numbers[at])
    return replace(rubric, criteria=tuple(one for one in rubric.criteria if one.number in chosen))


def _say_of_criteria(rubric: Rubric, answers: list[str]) -> np.ndarray:
    """From 1, where they alone decide an answer, to 0."""
    is_vague = not rubric.is_exact and rubric.maximum > 1
    length = criterion_length(rubric)
    of_answers = np.interp([len(words_of(answer)) for answer in answers], _LONG_ANSWER, (0, 1))
    # A long answer does not make a term or a number harder to find.
    of_answers *= np.interp(length, (1, 3), (0, 1))
    return 1 - np.maximum(of_answers, max(is_vague, np.interp(length, _LONG_CRITERION, (0, 1))))


def _expected(rubric: Rubric, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The expected share, and (answer, criterion) how much meeting each criterion adds to it."""
    count, width = chances.shape
    forced = np.tile(chances, (2 * width + 1, 1, 1))
    places = np.arange(width)
    forced[places, :, places], forced[width + places, :, places] = 1.0, 0.0
    marks, spread = mark_chances(rubric, forced.reshape(-1, width))
    shares = (spread @ marks).reshape(-1, count) / rubric.maximum
    return shares[-1], (shares[:width] - shares[width:-1]).T
