import numpy as np
import pytest

from markbook.difficulty import levels
from markbook.difficulty.bank import Item, QuestionBank
from markbook.encoders.embedder import MULTILINGUAL
from markbook.encoders.pretrained import locate


def test_equations_22_and_23_on_a_worked_example(monkeypatch):
    table = {"osmosis": [1.0, 0.0], "enzyme": [0.0, 1.0]}
    monkeypatch.setattr(levels, "token_vectors", lambda _, words: np.array([table[w] for w in words]))
    monkeypatch.setattr(levels, "everyday_vector", lambda *_: 0.0)
    items = [
        Item("a", "open", "What is the osmosis of an enzyme?", ("osmosis",)),
        Item("b", "open", "The enzyme"),
    ]
    vectors = levels.course_vectors(QuestionBank(items, np.zeros(2)), None)
    assert vectors == pytest.approx(np.array([[2 / 3, 1 / 3], [0, 1]]))
    assert levels.similarities(vectors, vectors)[0, 1] == pytest.approx(5**-0.5)


def test_related_subjects_are_nearer_across_languages_too(make_bank):
    bank = make_bank(dict.fromkeys(["biology", "botany", "history"], 0.5), size=10)
    chinese = Item("生物", "open", "细胞膜上的蛋白质和基因、叶片、血液、组织有什么关系？")
    vectors = levels.course_vectors(QuestionBank([*bank.items, chinese], np.zeros(31)), locate(MULTILINGUAL))
    found = levels.similarities(vectors, vectors)
    assert found[0, 1] > found[0, 2] + 0.2
    assert found[3, 0] > found[3, 2]
