"""One training run for every network: source error, plus an alignment loss if the method has one (eq. 17)."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call

from markbook.difficulty.neural.alignment import DomainBatch, domain_loss
from markbook.difficulty.neural.network import Network, Perceptron
from markbook.difficulty.neural.stan import aligned_batch, alpha, enhanced, readability_predictions
from markbook.difficulty.settings import NetworkSettings
from markbook.metrics import rmse
from markbook.training.batches import Batches
from markbook.training.checkpoint import History, fingerprint
from markbook.training.hardware import seeded
from markbook.training.loop import Plan, train

# Pseudo-labels are renewed this often, on a fresh sample of each target course.
RENEWALS, POOL = 20, 400
VALIDATIONS, PATIENCE, MOST_VALIDATED = 12, 7, 600


@dataclass(frozen=True)
class SourceAndTargets:
    """What a network learns from, as rows of `questions`. `labels` are standardised; NaN in targets."""

    questions: Sequence[Any]
    labels: np.ndarray
    train: np.ndarray
    validation: np.ndarray
    unlabelled_source: np.ndarray
    targets: list[np.ndarray]
    weights: np.ndarray | None = None  # Each label's precision, unless all are exact.

    def pick(self, rows: np.ndarray) -> list[Any]:
        return [self.questions[row] for row in rows]

    def fingerprint(self, method: str, settings: NetworkSettings) -> str:
        """The name by which a checkpoint knows its run. A change to it would restart interrupted runs."""
        weights = [] if self.weights is None else [self.weights]
        chosen = ", ".join(f"{name}={value!r}" for name, value in settings.stored().items())
        texts = [text for question in self.questions for text in (*question.texts, question.readability)]
        return fingerprint(
            *texts,
            self.labels,
            self.train,
            *self.targets,
            *weights,
            method,
            memoryview(f"Settings({chosen})".encode()),
        )


class Trainer(nn.Module):
    """The network, its alignment loss and the pseudo-labels: all that a checkpoint must hold.

    `stan` turns on pseudo-labels and the sampler, as far as the settings allow them.
    """

    pool_predictions: Tensor
    unaligned_steps: Tensor

    def __init__(
        self,
        network: Network,
        alignment: nn.Module | None,
        domains: SourceAndTargets,
        settings: NetworkSettings,
        seed: int,
        stan: bool,
    ) -> None:
        super().__init__()
        self.network, self.alignment = network, alignment
        self.domains, self.settings, self.seed = domains, settings, seed
        self.observer: Callable[[int, np.ndarray, np.ndarray, np.ndarray], None] | None = None
        self.samples = stan and settings.sampler and bool(domains.targets)
        self.adapts = bool(domains.targets) and (alignment is not None or self.samples)
        self.enhances = stan and settings.repl and settings.readability
        self.from_readability = np.zeros(len(domains.questions))
        if self.enhances:
            features = np.stack([question.readability for question in domains.questions])
            self.from_readability = readability_predictions(
                features, domains.train, domains.labels[domains.train]
            )
        self.batches = Batches(len(domains.train), max(settings.batch_size, 3), seed=seed)
        self.renew_every = max(settings.steps // RENEWALS, 10 * min(len(domains.targets), 10), 1)
        self.step = 0
        self.register_buffer("pool_predictions", torch.zeros(len(domains.targets), POOL))
        self.register_buffer("unaligned_steps", torch.zeros((), dtype=torch.int64))

    def run(self, checkpoint: Path | None = None, name: str = "") -> History:
        settings = self.settings
        groups = [{"params": [value for value in self.parameters() if value.requires_grad]}]
        optimizer = torch.optim.Adam(groups, lr=settings.learning_rate, fused=True)
        every = max(settings.steps // VALIDATIONS, 1)
        plan = Plan(settings.steps, every, PATIENCE, self.seed, clip=5.0)
        run = self.domains.fingerprint(name, settings) if checkpoint else ""
        return train(
            self, optimizer, self.loss_at, plan, validate=self.validate, checkpoint=checkpoint, run=run
        )

    def validate(self) -> float:
        """The error on source questions. Weights from before adaptation has set in are never kept."""
        if self.adapts and self.step + 1 < min(self.settings.warmup, 0.4) * self.settings.steps:
            return np.nan
        rows = self.domains.validation[:: -(-len(self.domains.validation) // MOST_VALIDATED)]
        return rmse(self.domains.labels[rows], self.network.predict(self.domains.pick(rows)))

    def weight_at(self, step: int) -> float:
        """The strength of adaptation: it rises in a line over the warm-up, to lambda."""
        return self.settings.trade_off * min(
            1.0, (step + 1) / max(self.settings.warmup * self.settings.steps, 1)
        )

    def loss_at(self, step: int) -> Tensor:
        self.step = step
        extra, source, target = self.rows_at(step)
        rows = np.concatenate([extra, source, target])
        # One pass for both courses, so that batch normalisation treats them alike.
        features = self.network.extractor(self.domains.pick(rows))
        hidden = self.network.head.hidden(features)
        predicted = self.network.head.last(hidden)
        labels = predicted.new_tensor(self.domains.labels[rows])
        known = ~labels.isnan()
        if self.domains.weights is None:
            loss = nn.functional.mse_loss(predicted[known], labels[known])
        else:
            weights = predicted.new_tensor(self.domains.weights[rows])[known]
            loss = weights @ (predicted[known] - labels[known]).square() / weights.sum()
        if self.alignment is None or not len(target):
            return loss
        blend = enhanced(self.from_readability[rows], predicted.detach().cpu().numpy(), self._alpha(step))
        everything = (features, hidden, predicted, predicted.new_tensor(blend))
        _, *sides = zip(
            *(part.split([len(extra), len(source), len(target)]) for part in everything), strict=True
        )
        return loss + self.alignment(*(DomainBatch(*side) for side in sides), self.weight_at(step))

    def rows_at(self, step: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Source rows that are only predicted, then the source and target rows that are also aligned."""
        domains, size, none = self.domains, self.settings.batch_size, np.zeros(0, dtype=np.intp)
        plain = domains.train[self.batches.at(step)]
        if step % self.renew_every == 0 and (self.samples or self.observer):
            self._renew(step)
        if not self.adapts:
            return plain, none, none
        random = np.random.default_rng([self.seed, step])
        course = step % len(domains.targets)
        extra, source, target = none, plain, random.choice(domains.targets[course], len(plain))
        if self.samples and (aligned := self._aligned(step, course, random)):
            extra, (source, target) = plain if self.settings.plain_batch else none, aligned
        # Unlabelled source questions take some of the source's places before the discriminator.
        spare = len(domains.unlabelled_source)
        swapped = random.binomial(len(source), min(spare / (spare + len(domains.train)), 0.5))
        if swapped := min(swapped, len(source) - 1, size) * (self.alignment is not None):
            extra = np.concatenate([extra, source[:swapped]])
            source = np.concatenate([random.choice(domains.unlabelled_source, swapped), source[swapped:]])
        return extra, source, target

    def _aligned(
        self, step: int, course: int, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray] | None:
        labels, pool = self.domains.labels[self.domains.train], self._pool(step, course)
        predicted = self.pool_predictions[course, : len(pool)].cpu().numpy()
        pseudo = enhanced(self.from_readability[pool], predicted, self._alpha(step))
        # The bandwidth and window are meant for labels from 0 to 1.
        low, span, settings = labels.min(), np.ptp(labels) or 1.0, self.settings
        scaled = (labels - low) / span, (pseudo - low) / span
        found = aligned_batch(*scaled, settings.batch_size, settings.bandwidth, settings.window, random)
        self.unaligned_steps += found is None
        return found and (self.domains.train[found[0]], pool[found[1]])

    def _pool(self, step: int, course: int) -> np.ndarray:
        random = np.random.default_rng([self.seed, step // self.renew_every, course])
        return random.permutation(self.domains.targets[course])[:POOL]

    def _renew(self, step: int) -> None:
        for course in range(len(self.domains.targets)):
            pool = self._pool(step, course)
            predicted = self.network.predict(self.domains.pick(pool))
            self.pool_predictions[course, : len(pool)] = torch.from_numpy(predicted)
            if self.observer:
                self.observer(
                    step, pool, predicted, enhanced(self.from_readability[pool], predicted, self._alpha(step))
                )

    def _alpha(self, step: int) -> float:
        return alpha(step, self.settings.half_life * self.settings.steps) if self.enhances else 0.0


def adapt_adda(
    network: Network,
    domains: SourceAndTargets,
    settings: NetworkSettings,
    seed: int,
    checkpoint: Path | None = None,
) -> None:
    """ADDA's second phase: a copy of the extractor learns to make the target look like the source.

    That copy becomes `target_extractor`. The source's extractor and the predictor stay as they are.
    No label can say when to stop, so this runs for half the settings' steps, at a tenth of their rate.
    """
    extractor = copy.deepcopy(network.extractor)
    with seeded(seed):
        discriminator = Perceptron(extractor.size, settings.width, settings.dropout).to(network.device)
    sources = np.concatenate([domains.train, domains.unlabelled_source])

    def loss_at(step: int) -> Tensor:
        random = np.random.default_rng([seed, step])
        courses = sources, domains.targets[step % len(domains.targets)]
        source_rows, target_rows = (random.choice(rows, settings.batch_size) for rows in courses)
        with torch.no_grad():
            source = network.extractor(domains.pick(source_rows))
        target = extractor(domains.pick(target_rows))
        # The extractor plays against a frozen discriminator, with the target's label inverted.
        frozen = {name: value.detach().clone() for name, value in discriminator.state_dict().items()}
        logits = functional_call(discriminator, frozen, torch.cat([source, target]))[len(source) :]
        return domain_loss(discriminator, source, target.detach()) + nn.functional.softplus(logits).mean()

    network.extractor.train()  # Dropout on one side alone would give the course away.
    rates = [(extractor, settings.learning_rate / 10), (discriminator, settings.learning_rate)]
    train(
        nn.ModuleList([extractor, discriminator]),
        torch.optim.Adam(
            [{"params": part.parameters(), "lr": rate} for part, rate in rates], betas=(0.5, 0.999)
        ),
        loss_at,
        Plan(max(settings.steps // 2, 1), seed=seed, clip=5.0),
        checkpoint=checkpoint,
        run=domains.fingerprint("adda", settings) if checkpoint else "",
        description="Adapting",
    )
    network.target_extractor = extractor
    network.eval()
