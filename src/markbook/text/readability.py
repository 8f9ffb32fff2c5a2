"""STAN's readability features, for English and Chinese: those of its Table I, and the share of symbols."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import rjieba

from markbook.text.parser import parser
from markbook.text.rarity import zipf
from markbook.text.tokens import replace_formulas, sentences

FEATURES = (
    "word_length",
    "weighted_word_length",
    "verbs",
    "nouns",
    "adjectives",
    "symbols",
    "characters",
    "words",
    "type_token_ratio",
    "dependency_depth",
    "dependency_distance",
    "flesch_reading_ease",
    "gunning_fog",
)

# A parser mangles TeX and underscores, so it is shown an ordinary noun in their place.
_PLACEHOLDERS = {"en": ("formula", "something", "picture"), "zh": ("公式", "某某", "图片")}
_MARK = "\ue000"
_BLANK, _IMAGE = re.compile(r"_{2,}|[（(]\s*[)）]"), re.compile(r"\[image\b[^\]]{0,500}\]", re.I)
_PUNCTUATION = frozenset(",.;:!?'\"()-–—…‘’“”，。；：！？、（）《》【】．")
_LONGEST_SENTENCE = 200  # Tokens. The parser's memory grows with it.
_VOWELS = re.compile("[aeiouy]+")
_SILENT_ENDING = re.compile(
    r"(?:[^aeiouy](?<![^aeiouyl]l)e|[^aeiouytd](?<![^aeiouyl]l)ed|[^aeiouyscxzgh](?<![^aeiouyl]l)es)$"
)
_SPLIT_VOWELS = re.compile(r"[^ctg]ia|[^ctgsxn]io|[^qg]ua|iu|[aeiouy]ing$|ism$")


def readability(texts: Sequence[str], language: str) -> Iterator[list[float]]:
    """The values of FEATURES for each text. `language` is "en" or "zh"."""
    nlp = parser(language)
    split = [_sentences(text, language, nlp) for text in texts]
    parsed = nlp.pipe((sentence for parts in split for sentence in parts), batch_size=64)
    for parts in split:
        yield _features([next(parsed) for _ in parts], language)


def syllables(word: str) -> int:
    """A Chinese character is a syllable. For English, groups of vowels, corrected for common exceptions."""
    word = word.lower()
    if han := sum("\u3400" <= character <= "\u9fff" for character in word):
        return han
    silent = bool(_SILENT_ENDING.search(word))
    return max(1, len(_VOWELS.findall(word)) + len(_SPLIT_VOWELS.findall(word)) - silent)


def _sentences(text: str, language: str, nlp: Any) -> list[Any]:
    """Each sentence as a document to be parsed into one tree."""
    from spacy.tokens import Doc

    formula, blank, image = _PLACEHOLDERS[language]
    text = _IMAGE.sub(f" {image} ", _BLANK.sub(f" {blank} ", replace_formulas(text, f" {_MARK} ")))
    documents = []
    for sentence in sentences(text):
        # rjieba cuts science terms better than the segmenter that comes with the Chinese model.
        cut = rjieba.cut(sentence) if language == "zh" else [token.text for token in nlp.tokenizer(sentence)]
        cut = [word for word in cut if word.strip()]
        for start in range(0, len(cut), _LONGEST_SENTENCE):
            words = cut[start : start + _LONGEST_SENTENCE]
            document = Doc(
                nlp.vocab,
                words=[formula if word == _MARK else word for word in words],
                sent_starts=[position == 0 for position in range(len(words))],
            )
            document.user_data["formulas"] = words.count(_MARK)
            documents.append(document)
    return documents


def _features(parsed: list[Any], language: str) -> list[float]:
    tokens = [token for sentence in parsed for token in sentence if not _PUNCTUATION.issuperset(token.text)]
    words = [token.text.lower() for token in tokens if any(map(str.isalnum, token.text))]
    if not words:
        return [float(name == "symbols" and bool(tokens)) for name in FEATURES]
    formulas = sum(sentence.user_data["formulas"] for sentence in parsed)
    lengths, beats = np.array([len(word) for word in words]), np.array([syllables(word) for word in words])
    # The Chinese model files a predicative adjective (VA) under verbs.
    tags = ["ADJ" if token.tag_ == "VA" else token.pos_ for token in tokens]
    arcs = [[abs(token.i - token.head.i) for token in sentence if token.head != token] for sentence in parsed]
    words_a_sentence = len(words) / len(parsed)
    return [
        float(value)
        for value in (
            lengths.mean(),
            np.average(lengths, weights=[zipf(word, language) for word in words]),
            tags.count("VERB") / len(tokens),
            max(tags.count("NOUN") + tags.count("PROPN") - formulas, 0) / len(tokens),
            tags.count("ADJ") / len(tokens),
            (len(tokens) - len(words) + formulas) / len(tokens),
            lengths.sum(),
            len(words),
            len(set(words)) / len(words),
            np.mean([max(1 + len(list(token.ancestors)) for token in sentence) for sentence in parsed]),
            np.mean([np.mean(distances) for distances in arcs if distances] or [0]),
            206.835 - 1.015 * words_a_sentence - 84.6 * beats.mean(),
            0.4 * (words_a_sentence + 100 * np.mean(beats >= 3)),
        )
    ]
