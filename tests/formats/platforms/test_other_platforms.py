import pytest

import markbook
from markbook.errors import InputError
from markbook.formats import Reading, load
from markbook.tables.responses import prepare_responses


def read(path, questions=None, **options):
    return prepare_responses(load(path, Reading(**options)), questions and load(questions, kind="questions"))


def cells(responses, *names):
    return responses.rows.select(names or ("answer", "score", "state")).rows()


def canvas(*answers):
    header = ["name", "id", "sis_id", "section", "section_id", "submitted", "7: Why,\nthen?", "2.0"]
    rows = [
        ["Student A", at, f"00{at}", "A", 1, "2026-03-02 09:00:00 UTC", *pair]
        for at, pair in enumerate(answers)
    ]
    return [[*header, "n correct", "n incorrect", "score"], *([*row, 0, 0, 0] for row in rows)]


def test_canvas_states_and_its_placeholder_zero(saved):
    responses = read(saved(canvas(("light, so", 2), ("cold", 0), ("", 0), ("", ""))))
    assert cells(responses) == [
        ("light, so", 2, "marked"),
        ("cold", None, "awaiting"),
        ("", 0, "blank"),
        ("", None, "not_shown"),
    ]
    assert responses.rows["student_id"].to_list() == ["000", "001", "002", "003"]
    assert "unmarked essay" in responses.table.warnings[0]


def test_canvas_zeros_stand_where_the_question_is_a_choice(saved):
    assert cells(read(saved(canvas(*[("neon", 2), ("iron", 0)] * 3))))[1] == ("iron", 0, "marked")
    bank = saved("Why, then? {=neon ~iron}", "bank.gift")
    assert cells(read(saved(canvas(("iron", 0))), bank)) == [("iron", 0, "marked")]


def test_canvas_zeros_stand_where_a_copy_of_the_answer_would_give_them_marks(saved):
    rows = read(saved(canvas(("neon", 2), ("neon", 0), ("iron", 0), ("iron", 0)))).rows
    assert rows["score"].to_list() == [2, 0, None, None]


def test_canvas_zeros_stand_beside_a_word_that_many_got_right(saved):
    rows = read(saved(canvas(*[("neon", 2)] * 5, *((word, 0) for word in ("air", "tin", "ice", "oil"))))).rows
    assert rows["state"].unique().to_list() == ["marked"]


def test_canvas_zeros_can_be_trusted_once_all_is_marked(saved):
    converted = load(saved(canvas(("light", 2), ("cold", 0)))).frame
    assert read(converted, columns={"score": "platform_score"}).rows["score"].to_list() == [2, 0]


def test_canvas_zeros_beside_marks_go_to_review_and_count_in_analysis(saved):
    path = saved(canvas(("It is lighter", 2), ("It is cold", 0), ("Less dense", 2), ("It is wet", 0)))
    assert read(path).questions[0].caveat
    assert markbook.analyze(path).table.select("n", "facility").row(0) == (4, 0.5)
    assert not read(saved(canvas(("It is lighter", 0), ("It is cold", 0)))).questions[0].caveat


def test_canvas_parts_and_their_escaped_commas(saved):
    assert cells(read(saved(canvas((r"neon,air\, dry", 2)))))[0][0] == "neon; air, dry"
    assert cells(read(saved(canvas((r"5\,\text{m},so", 2)))))[0][0] == r"5\,\text{m},so"


def test_canvas_names_a_question_whose_header_lost_its_id(saved):
    header, row = canvas(("light", 2))
    responses = read(saved([[*header[:6], "How?", "1.0", *header[6:]], [*row[:6], "so", 1, *row[6:]]]))
    assert len(responses.questions) == 1 and "Left out How?" in responses.table.warnings[0]


def test_canvas_new_quizzes(saved):
    item = ["ItemID", "ItemType", "{}", "EarnedPoints", "Status"]
    header = ["Name", "ID", "SISID", *(cell.format(text) for text in ("Why?", "Gas?") for cell in item)]
    row = ["Student A", "1", "", "8", "essay", "So", "0", "NotGraded", "9", "choice", "iron", "0", "Graded"]
    assert cells(read(saved([header, row]))) == [("So", None, "awaiting"), ("iron", 0, "marked")]


def test_blackboard_keys_on_the_text_and_manual_scores_win(saved):
    parts = ["Question ID", "Question", "Answer", "Possible Points", "Auto Score", "Manual Score"]
    rows = [
        ["Username", "Last Name", "First Name", *(f"{part} {n}" for n in (1, 2) for part in parts)],
        ["s01", "A", "Student", "1", "Why?", "a &lt; b</p> <p>so", 5, "", "", "2", "Gas?", "air", 2, 0, 1],
        ["s02", "B", "Student", "1", "Gas?", "<Unanswered>", 2, 0, "", "2", "Why?", "List<int>", 5, "", 4],
    ]
    responses = read(saved(rows, encoding="utf-16", separator="\t"))
    assert cells(responses, "question", "answer", "score", "state") == [
        (0, "a < b\nso", None, "awaiting"),
        (1, "air", 1, "marked"),
        (1, "", 0, "blank"),
        (0, "List<int>", 4, "marked"),
    ]


