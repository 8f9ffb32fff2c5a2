import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from markbook.training.batches import Batches, by_length

LENGTHS = st.lists(st.integers(1, 60), min_size=1, max_size=200)


@given(LENGTHS, st.integers(1, 20), st.booleans())
def test_an_epoch_covers_each_row_once_in_even_batches_whatever_was_asked_before(lengths, size, grouped):
    def batches():
        return Batches(len(lengths), size, seed=3, lengths=lengths if grouped else None)

    dealer = batches()
    dealer.at(0)
    epoch = [dealer.at(dealer.per_epoch + step).tolist() for step in range(dealer.per_epoch)]
    assert sorted(row for rows in epoch for row in rows) == list(range(len(lengths)))
    assert max(map(len, epoch)) <= min(size, min(map(len, epoch)) + 1)
    assert batches().at(dealer.per_epoch).tolist() == epoch[0]


def test_grouping_by_length_leaves_little_padding():
    lengths = np.random.default_rng(0).integers(5, 100, 2000)
    dealer = Batches(2000, 16, lengths=lengths)
    padded = sum(len(rows) * lengths[rows].max() for rows in map(dealer.at, range(dealer.per_epoch)))
    assert padded < 1.1 * lengths.sum()


@given(LENGTHS, st.integers(1, 300))
def test_prediction_batches_keep_to_their_budget(lengths, tokens):
    batches = list(by_length(lengths, tokens))
    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    assert all(len(rows) == 1 or len(rows) * max(lengths[i] for i in rows) <= tokens for rows in batches)
