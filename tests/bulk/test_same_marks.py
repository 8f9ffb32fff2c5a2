"""A file that is read in batches and marked in shards gets what `markbook.grade` gives it in memory."""

import json
import re

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import markbook
from markbook.bulk import job
from markbook.bulk.packing import is_whole, pack, unpack
from markbook.formats import write_table
from markbook.grading import shards
from markbook.grading.guards import checks as guards
from markbook.text.memos import memoising

WHOLE = "read whole"
ROW = pl.int_range(pl.len())


def saved(rows, path):
    write_table(rows, path)
    return path


@pytest.mark.parametrize(("source", "output"), [("a.parquet", "o.csv"), ("a.csv", "o.parquet")])
def test_with_marks(agrees, platform, model, tmp_path, source, output):
    done = agrees(saved(platform, tmp_path / source), output=output, model=model, max_error=0.2, seed=3)
    summary = json.loads(done.out)
    assert "part by part" in done.err and WHOLE not in done.err
    assert all(summary["counts"].values()) and {"attachment", "model", "same_answer"} <= set(
        summary["reasons"]
    )


def test_a_finished_run_leaves_no_answer_in_the_memos(cli, platform, model, tmp_path, memos_alive):
    with memoising():
        markbook.grade(platform.head(40), model=model)
        assert memos_alive(guards.suspect) == 1
    markbook.grade(platform.head(40), model=model)
    assert cli("grade", saved(platform.head(130), tmp_path / "a.csv"), "--model", model).code == 0
    assert memos_alive(guards.suspect) == 0


def test_shards_change_nothing(platform, model, monkeypatch):
    in_shards = markbook.grade(platform, model=model, max_error=0.2)
    monkeypatch.setattr(shards, "ROWS_A_SHARD", 10_000)
    at_once = markbook.grade(platform, model=model, max_error=0.2)
    assert in_shards.table.equals(at_once.table) and in_shards.summary == at_once.summary


def test_the_attention_model_without_marks(agrees, platform, tmp_path):
    markbook.Grader(method="attention", settings={"epochs": 1}).fit(platform.head(250)).save(
        tmp_path / "model"
    )
    agrees(
        saved(platform.head(200).drop("score"), tmp_path / "a.tsv"),
        output="o.jsonl",
        model=tmp_path / "model",
    )


def test_the_default_grader_and_a_saved_one(agrees, small_class, example, tmp_path):
    questions = example / "questions.csv"
    said = agrees(small_class, questions=questions).err
    assert "part by part" in said and WHOLE not in said
    markbook.Grader().fit(small_class, questions=questions).save(tmp_path / "model")
    rows = pl.read_csv(small_class).drop("score")
    fewer = saved(rows.filter(pl.col("question_id") != rows["question_id"][0]), tmp_path / "a.parquet")
    done = agrees(fewer, questions=questions, model=tmp_path / "model", max_error=1)
    assert json.loads(done.out)["reasons"]["model"]
    assert json.loads(done.out)["agreement"]["n"] > 5  # The saved marks on the other question count too.


@pytest.mark.parametrize("is_next", [pl.col("priority") <= 40, ROW % 7 == 0], ids=["in order", "own choice"])
def test_its_own_output_with_more_marks(agrees, platform, model, tmp_path, is_next):
    table = markbook.grade(platform.head(220), model=model).table
    table = table.with_columns(score=pl.when(is_next).then("mark").otherwise("score"))
    agrees(saved(table, tmp_path / "out.csv"), output="out.csv", model=model)


def test_what_only_the_whole_file_shows(agrees, platform, model, tmp_path):
    """Facts given once or late, a guessed maximum, a column that turns to text, and warnings that count rows."""
    rows = platform.drop("max_score").with_columns(
        reference=pl.when((ROW > 500) & (pl.col("question_id") != "q3")).then("reference"),
        score=pl.when(ROW == 400).then(0.5).when(ROW % 60 == 2).then(9).otherwise(pl.col("score") / 2),
        answer=pl.when(ROW % 200 == 7).then(pl.lit("#NAME?")).otherwise("answer"),
        difficulty=pl.when(ROW == 555).then(pl.lit("hard")).otherwise(pl.lit("0.50")),
        attempt=pl.when(ROW == 300).then(1.5).otherwise(1),
        reason=pl.lit("mine"),
    )
    done = agrees(saved(rows.rename({"answer": "Response"}), tmp_path / "a.csv"), model=model)
    assert WHOLE not in done.err
    assert all(
        words in done.err
        for words in ("in 10 of the rows", "of 3 of the answers", "Warning: No max_score", "your_reason")
    )
    assert pl.read_parquet(tmp_path / "out.questions.parquet")["question_id"].to_list() == ["q3"]


