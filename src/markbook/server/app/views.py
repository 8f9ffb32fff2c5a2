"""The marking screen, as JSON."""

from itertools import islice
from typing import Any, Literal

from pydantic import BaseModel, Field

from markbook.book.marks import undoable
from markbook.book.students import name_of
from markbook.grading.scale import infer_step
from markbook.review.groups import AnswerGroup, QuestionGroups
from markbook.review.queue import Queue
from markbook.review.session import ReviewSession
from markbook.server.app.state import AppState

Json = dict[str, Any]

_MEMBERS_SHOWN = 200


class Looking(BaseModel):
    """Where the teacher is on the screen."""

    question: int | None = None
    answer: int | None = None  # The open one, which stays while the order changes around it.
    listing: Literal["next", "auto", "teacher", "unlike"] = "next"
    shown: int = Field(default=6, ge=0)
    names: bool = False
    checking: bool = False


def screen(state: AppState, looking: Looking) -> Json:
    session, book = state.session, state.book
    queue = session.queue()
    view = {
        "book": book.path.name,
        "undo": undoable(book),
        "notes": state.notes,
        "questions": _questions(session),
        "meter": _meter(state, queue),
    }
    if not book.layout.questions:
        return view
    opened = book.answers.get(looking.answer or 0)
    if opened is None and looking.checking:
        opened = next((group.first for group in session.to_spot_check()), None)
    number = opened.question if opened else looking.question
    if number is None or number not in book.layout.questions:
        number = queue.next_question() or next(iter(book.layout.questions))
    state.background.focus = number
    grouped = session.groups_of(number)
    turns = list(islice(queue.turns(grouped), looking.shown + 1))
    card = grouped.group_of(opened.id) if opened else turns[0].group if turns else None
    reasons = {turn.group.first.id: turn.is_sampled for turn in turns}

    def reason_for(group: AnswerGroup) -> bool | None:
        # One opened out of turn is the teacher's own choice, unless it was in review for being doubtful.
        return reasons.get(group.first.id, False if group.status == "review" else None)

    if card:
        session.put_forward(card, reason_for(card), is_new=not opened)

    def shown(group: AnswerGroup) -> Json:
        return _group(group, session.was_sampled([group.first.id]) if group is card else reason_for(group))

    listed = [turn.group for turn in turns if turn.group is not card]
    if looking.listing in ("auto", "teacher"):
        listed = sorted(grouped.having(looking.listing), key=_mark_of, reverse=True)
    pairs = session.unlike_marks(grouped)
    return view | {
        "question": _question(session, grouped),
        "is_opened": bool(opened and card),
        "is_checking": bool(looking.checking and opened and card),
        "stage": queue.stage(grouped),
        "next_question": queue.next_question(number),
        "card": card and shown(card) | _members(session, card, looking.names),
        "listed": [shown(group) for group in listed[: looking.shown]],
        "has_more": len(listed) >= looking.shown,
        "unlike": [[shown(group) for group in pair] for pair in pairs],
    }


def _questions(session: ReviewSession) -> list[Json]:
    return [
        {
            "id": number,
            "label": question.title,
            "text": question.text[:120],
            **session.groups_of(number).counts,
        }
        for number, question in session.book.layout.questions.items()
    ]


def _meter(state: AppState, queue: Queue) -> Json:
    session, trust = state.session, state.session.trust
    return {
        **{
            status: sum(grouped.counts[status] for grouped in session.all_groups())
            for status in ("teacher", "auto", "review")
        },
        "error": trust.get("error_estimate"),
        "kind": trust.get("kind", "none"),
        "max_error": session.book.settings["max_error"],
        "tested_on": trust.get("marks_above_threshold"),
        "more_marks": trust.get("more_marks_needed"),
        "is_up_to_date": session.is_up_to_date,
        "can_stop": queue.next_question() is None
        and (session.is_up_to_date or bool(state.background.trouble)),
        "unread": state.background.unread,
        "trouble": state.background.trouble,
        "spot_check": session.spot_check(),
    }


def _question(session: ReviewSession, grouped: QuestionGroups) -> Json:
    question, stored = (
        session.book.layout.questions[grouped.question],
        session.book.questions[grouped.question],
    )
    inferred = session.suggestions.steps.get(grouped.question)
    usual = infer_step(question.max_score or 1.0, [], []) or 1.0
    return {
        "id": stored.id,
        "version": stored.version,
        "label": question.title,
        "text": question.text,
        "references": question.references,
        "maximum": question.max_score,
        "is_maximum_guessed": stored.is_maximum_guessed,
        "step": question.step,
        "buttons_step": question.step or min(usual, inferred or usual),
        **grouped.counts,
    }


def _group(group: AnswerGroup, is_sampled: bool | None) -> Json:
    return {
        "id": group.first.id,
        "text": group.written.text,
        "has_attachment": group.written.has_attachment,
        "maximum": group.written.maximum,
        "size": len(group.answers),
        "status": group.status,
        "score": group.first.score,
        "sampled": is_sampled,
        "suggestion": group.suggestion and group.suggestion._asdict(),
    }


def _members(session: ReviewSession, group: AnswerGroup, names: bool) -> Json:
    comments = {answer.comment for answer in group.answers}
    return {
        "seen": {answer.id: answer.version for answer in group.answers},
        "comment": next(iter(comments)) if len(comments) == 1 else None,
        "is_apart": group.first.apart,
        "is_exported": any(answer.exported for answer in group.answers),
        "members": [
            {
                "id": answer.id,
                "text": session.book.layout.written[answer.id].text,
                "name": name_of(answer) if names else None,
            }
            for answer in group.answers[:_MEMBERS_SHOWN]
        ],
    }


def _mark_of(group: AnswerGroup) -> float:
    suggested = group.suggestion and group.suggestion.mark
    return (suggested or 0.0) if group.first.score is None else group.first.score
