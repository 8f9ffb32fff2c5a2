"""Adding files, and putting right what came of it. The page sends the files to preview them and again to add them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, File, Form, UploadFile
from pydantic import BaseModel, ValidationError

from markbook.api.book_settings import configure
from markbook.api.review import add_files
from markbook.book import questions, sheets
from markbook.book.doubts import Undecided
from markbook.book.matching import title_of
from markbook.book.preview import MAPPABLE, ImportReport, preview
from markbook.book.schema import Conflict
from markbook.book.store import Book
from markbook.book.undoing import undo_import, undoable_import
from markbook.errors import InputError
from markbook.formats.reading import Reading
from markbook.formats.roles import columns_for
from markbook.formats.sheet import Sheet
from markbook.notices import Notice
from markbook.review.earlier import books_beside
from markbook.server.app.replies import View
from markbook.server.app.sheet_views import ReadingAnswer, SheetGrid, answers_to, grid_of
from markbook.server.app.state import Current
from markbook.server.app.uploads import on_disk
from markbook.tables.cells import shorten
from markbook.tables.identifiers import name_to_show
from markbook.tables.responses import Responses

router = APIRouter(prefix="/api")


class SheetChoices(BaseModel):
    """What is None is read as for an earlier file, or else guessed."""

    columns: dict[str, str] | None = None  # From our name to the file's header.
    roles: list[dict[str, Any]] | None = None  # In place of those, for a sheet with a row a student.
    header_row: int | None = None
    row_roles: dict[int, str] | None = None
    decide: dict[str, str] = {}


@dataclass
class Upload:
    files: Annotated[list[UploadFile] | None, File()] = None
    questions: Annotated[UploadFile | None, File()] = None
    choices: Annotated[str, Form()] = "{}"  # `SheetChoices`, as JSON.
    encoding: Annotated[str | None, Form()] = None
    sheet: Annotated[str | None, Form()] = None

    def parts(self) -> list[UploadFile]:
        return [*(self.files or []), *filter(None, [self.questions])]

    def chosen(self) -> SheetChoices:
        try:
            return SheetChoices.model_validate_json(self.choices)
        except ValidationError as error:
            raise InputError(
                Notice("bad_choices", "The choice of rows and columns is not understood.")
            ) from error


class _Uploaded:
    """An upload on the disk, and how it is to be read."""

    def __init__(self, book: Book, upload: Upload, paths: list[Path]) -> None:
        self.book, self.chosen = book, upload.chosen()
        self.files, self.bank = paths[: len(upload.files or [])], paths[-1] if upload.questions else None
        columns = self.chosen.columns if self.chosen.roles is None else {}
        given = Reading(
            columns,
            upload.encoding or None,
            upload.sheet or None,
            self.chosen.header_row,
            self.chosen.row_roles,
        )
        self.first: Sheet | None
        self.reading, self.first = sheets.recall(book.path, self.files, given)
        self.is_remembered = self.reading != given

    def add(self, *, is_preview: bool) -> tuple[Responses, ImportReport]:
        if self.chosen.roles is not None and self.first:
            self.reading = replace(self.reading, columns=columns_for(self.first.headers, self.chosen.roles))
        return add_files(
            self.book, self.files, self.bank, self.reading, self.chosen.decide, is_preview=is_preview
        )


Sent = Annotated[Upload, Depends()]


class QuestionRead(View):
    title: str
    text: str
    reference: str
    maximum: float
    answers: int


class ImportDoubt(View):
    key: str
    text: str
    choices: dict[str, str]
    chosen: str | None


class ImportDetail(View):
    outcome: str
    title: str
    count: int
    items: list[str]


class FilesRead(View):
    """What the files hold, and what they would change in the book."""

    has_answers: bool
    answers: int
    marked: int
    students: int
    question_count: int
    questions: list[QuestionRead]
    rows: list[tuple[str, str | None, str, float | None]]
    read_from: dict[str, str]
    notes: list[str]
    warnings: list[str]
    table: list[dict[str, str | int]]
    details: list[ImportDetail]
    said: list[str]
    doubts: list[ImportDoubt]
    has_changes: bool


class ImportPreview(View):
    sheet: SheetGrid | None
    columns: Mapping[str, str]
    header_row: int | None
    row_roles: Mapping[int, str]
    mappable: tuple[str, ...] = MAPPABLE
    is_remembered: bool
    is_first: bool
    read: FilesRead | None  # None if there is a problem.
    problem: str | None
    answers: list[ReadingAnswer]  # To the problem, if it is a question.


class ImportDone(View):
    said: Sequence[str] = ()
    is_plain: bool = False
    doubt: str | None = None


class EarlierBook(View):
    path: str
    name: str
    is_chosen: bool


class LatestImport(View):
    id: int
    kind: str
    names: list[str]
    time: str


class QuestionHeld(View):
    id: int
    title: str
    text: str = ""
    quiz: str | None = None
    maximum: float | None = None
    answers: int = 0
    marked: int = 0


class BookContents(View):
    notes: list[str]
    earlier: list[EarlierBook]
    undoable: LatestImport | None
    questions: list[QuestionHeld]
    removed: list[QuestionHeld]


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
def look_first(state: Current, upload: Sent) -> ImportPreview:
    read, problem = None, None
    with on_disk(upload.parts()) as paths:
        stored = _Uploaded(state.book, upload, paths)
        try:
            read = _what_was_read(*stored.add(is_preview=True))
        except InputError as error:
            problem = error
    reading, grid = stored.reading, grid_of(stored.first, stored.reading.columns)
    if (
        grid and stored.chosen.roles and not reading.columns
    ):  # She is still choosing, and her choices do not add up yet.
        grid = SheetGrid.model_validate(grid.model_dump() | {"roles": stored.chosen.roles})
    return ImportPreview(
        sheet=grid,
        columns=reading.columns or {},
        header_row=reading.header_row,
        row_roles=reading.row_roles or {},
        is_remembered=stored.is_remembered,
        is_first=not state.book.answers,
        read=read,
        problem=problem.on_page() if problem else None,
        answers=answers_to(problem) if problem else [],
    )


def _what_was_read(responses: Responses, report: ImportReport) -> FilesRead:
    found = preview(responses, report)
    for question in found["questions"]:
        question |= {name: shorten(question[name], 200) for name in ("title", "text", "reference")}
    return FilesRead(
        **found,
        table=report.table(),
        details=[ImportDetail(**one) for one in report.details()],
        said=report.sentences(only_left_out=True),
        doubts=[ImportDoubt(**doubt._asdict()) for doubt in report.doubts],
        has_changes=report.has_changes,
    )


@router.post("/import")
def add(state: Current, upload: Sent) -> ImportDone:
    is_first = not state.book.answers
    with on_disk(upload.parts()) as paths:
        try:
            responses, report = _Uploaded(state.book, upload, paths).add(is_preview=False)
        except Undecided as error:
            raise Conflict(
                Notice("preview_first", "Answer the questions in the preview first. Nothing was changed.")
            ) from error
    with state.locked():
        state.notes = [*report.sentences(), *responses.table.warnings, *responses.table.notes]
    return ImportDone(said=report.sentences(), is_plain=is_first and len(report.sentences()) == 1)


@router.get("/contents")
def contents(state: Current) -> BookContents:
    with state.locked() as session:
        book, latest = session.book, undoable_import(session.book)
        held = [
            QuestionHeld(
                id=number,
                title=shorten(name_to_show(one.id, one.text), 200),
                text=shorten(one.text, 200),
                quiz=one.assessment,
                maximum=one.max_score,
                answers=len(book.layout.answers_to[number]),
                marked=sum(book.answers[row].score is not None for row in book.layout.answers_to[number]),
            )
            for number, one in book.layout.questions.items()
        ]
        return BookContents(
            notes=state.notes,
            earlier=[
                EarlierBook(path=path, name=Path(path).stem, is_chosen=path in book.settings["earlier"])
                for path in _offered(book)
            ],
            undoable=LatestImport(**latest._asdict()) if latest else None,
            questions=held,
            removed=[
                QuestionHeld(id=one.id, title=title_of(one.facts))
                for one in questions.removed_questions(book)
            ],
        )


@router.post("/earlier")
def choose_earlier_books(state: Current, body: EarlierBooks) -> ImportDone:
    with state.locked() as session:
        if set(body.paths) - set(_offered(session.book)):
            raise InputError(
                Notice("book_not_offered", "Only the mark books in this one's folder can be chosen here.")
            )
        # Where two books marked the same answer, the one named last wins.
        return ImportDone(said=configure(session.book, {"earlier": body.paths[::-1]}))


def _offered(book: Book) -> list[str]:
    return list(dict.fromkeys([*map(str, books_beside(book)), *book.settings["earlier"]]))


@router.post("/import/undo")
def undo(state: Current, body: ImportUndo) -> ImportDone:
    with state.locked() as session:
        try:
            state.notes = [
                undo_import(session.book, body.action, {"marks": "discard"} if body.discard else None)
            ]
        except Undecided as error:
            return ImportDone(doubt=error.doubts[0].text)
    return ImportDone()


@router.post("/question/merge")
def merge(state: Current, body: QuestionMerge) -> ImportDone:
    with state.locked() as session:
        questions.merge_questions(session.book, body.question, body.into)
        state.notes = []
    return ImportDone()


@router.post("/question/remove")
def remove(state: Current, body: QuestionChosen) -> ImportDone:
    with state.locked() as session:
        questions.remove_question(session.book, body.question)
    return ImportDone()


@router.post("/question/put-back")
def put_back(state: Current, body: QuestionChosen) -> ImportDone:
    with state.locked() as session:
        questions.put_back(session.book, body.question)
    return ImportDone()
