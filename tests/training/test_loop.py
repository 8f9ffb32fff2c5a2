import pytest
import torch
from torch import nn

from markbook.errors import InputError
from markbook.training import hardware, loop
from markbook.training.batches import Batches
from markbook.training.checkpoint import History
from markbook.training.loop import Plan, train

PLAN = Plan(steps=24, validate_every=4, clip=1.0, warmup=0.25, decay=True)


class Regression:
    """Has everything that a resumed run could lose: dropout, batch statistics and Adam's moments."""

    def __init__(self, stop_at=None):
        with hardware.seeded(0):
            self.x = torch.randn(40, 3)
            self.model = nn.Sequential(nn.Linear(3, 8), nn.BatchNorm1d(8), nn.Dropout(0.2), nn.Linear(8, 1))
        self.model[0].bias.requires_grad_(False)
        self.y = self.x.sum(1, keepdim=True)
        self.stop_at, self.steps, self.batches = stop_at, [], Batches(40, 8)

    def loss_at(self, step):
        if step == self.stop_at:
            raise KeyboardInterrupt
        assert self.model.training
        self.steps.append(step)
        rows = self.batches.at(step)
        return (self.model(self.x[rows]) - self.y[rows]).square().mean()

    def error(self):
        assert not self.model.training and not torch.is_grad_enabled()
        return (self.model(self.x) - self.y).square().mean()

    def train(self, plan=PLAN, **options):
        optimizer = torch.optim.Adam(self.model.parameters(), lr=0.05)
        return train(self.model, optimizer, self.loss_at, plan, **{"validate": self.error} | options)

    def weights(self):
        return {name: value.tolist() for name, value in self.model.state_dict().items()}


@pytest.fixture
def checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    return tmp_path / "run.safetensors"


def test_it_learns_and_repeats_by_seed_without_touching_the_callers_random_state():
    before = torch.get_rng_state()
    runs = [Regression() for _ in range(3)]
    histories = [run.train(Plan(steps=24, seed=seed)) for run, seed in zip(runs, (1, 1, 2), strict=True)]
    assert histories[0].best_error < 0.2 * runs[0].y.var()
    assert runs[0].weights() == runs[1].weights() != runs[2].weights()
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize("stop_at", [1, 8, 23])
def test_a_resumed_run_ends_exactly_where_an_unbroken_one_does(checkpoint, stop_at):
    unbroken, resumed = Regression(), Regression()
    expected = unbroken.train()
    with pytest.raises(KeyboardInterrupt):
        Regression(stop_at).train(checkpoint=checkpoint)
    history = resumed.train(checkpoint=checkpoint)
    assert resumed.steps == list(range(stop_at, 24))
    assert (history.errors, history.resumed_from) == (expected.errors, stop_at)
    assert resumed.weights() == unbroken.weights()


def test_a_finished_run_is_not_repeated(checkpoint):
    first, second = Regression(), Regression()
    first.train(checkpoint=checkpoint)
    second.train(checkpoint=checkpoint)
    assert second.steps == [] and second.weights() == first.weights()


def test_a_checkpoint_of_other_data_or_a_damaged_one_is_ignored(checkpoint):
    Regression().train(checkpoint=checkpoint, run="some data")
    assert Regression().train(checkpoint=checkpoint, run="other data").resumed_from == 0
    checkpoint.write_bytes(checkpoint.read_bytes()[:-20])
    assert Regression().train(checkpoint=checkpoint, run="other data").resumed_from == 0


def test_it_stops_early_and_keeps_the_best_weights():
    run, errors, seen = Regression(), iter([3, 1, float("nan"), 2, 0]), []

    def validate():
        seen.append(run.weights())
        return next(errors)

    history = run.train(Plan(steps=100, validate_every=2, patience=2), validate=validate)
    assert (history.steps, history.best_step, history.best_error) == (8, 4, 1)
    assert run.weights() == seen[1] != seen[-1]


def test_the_rate_rises_then_falls():
    plan = Plan(steps=6, warmup=1 / 3, decay=True)
    assert [plan.rate(step) for step in range(6)] == [0.5, 1, 1, 0.75, 0.5, 0.25]


def test_a_loss_that_is_not_a_number_is_an_error():
    run = Regression()
    run.y[:] = torch.inf
    with pytest.raises(InputError, match="diverged"):
        run.train()


@pytest.mark.parametrize(("wanted", "present"), [(True, True), (True, False), (False, True)])
def test_bfloat16_is_used_only_if_wanted_and_in_hardware(monkeypatch, wanted, present):
    monkeypatch.setattr(hardware, "has_bfloat16", lambda device: present)
    with hardware.autocast(torch.device("cpu"), wanted):
        product = torch.ones(2, 2) @ torch.ones(2, 2)
    assert product.dtype == (torch.bfloat16 if wanted and present else torch.float32)


def test_a_checkpoint_keeps_the_names_that_it_was_released_with():
    stored = '{"steps": 7, "errors": [[5, 0.25]], "best_step": 5, "best_error": 0.25, "resumed_from": 2}'
    history = History.from_json(stored)
    assert (history.steps, history.errors, history.best_step) == (7, [(5, 0.25)], 5)
    assert history.to_json() == stored
