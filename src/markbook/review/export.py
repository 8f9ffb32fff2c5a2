"""A mark that has left the book stays as it left, until the teacher accepts a change."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from markbook import formats
from markbook.book.schema import Answer, Conflict
from markbook.book.store import Book
from markbook.errors import InputError
from markbook.formats.exporting import export_table
from markbook.grading.marking import RESULT_TYPES
from markbook.grading.reasons import without_quotation
from markbook.result import Result
from markbook.review.learner import Learner
from markbook.review.session import ReviewSession
from markbook.tables.wording import count

_RESULTS = {name: kind for name, kind in RESULT_TYPES.items() if name != "sampled"}

Standing = dict[str, Any]


@dataclass(frozen=True)
class Change:
    answer: Answer
    old: Standing
    new: Standing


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
            "status": "teacher",
            "reason": "Your mark.",
        }
    elif suggestion:
        found = {name: getattr(suggestion, name) for name in _RESULTS}
        found["reason"] = without_quotation(found["reason"])
        if answer.apart:
            found |= {"status": "review", "reason": "You pulled this answer out of its group."}
    basis = {"score": answer.score, "max_score": written.maximum, "answer": written.text}
    return found | basis | {"model": session.suggestions.model}


def later_changes(session: ReviewSession) -> list[Change]:
    """Settled marks that differ from the exported ones. One that is in review has to be marked first."""
    changes = []
    for answer in session.book.answers.values():
        if (old := answer.exported) and (new := standing(session, answer)) and new["status"] != "review":
            is_declined = new["status"] == "auto" and new["mark"] == answer.declined
            if (new["mark"] != old["mark"] and not is_declined) or new["max_score"] != old["max_score"]:
                changes.append(Change(answer, old, new))
    return changes


def decide(session: ReviewSession, seen: Mapping[int, float], *, accept: bool) -> None:
    """Accept the new marks that the teacher saw, or keep the exported ones."""
    with session.book.changing("accept" if accept else "keep", session.suggestions.model) as action:
        changes = {change.answer.id: change for change in later_changes(session)}
        if any(number not in changes or changes[number].new["mark"] != mark for number, mark in seen.items()):
            raise Conflict("These changes are no longer the same. Here they are as they stand.")
        for change in map(changes.__getitem__, seen):
            if accept:
                action.set(change.answer, exported=change.new, declined=None)
            elif change.new["max_score"] != change.old["max_score"]:
                raise Conflict("The maximum has changed. Accept the change, or edit the maximum back.")
            elif change.new["status"] == "teacher":
                action.set(change.answer, score=change.old["score"])
            else:
                action.set(change.answer, declined=change.new["mark"])


def marks_table(session: ReviewSession) -> pl.DataFrame:
    """The book in the shape of `grade`'s output, with frozen marks in place of later ones."""
    book = session.book
    responses = book.layout.responses(book.answers)
    rows = [_outgoing(session, book.answers[number]) or {} for number in book.layout.ids]
    results = pl.DataFrame(
        [pl.Series(name, [row.get(name) for row in rows], kind) for name, kind in _RESULTS.items()]
    )
    flags = [answer.sampled if answer.score is not None else False for answer in book.answers.values()]
    table = responses.table.with_results(results.with_columns(sampled=pl.Series(flags, dtype=pl.Boolean)))
    return table.with_columns(
        pl.Series(
            name, [row.get(name, cell) for row, cell in zip(rows, table[name], strict=True)], pl.Float64
        )
        for name in ("score", "max_score")
    )


@contextmanager
def exporting(session: ReviewSession, **options: Any) -> Iterator[Result]:
    """`markbook.export` of the book. The marks in it are frozen if the block, which delivers it, succeeds."""
    book = session.book
    with book.changing("export", session.suggestions.model) as action:
        if not book.answers:
            raise Conflict("There are no answers in this mark book yet.", file=book.path)
        result = export_table(formats.load(marks_table(session), kind="responses"), **options)
        if waiting := len(later_changes(session)):
            result.summary["warnings"].append(
                f"Changed since the last export, but exported as before: {count(waiting, 'mark')}. Accept the"
                " changes under Finish in `markbook review`."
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
                if outgoing and outgoing["status"] not in ("review", (answer.exported or {}).get("status")):
                    action.set(answer, exported=outgoing | {"priority": None})
        result.summary["changes_waiting"] = waiting
        yield result


def _outgoing(session: ReviewSession, answer: Answer) -> Standing | None:
    now, frozen = standing(session, answer), answer.exported
    if not frozen or not now:
        return now
    is_confirmed = now["status"] == "teacher" and all(
        now[name] == frozen[name] for name in ("mark", "max_score")
    )
    return now if is_confirmed else frozen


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
