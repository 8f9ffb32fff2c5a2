"""How much each word tells, and how alike two texts are in their words and spelling."""

import math
import re
from collections.abc import Iterable

import numpy as np
from rapidfuzz.distance import OSA

from markbook.text.memos import memoised
from markbook.text.negation import negations
from markbook.text.rarity import frequencies
from markbook.text.tokens import tokens

FUNCTION_WORD = 0.3  # A word with less weight than this carries grammar more than meaning.
# Each distinct word is embedded by itself, which costs three times what it does in a sentence.
MOST_WORDS = 250

SPELLING_WIDTH = 2048

_ENDING = re.compile(r"(?<=...)(?:ies|ied|ing|ed|es|ly|(?<!s)s|e|y)$")


@memoised(65536)
def words_of(text: str) -> tuple[str, ...]:
    return tuple(tokens(text))


@memoised(262144)
def weight_of(word: str, language: str) -> float:
    """How much a word tells, from near 0 for "the" to 1 for a rare term, by general usage alone."""
    if word[0].isdigit():
        return 0.7
    if language == "other":
        return min(1.0, max(0.1, (len(word) - 2) / 5)) if word < "\u2e80" else 0.7
    zipf = math.log10(frequencies(language, "small").get(word, 1e-7)) + 9
    return min(1.0, max(0.05, (7.0 - zipf) / 3.3))


def is_common(word: str) -> bool:
    """Whether an English word is in everyday use."""
    return word in frequencies("en", "small")


@memoised(65536)
def stem(word: str) -> str:
    """Without an English inflection, and nothing more: chloride is not chlorine. Saved graders hold hashes of these."""
    word = _ENDING.sub("", word.lower().removesuffix("'s"))
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] and word.isalpha() else word


@memoised(4096)
def telling_stems(text: str, language: str) -> frozenset[str]:
    """The stems of a folded text's words but those of grammar, or of all if it has no others."""
    return frozenset(map(stem, content_words(text, language) or words_of(text)))


def with_stem_in(words: Iterable[str], others: Iterable[str]) -> list[str]:
    """Those of `words` that have the same stem as one of `others`."""
    stems = set(map(stem, others))
    return [word for word in words if stem(word) in stems]


def slips(first: str, second: str) -> int:
    """How many letters are added, dropped, changed or swapped with a neighbour."""
    return OSA.distance(first, second)


@memoised(4096)
def content_words(text: str, language: str) -> frozenset[str]:
    """A folded text's words but those of grammar and negation."""
    return frozenset([word for word in words_of(text) if is_content(word, language)])


@memoised(65536)
def is_content(word: str, language: str) -> bool:
    return weight_of(word, language) > FUNCTION_WORD and not negations(word)


def is_close(reference: str, answer: str, language: str, share: float) -> bool:
    """Whether the answer holds this share of the reference's telling words, and not much else."""
    wanted, given = content_words(reference, language), content_words(answer, language)
    if not wanted or not given:
        return len(words_of(reference)) <= 4 and len(words_of(answer)) <= 6
    shared = len(with_stem_in(wanted, given))
    is_part_of_it = shared >= len(given) and shared >= 0.5 * len(wanted)
    return is_part_of_it or (shared >= share * len(wanted) and shared >= 0.4 * len(given))


def grammar_in(text: str, language: str) -> float:
    """The share of a text's words that bind the others into a statement.

    Chinese has few such words as common as "the", and does that work with many words of one character.
    """
    words = words_of(text)
    found = sum(
        weight_of(word, language) <= (0.5 if len(word) == 1 and word > "\u3400" else FUNCTION_WORD)
        for word in words
    )
    return found / max(1, len(words))


@memoised(4096)
def distinct_words(text: str, language: str) -> tuple[list[str], np.ndarray]:
    """The text's first `MOST_WORDS` words, once each, and their weights. A text of symbols alone is one word."""
    words = list(dict.fromkeys(words_of(text)))[:MOST_WORDS] or [text or " "]
    return words, np.array([weight_of(word, language) for word in words])


@memoised(4096)
def character_grams(text: str, language: str) -> frozenset[str]:
    size, padded = 2 if language == "zh" else 4, f" {text} "
    return frozenset([padded[at : at + size] for at in range(max(1, len(padded) - size + 1))])


def share_found(
    wanted: frozenset[str] | set[tuple[str, str]], held: frozenset[str] | set[tuple[str, str]]
) -> float:
    return len(wanted & held) / max(1, len(wanted))


def length_of(text: str, language: str) -> float:
    """The log of how much a text says, capped so that padding an answer out soon stops paying."""
    return min(4.0, math.log1p(distinct_words(text, language)[1].sum()))


def spelling_vector(text: str, language: str) -> np.ndarray:
    """A unit vector of hashed runs of characters: near another where two answers are worded alike."""
    codes = np.frombuffer(f" {text} ".encode("utf-32-le", "replace"), dtype="<u4").astype(np.uint64)
    sizes = (1, 2, 3) if language == "zh" or (not text.isascii() and max(text) > "\u3400") else (3, 4, 5)
    rolling, hashes = codes, []
    for size in range(1, sizes[-1] + 1):
        if size in sizes:
            hashes.append(rolling)
        rolling = rolling[:-1] * np.uint64(1_000_003) + codes[size:]
    runs = np.sort(np.concatenate(hashes))  # On so few, this is several times quicker than `np.unique`.
    mixed = np.concatenate([runs[:1], runs[1:][runs[1:] != runs[:-1]]]) * np.uint64(0x9E3779B97F4A7C15)
    mixed = ((mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9) >> np.uint64(40)).astype(
        np.int64
    )
    vector = np.bincount((mixed >> 1) % SPELLING_WIDTH, 1 - 2 * (mixed & 1), SPELLING_WIDTH)
    return vector / max(math.sqrt(vector @ vector), 1e-9)
