"""A mark that has left the book stays as it left, until she accepts a change."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import polars as pl

from markbook.book.desk import Desk
from markbook.book.file import Conflict
from markbook.book.records import Answer
from markbook.grading.columns import RESULT_TYPES
from markbook.grading.reasons import without_quotation
from markbook.result import Result
from markbook.tables.wording import count
from markbook.verbs.export import export

_RESULTS = {name: kind for name, kind in RESULT_TYPES.items() if name != "sampled"}

Standing = dict[str, Any]


@dataclass(frozen=True)
class Change:
    answer: Answer
    old: Standing
    new: Standing


def standing(desk: Desk, answer: Answer) -> Standing | None:
    """An answer's mark today, whatever was exported, and what it rests on. None if it was never sat."""
    written, suggestion = desk.book.layout.written.get(answer.id), desk.suggestions.of(desk.book, answer)
    if written is None:
        return None
    found: Standing = dict.fromkeys(_RESULTS) | {"status": "review"}
    if answer.score is not None:
        own = desk.suggestions.answers.get(answer.id) if desk.is_up_to_date else None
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
    return found | basis | {"model": desk.suggestions.model}


def later_changes(desk: Desk) -> list[Change]:
    """Settled marks that differ from the exported ones. One that is in review is hers to mark first."""
    changes = []
    for answer in desk.book.answers.values():
        if (old := answer.exported) and (new := standing(desk, answer)) and new["status"] != "review":
            is_declined = new["status"] == "auto" and new["mark"] == answer.declined
            if (new["mark"] != old["mark"] and not is_declined) or new["max_score"] != old["max_score"]:
                changes.append(Change(answer, old, new))
    return changes


def decide(desk: Desk, seen: Mapping[int, float], *, accept: bool) -> None:
    """Accept the new marks that she saw, or keep the exported ones."""
    with desk.book.changing("accept" if accept else "keep", desk.suggestions.model) as action:
        changes = {change.answer.id: change for change in later_changes(desk)}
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


def marks_table(desk: Desk) -> pl.DataFrame:
    """The book in the shape of `grade`'s output, with frozen marks in place of later ones."""
    book = desk.book
    responses = book.layout.responses(book.answers)
    rows = [_outgoing(desk, book.answers[number]) or {} for number in book.layout.ids]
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
def exporting(desk: Desk, **options: Any) -> Iterator[Result]:
    """`markbook.export` of the book. The marks in it are frozen if the block, which delivers it, succeeds."""
    book = desk.book
    with book.changing("export", desk.suggestions.model) as action:
        if not book.answers:
            raise Conflict("There are no answers in this mark book yet.", file=book.path)
        result = export(marks_table(desk), **options)
        if waiting := len(later_changes(desk)):
            result.summary["warnings"].append(
                f"Changed since the last export, but exported as before: {count(waiting, 'mark')}. Accept the"
                " changes under Finish in `markbook review`."
            )
        if reopened := sum(
            bool(group.first.exported) * len(group.answers)
            for stack in desk.stacks()
            for group in stack.having("review")
        ):
            result.summary["warnings"].append(
                f"Back in review since the last export, and exported as before: {count(reopened, 'answer')}."
            )
        left_out = {student["student_id"] for student in result.summary.get("left_out", ())}
        for answer in book.answers.values():
            quiz = book.layout.questions[answer.question].assessment
            if answer.student not in left_out and options.get("assessment") in (None, quiz):
                outgoing = _outgoing(desk, answer)
                if outgoing and outgoing["status"] not in ("review", (answer.exported or {}).get("status")):
                    action.set(answer, exported=outgoing | {"priority": None})
        result.summary["changes_waiting"] = waiting
        yield result


def _outgoing(desk: Desk, answer: Answer) -> Standing | None:
    now, frozen = standing(desk, answer), answer.exported
    if not frozen or not now:
        return now
    is_confirmed = now["status"] == "teacher" and all(
        now[name] == frozen[name] for name in ("mark", "max_score")
    )
    return now if is_confirmed else frozen
