"""A test's questions as its question paper and its mark scheme print them."""

from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

from markbook.tables.questions import Question

_LINES_A_MARK, _MOST_LINES = 2, 14


class PrintedQuestion(NamedTuple):
    question: Question
    options: list[str]
    lines: int  # To write the answer on.


def paper_questions(questions: Sequence[Question]) -> list[PrintedQuestion]:
    return [PrintedQuestion(one, _options(one), _lines(one)) for one in questions]


def _options(question: Question) -> list[str]:
    """In an order that is the same at each printing, and does not give the key away."""
    keys = [part for reference in question.references for part in reference.split(" ; ")]
    options = list(dict.fromkeys([*keys, *question.distractors])) if question.distractors else []
    if all(len(option) == 1 for option in options):
        return sorted(options)
    return sorted(options, key=lambda option: crc32(f"{option}\n{question.text}".encode(errors="replace")))


def _lines(question: Question) -> int:
    if question.type != "open":
        return 1
    return min(_MOST_LINES, 1 + round(_LINES_A_MARK * (question.max_score or 1)))
