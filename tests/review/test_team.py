"""Sharing out a book among markers, and holding them to one standard."""

import numpy as np
import pytest

import markbook
from markbook.book.marks import edit_question, undoable
from markbook.book.schema import Conflict
from markbook.errors import InputError
from markbook.measurement.agreement import LEAD
from markbook.review.earlier import marking_flags
from markbook.review.place import Looking
from markbook.review.ratings import rated_in
from markbook.review.suggestions import Suggestion, Suggestions
from markbook.review.team.desk import Desk
from markbook.review.team.holds import LAPSES_AFTER, Holds
from markbook.review.team.moderation import send_back, set_standard, settle
from markbook.review.team.roster import change_roster, give_link, revoke_link
from markbook.review.team.sharing import Sharing


class Department:
    def __init__(self, teacher):
        self.teacher, self.book, self.now = teacher, teacher.book, 0.0
        self.book.database.execute("PRAGMA synchronous = OFF")
        self.holds, self.desks = Holds(lambda: self.now), {}

    def set_up(self, markers, questions=1, students=6, classes=None, **settings):
        for at in range(questions):
            texts = {f"s{one}": f"answer {one} to {at}" for one in range(students)}
            about = {"question_id": f"q{at}", "question": f"Why {at}?", "distractor_1": None, "max_score": 5}
            self.teacher.add(texts, **about, **({"form": classes} if classes else {}))
        for name in markers:
            give_link(self.book, name)
        change_roster(self.book, **{"double": 0, "standards": 0} | settings)
        self.desks = {name: Desk(self.teacher.session, self.holds, name) for name in [*markers, LEAD]}

    def next(self, name, **looking):
        return self.desks[name].seat(Looking(**{"leaves": ["done", "enough"]} | looking)).task

    def mark(self, name, score, task=None, **options):
        task = task or self.next(name)
        self.desks[name].mark(self.desks[name].seen(task), score, **options)
        self.next(name)
        return self.book.answers[task.first.id]

    def work(self, name, score=lambda answer: 3):
        done = []
        while task := self.next(name):
            done.append((task.kind, self.mark(name, score(task.first), task)))
        return done

    def waiting(self):
        return [case for case in Sharing(self.teacher.session).cases(1).all if case.waits_for_lead]


@pytest.fixture
def team(teacher):
    return Department(teacher)


def test_questions_are_dealt_out_and_a_begun_one_stays_when_the_team_changes(team):
    team.set_up(["Ann", "Bob"], questions=3)
    assert Sharing(team.teacher.session).owners == {"1": ["Ann"], "2": ["Bob"], "3": ["Ann"]}
    team.mark("Ann", 1, team.next("Ann", question=3, leaves=[]))
    give_link(team.book, "Cy", kept=Sharing(team.teacher.session).begun())
    assert Sharing(team.teacher.session).owners == {"1": ["Bob"], "2": ["Cy"], "3": ["Ann"]}
    revoke_link(team.book, "Ann", kept=Sharing(team.teacher.session).begun())
    assert Sharing(team.teacher.session).owners == {"1": ["Bob"], "2": ["Cy"], "3": ["Bob"]}


def test_by_class_each_marks_their_own_and_may_then_help(team):
    team.set_up(["Ann", "Bob"], questions=2, classes=["9a", "9b"] * 3, by="form")
    assert [answer.cells["form"] for _, answer in team.work("Ann")] == ["9a"] * 6
    assert team.next("Ann", question=1, leaves=["done"]).first.cells["form"] == "9b"


