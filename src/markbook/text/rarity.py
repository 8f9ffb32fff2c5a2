"""How common words are, on the Zipf scale: 7 is "the", 4 an everyday word, 1 a word that no list has."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import islice

import regex

from markbook.text.language import is_english

UNLISTED = 1.0
# Above this a word belongs to every subject, which is what makes a stop word.
STOP_WORD = 5.7

# Kana come before Han, since Japanese is written in both.
_SCRIPTS = [
    (regex.compile(rf"\p{{{script}}}"), languages)
    for script, languages in {
        "Hiragana": ("ja",),
        "Hangul": ("ko",),
        "Han": ("zh",),
        "Cyrillic": ("ru", "uk", "bg"),
        "Arabic": ("ar", "fa", "ur"),
        "Hebrew": ("he",),
        "Devanagari": ("hi",),
        "Bengali": ("bn",),
        "Tamil": ("ta",),
    }.items()
]
_GREEK = regex.compile(r"\p{Greek}{4}")
_LATIN = ("en", "de", "es", "fr", "it", "pt", "nl", "sv", "pl", "cs", "tr", "id")


def language_of(text: str, words: Sequence[str]) -> str:
    """The language whose word list suits the text best."""
    candidates = next((languages for script, languages in _SCRIPTS if script.search(text)), None)
    if candidates is None:
        candidates = ("el",) if _GREEK.search(text) else ("en",) if is_english(text) else _LATIN
    if len(candidates) == 1:
        return candidates[0]
    return max(candidates, key=lambda language: sum(_zipf(word, language, "small") for word in words[:20]))


def zipf(word: str, language: str) -> float:
    """The word's frequency in `language` or, since technical terms and keys often are English, in English."""
    return max(_zipf(word, language, "best"), _zipf(word, "en", "best"))


def everyday_words(language: str, count: int) -> list[str]:
    """An even sample of the language's 20,000 commonest words."""
    return list(islice(frequencies(language, "small"), 0, 20_000, 20_000 // count))


def _zipf(word: str, language: str, size: str) -> float:
    frequency = frequencies(language, size).get(word.casefold())
    return 9 + math.log10(frequency) if frequency else UNLISTED


@cache
def frequencies(language: str, size: str) -> dict[str, float]:
    # The list itself: wordfreq's look-up functions need a tokenizer for each Asian language.
    from wordfreq import get_frequency_dict

    return get_frequency_dict(language, size)
