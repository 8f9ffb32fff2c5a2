"""A log that is streamed, split and spilled gives what the same log gives when loaded whole."""

import tempfile

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from markbook import InputError, analyze
from markbook.api import analyze as verb
from markbook.formats import streaming
from markbook.measurement import aggregate, histogram


@pytest.fixture
def streamed(monkeypatch, tmp_path):
    """`analyze` with every limit so low that a few hundred rows take the path of a few hundred million."""
    (spill := tmp_path / "spill").mkdir()

    def run(source, *, may_load=False, **options):
        with monkeypatch.context() as patch:
            patch.setattr(streaming, "FEWEST_ROWS", 0)
            patch.setattr(streaming, "ROWS_A_BATCH", 250)
            patch.setattr(aggregate, "ROWS_A_BUCKET", 200)
            patch.setattr(aggregate, "MOST_BYTES_HELD", 15_000)
            patch.setattr(histogram, "MOST_WAITING", 100)
            patch.setattr(tempfile, "tempdir", str(spill))
            if not may_load:
                patch.delattr(verb, "LoadedLog")
                patch.setattr(verb, "MOST_ROWS_LOADED", 0)
            try:
                return analyze(source, **options)
            finally:
                assert not list(spill.iterdir())

    return run


def log(seed=0, rows=700):
    random = np.random.default_rng(seed)
    student, question = random.integers(0, 90, rows), random.integers(0, 6, rows)
    score = random.binomial(2, (student + 10) / 110)
    frame = pl.DataFrame({"student_id": student, "question_id": question, "score": score, "max_score": 2.0})
    return frame.with_columns(time=pl.from_epoch(pl.Series(random.permutation(rows) * 999)))


