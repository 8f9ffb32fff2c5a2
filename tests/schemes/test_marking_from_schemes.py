import polars as pl
import pytest

import markbook
from markbook.encoders.entailment import Entailment
from markbook.reports import render
from markbook.schemes.parser import parse_scheme
from markbook.schemes.rubric import read_numbers

QUESTIONS = {
    "cell": (
        "Give two ways in which a root hair cell is adapted.",
        "Any two from: thin wall; large surface area; many mitochondria."
        " Do not accept chloroplasts. Ignore it is long.",
        2,
    ),
    "gas": (
        "Describe the test for oxygen.",
        "glowing splint (2); relights (1). Allow reignites for MP2. Do not accept lit splint.",
        3,
    ),
    "green": (
        "Name the green pigment.",
        "Chlorophyll. Allow phonetic spelling. Do not accept chloroplast.",
        1,
    ),
    "speed": (
        "Find the speed of 90 km in 4 h.",
        "90 / 4 (1); 22.5 (1); km/h (1). Allow 22.5 for 2 marks. Allow ecf.",
        3,
    ),
    "rust": ("铁生锈需要什么？", "水（1分）；氧气（1分）。答二氧化碳不得分。", 2),
}
ANSWERS = [
    ("cell", "Its wall is THIN and it has a big surface area", "1;2"),
    ("cell", "lots of mitocondria", "3"),
    ("cell", "it is long and has chloroplasts", None),
    ("cell", "it does not have a thin wall", None),
    ("cell", "", None),
    ("gas", "a glowing splint relights", "1;2"),
    ("gas", "a lit splint reignites", "2"),
    ("gas", "use a glowing splint", "1"),
    ("green", "clorofil", "1"),
    ("green", "chlorophyll or chloroplast", None),
    ("green", "melanin", None),
    ("speed", "22.5 km/h", "1;2;3"),
    ("speed", "90 ÷ 4 = 21.5 km/h", "1;3"),
    ("speed", "360", None),
    ("rust", "水和氧气", "1;2"),
    ("rust", "水和二氧化碳", "1"),
]


def table_of(answers, questions=QUESTIONS, **columns):
    rows = [(f"s{at}", name, *questions[name], answer) for at, (name, answer, *_) in enumerate(answers)]
    names = ["student_id", "question_id", "question", "Mark scheme", "max_score", "answer"]
    return pl.DataFrame(rows, names, orient="row").with_columns(pl.Series(*pair) for pair in columns.items())


def assert_agree(table):
    for scheme, maximum, mark, met in table.select("scheme", "max_score", "mark", "criteria_met").rows():
        assert parse_scheme(scheme, maximum).points(read_numbers(met)) == mark


@pytest.fixture(scope="module")
def graded():
    return markbook.grade(table_of(ANSWERS))


def test_with_no_marks_each_answer_gets_its_criteria(graded):
    assert graded.table["criteria_met"].to_list() == [met for *_, met in ANSWERS]
    assert_agree(graded.table)


def test_a_reason_names_the_criteria_and_the_students_words(graded):
    reasons = graded.table["reason"]
    assert reasons[0].startswith(
        "Meets 1 (thin wall) with “Its wall is THIN”; 2 (large surface area) with “it has"
    )
    assert "Misses 1 (glowing splint). The scheme does not accept “lit splint”." in reasons[6]


def test_feedback_waits_for_a_settled_mark(graded):
    table = graded.table
    assert table["student_feedback"].is_null().equals(table["status"] == "review")
    assert (
        table["student_feedback"][4]
        == "0 out of 2.\nCould have added: thin wall; large surface area; many mitochondria."
    )


def test_the_summary_and_report_say_how_schemes_were_read(graded):
    [warning] = graded.summary["warnings"]
    assert "speed is in doubt, so none of its marks is automatic. “Allow ecf” was not understood." in warning
    page = render(graded)
    assert "Criterion 1, worth 2: “glowing splint”." in page
    assert "What the class got wrong" in page


def test_ticks_are_marks_and_a_score_wins():
    answers = [("gas", "a glowing splint relights")] * 2 + [
        ("gas", "use a glowing splint"),
        ("gas", "it relights"),
    ]
    columns = {
        "criteria_given": ["2", None, "2", "0"],
        "score": [None, None, 2, None],
        "comment": ["Hm.", None, None, None],
    }
    result = markbook.grade(table_of(answers, **columns))
    assert result.table.select("score", "mark", "status", "criteria_met").rows() == [
        (None, 1, "teacher", "2"),
        (None, 1, "auto", "2"),
        (2, 2, "teacher", "1"),
        (None, 0, "teacher", None),
    ]
    assert result.table["student_feedback"][0] == "1 out of 3.\nMet: relights.\nMissed: glowing splint.\nHm."
    assert "In 1 of the rows the score is not what criteria_given adds up to" in result.summary["warnings"][0]
    again = markbook.grade(result.table).table
    assert again.select("mark", "status", "criteria_met").equals(
        result.table.select("mark", "status", "criteria_met")
    )


