import re
from string import ascii_lowercase

from hypothesis import given
from hypothesis import strategies as st

from markbook.text.abridging import abridged, is_read_in_part
from markbook.text.words import distinct_words


@given(st.text(min_size=1, max_size=5), st.integers(0, 4000))
def test_a_long_text_keeps_its_ends_and_a_short_one_is_whole(filler, copies):
    text = f"First. {filler * copies} Last."
    kept = abridged(text)
    assert kept.startswith("First.") and kept.endswith("Last.") and not is_read_in_part(kept)
    is_long = len(re.sub("[0-9]", "###", text).encode()) > 3000 or len(text.split(" ")) > 600
    assert (kept != text) == is_read_in_part(text) == is_long


def test_many_short_words_are_read_in_part():
    assert abridged(" ".join(["ab"] * 450 + ["cd"] * 450)) == " ".join(["ab"] * 400 + ["cd"] * 200)


def test_digits_count_as_chinese_characters_do():
    assert [len(abridged(character * 5000)) for character in "a7水"] == [3000, 1000, 1000]


def test_only_so_many_different_words_are_read_one_by_one():
    written = [first + second for first in ascii_lowercase for second in ascii_lowercase]
    words, weights = distinct_words(" ".join(written * 2), "en")
    assert words == written[:250] and len(weights) == 250
