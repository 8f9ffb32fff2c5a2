"""A reason follows the language in use, and nothing else about a mark does."""

import re
from importlib.resources import files

import polars as pl
import pytest

import markbook
from markbook.grading.reasons import decoded, encoded
from markbook.notices import Notice, Phrase, Plural
from markbook.schemes.parser import rubric_of
from markbook.schemes.rubric import meaning_of
from markbook.tables.questions import Question
from markbook.translation import speaking

EXAMPLE = files("markbook") / "example" / "zh"
QUESTIONS = str(EXAMPLE / "questions.csv")


@pytest.fixture(scope="module")
def graded():
    rows = pl.read_csv(str(EXAMPLE / "answers.csv"), infer_schema=False).filter(
        pl.col("题号").is_in(["1", "2", "5"])
    )
    return [markbook.grade(rows, questions=QUESTIONS, language=one).table for one in ("en", "zh")]


def test_only_the_reason_is_translated(graded):
    english, chinese = graded
    assert english.drop("reason").equals(chinese.drop("reason"))
    assert not [reason for reason in chinese["reason"] if re.search(r"[a-z]{3} [a-z]{2}", reason)]
    reasons = dict(chinese.select("answer", "reason").rows())
    assert reasons["4米/秒"] == "与参考答案 4 m/s 相等。"
    assert reasons["水和土壤。"].startswith(
        "答出得分点 2（水/H2O），依据是“水”。缺少得分点 1（二氧化碳/CO2）。"
    )


def test_a_file_graded_in_chinese_is_graded_again_like_one_in_english(graded, tmp_path):
    graded[1].write_csv(tmp_path / "marked.csv")
    assert markbook.grade(tmp_path / "marked.csv").table["reason"].equals(graded[0]["reason"])


def test_a_clause_that_meets_two_criteria_is_quoted_once():
    answer = "减少蒸腾作用让水分少散失这样更容易成活"
    row = {"question": "为什么要剪叶？", "scheme": "降低蒸腾作用（1分）；减少水分散失（1分）", "max_score": 2}
    [reason] = markbook.grade([row | {"answer": answer}], language="zh").table["reason"]
    assert reason.startswith(f"答出得分点 1（降低蒸腾作用）；2（减少水分散失），依据是“{answer}”。")


def test_plurals_and_phrases_survive_in_a_cell():
    rows = Phrase(Plural("{number} row", "{number} rows"), number=2)
    [found] = decoded(encoded([Notice("left", "Left: {rows}.", rows=rows)]))
    assert found == "Left: 2 rows." and found.parameters["rows"].template.many == "{number} rows"


def test_what_a_judge_is_told_of_a_scheme_does_not_follow_the_reader():
    with speaking("zh"):
        rubric = rubric_of(Question(text="Name two.", scheme="Any two from: salt; sand; clay", max_score=2))
        assert "Of criteria 1, 2, 3, any 2 count." in "\n".join(map(meaning_of, rubric.reading.rows))
