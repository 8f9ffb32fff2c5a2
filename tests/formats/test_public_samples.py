"""Files that other projects published, each against what its own platform makes of it."""

import json
import re

import polars as pl
import pytest

from markbook.errors import InputError
from markbook.formats import load
from markbook.tables.questions import prepare_questions
from markbook.tables.responses import prepare_responses

QUESTIONS = {
    "moodle_xml/truefalse.xml": 2,
    "moodle_xml/multichoice.xml": 1,
    "moodle_xml/multianswer.xml": 1,
    "moodle_xml/sample_questions_with_old_image_tag.xml": 2,
    "moodle_xml/categories_reverse_order.xml": 2,
    "moodle_xml/nested_categories_with_questions.xml": 5,
    "moodle_xml/old_format_file.xml": 2,
    "moodle_xml/essay.moodle.xml": 1,
    "moodle_xml/shortanswer.moodle.xml": 1,
    "gift/questions.gift.txt": 9,
    "gift/questions_in_category.gift.txt": 4,
    "gift/questions_encoding_windows-1252.gift.txt": 3,
    "aiken/questions.aiken.txt": 2,
    "qti12/all_canvas_simple_1.2.xml": 10,
    "qti12/feedback_quiz_1.2.xml": 3,
    "qti12/reference_quiz_1.2.xml": 5,
    "qti12/question_group.xml": 10,
    "qti12/test_qti_1.2_canvas.zip": 4,
    "qti12/test_qti_1.2_multi.zip": 2,
    "qti12/test_imscc_canvas.zip": 4,
}


@pytest.fixture
def samples(shared):
    return shared / "formats"


def responses(samples, *names):
    return prepare_responses(load([samples / name for name in names]))


@pytest.mark.parametrize(("name", "number"), QUESTIONS.items())
def test_banks_hold_their_questions(samples, name, number):
    assert len(prepare_questions(load(samples / name)).items) == number


def test_each_qti_2_file_is_one_question(samples):
    assert [load(path).frame.height for path in samples.glob("qti2*/*.xml")] == [1] * 10


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("moodle_xml/broken_cloze_questions.xml", r"No question could be read.(\n  .*line \d+: .*){5}$"),
        ("qti12/bank_entry_item.xml", "question banks that the file does not hold"),
        ("qti12/fib_str.xml", "malformed on line 45"),
    ],
)
def test_banks_with_nothing_to_read_say_why(samples, name, message):
    with pytest.raises(InputError, match=message):
        load(samples / name)


def test_aiken_errors(samples):
    table = load(samples / "aiken/aiken_errors.txt")
    assert [reference.split()[0] for reference in table.frame["reference"]] == ["Correct"] * 3
    assert [int(re.search(r"line (\d+)", warning)[1]) for warning in table.warnings] == [3, 5, 7, 18]


def test_gift_agrees_with_an_independent_parser(samples):
    types = {"MC": "choice", "TF": "choice", "Short": "blank", "Numerical": "numeric", "Essay": "open"}
    compared = 0
    for path in (samples / "gift/pegjs").glob("*.gift"):
        parsed = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
        expected = [one for one in parsed if one["type"] != "Description"]
        found = prepare_questions(load(path)).items if expected else []
        for ours, theirs in zip(found, expected, strict=True):
            assert ours.type == types.get(theirs["type"], "other")
            words = re.findall(r"[^\W_]+", re.sub("</?p>", "", theirs["stem"]["text"]))
            assert re.findall(r"[^\W_]+", ours.text) == words
            if theirs["type"] == "MC":
                assert {*ours.references, *ours.distractors} == {
                    one["text"]["text"] for one in theirs["choices"]
                }
            compared += 1
    assert compared > 30


def test_a_real_moodle_grades_download(samples):
    read = responses(samples, "moodle_grades/grades_report.csv")
    rows = read.rows.with_columns(read.table.numbers("attempt"))
    finished = rows.filter(pl.col("state") != "unfinished")
    first = finished.filter(pl.col("attempt") == pl.col("attempt").min().over("student_id"))
    assert (rows.height, finished.height, first.height) == (460 * 9, 421 * 9, 272 * 9)

    def facility(rows):
        return rows.group_by("question").agg(pl.col("score").mean()).sort("question")["score"].to_list()

    assert facility(finished) == pytest.approx(
        [0.68, 0.85, 0.4, 0.72, 0.62, 0.57, 0.79, 0.6, 0.67], abs=0.005
    )
    expected = [0.654, 0.875, 0.346, 0.724, 0.596, 0.529, 0.835, 0.581, 0.643]
    assert facility(first) == pytest.approx(expected, abs=0.0005)


@pytest.mark.parametrize(
    ("names", "students", "questions", "states"),
    [
        (["blackboard/download_results_by_user.csv"], 1, 16, {"marked": 15, "blank": 1}),
        (["ms_forms/forms_resaved_semicolon.csv"], 1, 20, {"marked": 20}),
        (["moodle_statistics/results00.csv"], 25, 7, {"marked": 175}),
        (["invented/google_forms.csv"], 1, 3, {"marked": 2, "awaiting": 1}),
        (["invented/wenjuanxing_gbk.csv"], 2, 2, {"awaiting": 2, "blank": 1, "not_shown": 1}),
        (
            ["invented/canvas_student_analysis.csv"],
            2,
            3,
            {"marked": 4, "awaiting": 1, "blank": 1, "not_shown": 3},
        ),
        (
            ["invented/moodle_responses.csv", "invented/moodle_grades.csv"],
            3,
            3,
            {"marked": 4, "awaiting": 1, "blank": 1, "unfinished": 2},
        ),
    ],
)
def test_downloads(samples, names, students, questions, states):
    read = responses(samples, *names)
    assert (read.rows["student_id"].n_unique(), len(read.questions)) == (students, questions)
    assert dict(read.rows["state"].value_counts().rows()) == states


def test_details_of_downloads(samples):
    assert responses(samples, "ms_forms/forms_resaved_semicolon.csv").rows["score"].sum() == 14
    assert responses(samples, "invented/canvas_student_analysis.csv").table.frame["sis_id"][0] == "00123"
