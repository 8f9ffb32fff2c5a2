"""The teacher's marks on each question, as labels and features with no student's text. This is the first stage."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from math import nan

import numpy as np

from markbook.grading.answers import QuestionAnswers, ShardAnswers, predictions_for
from markbook.grading.criteria.awarding import step_of
from markbook.grading.criteria.learning import labelled
from markbook.grading.guards.checks import Guards
from markbook.grading.guards.near_misses import Outline, outline
from markbook.grading.question import answer_key, name_of, prepare, question_key
from markbook.grading.rules.readings import Tests, tested_by
from markbook.grading.rules.settling import rule_on
from markbook.grading.scorer import Features, Prediction, Scorer, Validation, is_too_long
from markbook.grading.shards import Shard
from markbook.metrics import is_wrong
from markbook.schemes.parser import rubric_of
from markbook.tables.questions import Question
from markbook.text.cleaning import plain

MOST_TO_LEARN_FROM = 1000  # distinct answers a question; the cost grows with its cube
_MOST_TO_CLEAR_BY = 100


def digest(key: str) -> int:
    """Stands for an answer. Sorting by it gives an order that owes nothing to rows or students."""
    return int.from_bytes(blake2b(key.encode(errors="replace"), digest_size=8).digest(), signed=True)


@dataclass(frozen=True)
class Label:
    """The teacher's marks on one set of equal answers."""

    share: float  # Their mean.
    agree: bool
    is_fair_test: bool  # Not chosen for being doubtful, and not something that a guard would catch.
    tests: Tests = ()  # The readings of the key that it bears out or goes against.
    is_coarse: bool = False  # Saved under format 1's hash, and so perhaps given to another answer.
    outline: Outline = ()  # If it got full marks.
    is_single: bool = False  # Given once, in this table, and so perhaps a slip.
    opinion: float = nan  # Another source's share for it. Never saved.
    is_drawn: bool = False  # Put forward in the random sample. Never saved.
    is_scanned: bool = False  # Given to a picture, of which the answer is a reading.


@dataclass(frozen=True)
class TrainingSummary:
    """The little of a training set that is needed of all the questions at once."""

    content: str
    maximum: float
    has_reference: bool
    points: np.ndarray
    step: float | None
    is_fair_test: np.ndarray  # An entry for each answer that was learnt from.
    opinions: np.ndarray  # Likewise.
    is_drawn: np.ndarray  # Likewise.
    repeats: tuple[float, float]
    rulings: tuple[float, float]
    is_scanned: np.ndarray
    scans: tuple[float, float]

    @property
    def learnt(self) -> int:
        return len(self.is_fair_test)


