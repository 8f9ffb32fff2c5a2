"""Building the marking screen from the session and the teacher's place in it."""

from collections import Counter
from typing import Any

from markbook.book.marks import last_score, score_range, waiting_for_maximum
from markbook.book.scans import scan_of
from markbook.book.schema import Answer
from markbook.book.store import Book
from markbook.book.students import name_of
from markbook.grading.adaptation.scale import infer_step
from markbook.grading.reasons import decoded
from markbook.measurement.agreement import LEAD
from markbook.notices import Notice, sentences
from markbook.review import spot_check
from markbook.review.earlier import repeat_of
from markbook.review.groups import AnswerGroup, QuestionGroups, is_drawn
from markbook.review.likeness import comments_for, differences, telling_part
from markbook.review.place import Looking, Place, place_of
from markbook.review.queue import Queue
from markbook.review.session import ReviewSession
from markbook.schemes.parser import rubric_of
from markbook.schemes.rubric import Rubric, read_numbers
from markbook.server.app.card_reasons import in_a_team, nearest_of
from markbook.server.app.rich_text import Highlight, is_code, rich_text
from markbook.server.app.screen_views import (
    BatchRowView,
    BatchView,
    BookScreen,
    CardView,
    ClassSummaryView,
    Counts,
    CriterionView,
    EmptyScreen,
    GroupView,
    JudgingView,
    KeyReadingView,
    ListedQuestionView,
    MemberView,
    MeterView,
    MovedView,
    OpenGroupView,
    QuestionView,
    RepeatView,
    ScanView,
    Screen,
    SpotCheckView,
)
from markbook.server.app.state import AppState

Json = dict[str, Any]

_MEMBERS_SHOWN = 200
_REOPENED_SHOWN = 8
# Characters. The whole of a longer answer is a request of its own.
_LONGEST_LISTED = 160
_LONGEST_OPEN = 20_000


def screen_of(state: AppState, looking: Looking, **news: Any) -> Screen:
    """`news` is what came of a change: `said` or `checked`."""
    session, marker = state.session, state.marker(looking.tab)
    queue, questions = session.queue(state.holds.of_others(LEAD)), _questions(session)
    common: Json = {
        "book": session.book.path.name,
        "stopped": session.book.stopped and session.book.stopped.message,
        "undo": marker.undoable(),
        "notes": state.notes,
        "questions": questions,
        "meter": _meter(state, queue, sum(one.reopened for one in questions)),
        **news,
    }
    if not questions:
        return EmptyScreen(**common)
    place = place_of(session, queue, looking)
    grouped, card = place.grouped, place.card
    state.background.focus = state.background.judging.first = grouped.question
    unmarked = (answer.id for group in place.open for answer in group.answers if not answer.marks)
    state.holds.take(LEAD, looking.tab, unmarked)
    if card:
        marker.put_forward(card, place.is_sampled(card), is_new=not place.is_opened)

    def shown(group: AnswerGroup) -> GroupView:
        return GroupView(**group_fields(group, place.is_sampled(group)))

    listed, reopened = place.listed(looking.listing), session.reopened.in_order(grouped)
    return BookScreen(
        **common,
        question=question_view(session, grouped),
        is_opened=place.is_opened,
        in_batches=place.in_batches,
        is_checking=bool(looking.checking and card and is_drawn(card.first)),
        is_marking_again=looking.marking_again and any(group in reopened for group in place.open),
        stage=queue.stage(grouped),
        next_question=queue.next_question(grouped.question),
        card=_card(session, card, marker.was_sampled([card.first.id]), looking.names) if card else None,
        batch=_batch(session, place, looking.names) if len(place.open) > 1 else None,
        listed=[shown(group) for group in listed[: looking.shown]],
        has_more=len(listed) > looking.shown,
        unlike=[[shown(group) for group in pair] for pair in session.unlike_marks(grouped)],
        class_summary=ClassSummaryView(**session.class_summary(grouped))
        if looking.listing == "class"
        else None,
        moved=[MovedView(**group_fields(group, None), before=old) for group, old in marker.moved(grouped)],
        reopened=[
            OpenGroupView(**group_fields(group, None), **_open(session, group))
            for group in reopened[:_REOPENED_SHOWN]
        ],
    )


def cut(text: str, most: int = _LONGEST_LISTED) -> str:
    return text if len(text) <= most else f"{text[:most]}…"


def _questions(session: ReviewSession) -> list[ListedQuestionView]:
    return [
        ListedQuestionView(
            id=number,
            label=question.title,
            text=cut(question.text),
            reopened=session.groups_of(number).reopened_answers,
            **session.groups_of(number).counts,
        )
        for number, question in session.book.layout.questions.items()
    ]


