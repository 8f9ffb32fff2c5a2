"""A question as STAN reads it: its stem, its statements, and the stem's readability (section III-A)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import regex

from markbook.difficulty.bank import Item
from markbook.encoders.cache import cached
from markbook.encoders.word_vectors import UNKNOWN, WordVectors
from markbook.progress import progress
from markbook.text.parser import find_model, parser
from markbook.text.readability import FEATURES, readability
from markbook.text.tokens import is_chinese, tokens

BLANK = "<blank>"
_BLANK = regex.compile(r"_{2,}|[（(]\s*[)）]")
# Kept as tokens, since -2 and 2 are different options.
_SYMBOL = regex.compile(r"([-*/^%\p{Math_Symbol}])")
_FURTHEST = 4.0  # Standard deviations.


class Encoded(NamedTuple):
    """`texts` holds word ids: the stem, the question-answer statement, then each distractor's."""

    texts: list[np.ndarray]
    readability: np.ndarray

    @property
    def length(self) -> int:
        return max(map(len, self.texts))


def words_of(text: str) -> list[str]:
    words = []
    for number, part in enumerate(_BLANK.split(text)):
        words += [BLANK] * bool(number)
        for position, piece in enumerate(_SYMBOL.split(part)):
            words += [piece] if position % 2 else tokens(piece)
    return words


def statement(stem: list[str], answers: Sequence[list[str]]) -> list[str]:
    """The stem with the answers in its blanks, or followed by them if the two differ in number."""
    if stem.count(BLANK) != len(answers):
        return stem + [word for answer in answers for word in answer]
    remaining = iter(answers)
    return [word for token in stem for word in (next(remaining) if token == BLANK else [token])]


def texts_of(item: Item, max_tokens: int) -> list[list[str]]:
    """The stem and the statements, none longer than `max_tokens`."""
    stem, room = words_of(item.stem), max_tokens // 3
    if len(stem) > (kept := max_tokens - room):  # The setting comes first and the question last.
        stem = stem[: kept // 2] + stem[-(kept - kept // 2) :]
    options = [item.keys, *((distractor,) for distractor in item.distractors)]
    statements = [
        statement(stem, [words_of(part)[: max(room // len(parts), 1)] for part in parts])[:max_tokens]
        for parts in options
    ]
    return [stem, *statements]


def readability_of(items: Sequence[Item]) -> np.ndarray:
    """Each stem's features, parsed once and then cached. A stem that is not Chinese is parsed as English."""
    features = np.zeros((len(items), len(FEATURES)), dtype=np.float32)
    languages = np.array(["zh" if is_chinese(item.stem) else "en" for item in items])
    for language in np.unique(languages).tolist():
        rows = np.flatnonzero(languages == language)
        features[rows] = _parsed([items[row].stem for row in rows.tolist()], language)
    return features


def _parsed(stems: list[str], language: str) -> np.ndarray:
    def parse(todo: list[int]) -> Iterator[tuple[list[int], np.ndarray]]:
        with progress("Parsing", len(todo)) as advance:
            for start in range(0, len(todo), 250):
                part = todo[start : start + 250]
                yield part, np.array(list(readability([stems[row] for row in part], language)))
                advance(len(part))

    folder = find_model(language) or parser(language)  # Without the model, `parser` says how to get it.
    return np.nan_to_num(cached(f"readability 1 {folder.name}", stems, parse), posinf=6e4, neginf=-6e4)


@dataclass(frozen=True)
class WordReader:
    """`standard` holds the readability features' means and deviations, or is None if they are not used."""

    words: WordVectors
    max_tokens: int
    standard: np.ndarray | None

    def read(self, items: Sequence[Item]) -> list[Encoded]:
        features = np.zeros((len(items), len(FEATURES)), dtype=np.float32)
        if self.standard is not None:
            mean, deviation = self.standard
            features = np.clip((readability_of(items) - mean) / deviation, -_FURTHEST, _FURTHEST)
        return [
            Encoded(
                [np.array(self.words.ids(text) or [UNKNOWN]) for text in texts_of(item, self.max_tokens)], row
            )
            for item, row in zip(items, features, strict=True)
        ]
