"""How much of a reference an answer holds, by words and by characters."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np

from markbook.grading.rubric import Rubric, weight_of, words_of
from markbook.text.negation import negations
from markbook.text.quantities import quantities

SPELLING_WIDTH = 2048
COVERAGE_WIDTH = 128
FEATURES = (
    "words_met",  # Weighted share of the reference's words that the answer has, or has a near word for.
    "new_words_met",  # The same, of the words that the question did not give away.
    "worst_word_met",
    "words_relevant",  # Share of the answer's words that are near the reference's.
    "new_words_relevant",
    "words_from_question",
    "exact_words_met",
    "exact_new_words_met",
    "word_pairs_met",
    "characters_met",
    "new_characters_met",
    "characters_relevant",
    "answer_length",
    "reference_length",
    "shortfall",
    "negation_differs",
    "numbers_missed",
)

WordVectors = Mapping[str, np.ndarray]


@lru_cache(maxsize=4096)
def distinct_words(text: str, language: str) -> tuple[list[str], np.ndarray]:
    """The text's words, once each, and their weights. A text of symbols alone is one word."""
    words = list(dict.fromkeys(words_of(text))) or [text or " "]
    return words, np.array([weight_of(word, language) for word in words])


@lru_cache(maxsize=4096)
def character_grams(text: str, language: str) -> frozenset[str]:
    size, padded = 2 if language == "zh" else 4, f" {text} "
    return frozenset([padded[at : at + size] for at in range(max(1, len(padded) - size + 1))])


def share_found(
    wanted: frozenset[str] | set[tuple[str, str]], held: frozenset[str] | set[tuple[str, str]]
) -> float:
    return len(wanted & held) / max(1, len(wanted))


def nearness(first: Sequence[str], second: Sequence[str], vectors: WordVectors) -> np.ndarray:
    """For each pair of words, from 0 (unrelated) to 1 (the same word)."""
    cosines = np.array([vectors[word] for word in first]) @ np.array([vectors[word] for word in second]).T
    return np.clip((cosines - 0.3) / 0.6, 0, 1)  # Unrelated words, encoded alone, have a cosine near 0.3.


class Overlap(NamedTuple):
    features: list[float]  # The values of `FEATURES`.
    coverage: np.ndarray  # How well each of the reference's words is met, hashed to a fixed width.
    met: list[str]


def overlap(rubric: Rubric, reference: str, answer: str, vectors: WordVectors) -> Overlap:
    wanted, wanted_weights = distinct_words(reference, rubric.language)
    given, given_weights = distinct_words(answer, rubric.language)
    asked = set(words_of(rubric.question))
    new_wanted = wanted_weights * [0.1 if word in asked else 1 for word in wanted]
    from_question = np.array([word in asked for word in given])
    near = nearness(wanted, given, vectors)
    met, relevant = near.max(1), near.max(0)
    exact = np.array([word in given for word in wanted])
    grams = [character_grams(text, rubric.language) for text in (reference, answer, rubric.question)]
    lengths = [length_of(text, rubric.language) for text in (answer, reference)]
    numbers = [number for number in quantities(reference) if not number.in_words]
    missed = sum(not any(number.agrees(other) for other in quantities(answer)) for number in numbers)
    features = [
        _mean(met, wanted_weights),
        _mean(met, new_wanted),
        1 - float(((1 - met) * new_wanted).max() / new_wanted.max()),
        _mean(relevant, given_weights),
        _mean(relevant, given_weights * (1 - 0.9 * from_question)),
        _mean(from_question, given_weights),
        _mean(exact, wanted_weights),
        _mean(exact, new_wanted),
        share_found(set(pairwise(("", *words_of(reference)))), set(pairwise(("", *words_of(answer))))),
        share_found(grams[0], grams[1]),
        share_found(grams[0] - grams[2] or grams[0], grams[1]),
        share_found(grams[1], grams[0]),
        *lengths,
        max(-2.0, min(0.0, lengths[0] - lengths[1])),
        float(bool(negations(reference)) != bool(negations(answer))),
        missed / max(1, len(numbers)),
    ]
    slots = [crc32(word.encode()) % COVERAGE_WIDTH for word in wanted]
    coverage = np.bincount(slots, met * wanted_weights / np.linalg.norm(wanted_weights), COVERAGE_WIDTH)
    # The multilingual encoder puts unrelated words closer together, and Chinese is cut into words in several ways.
    is_met = met >= (0.7 if rubric.language == "en" else 0.95)
    is_met |= [rubric.language == "zh" and word in answer for word in wanted]
    return Overlap(features, coverage, [word for word, found in zip(wanted, is_met, strict=True) if found])


def bag_of_words(text: str, language: str, vectors: WordVectors, centre: np.ndarray) -> np.ndarray:
    words, weights = distinct_words(text, language)
    return np.sqrt(weights) @ (np.array([vectors[word] for word in words]) - centre)


def length_of(text: str, language: str) -> float:
    """The log of how much a text says, capped so that padding an answer out soon stops paying."""
    return min(4.0, math.log1p(distinct_words(text, language)[1].sum()))


def _mean(values: np.ndarray, weights: np.ndarray) -> float:
    return float(values @ weights / weights.sum())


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