def _meter(state: AppState, queue: Queue, reopened: int) -> MeterView:
    session, trust, trouble = state.session, state.session.trust, state.background.trouble
    settings, judging = session.book.settings, state.background.judging.view()
    is_counting = not session.is_read and not trouble
    return MeterView(
        **{
            status: sum(grouped.counts[status] for grouped in session.all_groups())
            for status in Counts.model_fields
        },
        imported=sum(grouped.imported for grouped in session.all_groups()),
        by_markers=sum(grouped.by_markers for grouped in session.all_groups()),
        reopened=reopened,
        error=trust.get("error_estimate"),
        kind=trust.get("kind", "none"),
        trust=settings["trust"],
        max_error=settings["max_error"],
        tested_on=trust.get("marks_above_threshold"),
        more_marks=trust.get("more_marks_needed"),
        is_up_to_date=session.is_up_to_date,
        is_learning=not session.is_read or session.suggestions.revision != session.book.revision,
        is_counting=is_counting,
        is_resuming=is_counting and state.was_begun and session.suggestions.layout is None,
        can_stop=not reopened and queue.next_question() is None and (session.is_up_to_date or bool(trouble)),
        unread=state.background.unread,
        trouble=trouble,
        warnings=session.suggestions.warnings,
        judge=JudgingView(**judging) if judging else None,
        starts_from=len(settings["earlier"]),
        spot_check=SpotCheckView(**spot_check.tally(session)),
    )


def question_view(session: ReviewSession, grouped: QuestionGroups) -> QuestionView:
    book, suggestions = session.book, session.suggestions
    question, stored = book.layout.questions[grouped.question], book.questions[grouped.question]
    rubric = rubric_of(question)
    inferred = suggestions.steps.get(grouped.question)
    usual = infer_step(question.max_score or 1.0, [], []) or 1.0
    return QuestionView(
        id=stored.id,
        version=stored.version,
        label=question.title,
        text=question.text,
        rich=rich_text(question.text or question.title),
        references=question.references,
        rich_references=[rich_text(text) for text in question.references],
        scheme=question.scheme,
        criteria=_criteria(rubric) if rubric else [],
        guidance=sentences(rubric.remarks) if rubric else "",
        doubts=rubric.doubts if rubric else [],
        wants_code=any(map(is_code, question.references)),
        maximum=question.max_score or 0.0,
        is_maximum_guessed=stored.is_maximum_guessed,
        is_held=bool(
            waiting_for_maximum(
                book.questions, (book.answers[row] for row in book.layout.answers_to[stored.id])
            )
        ),
        readings=[
            KeyReadingView(
                words=one.notice,
                state=one.state,
                answers=one.answers,
                to_confirm=one.to_store,
                to_reject=one.to_reject,
            )
            for one in (suggestions.readings.get(stored.id, ()) if suggestions.layout is book.layout else ())
        ],
        reopened=grouped.reopened_answers,
        step=question.step,
        buttons_step=question.step or min(usual, inferred or usual),
        repeat=_repeat(book, stored.id),
        **grouped.counts,
    )


def _repeat(book: Book, number: int) -> RepeatView | None:
    if (found := repeat_of(book, number)) is None:
        return None
    name, before = found.book, found.question
    return RepeatView(book=name, label=before.title, references=before.references, scheme=before.scheme)


def _criteria(rubric: Rubric) -> list[CriterionView]:
    return [
        CriterionView(
            number=one.number, text=one.text, rich=rich_text(one.text), value=one.value, comment=one.comment
        )
        for one in rubric.criteria
    ]


def group_fields(
    group: AnswerGroup, is_sampled: bool | None, highlights: list[Highlight] | None = None
) -> Json:
    """An open one has `highlights`. A spot check is blind, or it would only measure how persuasive the model is."""
    whole, is_check = group.written.text, is_drawn(group.first)
    text = cut(whole, _LONGEST_LISTED if highlights is None else _LONGEST_OPEN)
    return {
        "id": group.first.id,
        "text": text,
        "rich": rich_text(text, highlights or ()),
        "length": len(whole),
        "is_cut": text != whole,
        "has_attachment": group.written.has_attachment,
        "scan": _scan(group.first),
        "maximum": group.written.maximum,
        "size": len(group.answers),
        "status": group.status,
        "score": group.first.score,
        "marker": _colleague(group.first),
        "sampled": is_sampled,
        "is_check": is_check,
        "suggestion": None if is_check else group.suggestion and group.suggestion._asdict(),
    }


def _colleague(answer: Answer) -> str | None:
    """A mark from a file has a marker too, but that may be only the file's name."""
    return answer.marker if answer.source == "marker" else None


