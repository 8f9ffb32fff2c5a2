"""Suggestions under a scheme, for answers that resemble a right one and are not."""

import polars as pl

import markbook

GASES = "Name the two products of burning methane.", "carbon dioxide (1)\nwater (1)", 2
ACID = "Name the acid and the alkali.", "hydrochloric acid / HCl (1)\nsodium hydroxide / NaOH (1)", 2
LITMUS = "What happens to litmus in an acid?", "turns from blue to red (1)", 1
LAMP = "State the energy change in a torch.", "chemical energy is changed into light energy (1)", 1
CELL = "Name two parts found only in plant cells.", "Any two from:\n- cell wall\n- chloroplast\n- vacuole", 2
VESSEL = "把血液送回心脏的是哪种血管？", "静脉（1分）", 1
PART = "生物体结构的基本单位是什么？", "细胞（1分）", 1
SEED = "种子萌发需要什么？", "水（1分）；空气（1分）", 2
SPEED = "Find the distance.", "12 500 (m) (1)", 1
VEIN = "Which vessel joins the heart and the lungs?", "pulmonary artery / vein (1)", 1
CASES = [
    (VEIN, "vein", 0),
    (("速度的单位是什么？", "米/秒（1分）", 1), "米", 0),
    (VEIN, "the pulmonary vein", 1),
    (GASES, "CO₂ and H₂O", 2),
    (GASES, "CO and water", 1),
    (GASES, "H2O", 1),
    (GASES, "nitrogen and water", 1),
    (ACID, "HCl and NaOH", 2),
    (ACID, "H2SO4 and NaOH", 1),
    (ACID, "HCl and NaCl", 1),
    (LITMUS, "it goes from blue to red", 1),
    (LITMUS, "it turns from red to blue", 0),
    (LITMUS, "it turns to red from blue", 1),
    (LAMP, "light energy is changed into chemical energy", 0),
    (LAMP, "chemical to light energy", 1),
    (CELL, "cell wall, vacuole and chloroplasts", 2),
    (CELL, "nucleus, cell wall, ribosomes, vacuole, membrane", 0),
    (CELL, "nucleus, cell wall and vacuole", 1),
    (CELL, "nucleus and vacuole", 1),
    (VESSEL, "动脉", 0),
    (VESSEL, "是静脉血管", 1),
    (PART, "细胞壁", 0),
    (SEED, "水分和空气", 2),
    (SEED, "水泥和空气", 1),
    (SPEED, "it is 12500 m", 1),
    (SPEED, "d = 12 500", 1),
    (SPEED, "500 m", 0),
]


def test_lookalikes_earn_nothing_and_other_ways_of_writing_earn_the_mark():
    rows = [(*question, answer) for question, answer, _ in CASES]
    table = pl.DataFrame(rows, ["question", "scheme", "max_score", "answer"], orient="row")
    marks = markbook.grade(table).table["mark"]
    assert [(answer, got) for (_, answer, mark), got in zip(CASES, marks, strict=True) if got != mark] == []


def test_the_shared_suggestions(shared):
    cases = pl.read_csv(shared / "cases" / "guesses" / "suggestions.csv")
    found = markbook.grade(cases.drop("expect")).table
    for expect, row in zip(cases["expect"], found.iter_rows(named=True), strict=True):
        is_met = {
            "not automatic": row["status"] != "auto",
            "under 2": row["mark"] < 2,
            "not 0 with confidence": row["mark"] > 0 or row["confidence"] <= 0.5,
        }
        assert is_met[expect] if expect in is_met else row["mark"] == int(expect), row["answer"]


def test_a_scheme_about_length_alone():
    table = {
        "scheme": ["Answers must be two sentences long"] * 2,
        "answer": ["Ice melts. It is warm.", "Ice."],
    }
    assert markbook.grade(pl.DataFrame(table).with_columns(question_id=1)).table["mark"].to_list() == [1, 0]


def test_a_part_mark_from_sure_criteria_is_confident():
    table = pl.DataFrame([(*GASES, "water")], ["question", "scheme", "max_score", "answer"], orient="row")
    [(mark, confidence)] = markbook.grade(table).table.select("mark", "confidence").rows()
    assert mark == 1
    assert confidence > 0.7


def test_ticks_against_the_score_name_no_criteria():
    table = pl.DataFrame(
        {"answer": ["water", "steam"], "score": [2, 2], "criteria_given": ["2", None]}
    ).with_columns(question_id=1, scheme=pl.lit(GASES[1]), max_score=2)
    clashing, plain = markbook.grade(table).table["student_feedback"]
    assert clashing == "2 out of 2."
    assert "Met: carbon dioxide; water" in plain
