"""Finishing: exports and the changes since, feedback sheets, the question report, and predicted difficulty."""

import base64
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

import polars as pl
from fastapi import APIRouter, UploadFile
from fastapi.responses import HTMLResponse
from markupsafe import escape
from pydantic import BaseModel

from markbook import formats, reports
from markbook.book import markers
from markbook.book.attempts import attempt_of
from markbook.book.schema import Answer
from markbook.book.students import name_of
from markbook.errors import InputError
from markbook.formats.responses import read_responses
from markbook.result import Result
from markbook.review.export import Change, decide, exporting, later_changes, marks_table, totals
from markbook.review.session import ReviewSession
from markbook.server.app.guard import REPORT_HEADERS
from markbook.server.app.state import AppState, Current
from markbook.server.app.uploads import for_the_page, on_disk, table_bytes
from markbook.server.app.views import Json
from markbook.tables.identifiers import name_to_show
from markbook.tables.wording import count

_WAIT_FOR_GRADER = 20.0  # seconds

Attempt = Literal["best", "first", "last", "average"]

router = APIRouter()


class Export(BaseModel):
    to: Literal["moodle", "canvas", "table"]
    extension: Literal["csv", "xlsx"] = "csv"
    attempt: Attempt = "best"
    assessment: str | None = None
    title: str | None = None
    feedback: bool = False
    withhold_scheme: bool = False


class Feedback(BaseModel):
    extension: Literal["html", "zip"] = "html"
    withhold_scheme: bool = False


class MarkerChosen(BaseModel):
    seen: dict[int, int]
    marker: str


class ChangesDecided(BaseModel):
    seen: dict[int, float]
    accept: bool


@router.get("/api/finish")
def overview(state: Current, names: bool = False, attempt: Attempt = "best") -> Json:
    with state.locked() as session:
        book = session.book
        questions, answers = book.layout.questions, book.answers.values()

        quizzes = list(dict.fromkeys(question.assessment for question in questions.values()))
        titles = {
            at: one.title if quizzes[1:] else name_to_show(one.id, one.text) for at, one in questions.items()
        }

        def about(answer: Answer) -> Json:
            name = name_of(answer) if names else None
            return {
                "id": answer.id,
                "version": answer.version,
                "label": titles[answer.question],
                "name": name,
            }

        def listed(changes: list[Change]) -> list[Json]:
            return [
                about(one.answer) | {"old": one.old, "new": one.new, "source": one.answer.source}
                for one in changes
            ]

        students = totals(session, attempt) if book.answers else None
        return {
            "assessments": quizzes,
            "has_attempts": any(attempt_of(answer) not in ("", "1") for answer in answers),
            "has_schemes": any(question.scheme for question in questions.values()),
            "frozen": sum(bool(answer.exported) for answer in answers),
            "sources": Counter(answer.source for answer in answers if answer.score is not None),
            "left_out": 0
            if students is None
            else students.filter(pl.col("waiting") > 0)["student_id"].n_unique(),
            "changes": listed(later_changes(session)),
            "kept_back": listed(later_changes(session, declined=True)),
            "conflicts": [
                about(answer)
                | {"marks": answer.other_marks, "score": answer.score}
                | {
                    "text": book.layout.written[answer.id].text,
                    "maximum": book.layout.written[answer.id].maximum,
                }
                for answer in markers.conflicts(book)
            ],
        }


@router.post("/api/changes")
def decide_on_changes(state: Current, body: ChangesDecided) -> Json:
    with state.locked() as session:
        decide(session, body.seen, accept=body.accept)
    return {}


@router.post("/api/markers")
def choose_a_marker(state: Current, body: MarkerChosen) -> Json:
    with state.locked() as session:
        markers.choose(session.book, body.seen, body.marker)
    return {}


@router.post("/api/export")
def export(state: Current, body: Export) -> Json:
    extension = body.extension if body.to == "table" else "csv"
    with _exported(state, **body.model_dump(exclude={"extension"})) as result:
        content = table_bytes(result.table, extension)
    return _download(f"{state.book.path.stem}-{body.to}.{extension}", content) | {"summary": _said(result)}


