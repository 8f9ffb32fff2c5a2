from datetime import datetime

import polars as pl
import pytest

from markbook import InputError, analyze
from markbook.tables.times import moments


def tries(scores, **columns):
    return pl.DataFrame({"student_id": "s01", "question_id": "q", "score": scores, "max_score": 4, **columns})


@pytest.mark.parametrize(
    ("attempt", "n", "facility"), [("first", 1, 0.25), ("last", 1, 0.5), ("best", 1, 1), ("all", 3, 7 / 12)]
)
def test_each_rule(attempt, n, facility):
    table = analyze(tries([2, 1, 4], attempt=["10", "1", "9"]), attempt=attempt).table
    assert table.select("n", "facility").row(0) == (n, pytest.approx(facility))


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("1000", "999"),
        ("2025-03-01T09:00:00", "2025-02-28T10:00:00"),
        ("2025-03-01 09:00:00.5", "2025-03-01 09:00:00"),
        ("2025-03-01T09:00:00Z", "2025-03-01T08:59:00Z"),
        ("2025-03-01T09:00:00+00:00", "2025-03-01T10:00:00+02:00"),
        ("2025-03-01 09:00:00 UTC", "2025-03-01"),
        ("2025/03/01 1:05:00 PM GMT+1", "2025/03/01 11:00:00 AM GMT+1"),
        ("2025/10/1 9:05", "2025/9/30 19:05"),
        ("1 March 2021  3:35 AM", "12 February 2021  1:03 PM"),
        ("April 2, 2021 1:03 PM", "March 30, 2021 1:03 PM"),
        ("01/03/2025 08:00", "28/02/2025 09:00"),
        ("3/1/25 8:00 AM", "2/28/25 9:00 PM"),
        ("01.03.2025", "02.02.2025"),
        ("03/04/2025 10:00", "03/04/2025 09:00"),
        ("2025年10月1日", "2025年9月30日"),
        ("10:05", "9:30"),
        ("2. April 2026 9:00", "14. März 2026 13:05"),
        ("2026年3月14日 下午1:05", "2026年3月14日 上午9:05"),
        ("46095.5", "2026-03-13 09:00"),
        (datetime(2025, 3, 1, 9), datetime(2025, 3, 1, 8)),
    ],
)
def test_times_as_people_write_them(later, earlier):
    second, first, empty = moments(pl.Series([later, earlier, None]), whole=True)
    assert first < second and empty is None
    assert analyze(tries([4, 1], time=[later, earlier])).table["facility"][0] == 0.25


@pytest.mark.parametrize(
    "columns",
    [{}, {"attempt": [1, None]}, {"time": ["soon", "later"]}, {"time": ["01/02/2025", "02/01/2025"]}],
)
def test_repeats_with_nothing_to_order_them_by(tmp_path, columns):
    tries([1, 4], **columns).write_csv(path := tmp_path / "log.csv")
    with pytest.raises(InputError, match=r"log\.csv, row 3: .*nothing to order them by.*--attempt best"):
        analyze(path)
    assert analyze(path, attempt="best").table["facility"][0] == 1
    assert analyze(path, attempt="all").table["n"][0] == 2


def test_an_unreadable_time_is_harmless_without_repeats():
    assert analyze(tries([1], time="soon")).table["n"][0] == 1


def test_time_breaks_a_tie_of_attempts_and_a_tie_of_both_is_reported():
    assert analyze(tries([4, 1], attempt=1, time=[2, 1])).table["facility"][0] == 0.25
    tied = analyze(tries([4, 1], time=5))
    assert tied.table["facility"][0] == 1
    assert any("first in the file" in warning for warning in tied.summary["warnings"])


def test_a_later_attempt_never_stands_in_for_an_unmarked_first():
    other = tries([2], attempt=1).with_columns(student_id=pl.lit("s02"))
    assert analyze([tries([None, 4], attempt=[1, 2]), other]).table.select("n", "facility").row(0) == (1, 0.5)


def test_an_unfinished_attempt_is_no_attempt():
    rows = tries([None, 3], attempt=[1, 2], state=["unfinished", "marked"])
    assert analyze(rows).table["facility"][0] == 0.75


@pytest.mark.parametrize("order", ["attempt", "time"])
def test_with_all_attempts_each_is_a_sitting_of_its_own(order):
    marks = {("a", 1): (0, 0), ("a", 2): (1, 1), ("b", 1): (1, 0), ("b", 2): (0, 0), ("c", 1): (1, 1)}
    rows = [(*key, question, score) for key, scores in marks.items() for question, score in enumerate(scores)]
    frame = pl.DataFrame(rows, ["student_id", order, "question_id", "score"], orient="row")
    apart = frame.with_columns(pl.concat_str("student_id", order)).drop(order)
    assert analyze(frame, attempt="all").table.equals(analyze(apart).table)
