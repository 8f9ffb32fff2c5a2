"""A mark that has left the book stays as it left, until the teacher accepts a change."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zlib import crc32

import polars as pl

from markbook import formats
from markbook.book import scans
from markbook.book.arrivals import plain_text
from markbook.book.layout import Layout
from markbook.book.markers import conflicts
from markbook.book.questions import removed_questions
from markbook.book.schema import Answer, Conflict, read_answers
from markbook.book.store import Book
from markbook.errors import InputError
from markbook.formats.exporting import export_table
from markbook.grading.marking import RESULT_TYPES
from markbook.grading.reasons import reason_of
from markbook.notices import Notice, Phrase, Remedy, on_command
from markbook.result import Result
from markbook.review.learner import Learner
from markbook.review.recorded import record
from markbook.review.session import ReviewSession
from markbook.schemes.parser import rubric_of
from markbook.tables.feedback import fits_judge
from markbook.tables.responses import prepare_responses
from markbook.tables.schemes import UNKNOWN_CRITERIA
from markbook.tables.totals import StudentTotals, student_totals

_RESULTS = {name: kind for name, kind in RESULT_TYPES.items() if name != "sampled"}
_CRITERIA = ("criteria_given", "criteria_met")
NO_ANSWERS = Notice("no_answers", "There are no answers in this mark book yet.")
_APART = Notice("apart", "You pulled this answer out of its group.")
_DISPUTED = Notice("disputed", "Markers differ on this answer.")
_NEW_TEXT = Notice("new_text", "The text has changed since the last export.")
_ACCEPT = Remedy("Accept the changes under Finish in `markbook review`.", "Accept the changes under Finish.")
_CHOOSE = Remedy(
    "Choose between their marks under Finish in `markbook review`.",
    "Choose between their marks under Finish.",
)

Standing = dict[str, Any]


@dataclass(frozen=True)
class Change:
    answer: Answer
    old: Standing
    new: Standing  # Its `mark` is None if the question has been removed.


def whose_mark(source: str | None, marker: str | None) -> str:
    if source in ("file", "marker"):
        return Phrase("Mark from {marker}", marker=marker) if marker else Phrase("Mark from a file")
    return Phrase("The platform's mark") if source == "platform" else Phrase("Your mark")


def _given_by(answer: Answer) -> Notice:
    if answer.source in ("file", "marker"):
        if answer.marker:
            return Notice("markers_mark", "Mark from {marker}.", marker=answer.marker)
        return Notice("files_mark", "Mark from a file.")
    if answer.source == "platform":
        return Notice("platforms_mark", "The platform's mark.")
    return Notice("teacher", "Your mark.")


def standing(session: ReviewSession, answer: Answer) -> Standing | None:
    """An answer's mark today, whatever was exported, and what it rests on. None if it was never sat."""
    written, suggestion = (
        session.book.layout.written.get(answer.id),
        session.suggestions.of(session.book, answer),
    )
    if written is None:
        return None
    found: Standing = dict.fromkeys(_RESULTS) | {"status": "review"}
    if answer.score is not None:
        own = session.suggestions.answers.get(answer.id) if session.is_up_to_date else None
        found |= {
            "mark": answer.score,
            "estimate": own and own.estimate,
            "confidence": 1.0,
            "criteria_given": answer.criteria,
            "criteria_met": answer.criteria
            or (own.criteria_met if own and own.mark == answer.score else None),
            "status": "teacher",
            "reason": _given_by(answer),
        }
    elif suggestion:
        found = {name: getattr(suggestion, name) for name in (*_RESULTS, "criteria_met")}
        # `grade`'s own words cite rows of another table.
        if notices := suggestion.notices:
            found |= {"reason": reason_of(notices), "notices": notices}
        if answer.apart:
            found |= {"status": "review", "reason": _APART}
    if answer.is_disputed:
        found |= {"status": "review", "reason": _DISPUTED}
    basis = {"score": answer.score, "max_score": written.maximum, "answer": written.text}
    basis["scheme"] = crc32(session.book.layout.questions[answer.question].scheme.encode(errors="replace"))
    return found | basis | {"model": session.suggestions.model}


def later_changes(session: ReviewSession, *, declined: bool = False) -> list[Change]:
    """Settled marks that differ from the exported ones. One that is in review has to be marked first.

    With `declined`, the teacher's marks that were kept back in favour of the exported ones.
    """
    changes = []
    for answer in session.book.answers.values():
        if (old := answer.exported) and (new := standing(session, answer)) and new["status"] != "review":
            is_other = new["max_score"] != old["max_score"] or not _is_one_text(old, new)
            is_declined = new["mark"] == answer.declined and not is_other
            is_listed = is_declined and new["status"] == "teacher" if declined else not is_declined
            if is_listed and (is_other or new["mark"] != old["mark"]) and not _is_confirmed(old, new):
                changes.append(Change(answer, old, new))
    for answer in () if declined else _removed_since_export(session.book).values():
        changes.append(Change(answer, old := answer.exported or {}, old | {"mark": None}))
    return changes