def test_two_files_and_a_questions_table(agrees, platform, model, tmp_path):
    facts = ["question", "reference", "max_score"]
    bank = saved(platform.select("question_id", *facts).unique(maintain_order=True), tmp_path / "q.csv")
    first, second = saved(platform.drop(facts)[:100], tmp_path / "a.csv"), tmp_path / "b.parquet"
    assert (
        WHOLE
        not in agrees(first, saved(platform.drop(facts)[100:200], second), questions=bank, model=model).err
    )


def test_files_that_use_one_id_for_different_questions(agrees, platform, model, tmp_path):
    rows = platform.head(60).drop("score")
    other = saved(rows.with_columns(pl.col("question") + " Why?"), tmp_path / "b.csv")
    assert "its own assessment" in agrees(saved(rows, tmp_path / "a.csv"), other, model=model).err


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "Spring term\n" + text,
        lambda text: text + text,
        lambda text: text.replace("question_id", "other", 1),
        lambda text: text.replace("冰会浮", "ice").encode() + 'q1,,,9,"café",,,\n'.encode("cp1252"),
    ],
    ids=["title", "repeated header", "no ids", "not utf-8"],
)
def test_an_irregular_file_is_read_whole(agrees, platform, model, tmp_path, change):
    changed = change(platform.head(110).drop("score").with_columns(note=None).write_csv())
    (tmp_path / "a.csv").write_bytes(changed if isinstance(changed, bytes) else changed.encode())
    assert "part by part" in agrees(tmp_path / "a.csv", model=model).err


def test_an_irregular_file_too_large_to_load(cli, platform, model, tmp_path, monkeypatch):
    monkeypatch.setattr(job, "MOST_ROWS_LOADED", 200)
    rows = platform.with_columns(question_id=pl.when(ROW != 450).then("question_id"))
    done = cli("grade", saved(rows, tmp_path / "a.parquet"), "--model", model)
    assert done.code == 2 and 'row 451, column "question_id"' in done.err


@pytest.mark.parametrize(
    ("name", "column", "cell"),
    [
        ("a.csv", "score", "two"),
        ("a.parquet", "score", "7"),
        ("a.csv", "state", "x"),
        ("a.csv", "question", "Why?"),
    ],
)
def test_errors_name_file_row_and_column(cli, platform, model, tmp_path, name, column, cell):
    bad = pl.when(ROW == 450).then(pl.lit(cell)).otherwise(pl.col(column).cast(str)).alias(column)
    path = saved(platform.with_columns(bad), tmp_path / name)
    with pytest.raises(markbook.InputError) as in_memory:
        markbook.grade(path, model=model)
    done = cli("grade", path, "--model", model, "-o", tmp_path / "out.csv")
    assert done.code == 2 and str(in_memory.value) in done.err and WHOLE not in done.err
    assert (in_memory.value.row, in_memory.value.column) == (451 + (name == "a.csv"), column)
    assert list(tmp_path.iterdir()) == [path]


def test_the_report_is_the_same(cli, platform, model, tmp_path, monkeypatch):
    path = saved(platform.head(250).drop("score"), tmp_path / "a.csv")
    cli("grade", path, "--model", model, "--report", tmp_path / "shards.html")
    monkeypatch.setattr(job, "FEWEST_ROWS", 10_000)
    cli("grade", path, "--model", model, "--report", tmp_path / "memory.html")
    page = (tmp_path / "shards.html").read_text(encoding="utf-8")
    whole = (tmp_path / "memory.html").read_text(encoding="utf-8")
    # What the class got wrong needs every answer at hand.
    whole = re.sub(r"<section>\s*<h2>What the class got wrong.*?</section>\n", "", whole, flags=re.DOTALL)
    assert "The first 100 of" in page and page == whole


_PLAIN = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(st.characters())


@settings(max_examples=25)
@given(
    st.recursive(
        _PLAIN,
        lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(_PLAIN, inner),
        max_leaves=8,
    ),
    arrays(
        st.sampled_from([np.float32, float, bool, np.int32]), st.tuples(st.integers(0, 3), st.integers(0, 3))
    ),
)
def test_what_is_packed_comes_back_exactly(value, array):
    packed = pack([value, array])
    again, same = unpack(packed)
    assert again == value and (same.tobytes(), same.dtype, same.shape) == (
        array.tobytes(),
        array.dtype,
        array.shape,
    )
    assert is_whole(packed) and not is_whole(packed[:-1])
