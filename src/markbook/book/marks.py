"""The teacher's changes: comments, pulling an answer out, undoing, and edits to a question."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from markbook.book.schema import Answer, Conflict, StoredQuestion
from markbook.book.standing import Mark, carried
from markbook.book.store import Action, Book
from markbook.errors import InputError
from markbook.notices import Notice
from markbook.schemes.parser import rubric_of
from markbook.schemes.rubric import Rubric, read_numbers, write_numbers
from markbook.tables.questions import Question

LONGEST_COMMENT = 5000  # characters

_HIGHEST_MAXIMUM = 1_000_000

_UNDOABLE = ("mark", "confirm", "spot check", "comment", "pull out", "edit", "keep marks", "moderation")
_STANDING = """
SELECT id, kind, tab, marker FROM actions
WHERE NOT undone AND kind NOT IN ('undo', 'export', 'settings', 'details', 'draw', 'scans')
ORDER BY id DESC LIMIT 500
"""
_CHANGES = "SELECT answer, question, field, old FROM changes WHERE action = ? ORDER BY rowid DESC"
_LAST_SCORE = (
    "SELECT new FROM changes WHERE answer = ? AND field = 'score' AND new != 'null' ORDER BY rowid DESC"
)
_OVERWRITTEN = """
SELECT 1 FROM changes AS own JOIN changes AS later ON later.answer = own.answer AND later.action > own.action
JOIN actions ON later.action = id
WHERE own.action = ? AND NOT undone AND kind NOT IN ('undo', 'export', 'draw') LIMIT 1
"""

Seen = Mapping[int, int]  # Answers, each with the version that the teacher was shown.


def leave_comment(book: Book, seen: Seen, comment: str, model: str, tab: str = "") -> None:
    with book.changing("comment", model, tab=tab) as action:
        answers = as_seen(book, seen)
        is_added = have_own_comments(answers)
        for answer in answers:
            action.set(answer, None, **commented(answer, comment, is_added=is_added))


def pull_out(book: Book, seen: Seen, model: str, tab: str = "", *, apart: bool = True) -> None:
    """A mark on an answer that stands apart is its own alone. `apart=False` puts it back among its equals."""
    with book.changing("pull out", model, tab=tab) as action:
        for answer in as_seen(book, seen):
            action.set(answer, apart=apart)


def latest_action(book: Book) -> int:
    return book.query("SELECT max(id) FROM actions")[0][0] or 0


def undoable(book: Book, tab: str = "", inherited: int = 0) -> int | None:
    """The tab's latest action that no other tab has built on. Those up to `inherited`, from before the app was
    started, are any tab's. A colleague's never is.

    Undo stops at an import or another tab's edit, which may have changed the text or scale that a mark was given for.
    """
    is_latest = True
    for number, kind, owner, marker in book.query(_STANDING):
        is_own = (owner == tab or number <= inherited) and not marker and kind != "moderation"
        if kind not in _UNDOABLE or (kind == "edit" and not (is_own and is_latest)):
            return None
        if is_own and (is_latest or not book.query(_OVERWRITTEN, number)):
            return number
        is_latest = False
    return None


def undo(
    book: Book, number: int, model: str, tab: str = "", inherited: int = 0
) -> tuple[str, int, list[Answer]]:
    """Take back the tab's latest action, if it is the one meant. Gives its kind, question and answers."""
    kind = next((kind for (kind,) in book.query("SELECT kind FROM actions WHERE id = ?", number)), None)
    with book.changing("undo", model, reshapes=kind == "edit", tab=tab) as action:
        if kind is None or number != undoable(book, tab, inherited):
            raise Conflict(
                Notice(
                    "nothing_undone",
                    "The book has changed since, perhaps in another tab, so nothing was undone.",
                )
            )
        changes = book.query(_CHANGES, number)
        for answer, question, field, old in changes:
            if answer is not None:
                action.set(book.answers[answer], **{field: json.loads(old)})
            else:
                action.set_question(book.questions[question], **{field: json.loads(old)})
                _outdate_answers(action, question)
        action.database.execute("UPDATE actions SET undone = 1 WHERE id = ?", (number,))
    answers = [book.answers[row] for row in dict.fromkeys(row for row, *_ in reversed(changes) if row)]
    return kind, answers[0].question if answers else changes[0][1], answers


