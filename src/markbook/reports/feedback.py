"""Feedback sheets: a page for each student, made from that student's rows alone."""

import base64
import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from markbook.notices import Notice, Remedy
from markbook.paper.values import PICTURE_TYPE
from markbook.reports.page import render_page
from markbook.tables.feedback import (
    WORDING,
    AnswerFeedback,
    as_shown,
    feedback_on,
    fits_judge,
    known_ticks,
    language_of,
    with_ticks,
)
from markbook.tables.questions import Question
from markbook.tables.responses import Responses
from markbook.tables.totals import attempt_rows, settled_marks, student_totals
from markbook.tables.wording import listing
from markbook.text.memos import memoising

_LABELS = {
    "en": WORDING["en"]
    | {
        "title": "Feedback",
        "total": "Total: {}",
        "best": "Total: {} (best attempt)",
        "first": "Total: {} (first attempt)",
        "last": "Total: {} (last attempt)",
        "average": "Total: {} (average of the attempts)",
        "attempt": "Attempt {}: ",
        "no_total": "No total yet",
        "waiting": "Not marked yet",
        "blank": "No answer",
        "attachment": "Handed in as a file",
    },
    "zh": WORDING["zh"]
    | {
        "title": "答题反馈",
        "total": "总分：{}",
        "best": "总分：{}（最好的一次）",
        "first": "总分：{}（第一次）",
        "last": "总分：{}（最后一次）",
        "average": "总分：{}（各次平均）",
        "attempt": "第 {} 次作答：",
        "no_total": "暂无总分",
        "waiting": "尚未评分",
        "blank": "未作答",
        "attachment": "以附件提交",
    },
}
_LONGEST_QUESTION = 400  # characters; a passage to read would fill the page
_LONGEST_NAME = 60


@dataclass(frozen=True)
class SheetAnswer:
    language: str
    heading: str
    answer: str
    has_attachment: bool
    feedback: AnswerFeedback | None  # None while the mark is in review.
    comments: tuple[str, ...]
    scan: str | None = None

    @property
    def labels(self) -> dict[str, str]:
        return _LABELS[self.language]

    @property
    def text(self) -> str:
        said = [self.feedback.text, *self.comments[len(self.feedback.comments) :]] if self.feedback else []
        return "\n".join(
            [self.heading, f"> {self.answer or self.labels['blank']}", *(said or [self.labels["waiting"]])]
        )


@dataclass(frozen=True)
class Paper:
    """One student's work on one quiz."""

    title: str
    total: str
    answers: list[SheetAnswer] = field(default_factory=list)


@dataclass(frozen=True)
class StudentSheet:
    id: str
    name: str
    papers: list[Paper] = field(default_factory=list)

    @property
    def text(self) -> str:
        parts = [[paper.title, paper.total, *(one.text for one in paper.answers)] for paper in self.papers]
        return "\n\n".join(part for some in parts for part in some if part)


