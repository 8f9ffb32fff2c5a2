"""How the book is marked: how far the model is trusted, and what it may go by besides the teacher's marks."""

from pathlib import Path
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from markbook.api.book_settings import configure
from markbook.book.store import Book
from markbook.errors import InputError
from markbook.judge import Judge, models_at
from markbook.judge.trial import FULL
from markbook.notices import Notice
from markbook.review.earlier import books_beside
from markbook.review.judging import answers_to_judge
from markbook.server.app.marking_routes import ScreenRequest
from markbook.server.app.replies import View
from markbook.server.app.screen import screen_of
from markbook.server.app.screen_views import Screen
from markbook.server.app.state import Current
from markbook.tables.columns import GRADE_COLUMNS, IDENTIFIER_COLUMNS, PLATFORM_COLUMNS, is_contract_column

router = APIRouter(prefix="/api")


class BookSettings(ScreenRequest):
    """Those left out stay as they are."""

    trust: Literal["estimate", "bound", "none"] = "bound"
    max_error: float = Field(default=0.05, allow_inf_nan=False)
    earlier: tuple[str, ...] = ()
    opinion: str | None = None
    judge: str | None = Field(default=None, max_length=2000)
    judge_model: str | None = Field(default=None, max_length=500)
    judge_agreed: str | None = None  # The address in the notice that the teacher read.
    judge_feedback: bool = False


class OfferedBook(View):
    path: str
    name: str


class SettingsView(View):
    trust: str
    max_error: float
    earlier: list[str]
    opinion: str | None
    judge: str | None
    judge_model: str | None
    judge_feedback: bool
    books: list[OfferedBook]
    columns: list[str]


class JudgeChoice(BaseModel):
    url: str = Field(max_length=2000)
    model: str = Field(default="", max_length=500)


class JudgeModels(View):
    models: list[str]


class JudgeSample(View):
    question: str
    answer: str
    mark: float | None  # None for an answer that gives orders to its marker.
    maximum: float
    feedback: str
    is_full: bool
    seconds: float  # For the answers that have no opinion yet.
    is_local: bool
    destination: str


@router.get("/settings")
def choices(state: Current) -> SettingsView:
    with state.locked() as session:
        book = session.book
        books = [OfferedBook(path=path, name=Path(path).name) for path in _offered_books(book)]
        return SettingsView.model_validate(
            {**book.settings, "books": books, "columns": _number_columns(book)}
        )


@router.post("/settings")
def change_settings(state: Current, body: BookSettings) -> Screen:
    given = body.model_dump(exclude={"then"}, exclude_unset=True)
    with state.locked() as session:
        book = session.book
        if set(body.earlier) - set(_offered_books(book)):
            raise InputError(
                Notice("earlier_not_beside", "Choose among the mark books in this one's folder.")
            )
        if set(body.earlier) == set(book.settings["earlier"]):
            given.pop("earlier", None)
        # A server on this computer may pass some models' requests on, so her word was for one model.
        if body.judge_model not in (None, book.settings["judge_model"]):
            given.setdefault("judge_agreed", None)
        said = configure(book, given)
        state.background.wake()
        return screen_of(state, body.then, said=said)


@router.post("/judge/models")
def list_models(body: JudgeChoice) -> JudgeModels:
    return JudgeModels(models=models_at(body.url))


@router.post("/judge/try")
def try_judge(state: Current, body: JudgeChoice) -> JudgeSample:
    judge = Judge(body.url, body.model)
    sample = judge.sample(answers_to_judge(state.book))
    maximum = sample.question.max_score or 1.0
    return JudgeSample(
        question=sample.question.text or sample.question.title,
        answer=sample.answer,
        mark=sample.mark.share and sample.mark.share * maximum,
        maximum=maximum,
        feedback=sample.mark.feedback,
        is_full=judge.way == FULL,
        seconds=sample.seconds,
        is_local=judge.is_local,
        destination=judge.destination,
    )


@router.post("/judge/again")
def ask_again(state: Current, body: ScreenRequest) -> Screen:
    with state.locked():
        state.background.judging.wake(again=True)
        return screen_of(state, body.then)


def _offered_books(book: Book) -> list[str]:
    """The oldest first, since a later book's mark wins."""
    beside = [str(path) for path in reversed(books_beside(book))]
    return [*(path for path in book.settings["earlier"] if path not in beside), *beside]


def _number_columns(book: Book) -> list[str]:
    """The teacher's own columns that could hold another source's marks."""
    ours = {*GRADE_COLUMNS, *IDENTIFIER_COLUMNS, *PLATFORM_COLUMNS}
    return [
        name
        for name in book.settings["columns"]
        if name not in ours
        and not is_contract_column(name)
        and any(
            one.cells.get(name, "").replace(".", "").replace(",", "").isdigit()
            for one in book.answers.values()
        )
    ]