def test_blackboard_by_question_and_user(saved):
    header = "Username,Question ID,Question,Answer,Possible Points,Auto Score,Manual Score"
    responses = read(saved(f"{header}\ns01,1,Why?,a,2,,1\ns01,2,How?,b,2,,\ns01,1,Why?,c,2,,2"))
    assert responses.table.frame["attempt"].to_list() == ["1", "1", "2"]


GOOGLE = [
    "Timestamp",
    "Total score",
    *(
        title + end
        for title in ("Your name", "Explain", "Explain")
        for end in ("", " [Score]", " [Feedback]")
    ),
]


def test_google_forms(saved):
    start = ["2026/03/02 9:05:00 AM GMT+1", "1.50 / 4", "Student A", "-- / 0", ""]
    rows = [
        [*start, "a", "1.50 / 2", "Good", "b", "-- / 2", ""],
        [*start, "", "0.00 / 2", "", "https://drive.google.com/open?id=1", "-- / 2", ""],
    ]
    responses = read(saved([GOOGLE, *rows]))
    assert cells(responses, "question", "score", "state", "attachment") == [
        (0, 1.5, "marked", False),
        (1, None, "awaiting", False),
        (0, 0, "blank", False),
        (1, None, "awaiting", True),
    ]
    assert responses.rows["student_id"].n_unique() == 2
    assert responses.table.frame["comment"][0] == "Good"


def test_a_google_score_that_became_a_date(saved):
    with pytest.raises(InputError, match=r"row 2.*'01-Feb'.*into a date"):
        read(saved([GOOGLE, ["", "", "Student A", "-- / 0", "", "a", "01-Feb", "", "b", "-- / 2", ""]]))


def test_googles_linked_sheet_has_answers_only(saved):
    responses = read(
        saved("Timestamp,Email Address,Score,Why is it wet?\n3/2/2026 9:05,a@example.org,1 / 2,Rain")
    )
    assert cells(responses, "student_id", "answer", "score") == [("a@example.org", "Rain", None)]


def test_microsoft_forms_in_any_column_order(saved):
    header = "ID,Start time,Email,Name,Total points,Why?,Feedback - Why?,Points - Why?,Points - Gas?,Gas?"
    responses = read(
        saved(f"{header}\n1,3/2/26 9:00,a@example.org,A,2,So,Good,2,,air\n2,,anonymous,B,0,,,0,0,x")
    )
    assert cells(responses, "student_id", "answer", "score", "state") == [
        ("a@example.org", "So", 2, "marked"),
        ("a@example.org", "air", None, "awaiting"),
        ("B", "", 0, "blank"),
        ("B", "x", 0, "marked"),
    ]


def test_a_chinese_survey_sheet(saved):
    text = "序号,提交答卷时间,来自IP,1、姓名,2、盐为什么溶于水？,3、选出金属\n"
    text += "1,2026/3/2 9:05,x,甲,(空),铁┋铜\n2,2026/3/2 9:06,x,乙,极性,(跳过)"
    responses = read(saved(text, encoding="gbk"))
    assert responses.rows["state"].to_list() == ["blank", "awaiting", "awaiting", "not_shown"]
    assert [(one.id, one.text) for one in responses.questions] == [
        ("2", "盐为什么溶于水？"),
        ("3", "选出金属"),
    ]


def test_a_mark_sheet_with_maxima_averages_and_a_student_called_max(saved):
    text = "Name,House,Q1,Q2,Total\nOut of,,2,3,5\nMax,Red,1,abs,1\nStudent B,Blue,2,3,5\nAverage,,1.5,3,3"
    responses = read(saved(text))
    assert cells(responses, "student_id", "score", "max_score", "state") == [
        ("Max", 1, 2, "marked"),
        ("Max", None, 3, "not_shown"),
        ("Student B", 2, 2, "marked"),
        ("Student B", 3, 3, "marked"),
    ]
    assert responses.table.frame["House"][0] == "Red"


def test_a_mark_sheet_pasted_from_a_page_gains_no_students(saved):
    responses = read(saved("Name,Q1,Q2\n---,---,---\nOut\u00a0of,2,3\nStudent A,1,2"))
    assert cells(responses, "student_id", "score", "max_score") == [("Student A", 1, 2), ("Student A", 2, 3)]


def test_answers_beside_their_marks_and_a_key(saved):
    responses = read(saved("Student,Q1,Q1 mark /2,Answer 2,Score 2\nKey,light,,4,\ns01,cold,0.5,4,"))
    assert cells(responses) == [("cold", 0.5, "marked"), ("4", None, "awaiting")]
    assert [(one.references, one.max_score) for one in responses.questions] == [(("light",), 2), (("4",), 1)]


def test_numbers_under_a_question_are_answers(saved):
    assert cells(read(saved("Name,What is 2 + 2?\nStudent A,4"))) == [("4", None, "awaiting")]


def test_the_student_column_can_be_named(saved):
    responses = read(saved("Who,Q1,Q2\ns01,a,b"), columns={"student_id": "Who"})
    assert cells(responses, "student_id", "answer") == [("s01", "a"), ("s01", "b")]


def test_an_unknown_first_column_tells_students_apart(saved):
    assert read(saved("Seat,Q1,Q2,Q3\nA4,a,b,c")).rows["student_id"][0] == "A4"


def test_a_long_table_with_strange_headers_is_not_taken_for_a_wide_one(saved):
    with pytest.raises(InputError, match="--column"):
        read(saved("student_id,Task,Essay,Mark\ns01,t1,a,1\ns01,t2,b,1"))
