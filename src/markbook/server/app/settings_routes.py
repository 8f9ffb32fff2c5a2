"""How the book is marked: how far the model is trusted, and what it may go by besides the teacher's marks."""

from pathlib import Path
from typing import Literal

from fastapi import APIRouter
from fastapi.responses import JSONResponse
from pydantic import Field

from markbook.book.store import Book
from markbook.errors import InputError
from markbook.grading.acceptance.policy import check_max_error
from markbook.grading.consulting import consult
from markbook.judge import judge_of
from markbook.review.earlier import books_beside, start_from
from markbook.server.app.marking_routes import ScreenRequest
from markbook.server.app.state import Current
from markbook.server.app.views import Json, screen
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


@router.get("/settings")
def choices(state: Current) -> Json:
    with state.locked() as session:
        book = session.book
        names = BookSettings.model_fields.keys() - {"then"}
        return {name: book.settings[name] for name in names} | {
            "books": [{"path": path, "name": Path(path).name} for path in _offered_books(book)],
            "columns": _number_columns(book),
        }


@router.post("/settings")
def configure(state: Current, body: BookSettings) -> JSONResponse:
    check_max_error(body.max_error)
    given = body.model_dump(exclude={"then", "earlier"}, exclude_unset=True)
    with state.locked() as session:
        book, said = session.book, []
        _check_second_opinion(book, book.settings | given)
        if "earlier" in body.model_fields_set and set(body.earlier) != set(book.settings["earlier"]):
            if set(body.earlier) - set(_offered_books(book)):
                raise InputError("Choose among the mark books in this one's folder.")
            said = start_from(book, [Path(path) for path in body.earlier])
        book.configure(**given)
        state.background.wake()
        return JSONResponse(screen(state, body.then) | {"said": said})


def _check_second_opinion(book: Book, settings: Json) -> None:
    if settings["opinion"] and settings["judge"]:
        raise InputError("Choose one second opinion: a column, or a language model.")
    if bool(settings["judge"]) != bool(settings["judge_model"]):
        raise InputError("A language model needs both an address and a name.")
    judge_of(settings["judge"], settings["judge_model"])
    if settings["opinion"] not in (None, book.settings["opinion"]):
        consult(book.layout.responses(book.answers), settings["opinion"], None)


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