def last_score(book: Book, answer: Answer) -> float:
    """The latest mark that it was given, though that may have been undone. 0 if it never had one."""
    found = book.query(_LAST_SCORE, answer.id)
    return json.loads(found[0][0]) if found else 0.0


def as_seen(book: Book, seen: Seen) -> list[Answer]:
    for number, version in seen.items():
        if number not in book.layout.written or book.answers[number].version != version:
            raise Conflict(
                Notice(
                    "answer_changed",
                    "This answer has changed since you opened it, perhaps in another tab. Your change was not saved:"
                    " here it is as it stands.",
                )
            )
    return [book.answers[number] for number in seen]


def question_as_seen(book: Book, number: int, version: int) -> tuple[StoredQuestion, Question]:
    if number not in book.layout.questions or book.questions[number].version != version:
        template = "This question has changed since you opened it. Your edit was not saved."
        raise Conflict(Notice("question_changed", template))
    return book.questions[number], book.layout.questions[number]


def waiting_for_maximum(questions: Mapping[int, StoredQuestion], answers: Iterable[Answer]) -> set[int]:
    """The questions whose maximum is only the highest mark in a file. Nothing on them is automatic."""
    return {
        answer.question
        for answer in answers
        if questions[answer.question].is_maximum_guessed and any(mark.is_imported for mark in answer.marks)
    }


def score_range(book: Book, answer: Answer) -> tuple[float, float]:
    """A platform's bonus or penalty may be given again, and a question out of nothing takes any bonus."""
    maximum, platform = book.layout.written[answer.id].maximum, float(answer.cells.get("platform_score", 0))
    return min(0, answer.score or 0, platform), max(maximum or _HIGHEST_MAXIMUM, platform, answer.score or 0)


def check_score(book: Book, answer: Answer, score: float | None) -> None:
    least, most = score_range(book, answer)
    if score is not None and not least <= score <= most:
        raise InputError(
            Notice(
                "mark_out_of_range",
                "A mark here is from {least:g} to {most:g}. To go higher, edit the question's maximum.",
                least=least,
                most=most,
            )
        )


def have_own_comments(answers: Sequence[Answer]) -> bool:
    """If so, the page cannot show one comment to edit, and what is typed for them all is added to each."""
    return len({answer.comment for answer in answers}) > 1


def commented(answer: Answer, comment: str | None, *, is_added: bool) -> dict[str, str]:
    """The values to set. With `is_added` the comment follows the student's own, unless that says it already."""
    if comment is None or (is_added and comment.strip() in answer.comment):
        return {}
    comment = (f"{answer.comment}\n{comment.strip()}" if is_added else comment).strip()
    if len(comment) > LONGEST_COMMENT:
        raise InputError(
            Notice("long_comment", "A comment has at most {most:,} characters.", most=LONGEST_COMMENT)
        )
    return {"comment": comment}


def edit_question(
    book: Book,
    number: int,
    version: int,
    *,
    text: str,
    references: Sequence[str],
    max_score: float | None = None,
    step: float | None = None,
    scheme: str | None = None,
    scheme_reading: str | None = None,
    scale_marks: bool = False,
    tab: str = "",
) -> None:
    """With `scale_marks`, each mark keeps its share of the maximum; without, its points. A mark given by
    criteria is worked out again from them. `max_score`, `scheme` and `scheme_reading` stay as they are if
    None, and a guessed maximum then stays a guess.
    """
    if max_score and not 0.01 <= max_score <= _HIGHEST_MAXIMUM:
        raise InputError(
            Notice(
                "bad_maximum", "The maximum is 0, or a number from 0.01 to {most:,}.", most=_HIGHEST_MAXIMUM
            )
        )
    with book.changing("edit", reshapes=True, tab=tab) as action:
        stored, question = question_as_seen(book, number, version)
        is_guess_settled = stored.is_maximum_guessed and max_score is not None
        max_score = (question.max_score or 0.0) if max_score is None else max_score
        if step is not None and not 0.01 <= step <= max_score:
            raise InputError(Notice("bad_step", "The step is a number from 0.01 to the maximum."))
        pairs: dict[str, tuple[Any, Any]] = {
            "question": (text.strip(), question.text),
            "references": ([line.strip() for line in references if line.strip()], list(question.references)),
            "max_score": (max_score, None if is_guess_settled else question.max_score),
            "scheme": (question.scheme if scheme is None else scheme.strip(), question.scheme),
            "scheme_reading": (
                question.scheme_reading if scheme_reading is None else scheme_reading,
                question.scheme_reading,
            ),
            "step": (step, question.step),
        }
        edits = {name: new for name, (new, old) in pairs.items() if new != old}
        if "max_score" in edits:
            edits["scales_marks"] = scale_marks
        edited = replace(
            question,
            text=text.strip(),
            references=tuple(pairs["references"][0]),
            max_score=max_score,
            scheme=pairs["scheme"][0],
            scheme_reading=pairs["scheme_reading"][0],
        )
        _carry_marks(book, action, number, edited, edits)
        apply_edits(action, stored, edits)


