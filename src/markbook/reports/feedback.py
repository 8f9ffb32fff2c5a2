"""Feedback sheets: a page for each student, made from that student's rows alone."""

import io
import re
import zipfile
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from markbook import formats
from markbook.reports.page import render_page
from markbook.schemes.feedback import (
    WORDING,
    AnswerFeedback,
    as_shown,
    criteria_of,
    feedback_on,
    language_of,
)
from markbook.schemes.parser import rubric_of
from markbook.tables.questions import Question
from markbook.tables.responses import Responses, prepare_responses
from markbook.tables.totals import settled_marks, student_totals
from markbook.tables.wording import count
from markbook.text.memos import memoising

_LABELS = {
    "en": WORDING["en"]
    | {
        "title": "Feedback",
        "total": "Total: {}",
        "best": " (best attempt)",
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
        "best": "（最好的一次）",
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

    def __init__(self, responses: Responses, withhold_scheme: bool = False) -> None:
        self._responses, self._withhold_scheme = responses, withhold_scheme
        self.language = Counter(map(language_of, responses.questions)).most_common(1)[0][0]
        self.waiting = self._unexplained = 0
        with memoising():
            self.students = self._students()
        warnings = responses.table.warnings
        if self.waiting:
            warnings.append(
                f"Still in review, and so shown with no mark and no total: {count(self.waiting, 'answer')}."
            )
        if self._unexplained:
            warnings.append(
                f"No criteria are shown for {count(self._unexplained, 'answer')} whose total does not say which"
                " were met. Fill in criteria_given, or grade the file again to have them worked out."
            )

    def html(self, students: list[StudentSheet] | None = None) -> str:
        sheets = self.students if students is None else students
        return render_page(
            "feedback.html", sheets=sheets, language=self.language, labels=_LABELS[self.language]
        )

    def zipped(self) -> bytes:
        packed, taken = io.BytesIO(), Counter[str]()
        with zipfile.ZipFile(packed, "w") as archive:
            for sheet in self.students:
                named = sheet.name if sheet.name == sheet.id else f"{sheet.name} {sheet.id}"
                name = re.sub(r"[^\w@.-]+|\.{2,}", " ", named)[:_LONGEST_NAME].strip(" .-") or "student"
                taken[name.casefold()] += 1
                again = f" ({taken[name.casefold()]})" if taken[name.casefold()] > 1 else ""
                entry = zipfile.ZipInfo(f"{name}{again} feedback.html")
                archive.writestr(entry, self.html([sheet]), zipfile.ZIP_DEFLATED)
        return packed.getvalue()

    def _students(self) -> list[StudentSheet]:
        responses, labels = self._responses, _LABELS[self.language]
        table, results, totals = responses.table, settled_marks(responses), student_totals(responses, "best")
        table.warnings.extend(totals.warnings)
        rows = responses.rows.with_columns(
            *results,
            criteria_of(responses, results),
            *map(table.text, ("student_name", "comment", "attempt")),
            assessment=table.text("assessment").fill_null(""),
        ).filter(pl.col("status").is_not_null())
        work = rows.partition_by("assessment", "student_id", as_dict=True)
        sheets: dict[str, StudentSheet] = {}
        for student in totals.students.iter_rows(named=True):
            if (own := work.get((student["assessment"], student["student_id"]))) is None:
                continue
            has_attempts = own["question"].is_duplicated().any()
            total = ""
            if student["total"] is not None:
                figures = {
                    "mark": f"{round(student['total'], 2):g}",
                    "maximum": f"{round(student['out_of'], 2):g}",
                }
                total = (
                    labels["total"].format(labels["mark"].format(**figures)) + labels["best"] * has_attempts
                )
            paper = Paper(student["assessment"], total)
            for row in own.sort(
                pl.col("attempt").cast(float, strict=False), "question", maintain_order=True
            ).to_dicts():
                attempt = labels["attempt"].format(row["attempt"]) if has_attempts and row["attempt"] else ""
                paper.answers.append(self._answer(responses.questions[row["question"]], row, attempt))
            name = own["student_name"].drop_nulls().first() or student["student_id"]
            sheet = sheets.setdefault(student["student_id"], StudentSheet(student["student_id"], str(name)))
            sheet.papers.append(paper)
        return list(sheets.values())

    def _answer(self, question: Question, row: dict[str, Any], attempt: str) -> SheetAnswer:
        feedback, comments = None, tuple[str, ...]()
        if row["mark"] is None:
            self.waiting += 1
        else:
            feedback = feedback_on(
                question, row["mark"], row["max_score"], row["criteria"], self._withhold_scheme
            )
            comments = (*feedback.comments, *filter(None, [row["comment"]]))
            self._unexplained += bool(
                rubric_of(question) and not feedback.points and not self._withhold_scheme
            )
        text = as_shown(question.text)
        # A long question ends with what is asked.
        text = text if len(text) <= _LONGEST_QUESTION else f"…{text[-_LONGEST_QUESTION:]}"
        is_numbered = text and re.fullmatch(r"[^\W\d]{0,8} ?\d{1,3}\w?", question.id)
        heading = attempt + (f"{question.id}. {text}" if is_numbered else text or question.id)
        return SheetAnswer(
            language_of(question), heading, as_shown(row["answer"]), row["attachment"], feedback, comments
        )


def sheets_html(table: pl.DataFrame, withhold_scheme: bool = False) -> str:
    return Sheets(prepare_responses(formats.load(table, kind="responses")), withhold_scheme).html()


def sheets_zip(table: pl.DataFrame, withhold_scheme: bool = False) -> bytes:
    return Sheets(prepare_responses(formats.load(table, kind="responses")), withhold_scheme).zipped()
