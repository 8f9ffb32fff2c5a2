"""The marking screen, as the page is sent it."""

from collections.abc import Sequence
from typing import Literal

from markbook.grading.rules.readings import State
from markbook.review.groups import Status
from markbook.server.app.replies import View
from markbook.server.app.rich_text import RichText


class Counts(View):
    teacher: int
    auto: int
    review: int


class SuggestionView(View):
    mark: float | None
    confidence: float | None
    comment: str | None
    opinion: float | None
    judge_feedback: str | None


class ScanView(View):
    script: int
    question: str
    is_found: bool


class GroupView(View):
    id: int
    text: str
    rich: RichText
    length: int  # Of the whole answer, which `text` may be only the start of.
    is_cut: bool
    has_attachment: bool
    scan: ScanView | None
    maximum: float
    size: int
    status: Status
    score: float | None
    marker: str | None  # The colleague who gave it.
    sampled: bool | None
    is_check: bool
    suggestion: SuggestionView | None


class OpenGroupView(GroupView):
    seen: dict[int, int]
    highest: float
    comment: str | None  # None where its answers have different ones.
    is_reopened: bool
    instead: float | None  # For a reopened mark, what the question as it is now would give.


class MemberView(View):
    id: int
    text: str
    name: str | None


class CardView(OpenGroupView):
    reason: str
    nearest: str | None  # The marked answer that the reason speaks of.
    comments: list[str]
    criteria: list[int] | None
    given_by: str | None
    other_marks: list[tuple[str, float]]
    is_apart: bool
    is_exported: bool
    members: list[MemberView]
    why: str | None = None  # Why a marker is shown it.
    is_blind: bool = False


class BatchRowView(OpenGroupView):
    mark: float
    name: str | None


class BatchView(View):
    mark: float
    comments: list[str]
    rows: list[BatchRowView]


class MovedView(GroupView):
    before: float


class CriterionView(View):
    number: int
    text: str
    rich: RichText
    value: float
    comment: str


class RepeatView(View):
    book: str
    label: str
    references: Sequence[str]
    scheme: str


class KeyReadingView(View):
    words: str
    state: State
    answers: int
    to_confirm: str
    to_reject: str


class QuestionView(Counts):
    reopened: int
    id: int
    version: int
    label: str
    text: str
    rich: RichText
    references: Sequence[str]
    rich_references: list[RichText]
    scheme: str
    criteria: list[CriterionView]
    guidance: str
    doubts: Sequence[str]
    wants_code: bool
    maximum: float
    is_maximum_guessed: bool
    is_held: bool  # Nothing is automatic until the maximum is given.
    readings: list[KeyReadingView]
    step: float | None
    buttons_step: float
    repeat: RepeatView | None


class ListedQuestionView(Counts):
    id: int
    label: str
    text: str
    reopened: int


class SpotCheckView(View):
    checked: int
    wrong: int
    failed: bool
    left: int
    size: int


class JudgingView(View):
    url: str
    model: str
    notice: str
    left: int
    judged: int
    trouble: str | None


class MeterView(Counts):
    imported: int  # Those of `teacher` that came from a file or a platform.
    by_markers: int  # Those that colleagues gave.
    reopened: int
    error: float | None
    kind: Literal["bound", "estimate", "none"]
    trust: Literal["bound", "estimate", "none"]
    max_error: float
    tested_on: int | None
    more_marks: int | None
    is_up_to_date: bool
    is_learning: bool
    is_counting: bool
    is_resuming: bool
    can_stop: bool
    unread: int
    trouble: str | None
    warnings: list[str]
    judge: JudgingView | None
    starts_from: int
    spot_check: SpotCheckView


class CriterionMetView(View):
    text: str
    met: int
    share: float


class WrongIdeaView(View):
    idea: str
    count: int
    quotation: str


class ClassSummaryView(View):
    answers: int
    criteria: list[CriterionMetView]
    wrong_ideas: list[WrongIdeaView]


class EmptyScreen(View):
    """All that a book with no answers has."""

    book: str
    stopped: str | None  # Why nothing more can be saved.
    undo: int | None
    notes: list[str]
    questions: list[ListedQuestionView]
    meter: MeterView
    said: Sequence[str] = ()  # What came of the change that this answers.


class BookScreen(EmptyScreen):
    question: QuestionView
    is_opened: bool
    in_batches: bool
    is_checking: bool
    is_marking_again: bool
    stage: Literal["marking", "enough", "done"]
    next_question: int | None
    card: CardView | None
    batch: BatchView | None
    listed: list[GroupView]
    has_more: bool
    unlike: list[list[GroupView]]
    class_summary: ClassSummaryView | None
    moved: list[MovedView]
    reopened: list[OpenGroupView]  # The first few.
    checked: float | None = None  # The automatic mark that the mark just given was a spot check of.


Screen = BookScreen | EmptyScreen
