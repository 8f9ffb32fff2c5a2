"""A transformer that reads an answer together with its reference, and gives a share and a verdict."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from markbook.encoders.embedder import unit
from markbook.grading.scorer import Scores
from markbook.grading.trained.pairs import Pair, PairReader
from markbook.grading.trained.shortcuts import add_shortcuts
from markbook.progress import progress
from markbook.tables.questions import Question
from markbook.training.batches import by_length
from markbook.training.folder import SavedModel
from markbook.training.hardware import best_device
from markbook.training.weights import from_arrays, to_arrays

_TOKENS_PER_BATCH = 1024
# Settings by which transformers can be made to fetch or import code.
_NAMES_CODE = ("implementation", "auto_map", "custom_pipelines", "quantization_config", "kernel")


class CrossEncoder:
    """The network's first output is the logit of the share of marks; the rest are the `verdicts`' logits."""

    def __init__(self, network: Any, reader: PairReader, verdicts: list[str], origin: dict[str, Any]) -> None:
        self.device = best_device()
        self.network = network.to(self.device).eval()
        self.reader, self.verdicts, self.origin = reader, verdicts, origin
        add_shortcuts(network)

    def outputs(self, answers: Sequence[list[Pair]]) -> tuple[Tensor, Tensor]:
        """Each answer's logits with the reference that suits it best, and a vector for the answer."""
        inputs = self.reader.padded([pair for pairs in answers for pair in pairs], self.device)
        result = self.network(**inputs, output_hidden_states=True)
        logits = result.logits.float()
        parts = logits[:, 0].split([len(pairs) for pairs in answers])
        starts = np.cumsum([0] + [len(part) for part in parts[:-1]]).tolist()
        best = torch.stack([start + part.argmax() for start, part in zip(starts, parts, strict=True)])
        # The top layers keep little but the verdict; the middle one still holds what was said.
        states = result.hidden_states[(len(result.hidden_states) - 1) // 2].detach().float()
        vectors = (states * inputs["attention_mask"][..., None]).sum(1)
        return logits[best], vectors[best]

    @torch.no_grad()
    def logits(self, answers: Sequence[list[Pair]], advance: Any = None) -> tuple[np.ndarray, np.ndarray]:
        logits = np.zeros((len(answers), 1 + len(self.verdicts)), np.float32)
        vectors = np.zeros((len(answers), self.network.config.hidden_size), np.float32)
        for rows in by_length([cost(pairs) for pairs in answers], _TOKENS_PER_BATCH):
            logits[rows], vectors[rows] = (part.cpu() for part in self.outputs([answers[i] for i in rows]))
            if advance:
                advance(len(rows))
        return logits, vectors

    def score(self, questions: Sequence[Question], answers: Sequence[str]) -> Scores:
        with progress("Reading answers", len(answers)) as advance:
            return self.scores_of(*self.logits(self.reader.read(questions, answers), advance))

    def scores_of(self, logits: np.ndarray, vectors: np.ndarray) -> Scores:
        shares = torch.from_numpy(logits[:, 0]).double().sigmoid().numpy()
        labels = [self.verdicts[best] for best in logits[:, 1:].argmax(1)] if self.verdicts else None
        return Scores(shares, unit(vectors), labels)

    def stored(self, method: str) -> SavedModel:
        # The tokenizer is the pretrained one, so it holds no student's words.
        tokenizer = np.frombuffer(self.reader.tokenizer.to_str().encode(), np.uint8)
        config = {
            "architecture": _plain_data(json.loads(self.network.config.to_json_string(use_diff=False))),
            "reader": self.reader.settings,
            "verdicts": self.verdicts,
        }
        arrays = to_arrays(self.network) | {"tokenizer": tokenizer}
        return SavedModel("grader", method, arrays, config, encoder=self.origin)


def restore(saved: SavedModel) -> CrossEncoder:
    """Rebuild the model from the folder alone, out of the architectures that transformers itself ships."""
    from transformers import AutoConfig, AutoModelForSequenceClassification

    config = AutoConfig.for_model(**_plain_data(saved.config["architecture"]))
    network = AutoModelForSequenceClassification.from_config(
        config, trust_remote_code=False, dtype=torch.float32
    )
    from_arrays(network, saved.arrays)
    verdicts = [str(verdict) for verdict in saved.config["verdicts"]]
    if config.num_labels != 1 + len(verdicts):
        raise ValueError("the verdicts do not match the weights")
    tokenizer = Tokenizer.from_str(saved.arrays["tokenizer"].tobytes().decode())
    return CrossEncoder(network, PairReader(tokenizer, **saved.config["reader"]), verdicts, saved.encoder)


def cost(pairs: list[Pair]) -> int:
    """The tokens that an answer's pairs take up once padded."""
    return len(pairs) * max(len(pair.ids) for pair in pairs)


def _plain_data(settings: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _plain_data(value) if isinstance(value, dict) else value
        for name, value in settings.items()
        if name == "conv_kernel_size" or not (name.startswith("_") or any(w in name for w in _NAMES_CODE))
    }
