"""Moodle's way of writing a numerical answer: `3.14`, `3.14:0.01` or `3.13..3.15`."""

from markbook.formats.banks.bank import Answer, BadQuestionError, best, number, number_as_text
from markbook.tables.questions import Question


def numerical(text: str, answers: list[Answer]) -> tuple[Question, str | None]:
    """The question, and the tolerance of its first right answer."""
    values = [_value(answer) for answer in best(answer for answer in answers if answer[0] != "*")]
    if not values:
        raise BadQuestionError("it has no right answer")
    question = Question(type="numeric", text=text, references=tuple(dict.fromkeys(one for one, _ in values)))
    return question, number_as_text(values[0][1]) if values[0][1] else None


def _value(answer: str) -> tuple[str, float]:
    first, is_range, second = answer.partition("..")
    if not is_range:
        first, _, second = answer.partition(":")
    one, other = number(first), number(second or ("" if is_range else "0"))
    if one is None or other is None:
        raise BadQuestionError(f"the answer '{answer[:40]}' is not a number")
    if is_range:
        return number_as_text((one + other) / 2), abs(other - one) / 2
    return first.strip(), abs(other)
