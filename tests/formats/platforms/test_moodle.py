import re

import pytest

from markbook.errors import InputError
from markbook.formats import load, write_table
from markbook.formats.responses import missing_references
from markbook.tables.responses import prepare_responses

WHO = [
    "Last name",
    "First name",
    "Email address",
    "Status",
    "Started",
    "Completed",
    "Duration",
    "Grade/10.00",
]
ASKED = ["Question 1", "Response 1", "Right answer 1", "Question 2", "Response 2", "Right answer 2"]


def attempt(letter, day, total="5.00", duration="5 mins"):
    start = f"{day} March 2026 9:00 AM"
    return ["Student", "A", f"{letter}@example.org", "Finished", start, start, duration, total]


UNFINISHED = ["Student", "C", "c@example.org", "In progress", "4 March 2026 9:00 AM", "-", "-", "-"]
RESPONSES = [
    [*WHO, *ASKED],
    [
        *attempt("a", 10),
        "Why is it wet?",
        "'- rain, mostly",
        "-",
        "Pick: a gas: neon; iron; salt",
        "neon",
        "neon",
    ],
    [*attempt("a", 9), "Why is it dry?", "-", "-", "Pick: a gas: iron; salt; neon", "-", "neon"],
    [*attempt("b", 9), "Why is it wet?", "-", "-", "Pick: a gas: salt; neon; iron", "iron", "neon"],
    [*UNFINISHED, "Why is it wet?", "so far", "-", "Pick: a gas: neon; iron; salt", "-", "neon"],
]
GRADES = [
    [*WHO, "Q. 1 /6.67", "Q. 2 /3.33"],
    [*UNFINISHED, "-", "-"],
    [*attempt("b", 9), "Requires grading", "0.00"],
    [*attempt("a", 9), "-", "-"],
    [*attempt("a", 10), "Requires grading", "3.33"],
    ["Overall average", "", "", "", "", "", "", "3.00", "0.00", "1.11"],
]
JOINED = [
    ("- rain, mostly", None, 6.67, "awaiting", False),
    ("neon", 3.33, 3.33, "marked", False),
    ("", 0, 6.67, "blank", False),
    ("", 0, 3.33, "blank", False),
    ("", None, 6.67, "awaiting", True),
    ("iron", 0, 3.33, "marked", False),
    ("so far", None, 6.67, "unfinished", False),
    ("", None, 3.33, "unfinished", False),
]


def read(*paths):
    return prepare_responses(load(paths))


def cells(responses):
    return responses.rows.drop("question", "student_id", "criteria", "scan").rows()


def test_the_two_downloads_are_joined_on_student_and_start(saved):
    responses = read(saved(GRADES, "Bio-Quiz-grades.csv"), saved(RESPONSES, "Bio-Quiz-responses.csv"))
    assert cells(responses) == JOINED
    assert responses.table.frame["attempt"].gather_every(2).to_list() == ["2", "1", "1", "1"]
    assert {question.assessment for question in responses.questions} == {"Bio-Quiz"}


def test_random_slots_split_and_shuffled_options_merge(saved):
    wet, choice, dry = read(saved(RESPONSES)).questions
    assert (wet.text, wet.references, dry.text) == ("Why is it wet?", (), "Why is it dry?")
    assert (choice.text, choice.references, choice.distractors) == (
        "Pick: a gas",
        ("neon",),
        ("iron", "salt"),
    )


def test_a_colon_and_semicolon_do_not_make_an_essay_a_choice(saved):
    text = "Discuss: heat; pressure"
    question = read(saved([[*WHO, *ASKED[:3]], [*attempt("a", 9), text, "Both rise", "-"]])).questions[0]
    assert (question.type, question.text, question.max_score) == ("open", text, 10)


def test_files_handed_in_need_the_teacher(saved):
    answers = ["Attachments: essay.pdf (12 KB)", "See the fileAttachments: a.pdf (3 KB)", "-", "Text"]
    rows = [[*attempt(at, 9, "Not yet graded"), answer] for at, answer in enumerate(answers)]
    responses = read(saved([[*WHO, "Response 1"], *rows]))
    assert responses.rows["answer"].to_list() == ["", "See the file", "", "Text"]
    assert responses.rows["attachment"].to_list() == [True, True, True, False]


def translated(rows):
    words = {
        "Last name": "Nachname",
        "First name": "Vorname",
        "Email address": "E-Mail-Adresse",
        "Started": "Begonnen",
        "Completed|Finished": "Beendet",
        "Duration": "Dauer",
        "Grade/": "Bewertung/",
        r"Q\. ": "F ",
        "Question": "Frage",
        "Response": "Antwort",
        "Right answer": "Richtige Antwort",
        "Requires grading": "Bewertung notwendig",
        "In progress": "In Bearbeitung",
        " March": ". März",
        r"(?<=\d)\.(?=\d)": ",",
    }
    for english, german in words.items():
        rows = [[re.sub(english, german, cell) for cell in row] for row in rows]
    return rows


