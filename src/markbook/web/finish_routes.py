"""Finishing: exports and the changes since, the question report, and predicted difficulty."""

import base64
from typing import Literal

from fastapi import APIRouter, UploadFile
from fastapi.responses import HTMLResponse
from markupsafe import escape
from pydantic import BaseModel

from markbook import reports
from markbook.book import finishing, freezing
from markbook.book.desk import Desk
from markbook.book.students import name_of
from markbook.errors import InputError
from markbook.web.guard import REPORT_HEADERS
from markbook.web.session import Current, Session
from markbook.web.uploads import on_disk, table_bytes
from markbook.web.views import Json

router = APIRouter()

_WAIT_FOR_GRADER = 20.0  # seconds


class Export(BaseModel):
    to: Literal["moodle", "canvas", "table"]
    extension: Literal["csv", "xlsx"] = "csv"
    attempt: Literal["best", "first", "last", "average"] = "best"
    assessment: str | None = None
    title: str | None = None


class Decision(BaseModel):
    seen: dict[int, float]
    accept: bool


@router.get("/api/finish")
def overview(session: Current, names: bool = False) -> Json:
    with session.at_desk() as desk:
        questions = desk.book.layout.questions
        return {
            "assessments": list(dict.fromkeys(question.assessment for question in questions.values())),
            "frozen": sum(bool(answer.exported) for answer in desk.book.answers.values()),
            "changes": [
                {
                    "id": change.answer.id,
                    "label": questions[change.answer.question].title,
                    "name": name_of(change.answer) if names else None,
                    "old": change.old,
                    "new": change.new,
                }
                for change in freezing.later_changes(desk)
            ],
        }


@router.post("/api/changes")
def decide(session: Current, body: Decision) -> Json:
    with session.at_desk() as desk:
        freezing.decide(desk, body.seen, accept=body.accept)
    return {}


@router.post("/api/export")
def export(session: Current, body: Export) -> Json:
    _let_grader_catch_up(session)
    extension = body.extension if body.to == "table" else "csv"
    with session.at_desk() as desk:
        # Suggestions that are behind her marks must not be frozen.
        source = desk if desk.is_up_to_date else Desk(desk.book)
        with freezing.exporting(source, **body.model_dump(exclude={"extension"})) as result:
            content = table_bytes(result.table, extension)
    if source is not desk:
        result.summary["warnings"].append(
            "The grader is not ready, so no new automatic marks are in this file."
        )
    return _download(f"{session.book.path.stem}-{body.to}.{extension}", content) | {"summary": result.summary}


@router.get("/reports/questions")
def question_report(session: Current) -> HTMLResponse:
    _let_grader_catch_up(session)
    try:
        page = reports.render(finishing.analysis(session.desk))
    except InputError as error:
        page = (
            f'<!doctype html><meta charset="utf-8"><p style="font: 16px system-ui">{escape(str(error))}</p>'
        )
    return HTMLResponse(page, headers=REPORT_HEADERS)


@router.post("/api/predict")
def predict(session: Current, files: list[UploadFile]) -> Json:
    _let_grader_catch_up(session)
    with on_disk(files) as paths:
        session.prediction = result = finishing.prediction(session.desk, paths)
    return _download("predicted-difficulty.xlsx", table_bytes(result.table, "xlsx"))


@router.get("/reports/prediction")
def prediction_report(session: Current) -> HTMLResponse:
    if session.prediction is None:
        raise InputError("Choose a question bank first.")
    return HTMLResponse(reports.render(session.prediction), headers=REPORT_HEADERS)


def _let_grader_catch_up(session: Session) -> None:
    session.book.refresh()
    session.background.wait(_WAIT_FOR_GRADER)


def _download(name: str, content: bytes) -> Json:
    return {"name": name, "content": base64.b64encode(content).decode()}
