"""Whose script each is, from the name or number that was read on it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz import fuzz
from scipy.optimize import linear_sum_assignment

from markbook.paper.rows import squashed

_POSSIBLE, _SURE, _LEAD = 0.55, 0.85, 0.15
_LABELS = re.compile(
    r"\b(?:student|name|number|no|id|class|date)\b|姓\s*名|学\s*号|考\s*号|班\s*级", re.IGNORECASE
)
_AS_DIGITS = str.maketrans("olisbz", "011582")


@dataclass(frozen=True)
class NameMatch:
    student_id: str | None
    sure: bool  # Otherwise the teacher must be asked.
    others: tuple[str, ...] = ()  # The next most likely students.


def match_names(written: Sequence[str], students: Mapping[str, str]) -> list[NameMatch]:
    """One student at most for each script, and one script at most for each student.

    A match is sure only if no other student is near to the script, and no other script is near to the student.
    """
    ids = list(students)
    if not (ids and written):
        return [NameMatch(None, False) for _ in written]
    texts = [_LABELS.sub(" ", text) for text in written]
    names = np.array([[_name_likeness(text, students[one]) for one in ids] for text in texts])
    numbers = np.array([[_number_likeness(text, one) for one in ids] for text in texts])
    # One misread digit gives a classmate's number, so a number alone is sure only if no classmate's is that near.
    scores = np.maximum(names, numbers) + 0.3 * np.minimum(names, numbers) ** 4
    chosen = dict(
        zip(*linear_sum_assignment(np.where(scores >= _POSSIBLE, scores**3, 0), maximize=True), strict=True)
    )
    matches = []
    for script, row in enumerate(scores):
        student = chosen.get(script)
        student = student if student is not None and row[student] >= _POSSIBLE else None
        others = tuple(ids[other] for other in np.argsort(-row)[:4] if other != student and row[other] > 0.3)[
            :3
        ]
        if student is None:
            matches.append(NameMatch(None, False, others))
            continue
        rival = max(
            np.delete(row, student).max(initial=0), np.delete(scores[:, student], script).max(initial=0)
        )
        matches.append(
            NameMatch(ids[student], bool(row[student] >= _SURE and row[student] - rival >= _LEAD), others)
        )
    return matches


def _name_likeness(text: str, name: str) -> float:
    """In either order of given and family name, and among other words such as a class or a date."""
    words = [squashed(word) for word in re.split(r"[\s,]+", name) if squashed(word)]
    read = [word for word in map(squashed, re.split(r"[\s,:：\d]+", text)) if word]
    runs = {"".join(read[start:end]) for start in range(len(read)) for end in range(start + 1, len(read) + 1)}
    orders = {"".join(words[turn:] + words[:turn]) for turn in range(len(words))}
    return max((fuzz.ratio(run, order) for run in runs for order in orders), default=0) / 100


def _number_likeness(text: str, student_id: str) -> float:
    wanted = squashed(student_id)
    pieces = [squashed(piece) for piece in [*re.split(r"[\s:：]+", text), *re.findall(r"\d[\d ]*", text)]]
    if wanted.isdigit():
        pieces = [piece.translate(_AS_DIGITS) for piece in pieces if any(map(str.isdigit, piece))]
    likeness = max((fuzz.ratio(piece, wanted) for piece in pieces), default=0) / 100
    if len(wanted) < 4:  # It could as well be the class or the date.
        return 0.8 * (likeness == 1)
    return (
        1.0
        if likeness == 1
        else 0.88
        if likeness >= 1 - 1.01 / len(wanted) and len(wanted) > 5
        else 0.8 * likeness
    )
