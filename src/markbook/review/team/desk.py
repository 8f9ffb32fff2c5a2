"""One marker at work: what they are handed next, and their marks, comments, flags and undoing.

A marker changes only their own marks. So what they saw is checked against the question and the answer's text, and
never against what other people have given.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal
from zlib import crc32

from markbook.book.marks import Seen, check_score, commented
from markbook.book.scans import scan_of
from markbook.book.schema import Answer, Conflict
from markbook.book.standing import Mark
from markbook.book.store import Action
from markbook.errors import InputError
from markbook.measurement.agreement import LEAD
from markbook.notices import Notice
from markbook.review.marking import ticked, unlearnt_share
from markbook.review.place import Looking
from markbook.review.session import ReviewSession
from markbook.review.team.cases import mark_by
from markbook.review.team.holds import Holds
from markbook.review.team.sharing import Sharing, Task

Stage = Literal["marking", "enough", "done"]

_MOST_TO_UNDO = 50
_GONE = Notice(
    "answer_gone",
    "This answer has gone to someone else, or its question has been edited. Your change was not saved.",
)


@dataclass(frozen=True)
class Seat:
    """Where a marker is. At the stage "enough" what is left of the question is others', or can wait."""

    sharing: Sharing
    own: dict[int, list[Task]]  # By question.
    question: int
    stage: Stage
    next_question: int | None
    task: Task | None
    is_opened: bool


