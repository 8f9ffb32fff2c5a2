"""A shard's `criteria_met` and `student_feedback`, once its marks are decided."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from markbook.grading.adaptation.calibration import QuestionModel
from markbook.grading.answers import ShardAnswers, predictions_for
from markbook.grading.criteria.awarding import SCHEMA, CriteriaEvidence, criteria_cells, evidence_of
from markbook.grading.question import prepare
from markbook.grading.reasons import opened_with
from markbook.grading.scorer import Prediction, Scorer, is_too_long
from markbook.grading.shards import Shard
from markbook.schemes.parser import rubric_of
from markbook.tables.feedback import feedback_column


class CriteriaColumns:
    def __init__(self, shard: Shard, work: ShardAnswers, models: Mapping[str, QuestionModel]) -> None:
        self._shard, self._work, self._models = shard, work, models
        self._evidence: list[dict[str, CriteriaEvidence]] = [{} for _ in work.questions]

    def note(self, at: int, keys: list[str], prediction: Prediction) -> None:
        """Keep what a prediction says of the criteria, so that its answers are not read again."""
        if prediction.quotations:
            marked = self._models[self._work.questions[at].name].training_set.features
            self._evidence[at].update(zip(keys, evidence_of(prediction, marked), strict=True))

    def added_to(self, columns: pl.DataFrame, scorer: Scorer) -> pl.DataFrame:
        """`criteria_words` has the answer's words behind each criterion met. A reason opens with the criteria."""
        criteria = self._criteria(columns["mark"].to_numpy(), scorer)
        said = criteria["criteria_reason"]
        is_explained = (said != "").fill_null(False) & (columns["status"] != "teacher")
        columns = columns.with_columns(
            *criteria.drop("criteria_reason", "criteria_notices"),
            *opened_with(pl.lit(is_explained), pl.lit(said), pl.lit(criteria["criteria_notices"])),
        )
        rows = self._shard.rows.with_columns(columns["mark"], columns["status"], criteria="ticks")
        return columns.with_columns(feedback_column(self._shard.questions, rows))

    def _criteria(self, marks: np.ndarray, scorer: Scorer) -> pl.DataFrame:
        work, numbers = self._work, self._shard.rows["question"].to_numpy()
        rubrics = {at: rubric for at, one in enumerate(work.questions) if (rubric := rubric_of(one.question))}
        if not rubrics:
            return pl.DataFrame(schema=SCHEMA).clear(len(marks))
        keys: dict[int, dict[int, str]] = {}
        unread: list[list[str]] = [[] for _ in work.questions]
        for at in rubrics:
            answers = work.questions[at]
            rows = np.flatnonzero((numbers == answers.number) & ~np.isnan(marks) & (work.maxima > 0)).tolist()
            keys[at] = {row: prepare(answers.question).key(work.answers[row]) for row in rows}
            unread[at] = sorted(
                key for key in {*keys[at].values()} - {*self._evidence[at]} if key and not is_too_long(key)
            )
        for at, some, prediction in predictions_for(scorer, work.questions, unread):
            self.note(at, some, prediction)
        cells: list[tuple[object, ...]] = [(None,) * len(SCHEMA)] * len(marks)
        for at, rubric in rubrics.items():
            if rows := list(keys[at]):
                texts = [(key, work.answers[row]) for row, key in keys[at].items()]
                ticked, shares = [work.ticked([row]) for row in rows], marks[rows] / work.maxima[rows]
                found = criteria_cells(rubric, texts, shares, ticked, self._evidence[at])
                for row, one in zip(rows, found, strict=True):
                    cells[row] = one
        return pl.DataFrame(cells, SCHEMA, orient="row")
