"""`grade` and `Grader`: mark the answers that the teacher has not."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import polars as pl

from markbook import formats
from markbook.api.language import takes_language
from markbook.errors import InputError
from markbook.formats.reading import Reading
from markbook.formats.responses import missing_references, read_responses
from markbook.grading import storage
from markbook.grading.consulting import check_sources, consult
from markbook.grading.fitting.config import GraderConfig, policy_for
from markbook.grading.outcome import INNER_COLUMNS, GradingOutcome
from markbook.grading.pipeline import GradingPipeline
from markbook.grading.rules.readings import CONFIRM
from markbook.grading.scorers.trained.base import TrainedScorer
from markbook.notices import Notice
from markbook.result import Result, new_summary
from markbook.tables.feedback import with_comments
from markbook.tables.identifiers import name_to_show
from markbook.tables.questions import Question
from markbook.tables.responses import Responses
from markbook.tables.schemes import scheme_readings, scheme_warnings
from markbook.tables.table import Table
from markbook.tables.wording import listing
from markbook.training.settings import check_seed

_SCHEMA = {
    "row": pl.Int64,
    "question_id": pl.String,
    "student_id": pl.String,
    "sentence": pl.String,
    "weight": pl.Float64,
}


@dataclass(frozen=True)
class Graded(Result):
    """With the questions that lack a reference, which the command line offers as a table to fill in."""

    missing_references: pl.DataFrame


class Grader:
    """Marks answers. `markbook.grade` is this class's `predict`, without a `fit`.

    The default method needs no `fit`; with one, it remembers those marks for later files. The other methods
    (attention, transformer, no-attention, lsa, word-cosine) train a network or a baseline, and `settings` are
    those of `markbook train grader --set`. `encoder` and `nli` are hub names or folders.
    Several threads may call `predict` at once.
    """

    def __init__(
        self,
        *,
        method: str = "default",
        encoder: str | os.PathLike[str] | None = None,
        nli: str | os.PathLike[str] | None = None,
        seed: int = 0,
        settings: Mapping[str, object] | None = None,
    ) -> None:
        self._config = GraderConfig(method, encoder, nli, seed, settings)
        self._pipeline = self._config.unfitted

    def fit(
        self,
        responses: formats.Source,
        /,
        *,
        questions: formats.Source | None = None,
        label: str | None = None,
        columns: Mapping[str, str] | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        header_row: int | None = None,
        row_roles: Mapping[int, str] | None = None,
    ) -> Self:
        """Learn from the rows that have a `score`, in place of any earlier `fit`.

        `label` names a column of verdicts for the transformer to learn too.
        """
        self._pipeline = self._config.fit(
            read_responses(responses, questions, Reading(columns, encoding, sheet, header_row, row_roles)),
            label,
        )
        return self

    def predict(
        self,
        responses: formats.Source,
        /,
        *,
        questions: formats.Source | None = None,
        max_error: float = 0.05,
        trust: str = "bound",
        opinion: str | None = None,
        judge: str | None = None,
        judge_model: str | None = None,
        columns: Mapping[str, str] | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        header_row: int | None = None,
        row_roles: Mapping[int, str] | None = None,
    ) -> Result:
        """Mark the rows that have no `score`, as `markbook.grade` does. Those that have one teach, and stand."""
        return grade(
            responses,
            questions=questions,
            model=self,
            max_error=max_error,
            trust=trust,
            opinion=opinion,
            judge=judge,
            judge_model=judge_model,
            seed=self._config.seed,
            columns=columns,
            encoding=encoding,
            sheet=sheet,
            header_row=header_row,
            row_roles=row_roles,
        )

    def attention(
        self,
        responses: formats.Source,
        /,
        *,
        questions: formats.Source | None = None,
        columns: Mapping[str, str] | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        header_row: int | None = None,
        row_roles: Mapping[int, str] | None = None,
    ) -> pl.DataFrame:
        """For the attention method: each sentence of each answer, with the weight that the model gave it."""
        scorer = self._pipeline and self._pipeline.scorer
        if not isinstance(scorer, TrainedScorer):
            raise InputError(Notice("no_attention", "Only a trained attention model weighs sentences."))
        return attention_weights(
            scorer,
            read_responses(responses, questions, Reading(columns, encoding, sheet, header_row, row_roles)),
        )

    def save(self, folder: str | os.PathLike[str], /) -> None:
        """Write a model folder, which `Grader.load` and `markbook grade --model` read."""
        storage.save(pipeline_for(self), folder)

    @classmethod
    def load(cls, folder: str | os.PathLike[str], /) -> Self:
        """Read a model folder. Nothing in it is run."""
        pipeline = storage.load(folder)
        grader = cls(method=pipeline.scorer.name)
        grader._pipeline = pipeline
        if grader._config.unfitted:
            grader._config.unfitted = pipeline  # A later `fit` keeps the folder's prior and encoders.
        return grader


@takes_language
def grade(
    responses: formats.Source,
    /,
    *,
    questions: formats.Source | None = None,
    model: Grader | str | os.PathLike[str] | None = None,
    max_error: float = 0.05,
    trust: str = "bound",
    opinion: str | None = None,
    judge: str | None = None,
    judge_model: str | None = None,
    encoder: str | os.PathLike[str] | None = None,
    nli: str | os.PathLike[str] | None = None,
    seed: int = 0,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    row_roles: Mapping[int, str] | None = None,
) -> Result:
    """Mark the rows that have no `score`, learning from those that have one.

    `responses` is a path, a polars or pandas frame, or a list of them. The table has the input rows, in order,
    with `mark`, `estimate`, `confidence`, `status`, `reason`, `priority`, `sampled`, `student_feedback` and
    `answer_group`, and `criteria_met` if a question has a `scheme`; `score` is never written.
    `max_error` limits the share of automatic marks that are off by more than a fifth of the
    maximum: with `trust="bound"` at 90% confidence, and with `"estimate"` in expectation, from far fewer marks.
    `opinion` names a column of another source's marks, which are weighed by how they do on the teacher's. `judge`
    and `judge_model` get that opinion from a language model at an OpenAI-compatible address, and send it the answers.
    `model` is a `Grader` or its saved folder. `encoder` and `nli` replace the default pretrained models.
    `seed` chooses the random sample that is put forward, and changes no mark.
    """
    asked = check_sources(opinion, judge, judge_model)
    policy = policy_for(trust, max_error)
    seed, pipeline = check_seed(seed), pipeline_for(model, encoder, nli)
    consulted = consult(
        read_responses(responses, questions, Reading(columns, encoding, sheet, header_row, row_roles)),
        opinion,
        asked,
    )
    read = consulted.responses
    outcome, missing = pipeline.mark(read, policy, seed), missing_references(read)
    results = outcome.all_columns().drop(INNER_COLUMNS, strict=False)
    results = results.with_columns(with_comments(results["student_feedback"], read.table))
    table = read.table.with_results(results.hstack(consulted.columns))
    return Graded(
        table, summary_of(pipeline, outcome, read.questions, read.table, missing, consulted.summary), missing
    )


def pipeline_for(
    model: Grader | str | os.PathLike[str] | None = None,
    encoder: str | os.PathLike[str] | None = None,
    nli: str | os.PathLike[str] | None = None,
) -> GradingPipeline:
    """What marks for a `Grader` or a model folder, or else the default method with these encoders."""
    if model is None:
        model = Grader(encoder=encoder, nli=nli)
    elif encoder or nli:
        raise InputError(
            Notice(
                "model_has_encoders",
                "A saved model has its own encoders: give either a model, or an encoder and an NLI model.",
            )
        )
    if not isinstance(model, Grader):
        return storage.load(model)
    if model._pipeline is None:
        raise InputError(
            Notice(
                "not_trained",
                "The {method} method must be trained first: call fit, or Grader.load.",
                method=model._config.method,
            )
        )
    return model._pipeline


def summary_of(
    pipeline: GradingPipeline,
    outcome: GradingOutcome,
    questions: Sequence[Question],
    read: Table,
    missing: pl.DataFrame,
    judge: dict[str, Any] | None = None,
) -> dict[str, Any]:
    trust = outcome.figures["trust"]
    figures = outcome.figures | {
        "trust": trust | {"sentences": [*trust["sentences"], *outcome.advice]},
        "judge": judge,
        "schemes": scheme_readings(questions),
    }
    warnings = [*read.warnings, *scheme_warnings(questions), *pipeline.scorer.cautions()]
    if missing.height:
        names = (
            name_to_show(row["question_id"], row.get("question")) for row in missing.iter_rows(named=True)
        )
        warnings.append(
            Notice("no_reference", "There is no reference answer for {questions}.", questions=listing(names))
        )
    warnings += [
        _unconfirmed(one)
        for one in outcome.figures["readings"]
        if one["state"] == "guessed" and one["answers"]
    ]
    return new_summary("grade", notes=read.notes, warnings=warnings, method=pipeline.scorer.name, **figures)


def _unconfirmed(reading: Mapping[str, Any]) -> Notice:
    template = (
        "Question {question_id}: {meaning} Until that is confirmed, its marks are suggestions ({answers:,})."
    )
    return Notice("key_unconfirmed", template, CONFIRM, **reading)


def attention_weights(scorer: TrainedScorer, responses: Responses) -> pl.DataFrame:
    """A row a sentence. `row` is its answer's position in the table, from 0; an answer's weights sum to 1."""
    from markbook.grading.scorers.attention import AttentionScorer  # It imports torch.

    if not isinstance(scorer, AttentionScorer) or scorer.name != "attention":
        raise InputError(
            Notice(
                "other_method",
                "Only the attention method weighs sentences; this model's is {method}.",
                method=scorer.name,
            )
        )
    written = responses.rows.with_row_index().filter(pl.col("answer").str.strip_chars() != "")
    questions = [responses.questions[number] for number in written["question"]]
    weighed = scorer.attention(questions, written["answer"].to_list())
    rows = [
        (row, question.id, student, sentence, weight)
        for row, question, student, sentences in zip(
            written["index"], questions, written["student_id"], weighed, strict=True
        )
        for sentence, weight in sentences
    ]
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row")
