"""The one training loop, for the graders and the difficulty models alike."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from markbook.errors import InputError
from markbook.notices import Notice, Phrase
from markbook.progress import progress
from markbook.training.checkpoint import History, TrainingCheckpoint, changing_weights, fingerprint
from markbook.training.hardware import autocast, reseed, seeded

SECONDS_BETWEEN_CHECKPOINTS = 120.0


@dataclass(frozen=True)
class Plan:
    """How long to train and when to stop.

    `patience` counts validations without a new best. `warmup` and `decay` shape the learning
    rate: the share of the steps over which it rises, and whether it then falls in a line to 0.
    `bfloat16` allows autocast, which is used only where that is the `hardware.precision`.
    """

    steps: int
    validate_every: int = 100
    patience: int | None = None
    seed: int = 0
    clip: float | None = None
    warmup: float = 0.0
    decay: bool = False
    bfloat16: bool = False

    def rate(self, step: int) -> float:
        """The learning rate at `step`, as a share of the optimizer's own."""
        rising = round(self.warmup * self.steps)
        if step < rising:
            return (step + 1) / rising
        return (self.steps - step) / (self.steps - rising) if self.decay else 1.0


def train(
    model: nn.Module,
    optimizer: torch.optim.Optimizer,
    loss_at: Callable[[int], Tensor],
    plan: Plan,
    *,
    validate: Callable[[], float] | None = None,
    checkpoint: Path | None = None,
    run: str = "",
    description: str = Phrase("Training"),
) -> History:
    """Minimise `loss_at(step)`, and leave `model` in eval mode with its best weights.

    `model` holds every module that learns, already on its device. `validate` returns an error
    (lower is better) and is called in eval mode without gradients.

    The run is saved to `checkpoint` as it goes and when it ends, and picks up from there if `run`
    (a `fingerprint` of the data and settings) and `plan` are the same. The caller removes the file
    once the model is safely stored. Resuming is exact as long as `loss_at` keeps no state outside
    `model`: torch is reseeded before every step, and other randomness must follow from the step.
    """
    device = next(model.parameters()).device
    history, best = History(), dict[str, Tensor]()
    saved = None
    if checkpoint is not None:
        shapes = {name: tuple(value.shape) for name, value in changing_weights(model).items()}
        saved = TrainingCheckpoint(checkpoint, fingerprint(run, plan, shapes), model, optimizer)
    rates = [group["lr"] for group in optimizer.param_groups]
    if saved:
        history, best = saved.restore()
    last_saved = time.monotonic()

    with seeded(plan.seed), progress(description, plan.steps) as advance:
        advance(history.steps)
        model.train()
        while not _finished(history, plan):
            step = history.steps
            reseed((plan.seed * 1_000_003 + step) % 2**63, device)
            for group, rate in zip(optimizer.param_groups, rates, strict=True):
                group["lr"] = rate * plan.rate(step)
            with autocast(device, plan.bfloat16):
                loss = loss_at(step)
            _descend(loss, model, optimizer, plan.clip)
            history.steps += 1
            advance(1)
            due = history.steps % plan.validate_every == 0 or history.steps == plan.steps
            if validate and due and _improved(model, validate, history):
                best = {name: value.clone() for name, value in changing_weights(model).items()}
            overdue = time.monotonic() - last_saved >= SECONDS_BETWEEN_CHECKPOINTS
            if saved and (overdue or _finished(history, plan)):
                saved.write(history, best)
                last_saved = time.monotonic()

    for group, rate in zip(optimizer.param_groups, rates, strict=True):
        group["lr"] = rate
    model.load_state_dict(best, strict=False)
    model.zero_grad()
    model.eval()
    return history


def _descend(loss: Tensor, model: nn.Module, optimizer: torch.optim.Optimizer, clip: float | None) -> None:
    if not torch.isfinite(loss):
        template = "Training diverged: the loss is not a number. Try a lower learning rate."
        raise InputError(Notice("training_diverged", template))
    model.zero_grad()
    torch.autograd.backward(loss)
    if clip is not None:
        nn.utils.clip_grad_norm_(model.parameters(), clip, foreach=True)
    optimizer.step()


def _improved(model: nn.Module, validate: Callable[[], float], history: History) -> bool:
    model.eval()
    with torch.no_grad():
        error = float(validate())
    model.train()
    history.errors.append((history.steps, error))
    if math.isnan(error) or (history.best_error is not None and error >= history.best_error):
        return False
    history.best_step, history.best_error = history.steps, error
    return True


def _finished(history: History, plan: Plan) -> bool:
    since_best = sum(step > history.best_step for step, _ in history.errors)
    return history.steps >= plan.steps or since_best >= (plan.patience or math.inf)
