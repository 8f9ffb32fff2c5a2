import os
import random

import numpy as np
import pytest

from markbook import InputError
from markbook.encoders.cache import cache_files, cached, erase_features

TEXTS = [f"secret {n}" for n in range(300)]


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MARKBOOK_CACHE", str(tmp_path))


def look_up(texts=TEXTS):
    """How many had to be encoded. Whatever the cache holds, the vectors must be right."""
    vectors, asked = np.array([np.arange(400) + int(text.split()[1]) % 1000 for text in texts]), []

    def encode(todo):
        asked.extend(todo)
        for start in range(0, len(todo), 100):
            yield todo[start : start + 100], vectors[todo[start : start + 100]]

    assert np.array_equal(cached("model", texts, encode), vectors)
    return len(asked)


def test_each_text_is_encoded_once_and_no_text_is_stored():
    assert [look_up(TEXTS[:2] * 2), look_up(TEXTS[1:3]), look_up(TEXTS[:3])] == [2, 1, 0]
    assert cache_files() and all(b"secret" not in path.read_bytes() for path in cache_files())


@pytest.mark.parametrize("seed", range(60))
def test_damage_never_changes_a_result_and_is_mended(seed):
    look_up()
    (path,) = cache_files()
    data, chance = bytearray(path.read_bytes()), random.Random(seed)
    # The header, the schema and the index are at the start, and the values everywhere.
    reach = chance.choice([100, 4096, 8 * 4096, len(data)])
    at, other = chance.randrange(reach) // 512 * 512, chance.randrange(len(data)) // 4096 * 4096
    match seed % 6:
        case 0:
            data[at : at + 512] = chance.randbytes(512)
        case 1:
            data[at : at + 512] = bytes(512)
        case 2:
            data[at // 4096 * 4096 : at // 4096 * 4096 + 4096] = data[other : other + 4096]
        case 3:
            del data[at:]
        case _:
            for _ in range(8):
                data[chance.randrange(reach)] ^= 1 << chance.randrange(8)
    path.write_bytes(data)
    look_up()
    look_up()
    assert look_up() == 0


def test_past_the_limit_the_oldest_entries_go(monkeypatch):
    many = [f"text {n}" for n in range(3000)]
    look_up(many[:2000])
    monkeypatch.setenv("MARKBOOK_CACHE_MB", "1")
    look_up(many)
    assert 0.8e6 < sum(path.stat().st_size for path in cache_files()) <= 1e6
    assert (look_up(many[-500:]), look_up(many[:10])) == (0, 10)


def test_a_limit_of_zero_keeps_nothing_and_a_bad_one_is_refused(monkeypatch):
    monkeypatch.setenv("MARKBOOK_CACHE_MB", "0")
    assert (look_up(), look_up(), cache_files()) == (300, 300, [])
    monkeypatch.setenv("MARKBOOK_CACHE_MB", "2 GB")
    with pytest.raises(InputError, match="whole number"):
        look_up()


def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("MARKBOOK_CACHE", str(tmp_path / "file" / "cache"))
    assert (look_up(), look_up()) == (300, 300)


def test_an_earlier_releases_file_goes_once_nothing_uses_it(tmp_path):
    (earlier := tmp_path / "features-1.sqlite").touch()
    look_up()
    assert earlier.exists()
    os.utime(earlier, (0, 0))
    look_up()
    assert not earlier.exists()


def test_erasing_overwrites_every_file_even_an_earlier_releases(tmp_path):
    look_up()
    (tmp_path / "features-2.sqlite").write_bytes(b"vectors" * 20_000)
    links = [tmp_path / f"link-{at}" for at in range(2)]
    for link, path in zip(links, cache_files(), strict=True):
        link.hardlink_to(path)
    erase_features()
    assert cache_files() == []
    assert [set(link.read_bytes()) for link in links] == [{0}, {0}]
    assert (look_up(), look_up()) == (300, 0)


def test_erasing_while_texts_are_being_encoded_changes_no_result():
    def encode(todo):
        for at in todo:
            yield [at], np.array([[at]])
            erase_features()

    assert cached("model", TEXTS[:3], encode).tolist() == [[0], [1], [2]]
    assert (look_up(), look_up()) == (300, 0)


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such permissions")
def test_only_the_owner_can_read_the_files_even_in_an_open_folder():
    def encode(todo):
        yield todo, np.ones((1, 4))
        assert [path.stat().st_mode & 0o777 for path in cache_files()] == [0o600] * 3

    cached("model", TEXTS[:1], encode)
