"""What the lead does to keep one standard: choosing practice answers, deciding, and sending work back."""

from markbook.book.marks import Seen, as_seen, check_score
from markbook.book.standing import by_markers
from markbook.book.store import Book
from markbook.errors import InputError
from markbook.notices import Notice
from markbook.review.team.cases import mark_by
from markbook.review.team.roster import check_marker


def set_standard(book: Book, seen: Seen, *, is_standard: bool, reason: str) -> None:
    with book.changing("moderation") as action:
        for answer in as_seen(book, seen):
            action.set(answer, moderation=answer.noted(standard=is_standard, reason=reason.strip()))


def settle(book: Book, seen: Seen, score: float | None) -> None:
    """Give the lead's mark, with the criteria and comment of whoever gave the same. None only takes a flag down."""
    with book.changing("mark") as action:
        for answer in as_seen(book, seen):
            if score is None:
                is_apart = answer.is_disputed or (answer.apart and bool(answer.marks))
                action.set(answer, moderation=answer.noted("flags"), apart=is_apart)
                continue
            check_score(book, answer, score)
            same = next((mark for mark in answer.marks if mark.score == score), None)
            is_hers = answer.comment not in {"", *(mark.comment for mark in by_markers(answer.marks))}
            action.set(
                answer,
                score=score,
                criteria=same and same.criteria,
                comment=answer.comment if is_hers else same.comment if same else "",
                sampled=answer.marks[0].sampled if answer.marks else False,
            )


def send_back(book: Book, marker: str, question: int, note: str) -> None:
    """Their marks stand until they change them. Answers that the lead has marked are settled, and do not go back."""
    with book.changing("moderation") as action:
        check_marker(book, marker)
        answers = [book.answers[number] for number in book.layout.answers_to.get(question, ())]
        answers = [one for one in answers if one.source != "teacher" and mark_by(one, marker)]
        if not answers:
            template = "No mark of {marker}'s on this question is left to send back."
            raise InputError(Notice("nothing_to_send_back", template, marker=marker))
        for answer in answers:
            action.set(
                answer, moderation=answer.noted(again=answer.notes.get("again", {}) | {marker: note.strip()})
            )
