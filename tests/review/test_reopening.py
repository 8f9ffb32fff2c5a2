"""What an edit reopens, and what waits for the teacher's word."""

import pytest

from markbook.api.feedback import handing_back
from markbook.book.marks import pull_out, read_key_as, undo, undoable
from markbook.review.learner import Learner
from markbook.review.marker import Marker
from markbook.review.marking import confirm_batch
from markbook.review.place import Looking, place_of
from markbook.review.reopened import find_reopened, keep_marks
from markbook.schemes.parser import confirmed, rubric_of

from .test_changes import SCHEME, edit


def reopened(teacher):
    """In the order offered, each with the mark that the question alone would now give."""
    session = teacher.session
    session.reopened = find_reopened(teacher.book, Learner(teacher.book).unaided)
    found = session.reopened.in_order(session.groups_of(1))
    return [(group.first.student, session.reopened.instead(group)) for group in found]


def statuses(teacher):
    teacher.learn()
    return {group.first.student: group.status for group in teacher.session.groups_of(1).groups}


@pytest.fixture
def corrected(teacher):
    answers = {"a": "Iron", "b": "Paper", "c": "Wood", "d": "Glass", "e": "Tin"}
    teacher.add(answers, distractor_2="Glass", distractor_3="Paper", distractor_4="Tin")
    for student, score in {"a": 2, "b": 0, "c": 0, "d": 0}.items():
        teacher.mark(student, score)
    edit(teacher, references=["Iron", "Wood", "Glass"])
    teacher.mark("e", 2)  # Given in full knowledge of the edit.
    return teacher


def test_every_earlier_mark_is_offered_the_likeliest_first_and_by_groups(corrected):
    assert reopened(corrected.reopened()) == [("c", 2), ("d", 2), ("a", 2), ("b", 0)]
    session = corrected.session
    for skipped, students in (([], ["c", "d"]), ([3, 4], ["a"])):
        place = place_of(session, session.queue(), Looking(question=1, marking_again=True, skipped=skipped))
        assert [group.first.student for group in place.open] == students


def test_a_look_or_a_dismissal_closes_them_and_undo_opens_them_again(corrected):
    book = corrected.book
    marks = [(corrected.seen("c"), 2), (corrected.seen("d"), 0)]
    confirm_batch(book, marks, corrected.session.suggestions)
    assert reopened(corrected) == [("a", 2), ("b", 0)] and not corrected.answer("d").in_bulk
    keep_marks(book, 1, book.questions[1].version)
    assert reopened(corrected) == [] and corrected.scores() == {"a": 2, "b": 0, "c": 2, "d": 0, "e": 2}
    for left in (2, 4, 4, 0):  # The dismissal, the look, the later mark and the edit.
        undo(book, undoable(book), "")
        assert corrected.session.groups_of(1).reopened_answers == left


@pytest.mark.parametrize(
    ("change", "count"),
    [
        ({"scheme": f"{SCHEME}\nIt is hard (1)"}, 2),
        ({"text": "Which is no metal?"}, 2),
        ({"max_score": 4}, 1),  # The ticked mark follows its criteria.
        ({"max_score": 4, "scale_marks": True}, 0),
        ({"step": 0.5}, 0),
    ],
)
def test_only_an_edit_that_may_change_a_mark_reopens_it(teacher, change, count):
    teacher.add({"a": "Shiny", "b": "Hard"}, scheme=SCHEME, reference=None, distractor_1=None)
    teacher.mark("a", 1, criteria=[1])
    teacher.mark("b", 1)
    edit(teacher, **change)
    assert teacher.session.groups_of(1).reopened_answers == count


def test_confirming_a_scheme_as_it_was_read_reopens_nothing(teacher):
    teacher.add({"a": "Shiny"}, scheme=SCHEME, reference=None, distractor_1=None)
    teacher.mark("a", 1, criteria=[1])
    edit(teacher, scheme_reading=confirmed(teacher.book.layout.questions[1]))
    assert rubric_of(teacher.book.layout.questions[1]).is_confirmed
    assert teacher.answer("a").criteria == "1" and not teacher.book.is_outdated(teacher.answer("a"))


def test_nothing_is_automatic_under_a_maximum_guessed_from_the_marks(teacher):
    teacher.add({"a": "Wood", "b": "Iron", "c": None}, score=[2, None, None], max_score=None)
    edit(teacher, max_score=None, step=1)  # Another edit confirms nothing.
    assert statuses(teacher) == {"a": "teacher", "b": "review", "c": "review"}
    edit(teacher, max_score=3)
    assert statuses(teacher) == {"a": "teacher", "b": "auto", "c": "auto"}
    assert teacher.session.settled_marks(1) == {1: 2, 2: 3, 3: 0} and reopened(teacher) == []


def test_a_reading_of_the_key_marks_only_once_it_is_confirmed(teacher):
    teacher.add(
        {"a": "3.2"}, question="How long is it?", reference="3 ± 0.5", distractor_1=None, type="numeric"
    )
    assert statuses(teacher) == {"a": "review"}
    (reading,) = teacher.session.suggestions.readings[1]
    for stored, status in ((reading.to_store, "auto"), (reading.to_reject, "review")):
        read_key_as(teacher.book, 1, teacher.book.questions[1].version, stored)
        assert statuses(teacher) == {"a": status}


def test_what_was_put_forward_to_one_marker_says_nothing_of_another(teacher):
    teacher.add({"a": "Wood"})
    first, second = Marker(teacher.session, "first"), Marker(teacher.session, "second")
    (group,) = teacher.session.groups_of(1).groups
    first.put_forward(group, True, is_new=True)
    assert (first.was_sampled([1]), second.was_sampled([1])) == (True, None)
    pull_out(teacher.book, teacher.seen("a"), "", "first")
    assert first.undoable() and second.undoable() is None


def test_a_sheet_says_nothing_of_a_criterion_that_came_after_the_mark(teacher):
    teacher.add({"a": "It is shiny"}, scheme=SCHEME, reference=None, distractor_1=None)
    teacher.mark("a", 0)
    edit(teacher, scheme="It is shiny (1)\nIt is magnetic (1)")
    with handing_back(teacher.reopened().session) as (sheets, _):
        assert sheets.students[0].text.endswith("0 out of 2.")
    keep_marks(teacher.book, 1, teacher.book.questions[1].version)
    with handing_back(teacher.session) as (sheets, _):
        assert sheets.students[0].text.endswith("It is magnetic.")