def test_nobody_is_handed_an_open_answer_until_it_is_abandoned(team):
    team.set_up(["Ann", "Bob"])
    hers = team.next("Ann")
    assert hers.first.id not in {answer.id for _, answer in team.work("Bob")}
    lead = team.teacher.session
    assert not list(lead.queue(team.holds.of_others(LEAD)).turns(lead.groups_of(1)))
    team.now += LAPSES_AFTER - 1
    assert team.next("Ann", answer=hers.first.id).first == hers.first and team.next("Bob") is None
    team.now += 2  # Her page asking for news did not renew it.
    assert team.next("Bob").first.id == hers.first.id
    with pytest.raises(Conflict):
        team.mark("Ann", 1, hers)
    assert team.next("Ann", answer=hers.first.id) is None


def test_an_answer_drawn_at_random_still_tests_the_model_after_a_restart_and_a_second_mark(team):
    team.set_up(["Bob", "Ann"], students=1, double=1)
    drawn = team.next("Bob")
    assert drawn.is_sampled
    team.desks["Bob"] = Desk(team.teacher.session, Holds(), "Bob")
    team.holds.release("Bob")
    team.mark("Bob", 1, team.next("Bob", answer=drawn.first.id))
    assert team.mark("Ann", 1).sampled


def test_a_marker_practises_blind_on_a_spread_of_the_leads_marks_and_cannot_then_change_them(team):
    team.set_up(["Ann", "Bob"], standards=2)
    for student, score in {"s0": 5, "s1": 5, "s2": 0}.items():
        team.teacher.mark(student, score)
    hers, his = team.next("Ann"), team.next("Bob")
    assert (hers.kind, hers.is_blind, hers.first.id) == ("standard", True, his.first.id)
    team.mark("Bob", 1, his)
    done = team.work("Ann")
    assert [(kind, answer.score) for kind, answer in done[:3]] == [
        ("standard", 5),
        ("standard", 0),
        ("first", 3),
    ]
    with pytest.raises(Conflict):
        team.mark("Ann", 5, hers)
    assert not team.waiting()
    set_standard(team.book, team.teacher.seen("s0"), is_standard=False, reason="")
    assert [case.first.student for case in Sharing(team.teacher.session).cases(1).standards] == ["s2", "s1"]


def test_the_share_is_marked_twice_by_two_people_and_neither_sees_the_suggestion(team):
    team.set_up(["Ann", "Bob", "Cy"], questions=3, students=40, double=0.25)
    found = dict.fromkeys(team.book.answers, Suggestion(4, 4, 0.5, "review", "", 1, True))
    team.teacher.session.adopt(Suggestions(team.book.layout, answers=found))
    blind = set()
    for name in ["Ann", "Bob", "Cy"] * 2:
        while task := team.next(name):
            assert (task.suggestion is None) == task.is_blind
            blind |= {task.first.id} if task.is_blind else set()
            team.mark(name, 3, task)
    twice = {one.id for one in team.book.answers.values() if len({mark.marker for mark in one.marks}) == 2}
    assert twice == blind and 20 <= len(twice) <= 40
    assert all(one.score == 3 and len(one.marks) <= 2 for one in team.book.answers.values())
    row = markbook.agreement(team.book.path).table.filter(marker_a="Ann", marker_b="Markbook")
    assert row["difference"].item() == pytest.approx(-0.2)


def test_a_disagreement_waits_for_the_lead_whose_decision_is_not_counted_as_agreement(team):
    team.set_up(["Ann", "Bob"], students=1, double=1)
    team.mark("Ann", 4, comment="Nearly")
    answer = team.mark("Bob", 1, comment="No")
    assert (answer.score, answer.comment, len(team.waiting())) == (None, "", 1)
    assert undoable(team.book, inherited=99) is None
    settle(team.book, team.teacher.seen("s0"), 4)
    answer = team.teacher.answer("s0")
    assert (answer.score, answer.comment, answer.apart, team.waiting()) == (4, "Nearly", False, [])
    assert rated_in(team.book.layout, [answer])[0].shares == {"Ann": 0.8, "Bob": 0.2}


