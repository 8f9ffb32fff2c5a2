"""The book as a responses table, and what follows from that whatever the marks: who answered what."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl

from markbook.book.schema import Answer, StoredQuestion
from markbook.tables.cells import number_text
from markbook.tables.equality import equality_of
from markbook.tables.questions import Question
from markbook.tables.responses import Responses, prepare_responses
from markbook.tables.table import Table


class Written(NamedTuple):
    """An answer as the grader reads it."""

    text: str
    key: str  # Equal for equivalent answers to one question.
    maximum: float
    has_attachment: bool  # There is more to it than its text: a file, or a picture of handwriting.


class Layout:
    def __init__(
        self, questions: Mapping[int, StoredQuestion], answers: Mapping[int, Answer], columns: Sequence[str]
    ) -> None:
        self.ids = list(answers)
        self.questions: dict[int, Question] = {}
        self.written: dict[int, Written] = {}  # Without the rows that were not shown or not finished.
        self.answers_to: defaultdict[int, list[int]] = defaultdict(list)
        cells = {number: question.cells() for number, question in questions.items()}
        rows = []
        for answer in answers.values():
            row = cells[answer.question] | answer.cells
            for name in questions[answer.question].edits.keys() & {"max_score", "scheme"}:
                row[name] = cells[answer.question][name]
            rows.append(row)
        self._frame = text_frame(rows, [*columns, "answer", "score"])
        self._asked = pl.Series([answer.question for answer in answers.values()], dtype=pl.Int64)
        if answers:
            self._read(answers)

    def responses(self, answers: Mapping[int, Answer], only: Collection[int] | None = None) -> Responses:
        """With the marks and comments as they stand. `only` picks questions."""
        ordered = [answers[number] for number in self.ids]
        scores = pl.Series([answer.score for answer in ordered], dtype=pl.Float64)
        frame = self._frame.with_columns(score=number_text(pl.lit(scores)))
        if (scores < 0).any():  # A table takes a negative score for a slip, unless its state says otherwise.
            states = frame.get_column("state", default=pl.Series([None] * len(scores), dtype=pl.String))
            frame = frame.with_columns(state=states.set((scores < 0).fill_null(False), "marked"))
        given = {
            "comment": [answer.comment or None for answer in ordered],
            "criteria_given": [None if answer.score is None else answer.criteria for answer in ordered],
        }
        for name, cells in given.items():
            if any(cells) or name in frame.columns:
                frame = frame.with_columns(pl.Series(name, cells, pl.String))
        if only is not None:
            frame = frame.filter(self._asked.is_in(list(only)))
        return prepare_responses(Table(frame))

    def _read(self, answers: Mapping[int, Answer]) -> None:
        responses = self.responses(answers)
        equalities = [equality_of(question) for question in responses.questions]
        rows = responses.rows.select("question", "answer", "max_score", "state", "attachment").iter_rows()
        for answer, (at, text, maximum, state, attachment) in zip(answers.values(), rows, strict=True):
            self.questions[answer.question] = responses.questions[at]
            if state not in ("not_shown", "unfinished"):
                key = equalities[at].key(text)
                is_more = attachment or key == "[image]" or "scan" in answer.cells
                self.written[answer.id] = Written(text, key, maximum, is_more)
                self.answers_to[answer.question].append(answer.id)


def question_of(question: StoredQuestion, answer: Answer) -> Question:
    """As the grader reads it, for a question that is in no layout yet."""
    bare = Answer(answer.id, question.id, answer.student, answer.cells)
    return Layout({question.id: question}, {answer.id: bare}, []).questions[question.id]


def text_frame(rows: Sequence[Mapping[str, Any]], order: Sequence[str]) -> pl.DataFrame:
    names = dict.fromkeys([*order, *(name for row in rows for name in row)])
    return pl.DataFrame([pl.Series(name, [row.get(name) for row in rows], pl.String) for name in names])
