"""Tests on paper: adding scans, the boxes, whose scripts they are, what fits nowhere, and the pictures."""

from dataclasses import asdict, dataclass
from typing import Annotated, Literal

import polars as pl
from fastapi import APIRouter, Depends, File, Form, UploadFile
from fastapi.responses import Response
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from markbook import formats
from markbook.book import scans
from markbook.book.scans import Script, Stack
from markbook.book.store import Book
from markbook.errors import InputError
from markbook.notices import Notice, Phrase, on_page
from markbook.paper.values import PICTURE_TYPE, PROBLEMS, Box, Region
from markbook.review.scripts import adding, corrections, owners, pictures
from markbook.review.scripts.answers import questions_of
from markbook.review.scripts.reader import paper_of
from markbook.server.app.replies import View
from markbook.server.app.state import AppState, Current
from markbook.server.app.uploads import on_disk
from markbook.tables.cells import shorten
from markbook.tables.table import Table

MOST_SCANS = 990  # files in one upload

Share = Annotated[float, Field(ge=-1, le=2)]  # A line at the edge of a page may reach past it.

router = APIRouter(prefix="/api/paper")


class RegionView(View):
    page: int
    box: tuple[Share, Share, Share, Share]
    kind: Literal["answer", "name", "stray", "other"]
    question_id: str | None
    sure: bool

    def value(self) -> Region:
        return Region(self.page, Box(*self.box), self.kind, self.question_id, self.sure)


class TypedQuestion(BaseModel):
    question_id: str
    question: str = ""
    reference: str = ""
    max_score: str = ""


@dataclass
class Scans:
    files: Annotated[list[UploadFile], File()]
    questions: Annotated[UploadFile | None, File()] = None
    paper: Annotated[UploadFile | None, File()] = None
    typed: Annotated[str, Form()] = "[]"  # A list of `TypedQuestion`, as JSON.
    pages: Annotated[int | None, Form()] = None


class Regions(BaseModel):
    regions: list[RegionView] = Field(max_length=2000)
    version: int = 0


class Placing(BaseModel):
    version: int
    page: int = Field(ge=0)
    paper_page: int | None = Field(ge=0)  # None for plain paper.


class Passing(BaseModel):
    version: int
    is_back: bool
    shifts_rest: bool


class Correction(BaseModel):
    version: int
    text: str


class Naming(BaseModel):
    students: dict[int, str]


class WaitingView(View):
    script: int
    strays: int
    not_found: list[str]


class StackView(View):
    id: int
    title: str
    pages: int
    read: int
    is_reading: bool
    trouble: str | None
    scripts: int
    unnamed: int
    marked: int
    boxes: Literal["none", "guessed", "checked"]
    waiting: list[WaitingView]


class StacksView(View):
    stacks: list[StackView]
    planned: int  # The questions of an assembled test, which its first scans are taken to answer.
    said: list[str] = Field(default_factory=list)


class PaperPageView(View):
    id: int
    width: int
    height: int
    problem: str | None = None
    can_be_placed: bool = False


class PaperQuestionView(View):
    id: str
    text: str
    answer: int | None = None
    version: int = 0
    is_awaited: bool = False  # Not found, and she has neither marked it nor seen that it is missing.


class PagesView(View):
    """A script, or a blank paper."""

    id: int
    version: int = 0
    pages: list[PaperPageView]
    regions: list[RegionView]
    questions: list[PaperQuestionView]
    paper_pages: int = 0
    can_pass_back: bool = False
    can_pass_on: bool = False
    next_waiting: int | None = None


class OwnerView(View):
    script: int
    version: int
    shown: str
    is_named: bool
    has_name_box: bool
    student: str | None
    is_sure: bool
    others: list[str]


class OwnersView(View):
    students: list[tuple[str, str]]
    scripts: list[OwnerView]


@router.get("/stacks")
def overview(state: Current) -> StacksView:
    with state.locked() as session:
        stacks = [_stack(state, stack) for stack in scans.stacks(session.book)]
        return StacksView(stacks=stacks, planned=len(session.book.settings.get("planned") or ()))


