"""A mark that has left the book stays as it left, until the teacher accepts a change."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zlib import crc32

import polars as pl

from markbook import formats
from markbook.book.arrivals import plain_text
from markbook.book.markers import conflicts
from markbook.book.schema import Answer, Conflict
from markbook.book.store import Book
from markbook.errors import InputError
from markbook.formats.exporting import export_table
from markbook.grading.marking import RESULT_TYPES
from markbook.grading.reasons import without_quotation
from markbook.result import Result
from markbook.review.learner import Learner
from markbook.review.session import ReviewSession
from markbook.review.suggestions import Suggestion
from markbook.tables.responses import prepare_responses
from markbook.tables.totals import student_totals
from markbook.tables.wording import count

_RESULTS = {name: kind for name, kind in RESULT_TYPES.items() if name != "sampled"}
_CRITERIA = ("criteria_given", "criteria_met")

Standing = dict[str, Any]


@dataclass(frozen=True)
class Change:
    answer: Answer
    old: Standing
    new: Standing


def whose_mark(source: str | None, marker: str | None) -> str:
    if source == "file":
        return f"Mark from {marker or 'a file'}"
    return "The platform's mark" if source == "platform" else "Your mark"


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
            "reason": f"{whose_mark(answer.source, answer.marker)}.",
        }
    elif suggestion:
        found = {name: getattr(suggestion, name) for name in (*_RESULTS, "criteria_met")}
        found["reason"] = without_quotation(found["reason"])
        if answer.apart:
            found |= {"status": "review", "reason": "You pulled this answer out of its group."}
    if answer.score is None and answer.other_marks:
        found |= {"status": "review", "reason": "Markers differ on this answer."}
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
    return changes


def _is_one_text(old: Standing, new: Standing) -> bool:
    return plain_text(old["answer"]) == plain_text(new["answer"])


def _is_confirmed(old: Standing, new: Standing) -> bool:
    """The teacher has given the mark that was exported, so there is nothing to accept."""
    return new["status"] == "teacher" and all(old[name] == new[name] for name in ("mark", "max_score"))


def decide(session: ReviewSession, seen: Mapping[int, float], *, accept: bool) -> None:
    """Accept the new marks that the teacher saw, or keep the exported ones. No mark in the book changes."""
    with session.book.changing("accept" if accept else "keep", session.suggestions.model) as action:
        listed = later_changes(session) + later_changes(session, declined=True)
        changes = {change.answer.id: change for change in listed}
        if any(number not in changes or changes[number].new["mark"] != mark for number, mark in seen.items()):
            raise Conflict("These changes are no longer the same. Here they are as they stand.")
        for change in map(changes.__getitem__, seen):
            if accept:
                action.set(change.answer, exported=change.new, declined=None)
            elif change.new["max_score"] != change.old["max_score"]:
                raise Conflict("The maximum has changed. Accept the change, or edit the maximum back.")
            elif not _is_one_text(change.old, change.new):
                raise Conflict("The exported mark was for another text. Accept the change, or give a mark.")
            else:
                action.set(change.answer, declined=change.new["mark"])


def marks_table(session: ReviewSession, *, frozen: bool = True) -> pl.DataFrame:
    """The book in the shape of `grade`'s output, with frozen marks in place of later ones unless asked not to."""
    book = session.book
    responses = book.layout.responses(book.answers)
    rows = [
        (_outgoing if frozen else standing)(session, book.answers[number]) or {} for number in book.layout.ids
    ]
    results = pl.DataFrame(
        [pl.Series(name, [row.get(name) for row in rows], kind) for name, kind in _RESULTS.items()]
    )
    flags = [answer.sampled if answer.score is not None else False for answer in book.answers.values()]
    suggestions = [session.suggestions.answers.get(number) for number in book.layout.ids]
    results = results.with_columns(sampled=pl.Series(flags, dtype=pl.Boolean))
    given, met = (pl.Series(name, [row.get(name) for row in rows], pl.String) for name in _CRITERIA)
    if any(question.scheme for question in responses.questions) or met.count():
        results = results.with_columns(met.replace("0", None))
    unwritten = pl.lit(None, pl.String)  # An export writes it, with or without the scheme's wording.
    groups = pl.Series([one and one.answer_group for one in suggestions], dtype=pl.Int64)
    comments = pl.Series(
        "comment",
        [_comment(book, *pair) for pair in zip(book.answers.values(), suggestions, strict=True)],
        pl.String,
    )
    for column in (given, comments):
        if column.count() or column.name in responses.table.frame.columns:
            responses.table.frame = responses.table.frame.with_columns(column)
    table = responses.table.with_results(
        results.with_columns(student_feedback=unwritten, answer_group=groups)
    )
    return table.with_columns(
        pl.Series(
            name, [row.get(name, cell) for row, cell in zip(rows, table[name], strict=True)], pl.Float64
        )
        for name in ("score", "max_score")
    )


