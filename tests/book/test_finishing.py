"""What leaves the book: kept marks, criteria and comments."""

from markbook.review import export
from markbook.review.marking import give_mark
from markbook.review.team.roster import change_roster
from markbook.server.app.finish_routes import overview
from markbook.server.app.state import AppState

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


def test_finish_counts_the_second_marks_that_a_team_still_owes(teacher):
    teacher.add({"a": "Iron", "b": "Tin"})
    teacher.mark("a", 1)
    assert overview(AppState(teacher.book, [])).second_marks == 0
    change_roster(teacher.book, links={"Ann": ["token", "cookie"]}, double=1.0, standards=0)
    assert overview(AppState(teacher.book, [])).second_marks == 1
