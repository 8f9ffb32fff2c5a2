"""Starting a book from earlier ones: the teacher's leniency, the model's record, and questions asked again.

The earlier books are read from their own files whenever they change. No student's text is copied into the new
one, so deleting a student from the book that holds them is enough. Equal wording does not make two questions one:
a question takes an earlier one's references, marks and comments only once the teacher has said that it is the same.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from markbook.book.layout import Layout
from markbook.book.marks import apply_edits, question_as_seen
from markbook.book.origin import origin_of
from markbook.book.schema import SUFFIX, Answer, StoredQuestion
from markbook.book.store import Book
from markbook.errors import InputError
from markbook.grading.adaptation.training_set import TrainingSet
from markbook.grading.consulting import Consulted, consult
from markbook.grading.pipeline import GradingPipeline
from markbook.grading.question import question_key
from markbook.grading.scorer import Scorer
from markbook.judge import judge_of
from markbook.notices import Notice, Remedy
from markbook.review.ratings import not_learnt_from
from markbook.tables.identifiers import wording_key
from markbook.tables.questions import Question
from markbook.tables.responses import Responses

MOST_BOOKS = 50

_SECOND_OPINION = ("opinion", "judge", "judge_model")


@dataclass(frozen=True)
class EarlierMarks:
    training_sets: dict[str, TrainingSet] = field(default_factory=dict)  # By `question_key`.
    comments: dict[tuple[str, str], str] = field(default_factory=dict)  # By that, and an answer's key.
    warnings: list[str] = field(default_factory=list)


class Repeat(NamedTuple):
    """A question in an earlier book that may be this one."""

    book: str  # The file's name.
    question: Question
    first_name: str = ""


class _Contents(NamedTuple):
    questions: dict[str, list[Question]]  # By their wording.
    marks: int
    origin: str | None


def books_beside(book: Book) -> list[Path]:
    """The other books in its folder, the latest first."""
    others = [path for path in book.path.resolve().parent.glob(f"*{SUFFIX}") if not path.samefile(book.path)]
    return sorted(others, key=lambda path: -path.stat().st_mtime)


def start_from(book: Book, paths: Sequence[Path]) -> list[str]:
    """Learn from these books from now on."""
    paths = list(dict.fromkeys(path.expanduser().resolve() for path in paths))
    if len(paths) > MOST_BOOKS:
        raise InputError(
            Notice("too_many_books", "A book can start from at most {most} others.", most=MOST_BOOKS)
        )
    if book.path.resolve() in paths:
        raise InputError(
            Notice("starts_from_itself", "A mark book cannot start from itself."), file=book.path
        )
    marks = sum(_contents(path, _stamp(path)).marks for path in paths)
    with book.changing("start from") as action:
        action.set_setting("earlier", book.settings["earlier"], [str(path) for path in paths])
        known = {str(path): [_origin(path), _first_name(book.settings, path)] for path in paths}
        action.set_setting("earlier_known", book.settings["earlier_known"], known)
    if not paths:
        return []
    said = [
        Notice(
            "starts_from",
            "Earlier books: {books}. Marks to start from: {marks:,}.",
            books=len(paths),
            marks=marks,
        )
    ]
    if repeats := sum(repeat_of(book, number) is not None for number in book.layout.questions):
        remedy = "Say whether it is when you come to mark each."
        template = "Questions that may be the same as an earlier one: {questions}."
        said.append(Notice("may_be_repeats", template, Remedy(remedy, remedy), questions=repeats))
    return list(said)


def follow_moved_books(book: Book) -> None:
    """An earlier book is found beside this one under any name, and one that has left its folder is forgotten."""
    found: dict[str, list[str | None]] = {}
    for given in book.settings["earlier"]:
        origin, name = book.settings["earlier_known"].get(given, (None, re.split(r"[/\\]", given)[-1]))
        path, beside = Path(given), book.path.resolve().with_name(re.split(r"[/\\]", given)[-1])
        places = [one for one in (path, beside) if one.exists() and one != book.path.resolve()]
        same = (one for one in (*places, *books_beside(book)) if origin and _origin(one) == origin)
        if now := next(same, None) or next(iter(places), None):
            found[str(now)] = [_origin(now) or origin, name]
        elif not path.parent.exists():  # Its disk may only be unplugged.
            found[given] = [origin, name]
    with suppress(InputError):  # A book that cannot be changed can still be read.
        book.configure(earlier=list(found), earlier_known=found)


def _origin(path: Path) -> str | None:
    with suppress(InputError):
        return _contents(path, _stamp(path)).origin
    return None


def _first_name(settings: Mapping[str, Any], path: Path) -> str:
    """Under which the teacher's word on its questions is kept."""
    return settings["earlier_known"].get(str(path), (None, path.name))[1]


def repeat_of(book: Book, number: int) -> Repeat | None:
    """The latest earlier question that could lend this one anything, and that the teacher has yet to be asked about."""
    question, decided = book.layout.questions[number], _decided(book.questions[number])
    takes_key = not (question.references or question.scheme)
    for path in map(Path, reversed(book.settings["earlier"])):
        name = _first_name(book.settings, path)
        with suppress(InputError):  # The learner reports it.
            for before in _contents(path, _stamp(path)).questions.get(wording_key(question.text), ()):
                if name not in decided and (takes_key or question_key(before) == question_key(question)):
                    return Repeat(path.name, before, name)
    return None


