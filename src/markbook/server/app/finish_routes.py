"""Finishing: exports and the changes since, the question report, and predicted difficulty."""

import base64
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

import polars as pl
from fastapi import APIRouter, UploadFile
from fastapi.responses import HTMLResponse
from markupsafe import escape
from pydantic import BaseModel

from markbook import formats, reports
from markbook.book.students import name_of
from markbook.errors import InputError
from markbook.result import Result
from markbook.review.export import decide, exporting, later_changes, marks_table
from markbook.review.session import ReviewSession
from markbook.server.app.guard import REPORT_HEADERS
from markbook.server.app.state import AppState, Current
from markbook.server.app.uploads import on_disk, table_bytes
from markbook.server.app.views import Json

_WAIT_FOR_GRADER = 20.0  # seconds

router = APIRouter()


class Export(BaseModel):
    to: Literal["moodle", "canvas", "table"]
    extension: Literal["csv", "xlsx"] = "csv"
    attempt: Literal["best", "first", "last", "average"] = "best"
    assessment: str | None = None
    title: str | None = None


class ChangesDecided(BaseModel):
    seen: dict[int, float]
    accept: bool


@router.get("/api/finish")
def overview(state: Current, names: bool = False) -> Json:
    with state.locked() as session:
        questions = session.book.layout.questions
        return {
            "assessments": list(dict.fromkeys(question.assessment for question in questions.values())),
            "frozen": sum(bool(answer.exported) for answer in session.book.answers.values()),
            "changes": [
                {
                    "id": change.answer.id,
                    "label": questions[change.answer.question].title,
                    "name": name_of(change.answer) if names else None,
                    "old": change.old,
                    "new": change.new,
                }
                for change in later_changes(session)
            ],
        }


@router.post("/api/changes")
def decide_on_changes(state: Current, body: ChangesDecided) -> Json:
    with state.locked() as session:
        decide(session, body.seen, accept=body.accept)
    return {}


@router.post("/api/export")
def export(state: Current, body: Export) -> Json:
    _let_grader_catch_up(state)
    extension = body.extension if body.to == "table" else "csv"
    with state.locked() as session:
        # Suggestions that are behind the marks must not be frozen.
        source = session if session.is_up_to_date else ReviewSession(session.book)
        with exporting(source, **body.model_dump(exclude={"extension"})) as result:
            content = table_bytes(result.table, extension)
    if source is not session:
        result.summary["warnings"].append(
            "The grader is not ready, so no new automatic marks are in this file."
        )
    return _download(f"{state.book.path.stem}-{body.to}.{extension}", content) | {"summary": result.summary}


@router.get("/reports/questions")
def question_report(state: Current) -> HTMLResponse:
    _let_grader_catch_up(state)
    try:
        page = reports.render(analysis(state.session))
    except InputError as error:
        page = (
            f'<!doctype html><meta charset="utf-8"><p style="font: 16px system-ui">{escape(str(error))}</p>'
        )
    return HTMLResponse(page, headers=REPORT_HEADERS)


@router.post("/api/predict")
def predict(state: Current, files: list[UploadFile]) -> Json:
    _let_grader_catch_up(state)
    with on_disk(files) as paths:
        state.prediction = result = prediction(state.session, paths)
    return _download("predicted-difficulty.xlsx", table_bytes(result.table, "xlsx"))


@router.get("/reports/prediction")
def prediction_report(state: Current) -> HTMLResponse:
    if state.prediction is None:
        raise InputError("Choose a question bank first.")
    return HTMLResponse(reports.render(state.prediction), headers=REPORT_HEADERS)


def _let_grader_catch_up(state: AppState) -> None:
    state.book.refresh()
    state.background.wait(_WAIT_FOR_GRADER)


def _download(name: str, content: bytes) -> Json:
    return {"name": name, "content": base64.b64encode(content).decode()}


def analysis(session: ReviewSession) -> Result:
    from markbook.api.analyze import analyze  # Here and below: seconds that the first page need not wait.

    with session.book.lock:
        if not session.book.answers:
            raise InputError("There are no answers in this mark book yet.")
        table = marks_table(session)
    return analyze(table)


def prediction(session: ReviewSession, bank: Sequence[Path]) -> Result:
    """This class's questions teach, unless the bank has difficulties of its own, which may be on another scale."""
    from markbook.api.predict import predict

    table = formats.load(list(bank), kind="questions")
    table.require("question")
    measured: list[pl.DataFrame] = []
    if not table.text("difficulty").count():
        with suppress(InputError):
            found = analysis(session).table
            # Where marks are missing, the doubtful answers are, and the rest make a question look easier or harder.
            with session.book.lock:
                layout = session.book.layout
                is_done = [not session.groups_of(number).counts["review"] for number in layout.questions]
            found = found.filter(is_done).drop_nulls("difficulty")
            # One that cannot teach would be ranked among the new questions.
            found = found.filter(~pl.col("flags").str.contains("too_few_responses"))
            measured = [found] if found.height and "question" in found.columns else []
    return predict([*bank, *measured])
