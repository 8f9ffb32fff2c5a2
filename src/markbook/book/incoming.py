"""Reading the files of an import, with whatever the book adds to them."""

from collections.abc import Sequence
from pathlib import Path

from markbook import formats
from markbook.book.doubts import Decisions
from markbook.book.layout import text_frame
from markbook.book.namesakes import with_namesakes_apart
from markbook.book.planned import planned_for
from markbook.book.schema import all_answers
from markbook.book.store import Book
from markbook.errors import InputError
from markbook.formats.reading import AS_GUESSED, Reading
from markbook.formats.responses import read_responses
from markbook.notices import Notice
from markbook.tables.responses import Responses, prepare_responses
from markbook.tables.table import Table

OWN_ANSWER = "answer of the book"  # A column that says which, when the book's own rows are read again.


def read_files(
    book: Book | None,
    files: Sequence[Path],
    questions: Path | None = None,
    reading: Reading = AS_GUESSED,
    decisions: Decisions | None = None,
) -> Responses:
    """The answers in `files` or, with none, the book's own, completed from `questions`."""
    if files:
        responses = read_responses(list(files), questions, reading, needs_answers=False)
        if (
            book
            and not questions
            and (plan := planned_for(book, responses.questions, decisions or Decisions()))
        ):
            responses = read_responses(list(files), plan, reading, needs_answers=False)
        table = responses.table
        if not (book and book.answers) and "answer" not in table.frame.columns:
            if "platform_slot" in table.frame.columns:
                raise table.error(
                    Notice(
                        "grades_alone",
                        "This download has marks but no answers. Add the Responses download with it, or first.",
                    )
                )
            table.require("answer")
        return with_namesakes_apart(responses)
    if questions is None or book is None or not book.answers:
        raise InputError(Notice("questions_alone", "Give a file of answers as well."), file=questions)
    with book.lock:
        rows = [
            book.questions[answer.question].facts | answer.cells | {OWN_ANSWER: str(answer.id)}
            for answer in all_answers(book.database, as_filed=True).values()
            if answer.id in book.answers
        ]
        frame = text_frame(rows, book.settings["columns"]).drop("guessed_max", strict=False)
    return prepare_responses(
        Table(frame), formats.load(questions, Reading(encoding=reading.encoding), kind="questions")
    )
