"""Write the sample mark book of today's format, which later releases must go on opening.

    python scripts/make_sample_book.py

Run it when the format changes. A released format's sample is never written again.
"""

import os
from contextlib import closing
from pathlib import Path

import polars as pl

from markbook.book.details import describe_test, set_classes, set_topics
from markbook.book.imports import add_responses
from markbook.book.marks import edit_question
from markbook.book.schema import VERSION
from markbook.book.store import Book
from markbook.book.students import merge_students
from markbook.formats.responses import read_responses
from markbook.review.export import exporting
from markbook.review.session import ReviewSession

PATH = Path(__file__).parents[1] / "tests" / "book" / f"version-{VERSION}.markbook"
QUESTION = {"question_id": "q1", "question": "Which is a metal?", "reference": "Iron", "max_score": 2}
ROWS = {
    "student_id": ["s01", "s02", "s03", "s04"],
    "answer": ["铁", "Tin", "Steel", "Wood"],
    "platform_score": [None, None, None, 0],
}


def main() -> None:
    os.environ["LOGNAME"] = "teacher"  # The history names the account.
    PATH.unlink(missing_ok=True)
    with closing(Book(PATH, create=True)) as book:
        for marker, scores in (("Ann", [1, 1, 1, 0]), ("Bob", [None, 0, 1, 0])):
            rows = pl.DataFrame(ROWS | QUESTION | {"marker": marker, "score": scores})
            add_responses(book, read_responses(rows))
        merge_students(book, "s04", "s03")
        version = book.questions[1].version
        edit_question(book, 1, version, text="Which is a metal?", references=["Iron", "铁"], max_score=2)
        with book.changing("mark") as action:
            action.set(book.answers[1], score=2, comment="很好。")
        describe_test(book, name="Metals", date="2026-03-31", boundaries=[("A", 80), ("B", 50)])
        set_topics(book, {1: "Elements"})
        set_classes(book, {"s01": "7A"})
        with exporting(ReviewSession(book), to="table"):
            pass
    PATH.chmod(0o644)


if __name__ == "__main__":
    main()