def messy(seed):
    """Other headers, text ids with stray space, gaps, states, answers, and facts on some rows only."""
    row, score = pl.int_range(pl.len()), pl.col("score")
    return log(seed).select(
        Quiz=pl.when(pl.col("question_id") > 0).then(pl.format("Week {}", row % 3 // 2)),
        Student=pl.when(row % 50 > 0).then(
            pl.format("00{}", "student_id") + pl.when(row % 7 == 0).then(pl.lit(" ")).otherwise(pl.lit(""))
        ),
        QID=pl.format("11.{}", "question_id")
        + pl.when(row % 2 == 0).then(pl.lit("0")).otherwise(pl.lit(" ")),
        Question=pl.when(row > 400).then(pl.format('第{}题, "why"?\n', "question_id")),
        Response=pl.when(row % 11 > 0).then(pl.format("=option {}", score)),
        Points=pl.when(row % 11 > 0, row % 13 > 0).then(pl.format("{},5", score)),
        State=pl.when(row % 17 == 0).then(pl.lit("Not shown")),
        Timestamp=pl.col("time").dt.strftime("%d %B %Y %H:%M"),
    )


def assert_same(one, other):
    assert_frame_equal(one.table, other.table, abs_tol=1e-6)
    for name in ("students", "marks", "left_out", "flags", "alpha", "machine_share"):
        assert one.summary[name] == pytest.approx(other.summary[name])
    for name in ("notes", "warnings"):
        assert sorted(one.summary[name]) == sorted(other.summary[name])
    for name in ("options", "curves"):
        assert_frame_equal(pl.DataFrame(one.summary[name]), pl.DataFrame(other.summary[name]))


@pytest.mark.parametrize("attempt", ["first", "last", "best", "all"])
def test_typed_parquet(streamed, tmp_path, attempt):
    log().write_parquet(path := tmp_path / "log [1].parquet")
    one, other = streamed(path, attempt=attempt, irt="gpcm"), analyze(path, attempt=attempt, irt="gpcm")
    assert_same(one, other)
    assert_frame_equal(one.abilities, other.abilities, abs_tol=1e-6)


@pytest.mark.parametrize(("seed", "separator"), [(1, ","), (2, ";"), (3, "\t")])
def test_messy_csv(streamed, tmp_path, seed, separator):
    messy(seed).write_csv(
        path := tmp_path / "log.csv", separator=separator, include_bom=True, line_terminator="\r\n"
    )
    assert_same(streamed(path), analyze(path))


def test_several_files_of_different_kinds(streamed, tmp_path):
    log().head(300).write_parquet(first := tmp_path / "a.parquet")
    log().slice(300).with_columns(answer=pl.lit("A")).write_csv(second := tmp_path / "b.csv")
    assert_frame_equal(streamed([first, second]).table, analyze(log()).table)


def test_files_pasted_together_with_empty_rows(streamed, tmp_path):
    (path := tmp_path / "log.csv").write_text(
        log().head(300).write_csv() + ",,,,\n" + log().slice(300).write_csv()
    )
    assert_frame_equal(streamed(path).table, analyze(log()).table)


def test_a_graded_frame_with_a_questions_table(streamed):
    row = pl.int_range(pl.len())
    status = pl.Series(["teacher", "auto", "auto", "review"]).gather(np.arange(700) % 4)
    rows = log().with_columns(mark="score", status=status, score=pl.when(row % 4 == 0).then("score"))
    rows = rows.drop("max_score").rename({"student_id": "who"})
    options = {
        "questions": pl.DataFrame({"question_id": range(6), "max_score": 4}),
        "columns": {"student_id": "who"},
    }
    assert_same(streamed(rows, **options), analyze(rows, **options))


@pytest.mark.parametrize(
    ("column", "cell", "without"),
    [
        ("score", "3", None),
        ("score", "3", "max_score"),
        ("score", "-1", None),
        ("score", "two", None),
        ("max_score", "-2", None),
        ("question_id", None, None),
        ("state", "lost", None),
        ("question", "Another wording", None),
    ],
)
def test_a_bad_cell_gets_the_same_message(streamed, tmp_path, column, cell, without):
    rows = (
        log()
        .with_columns(state=pl.lit("awaiting"), question=pl.format("Why {}?", "question_id"))
        .cast(pl.String)
    )
    rows[600, column] = cell
    rows.drop(without or []).rename({"score": "Points"}).write_csv(path := tmp_path / "log.csv")
    bank = pl.DataFrame({"question_id": range(6), "max_score": 2})
    if column == "question_id":
        rows.drop("question").write_csv(path)
    with pytest.raises(InputError) as loaded:
        analyze(path, questions=bank)
    with pytest.raises(InputError, match="row 602") as error:
        streamed(path, questions=bank)
    assert str(error.value) == str(loaded.value)


def test_unordered_repeats_name_a_repeated_row(streamed):
    rows = log().drop("time")
    with pytest.raises(InputError, match="nothing to order them by") as error:
        streamed(rows)
    assert rows.select("student_id", "question_id").is_duplicated()[error.value.row - 1]


@pytest.mark.parametrize("cell", [b'"Dense" means heavy', b'a 5" pipe', b"caf\xe9"])
def test_what_the_fast_reader_cannot_read_is_loaded_instead(streamed, tmp_path, monkeypatch, cell):
    # The cell lies far beyond the first rows, by which the file is judged fit for the fast reader.
    rows = log(rows=6000).with_columns(
        answer=pl.format("text {}." + " and so on" * 20, pl.int_range(pl.len()))
    )
    data = rows.write_csv().encode().replace(b"text 5500.", cell).replace(b"text 5600.", cell)
    (path := tmp_path / "log.csv").write_bytes(data)
    assert_frame_equal(streamed(path, may_load=True).table, analyze(rows).table)


def test_an_assessment_named_on_some_rows_only_is_never_misread(streamed):
    rows = log().with_columns(
        assessment=pl.when(pl.col("question_id").is_first_distinct()).then(pl.lit("Quiz"))
    )
    with pytest.raises(InputError, match="all its rows"):
        streamed(rows)
    assert streamed(rows, may_load=True).table.height == 6


def test_buckets_spill_and_give_every_row_back_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr(aggregate, "MOST_BYTES_HELD", 3000)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    rows = pl.DataFrame({"sitting": pl.Series(np.arange(1000) % 97).hash(), "row": range(1000)})
    with aggregate.SittingBuckets(4 * aggregate.ROWS_A_BUCKET) as parts:
        for batch in rows.iter_slices(130):
            parts.add(batch)
        assert len(list(tmp_path.glob("*/*.arrow"))) > parts.count
        taken = [parts.take(bucket) for bucket in range(parts.count)]
    assert all(part["row"].is_sorted() for part in taken) and pl.concat(taken).sort("row").equals(rows)
    assert sum(part["sitting"].n_unique() for part in taken) == 97
    assert not list(tmp_path.iterdir())


def test_groups_and_a_question_worth_nothing(streamed, tmp_path):
    is_survey = pl.col("question_id") == 5
    rows = log().with_columns(pl.col("score", "max_score") * ~is_survey, House=pl.col("student_id") % 2)
    rows.write_parquet(path := tmp_path / "log.parquet")
    one = streamed(path, by="house")
    assert_same(one, analyze(path, by="house"))
    assert one.table["dif_smd"].count() == 5 == one.table.height