class Desk:
    """Hold the book's lock while using it. The lead has one too, for her blind second marks."""

    def __init__(self, session: ReviewSession, holds: Holds, marker: str) -> None:
        self.session, self.marker, self._holds = session, marker, holds
        self.lesson: int | None = None  # The answer just marked, if it sets the standard.
        self._sampled: dict[int, bool | None] = {}  # Why each answer was put forward.
        self._undoing: list[tuple[int, Seen, dict[int, Mark | None]]] = []
        self._changes = 0

    def seat(self, looking: Looking) -> Seat:
        """Hand out an answer, or leave open the one that is."""
        sharing, questions = Sharing(self.session), self.session.book.layout.questions
        own = {one: sharing.tasks(self.marker, one, is_helping=self.marker == LEAD) for one in questions}
        free = {number: found for number, tasks in own.items() if (found := self.free(tasks))}
        # First the questions on which the model wants marks, since the others may become automatic meanwhile.
        wanted = [one for one in free if sharing.queue.stage(self.session.groups_of(one)) != "enough"] or [
            *free
        ]

        def tasks_in(number: int) -> list[Task]:
            return free.get(number) or self.free(sharing.tasks(self.marker, number, is_helping=True))

        def stage(number: int) -> Stage:
            return "marking" if number in wanted else "enough" if tasks_in(number) else "done"

        task = opened = self.task_on(looking.answer or 0, sharing)
        number = opened.first.question if opened else looking.question or 0
        is_leaving = not opened and (number not in own or stage(number) in looking.leaves)
        if is_leaving:
            number = next(iter([*wanted, *({number} & own.keys()), *own]))
        if not opened and (wanted or not is_leaving):
            late = {answer: at for at, answer in enumerate(looking.skipped, start=1)}
            task = min(tasks_in(number), key=lambda task: late.get(task.first.id, 0), default=None)
            if task:
                self._sampled[task.first.id] = task.is_sampled
        elif opened and opened.is_sampled is not None:  # It was open before a restart.
            self._sampled.setdefault(opened.first.id, opened.is_sampled)
        held = task.answers if task and task.is_exclusive else ()
        self._holds.take(self.marker, looking.tab, (answer.id for answer in held))
        onward = next((other for other in wanted if other != number), None)
        return Seat(sharing, own, number, stage(number), onward, task, bool(opened))

    def free(self, tasks: list[Task]) -> list[Task]:
        """Those that nobody else has open. Practice alone is not worth doing."""
        taken = self._holds.of_others(self.marker) if tasks else set()
        found = [task for task in tasks if not (task.is_exclusive and task.first.id in taken)]
        return found if any(task.kind != "standard" for task in found) else []

    def task_on(self, answer: int, sharing: Sharing | None = None) -> Task | None:
        was_handed = self._holds.was_handed(self.marker, answer)
        task = (sharing or Sharing(self.session)).task_on(self.marker, answer, was_handed=was_handed)
        if task and task.is_exclusive and answer in self._holds.of_others(self.marker):
            return None
        return task

    def may_read(self, number: int) -> bool:
        book = self.session.book
        return number in book.layout.written and bool(
            mark_by(book.answers[number], self.marker) or self.task_on(number)
        )

    def seen(self, task: Task) -> dict[int, int]:
        judged_by = self.session.book.questions[task.first.question].edition, task.written.maximum
        stamp = crc32(ascii((judged_by, task.written.key)).encode())
        return dict.fromkeys((answer.id for answer in task.answers), stamp)

    def as_own(self, answer: Answer) -> Answer:
        """With nothing of the student, and no mark or comment but the marker's."""
        mark = mark_by(answer, self.marker)
        # A path from a file may hold a name, but the book's own `scan` does not.
        cells = {name: answer.cells.get(name, "") for name in ("scan", "scan_doubt") if scan_of(answer)}
        bare = Answer(answer.id, answer.question, None, cells, mark.comment if mark else "")
        return bare.with_marks((mark,) if mark else ())

    def mark(
        self,
        seen: Seen,
        score: float | None,
        comment: str | None = None,
        criteria: Sequence[int] | None = None,
    ) -> None:
        """`score` None takes their mark away."""
        book, suggestions = self.session.book, self.session.suggestions
        with self._changing("mark", seen) as (action, task):
            why = self._sampled.get(task.first.id, task.is_sampled)
            edition = book.questions[task.first.question].edition
            for answer in task.answers:
                own = self.as_own(answer)
                check_score(book, own, score)
                mark = (
                    None
                    if score is None
                    else Mark(
                        score,
                        "teacher" if self.marker == LEAD else "marker",
                        None if self.marker == LEAD else self.marker,
                        criteria=ticked(book, own, criteria, score),
                        comment=commented(own, comment, is_added=False).get("comment", own.comment),
                        edition=edition,
                        sampled=answer.marks[0].sampled if answer.marks else why,
                    )
                )
                notes: dict[str, Any] = {"standard": True} if task.kind == "standard" else {}
                if (share := unlearnt_share(book, answer, suggestions)) is not None:
                    notes["suggested"] = share
                if again := {k: v for k, v in answer.notes.get("again", {}).items() if k != self.marker}:
                    notes["again"] = again
                self._put(action, answer, mark, task, moderation=answer.noted("again", **notes))
        self.lesson = task.first.id if task.kind == "standard" else None
        self._changes += 1
        before = {answer.id: mark_by(answer, self.marker) for answer in task.answers}
        self._undoing = (
            [] if self.lesson else [*self._undoing[-_MOST_TO_UNDO:], (self._changes, seen, before)]
        )

    def comment(self, seen: Seen, comment: str) -> None:
        with self._changing("comment", seen) as (action, task):
            for answer in task.answers:
                if (mark := mark_by(answer, self.marker)) is None:
                    raise InputError(Notice("comment_needs_mark", "Your comment is saved with your mark."))
                said = commented(answer, comment, is_added=False)["comment"]
                self._put(action, answer, replace(mark, comment=said), task)

    def flag(self, seen: Seen, note: str) -> None:
        """Hand the answer to the lead. Without a mark it is set apart, so that it does not become automatic."""
        with self._changing("moderation", seen) as (action, task):
            if task.kind == "standard":
                raise InputError(
                    Notice("standard_not_flagged", "Mark this one, and you will see the lead's mark.")
                )
            for answer in task.answers:
                moderation = answer.noted(flags=answer.notes.get("flags", {}) | {self.marker: note.strip()})
                action.set(answer, moderation=moderation, apart=answer.apart or not answer.marks)

    def undoable(self) -> int | None:
        return self._undoing[-1][0] if self._undoing else None

    def undo(self, change: int) -> int:
        """Put back the marker's own earlier mark, or none. Gives one of the answers."""
        if change != self.undoable():
            raise Conflict(_GONE)
        _, seen, before = self._undoing.pop()
        with self._changing("moderation", seen) as (action, task):
            for answer in task.answers:
                self._put(action, answer, before[answer.id], task)
        return task.first.id

    @contextmanager
    def _changing(self, kind: str, seen: Seen) -> Iterator[tuple[Action, Task]]:
        marker = None if self.marker == LEAD else self.marker
        with self.session.book.changing(kind, self.session.suggestions.model, marker=marker) as action:
            task = self.task_on(next(iter(seen)))
            if task is None or not seen.items() <= self.seen(task).items():
                raise Conflict(_GONE)
            yield action, task._replace(answers=[answer for answer in task.answers if answer.id in seen])

    def _put(self, action: Action, answer: Answer, mark: Mark | None, task: Task, **values: Any) -> None:
        marks = [
            *(one for one in answer.marks if one is not mark_by(answer, self.marker)),
            *filter(None, [mark]),
        ]
        if self.marker == LEAD and mark and mark.comment:
            values["comment"] = mark.comment
        action.set(answer, task.suggestion and task.suggestion.mark, marks=marks, **values)
