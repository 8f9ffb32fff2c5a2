"""An answer and its references as the token pairs that a cross-encoder reads."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from tokenizers import Tokenizer
from torch import Tensor

from markbook.grading.trained.method import right_answers
from markbook.tables.questions import Question
from markbook.text.cleaning import clean
from markbook.text.tokens import tokens

MAX_TOKENS = 384
# Each reference costs a pass through the network, and some questions have a dozen.
MAX_REFERENCES = 3
_CHARACTERS_PER_TOKEN = 12


@dataclass(frozen=True)
class Pair:
    ids: list[int]
    segments: list[int]


class PairReader:
    """The answer comes first, as the premise: a right answer entails the reference."""

    def __init__(
        self, tokenizer: Tokenizer, *, max_tokens: int, padding: int, segments: bool, with_question: bool
    ) -> None:
        tokenizer.no_padding()
        tokenizer.enable_truncation(max_tokens)
        tokenizer.encode_special_tokens = True  # A student who types [SEP] has typed text.
        self.tokenizer, self.max_tokens, self.padding = tokenizer, max_tokens, padding
        self.segments, self.with_question = segments, with_question

    @property
    def settings(self) -> dict[str, int | bool]:
        return {  # As a model folder stores them.
            "max_tokens": self.max_tokens,
            "padding": self.padding,
            "segments": self.segments,
            "with_question": self.with_question,
        }

    def read(self, questions: Sequence[Question], answers: Sequence[str]) -> list[list[Pair]]:
        """For each answer, a pair with each of its nearest references."""
        longest = self.max_tokens * _CHARACTERS_PER_TOKEN
        references = {question: self._references(question, longest) for question in set(questions)}
        read = []
        for question, answer in zip(questions, answers, strict=True):
            text = clean(answer)[:longest]
            # The question goes after the answer, so that it is the part that truncation removes.
            premise = f"{text} ({clean(question.text)[:longest]})" if self.with_question else text
            encodings = [
                self.tokenizer.encode(premise, right) for right in _nearest(text, references[question])
            ]
            read.append([Pair(encoding.ids, encoding.type_ids) for encoding in encodings])
        return read

    def padded(self, pairs: Sequence[Pair], device: torch.device) -> dict[str, Tensor]:
        width = max(len(pair.ids) for pair in pairs)

        def table(rows: list[list[int]], filler: int) -> Tensor:
            return torch.tensor([row + [filler] * (width - len(row)) for row in rows], device=device)

        inputs = {
            "input_ids": table([pair.ids for pair in pairs], self.padding),
            "attention_mask": table([[1] * len(pair.ids) for pair in pairs], 0),
        }
        if self.segments:
            inputs["token_type_ids"] = table([pair.segments for pair in pairs], 0)
        return inputs

    @staticmethod
    def _references(question: Question, longest: int) -> dict[str, set[str]]:
        return {text[:longest]: set(tokens(text[:longest])) for text in right_answers(question)}


def _nearest(answer: str, references: dict[str, set[str]]) -> list[str]:
    if len(references) <= MAX_REFERENCES:
        return list(references)
    words = set(tokens(answer))
    overlap = {text: len(words & own) / max(1, len(words | own)) for text, own in references.items()}
    return sorted(references, key=lambda text: (-overlap[text], text))[:MAX_REFERENCES]
