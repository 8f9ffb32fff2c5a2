import contextlib
import gzip

import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st

from markbook.encoders import word_vectors
from markbook.encoders.word_vectors import UNKNOWN, WordVectors, from_file, skip_gram
from markbook.errors import InputError

TOPICS = (["salt", "water", "boil", "steam", "dish"], ["bulb", "wire", "cell", "switch", "电路"])
TEXTS = [np.random.default_rng(n).choice(TOPICS[n % 2], 8).tolist() for n in range(400)] + [["once"]]
PLAIN = "3 2\nWater 1 2\n电路 0.5 -4e-1\nwater 9 9\n"


def test_words_used_together_get_near_vectors_repeatably():
    vectors = skip_gram(TEXTS, 4, seed=1)
    salt, water, bulb = vectors.matrix[vectors.ids(["salt", "water", "bulb"])]
    assert np.linalg.norm(salt - water) < np.linalg.norm(salt - bulb)
    assert np.array_equal(vectors.matrix, skip_gram(TEXTS, 4, seed=1).matrix)
    assert vectors.ids(["once", "never"]) == [UNKNOWN, UNKNOWN] and not vectors.matrix[:2].any()


def test_a_stored_vocabulary_finds_its_words_without_holding_them():
    arrays = WordVectors.of(["photosynthesis", "电路"], np.eye(2)).to_arrays()
    assert not any(b"photosynthesis" in array.tobytes() for array in arrays.values())
    vectors = WordVectors.from_arrays(arrays)
    assert vectors.matrix[vectors.ids(["Photosynthesis", "电路"])].tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.encode(),
        PLAIN.replace("\n", " \r\n").encode("utf-8-sig"),
        PLAIN.partition("\n")[2].encode(),
        gzip.compress(PLAIN.encode(), mtime=0),
    ],
    ids=["plain", "windows", "glove", "gzip"],
)
def test_text_files_as_they_are_published(tmp_path, content):
    (tmp_path / "v").write_bytes(content)
    vectors = from_file(tmp_path / "v")
    assert len(vectors.hashes) == 2
    np.testing.assert_allclose(vectors.matrix[vectors.ids(["water", "电路"])], [[1, 2], [0.5, -0.4]])


@pytest.mark.parametrize("binary", [False, True])
def test_files_written_by_gensim(tmp_path, binary):
    written = KeyedVectors(7)
    written.add_vectors(TOPICS[1], np.random.default_rng(0).normal(size=(5, 7)))
    written.save_word2vec_format(str(tmp_path / "v"), binary=binary)
    vectors = from_file(tmp_path / "v")
    np.testing.assert_allclose(vectors.matrix[vectors.ids(TOPICS[1])], written.vectors, rtol=1e-6)


def test_a_rare_word_is_kept_only_if_it_is_needed(tmp_path, monkeypatch):
    monkeypatch.setattr(word_vectors, "MAX_WORDS", 1)
    (tmp_path / "v").write_text("3 2\na 1 2\nb 3 4\nc 5 6\n")
    vectors = from_file(tmp_path / "v", [["c"]])
    assert vectors.matrix[vectors.ids("abc")].tolist() == [[1, 2], [0, 0], [5, 6]]


@pytest.mark.parametrize(
    "content",
    [b"", b"3 2\na 1 2\n", b"1 2\na 1 nan\n", b"answer,score\n", b"1 99999\n", b"2 2\na \0\0", None],
)
def test_a_bad_file_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "vectors.txt").write_bytes(content)
    with pytest.raises(InputError, match=r"vectors\.txt"):
        from_file(tmp_path / "vectors.txt")


@given(st.sampled_from([b"", b"2 2\n", b"\x1f\x8b", b"1 1\nw "]), st.binary(max_size=40))
def test_any_bytes_give_finite_vectors_or_an_input_error(tmp_path_factory, start, rest):
    path = tmp_path_factory.getbasetemp() / "any-vectors"
    path.write_bytes(start + rest)
    with contextlib.suppress(InputError):
        assert np.isfinite(from_file(path).matrix).all()