@dataclass(frozen=True)
class TrainingSet:
    content: str  # `question_key` of the question
    maximum: float
    has_reference: bool
    points: tuple[float, ...]  # Every mark given, from which the step is inferred.
    labels: Mapping[int, Label] = field(default_factory=dict)
    learnt: tuple[int, ...] = ()  # The digests that `features` has a row for, sorted.
    features: Features | None = None
    step: float | None = None  # If the question states one.
    # How many marks test the copying of a mark to equal answers, and how many go against it. Never saved.
    repeats: tuple[float, float] = (0, 0)
    rulings: tuple[float, float] = (0, 0)  # The same for the rules.
    scans: tuple[float, float] = (0, 0)  # The same for the credit that either gives to scanned answers.

    def column(self, name: str) -> np.ndarray:
        return np.array([getattr(self.labels[answer], name) for answer in self.learnt])

    def shares(self) -> np.ndarray:
        """Of the answers that were learnt from. A bonus teaches as full marks, and a penalty as nothing."""
        return self.column("share").clip(0, 1)

    def rewarded(self) -> list[Outline]:
        """The outlines of the answers that got full marks."""
        return [found for answer in self.learnt if (found := self.labels[answer].outline)]

    def summary(self) -> TrainingSummary:
        return TrainingSummary(
            self.content,
            self.maximum,
            self.has_reference,
            np.array(self.points),
            self.step,
            self.column("is_fair_test"),
            self.column("opinion"),
            self.column("is_drawn"),
            self.repeats,
            self.rulings,
            self.column("is_scanned").astype(bool),
            self.scans,
        )

    def with_earlier(self, earlier: "TrainingSet") -> "TrainingSet":
        """These marks on top of a saved grader's. Where both hold an answer, the new mark wins."""
        parts = [training_set for training_set in (earlier, self) if training_set.features is not None]
        rows = {
            answer: row for row, answer in enumerate(a for training_set in parts for a in training_set.learnt)
        }
        learnt = tuple(sorted(rows)[:MOST_TO_LEARN_FROM])
        features = [training_set.features for training_set in parts if training_set.features is not None]
        points = tuple(mark * self.maximum / earlier.maximum for mark in earlier.points)
        saved = {answer: replace(label, is_single=False) for answer, label in earlier.labels.items()}
        is_repeat = set(earlier.labels) <= set(self.labels)
        return TrainingSet(
            self.content,
            self.maximum,
            self.has_reference,
            self.points if is_repeat else points + self.points,
            {**saved, **self.labels},
            learnt,
            Features.join(features)[[rows[answer] for answer in learnt]] if features else None,
            self.step,
            self.repeats,
            self.rulings,
            self.scans,
        )


def _label(shares: Sequence[float], key: str, question: Question, opinion: float) -> Label:
    ordered = sorted(shares)
    agree = ordered[-1] - ordered[0] < 1e-3
    share = ordered[0] if agree else float(np.mean(ordered))
    codes = outline(plain(key)) if ordered[0] > 0.999 else ()
    tests = tested_by(question, key, share)
    return Label(share, agree, False, tests, outline=codes, is_single=len(shares) == 1, opinion=opinion)


def learn(scorer: Scorer, shard: Shard, earlier: Mapping[str, TrainingSet]) -> dict[str, TrainingSet]:
    """A training set for each question, on top of the one of its name in `earlier`, all of which are kept."""
    work, training_sets = ShardAnswers(shard), dict(earlier)
    wanted = [_to_learn_from(answers, scorer.validation) for answers in work.questions]
    predictions = {at: some for at, _, some in predictions_for(scorer, work.questions, wanted)}
    for at, answers in enumerate(work.questions):
        training_set = _training_set(work, answers, wanted[at], predictions.get(at))
        training_sets[answers.name] = (
            training_set.with_earlier(earlier[answers.name]) if answers.name in earlier else training_set
        )
    return training_sets


def match_earlier(
    questions: Sequence[Question], earlier: Mapping[str, TrainingSet]
) -> tuple[dict[str, TrainingSet], dict[str, TrainingSet]]:
    """A saved grader's training sets under these questions' names, and the others under names that cannot clash."""
    # An id may change from one term to the next, and two quizzes may share one; the wording settles it.
    by_content = {training_set.content: name for name, training_set in earlier.items()}
    matched, unused = {}, dict(earlier)
    for question in questions if earlier else ():
        name, content = name_of(question), question_key(question)
        is_same = name in earlier and earlier[name].content == content
        found = name if is_same else by_content.get(content) if question.text else None
        if found is not None:
            matched[name] = earlier[found]
            unused.pop(found, None)
    return matched, {
        f"{name}\x1f{training_set.content}": training_set for name, training_set in unused.items()
    }


def _to_learn_from(answers: QuestionAnswers, validation: Validation) -> list[str]:
    if answers.question.type == "other" or (
        answers.question.type == "choice" and answers.question.references
    ):
        return []
    keys = [key for key in answers.marked if not is_too_long(key)]
    if validation.answer_keys:
        # A model fits the marks that it trained on too well for them to say anything of its error.
        keys = [key for key in keys if answer_key(answers.question, key) not in validation.answer_keys]
    return sorted(keys, key=digest)[:MOST_TO_LEARN_FROM]


