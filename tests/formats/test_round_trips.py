import csv
import re
import subprocess
import sys
import zipfile

import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from markbook.errors import InputError
from markbook.formats import load, write_table
from markbook.tables.responses import prepare_responses

EXTENSIONS = ["csv", "tsv", "xlsx", "jsonl", "parquet"]
RISKY = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", " =1", "'=kept", "a;=1+1", "'-25", "<r>x</r>", "_x0041_"]
TEXTS = st.text("=+-@'\",;\t\n 0.1aé冰😀<>&{}", min_size=1, max_size=8).filter(str.strip)
RESULTS = pl.DataFrame(
    {
        "mark": [1.0, 1.5],
        "estimate": [1.0, 1.437],
        "confidence": [1.0, 0.6],
        "status": ["teacher", "review"],
        "reason": ["Yours", "Unsure"],
        "priority": [None, 1],
        "sampled": [None, True],
    }
)


@pytest.mark.parametrize("extension", EXTENSIONS)
@settings(max_examples=20)
@given(answers=st.lists(TEXTS, min_size=1, max_size=8))
@example(answers=RISKY)
def test_any_text_reads_back_unchanged(tmp_path_factory, extension, answers):
    frame = pl.DataFrame({"question_id": "11.10", "student_id": "00123", "answer": answers, "=odd": answers})
    path = tmp_path_factory.getbasetemp() / f"round.{extension}"
    write_table(frame, path)
    assert load(path).frame.equals(frame)


def test_no_csv_cell_is_a_formula_and_numbers_are_not_escaped(tmp_path):
    write_table(pl.DataFrame({"answer": [*RISKY, "-25", "+1.5"], "score": -1.0}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbfanswer,score\r\n")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        _, *rows = csv.reader(file)
    assert not [answer for answer, _ in rows[:-2] if answer.lstrip()[0] in "=+-@"]
    assert rows[-2:] == [["-25", "-1"], ["+1.5", "-1"]]


def test_no_workbook_cell_is_a_formula_or_a_link(tmp_path):
    write_table(pl.DataFrame({"answer": [*RISKY, "{=1+1}", "https://example.org"]}), tmp_path / "out.xlsx")
    sheet = zipfile.ZipFile(tmp_path / "out.xlsx").read("xl/worksheets/sheet1.xml")
    assert not re.search(b"<f[ >]", sheet) and b"hyperlink" not in sheet


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "out.xlsx").write_text("old")
    with pytest.raises(InputError, match="A worksheet holds at most"):
        write_table(pl.DataFrame({"n": pl.int_range(2**20, eager=True)}), tmp_path / "out.xlsx")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
    for name, message in (("out.doc", "must end in"), ("absent/out.csv", "does not exist")):
        with pytest.raises(InputError, match=message):
            write_table(RESULTS, tmp_path / name)


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_graded_output_is_read_again_without_loss(saved, tmp_path, extension):
    source = saved("Question,Answer,Mark,Status,reason\nWhy?,a,1,late,ill\nWhy?,b,,on time,")
    first = prepare_responses(load(source)).table.with_results(RESULTS)
    assert first.select("score", "Status", "your_reason").row(0) == (1, "late", "ill")
    write_table(first, tmp_path / f"out.{extension}")
    again = prepare_responses(load(tmp_path / f"out.{extension}"))
    assert again.rows["score"].to_list() == [1, None]
    assert again.table.frame["sampled"].to_list() == [None, "true"]
    assert again.table.with_results(RESULTS).equals(first)


def test_graded_output_saved_by_a_german_excel(saved):
    header = "question_id;answer;score;state;mark;estimate;confidence;status;reason;priority;sampled"
    rows = "q;größer;0,5;awaiting;1;0,9;0,5;review;x;1;WAHR\r\nq;'=b;;awaiting;1;1;1;auto;x;;FALSCH"
    responses = prepare_responses(load(saved(f"{header}\r\n{rows}", encoding="cp1252")))
    assert responses.rows.select("answer", "score", "state").rows() == [
        ("größer", 0.5, "marked"),
        ("=b", None, "awaiting"),
    ]
    assert responses.table.frame["sampled"].to_list() == ["true", "false"]


def test_our_mark_is_not_her_score_even_with_most_columns_deleted(saved):
    path = saved("question_id,answer,mark,status\nq,a,1,auto\nq,b,0,review")
    assert prepare_responses(load(path)).rows["score"].to_list() == [None, None]


def test_her_lower_case_mark_and_status_are_hers(saved):
    table = prepare_responses(load(saved("question_id,answer,mark,status\nq,a,1,late\nq,b,,"))).table
    assert table.with_results(RESULTS).select("score", "your_status").row(0) == (1, "late")


def test_her_status_in_one_file_is_not_ours_from_another(saved):
    files = [
        saved("question,answer,mark,status\nq,a,1,auto", "a.csv"),
        saved("question,answer,status\nq,b,late"),
    ]
    assert load(files).with_results(RESULTS)["your_status"].to_list() == [None, "late"]


def test_a_verdict_is_ours_only_after_our_mark():
    with_verdict = RESULTS.with_columns(verdict=pl.lit("correct"))
    hers = load(pl.DataFrame({"question": "Why?", "answer": ["a", "b"], "verdict": "late"})).with_results(
        RESULTS
    )
    first = load(hers).with_results(with_verdict)
    assert first["your_verdict"][0] == "late"
    assert load(first).with_results(with_verdict).equals(first)


def test_predictions_are_replaced_but_her_rank_is_kept():
    predictions = pl.DataFrame({"predicted": [0.5], "low": [0.1], "high": [0.9], "rank": [1]})
    first = load(pl.DataFrame({"question": ["Why?"], "rank": ["A"]})).with_results(predictions)
    assert first["your_rank"].item() == "A"
    assert load(first).with_results(predictions).equals(first)


def test_excels_cell_limit_counts_utf16_units(tmp_path):
    answers = ["冰" * 30_000, "🧊" * 17_000]
    write_table(pl.DataFrame({"answer": answers}), tmp_path / "a.xlsx")
    assert pl.read_excel(tmp_path / "a.xlsx")["answer (continued 1)"].is_null().to_list() == [True, False]
    assert load(tmp_path / "a.xlsx").frame["answer"].to_list() == answers


_ON_A_FULL_DISK = """
import resource, secrets, signal, sys
from pathlib import Path
import polars as pl
from markbook import InputError
from markbook.formats.writing import write_batches
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
frame = pl.DataFrame({"answer": [secrets.token_hex(50) for _ in range(2000)]})
for size, rows in ((20_000, 2000), (3000, 2)):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, 20_000))
    for name in sys.argv[1:] if rows > 2 else ["a.xlsx"]:
        for scratch in (None, Path("scratch")):
            try:
                write_batches(iter([frame.head(rows)]), Path(name), scratch)
            except InputError as error:
                print(error)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a limit on the size of files")
def test_a_full_disk_is_a_clear_error_in_every_format(tmp_path):
    names = ["a.xlsx", "a.parquet", "a.csv", "a.jsonl", "a.json"]
    (tmp_path / "scratch").mkdir()
    for name in names:
        (tmp_path / name).write_text("old")
    command = [sys.executable, "-B", "-c", _ON_A_FULL_DISK, *names]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout.count("This cannot be written: File too large"), done.stderr) == (12, ""), done.stdout
    assert [path.read_text() for path in tmp_path.glob("*.*")] == ["old"] * 5
