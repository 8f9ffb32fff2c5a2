import math
import sys
from importlib.util import find_spec

import pytest

from markbook import InputError
from markbook.text import parser
from markbook.text.rarity import language_of, zipf
from markbook.text.readability import FEATURES, readability, syllables

needs_parsers = pytest.mark.skipif(
    not (find_spec("spacy") and all(map(parser.find_model, parser.MODELS))),
    reason="run `make stan` for the parsers",
)


def features(text, language="en"):
    return dict(zip(FEATURES, next(readability([text], language)), strict=True))


@needs_parsers
def test_an_english_sentence_worked_by_hand():
    words = ["the", "hungry", "elephant", "eats", "the", "grass"]
    weights = [zipf(word, "en") for word in words]
    assert features("The hungry elephant eats the grass.") == pytest.approx(
        {
            "word_length": 29 / 6,
            "weighted_word_length": sum(len(w) * z for w, z in zip(words, weights, strict=True))
            / sum(weights),
            "verbs": 1 / 6,
            "nouns": 2 / 6,
            "adjectives": 1 / 6,
            "symbols": 0,
            "characters": 29,
            "words": 6,
            "type_token_ratio": 5 / 6,
            "dependency_depth": 3,  # eats > elephant > hungry
            "dependency_distance": (2 + 1 + 1 + 1 + 2 + 3) / 6,
            "flesch_reading_ease": 206.835 - 1.015 * 6 - 84.6 * 9 / 6,
            "gunning_fog": 0.4 * (6 + 100 / 6),
        }
    )


@needs_parsers
def test_chinese_is_parsed_and_a_character_is_a_syllable():
    found = features("学生测量温度。老师喜欢科学。", "zh")
    assert (found["words"], found["characters"], found["dependency_depth"]) == (6, 12, 2)
    assert (found["nouns"], found["verbs"]) == pytest.approx((4 / 6, 2 / 6))
    assert found["flesch_reading_ease"] == pytest.approx(206.835 - 1.015 * 3 - 84.6 * 2)


@needs_parsers
def test_a_formula_is_one_symbol_however_long():
    short, long = features("Simplify $x$ now."), features(r"Simplify $\frac{a. b}{\sqrt{c_1}} + 2$ now.")
    assert short == long and short["symbols"] == pytest.approx(1 / 3)


@needs_parsers
@pytest.mark.parametrize("language", ["en", "zh"])
def test_odd_stems_have_finite_features(language):
    stems = ["", "?", "$x^2$", "___", "[image]", "+ =", "word " * 450]
    assert all(math.isfinite(value) for row in readability(stems, language) for value in row)


def test_syllables():
    expected = {"cat": 1, "make": 1, "table": 2, "tables": 2, "jumped": 1, "wanted": 2, "boxes": 2, "the": 1}
    expected |= {"nation": 2, "radio": 3, "being": 2, "photosynthesis": 5, "光合作用": 4, "42": 1}
    assert {word: syllables(word) for word in expected} == expected


def test_word_lists_follow_the_language():
    texts = {
        "en": "what is a cell",
        "de": "was ist eine zelle und warum",
        "zh": "细胞",
        "ru": "что такое клетка",
    }
    assert {language_of(text, text.split()): text for text in texts.values()} == texts
    assert zipf("the", "en") > zipf("osmosis", "en") > zipf("qzxqzx", "en") == 1


def test_a_missing_parser_says_how_to_get_one_and_a_named_folder_is_found(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setattr(parser, "find_spec", lambda name: None)
    monkeypatch.setenv("MARKBOOK_PARSERS", str(tmp_path))
    with pytest.raises(InputError, match=r"zh_core_web_sm.*markbook install-parsers"):
        parser.parser("zh")
    folder = tmp_path / "zh_core_web_sm" / "zh_core_web_sm-3.8.0"
    folder.mkdir(parents=True)
    (folder / "config.cfg").touch()
    assert parser.find_model("zh") == folder