def _comment(book: Book, answer: Answer, suggestion: Suggestion | None) -> str | None:
    """The teacher's own or, if the teacher allows them all, a judge's sentence."""
    allowed = suggestion.judge_feedback if suggestion and book.settings["judge_feedback"] else None
    return answer.comment or allowed or None


def totals(session: ReviewSession, attempt: str = "best", *, frozen: bool = True) -> pl.DataFrame | None:
    """Each student's total for each quiz, worked out as an export would. None if the rows allow none."""
    table = marks_table(session, frozen=frozen)
    table = table.filter(pl.Series([bool(answer.student) for answer in session.book.answers.values()]))
    try:
        return student_totals(prepare_responses(formats.load(table, kind="responses")), attempt).students
    except InputError:
        return None


@contextmanager
def exporting(session: ReviewSession, **options: Any) -> Iterator[Result]:
    """`markbook.export` of the book. The marks in it are frozen if the block, which delivers it, succeeds."""
    book = session.book
    with book.changing("export", session.suggestions.model) as action:
        if not book.answers:
            raise Conflict("There are no answers in this mark book yet.", file=book.path)
        result = export_table(formats.load(marks_table(session), kind="responses"), **options)
        if "answer_group" in result.table.columns:
            result = Result(result.table.cast({"answer_group": pl.Int64}), result.summary)
        if waiting := len(later_changes(session)):
            result.summary["warnings"].append(
                f"Changed since the last export, but exported as before: {count(waiting, 'mark')}. Accept the"
                " changes under Finish in `markbook review`."
            )
        if differing := len(conflicts(book)):
            result.summary["warnings"].append(
                f"Markers differ on {count(differing, 'answer')}. Choose between their marks under Finish in"
                " `markbook review`."
            )
        if reopened := sum(
            bool(group.first.exported) * len(group.answers)
            for grouped in session.all_groups()
            for group in grouped.having("review")
        ):
            result.summary["warnings"].append(
                f"Back in review since the last export, and exported as before: {count(reopened, 'answer')}."
            )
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
        yield result


def _outgoing(session: ReviewSession, answer: Answer) -> Standing | None:
    now, frozen = standing(session, answer), answer.exported
    if not frozen or not now:
        return now
    if _is_confirmed(frozen, now):
        return now
    if _is_one_text(frozen, now):
        # Criteria go by number, and so hold only under the scheme that they were given by.
        return frozen if frozen.get("scheme") == now["scheme"] else frozen | dict.fromkeys(_CRITERIA)
    # The old mark never stands beside a new text, and the new mark waits to be accepted.
    held = {"status": "review", "reason": "The text has changed since the last export."}
    return now | dict.fromkeys(("score", *_CRITERIA)) | held


@contextmanager
def exporting_book(path: Path, **options: Any) -> Iterator[Result]:
    with closing(Book(path)) as book:
        session, warnings = ReviewSession(book), []
        try:
            session.suggestions = Learner(book).suggest()
        except InputError as error:  # The teacher's marks must be able to leave without the model.
            warnings.append(f"Only your own marks and those exported before are in this. {error}")
        with exporting(session, **options) as result:
            result.summary["warnings"] += warnings
            yield result
