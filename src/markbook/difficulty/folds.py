"""Which labels to hide in turn: whole courses, or questions with repeated stems kept together."""

import numpy as np

from markbook.difficulty.bank import Bank, rows_by
from markbook.text.cleaning import fold

# A course with fewer labels says too little about how a model does there.
MIN_COURSE_LABELS = 10


def course_folds(bank: Bank, most: int, *, remaining: int = MIN_COURSE_LABELS) -> list[np.ndarray]:
    """Labelled rows, by course; courses share a fold if there are more than `most`.

    A fold is kept only if it leaves `remaining` labels to learn from.
    """
    courses = [bank.labelled[rows] for _, rows in rows_by(bank.courses[bank.labelled])]
    courses = sorted((rows for rows in courses if len(rows) >= MIN_COURSE_LABELS), key=len, reverse=True)
    folds = [np.sort(np.concatenate(courses[start::most])) for start in range(min(most, len(courses)))]
    return [rows for rows in folds if len(bank.labelled) - len(rows) >= remaining]


def question_folds(bank: Bank, count: int, seed: int, rows: np.ndarray | None = None) -> list[np.ndarray]:
    """The labelled rows (or `rows`) dealt into at most `count` folds, each course spread evenly."""
    rows = bank.labelled if rows is None else rows
    groups = stem_groups(bank, rows)
    firsts = np.unique(groups, return_index=True)[1]
    shuffled = np.random.default_rng(seed).permutation(len(firsts))
    fold_of = np.empty(len(firsts), dtype=np.intp)
    fold_of[np.lexsort((shuffled, bank.cells[rows[firsts]]))] = np.arange(len(firsts)) % count
    return [rows[positions] for _, positions in rows_by(fold_of[groups])]


def stem_groups(bank: Bank, rows: np.ndarray) -> np.ndarray:
    """A number for each row, shared by rows that ask the same thing."""
    stems = [fold(bank.items[row].stem) for row in rows]
    if 2 * len(set(stems)) < len(stems):  # Mostly "Which is true?": there the options are the question.
        stems = [f"{stem}\n{fold(bank.items[row].key)}" for stem, row in zip(stems, rows, strict=True)]
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(stem, len(numbers)) for stem in stems], dtype=np.intp)