def _scan(answer: Answer) -> ScanView | None:
    found, doubts = scan_of(answer), answer.cells.get("scan_doubt", "").split()
    return found and ScanView(script=found[0], question=found[1], is_found="not_found" not in doubts)


def _open(session: ReviewSession, group: AnswerGroup) -> Json:
    comments = {answer.comment for answer in group.answers}
    is_reopened = any(map(session.book.is_outdated, group.answers))
    return {
        "seen": {answer.id: answer.version for answer in group.answers},
        "highest": score_range(session.book, group.first)[1],
        "comment": next(iter(comments)) if len(comments) == 1 else None,
        "is_reopened": is_reopened,
        "instead": session.reopened.instead(group) if is_reopened else None,
    }


def _card(session: ReviewSession, group: AnswerGroup, is_sampled: bool | None, names: bool) -> CardView:
    layout, first = session.book.layout, group.first
    rubric = rubric_of(layout.questions[first.question])
    suggestion = None if is_drawn(first) else group.suggestion
    reasons, nearest = list(decoded(suggestion and suggestion.notices)), None
    for at, reason in enumerate(reasons):
        if suggestion and reason.code == "nearest_mark":
            number = suggestion.among[reason.parameters["row"] - 2]
            nearest = layout.written.get(number)
            if nearest and (marker := _colleague(session.book.answers[number])):
                reasons[at] = nearest_of(marker, reason.parameters["mark"])
    if any(grouped.by_markers for grouped in session.all_groups()):
        reasons = list(map(in_a_team, reasons))
    return CardView(
        **group_fields(group, is_sampled, evidence(group, rubric)),
        **_open(session, group),
        reason=sentences(reasons),
        nearest=nearest and cut(nearest.text),
        comments=comments_for(group, session.groups_of(first.question)),
        criteria=ticks(group, rubric),
        given_by=_given_by(first),
        other_marks=[(marker, given["score"]) for marker, given in (first.other_marks or {}).items()],
        is_apart=first.apart,
        is_exported=any(answer.exported for answer in group.answers),
        members=[
            MemberView(id=one.id, text=cut(layout.written[one.id].text), name=name_of(one) if names else None)
            for one in group.answers[:_MEMBERS_SHOWN]
        ],
    )


def ticks(group: AnswerGroup, rubric: Rubric | None) -> list[int] | None:
    """The criteria that the teacher gave, or else those suggested. None where the mark is a plain total."""
    if rubric is None or group.mark is None:
        return None
    met = group.suggestion.criteria_met if group.suggestion else group.first.criteria
    numbers = list(read_numbers(met) or ())
    return numbers if abs(rubric.points(numbers) - group.mark) < 1e-4 else None


def evidence(group: AnswerGroup, rubric: Rubric | None) -> list[Highlight]:
    """The student's words behind each criterion that is suggested, labelled with its number."""
    suggestion, text = group.suggestion, group.written.text[:_LONGEST_OPEN]
    if suggestion is None or is_drawn(group.first):
        return []
    quoted = zip(read_numbers(suggestion.criteria_met) or (), suggestion.criteria_words or (), strict=False)
    phrases = {one.number: one.phrases for one in rubric.criteria} if rubric else {}
    found = []
    for number, words in quoted:
        if words and (at := text.find(words)) >= 0:
            start, end = telling_part(words, phrases.get(number, ()))
            found.append((at + start, at + end, str(number)))
    return found


def _given_by(answer: Answer) -> Notice | None:
    if answer.score is None or answer.source in (None, "teacher"):
        return None
    if answer.source == "platform":
        return Notice("mark_from_platform", "The platform's mark")
    if answer.marker:
        return Notice("mark_from_marker", "From {marker}", marker=answer.marker)
    return Notice("mark_from_file", "From your file")


def _batch(session: ReviewSession, place: Place, names: bool) -> BatchView:
    groups = place.open
    spans = differences([group.written.text[:_LONGEST_OPEN] for group in groups])
    # Just after an undo they have no suggestions, and show the marks that were taken back.
    marks = [last_score(session.book, group.first) if group.mark is None else group.mark for group in groups]
    rows = [
        BatchRowView(
            **group_fields(group, False, [(start, end, "") for start, end in own]),
            **_open(session, group),
            mark=mark,
            name=name_of(group.first) if names and len(group.answers) == 1 else None,
        )
        for group, own, mark in zip(groups, spans, marks, strict=True)
    ]
    usual = Counter(marks).most_common(1)[0][0]
    return BatchView(mark=usual, comments=comments_for(groups[0], place.grouped), rows=rows)
