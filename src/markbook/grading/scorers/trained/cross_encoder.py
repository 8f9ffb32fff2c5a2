"""What the transformer graders share, and the cross-encoder, which reads an answer together with its reference."""

import json
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from markbook.encoders.embedder import unit
from markbook.grading.scorers.trained.base import TrainedScorer, right_answers
from markbook.grading.scorers.trained.examples import NetworkOutput
from markbook.notices import Phrase
from markbook.progress import progress
from markbook.tables.questions import Question
from markbook.text.cleaning import clean
from markbook.text.tokens import tokens
from markbook.training.batches import by_length
from markbook.training.checkpoint import to_arrays
from markbook.training.folder import SavedModel
from markbook.training.hardware import best_device

MAX_TOKENS = 384
# Each reference costs a pass through the network, and some questions have a dozen.
MAX_REFERENCES = 3
_CHARACTERS_PER_TOKEN = 12

# Settings by which transformers can be made to fetch or import code.
_NAMES_CODE = ("implementation", "auto_map", "custom_pipelines", "quantization_config", "kernel")

_READ_FIRST_TOKEN = {"bert", "deberta-v2", "electra", "roberta", "xlm-roberta"}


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
            read.append([self.pair(premise, right) for right in _nearest(text, references[question])])
        return read

    def pair(self, answer: str, reference: str) -> Pair:
        encoding = self.tokenizer.encode(answer, reference)
        return Pair(encoding.ids, encoding.type_ids)

    def is_cut(self, pair: Pair) -> bool:
        return len(pair.ids) == self.max_tokens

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


class TransformerScorer(TrainedScorer):
    """The network's first output is the logit of the share of marks; the rest are the `verdicts`' logits."""

    reads_apart = False
    tokens_per_batch = 1024  # when it is not learning

    def __init__(self, network: Any, reader: PairReader, verdicts: list[str], origin: dict[str, Any]) -> None:
        self.device = best_device()
        self.network = network.to(self.device).eval()
        self.reader, self.verdicts, self.origin = reader, verdicts, origin

    @abstractmethod
    def pair_outputs(self, pairs: Sequence[Pair]) -> tuple[Tensor, Tensor]:
        """Each pair's logits, and a vector for its answer."""

    def tokens_held(self, answers: Sequence[list[Pair]]) -> int:
        """How many tokens' states a backward pass over these answers needs."""
        return len(answers) * max(map(cost, answers))

    def outputs(self, answers: Sequence[list[Pair]]) -> tuple[Tensor, Tensor]:
        """Each answer's logits with the reference that suits it best, and a vector for the answer."""
        logits, vectors = self.pair_outputs([pair for pairs in answers for pair in pairs])
        parts = logits[:, 0].split([len(pairs) for pairs in answers])
        starts = np.cumsum([0] + [len(part) for part in parts[:-1]]).tolist()
        best = torch.stack([start + part.argmax() for start, part in zip(starts, parts, strict=True)])
        return logits[best], vectors[best]

    @torch.no_grad()
    def logits(self, answers: Sequence[list[Pair]], advance: Any = None) -> tuple[np.ndarray, np.ndarray]:
        logits = np.zeros((len(answers), 1 + len(self.verdicts)), np.float32)
        vectors = np.zeros((len(answers), self.network.config.hidden_size), np.float32)
        for rows in by_length([cost(pairs) for pairs in answers], self.tokens_per_batch):
            logits[rows], vectors[rows] = (part.cpu() for part in self.outputs([answers[i] for i in rows]))
            if advance:
                advance(len(rows))
        return logits, vectors

    def score(self, questions: Sequence[Question], answers: Sequence[str]) -> NetworkOutput:
        with progress(Phrase("Reading answers"), len(answers)) as advance:
            return self.output_of(*self.logits(self.reader.read(questions, answers), advance))

    def output_of(self, logits: np.ndarray, vectors: np.ndarray) -> NetworkOutput:
        shares = torch.from_numpy(logits[:, 0]).double().sigmoid().numpy()
        labels = [self.verdicts[best] for best in logits[:, 1:].argmax(1)] if self.verdicts else None
        return NetworkOutput(shares, unit(vectors), labels)

    def weights(self) -> SavedModel:
        # The tokenizer is the pretrained one, so it holds no student's words.
        tokenizer = np.frombuffer(self.reader.tokenizer.to_str().encode(), np.uint8)
        config = {
            "architecture": plain_data(json.loads(self.network.config.to_json_string(use_diff=False))),
            "reader": self.reader.settings,
            "verdicts": self.verdicts,
            "reads_apart": self.reads_apart,
        }
        arrays = to_arrays(self.network) | {"tokenizer": tokenizer}
        return SavedModel("grader", self.name, arrays, config, encoder=self.origin)


class CrossEncoder(TransformerScorer):
    def __init__(self, network: Any, reader: PairReader, verdicts: list[str], origin: dict[str, Any]) -> None:
        super().__init__(network, reader, verdicts, origin)
        add_shortcuts(network)

    def pair_outputs(self, pairs: Sequence[Pair]) -> tuple[Tensor, Tensor]:
        inputs = self.reader.padded(pairs, self.device)
        result = self.network(**inputs, output_hidden_states=True)
        # The top layers keep little but the verdict; the middle one still holds what was said.
        states = result.hidden_states[(len(result.hidden_states) - 1) // 2].detach().float()
        return result.logits.float(), (states * inputs["attention_mask"][..., None]).sum(1)


def cost(pairs: list[Pair]) -> int:
    """The tokens that an answer's pairs take up once padded."""
    return len(pairs) * max(len(pair.ids) for pair in pairs)


def plain_data(settings: dict[str, Any]) -> dict[str, Any]:
    """An architecture's settings, without those that name code."""
    return {
        name: plain_data(value) if isinstance(value, dict) else value
        for name, value in settings.items()
        if name == "conv_kernel_size" or not (name.startswith("_") or any(w in name for w in _NAMES_CODE))
    }


def add_shortcuts(network: Any) -> None:
    """Skip work that the output does not depend on. The numbers stay the same."""
    kind = network.config.model_type
    if kind not in _READ_FIRST_TOKEN:
        return
    layers = network.base_model.encoder.layer
    if not getattr(network.config, "conv_kernel_size", 0):
        layers[-1].attention.output.register_forward_pre_hook(_first_token_only)
    if kind == "deberta-v2" and network.config.relative_attention:
        for layer in layers:
            layer.attention.self.register_forward_pre_hook(_near_positions_only, with_kwargs=True)


def _first_token_only(_: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    """The head reads the first token, so after the last attention the others need no more work."""
    return tuple(states[:, :1] for states in inputs)


def _near_positions_only(attention: Any, inputs: tuple[Tensor, ...], named: dict[str, Any]) -> Any:
    """DeBERTa projects all 512 relative positions in every layer; a short pair uses a few dozen."""
    table = named.get("rel_embeddings")
    if table is None:
        return None
    middle = len(table) // 2
    span = attention.pos_ebd_size = min(middle, inputs[0].shape[1])
    return inputs, named | {"rel_embeddings": table[middle - span : middle + span]}
