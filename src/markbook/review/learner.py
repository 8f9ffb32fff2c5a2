"""Running the grader on a book, as `markbook grade` runs it on a file."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from markbook import __version__
from markbook.book.layout import Layout
from markbook.book.marks import waiting_for_maximum
from markbook.book.schema import Answer, StoredQuestion
from markbook.book.store import Book
from markbook.grading import storage
from markbook.grading.adaptation.calibration import Calibration, QuestionModel
from markbook.grading.adaptation.training_set import TrainingSet, digest
from markbook.grading.criteria.scorer import with_schemes
from markbook.grading.decisions import CAN_CHECK, without_model
from markbook.grading.fitting.config import policy_for
from markbook.grading.guards.checks import References
from markbook.grading.outcome import withhold
from markbook.grading.pipeline import GradingPipeline
from markbook.grading.question import name_of, question_key
from markbook.grading.reasons import opening
from markbook.grading.rules.readings import KeyReading, readings_of
from markbook.grading.scorer import CachedScorer
from markbook.grading.scorers.default import scorer as default
from markbook.grading.shards import shards_of
from markbook.metrics import is_wrong
from markbook.notices import Notice, Phrase, Plural, Remedy
from markbook.review.earlier import EarlierMarks, EarlierReader, marking_flags, with_opinion
from markbook.review.suggestions import Suggestion, Suggestions
from markbook.tables.questions import Question
from markbook.tables.responses import Responses
from markbook.text.memos import Memos, memoising

MOST_REFITTED_WHOLE = 1000  # answers: a book up to this size is fitted afresh after every mark
_MARKS_A_REFIT = 20  # In a larger one, that waits until the marks have grown by one part in this many.

# Cosines. Alike in meaning alone would pair an answer with its opposite.
_IN_MEANING = 0.9
_IN_SPELLING = 0.75
_MOST = 20  # pairs a question

_NEEDS_MAXIMUM = Notice(
    "maximum_guessed",
    "The question's maximum was only guessed from its highest mark.",
    Remedy("Give it in `markbook review`, or in a max_score column.", "Say what it is out of, above."),
)


@dataclass(frozen=True)
class _Snapshot:
    """The book at one moment. Marking goes on while the grader works."""

    layout: Layout
    questions: dict[int, StoredQuestion]
    answers: dict[int, Answer]
    revision: int
    settings: dict[str, Any]
    touched: Counter[int]


@dataclass
class _Fit:
    """The latest fit of all the questions together, and the questions refitted alone since."""

    snapshot: _Snapshot
    pipeline: GradingPipeline
    calibration: Calibration
    models: dict[int, QuestionModel]
    references: References
    suggestions: Suggestions
    spare_refits: int
    doubts_copies: bool


class Learner:
    def __init__(self, book: Book) -> None:
        self._book = book
        self._memos: Memos = {}  # The same texts come round again after every mark.
        self._earlier_books, self._earlier = EarlierReader(), EarlierMarks()
        self._fit: _Fit | None = None

    @cached_property
    def scorer(self) -> CachedScorer:
        return CachedScorer(with_schemes(self._pipeline.scorer))

    @cached_property
    def _pipeline(self) -> GradingPipeline:
        folder = self._book.settings["model"]
        return storage.load(folder) if folder else GradingPipeline(default.create(None, None))

    @cached_property
    def _fingerprint(self) -> str:
        folder = Path(self._book.settings["model"] or str(files("markbook.grading")))
        weights = blake2b(digest_size=4)
        for path in sorted(folder.rglob("*.safetensors")):
            weights.update(path.read_bytes())
        return weights.hexdigest()

    def _described(self, marks: int) -> str:
        template = Plural(
            "Markbook {version}, {method} grader {weights}, taught by {number:,} mark",
            "Markbook {version}, {method} grader {weights}, taught by {number:,} marks",
        )
        return Phrase(
            template, version=__version__, method=self.scorer.name, weights=self._fingerprint, number=marks
        )

    def unread(self, layout: Layout) -> dict[int, list[str]]:
        """For each question, the answers that the encoders have yet to read."""
        self.scorer.keep_only(layout.questions.values())
        unfitted, unread = TrainingSet("", 1.0, False, ()), {}
        for number, question in layout.questions.items():
            keys = [layout.written[answer].key for answer in layout.answers_to[number]]
            keys = self.scorer.unread(question, [key for key in keys if key])
            with memoising(self._memos):
                unread[number] = [key for key in keys if not without_model(question, unfitted, key)]
        return unread

    def read(self, question: Question, answers: list[str]) -> None:
        with memoising(self._memos):
            self.scorer.predict([(question, answers)])

    def unaided(self, responses: Responses) -> list[tuple[float | None, float | None]]:
        """Each row's mark and estimate from its question alone."""
        with memoising(self._memos):
            outcome = GradingPipeline(self.scorer).mark(responses, policy_for("bound", 0.0), 0)
        return outcome.all_columns().select("mark", "estimate").rows()

    def suggest(self, only: Collection[int] | None = None) -> Suggestions:
        """Learn from the marks as they stand. `only` keeps to some questions, while the rest are being read."""
        now = self._snapshot()
        rows = [answer for answer in now.answers.values() if only is None or answer.question in only]
        if not rows:
            return Suggestions(now.layout, now.revision, only is None)
        asked = [(now.questions[number], one) for number, one in now.layout.questions.items()]
        settings = now.settings
        earlier = self._earlier = self._earlier_books.marks_for(asked, settings, self.scorer)
        pipeline = GradingPipeline(self.scorer, {**self._pipeline.training_sets, **earlier.training_sets})
        with memoising(self._memos):
            consulted, warnings = with_opinion(now.layout.responses(now.answers, only), settings)
            responses = consulted.responses
            policy = policy_for(settings["trust"], settings["max_error"], is_retested=True)
            outcome = pipeline.mark(
                responses, policy, settings["seed"], *marking_flags(now.layout, now.answers, only)
            )
        by_name = {
            name: model
            for shard in range(len(outcome))
            for name, model in outcome.models.for_shard(shard).items()
        }
        numbers = dict.fromkeys(answer.question for answer in rows)
        models = dict(zip(numbers, (by_name[name_of(one)] for one in responses.questions), strict=True))
        marks = responses.rows["score"].count()
        suggestions = Suggestions(
            now.layout,
            now.revision,
            only is None,
            self._described(marks),
            self._suggestions(now, rows, outcome.all_columns().hstack(consulted.columns)),
            {number: model.scale.step for number, model in models.items()},
            outcome.figures["trust"],
            {number: _unlike_marks(now, number, model) for number, model in models.items()},
            {number: self._readings(now, number) for number in models},
            [*earlier.warnings, *warnings],
            dict.fromkeys(models, object()),
        )
        self._fit = None
        if only is None and len(rows) > MOST_REFITTED_WHOLE:
            calibration = replace(outcome.models.calibration, acceptance=outcome.trust.acceptance)
            references, spare = References(responses.questions), marks // _MARKS_A_REFIT
            self._fit = _Fit(
                now,
                pipeline,
                calibration,
                models,
                references,
                suggestions,
                spare,
                outcome.trust.doubts_copies,
            )
        return suggestions

    @property
    def is_only_marked_since_fit(self) -> bool:
        """Whether the book is large, and has had nothing but marks since its latest fit."""
        book, then = self._book, self._fit.snapshot if self._fit else None
        return then is not None and then.layout is book.layout and then.settings == book.settings

    def suggest_quickly(self) -> Suggestions | None:
        """Learn from new marks on one question of a large book, at a cost that follows that question's size.

        The other questions and the threshold stay as they were, so this is not `is_whole`. None if `suggest` is due.
        """
        fit, now = self._fit, self._snapshot()
        if fit is None or fit.snapshot.layout is not now.layout or fit.snapshot.settings != now.settings:
            return None
        changed = list(now.touched - fit.snapshot.touched)
        if len(changed) != 1 or not fit.spare_refits or changed[0] not in fit.models:
            return None
        [number], before = changed, fit.suggestions
        rows = [answer for answer in now.answers.values() if answer.question == number]
        with memoising(self._memos):
            consulted, _ = with_opinion(now.layout.responses(now.answers, changed), now.settings)
            [shard] = shards_of(consulted.responses, *marking_flags(now.layout, now.answers, changed))
            others = fit.references.near([now.layout.questions[number]])
            model, columns = fit.pipeline.mark_again(
                shard, fit.models[number], fit.calibration, now.settings["seed"], others
            )
        is_copy = columns["basis"].eq_missing("same_answer")
        is_doubted = is_copy & fit.doubts_copies
        if now.settings["trust"] == "none":
            is_doubted = (
                columns["status"].eq_missing("auto") & columns["answer_group"].is_not_null() & ~is_copy
            )
        found = self._suggestions(
            now, rows, withhold(columns, is_doubted.to_numpy()).hstack(consulted.columns)
        )
        fit.snapshot, fit.calibration, fit.models[number] = now, model.calibration, model
        fit.spare_refits -= 1
        fit.suggestions = replace(
            before,
            revision=now.revision,
            is_whole=False,
            answers=before.answers | found,
            unlike_marks=before.unlike_marks | {number: _unlike_marks(now, number, model)},
            readings=before.readings | {number: self._readings(now, number)},
            stamps=before.stamps | {number: object()},
        )
        return fit.suggestions

    def _snapshot(self) -> _Snapshot:
        book = self._book
        with book.lock:
            return _Snapshot(
                book.layout,
                book.questions,
                dict(book.answers),
                book.revision,
                book.settings,
                book.touched.copy(),
            )

    def _readings(self, now: _Snapshot, number: int) -> list[KeyReading]:
        found = ((now.answers[row], now.layout.written[row]) for row in now.layout.answers_to[number])
        answers = [
            (written.text, None if answer.score is None else answer.score / (written.maximum or 1.0))
            for answer, written in found
            if not answer.apart
        ]
        with memoising(self._memos):
            return readings_of(now.layout.questions[number], answers)

    def _suggestions(
        self, now: _Snapshot, rows: list[Answer], columns: pl.DataFrame
    ) -> dict[int, Suggestion]:
        columns = columns.with_columns(can_check=pl.col("basis").is_in(CAN_CHECK).fill_null(False))
        if held := waiting_for_maximum(now.questions, rows):
            is_held = pl.lit(pl.Series([one.question in held for one in rows])) & (pl.col("status") == "auto")
            status = pl.when(is_held).then(pl.lit("review")).otherwise("status")
            columns = columns.with_columns(*opening(is_held, _NEEDS_MAXIMUM), status=status)
        among = [answer.id for answer in rows]
        cells = columns.select(
            name if name in columns else pl.lit(None).alias(name) for name in Suggestion._fields[:-1]
        )
        found = {
            answer.id: Suggestion._make((*row, among))
            for answer, row in zip(rows, cells.iter_rows(), strict=True)
        }
        if comments := self._earlier.comments:
            contents = {number: question_key(question) for number, question in now.layout.questions.items()}
            for answer in (answer for answer in rows if answer.id in now.layout.written):
                comment = comments.get((contents[answer.question], now.layout.written[answer.id].key))
                found[answer.id] = found[answer.id]._replace(comment=comment)
        return found


def _unlike_marks(now: _Snapshot, question: int, model: QuestionModel) -> list[tuple[str, str]]:
    """Pairs of keys of like answers whose marks are over a fifth of the maximum apart, the most alike first."""
    training_set = model.training_set
    if training_set.features is None:
        return []
    shares, features = training_set.column("share"), training_set.features
    meaning, spelling = features.meaning @ features.meaning.T, features.spelling @ features.spelling.T
    is_odd = (meaning >= _IN_MEANING) & (spelling >= _IN_SPELLING) & is_wrong(shares[:, None], shares)
    pairs = sorted(np.argwhere(np.triu(is_odd)).tolist(), key=lambda pair: -spelling[pair[0], pair[1]])
    keys = (now.layout.written[number].key for number in now.layout.answers_to[question])
    key_of = {digest(key): key for key in keys} if pairs else {}
    found = ([key_of.get(training_set.learnt[row], "") for row in pair] for pair in pairs)
    return [(first, second) for first, second in found if first and second][:_MOST]
