import numpy as np
import pytest

from markbook.difficulty.bank import Item, QuestionBank
from markbook.difficulty.levels import Levels


def bank_at(**courses):
    """A course is (level, labels). Labels lie 0.1 above and below in turn, and one more row has none."""
    items, labels = [], []
    for name, (level, size) in courses.items():
        items += [Item(name, "choice", "?")] * (size + 1)
        labels += [level + 0.1 * (-1) ** number for number in range(size)] + [np.nan]
    return QuestionBank(items, np.array(labels))


def level_of(levels, course, kind="choice"):
    return [float(part[0]) for part in levels.of([Item(course, kind, "?")])]


def fitted(bank, similarity=None):
    similarity = np.eye(len(bank.course_names)) if similarity is None else np.array(similarity)
    return Levels.fit(bank, np.zeros(len(bank)), similarity, 0.1)


def test_a_new_course_borrows_from_the_one_that_it_resembles():
    bank = bank_at(low=(0.3, 100), high=(0.5, 100), new=(0, 0))
    near_high = fitted(bank, [[1, 0.1, 0.1], [0.1, 1, 0.9], [0.1, 0.9, 1]])
    assert level_of(fitted(bank), "new")[0] == pytest.approx(0.4, abs=1e-6)
    assert 0.44 < level_of(near_high, "new")[0] < 0.5
    assert level_of(near_high, "never seen")[0] == pytest.approx(0.4, abs=1e-6)


def test_labels_take_over_and_remove_the_doubt():
    found = [level_of(fitted(bank_at(old=(0.3, 100), new=(0.4, size))), "new") for size in (0, 4, 100)]
    levels, doubts = zip(*found, strict=True)
    assert levels[0] < levels[1] < levels[2] == pytest.approx(0.4, abs=0.01)
    assert doubts[0] > doubts[1] > doubts[2]


def test_a_few_labels_far_from_every_other_course_are_believed():
    others = {f"course {number}": (0.3, 100) for number in range(10)}
    assert level_of(fitted(bank_at(**others, new=(0.8, 4))), "new")[0] == pytest.approx(0.8, abs=0.02)


def test_teaching_is_the_normal_posterior_and_stays_in_its_course():
    bank = bank_at(new=(0.45, 4))
    updated = Levels.flat(["old"], 0.4, 0.05).updated(bank, np.zeros(len(bank)), 0.1)
    # The prior and the four labels both have variance 0.0025, so they meet half way.
    assert level_of(updated, "new") == pytest.approx([0.425, 0.00125**0.5])
    assert 0.4 < level_of(updated, "new", "blank")[0] < 0.425
    assert level_of(updated, "old") == level_of(updated, "other") == pytest.approx([0.4, 0.05])
