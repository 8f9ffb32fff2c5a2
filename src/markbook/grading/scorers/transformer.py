"""Fine-tuning a transformer, from a starting point that keeps what the pretrained encoder knows."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, one_hot
from torch.utils.checkpoint import checkpoint

from markbook.encoders.embedder import MULTILINGUAL
from markbook.encoders.pretrained import PretrainedModel, locate
from markbook.errors import InputError
from markbook.grading.scorers.trained.base import Fitted, TrainingJob, resumed
from markbook.grading.scorers.trained.bi_encoder import BiEncoder, ComparingNetwork, SeparateReader
from markbook.grading.scorers.trained.cross_encoder import (
    MAX_TOKENS,
    CrossEncoder,
    PairReader,
    TransformerScorer,
    cost,
    plain_data,
)
from markbook.grading.scorers.trained.examples import Examples, Rows
from markbook.grading.scorers.trained.options import TrainingOptions
from markbook.notices import Notice, Phrase, Plural
from markbook.text.language import is_english
from markbook.training.batches import Batches, by_length
from markbook.training.checkpoint import History, fingerprint, from_arrays
from markbook.training.folder import SavedModel
from markbook.training.hardware import autocast, seeded
from markbook.training.loop import Plan, train

EPOCHS, BATCH_SIZE, LEARNING_RATE, WEIGHT_DECAY = 2, 16, 6e-5, 0.01
# Two epochs of a few hundred answers would be too few steps to learn anything.
FEWEST_STEPS, MOST_EPOCHS = 200, 6
PATIENCE = 4  # An encoder with a new head can show no gain for its first epochs.
# Batches of one length spare padding. In a small set they tend to be of one question and one mark too,
# and such batches teach little.
GROUPED_FROM = 1000
# A batch of long answers is run in pieces of this size, each again in the backward pass, to bound memory.
TOKENS_IN_MEMORY = 4096
_NO_VERDICT = -1


ENGLISH_ENCODER = "cross-encoder/nli-deberta-v3-base"
TRAINED_LAYERS = 6
# A bi-encoder starts from a fitted head, so it needs gentler steps, and no more of them on a small set.
ANSWERS_FOR_HEAD, BI_ENCODER_RATE = 2000, 3e-5
# A bi-encoder reads each reference of a batch once, so batches of few questions are quicker. One alone teaches little.
QUESTIONS_A_BATCH = 3


def fit(job: TrainingJob) -> Fitted:
    """Train without the held-out answers, measure, then make one gentler pass over every answer."""
    with seeded(job.options.seed):
        model = starting_point(job.examples, job.options)
    tuning = FineTuning(model, job)
    first = tuning.measured_stage()
    held_out = model.output_of(*model.logits([tuning.pairs[row] for row in job.split.held_out]))
    notes = resumed(first, tuning.final_stage())
    if cut := sum(any(map(model.reader.is_cut, pairs)) for pairs in tuning.pairs):
        template = Plural(
            "{number} answer was cut short: the encoder reads {tokens} tokens at a time.",
            "{number} answers were cut short: the encoder reads {tokens} tokens at a time.",
        )
        notes.append(Notice("answers_cut_short", template, number=cut, tokens=model.reader.max_tokens))
    return Fitted(model, held_out, notes)


def restore(saved: SavedModel) -> TransformerScorer:
    """Rebuild the model from the folder alone, out of the architectures that transformers itself ships."""
    from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification

    config = AutoConfig.for_model(**plain_data(saved.config["architecture"]))
    verdicts = [str(verdict) for verdict in saved.config["verdicts"]]
    reads_apart = saved.config.get("reads_apart", False)
    if not reads_apart and config.num_labels != 1 + len(verdicts):
        raise ValueError("the verdicts do not match the weights")
    network = (AutoModel if reads_apart else AutoModelForSequenceClassification).from_config(
        config, trust_remote_code=False, dtype=torch.float32
    )
    if reads_apart:
        network = ComparingNetwork(network, 1 + len(verdicts))
    from_arrays(network, saved.arrays)
    tokenizer = Tokenizer.from_str(saved.arrays["tokenizer"].tobytes().decode())
    reader = (SeparateReader if reads_apart else PairReader)(tokenizer, **saved.config["reader"])
    return (BiEncoder if reads_apart else CrossEncoder)(network, reader, verdicts, saved.encoder).restored(
        saved
    )


class FineTuning:
    def __init__(self, model: TransformerScorer, job: TrainingJob) -> None:
        self.model, self.job, examples = model, job, job.examples
        self.pairs = model.reader.read(examples.questions, examples.answers)
        self.shares = torch.tensor(examples.shares, dtype=torch.float32, device=model.device)
        numbers = {verdict: number for number, verdict in enumerate(model.verdicts)}
        verdicts = [numbers.get(label, _NO_VERDICT) for label in examples.labels or []]
        self.verdicts = torch.tensor(verdicts, dtype=torch.long, device=model.device)
        self.rate = job.options.learning_rate or (BI_ENCODER_RATE if model.reads_apart else LEARNING_RATE)
        self.run = fingerprint(self.pairs, examples.shares, verdicts, job.options, model.origin)

    def measured_stage(self) -> History:
        rows, options = self.job.split.train, self.job.options
        if isinstance(self.model, BiEncoder):
            self._start_head(
                self.model, np.random.default_rng(options.seed).permutation(rows)[:ANSWERS_FOR_HEAD]
            )
        batches = self._batches(rows, options.seed)
        fewest = 0 if self.model.reads_apart else FEWEST_STEPS
        epochs = options.epochs or int(np.clip(fewest // batches.per_epoch, EPOCHS, MOST_EPOCHS))
        plan = self._plan(epochs * batches.per_epoch)
        return self._train(
            "measured", rows, batches, replace(plan, validate_every=batches.per_epoch), self.rate
        )

    def final_stage(self) -> History:
        # The held-out answers come twice, to catch up with the rest.
        rows = np.concatenate([self.job.split.train, self.job.split.held_out, self.job.split.held_out])
        batches = self._batches(rows, self.job.options.seed + 1)
        return self._train("final", rows, batches, self._plan(batches.per_epoch), 0.6 * self.rate)

    def loss(self, rows: Rows) -> Tensor:
        pieces = list(by_length([cost(self.pairs[row]) for row in rows], TOKENS_IN_MEMORY))
        if len(pieces) == 1 or self.model.tokens_held([self.pairs[row] for row in rows]) <= TOKENS_IN_MEMORY:
            logits = self._logits(rows)
        else:
            # Given as tensors, so that checkpoint knows the device whose dropout it must repeat.
            numbers = [torch.from_numpy(rows[piece]).to(self.model.device) for piece in pieces]
            logits = torch.cat([checkpoint(self._logits, part, use_reentrant=False) for part in numbers])
            rows = rows[np.concatenate(pieces)]
        loss = binary_cross_entropy_with_logits(logits[:, 0], self.shares[rows])
        if self.model.verdicts:
            total = cross_entropy(
                logits[:, 1:], self.verdicts[rows], ignore_index=_NO_VERDICT, reduction="sum"
            )
            loss = loss + total / len(rows)
        return loss

    def validation_error(self) -> float:
        """Squared error, not the loss: cross-entropy starts to rise while the marks still improve."""
        rows = self.job.split.stopping(self.job.options.use or "both")
        logits = torch.from_numpy(self.model.logits([self.pairs[row] for row in rows])[0]).to(
            self.model.device
        )
        errors = (logits[:, 0].sigmoid() - self.shares[rows]).square()
        if self.model.verdicts:
            truth = one_hot(self.verdicts[rows].clamp(min=0), len(self.model.verdicts))
            errors += (logits[:, 1:].softmax(1) - truth).square().sum(1) * (
                self.verdicts[rows] != _NO_VERDICT
            )
        return float(errors.mean())

    def _start_head(self, model: BiEncoder, rows: Rows) -> None:
        verdicts = np.zeros((len(rows), 0))
        if model.verdicts:
            verdicts = self.verdicts[rows].cpu().numpy()[:, None] == np.arange(len(model.verdicts))
        with autocast(model.device):
            model.start_head([self.pairs[row][0] for row in rows], self.job.examples.shares[rows], verdicts)

    def _logits(self, rows: Rows | Tensor) -> Tensor:
        return self.model.outputs([self.pairs[row] for row in rows.tolist()])[0]

    def _batches(self, rows: Rows, seed: int) -> Batches:
        lengths = [cost(self.pairs[row]) for row in rows] if len(rows) >= GROUPED_FROM else None
        if self.model.reads_apart:
            questions = [self.job.examples.questions[row] for row in rows]
            numbers = {question: number for number, question in enumerate(dict.fromkeys(questions))}
            lengths = [numbers[question] // QUESTIONS_A_BATCH for question in questions]
        return Batches(len(rows), self.job.options.batch_size or BATCH_SIZE, seed=seed, lengths=lengths)

    def _plan(self, steps: int) -> Plan:
        return Plan(
            steps,
            patience=PATIENCE,
            seed=self.job.options.seed,
            clip=1.0,
            warmup=0.1,
            decay=True,
            bfloat16=True,
        )

    def _train(self, stage: str, rows: Rows, batches: Batches, plan: Plan, rate: float) -> History:
        network = self.model.network
        learning = [weights for weights in network.parameters() if weights.requires_grad]
        return train(
            network,
            torch.optim.AdamW(learning, lr=rate, weight_decay=WEIGHT_DECAY, fused=True),
            lambda step: self.loss(rows[batches.at(step)]),
            plan,
            validate=self.validation_error if stage == "measured" else None,
            checkpoint=self.job.checkpoint_of(stage),
            run=self.run,
            description="Fine-tuning" if stage == "measured" else Phrase("Learning the held-out answers too"),
        )


def starting_point(examples: Examples, options: TrainingOptions) -> TransformerScorer:
    """A pretrained encoder as an untrained grader."""
    from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

    sample = " ".join(examples.answers[:: max(1, len(examples.answers) // 200)])
    found = locate(str(options.encoder or (ENGLISH_ENCODER if is_english(sample) else MULTILINGUAL)))
    reads_apart = _is_sentence_encoder(found)
    try:
        with _quietly():
            tokenizer = AutoTokenizer.from_pretrained(found.folder, trust_remote_code=False)
            network = (AutoModel if reads_apart else AutoModelForSequenceClassification).from_pretrained(
                found.folder, use_safetensors=True, trust_remote_code=False, dtype=torch.float32
            )
        backend = tokenizer.backend_tokenizer
    except Exception as error:  # tokenizers raises a bare Exception for a damaged file.
        reason = str(error).partition("\n")[0]
        template = 'The encoder "{name}" cannot be fine-tuned: {cause}'
        raise InputError(Notice("encoder_not_tunable", template, name=found.name, cause=reason)) from error
    if network.config.is_encoder_decoder or tokenizer.pad_token_id is None:
        template = '"{name}" generates text. Name an encoder, such as {example}.'
        raise InputError(Notice("encoder_generates", template, name=found.name, example=ENGLISH_ENCODER))

    # RoBERTa's positions start at 2.
    positions = getattr(network.config, "max_position_embeddings", MAX_TOKENS + 2) - 2
    reader = (SeparateReader if reads_apart else PairReader)(
        backend,
        max_tokens=min(MAX_TOKENS, positions),
        padding=tokenizer.pad_token_id,
        segments="token_type_ids" in tokenizer.model_input_names,
        with_question=options.with_question,
    )
    verdicts = _verdicts_best_first(examples)
    _freeze_lower_layers(network, options.all_layers)
    # A folder's path may name its owner, and means nothing on another machine.
    name = Path(found.name).name if Path(found.name).is_dir() else found.name
    origin = {"name": name, "revision": found.revision}
    if reads_apart:
        return BiEncoder(ComparingNetwork(network, 1 + len(verdicts)), reader, verdicts, origin)
    _replace_head(network, verdicts)
    return CrossEncoder(network, reader, verdicts, origin)


def _is_sentence_encoder(found: PretrainedModel) -> bool:
    """Whether sentence-transformers saved it to give a vector for one text, and not a verdict on two."""
    has_head = any("Classification" in name for name in found.settings().get("architectures") or [])
    return (found.folder / "modules.json").is_file() and not has_head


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
