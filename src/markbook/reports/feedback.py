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

from markbook.notices import Notice, Phrase, Remedy
from markbook.paper.values import PICTURE_TYPE
from markbook.reports.page import render_page
from markbook.tables.feedback import (
    HEADINGS,
    AnswerFeedback,
    as_shown,
    feedback_on,
    fits_judge,
    in_language,
    known_ticks,
    language_of,
    listed,
    out_of,
    with_ticks,
)
from markbook.tables.questions import Question
from markbook.tables.responses import Responses
from markbook.tables.totals import attempt_rows, settled_marks, student_totals
from markbook.tables.wording import listing
from markbook.text.memos import memoising
from markbook.translation import speaking

_WAITING, _BLANK = Phrase("Not marked yet"), Phrase("No answer")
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

    def say(self, phrase: str) -> str:
        return in_language(self.language, phrase)

    @property
    def text(self) -> str:
        said = [self.feedback.text, *self.comments[len(self.feedback.comments) :]] if self.feedback else []
        return "\n".join(
            [self.heading, f"> {self.answer or self.say(_BLANK)}", *(said or [self.say(_WAITING)])]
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
        words = HEADINGS | {
            "waiting": _WAITING,
            "blank": _BLANK,
            "comment": Phrase("Comment"),
            "file": Phrase("Handed in as a file"),
        }
        with speaking(self.language):
            return render_page("feedback.html", sheets=sheets, words=words, picture_of=self._picture_of)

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
        responses = self._responses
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
                each = (
                    _in_attempt(one, _WAITING if one["waiting"] else out_of(one["total"], one["out_of"]))
                    for one in attempts[key].iter_rows(named=True)
                )
                total = listed((in_language(self.language, one) for one in each), self.language)
            elif student["total"] is not None:
                total = in_language(self.language, _total(student, self._rule if has_attempts else None))
            paper = Paper(student["assessment"], total)
            for row in own.sort("attempt", "question", maintain_order=True).to_dicts():
                paper.answers.append(self._answer(responses.questions[row["question"]], row, has_attempts))
            name = own["student_name"].drop_nulls().first()
            # Only an id shows that two quizzes were taken by one person.
            person = key if name == student["student_id"] else student["student_id"]
            sheet = sheets.setdefault(
                person, StudentSheet(student["student_id"], str(name or student["student_id"]))
            )
            sheet.papers.append(paper)
        return list(sheets.values())

    def _answer(self, question: Question, row: dict[str, Any], has_attempts: bool) -> SheetAnswer:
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
        heading = f"{question.id}. {text}" if is_numbered else text or question.id
        if has_attempts:
            heading = in_language(self.language, _in_attempt(row, heading))
        answer, has_file = as_shown(row["answer"]), row["attachment"] and not row["scan"]
        return SheetAnswer(language_of(question), heading, answer, has_file, feedback, comments, row["scan"])


def _in_attempt(row: dict[str, Any], words: str) -> str:
    return Phrase("Attempt {attempt}: {words}", attempt=round(row["attempt"] or 1), words=words)


def _total(student: dict[str, Any], rule: str | None) -> str:
    mark = out_of(student["total"], student["out_of"])
    return {
        None: Phrase("Total: {mark}", mark=mark),
        "best": Phrase("Total: {mark} (best attempt)", mark=mark),
        "first": Phrase("Total: {mark} (first attempt)", mark=mark),
        "last": Phrase("Total: {mark} (last attempt)", mark=mark),
        "average": Phrase("Total: {mark} (average of the attempts)", mark=mark),
    }[rule]
