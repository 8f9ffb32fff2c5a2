"""A test's questions as its question paper and its mark scheme print them."""

from collections.abc import Sequence
from typing import NamedTuple

from markbook.grading.question import parts_needed
from markbook.tables.options import can_be_lettered, key_options, printed_options, shuffled
from markbook.tables.questions import Question

_LINES_A_MARK, _MOST_LINES = 2, 14


class PrintedQuestion(NamedTuple):
    question: Question
    options: list[str]
    is_lettered: bool
    keys: list[str]  # The right options.
    needs_several: bool
    prompts: list[str]  # Each is to be matched with an option.
    lines: int  # To write the answer on.


def paper_questions(questions: Sequence[Question]) -> list[PrintedQuestion]:
    return list(map(_printed, questions))


def _printed(question: Question) -> PrintedQuestion:
    pairs = [reference.partition(" -> ") for reference in question.references]
    if question.type == "other" and pairs and all(arrow for _, arrow, _ in pairs):
        options = shuffled([*(right for *_, right in pairs), *question.distractors], question)
        prompts = [left for left, *_ in pairs if left]
        return PrintedQuestion(question, options, can_be_lettered(options), [], False, prompts, 0)
    options, keys = printed_options(question), key_options(question)
    needs_several = parts_needed(question) > 1 or len(keys) > len(question.references) == 1
    lines = 1 + round(_LINES_A_MARK * (question.max_score or 1)) if question.type in ("open", "other") else 1
    return PrintedQuestion(
        question, options, can_be_lettered(options), keys, needs_several, [], min(_MOST_LINES, lines)
    )
