from datetime import date

import pandas as pd
import polars as pl

import markbook

ROWS = [
    {
        "Question ID": 7,
        "student_id": student,
        "answer": "4",
        "score": student % 2,
        "max_score": 1,
        "sat": date(2026, 5, 4),
    }
    | {"seat": None if student == 2 else student * 10}
    for student in range(1, 5)
]


def test_each_kind_of_table_comes_back_in_its_own_types():
    read = markbook.read(ROWS)
    assert read["student_id"].dtype == pl.String
    first = markbook.restore_types(read, ROWS)[0]
    assert (first["question_id"], first["answer"], first["sat"], first["seat"]) == (
        7,
        "4",
        date(2026, 5, 4),
        10,
    )
    frame = pl.DataFrame(ROWS).cast({"student_id": pl.UInt8})
    own = ["student_id", "answer", "sat", "seat"]
    assert markbook.restore_types(markbook.read(frame), frame).select(own).equals(frame.select(own))
    frame = pd.DataFrame(ROWS)
    pd.testing.assert_frame_equal(markbook.restore_types(markbook.read(frame), frame)[own], frame[own])


def test_an_analysis_merges_on_an_integer_id():
    frame = pd.DataFrame(ROWS).rename(columns={"Question ID": "number in bank"})
    options = {"columns": {"question_id": "number in bank"}}
    table = markbook.restore_types(markbook.analyze(frame, **options), frame, **options)
    merged = pd.DataFrame({"question_id": [7], "topic": ["salt"]}).merge(table, on="question_id")
    assert merged[["topic", "facility"]].to_numpy().tolist() == [["salt", 0.5]]