@pytest.mark.parametrize("cell", ["3", "first"])
def test_a_tick_that_is_no_criterion_is_refused(cell):
    with pytest.raises(markbook.InputError, match="which are 1, 2") as error:
        markbook.grade(table_of([("gas", "a")], criteria_given=[cell]))
    assert error.value.column == "criteria_given"


@pytest.mark.parametrize(
    "columns", [{"criteria_given": ["2", "2", "2", "0", None]}, {"score": [1, 1, 1, 0, None]}]
)
def test_it_learns_a_wording_from_ticks_and_from_totals_and_saves_it(columns, tmp_path):
    texts = [
        "it bursts into flames",
        "bursts into flames again",
        "burst into flame",
        "it goes pop",
        "it will burst into flames",
    ]
    table = table_of([("gas", text) for text in texts], **columns)
    new = table.tail(1).drop(columns)
    markbook.Grader().fit(table).save(tmp_path / "model")
    before, after, saved = (
        markbook.grade(new),
        markbook.grade(table),
        markbook.grade(new, model=tmp_path / "model"),
    )
    assert [result.table["criteria_met"][-1] for result in (before, after, saved)] == [None, "2", "2"]


def test_part_of_a_criterions_value_has_no_criteria():
    questions = {"q": ("Why?", "glowing splint (2); relights (2)", 4)}
    table = markbook.grade(
        table_of([("q", "a splint"), ("q", "it relights")], questions, score=[1, None])
    ).table
    assert table.select("mark", "criteria_met").rows() == [(1, None), (2, "2")]


def test_a_question_with_no_scheme_has_no_criteria():
    table = markbook.grade(pl.DataFrame({"question": ["2 + 2?"], "reference": ["4"], "answer": ["4"]})).table
    assert "criteria_met" not in table.columns
    assert table["student_feedback"].to_list() == ["1 out of 1."]


def test_an_answer_that_earns_everything_word_for_word_is_automatic():
    questions = {**QUESTIONS, "genes": ("Give the genotype.", "Bb. Do not accept BB.", 1)}
    answers = [
        ("green", "Chlorophyll."),
        ("green", "clorofil"),
        ("genes", "Bb"),
        ("genes", "bb"),
        ("gas", "relights"),
    ]
    table = markbook.grade(table_of(answers, questions)).table
    assert table["status"].to_list() == ["auto", "review", "auto", "review", "review"]
    assert table.select("mark", "criteria_met").rows()[:4] == [(1, "1"), (1, "1"), (1, "1"), (0, None)]


STATEMENTS = [
    "Warm air rises because it is less dense than the air around it",
    "The sun heats the surface of the sea until water evaporates",
    "Vapour cools at height and condenses into tiny drops in clouds",
    "Drops join together until they are heavy enough to fall as rain",
    "Rivers carry the water that fell on land back to the sea",
    "Plants give off water through small pores in their leaves",
    "Some water soaks into the ground and is stored in porous rock",
]


def pairs_read(answer, scheme, maximum, monkeypatch):
    read, judge = [], Entailment.judge

    def recording(self, pairs):
        read.extend(pairs)
        return judge(self, pairs)

    monkeypatch.setattr(Entailment, "judge", recording)
    markbook.grade(table_of([("water", answer)], {"water": ("Describe the water cycle.", scheme, maximum)}))
    return read


def claims_read_against(*asked):
    longest = max((claim for _, claim in pairs_read(*asked)), key=len).lower()
    return [at for at, text in enumerate(STATEMENTS) if text.lower() in longest]


def test_a_long_answer_without_a_break_is_read_once_and_in_part(monkeypatch):
    scheme = "\n".join(f"- {text} (1)" for text in STATEMENTS)
    [(premise, _)] = pairs_read("sea water rivers rain clouds sun " * 600, scheme, 7, monkeypatch)
    assert 2900 < len(premise) <= 3001


def test_an_answer_is_compared_with_the_statements_that_would_give_it_full_marks(monkeypatch):
    answer = "The sun makes sea water evaporate. Later the rivers take water back to the sea."
    scheme = "\n- ".join(["Any two from:", *STATEMENTS])
    assert claims_read_against(answer, scheme, 2, monkeypatch) == [1, 4]


def test_a_short_answer_is_not_compared_with_all_of_a_long_scheme(monkeypatch):
    scheme = "\n".join(f"- {text} (1)" for text in STATEMENTS)
    read = claims_read_against("Leaves lose water.", scheme, 7, monkeypatch)
    assert 5 in read and len(read) <= 3


def test_a_right_paraphrase_earns_most_marks_in_a_language_without_a_cross_encoder():
    scheme = (
        "- Die Sonne erwärmt das Meer, sodass das Wasser an der Oberfläche verdunstet (1)\n"
        "- Der Dampf kühlt in der Höhe ab und kondensiert zu kleinen Tropfen (1)"
    )
    answers = [
        (
            "Regen",
            "Durch die Sonne verdunstet Meerwasser. Oben wird der Dampf kalt und es bilden sich Tropfen.",
        ),
        ("Regen", "Das weiß ich leider nicht mehr."),
    ]
    table = table_of(answers, {"Regen": ("Wie entstehen die Wolken über dem Meer?", scheme, 2)})
    right, wrong = markbook.grade(table).table["estimate"]
    assert right > 1.2 and wrong < 0.5