@router.post("/stacks")
def add(state: Current, sent: Annotated[Scans, Depends()]) -> StacksView:
    with (
        on_disk(sent.files, MOST_SCANS) as files,
        on_disk([sent.questions] if sent.questions else []) as bank,
        on_disk([sent.paper] if sent.paper else []) as paper,
    ):
        questions = formats.load(bank, kind="questions") if bank else _typed(sent.typed)
        said = adding.add_scans(
            state.book, files, questions, size=sent.pages, paper=next(iter(paper), None), are_temporary=True
        )
    state.reader.wake()
    return overview(state).model_copy(update={"said": on_page(said)})


@router.post("/stacks/{number}/remove")
def remove(state: Current, number: int) -> StacksView:
    adding.remove_stack(state.book, number)
    return overview(state)


@router.post("/resume")
def resume(state: Current) -> StacksView:
    state.reader.wake()
    return overview(state)


@router.get("/stacks/{number}/boxes")
def boxes(state: Current, number: int) -> PagesView:
    paper = paper_of(state.book, number)
    with state.locked() as session:
        stack = scans.stack_numbered(session.book, number)
        pages = enumerate(paper.pages if paper else ())
        return PagesView(
            id=number,
            pages=[PaperPageView(id=at, width=page.width, height=page.height) for at, page in pages],
            regions=[RegionView(**asdict(box)) for box in stack.boxes or ()],
            questions=[
                PaperQuestionView(id=one.id, text=shorten(one.text, 60))
                for one in questions_of(session.book, stack)
            ],
        )


@router.post("/stacks/{number}/boxes")
def set_boxes(state: Current, number: int, body: Regions) -> StacksView:
    corrections.set_boxes(state.book, number, [region.value() for region in body.regions])
    return overview(state)


@router.get("/stacks/{number}/pages/{page}", response_class=Response)
def blank_page(state: Current, number: int, page: int) -> Response:
    paper = paper_of(state.book, number)
    return _picture(paper.pages[page].picture if paper and 0 <= page < len(paper.pages) else b"")


@router.get("/stacks/{number}/owners")
def whose(state: Current, number: int) -> OwnersView:
    with state.locked() as session:
        book = session.book
        scripts = [
            OwnerView(
                script=script.id,
                version=script.version,
                shown=Phrase("Script {number}", number=script.id) if shown == script.label else shown,
                is_named=script.is_named,
                has_name_box=any(
                    one.kind == "name" for leaf in scans.leaves_of(book, script.id) for one in leaf.regions
                ),
                student=match.student_id,
                is_sure=match.sure,
                others=list(match.others),
            )
            for script, shown, match in owners.owners(book, scans.stack_numbered(book, number))
        ]
        return OwnersView(students=list(owners.class_list(book).items()), scripts=scripts)


@router.post("/stacks/{number}/owners")
def name(state: Current, number: int, body: Naming) -> StacksView:
    owners.name_scripts(state.book, number, body.students)
    return overview(state)


@router.post("/class-list")
def list_class(
    state: Current, file: Annotated[UploadFile | None, File()] = None, text: Annotated[str, Form()] = ""
) -> View:
    with on_disk([file] if file else []) as paths:
        listed = owners.students_in(formats.load(paths)) if paths else {}
    owners.add_to_class_list(state.book, listed | owners.students_typed(text))
    return View()


@router.get("/scripts/{number}")
def script(state: Current, number: int) -> PagesView:
    with state.locked() as session:
        book = session.book
        opened = scans.open_script(book, number)
        stack = scans.stack_numbered(book, opened.script.stack)
        others, awaited = scans.scripts_of(book, stack.id), _awaited(book, opened.script)
        waiting = [one.id for one in others if one.id != number and _waiting(book, one)]
        answers = {key: book.answers.get(answer) for key, answer in opened.script.answers.items()}
        can_pass = bool(stack.size and opened.leaves and not stack.files)
        view = PagesView(
            id=number,
            version=opened.script.version,
            pages=[
                PaperPageView(
                    id=leaf.id,
                    width=page.width,
                    height=page.height,
                    problem=page.problem and PROBLEMS[page.problem],
                    can_be_placed=stack.boxes is not None and page.width > 0,
                )
                for leaf, page in zip(opened.leaves, opened.pages, strict=True)
            ],
            regions=[RegionView(**asdict(region)) for region in opened.regions],
            questions=[
                PaperQuestionView(
                    id=one.id,
                    text=shorten(one.text, 60),
                    answer=answer.id if (answer := answers[one.id]) else None,
                    version=answer.version if answer else 0,
                    is_awaited=one.id in awaited,
                )
                for one in questions_of(book, stack)
            ],
            can_pass_back=can_pass and others[0].id != number,
            can_pass_on=can_pass,
            next_waiting=next((one for one in waiting if one > number), next(iter(waiting), None)),
        )
    paper = paper_of(book, stack.id)
    return view.model_copy(update={"paper_pages": len(paper.pages) if paper else 0})


