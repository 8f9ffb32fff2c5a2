"""Adding files, and putting right what came of it. The page sends the files to preview them and again to add them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, File, Form, UploadFile
from pydantic import BaseModel, TypeAdapter, ValidationError

from markbook.book import imports, questions, sheets
from markbook.book.doubts import Undecided
from markbook.book.matching import title_of
from markbook.book.preview import MAPPABLE, ImportReport, preview
from markbook.book.store import Book
from markbook.book.undoing import undo_import, undoable_import
from markbook.errors import InputError
from markbook.formats.reading import Reading
from markbook.formats.roles import columns_for
from markbook.formats.sheet import Sheet
from markbook.review.earlier import books_beside, start_from
from markbook.server.app.state import AppState, Current
from markbook.server.app.uploads import for_the_page, on_disk
from markbook.server.app.views import Json
from markbook.tables.identifiers import name_to_show
from markbook.tables.responses import Responses

router = APIRouter(prefix="/api")


@dataclass
class Upload:
    files: Annotated[list[UploadFile] | None, File()] = None
    questions: Annotated[UploadFile | None, File()] = None
    # The next three are JSON. With neither of the first two, the columns are read as for an earlier file.
    columns: Annotated[str, Form()] = "null"  # From our name to the file's header.
    roles: Annotated[str, Form()] = "null"  # For a sheet with a row a student: each column's role.
    decide: Annotated[str, Form()] = "{}"
    encoding: Annotated[str | None, Form()] = None
    sheet: Annotated[str | None, Form()] = None


class _Reading:
    """An upload on the disk, with the teacher's choices for it."""

    def __init__(self, state: AppState, upload: Upload, paths: list[Path]) -> None:
        self.state, self.paths = state, paths
        self.files = paths[: len(upload.files or [])]
        self.bank = paths[-1] if upload.questions else None
        self.options = Reading(encoding=upload.encoding or None, sheet=upload.sheet or None)
        self.first: Sheet | None = sheets.first_sheet(self.files, self.options)
        try:
            self.chosen = TypeAdapter(dict[str, str] | None).validate_json(upload.columns)
            self.roles = TypeAdapter(list[dict[str, Any]] | None).validate_json(upload.roles)
            self.decide = TypeAdapter(dict[str, str]).validate_json(upload.decide)
        except ValidationError as error:
            raise InputError("The choice of columns is not understood.") from error
        is_open = self.chosen is None and self.roles is None
        self.recalled = sheets.recall(state.book.path, self.first) if self.first and is_open else {}

    def columns(self) -> dict[str, str]:
        if self.roles is not None and self.first:
            return columns_for(self.first.headers, self.roles)
        return self.chosen or self.recalled

    def run(self, *, is_preview: bool) -> tuple[Responses, ImportReport]:
        columns, book = self.columns(), self.state.book
        responses = imports.read_files(book, self.files, self.bank, replace(self.options, columns=columns))
        for sentences in (responses.table.notes, responses.table.warnings):
            sentences[:] = [for_the_page(sentence, self.paths) for sentence in sentences]
        with self.state.locked():
            choices = book.settings["column_roles"]
            if self.first and columns:
                choices = sheets.with_choice(choices, self.first, columns)
            names, settings = [path.name for path in self.paths], {"column_roles": choices}
            return responses, imports.run_import(
                book, responses, self.decide, is_preview=is_preview, names=names, settings=settings
            )


@contextmanager
def _reading(state: AppState, upload: Upload) -> Iterator[_Reading]:
    with on_disk([*(upload.files or []), *filter(None, [upload.questions])]) as paths:
        yield _Reading(state, upload, paths)


Sent = Annotated[Upload, Depends()]


class ImportUndo(BaseModel):
    action: int
    discard: bool = False


class EarlierBooks(BaseModel):
    paths: list[str]


class QuestionChosen(BaseModel):
    question: int


class QuestionMerge(QuestionChosen):
    into: int


