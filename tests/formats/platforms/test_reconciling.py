"""From a download to the upload, every total is the platform's own, or its difference is named."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import markbook
from markbook.api.read import convert
from markbook.errors import InputError

START = "4 May 2026 10:00 AM"
MOODLE = ["Last name", "First name", "Email address", "Status", "Started", "Completed", "Duration"]


def canvas(questions, *attempts):
    """Each attempt is its answers and marks in turn, then its total."""
    header = ["name", "id", "section", "section_id", "submitted", "attempt"]
    header += [
        cell for at, pair in enumerate(questions.items()) for cell in (f"{at + 70}: {pair[0]}", pair[1])
    ]
    rows = [
        [f"Student {at}", at + 1, "B", 3, "2026-05-04 10:00:00 UTC", 1, *cells, 0, 0, total]
        for at, (*cells, total) in enumerate(attempts)
    ]
    return [[*header, "n correct", "n incorrect", "score"], *rows]


def moodle(headers, *attempts, state="Finished"):
    rows = [
        ["S", at, f"s{at}@example.org", state, START, START, "1 min", *cells]
        for at, cells in enumerate(attempts)
    ]
    return [[*MOODLE, *headers], *rows]


def upload(source, to="moodle"):
    """By way of a converted table, as the columns must carry all that reconciling needs."""
    result = markbook.export(source if hasattr(source, "columns") else convert(source).table, to=to)
    return result.table[-result.summary["students"] :, -1].to_list(), " ".join(result.summary["warnings"])


def test_fudge_points_are_carried_and_survive_a_changed_mark(saved):
    read = convert(saved(canvas({"Which metal?": "4.0"}, ("tin", 4, 3.5), ("zinc", 2, 3), ("lead", 1, 1))))
    assert "Student 0 (-0.5), Student 1 (+1)" in read.summary["warnings"][0]
    assert upload(read.table, "canvas") == ([3.5, 3, 1], "")
    read.table[1, "score"] = 4
    totals, said = upload(read.table, "canvas")
    assert (
        totals == [3.5, 5, 1]
        and "Student 1 (2) is 5. It is above the maximum of 4. It has an adjustment of +1" in said
    )


def test_a_bonus_question_and_extra_credit_are_kept_and_named(saved):
    questions = {"Which metal?": "4.0", "Extra: why?": "0.0", "Did you enjoy it?": "0.0"}
    read = convert(
        saved(canvas(questions, ("tin", 4, "so", 2, "y", 0, 6), ("zinc", 4.5, "no", 0, "n", 0, 4.5)))
    )
    assert read.table["max_score"].to_list() == [4, 0, 4, 0] and read.summary["warnings"] == []
    totals, said = upload(read.table, "canvas")
    assert totals == [6, 4.5] and "bonus marks for 'Extra: why?'" in said and "for 'Which metal?'" in said
    read.table[0, "score"] = 40
    with pytest.raises(InputError, match="40 is above the maximum"):
        upload(read.table, "canvas")


def test_an_unmarked_answer_worth_nothing_holds_nobody_back():
    rows = [
        {"email": "a@example.org", "question_id": name, "answer": "x", "score": score, "max_score": top}
        for name, score, top in (("q", 1, 2), ("survey", None, 0))
    ]
    assert upload(convert(rows).table) == ([1], "")


def test_a_total_that_falls_is_named_with_its_cause(saved):
    table = convert(
        saved(moodle(["Grade/5.00", "Q. 1 /2.00", "Q. 2 /3.00"], *[("5.00", "2.00", "3.00")] * 2))
    ).table
    assert "No lowered mark explains it" in upload(table[:3])[1]
    table[1, "score"] = 1
    [one] = markbook.export(table, to="moodle").summary["differences"]
    assert (one["student_id"], one["total"], one["platform_total"]) == ("s0@example.org", 3, 5)
    assert one["cause"] == "It is below the platform's 5. The marks here are lower for 'Q2'."


def test_a_doubled_question_is_named_for_each_student(saved):
    table = convert(saved(moodle(["Grade/2.00", "Q. 1 /2.00"], ("2.00", "2.00")))).table
    again = table.clone()
    again[0, "question_id"] = "Q1 reworded"
    assert (
        "(s0@example.org) is 4. It is above the maximum of 2. Its questions add up to 4"
        in upload(table.vstack(again))[1]
    )


@pytest.mark.parametrize(
    "rows",
    [
        moodle(["Grade/5.00", "Q. 1 /2.00"], ("4.00", "1.00")),
        [
            ["Timestamp", "Total score", "Name", "Why?", "Why? [Score]"],
            ["", "4.00 / 5", "0 S", "so", "1.00 / 2"],
        ],
        [["ID", "Name", "Total points", "Why?", "Points - Why?"], [1, "0 S", 4, "so", 1]],
        [["Name", "Why?", "Mark", "Total"], ["0 S", "so", 1, 4]],
    ],
    ids=["moodle", "google", "microsoft", "own sheet"],
)
def test_a_missing_column_is_caught_by_the_total(saved, rows):
    read = convert(saved(rows))
    assert "0 S (+3). Nothing explains this" in read.summary["warnings"][0]
    assert "adjustment" not in read.table.columns


def test_a_teachers_own_adjustment_column_adds_nothing():
    row = {
        "email": "a@example.org",
        "question_id": "q",
        "score": 1,
        "max_score": 2,
        "adjustment": "extra time",
    }
    assert upload(convert([row]).table) == ([1], "")


def test_a_wrong_key_is_named_and_the_question_can_be_marked_again(saved):
    download = saved(canvas({"Which is liquid?": "1.0"}, *[("tin", 1, 1), ("mercury", 0, 0)] * 3))
    key = {"question": "Which is liquid?", "reference": "mercury", "distractor_1": "tin"}
    assert "contradict the key for 6 answers" in convert(download, questions=[key]).summary["warnings"][0]
    again = convert(download, questions=[key | {"regrade": "yes"}])
    assert again.summary["states"]["awaiting"] == 6 and not again.summary["warnings"]
    table = again.table.with_columns(score=again.table["answer"].eq("mercury").cast(float))
    table[0, "score"] = 1  # The same as the platform's, but now the teacher's.
    totals, said = upload(convert(table, questions=[key | {"regrade": "yes"}]).table, "canvas")
    assert totals == [1, 1, 0, 1, 0, 1] and said.count("below the platform's 1") == 2


def test_a_platforms_zero_can_be_cleared(saved):
    key = [{"question": "Which?", "reference": "tin", "distractor_1": "ice"}]
    table = convert(saved(canvas({"Which?": "1.0"}, ("ice", 0, 0))), questions=key).table
    table[0, "score"] = None
    assert convert(convert(table).table).table["state"].item() == "awaiting"


@settings(max_examples=12)
@given(
    st.lists(st.tuples(st.integers(1, 5), st.floats(-0.5, 1)), min_size=1, max_size=7),
    st.sampled_from([20, 50, 100]),
    st.integers(0, 3),
)
def test_moodles_own_total_is_uploaded_however_it_rounds(tmp_path_factory, slots, out_of, decimals):
    scale = out_of / sum(weight for weight, _ in slots)
    maxima, marks = (
        [weight * scale for weight, _ in slots],
        [weight * share * scale for weight, share in slots],
    )
    headers = [
        f"Grade/{out_of:.{decimals}f}",
        *(f"Q. {n} /{top:.{decimals}f}" for n, top in enumerate(maxima, 1)),
    ]
    cells = [f"{value:.{decimals}f}" for value in (sum(marks), *marks)]
    path = tmp_path_factory.mktemp("moodle") / "grades.csv"
    path.write_text("\n".join(",".join(map(str, row)) for row in moodle(headers, cells)))
    assert not any("Nothing explains" in warning for warning in convert(path).summary["warnings"])
    totals, said = upload(path)
    assert totals == [float(cells[0])] and "The total" not in said


def test_whole_marks_are_scaled_up_once_the_teacher_has_marked(saved):
    headers = ["Grade/20", "Q. 1 /7", "Q. 2 /7", "Q. 3 /7"]
    table = convert(saved(moodle(headers, ("Not yet graded", 7, 7, "Requires grading")))).table
    table[2, "score"] = 7
    assert upload(table) == ([20], "")


@pytest.mark.parametrize(
    "numbers", [["1", "2a", "2b"], ["1.1", "1.10", "1.2"], ["i", "ii", "Part C"], ["a", "b", "a"]]
)
def test_moodle_questions_may_have_any_number(saved, numbers):
    grades = moodle(
        ["Grade/6.00", "Topic 4/6.00", *(f"Q. {n} /{at}.00" for at, n in enumerate(numbers, 1))],
        (3, 3, 1, 2, 0),
    )
    responses = moodle(["Grade/6.00", *(f"Response {n}" for n in numbers)], (3, "x", "y", "z"))
    table = convert([saved(grades, "g.csv"), saved(responses, "r.csv")]).table
    assert table.select("answer", "score", "max_score").rows() == [("x", 1, 1), ("y", 2, 2), ("z", 0, 3)]
    assert table["platform_slot"][1] == f"Q{numbers[1]}" and upload(table) == ([3], "")


def test_moodles_last_try_at_each_question_is_its_answer(saved):
    header, last, other = moodle(
        ["Grade/2.00", "Response 1", "Response 2"], ("1.50", "tin", ""), ("0.00", "-", "ice")
    )
    first = [*last[:3], "", *last[4:7], "", "lead", "steam"]
    last[2] = ""
    table = convert(saved([header, first, last, other])).table
    assert table.select("student_id", "answer").rows() == [
        ("s0@example.org", "tin"),
        ("s0@example.org", "steam"),
        ("s1@example.org", None),
        ("s1@example.org", "ice"),
    ]


@pytest.mark.parametrize("state", ["Submitted", "Abgegeben"])
def test_an_attempt_that_moodle_has_yet_to_mark_gets_no_zero(saved, state):
    grades = saved(moodle(["Grade/1.00", "Q. 1 /1.00"], ("-", "-"), state=state), "g.csv")
    responses = saved(moodle(["Grade/1.00", "Response 1"], ("-", "tin"), state=state), "r.csv")
    for source in (grades, [grades, responses]):
        assert markbook.export(source, to="moodle").summary["left_out"][0]["reason"] == "review"


@pytest.mark.parametrize(
    ("headers", "with_question"),
    [
        (["解答 1", "正解 1"], False),
        (["問題 1", "解答 1"], True),
        (["Vastaus 1", "Oikein 1"], False),
        (["Kysymys 1", "Vastaus 1"], True),
    ],
)
def test_two_translated_columns_are_told_apart(saved, headers, with_question):
    cells = [
        ("0", "Miksi", answer) if with_question else ("0", answer, "rauta") for answer in ("tina", "kulta")
    ]
    assert convert(saved(moodle(["Grade/1.00", *headers], *cells))).table["answer"].to_list() == [
        "tina",
        "kulta",
    ]


def test_a_translated_canvas_download_reads_like_the_english(saved):
    header, *rows = canvas({"Welches Metall?": "2.0"}, ("Zinn", 1, 2), ("Blei", 2, 2))
    german = [
        "Teilnehmer",
        "Kennung",
        "Abschnitt",
        "Abschnitt-Nr",
        "abgegeben",
        "Versuch",
        *header[6:8],
        "r",
        "f",
        "Ergebnis",
    ]
    english = convert(saved([header, *rows])).table
    assert convert(saved([german, *rows])).table.equals(english) and english["adjustment"][0] == "1"


def test_canvas_uploads_are_attachments_but_a_lone_file_name_is_an_answer(saved):
    attempts = [("my poster.PDF", 0, "setup.py", 1, 1), ("scan 2.jpeg", 2, "it is long", 0, 2)]
    table = convert(saved(canvas({"Hand it in": "2.0", "Which file?": "1.0"}, *attempts))).table
    assert table.select("answer", "attachments", "state").rows()[:3] == [
        (None, "my poster.PDF", "awaiting"),
        ("setup.py", None, "marked"),
        (None, "scan 2.jpeg", "marked"),
    ]
    table[2, "score"] = None
    assert convert(table).table["state"][2] == "awaiting"


def test_new_quizzes_tells_a_blank_from_a_question_never_got(saved):
    header = ["Name", "ID", "ItemID", "ItemType", "Why?", "EarnedPoints", "Status", "NoResponse"]
    cases = [("Not Shown", 0), ("Not Attempted", 0), ("Not Attempted", 1)]
    rows = [["S", at, 5, "essay", "", "", status, blanks] for at, (status, blanks) in enumerate(cases)]
    assert convert(saved([header, *rows])).table["state"].to_list() == ["not_shown", "not_shown", "blank"]


def test_a_translated_and_zipped_google_form(saved, zipped):
    titles = {"Nachname": "B", "Vorname": "A", "Sähköposti": "a@example.org"}
    header = ["Zeit", "Summe", *(title + end for title in [*titles, "Warum?"] for end in ("", " [Punkte]"))]
    row = [
        "2026/05/04 10:00",
        "1.00 / 2",
        *(cell for one in titles.values() for cell in (one, "-- / 0")),
        "So",
        "1.00 / 2",
    ]
    path = saved([header, row], "form.csv")
    table = convert(path).table
    assert table.select("student_id", "student_name", "score", "quiz_max").row(0) == (
        "a@example.org",
        "A B",
        1,
        "2",
    )
    assert convert(zipped({"form.csv": path.read_bytes(), "__MACOSX/._form.csv": "x"})).table.equals(table)


@pytest.mark.parametrize(
    ("in_bank", "reported", "matches"),
    [
        ("Is 2 &lt; 7 &amp; odd?", "Is 2  7  odd?", True),
        ("Find 2<sup>n+1</sup>.", "Find 2n+1.", True),
        ('Label it. <img src="a.png" alt="a cell">', "Label it.", True),
        ('Label it. <img src="a.png" alt="a cell"> Why?', "Label it. [a cell] Why?", True),
        ("List:<ol><li>a salt</li></ol><ul><li>an acid</li></ul>", "LIST:\n\t1. a salt\n\t* an acid", True),
        ("Is 2 &lt; 7?", "Is 2 > 7?", False),
        ("Find 2 * 7.", "Find 27.", False),
    ],
)
def test_a_question_matches_its_bank_entry_as_a_platform_flattens_it(saved, in_bank, reported, matches):
    bank = f"""<quiz><question type="shortanswer"><name><text>E</text></name><questiontext format="html">
    <text><![CDATA[{in_bank}]]></text></questiontext><answer fraction="100"><text>x</text></answer></question></quiz>"""
    read = convert([{"question": reported, "answer": "a", "max_score": 1}], questions=saved(bank, "bank.xml"))
    assert ("reference" in read.table.columns, not read.summary["warnings"]) == (matches, matches)


def test_a_choice_of_column_on_a_download_counts_or_is_refused(saved):
    path = saved(moodle(["Grade/1.00", "Q. 1 /1.00"], (1, 1)))
    assert convert(path, columns={"student_id": "First name"}).table["student_id"].item() == "0"
    with pytest.raises(InputError, match="no column can be chosen as score"):
        convert(path, columns={"score": "Grade/1.00"})


def test_a_download_that_was_edited_out_of_shape_is_not_silently_another_sheet(saved):
    header, row = canvas({"Why?": "1.0"}, ("so", 1, 1))
    with pytest.raises(InputError, match="holds no questions"):
        convert(saved([[*header[:6], "Why?", *header[7:]], row]))
    moved = [["Svar 1", "Betyg/1,00", "Klar", "Startad", "Email"], ["so", 1, START, START, "a@example.org"]]
    assert (
        "columns were moved"
        in convert(saved(moved), columns={"keep_1": "Klar", "keep_2": "Startad"}).summary["warnings"][0]
    )