@router.post("/scripts/{number}/regions")
def set_regions(state: Current, number: int, body: Regions) -> PagesView:
    corrections.set_regions(state.book, number, body.version, [region.value() for region in body.regions])
    return script(state, number)


@router.post("/scripts/{number}/place")
def place(state: Current, number: int, body: Placing) -> PagesView:
    corrections.place(state.book, number, body.version, body.page, body.paper_page)
    return script(state, number)


@router.post("/scripts/{number}/pass")
def pass_page(state: Current, number: int, body: Passing) -> StacksView:
    corrections.pass_page(state.book, number, **body.model_dump())
    return overview(state)


@router.get("/scripts/{number}/pages/{page}", response_class=Response)
def script_page(state: Current, number: int, page: int, names: bool = False) -> Response:
    with state.book.lock:
        return _picture(pictures.page_picture(state.book, number, page, shows_name=names))


@router.get("/scripts/{number}/name", response_class=Response)
def written_name(state: Current, number: int) -> Response:
    with state.book.lock:
        return _picture(pictures.name_picture(state.book, number))


@router.get("/answers/{number}", response_class=Response)
def answer_picture(state: Current, number: int) -> Response:
    with state.book.lock:
        answer = state.book.answers.get(number)
        return _picture(pictures.answer_picture(state.book, answer) if answer else b"")


@router.post("/answers/{number}")
def correct(state: Current, number: int, body: Correction) -> View:
    with state.locked() as session:
        corrections.correct_text(session.book, number, body.version, body.text)
    return View()


def _picture(content: bytes) -> Response:
    return Response(content, 200 if content else 404, media_type=PICTURE_TYPE)


def _typed(text: str) -> Table | None:
    try:
        rows = TypeAdapter(list[TypedQuestion]).validate_json(text)
    except ValidationError as error:
        raise InputError(Notice("bad_questions", "The typed questions are not understood.")) from error
    cells = [{name: cell.strip() or None for name, cell in row.model_dump().items()} for row in rows]
    columns = dict.fromkeys(TypedQuestion.model_fields, pl.String)
    return formats.load(pl.DataFrame(cells, columns), kind="questions") if rows else None


def _awaited(book: Book, script: Script) -> list[str]:
    answers = ((key, book.answers.get(number)) for key, number in script.answers.items())
    return [
        key
        for key, one in answers
        if one and not one.marks and "not_found" in one.cells.get("scan_doubt", "")
    ]


def _waiting(book: Book, script: Script) -> WaitingView | None:
    strays = sum(one.kind == "stray" for leaf in scans.leaves_of(book, script.id) for one in leaf.regions)
    awaited = _awaited(book, script)
    return WaitingView(script=script.id, strays=strays, not_found=awaited) if strays or awaited else None


def _stack(state: AppState, stack: Stack) -> StackView:
    book, reader, scripts = state.book, state.reader, scans.scripts_of(state.book, stack.id)
    answers = (book.answers.get(number) for script in scripts for number in script.answers.values())
    return StackView(
        id=stack.id,
        title=stack.title,
        pages=stack.pages,
        read=max(stack.read, reader.reached.get(stack.id, 0)),
        is_reading=bool(stack.files) and stack.id not in reader.troubles,
        trouble=reader.troubles.get(stack.id),
        scripts=len(scripts),
        unnamed=sum(not script.is_named for script in scripts),
        marked=sum(bool(answer and answer.marks) for answer in answers),
        boxes="none" if stack.boxes is None else "checked" if stack.are_boxes_checked else "guessed",
        waiting=[found for script in scripts if (found := _waiting(book, script))],
    )
