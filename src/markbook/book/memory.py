"""A reader that reads each answer once, so that learning from one more mark runs no encoder."""

from collections.abc import Collection, Sequence

import numpy as np

from markbook.grading.prior import Habits
from markbook.grading.reader import Reader, Readings, Work
from markbook.grading.scorer import Record
from markbook.grading.views import Views
from markbook.tables.questions import Question


class RememberingReader:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._rows: dict[Question, dict[str, int]] = {}
        self._readings: dict[Question, Readings] = {}

    @property
    def name(self) -> str:
        return self._reader.name

    @property
    def habits(self) -> Habits:
        return self._reader.habits

    @property
    def record(self) -> Record:
        return self._reader.record

    def unread(self, question: Question, answers: Sequence[str]) -> list[str]:
        known = self._rows.get(question, {})
        return [answer for answer in dict.fromkeys(answers) if answer not in known]

    def read(self, work: Work) -> list[Readings]:
        new = [(question, unread) for question, answers in work if (unread := self.unread(question, answers))]
        for (question, answers), readings in zip(new, self._reader.read(new) if new else [], strict=True):
            start = len(self._readings[question].views) if question in self._readings else 0
            self._readings[question] = _joined(self._readings[question], readings) if start else readings
            self._rows.setdefault(question, {}).update({text: start + at for at, text in enumerate(answers)})
        return [
            _picked(self._readings[question], [self._rows[question][answer] for answer in answers])
            for question, answers in work
        ]

    def keep_only(self, questions: Collection[Question]) -> None:
        for question in self._rows.keys() - set(questions):
            del self._rows[question], self._readings[question]


def _joined(first: Readings, second: Readings) -> Readings:
    return Readings(
        Views.join([first.views, second.views]),
        first.references + second.references,
        first.met + second.met,
        np.concatenate([first.contradicts, second.contradicts]),
        first.labels + second.labels if first.labels and second.labels else None,
    )


def _picked(readings: Readings, rows: list[int]) -> Readings:
    return Readings(
        readings.views[rows],
        [readings.references[row] for row in rows],
        [readings.met[row] for row in rows],
        readings.contradicts[rows],
        [readings.labels[row] for row in rows] if readings.labels else None,
    )
