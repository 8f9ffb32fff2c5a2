"""grade, analyze, predict, with no edit between. The class is invented and its marks are model-labelled."""

import json

import polars as pl
import pytest

# A question, its reference, a right answer in other words, and a wrong one.
QUESTIONS = [
    ("What do roots take in?", "water", "they soak up water", "sunlight"),
    ("What pumps the blood?", "the heart", "the heart does", "the lungs"),
    ("Which gas do we need to breathe?", "oxygen", "it is oxygen", "helium"),
    ("What pulls a ball down?", "gravity", "the force of gravity", "magnets"),
    ("Why does ice float?", "it is less dense than water", "lower density than water", "it is cold"),
    ("What is osmosis?", "water crossing a membrane", "water moves through a membrane", "cell division"),
    ("What does a catalyst do?", "it speeds up a reaction", "makes a reaction faster", "it adds heat"),
    ("Why is the sky blue?", "air scatters blue light", "blue light is scattered by air", "the sea"),
]
STUDENTS = 16


def test_the_loop(cli, tmp_path):
    rows = []
    for number, (question, reference, right, wrong) in enumerate(QUESTIONS):
        for student in range(STUDENTS):
            knows = student >= 2 + number
            answer = wrong if not knows else right if student % 3 == 0 else reference
            score = 2 * knows if student % 2 else None
            rows.append((f"s{student:02}", f"Q{number}", question, reference, answer, score, 2))
    rows.append(("s00", "rare", "What is a cell?", "the unit of life", "a room", 0, 2))
    names = ["student_id", "question_id", "question", "reference", "answer", "score", "max_score"]
    answers, marks, measured, new, predicted = (tmp_path / f"{name}.csv" for name in "abcde")
    pl.DataFrame(rows, names, orient="row").write_csv(answers)
    pl.DataFrame({"question_id": ["new"], "question": ["Why do metals conduct?"]}).write_csv(new)

    assert cli("grade", answers, "-o", marks).code == 0
    run = cli("analyze", marks, "-o", measured, "--min-responses", 5, "--json")
    assert run.code == 0
    assert cli("predict", measured, new, "-o", predicted).code == 0

    settled = pl.read_csv(marks).filter(pl.col("status") != "review")
    expected = settled.group_by("question_id", maintain_order=True).agg(
        n=pl.len(),
        difficulty=1 - pl.col("mark").mean() / 2,
        machine_share=(pl.col("status") == "auto").mean(),
    )
    table = pl.read_csv(measured)
    assert 0 < json.loads(run.out)["machine_share"] < 1
    for name in ("n", "difficulty", "machine_share"):
        assert table[name].to_list() == pytest.approx(expected[name].to_list())
    filled_in = pl.read_csv(predicted).drop_nulls("predicted")
    assert filled_in["question_id"].to_list() == ["rare", "new"]  # one mark is too few to learn from
    assert filled_in["predicted"].is_between(0, 1).all()
