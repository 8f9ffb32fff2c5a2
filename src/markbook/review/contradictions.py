"""The teacher's marks that a later change to the question's references or scheme goes against.

The grader has learnt from those very marks, so it is asked without them, once with the question as it was when
each was given and once as it is now. A mark that it disagreed with all along is not the edit's doing.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from markbook.book.layout import Layout
from markbook.book.schema import Answer, StoredQuestion
from markbook.book.store import Book
from markbook.tables.responses import Responses

_EDITS = """
SELECT id, question, field, old FROM changes JOIN actions ON action = id
WHERE answer IS NULL AND field IN ('facts', 'edits') AND kind != 'undo' AND NOT undone ORDER BY changes.rowid DESC
"""
_LAST_MARKED = """
SELECT max(id) FROM changes JOIN actions ON action = id
WHERE answer = ? AND field IN ('score', 'added') AND kind NOT IN ('undo', 'edit') AND NOT undone
"""
# Shares of the maximum: how far the new question's mark must be from the teacher's, and how much further than before.
_FAR = 0.35
_FURTHER = 0.2

Unaided = Callable[
    [Responses], list[tuple[float, float]]
]  # Each row's mark and estimate, with no marks to go by.


@dataclass(frozen=True)
class Contradiction:
    mark: float  # What the question as it stands would give.
    marked_in: int  # The action that gave the teacher's mark.


@dataclass(frozen=True)
class Contradictions:
    layout: Layout | None = None
    found: dict[int, Contradiction] = field(default_factory=dict)

    def of(self, book: Book, answer: Answer) -> float | None:
        """The mark now suggested in place of the teacher's, unless that has since been given again."""
        found = self.found.get(answer.id) if self.layout is book.layout else None
        if found and answer.score is not None and _last_marked(book, answer) == found.marked_in:
            return found.mark
        return None


def find_contradictions(book: Book, unaided: Unaided) -> Contradictions:
    """Call it without the book's lock, since it reads the answers again."""
    with book.lock:
        layout, questions, columns = book.layout, book.questions, book.settings["columns"]
        earlier = _earlier_questions(book)
        marked = [
            (answer, _last_marked(book, answer))
            for answer in book.answers.values()
            if answer.question in earlier and answer.score is not None and answer.id in layout.written
        ]
    # Answers by question and by the first edit after their mark.
    cohorts: defaultdict[tuple[int, int], dict[int, Answer]] = defaultdict(dict)
    for answer, action in marked:
        if later := [edit for edit in earlier[answer.question] if edit > action]:
            cohorts[answer.question, min(later)][answer.id] = replace(answer, score=None, criteria=None)
    found, marked_in = dict[int, Contradiction](), {answer.id: action for answer, action in marked}
    scores = {answer.id: answer.score or 0.0 for answer, _ in marked}
    for (number, edit), answers in cohorts.items():
        old, new = (_alone(one, answers, columns) for one in (earlier[number][edit], questions[number]))
        marks = _turned_against([scores[row] for row in answers], old, new, unaided)
        found |= {
            row: Contradiction(marks[at], marked_in[row]) for at, row in enumerate(answers) if at in marks
        }
    return Contradictions(layout, found)


def _turned_against(
    scores: list[float], old: Responses, new: Responses, unaided: Unaided
) -> dict[int, float]:
    """The new marks of those rows whose scores the change from `old` to `new` goes against."""
    maxima = old.rows["max_score"], new.rows["max_score"]
    if _key(old) == _key(new) or not any(_key(new)) or not all(column.min() for column in maxima):
        return {}
    found = {}
    for row, ((_, before), (mark, now)) in enumerate(zip(unaided(old), unaided(new), strict=True)):
        maximum = maxima[1][row]
        share = scores[row] / maximum
        gap_before = abs(before / maxima[0][row] - share) if any(_key(old)) else _FAR
        if abs(mark / maximum - share) >= _FAR and abs(now / maximum - share) >= gap_before + _FURTHER:
            found[row] = mark
    return found


def _earlier_questions(book: Book) -> dict[int, dict[int, StoredQuestion]]:
    """For each question that was changed, how it stood before each action that changed it."""
    standing, earlier = dict(book.questions), defaultdict[int, dict[int, StoredQuestion]](dict)
    for action, number, name, old in book.query(_EDITS):
        if number in standing:
            earlier[number][action] = standing[number] = replace(standing[number], **{name: json.loads(old)})
    return earlier


def _last_marked(book: Book, answer: Answer) -> int:
    return book.query(_LAST_MARKED, answer.id)[0][0] or 0


def _alone(question: StoredQuestion, answers: Mapping[int, Answer], columns: list[str]) -> Responses:
    return Layout({question.id: question}, answers, columns).responses(answers)


def _key(responses: Responses) -> tuple[tuple[str, ...], str]:
    (question,) = responses.questions
    return question.references, question.scheme