def _removed_since_export(book: Book) -> dict[int, Answer]:
    """The answers to removed questions whose frozen marks still count."""
    with book.lock:
        removed = {question.id for question in removed_questions(book)}
        answers = read_answers(book.database, removed=True).values() if removed else ()
    return {one.id: one for one in answers if one.exported and one.question in removed and not one.removed}


def layout_as_exported(book: Book) -> tuple[Layout, Mapping[int, Answer]]:
    """The book's layout and answers, with any question whose removal has not been accepted."""
    if not (removed := _removed_since_export(book)):
        return book.layout, book.answers
    questions = {one.id: one for one in removed_questions(book)} | book.questions
    answers = dict(sorted((book.answers | removed).items()))
    return Layout(questions, answers, book.settings["columns"]), answers


def _is_one_text(old: Standing, new: Standing) -> bool:
    return plain_text(old["answer"]) == plain_text(new["answer"])


def _is_confirmed(old: Standing, new: Standing) -> bool:
    """The teacher has given the mark that was exported, so there is nothing to accept."""
    return new["status"] == "teacher" and all(old[name] == new[name] for name in ("mark", "max_score"))


def decide(session: ReviewSession, seen: Mapping[int, float | None], *, accept: bool) -> None:
    """Accept the new marks that the teacher saw, or keep the exported ones. No mark in the book changes.

    A removal is decided for the whole question, which keeping puts back.
    """
    book, kind = session.book, "accept" if accept else "keep"
    with book.changing(kind, session.suggestions.model, reshapes=None in seen.values()) as action:
        listed = later_changes(session) + later_changes(session, declined=True)
        changes = {change.answer.id: change for change in listed}
        if any(number not in changes or changes[number].new["mark"] != mark for number, mark in seen.items()):
            template = "These changes are no longer the same. Here they are as they stand."
            raise Conflict(Notice("changes_changed", template))
        removed = {changes[number].answer.question for number, mark in seen.items() if mark is None}
        if accept:
            for change in (change for change in listed if change.answer.question in removed):
                action.set(change.answer, exported=None, declined=None)
        else:
            for question in (one for one in removed_questions(book) if one.id in removed):
                action.set_question(question, removed=False)
        for change in (changes[number] for number, mark in seen.items() if mark is not None):
            if accept:
                action.set(change.answer, exported=change.new, declined=None)
            elif change.new["max_score"] != change.old["max_score"]:
                template = "The maximum has changed. Accept the change, or edit the maximum back."
                raise Conflict(Notice("maximum_changed", template))
            elif not _is_one_text(change.old, change.new):
                template = "The exported mark was for another text. Accept the change, or give a mark."
                raise Conflict(Notice("text_changed", template))
            else:
                action.set(change.answer, declined=change.new["mark"])


def marks_table(session: ReviewSession, *, frozen: bool = True) -> pl.DataFrame:
    """The book in the shape of `grade`'s output, with frozen marks in place of later ones unless asked not to."""
    return marks_and_answers(session, frozen)[0]


def marks_and_answers(session: ReviewSession, frozen: bool) -> tuple[pl.DataFrame, list[Answer]]:
    """`marks_table`, and the answer in each of its rows."""
    book = session.book
    layout, by_id = layout_as_exported(book) if frozen else (book.layout, book.answers)
    responses, answers = layout.responses(by_id), [by_id[number] for number in layout.ids]
    rows = [
        ((_outgoing if frozen else standing)(session, one) if one.id in book.answers else one.exported) or {}
        for one in answers
    ]
    suggestions = [session.suggestions.answers.get(number) for number in layout.ids]
    results = pl.DataFrame(
        [pl.Series(name, [row.get(name) for row in rows], kind) for name, kind in _RESULTS.items()]
    )
    results = results.with_columns(
        reason=pl.Series([on_command(row.get("reason")) for row in rows], dtype=pl.String),
        sampled=pl.Series([one.score is not None and one.sampled for one in answers], dtype=pl.Boolean),
    )
    given, met = (pl.Series(name, [row.get(name) for row in rows], pl.String) for name in _CRITERIA)
    # A mark from before an edit says nothing of a criterion that she had not seen.
    is_outdated = [
        one.id in book.answers and book.is_outdated(one) and bool(rubric_of(layout.questions[one.question]))
        for one in answers
    ]
    given = given.set(pl.Series(is_outdated, dtype=pl.Boolean), UNKNOWN_CRITERIA)
    if any(question.scheme for question in responses.questions) or met.count():
        results = results.with_columns(met.replace("0", None))
    results = results.with_columns(
        student_feedback=pl.lit(
            None, pl.String
        ),  # An export writes it, with or without the scheme's wording.
        answer_group=pl.Series([one and one.answer_group for one in suggestions], dtype=pl.Int64),
    )
    comments = [one.comment or None for one in answers]
    if book.settings["judge_feedback"]:  # The teacher allows a judge's sentence wherever there is no comment.
        for at, (row, one) in enumerate(zip(rows, suggestions, strict=True)):
            if one and fits_judge(
                row.get("mark"), row.get("max_score"), one.opinion, row.get("criteria_given")
            ):
                comments[at] = comments[at] or one.judge_feedback or None
    for column in (given, pl.Series("comment", comments, pl.String)):
        if column.count() or column.name in responses.table.frame.columns:
            responses.table.frame = responses.table.frame.with_columns(column)
    table = responses.table.with_results(results)
    table = table.with_columns(
        pl.Series(
            name, [row.get(name, cell) for row, cell in zip(rows, table[name], strict=True)], pl.Float64
        )
        for name in ("score", "max_score")
    )
    return table, answers