@router.post("/preview")
def look_first(state: Current, upload: Sent) -> Json:
    with _reading(state, upload) as reading:
        first, columns = reading.first, reading.chosen or reading.recalled
        view = {
            "sheet": first and sheets.shown(first),
            "roles": first and (reading.roles or sheets.roles_of(first, columns)),
            "is_download": bool(first and sheets.is_download(first)),
            "columns": columns,
            "mappable": MAPPABLE,
            "is_remembered": bool(reading.recalled),
            "is_first": not state.book.answers,
        }
        try:
            responses, report = reading.run(is_preview=True)
        except InputError as error:
            return view | {"problem": for_the_page(str(error), reading.paths)}
    changes = {
        "table": report.table(),
        "details": report.details(),
        "said": report.sentences(only_left_out=True),
    }
    doubts = [doubt._asdict() for doubt in report.doubts]
    return view | preview(responses) | changes | {"doubts": doubts, "has_changes": report.has_changes}


@router.post("/import")
def add(state: Current, upload: Sent) -> Json:
    is_first = not state.book.answers
    with _reading(state, upload) as reading:
        responses, report = reading.run(is_preview=False)
    with state.locked() as session, suppress(InputError):  # New questions may repeat an earlier book's.
        start_from(session.book, list(map(Path, session.book.settings["earlier"])))
    state.notes = [*report.sentences(), *responses.table.warnings, *responses.table.notes]
    return {"said": report.sentences(), "is_plain": is_first and len(report.sentences()) == 1}


@router.get("/contents")
def contents(state: Current) -> Json:
    with state.locked() as session:
        book, latest = session.book, undoable_import(session.book)
        return {
            "notes": list(map(for_the_page, state.notes)),
            "earlier": [
                {"path": path, "name": Path(path).stem, "is_chosen": path in book.settings["earlier"]}
                for path in _offered(book)
            ],
            "undoable": latest and latest._asdict(),
            "questions": [
                {
                    "id": number,
                    "title": name_to_show(one.id, one.text),
                    "text": one.text,
                    "quiz": one.assessment,
                    "maximum": one.max_score,
                }
                | {"answers": len(book.layout.answers_to[number])}
                | {
                    "marked": sum(
                        book.answers[row].score is not None for row in book.layout.answers_to[number]
                    )
                }
                for number, one in book.layout.questions.items()
            ],
            "removed": [
                {"id": one.id, "title": title_of(one.facts)} for one in questions.removed_questions(book)
            ],
        }


@router.post("/earlier")
def choose_earlier_books(state: Current, body: EarlierBooks) -> Json:
    with state.locked() as session:
        if set(body.paths) - set(_offered(session.book)):
            raise InputError("Only the mark books in this one's folder can be chosen here.")
        # Where two books marked the same answer, the one named last wins.
        return {"said": start_from(session.book, list(map(Path, reversed(body.paths))))}


def _offered(book: Book) -> list[str]:
    return list(dict.fromkeys([*map(str, books_beside(book)), *book.settings["earlier"]]))


@router.post("/import/undo")
def undo(state: Current, body: ImportUndo) -> Json:
    with state.locked() as session:
        try:
            state.notes = [
                undo_import(session.book, body.action, {"marks": "discard"} if body.discard else None)
            ]
        except Undecided as error:
            return {"doubt": error.doubts[0].text}
    return {}


@router.post("/question/merge")
def merge(state: Current, body: QuestionMerge) -> Json:
    with state.locked() as session:
        questions.merge_questions(session.book, body.question, body.into)
        state.notes = []
    return {}


@router.post("/question/remove")
def remove(state: Current, body: QuestionChosen) -> Json:
    with state.locked() as session:
        questions.remove_question(session.book, body.question)
    return {}


@router.post("/question/put-back")
def put_back(state: Current, body: QuestionChosen) -> Json:
    with state.locked() as session:
        questions.put_back(session.book, body.question)
    return {}
