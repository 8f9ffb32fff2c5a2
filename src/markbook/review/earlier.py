"""Starting a book from earlier ones: the teacher's leniency, the model's record, and repeated questions.

The earlier books are read from their own files whenever they change. No student's text is copied into the new
one, so deleting a student from the book that holds them is enough.
"""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from markbook.book.schema import SUFFIX, Answer
from markbook.book.store import Book
from markbook.errors import InputError
from markbook.grading.adaptation.training_set import TrainingSet
from markbook.grading.pipeline import GradingPipeline
from markbook.grading.question import question_key
from markbook.grading.scorer import Scorer
from markbook.tables.identifiers import text_key
from markbook.tables.questions import Question
from markbook.tables.wording import count

MOST_BOOKS = 50


@dataclass(frozen=True)
class EarlierMarks:
    training_sets: dict[str, TrainingSet] = field(default_factory=dict)  # By `question_key`.
    comments: dict[tuple[str, str], str] = field(default_factory=dict)  # By that, and an answer's key.
    warnings: list[str] = field(default_factory=list)


def books_beside(book: Book) -> list[Path]:
    """The other books in its folder, the latest first."""
    others = [path for path in book.path.resolve().parent.glob(f"*{SUFFIX}") if not path.samefile(book.path)]
    return sorted(others, key=lambda path: -path.stat().st_mtime)


def start_from(book: Book, paths: Sequence[Path]) -> list[str]:
    """Learn from these books from now on. A repeated question with no reference or scheme takes the earlier one's."""
    paths = list(dict.fromkeys(path.expanduser().resolve() for path in paths))
    if len(paths) > MOST_BOOKS:
        raise InputError(f"A book can start from at most {MOST_BOOKS} others.")
    if book.path.resolve() in paths:
        raise InputError("A mark book cannot start from itself.", file=book.path)
    known: dict[str, Question] = {}
    marks = 0
    for path in paths:
        with closing(Book(path, read_only=True)) as earlier:
            known |= {
                text_key(one.text): one for one in earlier.layout.questions.values() if _is_worded(one.text)
            }
            marks += sum(answer.score is not None for answer in earlier.answers.values())
    repeated = 0
    with book.changing("start from", reshapes=True) as action:
        action.set_setting("earlier", book.settings["earlier"], [str(path) for path in paths])
        for number, question in book.layout.questions.items():
            if before := known.get(text_key(question.text)):
                repeated += 1
                if not (question.references or question.scheme):
                    taken = {"references": list(before.references), "scheme": before.scheme}
                    stored = book.questions[number]
                    action.set_question(
                        stored, edits=stored.edits | {name: one for name, one in taken.items() if one}
                    )
    if not paths:
        return []
    said = f"Starting from {count(marks, 'mark')} in {count(len(paths), 'earlier book')}."
    return [f"{said} Asked again: {count(repeated, 'question')}." if repeated else said]


def stamp_of(paths: Sequence[str]) -> list[object]:
    """It changes when any of the books does."""
    found = [Path(path) for path in paths]
    return [
        (path, path.stat().st_mtime_ns, path.stat().st_size) if path.is_file() else path for path in found
    ]


def read_earlier(paths: Sequence[str], scorer: Scorer) -> EarlierMarks:
    """Where two books marked the same answer to one question, the later in `paths` wins."""
    found = EarlierMarks()
    for path in map(Path, paths):
        try:
            with closing(Book(path, read_only=True)) as book:
                _add(found, book, scorer)
        except InputError as error:
            found.warnings.append(f"Nothing is learnt from the earlier book {path.name}. {error.message}")
    return found


def marking_flags(answers: Sequence[Answer]) -> tuple[pl.Series, pl.Series]:
    """`sampled` and `apart`, as the grader takes them. A mark confirmed in a group is no test of the model."""
    sampled = [False if answer.in_bulk else answer.sampled for answer in answers]
    return pl.Series(sampled, dtype=pl.Boolean), pl.Series(
        [answer.apart for answer in answers], dtype=pl.Boolean
    )


def _add(found: EarlierMarks, book: Book, scorer: Scorer) -> None:
    answers, layout = list(book.answers.values()), book.layout
    if not answers:
        return
    fitted = GradingPipeline(scorer).fitted(layout.responses(book.answers), *marking_flags(answers))
    for marks in fitted.training_sets.values():
        # Another class's words are never quoted in this one's reasons.
        marks = replace(marks, labels={key: replace(label, text="") for key, label in marks.labels.items()})
        before = found.training_sets.get(marks.content)
        found.training_sets[marks.content] = marks.with_earlier(before) if before else marks
    for answer in answers:
        if answer.comment and not answer.apart and answer.id in layout.written:
            question = layout.questions[answer.question]
            found.comments[question_key(question), layout.written[answer.id].key] = answer.comment


def _is_worded(text: str) -> bool:
    """A label such as "Question 1" does not show that two questions are one."""
    return len(text_key(text)) > 12 or (len(text) > 5 and not text.isascii())
