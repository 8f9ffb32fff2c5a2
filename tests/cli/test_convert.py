import json

import polars as pl
import pytest

import markbook


@pytest.fixture
def sheet(tmp_path):
    path = tmp_path / "class.csv"
    path.write_text("Name;Why is it wet?;Why is it dry?\nStudent A;Rain;\n", encoding="utf-8")
    return path


def test_convert_says_what_it_read_and_its_output_is_stable(cli, sheet, tmp_path):
    run = cli("convert", sheet, "-o", tmp_path / "one.csv", "--json")
    summary = json.loads(run.out)
    assert (run.code, summary["kind"], summary["rows"], summary["states"]["blank"]) == (0, "responses", 2, 1)
    assert "1 attempt by 1 student, 2 questions" in run.err
    assert cli("convert", tmp_path / "one.csv", "-o", tmp_path / "two.csv").code == 0
    assert (tmp_path / "one.csv").read_bytes() == (tmp_path / "two.csv").read_bytes()


def test_convert_joins_a_bank_or_takes_out_the_questions(cli, sheet, tmp_path):
    (tmp_path / "bank.txt").write_text("Why is it wet? {=It rained}", encoding="utf-8")
    run = cli("convert", sheet, "--questions", tmp_path / "bank.txt", "-o", tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet")["reference"].to_list() == ["It rained", None]
    assert "No single match" in run.err and "Why is it dry?" in run.err
    assert cli("convert", sheet, "--kind", "questions").out == "2 questions.\n"


def test_bad_input_exits_2_and_writes_nothing(cli, tmp_path):
    (tmp_path / "bad.csv").write_text("question,answer,score,max_score\nq,a,3,2", encoding="utf-8")
    run = cli("convert", tmp_path / "bad.csv", "-o", tmp_path / "out.csv")
    assert run.code == 2 and 'row 2, column "score"' in run.err
    assert [path.name for path in tmp_path.iterdir()] == ["bad.csv"]


def test_read_gives_a_frame_and_raises_its_warnings(sheet):
    with pytest.warns(UserWarning, match="No max_score"):
        assert markbook.read(sheet)["state"].to_list() == ["awaiting", "blank"]


def test_a_table_of_only_the_missing_references_draws_no_warning(cli, tmp_path):
    (tmp_path / "in.csv").write_text("question,reference,answer,max_score\nWhy?,So,a,1\nHow?,,b,1\n")
    (tmp_path / "q.csv").write_text("question,reference\nHow?,Thus\n")
    run = cli("convert", tmp_path / "in.csv", "--questions", tmp_path / "q.csv")
    assert run.code == 0 and "Warning" not in run.err and "for: Why?" in run.err
