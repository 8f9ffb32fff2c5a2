from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from markbook.measurement.attempts import number_hashes, repeated_rows


@given(st.lists(st.integers(0, 6) | st.integers(0, 2**64 - 1)))
def test_hashes_are_numbered_apart_even_if_only_their_low_bits_differ(hashes):
    distinct = sorted(set(hashes))
    assert number_hashes(np.array(hashes, np.uint64)).tolist() == [distinct.index(one) for one in hashes]


@given(st.lists(st.integers(0, 9) | st.just(2**62)))
def test_repeated_rows_are_found_however_wide_the_keys(keys):
    counts = Counter(keys)
    expected = [row for key, row in sorted((key, row) for row, key in enumerate(keys)) if counts[key] > 1]
    assert repeated_rows(np.array(keys, np.int64)).tolist() == expected
