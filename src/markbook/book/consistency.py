"""Where she gave like answers different marks."""

from collections.abc import Iterable

import numpy as np

from markbook.grading.confidence import is_wrong
from markbook.grading.lessons import Lesson, digest

# Cosines. Alike in meaning alone would pair an answer with its opposite.
_IN_MEANING = 0.9
_IN_SPELLING = 0.75
_MOST = 20  # pairs a question


def unlike_marks(lesson: Lesson, keys: Iterable[str]) -> list[tuple[str, str]]:
    """Pairs of keys of like answers whose marks are over a fifth of the maximum apart, the most alike first."""
    if lesson.views is None:
        return []
    shares, views = lesson.column("share"), lesson.views
    meaning, spelling = views.meaning @ views.meaning.T, views.spelling @ views.spelling.T
    is_odd = (meaning >= _IN_MEANING) & (spelling >= _IN_SPELLING) & is_wrong(shares[:, None], shares)
    pairs = sorted(np.argwhere(np.triu(is_odd)).tolist(), key=lambda pair: -spelling[pair[0], pair[1]])
    key_of = {digest(key): key for key in keys} if pairs else {}
    found = ([key_of.get(lesson.learnt[row], "") for row in pair] for pair in pairs)
    return [(first, second) for first, second in found if first and second][:_MOST]