def read_key_as(book: Book, number: int, version: int, key_reading: str, tab: str = "") -> None:
    """Store the teacher's yes or no to how the question's references are read."""
    with book.changing("edit", reshapes=True, tab=tab) as action:
        apply_edits(action, question_as_seen(book, number, version)[0], {"key_reading": key_reading})


def apply_edits(action: Action, stored: StoredQuestion, edits: Mapping[str, Any]) -> None:
    edited = replace(stored, edits={**stored.edits, **edits})
    if "max_score" in edits or edited.edition != stored.edition:
        _outdate_answers(action, stored.id)
    action.set_question(stored, edits=edited.edits)


def _carry_marks(book: Book, action: Action, number: int, edited: Question, edits: Mapping[str, Any]) -> None:
    """Every marker's marks follow an edit: ticks their criteria and, where they cannot, a plain total its scale."""
    stored, maximum = book.questions[number], edited.max_score or 0.0
    old, new = rubric_of(book.layout.questions[number]), rubric_of(edited)
    follows_ticks = bool(edits.keys() & {"max_score", "scheme", "scheme_reading"})
    is_only_confirmed = edits.keys() == {"scheme_reading"} and _substance(old) == _substance(new)

    def carry(mark: Mark, before: float) -> Mark:
        if mark.criteria and follows_ticks:
            met = new.carried(old, read_numbers(mark.criteria) or ()) if old and new else None
            if new and met is not None:
                return replace(mark, score=new.points(met), criteria=write_numbers(met) or "0")
            mark = replace(mark, criteria=None)
        if "max_score" not in edits or not (before and maximum) or before == maximum:
            return mark  # To or from a maximum of 0 there is no scale.
        if edits["scales_marks"]:
            return replace(mark, score=_tidied(mark.score / before * maximum))
        if maximum < mark.score <= before:
            template = "You gave {score:g}, which is above {maximum:g}. Scale your marks too."
            raise InputError(Notice("mark_above_maximum", template, score=mark.score, maximum=maximum))
        # The same points are now another share, and are reopened. A file's were always out of the true maximum.
        return mark if mark.is_imported and stored.is_maximum_guessed else replace(mark, edition=0)

    for answer in (book.answers[row] for row in book.layout.answers_to[number]):
        before, checked = book.layout.written[answer.id].maximum, answer.checked
        marks = tuple(carry(mark, before) for mark in answer.marks)
        if is_only_confirmed:
            marks = carried(marks, stored.edition, replace(stored, edits={**stored.edits, **edits}).edition)
        if checked and before and maximum and edits.get("scales_marks"):
            checked *= maximum / before
        action.set(answer, marks=marks, checked=checked)


def _substance(rubric: Rubric | None) -> object:
    return rubric and (rubric.criteria, rubric.pools, rubric.guidance)


def _tidied(score: float) -> float:
    """Only floating point's own error is rounded away, so that a third, scaled back, is whole again."""
    return round(score, 6) if math.isclose(score, round(score, 6), abs_tol=1e-11, rel_tol=1e-12) else score


def _outdate_answers(action: Action, question: int) -> None:
    """A page that still shows the old question must not mark against it."""
    action.database.execute("UPDATE answers SET version = version + 1 WHERE question = ?", (question,))
