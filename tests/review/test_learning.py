"""The real grader and order, with a scorer that takes its evidence from the answer's own words."""

import numpy as np
import pytest

from markbook import InputError
from markbook.book.students import delete_student
from markbook.grading.reasons import decoded
from markbook.grading.scorer import CachedScorer, Prediction, Scorer
from markbook.review import spot_check
from markbook.review.background import Background
from markbook.review.export import exporting
from markbook.review.learner import Learner
from markbook.review.marking import give_mark

OPEN = {
    "question": "Why does ice float on the water?",
    "reference": "Because it has a lower density than water",
    "distractor_1": None,
    "max_score": 1,
}


class WordScorer(Scorer):
    name = "words"

    def __init__(self):
        self.read = []

    def predict(self, work):
        return [self.score(question, answers) for question, answers in work]

    def score(self, question, answers):
        self.read += answers
        is_right = np.array(["light" in answer for answer in answers])
        return Prediction.from_shares(
            question, answers, 0.05 + 0.9 * is_right, np.tile([1.0, 0.0], (len(answers), 1))
        )


@pytest.fixture
def scorer(monkeypatch):
    scorer = WordScorer()
    monkeypatch.setattr(Learner, "scorer", CachedScorer(scorer))
    return scorer


def add_class(teacher, questions=2, students=80):
    """Each question has its own wording and answers, or an import would take it for the other."""
    for at, (thing, place) in enumerate([("ice", "lesson"), ("iceberg", "film")][:questions]):
        answers = {
            f"s{day}": f"The {thing} is {'light' if day % 2 else 'cold'} as we saw in the {place} on day {day}"
            for day in range(students)
        }
        wording = OPEN["question"] if thing == "ice" else "What keeps an iceberg from sinking in the sea?"
        teacher.add(answers, question_id=f"q{at}", **OPEN | {"question": wording})


def mark(teacher, group, score=None, **options):
    score = float("light" in group.written.text) if score is None else score
    give_mark(
        teacher.book, {a.id: a.version for a in group.answers}, score, teacher.session.suggestions, **options
    )


def follow_the_order(teacher):
    session, question, visits = teacher.session, None, []
    teacher.learn()
    while (question := session.queue().next_question(question)) is not None:
        visits.append(question)
        while (queue := session.queue()).stage(session.groups_of(question)) == "marking":
            turn = next(queue.turns(session.groups_of(question)))
            mark(teacher, turn.group, sampled=turn.is_sampled)
        teacher.learn()
    return visits


def test_following_the_order_ends_with_most_answers_automatic_and_each_read_once(teacher, scorer):
    add_class(teacher, students=120)
    visits = follow_the_order(teacher)
    automatic = [group for grouped in teacher.session.all_groups() for group in grouped.having("auto")]
    assert visits[:4] == [1, 2, 1, 2] and len(automatic) > 120
    assert all(group.suggestion.mark == ("light" in group.written.text) for group in automatic)
    assert teacher.session.trust["error_bound"] <= 0.05
    assert len(scorer.read) == 240


def test_marks_on_doubtful_answers_do_not_bound_the_error(teacher, scorer):
    add_class(teacher, questions=1)
    for group in teacher.session.groups_of(1).groups[:60]:
        mark(teacher, group, sampled=False)
    teacher.learn()
    assert teacher.session.trust["marks_checked"] == teacher.session.groups_of(1).counts["auto"] == 0


@pytest.mark.parametrize("disagreements", [0, 4])
def test_a_spot_check_tests_the_estimate(teacher, scorer, disagreements):
    add_class(teacher, questions=1, students=115)
    for group in teacher.session.groups_of(1).groups[:95]:
        mark(teacher, group, sampled=True)
    teacher.learn()
    spot_check.draw(teacher.session)
    drawn = spot_check.waiting(teacher.session)[:10]
    teacher.book.configure(max_error=0.001)
    teacher.learn()  # The model no longer vouches for any of them, and they still count.
    teacher.book.configure(max_error=0.05)
    assert not teacher.session.groups_of(1).counts["auto"]
    for at, group in enumerate(drawn):
        mark(teacher, group, abs(group.suggestion.mark - (at < disagreements)))
    found = spot_check.tally(teacher.session)
    assert (found["checked"], found["wrong"], found["failed"]) == (10, disagreements, bool(disagreements))


def test_like_answers_with_different_marks_are_shown(teacher, scorer):
    texts = [
        "The ice is much lighter than the water",
        "The ice is much lighter than water",
        "It is just so cold",
    ]
    teacher.add(dict(zip("abc", texts, strict=True)), score=[1, 0, 0], **OPEN)
    teacher.learn()
    (pair,) = teacher.session.unlike_marks(teacher.session.groups_of(1))
    assert {group.first.student for group in pair} == {"a", "b"}


def test_the_open_question_is_read_first_and_a_failure_is_reported_and_retried(teacher, scorer, monkeypatch):
    add_class(teacher, students=4)
    working = scorer.score

    def fails_on_the_first_question(question, answers):
        if question.id == "q0":
            raise InputError("The model could not be fetched.")
        return working(question, answers)

    monkeypatch.setattr(scorer, "score", fails_on_the_first_question)
    background = Background(teacher.session)
    background.focus = 2
    background.start()
    assert background.wait(60) and background.trouble == "The model could not be fetched."
    assert list(teacher.session.suggestions.steps) == [2] and not teacher.session.is_up_to_date
    monkeypatch.setattr(scorer, "score", working)
    mark(teacher, teacher.session.groups_of(1).groups[0])
    assert background.wait(60) and teacher.session.is_up_to_date
    background.stop()


def test_a_frozen_reason_quotes_no_other_student(teacher, scorer):
    add_class(teacher, questions=1, students=4)
    teacher.book.configure(max_error=1)
    teacher.mark("s1", 1)
    teacher.learn()
    found = teacher.session.suggestions.of(teacher.book, teacher.answer("s3"))
    assert found.among[decoded(found.notices)[-1].parameters["row"] - 2] == teacher.answer("s1").id
    with exporting(teacher.session, to="table") as result:
        assert result.table["status"][3] == "auto"
    delete_student(teacher.book, "s1")
    assert b"on day 1" not in teacher.book.path.read_bytes()
