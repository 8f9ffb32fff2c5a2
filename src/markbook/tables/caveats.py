"""Why none of a question's answers is marked automatically. A table holds the English, in `marking_caveat`."""

from markbook.notices import Phrase

OWN_CONDITIONS = Phrase("The bank marks by conditions of its own, which Markbook does not apply.")
ANY_OTHER_ANSWER = Phrase("The bank gives marks for any other answer, which Markbook does not.")
PATTERN = Phrase("The bank has a pattern for wrong or partly right answers, which Markbook does not apply.")
PARTLY_RIGHT_RANGE = Phrase(
    "The bank gives less than full marks for a range of numbers, which Markbook does not."
)
UNIT_PENALTY = Phrase("The bank takes marks off for a missing or wrong unit, which Markbook does not.")
PENALTY = Phrase("The bank takes marks off for a wrong answer, which Markbook does not.")
HELD_ZERO = Phrase("Canvas shows 0, which may be your mark or may mean that it is not marked yet.")

_KNOWN = (OWN_CONDITIONS, ANY_OTHER_ANSWER, PATTERN, PARTLY_RIGHT_RANGE, UNIT_PENALTY, PENALTY, HELD_ZERO)


def in_cell(cell: str | None) -> str:
    """One of these can be translated again. Any other is the teacher's own text."""
    return next((one for one in _KNOWN if one == cell), cell or "")
