"""What can be counted in a question without understanding it. NaN means that a feature does not apply."""

import math
import re
from collections.abc import Sequence
from itertools import combinations

from markbook.difficulty.bank import Item
from markbook.text.rarity import language_of, zipf
from markbook.text.tokens import tokens

READING, ANSWER, OPTIONS = "amount to read", "the answer", "the options"
RARITY, NOTATION, SENTENCES = "word rarity", "numbers and formulas", "sentence form"

# Each feature, under the name by which a teacher is told what drives a prediction.
FEATURES = {
    name: driver
    for driver, names in {
        READING: "load stem_length stem_words",
        ANSWER: "key_length key_words key_parts key_part_length key_in_stem blanks",
        OPTIONS: "distractors distractor_length key_longer option_length_spread nearest_distractor"
        " mean_distractor distractors_alike distractors_in_stem",
        RARITY: "stem_mean_zipf stem_rarest stem_rare_share key_mean_zipf key_rarest key_rare_share"
        " distractor_mean_zipf distractor_rarest distractor_rare_share",
        NOTATION: "stem_numbers key_numbers stem_symbols key_symbols stem_markup key_markup"
        " stem_latin key_latin",
        SENTENCES: "sentences clauses subquestions quotations negation word_variety word_length",
    }.items()
    for name in names.split()
}

_RARE = 3.5
_NEGATION = re.compile(r"不正确|错误的|不属于|不是|不能|不符合|\b(?:not|except|nicht|excepto|sauf)\b", re.I)
_SUBQUESTION = re.compile(r"[①-⑩]|[（(][1-9a-e][)）]")
_BLANK, _NUMBER, _LATIN = re.compile("__+"), re.compile(r"\d+"), re.compile("[A-Za-z]")
_SYMBOL, _MARKUP = re.compile(r"[^\w\s]"), re.compile(r"[$\\^]")
_SENTENCE, _CLAUSE, _QUOTE = re.compile("[。？！；.?!;]"), re.compile("[，,、]"), re.compile('[“"《«]')


def surface_features(item: Item) -> list[float]:
    """The values of FEATURES, in order."""
    stem, key, distractors = item.stem, item.key, item.distractors
    stem_words, key_words = _words(stem), _words(key)
    language = language_of(stem + key, stem_words)
    found = {
        "load": math.log1p(len(stem) + len(key) + sum(map(len, distractors))),
        "stem_length": math.log1p(len(stem)),
        "stem_words": math.log1p(len(stem_words)),
        "key_length": math.log1p(len(key)) if key else math.nan,
        "key_words": math.log1p(len(key_words)) if key else math.nan,
        "key_parts": math.log(len(item.keys)) if key else math.nan,
        "key_part_length": math.log1p(_mean([len(part) for part in item.keys])),
        "blanks": _log_count(_BLANK, stem),
        "sentences": _log_count(_SENTENCE, stem),
        "clauses": _log_count(_CLAUSE, stem),
        "subquestions": _log_count(_SUBQUESTION, stem),
        "quotations": _log_count(_QUOTE, stem),
        "negation": float(bool(_NEGATION.search(stem))),
        "word_variety": len(set(stem_words)) / len(stem_words) if stem_words else math.nan,
        "word_length": _mean([len(word) for word in stem_words]),
        **_options(item),
    }
    for part, text in (("stem", stem), ("key", key)):
        found[f"{part}_numbers"] = _log_count(_NUMBER, text)
        found[f"{part}_markup"] = _log_count(_MARKUP, text)
        found[f"{part}_symbols"] = len(_SYMBOL.findall(text)) / max(len(text), 1)
        found[f"{part}_latin"] = len(_LATIN.findall(text)) / max(len(text), 1)
    distractor_words = _words("\n".join(distractors))
    for part, words in (("stem", stem_words), ("key", key_words), ("distractor", distractor_words)):
        frequencies = [zipf(word, language) for word in words]
        found[f"{part}_mean_zipf"] = _mean(frequencies)
        found[f"{part}_rarest"] = min(frequencies, default=math.nan)
        found[f"{part}_rare_share"] = _mean([frequency < _RARE for frequency in frequencies])
    return [found[name] for name in FEATURES]


def _options(item: Item) -> dict[str, float]:
    """How the options compare in length, and in the characters that they share."""
    stem, key, distractors = _pairs(item.stem), _pairs(item.key), [_pairs(text) for text in item.distractors]
    lengths = [math.log1p(len(text)) for text in item.distractors]
    to_key = [_overlap(key, distractor) for distractor in distractors]
    everyone = [*lengths, math.log1p(len(item.key))]
    return {
        "key_in_stem": len(key & stem) / len(key) if key else math.nan,
        "distractors": math.log1p(len(distractors)),
        "distractor_length": _mean(lengths),
        "key_longer": everyone[-1] - _mean(lengths),
        "option_length_spread": max(everyone) - min(everyone) if lengths else math.nan,
        "nearest_distractor": max(to_key, default=math.nan),
        "mean_distractor": _mean(to_key),
        "distractors_alike": _mean([_overlap(*pair) for pair in combinations(distractors, 2)]),
        "distractors_in_stem": _mean([len(pairs & stem) / len(pairs) for pairs in distractors]),
    }


def _words(text: str) -> list[str]:
    return [word for word in tokens(text) if word[0].isalpha()]


def _pairs(text: str) -> set[str]:
    """The characters of a text, and its pairs of characters."""
    text = text.lower()
    return {*text, *map(str.__add__, text, text[1:])}


def _overlap(first: set[str], second: set[str]) -> float:
    return len(first & second) / max(len(first | second), 1)


def _log_count(pattern: re.Pattern[str], text: str) -> float:
    return math.log1p(len(pattern.findall(text)))


def _mean(values: Sequence[float]) -> float:
    return sum(values) / len(values) if values else math.nan