def totals(session: ReviewSession, attempt: str = "best", *, frozen: bool = True) -> pl.DataFrame | None:
    """Each student's total for each quiz, worked out as an export would. None if the rows allow none."""
    found = totals_by(session, attempt, frozen=frozen)
    return found.students if found else None


def totals_by(session: ReviewSession, attempt: str, *, frozen: bool = True) -> StudentTotals | None:
    table, answers = marks_and_answers(session, frozen)
    table = table.filter(pl.Series([bool(answer.student) for answer in answers], dtype=pl.Boolean))
    try:
        return student_totals(prepare_responses(formats.load(table, kind="responses")), attempt)
    except InputError:
        return None


@contextmanager
def exporting(session: ReviewSession, **options: Any) -> Iterator[Result]:
    """`markbook.export` of the book. The marks in it are frozen if the block, which delivers it, succeeds."""
    book = session.book
    with book.changing("export", session.suggestions.model) as action:
        if not book.answers:
            raise Conflict(NO_ANSWERS, file=book.path)
        result = export_table(formats.load(marks_table(session), kind="responses"), **options)
        if "answer_group" in result.table.columns:
            result = Result(result.table.cast({"answer_group": pl.Int64}), result.summary)
        waiting = len(later_changes(session))
        result.summary["warnings"] += unsettled(session, waiting)
        left_out = {student["student_id"] for student in result.summary.get("left_out", ())}
        for answer in book.answers.values():
            quiz = book.layout.questions[answer.question].assessment
            if answer.student not in left_out and options.get("assessment") in (None, quiz):
                outgoing = _outgoing(session, answer)
                frozen = answer.exported
                is_new = outgoing and not (
                    frozen and outgoing["status"] == frozen["status"] and _is_one_text(frozen, outgoing)
                )
                if outgoing and is_new and outgoing["status"] != "review":
                    action.set(answer, exported=outgoing | {"priority": None})
        result.summary["changes_waiting"] = waiting
        record(session)
        yield result


def unsettled(session: ReviewSession, changed: int) -> list[Notice]:
    """What the teacher has still to decide, and an export therefore holds as it was."""
    book = session.book
    groups = (group for grouped in session.all_groups() for group in grouped.having("review"))
    reopened = sum(len(group.answers) for group in groups if group.first.exported)
    outdated = sum(map(book.is_outdated, book.answers.values()))
    found = [
        Notice(
            "changes_waiting",
            "Marks changed since the last export, but exported as before: {marks:,}.",
            _ACCEPT,
            marks=changed,
        ),
        Notice(
            "markers_differ",
            "Answers on which markers differ: {marks:,}.",
            _CHOOSE,
            marks=len(conflicts(book)),
        ),
        Notice(
            "back_in_review",
            "Answers back in review since the last export, and exported as before: {marks:,}.",
            marks=reopened,
        ),
        Notice(
            "marks_outdated",
            "Marks given before their question was edited, and not looked at since: {marks:,}.",
            marks=outdated,
        ),
    ]
    return [notice for notice in found if notice.parameters["marks"]] + scans.unfinished(book)


def _outgoing(session: ReviewSession, answer: Answer) -> Standing | None:
    now, frozen = standing(session, answer), answer.exported
    if not frozen or not now:
        return now
    # Criteria go by number, and so hold only under the scheme that they were given by.
    frozen = frozen if frozen.get("scheme") == now["scheme"] else frozen | dict.fromkeys(_CRITERIA)
    if _is_confirmed(frozen, now):
        return now | {"criteria_met": now["criteria_met"] or frozen.get("criteria_met")}
    if _is_one_text(frozen, now):
        return frozen
    # The old mark never stands beside a new text, and the new mark waits to be accepted.
    held = {"status": "review", "reason": _NEW_TEXT}
    return now | dict.fromkeys(("score", *_CRITERIA)) | held


@contextmanager
def ready_to_export(path: Path) -> Iterator[tuple[ReviewSession, list[Notice]]]:
    """The book with its suggestions, or else a warning: the teacher's marks must be able to leave without them."""
    with closing(Book(path)) as book:
        session, warnings = ReviewSession(book), []
        try:
            session.suggestions = Learner(book).suggest()
        except InputError as error:
            template = "Only your own marks and those exported before are in this. {why}"
            warnings.append(Notice("no_grader", template, why=error.message))
        yield session, warnings
