import json
import re

import polars as pl
import pytest

from markbook import Result, analyze
from markbook.reports.analysis import model_curve, render_report


def test_worst_first_with_advice_and_plots_from_the_result_alone(shared):
    result = analyze(shared / "data/logs/sat12.csv", irt="2pl")
    page = render_report(Result(result.table, json.loads(json.dumps(result.summary))))
    cards = page.split('<section class="question"')[1:]
    assert len(cards) == 32 and "wrong idea" not in page
    assert all(text in cards[0] for text in ("q32", "probably mis-keyed", "Check the key", "the key?"))
    assert all(card.count("<polyline") == 2 and 'class="bar"' in card for card in cards)
    assert set(re.findall(r'(?:src|href)="(#|data:|[^"]*)', page)) == {"#", "data:"}


def test_users_text_stays_text():
    attack = "<script>alert(1)</script> $x^$ 渗透"
    rows = [
        (student, f"{attack}{q}", attack + str(student % 2), student % 2)
        for student in range(12)
        for q in "ab"
    ]
    frame = pl.DataFrame(rows, ["student_id", "question_id", "answer", "score"], orient="row")
    page = render_report(analyze(frame.with_columns(assessment=pl.lit(attack), question="question_id")))
    assert "<script" not in page and "&lt;script&gt;alert(1)&lt;/script&gt; $x^$ 渗透" in page


def test_a_page_with_almost_nothing_to_show():
    frame = pl.DataFrame({"student_id": "s01", "question_id": ["a", "b"], "score": [1, None]})
    page = render_report(analyze(frame, irt="gpcm"))
    assert "Too few responses" in page and "None" not in page


def test_the_model_curve_is_at_half_marks_where_ability_equals_difficulty():
    curve = dict(model_curve({"irt_a": 2, "irt_b": 0, "irt_step_1": -1, "irt_step_2": 1, "irt_step_3": None}))
    assert curve[0.5] == pytest.approx(0.5) and curve[0] < 0.02 and curve[1] > 0.98


def test_a_page_names_no_flag():
    rows = [(student, question, student % 3 / 2) for student in range(12) for question in "ab"]
    result = analyze(pl.DataFrame(rows, ["student_id", "question_id", "score"], orient="row"), irt="rasch")
    assert any("--irt gpcm" in warning for warning in result.summary["warnings"])
    page = render_report(result)
    assert "counts only full marks as right" in page and "--irt" not in page