def test_a_translated_site_resaved_with_semicolons_and_a_title(saved):
    files = [
        saved([["Klasse 7"], *translated(rows)], name, "cp1252", ";")
        for name, rows in (("r.csv", RESPONSES), ("g.csv", GRADES))
    ]
    assert cells(read(*files)) == JOINED


def test_one_file_resaved_by_a_spreadsheet_that_rewrote_its_dates(saved, workbook):
    def rewritten(cell):
        cell = re.sub(r"(\d+) March 2026 9:00 AM", r"3/\1/26 9:00", cell)
        return float(cell) if re.fullmatch(r"\d+\.\d+", cell) else cell

    grades = workbook(Grades=[[rewritten(cell) for cell in row] for row in GRADES])
    assert cells(read(saved(RESPONSES), grades)) == JOINED


@pytest.mark.parametrize(("duration", "scores"), [("9 secs", [1, 0]), ("5 mins", [None, None])])
def test_attempts_begun_in_the_same_minute_are_never_joined_by_order(saved, duration, scores):
    one, two = attempt("a", 9), attempt("a", 9, duration=duration)
    others = attempt("b", 9)
    responses = read(
        saved([[*WHO, "Response 1"], [*one, "x"], [*two, "y"], [*others, "z"]], "r.csv"),
        saved([[*WHO, "Q. 1 /1.00"], [*two, "0.00"], [*one, "1.00"], [*others, "1.00"]], "g.csv"),
    )
    assert responses.rows["score"].to_list() == [*scores, 1]
    assert any("cannot be told apart" in warning for warning in responses.table.warnings) == (None in scores)


def test_downloads_of_different_quizzes_are_not_joined_or_merged(saved):
    other = saved([GRADES[0], [*attempt("z", 1), "1.00", "1.00"]], "other.csv")
    with pytest.raises(InputError, match="No attempt here matches"):
        read(saved(RESPONSES), other)
    assert len(read(saved(GRADES), other).questions) == 4


def test_a_mark_turned_into_a_date_is_refused(saved):
    with pytest.raises(InputError, match=r'row 2, column "Q. 1 /6.67".*01. Mai'):
        read(saved([GRADES[0], [*attempt("a", 9), "01. Mai", "1.00"]]))


def test_the_table_of_missing_references_reads_back_once_filled_in(saved, tmp_path):
    table = load([saved(RESPONSES, "r.csv"), saved(GRADES, "g.csv")])
    missing = missing_references(prepare_responses(table))
    assert missing.select("question", "reference", "max_score").rows() == [("Why is it wet?", None, 6.67)]
    write_table(missing.fill_null("It rained"), tmp_path / "references.xlsx")
    filled = prepare_responses(table, load(tmp_path / "references.xlsx", kind="questions"))
    assert filled.questions[0].references == ("It rained",)
    assert missing_references(filled).is_empty()


def test_a_download_also_gives_its_questions(saved):
    assert load(saved(RESPONSES), kind="questions").frame["type"].to_list() == [None, "choice", None]


def first_tries(*rows):
    header = [
        "Last name",
        "First name",
        "Email address",
        "Status",
        "Started",
        "Completed",
        "Duration",
        "Grade/1.00",
    ]
    times = ["4 May 2026 8:00 AM", "4 May 2026 8:09 AM", "9 mins"]
    return [[*header, "Response 1"], *([*who, state, *times, "", answer] for *who, state, answer in rows)]


def test_a_first_try_is_not_joined_to_the_next_students(saved):
    rows = [
        ("Ash", "Al", "a@example.org", "", "one"),
        ("Ash", "Al", "b@example.org", "", "two"),
        ("Bay", "Bo", "", "Finished", "three"),
    ]
    frame = load(saved(first_tries(*rows))).frame
    assert frame.select("student_id", "answer").rows() == [
        ("a@example.org", "one"),
        ("b@example.org", "two"),
        ("Bo Bay", "three"),
    ]


def test_namesakes_without_an_address_are_two_students(saved):
    frame = load(
        saved(first_tries(("Ash", "Al", "", "Finished", "one"), ("Ash", "Al", "", "Finished", "two")))
    ).frame
    assert frame["student_id"].to_list() == ["Al Ash (row 2)", "Al Ash (row 3)"]


def test_a_download_with_no_attempts_says_so(saved):
    with pytest.raises(InputError, match="holds no attempts"):
        load(saved(first_tries()))
