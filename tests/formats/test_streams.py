"""Marking and analysis cut a large CSV file into the same cells as a small one."""

import csv
import io

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from markbook.errors import InputError
from markbook.formats import Reading, load, streaming
from markbook.formats.delimited import grids

CELLS = st.text(st.sampled_from('ab ,;"\n冰'), max_size=4).filter(lambda cell: not cell.startswith(" "))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_any_cells_come_back_whatever_the_batch(rows, quoting):
    csv.writer(text := io.StringIO(newline=""), quoting=quoting).writerows([("x", "y"), *rows])
    text.seek(0)
    read = pl.concat(grid for grid, _ in grids(text, ",", "a.csv", 2))
    assert read.fill_null("").rows()[1:] == rows


def in_batches_of(monkeypatch, rows):
    monkeypatch.setattr(streaming, "ROWS_A_BATCH", rows)
    monkeypatch.setattr(streaming, "ROWS_A_TABLE", rows)


def test_stray_quotes_stop_neither_reader(saved, monkeypatch):
    in_batches_of(monkeypatch, 3)
    path = saved("question_id,answer,score\n" + 'q,plain,1\nq,a 5" nail,0\nq,"Dense" is why,1\n' * 3)
    [stream], whole = streaming.streams_of(path), load(path).frame
    assert pl.concat(stream.batches(whole.columns)).equals(whole)
    assert pl.concat(table.frame for table in stream.tables()).equals(whole)


def test_a_row_that_is_too_wide_is_named_by_both(saved, monkeypatch):
    in_batches_of(monkeypatch, 900)
    [stream] = streaming.streams_of(saved("question_id,answer,score\n" + "q,a,1\n" * 2100 + "q,a, b,1\n"))
    for reader in (stream.tables(), stream.batches(["score"])):
        with pytest.raises(InputError, match="row 2102: This row has 4 cells"):
            list(reader)


def test_a_file_whose_rows_were_given_roles_is_read_whole(saved):
    assert not streaming.streams_of(saved("question_id,score\nq,1\n"), Reading(row_roles={2: "skip"}))
