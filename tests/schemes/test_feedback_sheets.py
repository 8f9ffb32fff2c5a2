import zipfile
from html import unescape

import polars as pl
import pytest

import markbook

SCHEME = (
    "Warm air rises (1); vapour condenses (1). Do not accept vapour freezes.\n"
    "Comment for criterion 2: Think about cooling.\nAllow for criterion 1: “a classmate's own phrase”"
)
HOSTILE = '<script>alert(1)</script> <img src=x onerror="alert(2)"> {{ 7 * 7 }}'


@pytest.fixture
def marked():
    """As `grade` writes it. Each student's answers hold a word of their own."""
    rows = [
        ("s1", "Ash", "Q1", "aardvark: it rises and condenses", None, 2, "auto", "1;2", None),
        ("s1", "Ash", "Q2", "aardvark salt", 1, 1, "teacher", None, "Good, aardvark."),
        ("s2", "Bo", "Q1", "badger: it rises", 1, 1, "teacher", "1", "See me, badger."),
        ("s2", "Bo", "Q2", "", None, 0, "auto", None, None),
        ("s3", "Cy", "Q1", "cheetah: it condenses", None, 1, "review", "2", "Half, cheetah."),
        ("s3", "Cy", "Q2", "cheetah sand", 0, 0, "teacher", None, None),
    ]
    names = [
        "student_id",
        "student_name",
        "question_id",
        "answer",
        "score",
        "mark",
        "status",
        "criteria_met",
        "comment",
    ]
    is_first = pl.col("question_id") == "Q1"
    return pl.DataFrame(rows, names, orient="row").select(
        pl.exclude("mark", "status", "criteria_met"),
        criteria_given=pl.when(pl.col("status") == "teacher").then("criteria_met"),
        question=pl.when(is_first).then(pl.lit("How do clouds form?")).otherwise(pl.lit("What is NaCl?")),
        scheme=pl.when(is_first).then(pl.lit(SCHEME)),
        max_score=pl.when(is_first).then(2).otherwise(1),
        mark="mark",
        estimate="mark",
        confidence=1.0,
        status="status",
        reason=pl.lit("Nearest answer that you marked: “aardvark badger cheetah” (1)."),
        priority=pl.lit(None, pl.Int64),
        sampled=False,
        criteria_met="criteria_met",
    )


def sheets_of(table, **options):
    return dict(markbook.feedback(table, **options).table.select("student_id", "student_feedback").rows())


def test_a_sheet_has_the_question_answer_mark_criteria_and_comments(marked):
    assert sheets_of(marked)["s2"] == (
        "Total: 1 out of 3\n\n"
        "Q1. How do clouds form?\n> badger: it rises\n1 out of 2.\nMet: Warm air rises.\nMissed: vapour condenses.\n"
        "Think about cooling.\nSee me, badger.\n\n"
        "Q2. What is NaCl?\n> No answer\n0 out of 1."
    )


def test_no_sheet_holds_another_students_text(marked, tmp_path):
    markbook.feedback(marked, output=tmp_path / "all.html")
    markbook.feedback(marked, output=tmp_path / "each.zip")
    with zipfile.ZipFile(tmp_path / "each.zip") as archive:
        assert archive.namelist() == ["Ash s1 feedback.html", "Bo s2 feedback.html", "Cy s3 feedback.html"]
        files = [archive.read(name).decode() for name in archive.namelist()]
    pages = (tmp_path / "all.html").read_text(encoding="utf-8").split("<article>")[1:]
    own = [{"aardvark", "Ash"}, {"badger", "Bo"}, {"cheetah", "Cy"}]
    for sheets in (files, pages):
        assert [{word for words in own for word in words if word in sheet} for sheet in sheets] == own
        assert not any("own phrase" in sheet for sheet in sheets)


def test_a_mark_in_review_is_not_shown_nor_what_would_give_it_away(marked):
    result = markbook.feedback(marked)
    assert sheets_of(marked)["s3"].startswith(
        "Q1. How do clouds form?\n> cheetah: it condenses\nNot marked yet\n\n"
    )
    assert result.summary["review"] == 1
    assert "Still in review" in result.summary["warnings"][0]


def test_the_schemes_wording_can_be_withheld(marked, tmp_path, cli):
    marked.write_csv(tmp_path / "marked.csv")
    run = cli("feedback", tmp_path / "marked.csv", "-o", tmp_path / "sheets.html", "--withhold-scheme")
    page = (tmp_path / "sheets.html").read_text(encoding="utf-8")
    assert (run.code, run.out.splitlines()[0]) == (0, "Feedback for 3 students.")
    assert "Warm air" not in page and "vapour" not in page
    assert "Points met: 1" in page and "Think about cooling." in page


def test_criteria_that_no_longer_add_up_to_the_mark_are_left_out(marked):
    changed = marked.with_columns(score=pl.Series([1, 1, 2, None, None, 0]), criteria_given=None)
    sheets = sheets_of(changed)
    assert "1 out of 2.\n\n" in sheets["s1"]
    assert "2 out of 2.\nMet: Warm air rises; vapour condenses.\n" in sheets["s2"]
    assert any("For 1 of the answers" in text for text in markbook.feedback(changed).summary["warnings"])


def test_text_stays_text(marked, tmp_path):
    hostile = marked.head(1).with_columns(
        **dict.fromkeys(("comment", "student_name"), pl.lit(HOSTILE)),
        answer=pl.lit("x<y & <b>bold</b>"),
        student_id=pl.lit("../../up"),
        scheme=pl.lit("<svg onload=alert> (1); b (1)"),
    )
    markbook.feedback(hostile, output=tmp_path / "each.zip")
    with zipfile.ZipFile(tmp_path / "each.zip") as archive:
        [name] = archive.namelist()
        page = archive.read(name).decode()
    assert not {"/", "\\", "<"} & set(name) and ".." not in name
    assert not any(tag in page for tag in ("<script", "<img", "<svg", "<b>"))
    assert all(text in unescape(page) for text in (HOSTILE, "x<y & <b>bold</b>", "<svg onload=alert>"))


def test_chinese_questions_get_chinese_sheets():
    row = {
        "student_id": "甲",
        "question": "铁为什么生锈？",
        "scheme": "水（1分）；氧气（1分）",
        "answer": "有水和氧气",
    }
    sheet = sheets_of(pl.DataFrame([row | {"score": 2, "max_score": 2}]))["甲"]
    assert (
        sheet
        == "总分：2 分（满分 2 分）\n\n铁为什么生锈？\n> 有水和氧气\n2 分（满分 2 分）。\n答出的得分点：水；氧气。"
    )


def test_a_wrong_ending_is_refused_before_anything_is_read(tmp_path, cli):
    run = cli("feedback", tmp_path / "missing.csv", "-o", tmp_path / "sheets.pdf")
    assert (run.code, ".html" in run.err, ".zip" in run.err) == (2, True, True)


def test_a_judges_sentence_reaches_a_student_only_if_allowed(marked):
    judged = marked.with_columns(
        judge_feedback=pl.lit("A model's view."), opinion="mark", criteria_given=None
    )
    assert "A model's view." not in sheets_of(judged)["s2"]
    allowed = sheets_of(judged, judge_feedback=True)
    assert "See me, badger.\nA model's view." in allowed["s2"]
    assert allowed["s3"].count("A model's view.") == 1  # Not beside the mark in review.
