"""The marking screen, as JSON. static/views.d.ts declares the same shapes for the page."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field

from markbook.book.marks import last_score, score_range
from markbook.book.schema import Answer
from markbook.book.students import name_of
from markbook.grading.scale import infer_step
from markbook.review import spot_check
from markbook.review.groups import AnswerGroup, QuestionGroups, is_drawn
from markbook.review.likeness import comments_for, differences
from markbook.review.queue import Queue, Turn
from markbook.review.session import ReviewSession
from markbook.schemes.parser import rubric_of
from markbook.schemes.rubric import Rubric, read_numbers
from markbook.server.app.rich_text import Highlight, is_code, rich_text
from markbook.server.app.state import AppState

Json = dict[str, Any]

_MEMBERS_SHOWN = 200
_LONGEST_LISTED = 160  # characters


class Looking(BaseModel):
    """Where the teacher is on the screen."""

    tab: str = Field(default="", max_length=64)
    question: int | None = None
    # What is open, which stays while the order changes around it: an answer, or the answers of a batch.
    answer: int | None = None
    batch: list[int] = Field(default=[], max_length=50)
    skipped: list[int] = Field(default=[], max_length=500)
    leaves: list[Literal["enough", "done"]] = []  # At these stages, go on to the next question unasked.
    listing: Literal["next", "auto", "teacher", "unlike", "class"] = "next"
    shown: int = Field(default=6, ge=0)
    names: bool = False
    checking: bool = False
    in_batches: bool | None = None  # By default, where every answer is to be checked.
    marking_again: bool = False  # Going through the marks that an edit contradicts.


@dataclass(frozen=True)
class _Place:
    grouped: QuestionGroups
    turns: list[Turn]
    open: list[AnswerGroup]  # None between questions, one on a card, or a batch.
    is_opened: bool  # The teacher chose them, or has them on the screen already.


def screen(state: AppState, looking: Looking) -> Json:
    session, book = state.session, state.book
    queue = session.queue()
    view = {
        "book": book.path.name,
        "undo": state.undoable(looking.tab),
        "notes": state.notes,
        "questions": _questions(session),
        "meter": _meter(state, queue),
    }
    if not book.layout.questions:
        return view
    place = _place(session, queue, looking)
    grouped, card = place.grouped, place.open[0] if len(place.open) == 1 else None
    state.background.focus = grouped.question
    reasons = {turn.group.first.id: turn.is_sampled for turn in place.turns}

    def reason_for(group: AnswerGroup) -> bool | None:
        # One opened out of turn is the teacher's own choice, unless it was in review for being doubtful.
        return reasons.get(group.first.id, False if group.status == "review" else None)

    def shown(group: AnswerGroup) -> Json:
        return _group(group, reason_for(group))

    if card:
        session.put_forward(card, reason_for(card), is_new=not place.is_opened)
    listed = [turn.group for turn in place.turns if turn.group not in place.open]
    if looking.listing in ("auto", "teacher"):
        listed = sorted(grouped.having(looking.listing), key=_mark_of, reverse=True)
    contradicted = session.contradicted(grouped)
    instead = next((mark for group, mark in contradicted if group is card), None)
    return view | {
        "question": _question(session, grouped),
        "is_opened": place.is_opened,
        "in_batches": _is_in_batches(session, looking),
        "is_checking": bool(looking.checking and card and is_drawn(card.first)),
        "is_marking_again": looking.marking_again and instead is not None,
        "stage": queue.stage(grouped),
        "next_question": queue.next_question(grouped.question),
        "card": card and _card(session, card, grouped, looking.names) | {"instead": instead},
        "batch": _batch(session, place.open, grouped, looking.names) if len(place.open) > 1 else None,
        "listed": [shown(group) for group in listed[: looking.shown]],
        "has_more": len(listed) > looking.shown,
        "unlike": [[shown(group) for group in pair] for pair in session.unlike_marks(grouped)],
        "class": session.class_summary(grouped) if looking.listing == "class" else None,
        "moved": [shown(group) | {"before": old} for group, old in _moved(state, grouped, view["undo"])],
        "contradicted": [shown(group) | _seen(group) | {"instead": mark} for group, mark in contradicted],
    }


def _place(session: ReviewSession, queue: Queue, looking: Looking) -> _Place:
    book, number = session.book, looking.question
    opened = _opened(session, looking)
    if opened:
        number = opened[0].first.question
    elif number is None or number not in book.layout.questions:
        number = queue.next_question() or next(iter(book.layout.questions))
    elif queue.stage(session.groups_of(number)) in looking.leaves and not looking.checking:
        number = queue.next_question(number) or number
    grouped = session.groups_of(number)
    # What was skipped comes last, in the order of skipping.
    late = {answer: at for at, answer in enumerate(looking.skipped, start=1)}
    turns = [] if queue.stage(grouped) == "done" else list(queue.turns(grouped))
    turns.sort(key=lambda turn: late.get(turn.group.first.id, 0))
    if opened or not turns:
        return _Place(grouped, turns, opened, bool(opened))
    batch = [turns[0].group]
    # A mark confirmed in a batch tests nothing, so an answer drawn at random is still shown alone.
    if _is_in_batches(session, looking) and not turns[0].is_sampled and not is_drawn(batch[0].first):
        found = queue.batch(grouped, around=batch[0]) if late else queue.batch(grouped)
        batch = [group for group in found if not is_drawn(group.first)] or batch
    return _Place(grouped, turns, batch, False)


def _is_in_batches(session: ReviewSession, looking: Looking) -> bool:
    return session.book.settings["trust"] == "none" if looking.in_batches is None else looking.in_batches


def _opened(session: ReviewSession, looking: Looking) -> list[AnswerGroup]:
    book = session.book
    answers = [book.answers[row] for row in looking.batch or [looking.answer or 0] if row in book.answers]
    if answers:
        grouped = session.groups_of(answers[0].question)
        found = (grouped.group_of(answer.id) for answer in answers)
        return list({group.first.id: group for group in found if group}.values())
    if looking.checking:
        return spot_check.waiting(session)[:1]
    if looking.marking_again and looking.question in book.layout.questions:
        groups = [group for group, _ in session.contradicted(session.groups_of(looking.question))]
        return [group for group in groups if group.first.id not in looking.skipped][:1]
    return []


def _moved(state: AppState, grouped: QuestionGroups, undo: object) -> list[tuple[AnswerGroup, float]]:
    """The marks that the latest edit has changed, each with what it was, for as long as that edit is next to undo."""
    edit, before = state.before_edit
    found = ((group, before.get(group.first.id)) for group in grouped.groups if edit == undo)
    return [(group, old) for group, old in found if old is not None and group.mark not in (None, old)]


def _questions(session: ReviewSession) -> list[Json]:
    return [
        {
            "id": number,
            "label": question.title,
            "text": question.text[:120],
            "contradicted": len(session.contradicted(session.groups_of(number))),
            **session.groups_of(number).counts,
        }
        for number, question in session.book.layout.questions.items()
    ]


def _meter(state: AppState, queue: Queue) -> Json:
    session, trust, trouble = state.session, state.session.trust, state.background.trouble
    settings, judging = session.book.settings, state.background.judging
    is_counting = not session.is_read and not trouble
    return {
        **{
            status: sum(grouped.counts[status] for grouped in session.all_groups())
            for status in ("teacher", "auto", "review")
        },
        "error": trust.get("error_estimate"),
        "kind": trust.get("kind", "none"),
        "trust": settings["trust"],
        "max_error": settings["max_error"],
        "tested_on": trust.get("marks_above_threshold"),
        "more_marks": trust.get("more_marks_needed"),
        "is_up_to_date": session.is_up_to_date,
        "is_learning": not session.is_read or session.suggestions.revision != session.book.revision,
        "is_counting": is_counting,
        "is_resuming": is_counting and state.was_begun and session.suggestions.layout is None,
        "can_stop": queue.next_question() is None and (session.is_up_to_date or bool(trouble)),
        "unread": state.background.unread,
        "trouble": trouble,
        "warnings": [*session.suggestions.warnings, *filter(None, [judging.trouble])],
        "judge": settings["judge"]
        and {"url": settings["judge"], "notice": judging.notice, "left": judging.unjudged},
        "starts_from": len(settings["earlier"]),
        "spot_check": spot_check.tally(session),
    }


def _question(session: ReviewSession, grouped: QuestionGroups) -> Json:
    question, stored = (
        session.book.layout.questions[grouped.question],
        session.book.questions[grouped.question],
    )
    rubric = rubric_of(question)
    inferred = session.suggestions.steps.get(grouped.question)
    usual = infer_step(question.max_score or 1.0, [], []) or 1.0
    return {
        "id": stored.id,
        "version": stored.version,
        "label": question.title,
        "text": question.text,
        "rich": rich_text(question.text or question.title),
        "references": question.references,
        "rich_references": [rich_text(text) for text in question.references],
        "scheme": question.scheme,
        "criteria": criteria_of(rubric) if rubric else [],
        "guidance": _guidance(rubric) if rubric else "",
        "wants_code": any(map(is_code, question.references)),
        "maximum": question.max_score,
        "is_maximum_guessed": stored.is_maximum_guessed,
        "step": question.step,
        "buttons_step": question.step or min(usual, inferred or usual),
        **grouped.counts,
    }


def _guidance(rubric: Rubric) -> str:
    """All that a scheme says besides its criteria."""
    lines = (line for line in rubric.lines if line.role not in ("criterion", "comment"))
    return " ".join(dict.fromkeys(line.meaning if line.role == "rule" else line.text for line in lines))


def criteria_of(rubric: Rubric) -> list[Json]:
    return [
        {
            "number": one.number,
            "text": one.text,
            "rich": rich_text(one.text),
            "value": one.value,
            "comment": one.comment,
        }
        for one in rubric.criteria
    ]


def _group(group: AnswerGroup, is_sampled: bool | None) -> Json:
    """A spot check is blind, or it would only measure how persuasive the model is."""
    text, is_check = group.written.text, is_drawn(group.first)
    return {
        "id": group.first.id,
        "text": text,
        "rich": rich_text(text if len(text) <= _LONGEST_LISTED else f"{text[:_LONGEST_LISTED]}…"),
        "has_attachment": group.written.has_attachment,
        "maximum": group.written.maximum,
        "size": len(group.answers),
        "status": group.status,
        "score": group.first.score,
        "sampled": is_sampled,
        "is_check": is_check,
        "suggestion": None if is_check else group.suggestion and group.suggestion._asdict(),
    }


def _seen(group: AnswerGroup) -> Json:
    return {"seen": {answer.id: answer.version for answer in group.answers}}


def _card(session: ReviewSession, group: AnswerGroup, grouped: QuestionGroups, names: bool) -> Json:
    comments = {answer.comment for answer in group.answers}
    return {
        **_group(group, session.was_sampled([group.first.id])),
        **_seen(group),
        "rich": rich_text(group.written.text, _evidence(group)),
        "comment": next(iter(comments)) if len(comments) == 1 else None,
        "comments": comments_for(group, grouped),
        "criteria": _ticks(group, rubric_of(session.book.layout.questions[grouped.question])),
        "given_by": _given_by(group.first),
        "highest": score_range(session.book, group.first)[1],
        "other_marks": [
            [marker, given["score"]] for marker, given in (group.first.other_marks or {}).items()
        ],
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


def _ticks(group: AnswerGroup, rubric: Rubric | None) -> tuple[int, ...] | None:
    """The criteria that the teacher gave, or else those suggested. None where the mark is a plain total."""
    if rubric is None or group.mark is None:
        return None
    met = group.suggestion.criteria_met if group.suggestion else group.first.criteria
    numbers = read_numbers(met) or ()
    return numbers if abs(rubric.points(numbers) - group.mark) < 1e-4 else None


def _evidence(group: AnswerGroup) -> list[Highlight]:
    """The student's words behind each criterion that is suggested, labelled with its number."""
    suggestion = group.suggestion
    if suggestion is None or is_drawn(group.first):
        return []
    quoted = zip(read_numbers(suggestion.criteria_met) or (), suggestion.criteria_words or (), strict=False)
    found = ((group.written.text.find(words), words, number) for number, words in quoted if words)
    return [(start, start + len(words), str(number)) for start, words, number in found if start >= 0]


def _given_by(answer: Answer) -> str | None:
    if answer.score is None or answer.source in (None, "teacher"):
        return None
    return "The platform's mark" if answer.source == "platform" else f"From {answer.marker or 'your file'}"


def _batch(session: ReviewSession, groups: list[AnswerGroup], grouped: QuestionGroups, names: bool) -> Json:
    spans = differences([group.written.text for group in groups])
    # Just after an undo they have no suggestions, and show the marks that were taken back.
    marks = [last_score(session.book, group.first) if group.mark is None else group.mark for group in groups]
    return {
        "mark": Counter(marks).most_common(1)[0][0],
        "comments": comments_for(groups[0], grouped),
        "rows": [
            {
                **_group(group, False),
                **_seen(group),
                "rich": rich_text(group.written.text, [(start, end, "") for start, end in own]),
                "mark": mark,
                "name": name_of(group.first) if names and len(group.answers) == 1 else None,
            }
            for group, own, mark in zip(groups, spans, marks, strict=True)
        ],
    }


def _mark_of(group: AnswerGroup) -> float:
    return group.mark or 0.0
