"""The question bank, in the course's page: its questions, the next test, and that test on paper."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, UploadFile
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from markbook import formats
from markbook.book.details import describe_test
from markbook.book.schema import Conflict
from markbook.course import bank_drafts
from markbook.course.bank_entries import BankEntry, CourseBank, course_bank, facts_in, key_of, rewritten
from markbook.course.snapshot import Snapshot
from markbook.errors import InputError
from markbook.measurement.flags import labels_of
from markbook.notices import Notice, Plural
from markbook.reports.page import render_page
from markbook.reports.question_paper import paper_questions
from markbook.server.app.course_state import CourseState, CurrentCourse
from markbook.server.app.guard import REPORT_HEADERS
from markbook.server.app.replies import View
from markbook.server.app.rich_text import rich_text
from markbook.server.app.uploads import on_disk

_WAIT_FOR_GRADER = 5.0  # seconds
_LONGEST = 10_000  # characters of a typed text
_NO_DRAFT = Notice("draft_gone", "That test has been moved, or has answers now. Nothing was changed.")

router = APIRouter(prefix="/api/bank")


class OfDraft(BaseModel):
    draft: str  # Its book's address.


class DraftNamed(BaseModel):
    draft: str | None = None
    name: str = Field(min_length=1)


class DraftChanged(OfDraft):
    key: str
    change: Literal["add", "earlier", "later", "take out"]


class QuestionTyped(OfDraft):
    key: str | None = None  # Of the question that it replaces.
    question: str = Field(max_length=_LONGEST)
    marks: float = Field(gt=0, le=1000)
    topic: str = Field("", max_length=100)
    reference: str = Field("", max_length=_LONGEST)
    scheme: str = Field("", max_length=_LONGEST)
    distractors: str = Field("", max_length=_LONGEST)


class QuestionsWanted(OfDraft):
    count: int = Field(ge=1, le=100)
    difficulty: float = Field(ge=0, le=1)
    topics: list[str] = []


class QuestionDeleted(BaseModel):
    key: str


class BankDifficultyView(View):
    value: float
    low: float
    high: float


class BankUseView(View):
    test: str
    date: str
    n: int
    difficulty: float | None


class BankQuestionView(View):
    key: str
    text: str
    has_wording: bool
    marks: float
    topic: str | None
    references: list[str]
    distractors: list[str]
    scheme: str
    measured: BankDifficultyView | None
    is_linked: bool
    flags: list[str]
    uses: list[BankUseView]
    can_delete: bool


class BankDraftView(View):
    address: str
    name: str
    keys: list[str]


class BankView(View):
    questions: list[BankQuestionView]
    drafts: list[BankDraftView]
    notices: list[str]


class BankPredictionView(View):
    difficulty: BankDifficultyView | None  # None if Markbook cannot tell yet.
    similar: list[str]


class BankTotalsView(View):
    marks: float
    mean: float
    mean_low: float
    mean_high: float
    low: float
    high: float
    bands: list[float]


class BankForecastView(View):
    predictions: dict[str, BankPredictionView]
    totals: dict[str, BankTotalsView]  # By a draft's address.
    notices: list[str]


class BankReplyView(View):
    draft: str
    said: Sequence[str] = ()


@router.get("")
def overview(here: CurrentCourse) -> BankView:
    for state in here.open_books().values():
        if state.book.answers:
            state.background.wait(_WAIT_FOR_GRADER)
    bank = course_bank(here.course)
    drafts = [
        BankDraftView(
            address=here.address_of(one.listed.path),
            name=one.listed.name,
            keys=[entry.key for entry in bank.test_in(one)],
        )
        for one in sorted(bank.drafts, key=lambda one: one.listed.latest, reverse=True)
    ]
    planned = {key for draft in drafts for key in draft.keys}
    questions = [_listed(one, one.key in planned) for one in bank.entries.values()]
    return BankView(questions=questions, drafts=drafts, notices=bank.notices)


def _listed(entry: BankEntry, is_planned: bool) -> BankQuestionView:
    question, figures = entry.question, entry.figures
    ends: dict[str, Any] = {name: figures.get(f"difficulty_{name}") for name in ("low", "high")}
    return BankQuestionView(
        key=entry.key,
        text=question.text or question.id,
        has_wording=entry.has_wording,
        marks=question.max_score or 0,
        topic=entry.facts.get("topic"),
        references=list(question.references),
        distractors=list(question.distractors),
        scheme=question.scheme,
        measured=BankDifficultyView(value=figures["difficulty"], **ends) if entry.is_measured else None,
        is_linked=figures.get("linked", True),
        flags=labels_of(figures) if entry.is_measured else [],
        uses=[
            BankUseView(test=use.test.name, date=use.test.date, n=use.n, difficulty=use.difficulty)
            for use in entry.uses
        ],
        can_delete=bool(entry.book) and not is_planned,
    )


@router.get("/forecast")
def forecast(here: CurrentCourse) -> BankForecastView:
    """Apart from the rest, as it may have to read every question first."""
    from markbook.api.bank import Predictions, predictions, totals_expected  # Seconds to import.

    bank = course_bank(here.course)
    try:
        predicted = predictions(bank)
    except InputError as error:  # The measured questions still have their totals.
        predicted = Predictions(notices=[error.message])
    totals = {one.listed.path: totals_expected(bank, bank.test_in(one), predicted) for one in bank.drafts}
    return BankForecastView(
        predictions={
            key: BankPredictionView(
                difficulty=BankDifficultyView(**one._asdict()) if one.is_placed else None,
                similar=predicted.similar[key],
            )
            for key, one in predicted.difficulties.items()
        },
        totals={here.address_of(path): BankTotalsView(**vars(one)) for path, one in totals.items() if one},
        notices=list(predicted.notices),
    )


@router.post("/name")
def name_a_test(here: CurrentCourse, body: DraftNamed) -> BankReplyView:
    """Without a `draft`, this starts one."""
    if body.draft is None:
        return BankReplyView(draft=here.address_of(here.start_test(body.name)))
    with here.course.editing(_path(here, body.draft)) as book:
        describe_test(book, name=body.name)
    return BankReplyView(draft=body.draft)


@router.post("/change")
def change_the_test(here: CurrentCourse, body: DraftChanged) -> BankReplyView:
    path, bank = _path(here, body.draft), course_bank(here.course)
    entry = _entry(bank, body.key)
    if body.change == "add":
        bank_drafts.pick(here.course, path, [entry])
    else:
        with bank_drafts.drafting(here.course, path) as plan:
            if body.change == "take out":
                plan.take_out(entry)
            else:
                plan.move(entry.key, -1 if body.change == "earlier" else 1)
    return BankReplyView(draft=body.draft)


@router.post("/type")
def type_a_question(here: CurrentCourse, body: QuestionTyped) -> BankReplyView:
    was = _entry(course_bank(here.course), body.key) if body.key else None
    facts = rewritten(was, **body.model_dump(exclude={"draft", "key"}))
    with bank_drafts.drafting(here.course, _path(here, body.draft)) as plan:
        if was:
            plan.rewrite(was.key, facts)
        else:
            plan.put([facts])
    return BankReplyView(draft=body.draft)


@router.post("/import")
def import_questions(
    here: CurrentCourse, draft: Annotated[str, Form()], files: list[UploadFile]
) -> BankReplyView:
    """They wait as spare questions of the draft."""
    with on_disk(files) as paths:
        table = formats.load(paths, kind="questions")
        found = {key_of(facts): facts for facts in facts_in(table)}
    known = course_bank(here.course).entries
    new = [facts for key, facts in found.items() if key not in known]
    with bank_drafts.drafting(here.course, _path(here, draft)) as plan:
        plan.spare += new
    template = Plural("{number:,} new question is in the bank.", "{number:,} new questions are in the bank.")
    said = [Notice("questions_imported", template, number=len(new)), *table.warnings]
    if others := table.frame.height - len(new):
        template = Plural(
            "{number:,} was there already, or has no wording.",
            "{number:,} were there already, or have no wording.",
        )
        said.insert(1, Notice("questions_not_imported", template, number=others))
    return BankReplyView(draft=draft, said=said)


@router.post("/choose")
def choose_questions(here: CurrentCourse, body: QuestionsWanted) -> BankReplyView:
    from markbook.api.bank import choose

    bank = course_bank(here.course)
    draft = _draft(here, bank, body.draft)
    chosen, warnings = choose(bank, bank.test_in(draft), body.count, body.difficulty, body.topics)
    bank_drafts.pick(here.course, draft.listed.path, chosen)
    return BankReplyView(draft=body.draft, said=warnings)


@router.post("/delete")
def delete_a_question(here: CurrentCourse, body: QuestionDeleted) -> View:
    bank_drafts.forget(here.course, _entry(course_bank(here.course), body.key))
    return View()


@router.get("/print/{part}")
def on_paper(here: CurrentCourse, part: Literal["questions", "scheme"], draft: str) -> HTMLResponse:
    bank = course_bank(here.course)
    found = _draft(here, bank, draft)
    questions = paper_questions([one.question for one in bank.test_in(found)])
    page = render_page(
        "question_paper.html",
        name=found.listed.name,
        questions=questions,
        is_scheme=part == "scheme",
        rich=rich_text,
    )
    return HTMLResponse(page, headers=REPORT_HEADERS)


def _path(here: CourseState, address: str) -> Path:
    if path := here.book_at(address.removeprefix("books/").strip("/")):
        return path
    raise Conflict(_NO_DRAFT)


def _draft(here: CourseState, bank: CourseBank, address: str) -> Snapshot:
    path = _path(here, address)
    if found := next((one for one in bank.drafts if one.listed.path == path), None):
        return found
    raise Conflict(_NO_DRAFT)


def _entry(bank: CourseBank, key: str) -> BankEntry:
    if key not in bank.entries:
        raise Conflict(bank_drafts.GONE)
    return bank.entries[key]