def test_with_one_marker_the_lead_gives_second_marks_and_her_first_view_outlasts_her_decision(team):
    team.set_up(["Ann"], students=1, double=1)
    team.work("Ann")
    assert team.mark(LEAD, 5).score == 5 and len(team.waiting()) == 1
    team.teacher.mark("s0", 3)
    assert not team.waiting()
    assert rated_in(team.book.layout, team.book.answers.values())[0].shares == {"Ann": 0.6, LEAD: 1.0}


def test_a_flagged_answer_is_the_leads_until_she_marks_or_returns_it(team):
    team.set_up(["Ann"], students=1)
    ann = team.desks["Ann"]
    ann.flag(ann.seen(team.next("Ann")), "Copied?")
    assert team.next("Ann") is None and team.waiting()[0].first.notes["flags"] == {"Ann": "Copied?"}
    settle(team.book, team.teacher.seen("s0"), None)
    ann.flag(ann.seen(team.next("Ann")), "Really")
    team.teacher.mark("s0", 0)
    assert not team.waiting() and not team.teacher.answer("s0").apart


def test_work_comes_back_when_it_is_sent_or_the_question_changes_and_stands_meanwhile(team):
    team.set_up(["Ann"], students=3)
    team.work("Ann")
    team.teacher.mark("s0", 1)
    send_back(team.book, "Ann", 1, "Units count")
    assert team.teacher.scores() == {"s0": 1, "s1": 3, "s2": 3}
    assert [kind for kind, _ in team.work("Ann", lambda answer: 2)] == ["again"] * 2
    stale = team.desks["Ann"].seen(team.next("Ann", answer=team.teacher.answer("s1").id))
    edit_question(team.book, 1, team.book.questions[1].version, text="Why not?", references=["So"])
    with pytest.raises(Conflict):
        team.desks["Ann"].mark(stale, 5)
    assert [kind for kind, _ in team.work("Ann")] == ["again"] * 2


def test_a_marker_undoes_and_comments_on_their_own_mark_alone(team):
    team.set_up(["Ann", "Bob"], students=1, double=1)
    task, ann = team.next("Ann"), team.desks["Ann"]
    with pytest.raises(InputError, match="with your mark"):
        ann.comment(ann.seen(task), "Early")
    team.mark("Ann", 2, task)
    team.mark("Ann", 3, task)
    team.mark("Bob", 2)
    ann.undo(ann.undoable())
    team.teacher.mark("s0", 2, comment="Hers")
    ann.comment(ann.seen(task), "Mine")
    answer = team.teacher.answer("s0")
    assert answer.comment == "Hers" and [mark.score for mark in answer.marks] == [2, 2, 2]
    ann.undo(ann.undoable())
    assert [mark.marker for mark in team.teacher.answer("s0").marks] == [None, "Bob"]


def test_the_model_does_not_learn_from_a_harsh_marker_whose_marks_still_stand(team):
    team.set_up(["Ann", "Bob", "Cy"], questions=3, students=40, double=0.4)
    truth = dict(zip(team.book.answers, np.random.default_rng(0).integers(2, 6, 120).tolist(), strict=True))
    for name in ["Ann", "Bob", "Cy"] * 2:
        team.work(name, lambda answer, name=name: truth[answer.id] - 2 * (name == "Cy"))
    figures = markbook.agreement(team.book.path).summary["markers"]
    assert {one["marker"]: one["flag"] for one in figures} == {"Ann": None, "Bob": None, "Cy": "harsh"}
    _, apart = marking_flags(team.book.layout, team.book.answers)
    marked = [
        (one, alone)
        for one, alone in zip(team.book.answers.values(), apart, strict=True)
        if one.score is not None
    ]
    assert {(one.score - truth[one.id], alone) for one, alone in marked} == {(0, False), (-2, True)}


@pytest.mark.parametrize("name", ["", " ", "lead", "Markbook", "a\x1bb", "x" * 61])
def test_a_name_that_could_not_stand_for_a_marker_is_refused(team, name):
    with pytest.raises(InputError):
        give_link(team.book, name)