class Sheets:
    """`responses` are `grade`'s output, or any marked answers. What the teacher should know goes in its warnings."""

    def __init__(
        self,
        responses: Responses,
        *,
        attempt: str | None = None,
        withhold_scheme: bool = False,
        judge_feedback: bool = False,
        pictures: Callable[[str], bytes] = lambda scan: b"",
    ) -> None:
        """Without a rule for the `attempt` that counts, a sheet gives the total of each.

        `pictures` gives the handwriting for a cell of `scan`, which then stands in place of what was read from it.
        """
        self._responses, self._rule, self._pictures = responses, attempt, pictures
        self._withhold_scheme, self._judge_feedback = withhold_scheme, judge_feedback
        self.language = Counter(map(language_of, responses.questions)).most_common(1)[0][0]
        self.waiting = self._unexplained = 0
        self._totals = student_totals(responses, attempt or "best")
        with memoising():
            self.students = self._students()
        warnings = responses.table.warnings
        warnings.extend(self._totals.warnings)
        if self.waiting:
            template = "Still in review, and so shown with no mark and no total: {answers:,} of the answers."
            warnings.append(Notice("sheets_in_review", template, answers=self.waiting))
        if self._unexplained and not withhold_scheme:
            template = (
                "For {answers:,} of the answers, neither the mark nor the sheet says which criteria were met."
            )
            remedy = Remedy(
                "To tell them, fill in criteria_given. Where criteria_met is right, copy it there.",
                "To tell them, tick the criteria under Mark.",
            )
            warnings.append(Notice("criteria_unknown", template, remedy, answers=self._unexplained))
        if len(absent := self._totals.students.filter("is_absent")["student_id"]):
            warnings.append(
                Notice("no_sheet", "Absent, and so given no sheet: {students}.", students=listing(absent))
            )

    def as_file(self, name: str) -> bytes:
        """A zip of a file a student, or else one page for them all."""
        return (
            self._zipped()
            if name.lower().endswith(".zip")
            else self._html(self.students).encode(errors="replace")
        )

    def _html(self, sheets: list[StudentSheet]) -> str:
        labels = _LABELS[self.language]
        return render_page(
            "feedback.html", sheets=sheets, language=self.language, labels=labels, picture_of=self._picture_of
        )

    def _picture_of(self, answer: SheetAnswer) -> str:
        picture = self._pictures(answer.scan) if answer.scan else b""
        return f"data:{PICTURE_TYPE};base64,{base64.b64encode(picture).decode()}" if picture else ""

    def _zipped(self) -> bytes:
        packed, taken = io.BytesIO(), Counter[str]()
        with zipfile.ZipFile(packed, "w") as archive:
            for sheet in self.students:
                named = sheet.name if sheet.name == sheet.id else f"{sheet.name} {sheet.id}"
                name = re.sub(r"[^\w@.-]+|\.{2,}", " ", named)[:_LONGEST_NAME].strip(" .-") or "student"
                taken[name.casefold()] += 1
                again = f" ({taken[name.casefold()]})" if taken[name.casefold()] > 1 else ""
                entry = zipfile.ZipInfo(f"{name}{again} feedback.html")
                entry.external_attr = 0o600 << 16  # Private once it is unpacked, too.
                archive.writestr(entry, self._html([sheet]), zipfile.ZIP_DEFLATED)
        return packed.getvalue()

    def _students(self) -> list[StudentSheet]:
        responses, labels = self._responses, _LABELS[self.language]
        table, rows = responses.table, with_ticks(responses, settled_marks(responses))
        judged = {"judge_feedback", "opinion"} & set(table.frame.columns) if self._judge_feedback else set()
        rows = rows.with_columns(
            known_ticks(responses.questions, rows),
            *map(table.text, ("student_name", "comment", "scan")),
            attempt=attempt_rows(responses)["attempt"],
            assessment=table.text("assessment").fill_null(""),
            judge_feedback=table.text("judge_feedback" if judged else ""),
            opinion=table.numbers("opinion" if judged else ""),
        ).filter(pl.col("status").is_not_null())
        work = rows.partition_by("assessment", "student_id", as_dict=True)
        attempts = self._totals.attempts.partition_by("assessment", "student_id", as_dict=True)
        undecided = set() if self._rule else set(self._totals.undecided.rows())
        sheets: dict[object, StudentSheet] = {}
        for student in self._totals.students.iter_rows(named=True):
            if (own := work.get(key := (student["assessment"], student["student_id"]))) is None:
                continue
            has_attempts, total = own["question"].is_duplicated().any(), ""
            if key in undecided:
                total = labels["between"].join(
                    labels["attempt"].format(round(one["attempt"] or 1))
                    + (labels["waiting"] if one["waiting"] else self._out_of(one))
                    for one in attempts[key].iter_rows(named=True)
                )
            elif student["total"] is not None:
                total = labels[(has_attempts and self._rule) or "total"].format(self._out_of(student))
            paper = Paper(student["assessment"], total)
            for row in own.sort("attempt", "question", maintain_order=True).to_dicts():
                attempt = labels["attempt"].format(round(row["attempt"] or 1)) if has_attempts else ""
                paper.answers.append(self._answer(responses.questions[row["question"]], row, attempt))
            name = own["student_name"].drop_nulls().first()
            # Only an id shows that two quizzes were taken by one person.
            person = key if name == student["student_id"] else student["student_id"]
            sheet = sheets.setdefault(
                person, StudentSheet(student["student_id"], str(name or student["student_id"]))
            )
            sheet.papers.append(paper)
        return list(sheets.values())

    def _out_of(self, figures: dict[str, Any]) -> str:
        mark, maximum = (f"{round(figures[name], 2):g}" for name in ("total", "out_of"))
        return _LABELS[self.language]["mark"].format(mark=mark, maximum=maximum)

    def _answer(self, question: Question, row: dict[str, Any], attempt: str) -> SheetAnswer:
        feedback, comments = None, tuple[str, ...]()
        if row["mark"] is None:
            self.waiting += 1
        else:
            feedback = feedback_on(
                question, row["mark"], row["max_score"], row["criteria"], self._withhold_scheme
            )
            fits = fits_judge(row["mark"], row["max_score"], row["opinion"], row["criteria"])
            comments = (
                *feedback.comments,
                *filter(None, [row["comment"], row["judge_feedback"] if fits else None]),
            )
            self._unexplained += not feedback.is_explained
        text = as_shown(question.text)
        # A long question ends with what is asked.
        text = text if len(text) <= _LONGEST_QUESTION else f"…{text[-_LONGEST_QUESTION:]}"
        is_numbered = text and re.fullmatch(r"[^\W\d]{0,8} ?\d{1,3}\w?", question.id)
        heading = attempt + (f"{question.id}. {text}" if is_numbered else text or question.id)
        answer, has_file = as_shown(row["answer"]), row["attachment"] and not row["scan"]
        return SheetAnswer(language_of(question), heading, answer, has_file, feedback, comments, row["scan"])