def _training_set(
    work: ShardAnswers, answers: QuestionAnswers, learnt: list[str], prediction: Prediction | None
) -> TrainingSet:
    question, prepared = answers.question, prepare(answers.question)
    shares = {key: work.scores[rows] / work.maxima[rows] for key, rows in answers.marked.items()}
    labels = {
        digest(key): _label(shares[key].tolist(), key, question, work.opinion_of(rows))
        for key, rows in answers.marked.items()
    }
    scanned = {key: shares[key] for key, rows in answers.marked.items() if work.is_scanned(rows)}
    labels |= {digest(key): replace(labels[digest(key)], is_scanned=True) for key in scanned}
    if prediction:
        guards = Guards(question)
        rewarded = [(key, found) for key in learnt if (found := labels[digest(key)].outline)][
            :_MOST_TO_CLEAR_BY
        ]

        def without(key: str) -> Guards:
            """As they would have stood before this mark: the teacher's other marks clear some answers."""
            return Guards(question, [found for other, found in rewarded if other != key])

        for key, reference, met in zip(learnt, prediction.references, prediction.met, strict=True):
            if (
                any(work.sampled[row] is not False for row in answers.marked[key])
                and not rule_on(question, prepared, key)
                and not (guards.check(key, reference, met) and without(key).check(key, reference, met))
                and not work.instructs(answers.marked[key])
            ):
                is_drawn = any(work.sampled[row] for row in answers.marked[key])
                labels[digest(key)] = replace(labels[digest(key)], is_fair_test=True, is_drawn=is_drawn)
    points = np.concatenate([np.empty(0), *shares.values()]) * answers.maximum
    given = tuple(sorted(points[(points >= 0) & (points <= answers.maximum + 1e-6)].round(6).tolist()))
    features, step = prediction.features if prediction else None, question.step
    if rubric := rubric_of(question):
        step = step or step_of(rubric, given)
        if features:
            marks = np.array([labels[digest(key)].share for key in learnt])
            features = labelled(rubric, features, marks, [work.ticked(answers.marked[key]) for key in learnt])
    return TrainingSet(
        question_key(question),
        answers.maximum,
        bool(prepared.references),
        given,
        labels,
        tuple(map(digest, learnt)),
        features,
        step,
        _repeats(shares.values()),
        _rulings(question, {key: given for key, given in shares.items() if key not in scanned}),
        _scans(question, scanned),
    )


def _repeats(equal_answers: Iterable[np.ndarray]) -> tuple[float, float]:
    """Each mark after the first on equal answers is a test. It fails as often as two of those marks differ."""
    tested = wrong = 0.0
    for shares in (shares for shares in equal_answers if len(shares) > 1):
        given, times = np.unique(shares, return_counts=True)
        tested += len(shares) - 1
        wrong += float(times @ is_wrong(given[:, None], given) @ times) / len(shares)
    return tested, wrong


def _rulings(question: Question, shares: Mapping[str, np.ndarray]) -> tuple[float, float]:
    rulings = {key: rule_on(question, prepare(question), key) for key in shares}
    wrong = [
        is_wrong(shares[key], np.array(one.share)).mean()
        for key, one in rulings.items()
        if one and one.is_sure
    ]
    return len(wrong), float(sum(wrong))


def _scans(question: Question, shares: Mapping[str, np.ndarray]) -> tuple[float, float]:
    """Every picture is a test of its own, as each was read anew."""
    tests = [(0.0, 0.0)]
    for key, given in shares.items():
        ruling = rule_on(question, prepare(question), key)
        if ruling and ruling.is_sure and ruling.share > 0:
            tests.append((len(given), float(is_wrong(given, np.array(ruling.share)).sum())))
        elif given.max() > 0:
            tests.append(_repeats([given]))
    return sum(tested for tested, _ in tests), sum(wrong for _, wrong in tests)
