import socket
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

from markbook.api.review import open_book
from markbook.book.store import Book
from markbook.formats.reading import Reading


@pytest.fixture
def answers(tmp_path):
    path = tmp_path / "quiz.csv"
    path.write_text(
        "question_id,reference,distractor_1,email,answer\nq1,Iron,Wood,a@example.org,Iron\nq1,Iron,Wood,b@example.org,Wood\n"
    )
    return path


def test_bad_input_is_refused_before_a_book_is_made(cli, answers, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, words in [
            ([tmp_path / "missing.markbook"], "no such mark book"),
            ([answers, "--column", "answer=Nothing"], "no column 'Nothing'"),
            ([answers, "--max-error", "5"], "share from 0 to 1"),
            ([answers, "--trust", "blindly"], "estimate, bound, none"),
            ([answers, "--opinion", "Nothing"], "no column 'Nothing'"),
            ([answers, "--judge-model", "m"], "--judge"),
            ([answers, "--start-from", tmp_path / "missing.markbook"], "no such mark book"),
            ([answers, "--book", answers], "not a mark book"),
            ([answers, "--port", taken.getsockname()[1]], "in use"),
        ]:
            run = cli("review", *arguments, "--no-browser")
            assert (run.code, run.out) == (2, "") and words in run.err
    assert list(tmp_path.iterdir()) == [answers]


def test_a_book_is_exported_and_then_frozen(cli, answers, tmp_path):
    book, _ = open_book([answers], max_error=0.1)
    assert cli("export", book.path, "--to", "moodle", "-o", tmp_path / "grades.csv").code == 0
    assert pl.read_csv(tmp_path / "grades.csv")["Total"].to_list() == [1, 0]
    book.close()
    (tmp_path / "key.csv").write_text("question_id,reference,distractor_1\nq1,Wood,Iron\n")
    book, _ = open_book([book.path], questions=tmp_path / "key.csv")
    book.close()
    run = cli("export", book.path, "--to", "table", "-o", tmp_path / "marks.csv")
    assert pl.read_csv(tmp_path / "marks.csv")["mark"].to_list() == [1, 0]
    assert "exported as before: 2" in run.err and book.settings["max_error"] == 0.1


def test_a_doubtful_file_is_previewed_refused_decided_and_undone(cli, tmp_path):
    sheet, book = tmp_path / "answers.csv", tmp_path / "answers.markbook"
    sheet.write_text("Name,Q1 /3,Q2 /2\nUma,It lacks water,It melts\nVic,It is dry,It blows\n")
    assert "Students: 2 new." in cli("review", sheet, "--preview").out and not book.exists()
    open_book([sheet])[0].close()
    before = book.read_bytes()
    sheet.write_text("Name,Q1 /3,Q2 /2\nUma,The moon,North\nVic,The sun,South\n")
    run = cli("review", sheet, "--no-browser")
    assert run.code == 2 and "--decide quiz=new" in " ".join(run.err.split())
    assert "Answers: 4 rewritten." in cli("review", sheet, "--preview", "--decide", "quiz=same").out
    assert cli("review", sheet, "--decide", "quiz=maybe").code == 2 and book.read_bytes() == before
    open_book([sheet], decide={"quiz": "new"})[0].close()
    assert "No single question" in cli("review", book, "--remove-question", "Q2").err
    assert "different answers" in cli("review", book, "--merge-question", "3", "1").err
    assert cli("review", book, "--undo-import").out == "Undid the import of 'answers.csv'.\n"
    assert cli("review", book, "--remove-question", "Q2").code == 0
    with closing(Book(book)) as opened:
        assert [answer.cells["answer"] for answer in opened.answers.values()] == [
            "It lacks water",
            "It is dry",
        ]


def settings_after(*sources, **options):
    with closing(open_book(sources, **options)[0]) as book:
        return book.settings


def test_a_new_book_starts_on_the_estimate_and_keeps_its_settings(answers, tmp_path):
    exam = tmp_path / "exam.markbook"
    assert settings_after(answers, path=exam, max_error=0.02)["trust"] == "bound"
    assert settings_after(answers)["trust"] == settings_after(answers, max_error=0.1)["trust"] == "estimate"
    settings_after(answers, trust="none", start_from=[exam], judge="http://127.0.0.1:9/v1", judge_model="m")
    kept = settings_after(answers)
    assert (kept["trust"], kept["earlier"], kept["judge_model"]) == ("none", [str(exam.resolve())], "m")
    assert kept["judge_agreed"] is None
    cleared = settings_after(answers, judge="none", start_from=[Path("none")])
    assert (cleared["judge"], cleared["earlier"]) == (None, [])


def test_chosen_columns_are_remembered_for_the_next_book_in_the_folder(tmp_path):
    first, second = tmp_path / "week1.csv", tmp_path / "week2.csv"
    first.write_text("Code,Why do leaves wilt?,Got,Aside\nk1,They lack water,2,sat by the door\n")
    second.write_text("Code,What does a fuse do?,Got,Aside\nk1,It melts,1,came in late\n")
    columns = {"student_id": "Code", "answer_1": "Why do leaves wilt?", "score_1": "Got", "ignore_1": "Aside"}
    settings_after(first, reading=Reading(columns))
    book, said = open_book([second])
    with closing(book):
        assert [(one.student, one.cells["answer"], one.score) for one in book.answers.values()] == [
            ("k1", "It melts", 1)
        ]
    assert "as you chose for an earlier file" in " ".join(said)
