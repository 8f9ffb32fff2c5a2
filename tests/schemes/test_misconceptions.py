from markbook.formats.responses import read_responses
from markbook.measurement.misconceptions import class_summaries, class_summary
from markbook.tables.questions import Question

TEXT = "Why is it warmer in summer?"
CLASS = [
    ("the Earth is tilted so the light is more direct", 1),
    ("because of the tilt", 0.5),
    ("the light is more direct", 0.5),
    ("The Earth is closer to the Sun", 0),
    ("we get closer to the sun", 0),
    ("tilted, and closer to the Sun", 0.5),
    ("there are fewer clouds", 0),
    ("No clouds", 0),
    ("idk", 0),
    ("idk", 0),
    ("closer to the sun", None),
]


def summary_of(question):
    answers, shares = zip(*CLASS, strict=True)
    return class_summary(question, answers, shares, [None] * len(CLASS))


def test_shares_and_wrong_ideas_with_a_scheme():
    scheme = "Earth is tilted (1); light is more direct (1). Do not accept closer to the Sun."
    found = summary_of(Question(text=TEXT, scheme=scheme, max_score=2))
    assert [(one["met"], one["share"]) for one in found["criteria"]] == [(3, 0.3), (2, 0.2)]
    assert found["wrong_ideas"] == [
        {"idea": "closer to the Sun", "count": 3, "quotation": "we get closer to the sun"},
        {"idea": "No clouds", "count": 2, "quotation": "there are fewer clouds"},
    ]


def test_wrong_ideas_without_a_scheme():
    found = summary_of(Question(text=TEXT, references=("The Earth's tilt makes the light more direct.",)))
    assert found["criteria"] == []
    assert [(one["count"], one["idea"].lower().split()[-1]) for one in found["wrong_ideas"]] == [
        (3, "sun"),
        (2, "clouds"),
    ]


def test_no_idea_is_called_wrong_on_a_machines_marks_or_when_a_right_answer_says_the_same():
    question = Question(text=TEXT, references=("The Earth's tilt makes the light more direct.",))
    answers, shares = ["the axis leans over", "its axis leans", "an axis that leans"], [0, 0, 0]
    assert class_summary(question, answers, shares, [None] * 3)["wrong_ideas"]
    assert not class_summary(question, answers, shares, [None] * 3, [False] * 3)["wrong_ideas"]
    right = ["the axis leans over so rays are steeper", *(f"tilt, as on page {at}" for at in range(20))]
    assert not class_summary(question, answers + right, shares + [1] * 21, [None] * 24)["wrong_ideas"]


def test_the_science_class_holds_that_the_enzyme_is_killed(shared):
    folder = shared / "cases" / "marking"
    responses = read_responses(folder / "science.answers.csv", folder / "science.schemes.csv")
    first = class_summaries(responses)[2]["wrong_ideas"][0]
    assert (first["idea"], first["count"]) == ("enzyme is killed or dies", 6)
