"""A second opinion's record in earlier books counts in a new one, and only for the same source."""

import pytest

from markbook.review.earlier import start_from
from markbook.review.judging import agreed_judge, answers_to_judge

from .test_earlier import next_week, suggestion  # noqa: F401
from .test_learning import OPEN, add_class, mark, scorer  # noqa: F401

pytestmark = pytest.mark.usefixtures("scorer")


def is_right(answer):
    """The scorer cannot tell."""
    return int(answer.split()[-1]) % 4 < 2


def ask(teacher, server, model):
    teacher.book.configure(judge=server.url, judge_model=model, judge_agreed=server.url)
    agreed_judge(teacher.book.settings).mark(answers_to_judge(teacher.book), quiet=True)


@pytest.mark.parametrize(
    ("model_before", "she_agreed", "least", "most"),
    [("same", True, 0.8, 1), ("same", False, -1, 0.05), ("other", True, 0.05, 0.7)],
)
def test_a_judge_counts_for_as_much_as_its_own_record_earned(
    teacher,
    next_week,  # noqa: F811
    judge_server,
    model_before,
    she_agreed,
    least,
    most,
):
    judge_server.reply = lambda request: request.marked(int(is_right(request.answer)))
    add_class(teacher, questions=2, students=16)
    ask(teacher, judge_server, model_before)
    for grouped in teacher.session.all_groups():
        for group in grouped.groups:
            mark(teacher, group, float(is_right(group.written.text) == she_agreed))
    answers = {"right": "The wind is cold on day 0", "wrong": "The wind is cold on day 2"}
    next_week.add(answers, **OPEN | {"question": "Why does a kite stay up in the air?"})
    ask(next_week, judge_server, "same")
    start_from(next_week.book, [teacher.book.path])
    sent = len(judge_server.requests)
    next_week.learn()
    assert least <= suggestion(next_week, "right").estimate - suggestion(next_week, "wrong").estimate <= most
    assert len(judge_server.requests) == sent  # Last week's answers are not sent again.
