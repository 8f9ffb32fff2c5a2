"""Running the grader on a book, as `markbook grade` runs it on a file."""

from collections.abc import Collection, Iterable
from functools import cached_property
from hashlib import blake2b
from importlib.resources import files
from pathlib import Path

import numpy as np
import polars as pl

from markbook import __version__
from markbook.book.layout import Layout
from markbook.book.store import Book
from markbook.grading import storage
from markbook.grading.bound import BoundPolicy
from markbook.grading.decisions import CAN_CHECK, without_model
from markbook.grading.pipeline import GradingPipeline
from markbook.grading.probabilities import is_wrong
from markbook.grading.question import name_of
from markbook.grading.scorer import CachedScorer
from markbook.grading.scorers import default
from markbook.grading.training_set import TrainingSet, digest
from markbook.review.suggestions import Suggestion, Suggestions
from markbook.tables.questions import Question
from markbook.tables.wording import count
from markbook.text.memos import Memos, memoising

# Cosines. Alike in meaning alone would pair an answer with its opposite.
_IN_MEANING = 0.9
_IN_SPELLING = 0.75
_MOST = 20  # pairs a question


class Learner:
    def __init__(self, book: Book) -> None:
        self._book = book
        self._memos: Memos = {}  # The same texts come round again after every mark.

    @cached_property
    def scorer(self) -> CachedScorer:
        return CachedScorer(self._pipeline.scorer)

    @cached_property
    def _pipeline(self) -> GradingPipeline:
        folder = self._book.settings["model"]
        return storage.load(folder) if folder else GradingPipeline(default.create(None, None))

    @cached_property
    def _version(self) -> str:
        folder = Path(self._book.settings["model"] or str(files("markbook.grading")))
        weights = blake2b(digest_size=4)
        for path in sorted(folder.rglob("*.safetensors")):
            weights.update(path.read_bytes())
        return f"Markbook {__version__}, {self.scorer.name} grader {weights.hexdigest()}"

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

    def suggest(self, only: Collection[int] | None = None) -> Suggestions:
        """Learn from the marks as they stand. `only` keeps to some questions, while the rest are being read."""
        book = self._book
        with book.lock:
            layout, answers, revision, settings = (
                book.layout,
                dict(book.answers),
                book.revision,
                book.settings,
            )
        rows = [answer for answer in answers.values() if only is None or answer.question in only]
        if not rows:
            return Suggestions(layout, revision, only is None)
        responses = layout.responses(answers, only)
        sampled = pl.Series([answer.sampled for answer in rows], dtype=pl.Boolean)
        pipeline = GradingPipeline(self.scorer, self._pipeline.training_sets)
        with memoising(self._memos):
            outcome = pipeline.mark(responses, BoundPolicy(settings["max_error"]), settings["seed"], sampled)
        can_check = pl.col("basis").is_in(CAN_CHECK).fill_null(False)
        found = outcome.all_columns().with_columns(can_check=can_check).select(Suggestion._fields).iter_rows()
        marked: dict[int, list[str]] = {answer.question: [] for answer in rows}
        for answer in rows:
            if answer.score is not None and answer.id in layout.written:
                marked[answer.question].append(layout.written[answer.id].key)
        names = dict(zip(marked, map(name_of, responses.questions), strict=True))
        training_sets = {
            name: training_set for part in outcome.models.training_sets for name, training_set in part.items()
        }
        return Suggestions(
            layout,
            revision,
            only is None,
            f"{self._version}, taught by {count(responses.rows['score'].count(), 'mark')}",
            {answer.id: Suggestion._make(cells) for answer, cells in zip(rows, found, strict=True)},
            {number: outcome.models.scales[name].step for number, name in names.items()},
            outcome.figures["trust"],
            {number: unlike_marks(training_sets[name], marked[number]) for number, name in names.items()},
        )


def unlike_marks(training_set: TrainingSet, keys: Iterable[str]) -> list[tuple[str, str]]:
    """Pairs of keys of like answers whose marks are over a fifth of the maximum apart, the most alike first."""
    if training_set.features is None:
        return []
    shares, features = training_set.column("share"), training_set.features
    meaning, spelling = features.meaning @ features.meaning.T, features.spelling @ features.spelling.T
    is_odd = (meaning >= _IN_MEANING) & (spelling >= _IN_SPELLING) & is_wrong(shares[:, None], shares)
    pairs = sorted(np.argwhere(np.triu(is_odd)).tolist(), key=lambda pair: -spelling[pair[0], pair[1]])
    key_of = {digest(key): key for key in keys} if pairs else {}
    found = ([key_of.get(training_set.learnt[row], "") for row in pair] for pair in pairs)
    return [(first, second) for first, second in found if first and second][:_MOST]
