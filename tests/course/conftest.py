from contextlib import closing

import polars as pl
import pytest

from markbook.book.imports import add_responses
from markbook.book.store import Book
from markbook.formats.responses import read_responses

CHOICE = {
    "question_id": "q1",
    "question": "Which is a metal?",
    "reference": "Iron",
    "distractor_1": "Wood",
    "max_score": 2,
    "answer": "Iron",
}


@pytest.fixture
def make_book(tmp_path):
    """`make_book("quiz", student_id=[...], score=[...])`. The question is a choice, which needs no encoder."""

    def make(name, **columns):
        path = tmp_path / f"{name}.markbook"
        with closing(Book(path, create=True)) as book:
            add_responses(book, read_responses(pl.DataFrame(CHOICE | columns)))
        return path

    return make