def decide_repeat(book: Book, number: int, version: int, *, is_same: bool, tab: str = "") -> None:
    """A question that is the same, and has no reference or scheme, takes the earlier one's."""
    with book.changing("edit", reshapes=True, tab=tab) as action:
        stored, question = question_as_seen(book, number, version)
        if (repeat := repeat_of(book, number)) is None:
            return
        edits: dict[str, Any] = {"asked_before": _decided(stored) | {repeat.first_name: is_same}}
        if is_same and not (question.references or question.scheme):
            before = repeat.question
            taken = {name: getattr(before, name) for name in ("scheme", "scheme_reading", "key_reading")}
            taken["references"] = list(before.references)
            edits |= {name: value for name, value in taken.items() if value}
        apply_edits(action, stored, edits)


class EarlierReader:
    """What the grader makes of the earlier books, kept each until it or the second opinion changes."""

    def __init__(self) -> None:
        self._books: dict[tuple[Path, object], EarlierMarks] = {}

    def marks_for(
        self,
        asked: Sequence[tuple[StoredQuestion, Question]],
        settings: Mapping[str, Any],
        scorer: Scorer,
    ) -> EarlierMarks:
        """Where two books marked the same answer to one question, the later wins."""
        opinion = tuple(settings[name] for name in _SECOND_OPINION)
        stamps = [(path, (_stamp(path), opinion)) for path in map(Path, settings["earlier"])]
        self._books = {stamp: self._books.get(stamp) or _read(stamp[0], settings, scorer) for stamp in stamps}
        found = EarlierMarks()
        for at, ((path, _), own) in enumerate(self._books.items()):
            name = _first_name(settings, path)
            same = {question_key(question) for stored, question in asked if _decided(stored).get(name)}
            for content, marks in own.training_sets.items():
                if content not in same:  # It still shows how she marks, and how the model fares.
                    marks = replace(marks, content=f"{at} {content}")
                before = found.training_sets.get(marks.content)
                found.training_sets[marks.content] = marks.with_earlier(before) if before else marks
            found.comments.update({key: text for key, text in own.comments.items() if key[0] in same})
            found.warnings.extend(own.warnings)
        return found


def marking_flags(
    layout: Layout, answers: Mapping[int, Answer], only: Collection[int] | None = None
) -> tuple[pl.Series, pl.Series]:
    """`sampled` and `apart`, as the grader takes them. A mark confirmed in a group is no test of the model."""
    rows = [answer for answer in answers.values() if only is None or answer.question in only]
    alone = not_learnt_from(layout, answers.values())
    sampled = [False if answer.in_bulk else answer.sampled for answer in rows]
    apart = [answer.apart or answer.id in alone for answer in rows]
    return pl.Series(sampled, dtype=pl.Boolean), pl.Series(apart, dtype=pl.Boolean)


def with_opinion(responses: Responses, settings: Mapping[str, Any]) -> tuple[Consulted, list[str]]:
    """With the book's second opinion, or else why not. A judge's replies come from its cache alone."""
    try:
        judge = judge_of(settings["judge"], settings["judge_model"])
        return consult(responses, settings["opinion"], judge, send=False), []
    except InputError as error:
        notice = Notice("opinion_unused", "The second opinion is not used. {why}", why=error.message)
        return consult(responses, None, None), [notice]


def _read(path: Path, settings: Mapping[str, Any], scorer: Scorer) -> EarlierMarks:
    try:
        with closing(Book(path, read_only=True)) as book:
            return _marks_in(book, settings, scorer) if book.answers else EarlierMarks()
    except InputError as error:
        template = "Nothing is learnt from the earlier book {book}. {why}"
        return EarlierMarks(warnings=[Notice("earlier_unread", template, book=path.name, why=error.message)])


def _marks_in(book: Book, settings: Mapping[str, Any], scorer: Scorer) -> EarlierMarks:
    """`settings` are the later book's. Its second opinion brings its record, where this book had it too."""
    answers, layout, found = list(book.answers.values()), book.layout, EarlierMarks()
    if settings["opinion"] != book.settings["opinion"]:
        settings = {**settings, "opinion": None}
    consulted, _ = with_opinion(layout.responses(book.answers), settings)
    fitted = GradingPipeline(scorer).fitted(consulted.responses, *marking_flags(layout, book.answers))
    for marks in fitted.training_sets.values():
        before = found.training_sets.get(marks.content)
        found.training_sets[marks.content] = marks.with_earlier(before) if before else marks
    for answer in answers:
        if answer.comment and not answer.apart and answer.id in layout.written:
            question = layout.questions[answer.question]
            found.comments[question_key(question), layout.written[answer.id].key] = answer.comment
    return found


@lru_cache(maxsize=MOST_BOOKS)
def _contents(path: Path, stamp: object) -> _Contents:
    with closing(Book(path, read_only=True)) as book:
        questions: dict[str, list[Question]] = {}
        for question in filter(lambda one: wording_key(one.text), book.layout.questions.values()):
            questions.setdefault(wording_key(question.text), []).append(question)
        marks = sum(answer.score is not None for answer in book.answers.values())
        return _Contents(questions, marks, origin_of(book))


def _stamp(path: Path) -> object:
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.is_file() else None


def _decided(question: StoredQuestion) -> dict[str, bool]:
    """By an earlier book's name, whether the teacher said that its question is this one."""
    return question.edits.get("asked_before", {})
