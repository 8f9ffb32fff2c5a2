"""The marking screen, as JSON."""

from itertools import islice
from typing import Any, Literal

from pydantic import BaseModel, Field

from markbook.book import marks
from markbook.book.desk import Desk
from markbook.book.order import Order
from markbook.book.stacks import Group, Stack
from markbook.book.students import name_of
from markbook.grading.steps import infer_step
from markbook.web.session import Session

Json = dict[str, Any]

_MEMBERS_SHOWN = 200


class Looking(BaseModel):
    """Where she is on the screen."""

    question: int | None = None
    answer: int | None = None  # The one that she has open, which stays while the order changes around it.
    listing: Literal["next", "auto", "teacher", "unlike"] = "next"
    shown: int = Field(default=6, ge=0)
    names: bool = False
    checking: bool = False


def screen(session: Session, looking: Looking) -> Json:
    desk, book = session.desk, session.book
    order = desk.order()
    view = {
        "book": book.path.name,
        "undo": marks.undoable(book),
        "notes": session.notes,
        "questions": _questions(desk),
        "meter": _meter(session, order),
    }
    if not book.layout.questions:
        return view
    opened = book.answers.get(looking.answer or 0)
    if opened is None and looking.checking:
        opened = next((group.first for group in desk.to_spot_check()), None)
    number = opened.question if opened else looking.question
    if number is None or number not in book.layout.questions:
        number = order.next_question() or next(iter(book.layout.questions))
    session.background.focus = number
    stack = desk.stack(number)
    turns = list(islice(order.turns(stack), looking.shown + 1))
    card = stack.group_of(opened.id) if opened else turns[0].group if turns else None
    reasons = {turn.group.first.id: turn.is_sampled for turn in turns}

    def shown(group: Group) -> Json:
        # One that she opens out of turn is her own choice, unless it was in review for being doubtful.
        return _group(group, reasons.get(group.first.id, False if group.status == "review" else None))

    listed = [turn.group for turn in turns if turn.group is not card]
    if looking.listing in ("auto", "teacher"):
        listed = sorted(stack.having(looking.listing), key=_mark_of, reverse=True)
    pairs = desk.unlike_marks(stack)
    return view | {
        "question": _question(desk, stack),
        "is_opened": bool(opened and card),
        "is_checking": bool(looking.checking and opened and card),
        "stage": order.stage(stack),
        "next_question": order.next_question(number),
        "card": card and shown(card) | _members(desk, card, looking.names),
        "listed": [shown(group) for group in listed[: looking.shown]],
        "has_more": len(listed) >= looking.shown,
        "unlike": [[shown(group) for group in pair] for pair in pairs],
    }


def _questions(desk: Desk) -> list[Json]:
    return [
        {"id": number, "label": question.title, "text": question.text[:120], **desk.stack(number).counts}
        for number, question in desk.book.layout.questions.items()
    ]


def _meter(session: Session, order: Order) -> Json:
    desk, trust = session.desk, session.desk.trust
    return {
        **{
            status: sum(stack.counts[status] for stack in desk.stacks())
            for status in ("teacher", "auto", "review")
        },
        "error": desk.estimated_error(),
        "kind": trust.get("kind", "none"),
        "max_error": desk.book.settings["max_error"],
        "tested_on": trust.get("marks_above_threshold"),
        "more_marks": trust.get("more_marks_needed"),
        "is_up_to_date": desk.is_up_to_date,
        "can_stop": order.next_question() is None
        and (desk.is_up_to_date or bool(session.background.trouble)),
        "unread": session.background.unread,
        "trouble": session.background.trouble,
        "spot_check": desk.spot_check(),
    }


def _question(desk: Desk, stack: Stack) -> Json:
    question, stored = desk.book.layout.questions[stack.question], desk.book.questions[stack.question]
    inferred = desk.suggestions.steps.get(stack.question)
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
        **stack.counts,
    }


def _group(group: Group, is_sampled: bool | None) -> Json:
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


def _members(desk: Desk, group: Group, names: bool) -> Json:
    comments = {answer.comment for answer in group.answers}
    return {
        "seen": {answer.id: answer.version for answer in group.answers},
        "comment": next(iter(comments)) if len(comments) == 1 else None,
        "is_apart": group.first.apart,
        "is_exported": any(answer.exported for answer in group.answers),
        "members": [
            {
                "id": answer.id,
                "text": desk.book.layout.written[answer.id].text,
                "name": name_of(answer) if names else None,
            }
            for answer in group.answers[:_MEMBERS_SHOWN]
        ],
    }


def _mark_of(group: Group) -> float:
    suggested = group.suggestion and group.suggestion.mark
    return (suggested or 0.0) if group.first.score is None else group.first.score
