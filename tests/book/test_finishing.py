"""What leaves the book: kept marks, criteria, comments, and the class's part in a prediction."""

import polars as pl

from markbook.review import export
from markbook.review.marking import give_mark
from markbook.server.app.finish_routes import prediction

SCHEME = "Names iron (1)\nSays that it conducts (1)"


def test_keeping_the_exported_mark_leaves_the_teachers_own_to_be_accepted_later(teacher):
    teacher.add({"a": None})
    assert teacher.export("table").table["mark"].to_list() == [0]
    teacher.mark("a", 1)
    export.decide(teacher.session, {1: 1}, accept=False)
    result = teacher.reopened().export("table")
    assert teacher.scores() == {"a": 1} and result.table["mark"][0] == result.summary["changes_waiting"] == 0
    export.decide(teacher.session, {1: 1}, accept=True)
    assert teacher.export("table").table["mark"].to_list() == [1]


def test_criteria_leave_with_their_mark_and_are_frozen_with_it(teacher):
    teacher.add(
        {"a": "Iron, which conducts"}, scheme=SCHEME, reference=None, distractor_1=None, criteria_given="1"
    )
    columns = ("scheme", "mark", "criteria_given", "criteria_met", "comment")
    assert teacher.export("table").table["criteria_met"].to_list() == ["1"]
    give_mark(
        teacher.book, teacher.seen("a"), 2, teacher.session.suggestions, criteria=[1, 2], comment="Good."
    )
    assert teacher.export("table").table.select(columns).row(0) == (SCHEME, 1, "1", "1", "Good.")
    export.decide(teacher.session, {1: 2}, accept=True)
    assert teacher.export("table").table.select(columns).row(0) == (SCHEME, 2, "1;2", "1;2", "Good.")


def test_a_hard_class_sets_the_level_of_a_prediction_or_is_said_not_to(teacher, tmp_path):
    answers = {f"s{at}": "Wood" for at in range(8)}
    for at, topic in enumerate(("magnets", "tides", "fuses", "leaves", "levers")):
        scores = [int(student == at) for student in range(8)]
        teacher.add(answers, question_id=f"q{at}", question=f"What do you know of {topic}?", score=scores)
    bank = pl.DataFrame(
        {"course": "Year 8", "question": ["Define osmosis.", "What is a cell?", "Name a gas."]}
    )
    bank.write_csv(tmp_path / "bank.csv")
    table = prediction(teacher.session, [tmp_path / "bank.csv"]).table.filter(course="Year 8")
    assert table["predicted"].mean() > 0.75
    bank.with_columns(difficulty=pl.Series([0.2, 0.3, None])).write_csv(tmp_path / "bank.csv")
    assert (
        "results were not used"
        in prediction(teacher.session, [tmp_path / "bank.csv"]).summary["warnings"][-1]
    )
