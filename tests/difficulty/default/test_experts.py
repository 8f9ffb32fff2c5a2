from dataclasses import replace

import numpy as np
import pytest

from markbook.difficulty.bank import Item, QuestionBank
from markbook.difficulty.default.experts import CourseSimilarity
from markbook.difficulty.fitting import Fitter

pytestmark = pytest.mark.usefixtures("word_pieces_only")


def test_a_short_question_on_a_topic_of_long_ones_counts_as_harder():
    random = np.random.default_rng(0)
    items, labels = [], []
    for course, topics in {"a": ("leaf", "gene"), "b": ("king", "army"), "new": ("coat", "ship")}.items():
        for hard in random.integers(0, 2, 80):
            items.append(
                Item(course, "blank", f"{topics[hard]} " * random.integers(3, 8 + 12 * hard), ("x",))
            )
            labels.append(0.3 + 0.4 * hard + 0.05 * random.normal())
    model = Fitter(QuestionBank(items, np.array(labels))).fit(np.arange(160, 240))
    pair = [Item("new", "blank", f"{topic} " * 5, ("x",)) for topic in ("coat", "ship")]
    easy, hard = model.forecast(pair).predicted
    elsewhere = model.forecast([replace(item, course="never seen") for item in pair]).predicted
    assert hard - easy > 0.1 + abs(np.diff(elsewhere)[0])


def test_a_course_borrows_most_from_the_like_and_full_and_nothing_from_itself():
    similar = CourseSimilarity(np.array([[1, 0.75, 0.25]] * 3), {}, np.zeros(0))
    sources = np.arange(3)
    assert similar.shares(0, sources, np.ones(3)) == pytest.approx([0, 1.5 / 3, 0.5 / 3])
    assert similar.shares(None, sources, np.array([1, 0.25, 0.25])) == pytest.approx([0.5, 0.125, 0.125])
    assert similar.shares(0, sources[:1], np.ones(1)).tolist() == [0]
