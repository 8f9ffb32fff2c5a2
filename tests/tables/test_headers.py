import pytest

from markbook.errors import InputError
from markbook.tables.columns import GRADE_COLUMNS
from markbook.tables.headers import earlier_output, recognise_headers


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("Question ID", "question_id"),
        ("Student\nAnswer", "answer"),
        ("Model answer", "reference"),
        ("Reference 2", "reference_2"),
        ("Mark", "score"),
        ("Out of", "max_score"),
        ("E-mail address", "email"),
        ("ＳＣＯＲＥ", "score"),
        ("学生答案", "answer"),
        ("满分", "max_score"),
    ],
)
def test_usual_spellings(header, name):
    assert recognise_headers([header, "House"]) == {header: name}


def test_a_header_means_what_suits_the_table():
    headers = ["Answer", "Points", "Grade"]
    assert recognise_headers(headers, "questions") == {"Answer": "reference", "Points": "max_score"}
    assert recognise_headers(["Answer", "Mark", "Grade"]) == {"Answer": "answer", "Mark": "score"}


def test_two_equally_likely_headers_are_not_guessed_between():
    with pytest.raises(InputError, match=r"'Points' and 'Grade'.*--column score"):
        recognise_headers(["Points", "Grade"])


def test_the_users_choice_displaces_without_overwriting():
    renamed = recognise_headers(["answer", "Essay"], columns={"answer": "essay"})
    assert renamed == {"Essay": "answer", "answer": "your_answer"}
    with pytest.raises(InputError, match="no column 'anser'"):
        recognise_headers(["Essay"], columns={"anser": "Essay"})


def test_our_mark_is_never_her_score():
    headers = ["answer", *GRADE_COLUMNS]
    assert "score" not in recognise_headers(headers).values()
    with pytest.raises(InputError, match="Markbook's marks"):
        recognise_headers(headers, columns={"score": "mark"})


def test_a_few_of_our_names_are_still_hers():
    assert earlier_output(["mark", "status", "reason", "confidence", "rank", "n"]) == {}


def test_later_result_columns_are_ours_only_after_our_own():
    added = ["criteria_met", "student_feedback", "answer_group"]
    assert set(earlier_output([*GRADE_COLUMNS, *added])) == {*GRADE_COLUMNS, *added}
    assert set(earlier_output([*added, *GRADE_COLUMNS])) == set(GRADE_COLUMNS)
    predicted = ["predicted", "low", "high", "rank", "estimate", "estimate_low", "estimate_high"]
    assert set(earlier_output(["mark", *predicted])) == set(predicted)
