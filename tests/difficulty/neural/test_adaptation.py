"""Training on a shift whose structure is known.

A question is three numbers. The first is its difficulty plus noise, in both courses. The second is a little
cleaner in the source, so a network leans on it, but in the target it is displaced. The third is noise.
"""

import shutil
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file
from torch import nn

from markbook.difficulty.neural.methods import alignment_for
from markbook.difficulty.neural.network import Network
from markbook.difficulty.neural.training import SourceAndTargets, Trainer, adapt_adda
from markbook.difficulty.settings import NetworkSettings
from markbook.metrics import rmse
from markbook.training import loop
from markbook.training.hardware import seeded

SIZE = 300
TRUTH = np.random.default_rng(0).normal(size=2 * SIZE)
TARGET = np.arange(SIZE, 2 * SIZE)


class Point(NamedTuple):
    values: np.ndarray
    readability: np.ndarray
    texts: tuple = ()
    length: int = 1


class Linear(nn.Linear):
    size = 2

    def forward(self, questions):
        return super().forward(
            torch.tensor(np.array([point.values for point in questions]), dtype=torch.float32)
        )


def trainer_of(method, truth=TRUTH, spare=0, **changes):
    random = np.random.default_rng(1)
    values = np.column_stack([truth, truth, 0 * truth]) + random.normal(size=(2 * SIZE, 3)) * [0.3, 0.2, 1]
    values[TARGET, 1] += 3
    points = [Point(row, row[:1]) for row in values]
    labels = np.where(np.arange(2 * SIZE) < SIZE - spare, truth, np.nan)
    rows = np.arange(50, SIZE - spare), np.arange(50), np.arange(SIZE - spare, SIZE)
    settings = NetworkSettings(**{"steps": 150, "width": 16, "dropout": 0, "learning_rate": 0.02} | changes)
    with seeded(0):
        network = Network(Linear(3, 2), settings.width, 0)
        alignment = alignment_for(method, 2, settings)
    return Trainer(
        network, alignment, SourceAndTargets(points, labels, *rows, [TARGET]), settings, 0, method == "stan"
    )


@cache
def target_error(method):
    trainer = trainer_of(method)
    trainer.run()
    if method == "adda":
        adapt_adda(
            trainer.network,
            trainer.domains,
            NetworkSettings(steps=400, width=16, dropout=0, learning_rate=0.05),
            0,
        )
    return rmse(TRUTH[TARGET], trainer.network.predict(trainer.domains.pick(TARGET), target=True))


@pytest.mark.parametrize("method", ["stan", "dann", "adda", "dan", "jan", "cdan", "mdd"])
def test_adaptation_beats_training_on_the_source_alone(method):
    assert target_error(method) < 0.7 * target_error("lstm")


def test_the_sampler_aligns_true_labels_through_pseudo_labels():
    truth = TRUTH + 1.2 * (np.arange(2 * SIZE) >= SIZE)

    def gap(**changes):
        trainer = trainer_of("stan", truth, half_life=100, **changes)
        batches = [trainer.rows_at(step) for step in range(20)]
        return abs(np.mean([truth[target].mean() - truth[source].mean() for _, source, target in batches]))

    assert gap(sampler=False) > 1 and gap() < 0.3


def test_readability_makes_early_pseudo_labels_better():
    trainer, errors = trainer_of("stan", steps=20), {}
    trainer.observer = lambda step, rows, *both: errors.update(
        {step: [rmse(TRUTH[rows], one) for one in both]}
    )
    trainer.run()
    assert list(errors) == [0, 10] and errors[0][1] < 0.5 * errors[0][0]


def test_the_reversal_weight_leaves_zero_and_reaches_lambda():
    trainer = trainer_of("stan", steps=100, trade_off=2)
    assert [trainer.weight_at(step) for step in (0, 14, 29, 99)] == pytest.approx([2 / 30, 1, 2, 2])


def test_unlabelled_source_questions_reach_the_discriminator_and_not_the_error():
    trainer = trainer_of("stan", spare=100)
    assert np.isin(trainer.rows_at(0)[1], trainer.domains.unlabelled_source).any()
    assert trainer.loss_at(0).isfinite()


def test_pseudo_labels_outside_the_source_range_fall_back_on_plain_batches():
    trainer = trainer_of("stan")
    trainer.from_readability += 100
    extra, source, target = trainer.rows_at(0)
    assert trainer.unaligned_steps == 1 and not len(extra) and len(source) == len(target)


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    whole, stopped, resumed = (trainer_of("stan", steps=24, dropout=0.2) for _ in range(3))
    whole.run()

    def interrupted(step):
        if step == 15:
            raise KeyboardInterrupt
        return Trainer.loss_at(stopped, step)

    stopped.loss_at = interrupted
    with pytest.raises(KeyboardInterrupt):
        stopped.run(tmp_path / "run")
    assert resumed.run(tmp_path / "run").resumed_from == 15
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), rtol=0, atol=0)


def test_a_checkpoint_in_the_first_format_is_resumed(tmp_path):
    sample = Path(__file__).parents[1] / "samples" / "stan-checkpoint-1.safetensors"
    trainer = trainer_of("stan", steps=8, width=4)
    stored = {name.removeprefix("model/") for name in load_file(sample) if name.startswith("model/")}
    assert stored == set(trainer.state_dict())
    assert trainer.run(Path(shutil.copy(sample, tmp_path)), "stan").resumed_from == 5
