"""Turns a pretrained encoder into an untrained grader that keeps what the encoder already knows."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from markbook.encoders.embedder import MULTILINGUAL
from markbook.encoders.pretrained import locate
from markbook.errors import InputError
from markbook.grading.trained.cross_encoder import MAX_TOKENS, CrossEncoder, PairReader
from markbook.grading.trained.examples import Examples
from markbook.grading.trained.options import TrainingOptions
from markbook.text.language import is_english

ENGLISH_ENCODER = "cross-encoder/nli-deberta-v3-base"
TRAINED_LAYERS = 6


def starting_point(examples: Examples, options: TrainingOptions) -> CrossEncoder:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    sample = " ".join(examples.answers[:: max(1, len(examples.answers) // 200)])
    found = locate(str(options.encoder or (ENGLISH_ENCODER if is_english(sample) else MULTILINGUAL)))
    try:
        with _quietly():
            tokenizer = AutoTokenizer.from_pretrained(found.folder, trust_remote_code=False)
            network = AutoModelForSequenceClassification.from_pretrained(
                found.folder, use_safetensors=True, trust_remote_code=False, dtype=torch.float32
            )
        backend = tokenizer.backend_tokenizer
    except Exception as error:  # tokenizers raises a bare Exception for a damaged file.
        reason = str(error).partition("\n")[0]
        raise InputError(f'The encoder "{found.name}" cannot be fine-tuned: {reason}') from error
    if network.config.is_encoder_decoder or tokenizer.pad_token_id is None:
        raise InputError(f'"{found.name}" generates text. Name an encoder, such as {ENGLISH_ENCODER}.')

    # RoBERTa's positions start at 2.
    positions = getattr(network.config, "max_position_embeddings", MAX_TOKENS + 2) - 2
    reader = PairReader(
        backend,
        max_tokens=min(MAX_TOKENS, positions),
        padding=tokenizer.pad_token_id,
        segments="token_type_ids" in tokenizer.model_input_names,
        with_question=options.with_question,
    )
    verdicts = _verdicts_best_first(examples)
    _replace_head(network, verdicts)
    _freeze_lower_layers(network, options.all_layers)
    # A folder's path may name its owner, and means nothing on another machine.
    name = Path(found.name).name if Path(found.name).is_dir() else found.name
    return CrossEncoder(network, reader, verdicts, {"name": name, "revision": found.revision})


@contextmanager
def _quietly() -> Iterator[None]:
    """transformers warns that a plain encoder has no head, which is what we are about to train."""
    from transformers import logging

    level = logging.get_verbosity()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)


def _verdicts_best_first(examples: Examples) -> list[str]:
    labels = np.array(examples.labels or [])
    verdicts = set(examples.labels or []) - {""}
    return sorted(verdicts, key=lambda verdict: (-examples.shares[labels == verdict].mean(), verdict))


def _replace_head(network: Any, verdicts: list[str]) -> None:
    """An inference model's head already tells entailment from contradiction, so ours starts from it."""
    name, old = [(name, part) for name, part in network.named_modules() if isinstance(part, nn.Linear)][-1]
    head = nn.Linear(old.in_features, 1 + len(verdicts), bias=old.bias is not None)
    known = {str(label).lower(): int(row) for row, label in network.config.id2label.items()}
    if {"entailment", "neutral", "contradiction"} <= set(known):
        rows = {label: torch.eye(old.out_features)[row] for label, row in known.items()}
        mix = [rows["entailment"] - (rows["neutral"] + rows["contradiction"]) / 2]
        for rank, verdict in enumerate(verdicts):
            wrong = "contradiction" if "contradict" in verdict.lower() else "neutral"
            mix.append(rows[wrong if rank else "entailment"])
        # Halved, because the head is far surer of itself than it deserves to be on students' answers.
        head.load_state_dict({key: torch.stack(mix) / 2 @ value for key, value in old.state_dict().items()})
    network.set_submodule(name, head)
    network.config.id2label = dict(enumerate(f"output_{row}" for row in range(head.out_features)))
    network.config.label2id = {label: row for row, label in network.config.id2label.items()}


def _freeze_lower_layers(network: Any, all_layers: bool) -> None:
    """The lower layers change little in fine-tuning, and leaving them out spares their backward pass."""
    for name, weights in network.named_parameters():
        if "embeddings" in name or name.endswith(("encoder.LayerNorm.weight", "encoder.LayerNorm.bias")):
            weights.requires_grad_(False)
    depth = getattr(network.config, "num_hidden_layers", 0)
    stacks = [part for part in network.modules() if isinstance(part, nn.ModuleList) and len(part) == depth]
    if stacks and not all_layers:
        stacks[0][:-TRAINED_LAYERS].requires_grad_(False)
