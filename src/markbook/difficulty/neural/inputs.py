"""A question as STAN reads it (section III-A): its stem, statements and readability, and batches of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import regex
import torch
from torch import Tensor, nn

from markbook.difficulty.bank import Item
from markbook.encoders.cache import cached
from markbook.encoders.word_vectors import UNKNOWN, WordVectors
from markbook.notices import Phrase
from markbook.progress import progress
from markbook.text.parser import find_model, parser
from markbook.text.readability import FEATURES, readability
from markbook.text.tokens import is_chinese, tokens

BLANK = "<blank>"
_BLANK = regex.compile(r"_{2,}|[（(]\s*[)）]")
# Kept as tokens, since -2 and 2 are different options.
_SYMBOL = regex.compile(r"([-*/^%\p{Math_Symbol}])")
_FURTHEST = 4.0  # Standard deviations.


class EncodedQuestion(NamedTuple):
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
        with progress(Phrase("Parsing"), len(todo)) as advance:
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

    def read(self, items: Sequence[Item]) -> list[EncodedQuestion]:
        features = np.zeros((len(items), len(FEATURES)), dtype=np.float32)
        if self.standard is not None:
            mean, deviation = self.standard
            features = np.clip((readability_of(items) - mean) / deviation, -_FURTHEST, _FURTHEST)
        return [
            EncodedQuestion(
                [np.array(self.words.ids(text) or [UNKNOWN]) for text in texts_of(item, self.max_tokens)], row
            )
            for item, row in zip(items, features, strict=True)
        ]


# One more group costs about as much as this many padded tokens.
TOKENS_A_GROUP = 1500


@dataclass(frozen=True)
class PaddedQuestions:
    """`ids` is (texts, time): every question's stem, then every answer statement, then the distractors'.

    `rivals` names the texts that answer statements are compared with, and `owners` the question of each.
    """

    ids: Tensor
    lengths: Tensor
    rivals: Tensor
    owners: Tensor
    readability: Tensor

    @classmethod
    def of(cls, questions: Sequence[EncodedQuestion], device: torch.device) -> "PaddedQuestions":
        texts = [question.texts[part] for part in (0, 1) for question in questions]
        rivals, owners = [], []
        for number, question in enumerate(questions):
            distractors = question.texts[2:]
            # For a blank, the stem stands in for the distractor.
            rivals += list(range(len(texts), len(texts) + len(distractors))) or [number]
            owners += [number] * max(len(distractors), 1)
            texts += distractors
        lengths = np.array([len(text) for text in texts])
        ids = np.zeros((len(texts), lengths.max()), dtype=np.int64)
        ids[np.arange(ids.shape[1]) < lengths[:, None]] = np.concatenate(texts)
        readability = np.stack([question.readability for question in questions])
        return cls(
            *(torch.as_tensor(part, device=device) for part in (ids, lengths, rivals, owners, readability))
        )

    def __len__(self) -> int:
        return len(self.readability)

    def pool(self, values: Tensor, how: str) -> Tensor:
        """A row a rival -> a row a question, by "mean" or "amax"."""
        index = self.owners[:, None].expand_as(values)
        return values.new_zeros(len(self), values.shape[1]).scatter_reduce(
            0, index, values, how, include_self=False
        )


class WordExtractor(nn.Module):
    """Questions -> (questions, size). Subclasses define `extract`, and see only one group at a time."""

    size: int
    vectors: Tensor

    def __init__(self, vectors: np.ndarray) -> None:
        super().__init__()
        # Frozen, as in the authors' code: training them would move the source's words and not the target's.
        self.register_buffer("vectors", torch.from_numpy(vectors), persistent=False)

    def forward(self, questions: Sequence[EncodedQuestion]) -> Tensor:
        device = self.vectors.device
        groups = length_groups(questions) if device.type == "cpu" else [np.arange(len(questions))]
        batches = [PaddedQuestions.of([questions[row] for row in rows.tolist()], device) for rows in groups]
        features = torch.cat([self.extract(batch, self.vectors[batch.ids]) for batch in batches])
        return features[torch.as_tensor(np.argsort(np.concatenate(groups)), device=device)]

    def extract(self, batch: PaddedQuestions, words: Tensor) -> Tensor:
        raise NotImplementedError


def length_groups(questions: Sequence[EncodedQuestion]) -> list[np.ndarray]:
    """Positions, cut where that saves the most padding, for as long as a cut pays."""
    lengths = np.array([question.length for question in questions])
    texts = np.array([len(question.texts) for question in questions])

    def cut(rows: np.ndarray) -> list[np.ndarray]:
        savings = (lengths[rows[0]] - lengths[rows]) * np.cumsum(texts[rows][::-1])[::-1]
        at = int(savings.argmax())
        return [rows] if savings[at] <= TOKENS_A_GROUP else cut(rows[:at]) + cut(rows[at:])

    return cut(np.argsort(-lengths, kind="stable"))
