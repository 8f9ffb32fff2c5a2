"""Comparisons in other words than "than": from the other side, with a side left out, or called equal."""

import pytest

import markbook
from markbook.grading.guards.checks import Guards
from markbook.grading.question import prepare
from markbook.tables.questions import Question

STEEL = Question(text="为什么钢刀能切开铅块？", references=("钢的硬度比铅大",))
HILL = Question(text="山顶为什么比山脚冷？", references=("海拔越高，气温越低",))
TYRE = Question(text="轮胎为什么有花纹？", references=("为了增大摩擦",))
LEAF = Question(text="仙人掌的叶为什么变成刺？", references=("减弱蒸腾作用，减少水分的散失",))
KNIFE = Question(text="Why can a knife cut lead?", references=("Steel is harder than lead.",))


def found(question, answer):
    prepared, guards = prepare(question), Guards(question)
    key, reference = prepared.key(answer), prepared.references[0]
    suspicion = guards.check(key, reference, []) or guards.restated(key, reference)
    return suspicion and suspicion.notice.code


@pytest.mark.parametrize(
    ("question", "expected", "answers"),
    [
        (STEEL, "restated", ["铅不如钢硬", "铅没有钢硬", "铅比钢软", "铅的硬度没有钢高"]),
        (STEEL, "reversed", ["铅更硬", "与钢相比，铅的硬度更大", "铅的硬度超过钢", "钢没有铅硬", "钢比铅软"]),
        (STEEL, "called_equal", ["钢的硬度和铅一样大"]),
        (STEEL, None, ["钢更硬", "钢比铅硬", "与铅相比，钢的硬度更大", "铅比钢小", "铅不如钢重"]),
        (HILL, "reversed", ["海拔越高，气温越高", "海拔越低，气温越低"]),
        (TYRE, "reversed", ["为了减小摩擦"]),
        (LEAF, None, ["减少水分散失", "减弱蒸腾作用减少水分散失"]),
        (LEAF, "keywords", ["散失 水分 蒸腾作用 减少"]),
        (KNIFE, "restated", ["Lead is softer than steel"]),
        (KNIFE, "reversed", ["Lead is harder", "Steel is not as hard as lead"]),
        (KNIFE, None, ["Steel is harder"]),
    ],
)
def test_which_guard_speaks(question, expected, answers):
    assert {answer: found(question, answer) for answer in answers} == dict.fromkeys(answers, expected)


def test_what_is_suggested_for_a_comparison_and_its_reverse():
    marks = {"钻石硬度比玻璃高": 2, "玻璃不如钻石硬": 2, "玻璃的硬度比钻石大": 0, "玻璃更硬": 0}
    asked = {"question": "为什么钻石能划玻璃？", "reference": "钻石的硬度比玻璃大", "max_score": 2}
    table = markbook.grade([asked | {"answer": answer} for answer in marks]).table
    assert dict(table.select("answer", "mark").rows()) == marks
    assert "heap" not in table["reason"][0] and set(table["status"]) == {"review"}
