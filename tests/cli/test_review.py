import socket

import polars as pl
import pytest

from markbook.api.review import open_book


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
    assert "exported as before: 2 marks" in run.err and book.settings["max_error"] == 0.1