@router.post("/api/feedback")
def feedback(state: Current, body: Feedback) -> Json:
    """Handing marks back freezes them, as any export does."""
    from markbook.reports.feedback import Sheets

    with _exported(state, to="table") as result:
        responses = read_responses(result.table)
        sheets = Sheets(responses, body.withhold_scheme)
        content = sheets.zipped() if body.extension == "zip" else sheets.html().encode(errors="replace")
    warnings = [
        *responses.table.warnings,
        *(one for one in result.summary["warnings"] if "in review, with" not in one),
    ]
    result.summary.update(students=len(sheets.students), warnings=list(dict.fromkeys(warnings)))
    return _download(f"{state.book.path.stem}-feedback.{body.extension}", content) | {
        "summary": _said(result)
    }


@contextmanager
def _exported(state: AppState, **options: Any) -> Iterator[Result]:
    _let_grader_catch_up(state)
    with state.locked() as session:
        # Suggestions that are behind the marks must not be frozen.
        source = session if session.is_up_to_date else ReviewSession(session.book)
        with exporting(source, **options) as result:
            if source is not session:
                said = "The grader is not ready, so no new automatic marks are in this file."
                result.summary["warnings"].append(said)
            yield result


@router.get("/reports/questions")
def question_report(state: Current) -> HTMLResponse:
    _let_grader_catch_up(state)
    try:
        page = reports.render(analysis(state.session))
    except InputError as error:
        said = escape(for_the_page(str(error)))
        page = f'<!doctype html><meta charset="utf-8"><p style="font: 16px system-ui">{said}</p>'
    return HTMLResponse(page, headers=REPORT_HEADERS)


@router.post("/api/predict")
def predict(state: Current, files: list[UploadFile]) -> Json:
    _let_grader_catch_up(state)
    with on_disk(files) as paths:
        state.prediction = result = prediction(state.session, paths)
        summary = _said(result, paths)
    return _download("predicted-difficulty.xlsx", table_bytes(result.table, "xlsx")) | {"summary": summary}


@router.get("/reports/prediction")
def prediction_report(state: Current) -> HTMLResponse:
    if state.prediction is None:
        raise InputError("Choose a question bank first.")
    return HTMLResponse(reports.render(state.prediction), headers=REPORT_HEADERS)


def _let_grader_catch_up(state: AppState) -> None:
    state.book.refresh()
    state.background.wait(_WAIT_FOR_GRADER)


def _said(result: Result, paths: Sequence[Path] = ()) -> Json:
    """The summary, whose sentences are reworded for the page and so for its report."""
    for name in ("warnings", "notes"):
        result.summary[name] = [for_the_page(sentence, paths) for sentence in result.summary[name]]
    return result.summary


def _download(name: str, content: bytes) -> Json:
    return {"name": name, "content": base64.b64encode(content).decode()}


def analysis(session: ReviewSession) -> Result:
    from markbook.api.analyze import analyze  # Here and below: seconds that the first page need not wait.

    with session.book.lock:
        if not session.book.answers:
            raise InputError("There are no answers in this mark book yet.")
        table = marks_table(session, frozen=False)
        changed = len(later_changes(session)) + len(later_changes(session, declined=True))
    result = analyze(table)
    if changed:
        result.summary["warnings"].append(
            f"This report has the marks as they stand, with {count(changed, 'change')} not yet in any export."
        )
    _said(result)
    return result


def prediction(session: ReviewSession, bank: Sequence[Path]) -> Result:
    """This class's questions teach, unless the bank has difficulties of its own, which may be on another scale."""
    from markbook.api.predict import predict

    table = formats.load(list(bank), kind="questions")
    table.require("question")
    measured: list[pl.DataFrame] = []
    has_own = table.text("difficulty").count()
    if not has_own:
        with suppress(InputError):
            found = analysis(session).table
            # Where marks are missing, the doubtful answers are, and the rest make a question look easier or harder.
            with session.book.lock:
                layout = session.book.layout
                is_done = [not session.groups_of(number).counts["review"] for number in layout.questions]
            found = found.filter(is_done).drop_nulls("difficulty")
            found = found.drop("flags")  # Even a small class teaches: each question weighs as its `n` does.
            measured = [found] if found.height and "question" in found.columns else []
    result = predict([*bank, *measured])
    if not measured:
        why = (
            "the bank has difficulties of its own"
            if has_own
            else "no question with a wording is fully marked yet"
        )
        result.summary["warnings"].append(f"This class's results were not used, as {why}.")
    return result
