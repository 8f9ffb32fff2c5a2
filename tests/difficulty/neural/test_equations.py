"""Each equation against a small example worked by hand."""

import math

import numpy as np
import pytest
import torch
from torch import nn

from markbook.difficulty.bank import Item
from markbook.difficulty.neural.alignment import (
    WIDTHS,
    ConditionalDiscriminator,
    DomainBatch,
    Jan,
    Mdd,
    bands,
    discrepancy,
    domain_loss,
    kernel,
    reverse,
)
from markbook.difficulty.neural.inputs import BLANK, texts_of
from markbook.difficulty.neural.stan import (
    StimulusModule,
    TaskModule,
    alpha,
    enhanced,
    readability_predictions,
)


def sigmoid(value):
    return 1 / (1 + math.exp(-value))


def side(features, predicted):
    features, predicted = (
        torch.tensor(features, requires_grad=True),
        torch.tensor(predicted, requires_grad=True),
    )
    return DomainBatch(features, features, predicted, predicted)


def test_stimulus_module():
    module = StimulusModule(features=3, size=2)
    module.weight.data = torch.tensor([[1.0, 1.0], [2.0, 0.0], [0.0, 0.0]])
    found = module(torch.tensor([[1.0, 2.0]]), torch.tensor([[1.0, -1.0, 5.0]]))
    # I has the rows (1, 2), (-2, 0) and (0, 0), whose products with the stem are 5, -2 and 0.
    first, second, third = (math.exp(product / math.sqrt(2)) for product in (5, -2, 0))
    total = first + second + third
    assert found[0].tolist() == pytest.approx([(first - 2 * second) / total, 2 * first / total])


def test_task_module_ignores_padding_on_both_sides():
    module = TaskModule(size=2)
    module.compare.weight.data = torch.tensor([[1.0, 0, 1, 0], [0, 1.0, 0, 0]])
    module.compare.bias.data = torch.tensor([0.5, 0.0])
    answer = torch.tensor([[[2.0, 0], [0, 0], [9, 9]]])
    rival = torch.tensor([[[1.0, 0], [0, 1], [7, 7]]])
    found = module(answer, torch.tensor([2]), rival, torch.tensor([2]))
    # The first word gives the rival's first the share p, so A = (p, 1 - p); the second has A = (0.5, 0.5).
    p = sigmoid(2 / math.sqrt(2))
    assert found[0].tolist() == pytest.approx([((2 - p) + 2 * p + 0.5 + 0) / 2, 0])


def test_statements_fill_the_blank_or_follow_the_stem():
    filled = texts_of(Item("", "choice", "Ice is ___ water.", ("solid",), ("very hot",)), 96)
    assert [" ".join(text) for text in filled] == [
        f"ice is {BLANK} water",
        "ice is solid water",
        "ice is very hot water",
    ]
    assert texts_of(Item("", "choice", "1-3?", ("-2",), ("2",)), 96)[1] == ["1", "-", "3", "-", "2"]
    assert texts_of(Item("", "blank", "__和（ ）", ("山", "水")), 96)[1] == ["山", "和", "水"]


def test_a_long_stem_keeps_its_end_and_its_answer():
    statement = texts_of(Item("", "open", "word " * 500 + "why?", ("because",)), 24)[1]
    assert statement[-2:] == ["why", "because"] and len(statement) <= 24


def test_pseudo_labels_move_from_readability_to_the_network():
    assert [alpha(step, half_life=100) for step in (0, 50, 100, 200)] == pytest.approx(
        [1, 0.5**0.5, 0.5, 0.25]
    )
    assert enhanced(np.array([0.2]), np.array([0.6]), 0.25) == pytest.approx([0.5])
    features = np.array([[-1.0]] * 15 + [[1.0]] * 15 + [[2.0]])
    # The slope is 30 / (30 + the penalty of 30).
    assert readability_predictions(features, np.arange(30), features[:30, 0] + 3)[-1] == pytest.approx(4)


def test_reversal_keeps_values_and_turns_the_gradient():
    features = torch.tensor([1.0, 2.0], requires_grad=True)
    reversed_ = reverse(features, 0.3)
    (reversed_ * torch.tensor([1.0, 10.0])).sum().backward()
    assert reversed_.tolist() == [1, 2] and features.grad.tolist() == pytest.approx([-0.3, -3])


def test_domain_loss():
    found = domain_loss(nn.Flatten(0), torch.tensor([[1.0]]), torch.tensor([[2.0]]))
    assert found.item() == pytest.approx(-(math.log(1 - sigmoid(1)) + math.log(sigmoid(2))) / 2)


def test_the_conditional_discriminator_reads_the_pseudo_label_but_cannot_change_it():
    loss = ConditionalDiscriminator(1, 4, 0)
    loss.discriminator = type("Sum", (nn.Module,), {"forward": lambda _, inputs: inputs.sum(dim=1)})()
    source, target = side([[1.0]], [0.5]), side([[0.0]], [-1.0])
    found = loss(source, target, 1.0)
    found.backward()
    assert found.item() == pytest.approx(-(math.log(1 - sigmoid(1.5)) + math.log(sigmoid(-1))) / 2)
    assert source.pseudo_label.grad is None and target.pseudo_label.grad is None
    assert source.features.grad.item() == pytest.approx(-sigmoid(1.5) / 2)


def test_mmd_and_joint_mmd():
    # Two points: the mean squared distance is half of theirs, so each kernel is exp(-2 / width).
    k = np.mean([math.exp(-2 / width) for width in WIDTHS])
    source, target = side([[0.0, 0.0]], [1.0]), side([[3.0, 4.0]], [2.0])
    matrix = kernel(source.features, target.features)
    assert discrepancy(matrix, 1).item() == pytest.approx(2 - 2 * k)
    assert Jan()(source, target, 0.5).item() == pytest.approx(0.5 * (2 - 2 * k * k))


def test_mdd_rewards_disagreement_only_on_the_target():
    loss = Mdd(1, 4, 0)
    loss.rival = nn.Flatten(0)
    found = loss(side([[1.0]], [0.0]), side([[-2.0]], [0.0]), 1.0)
    assert found.item() == pytest.approx(2 * (sigmoid(1) - 0.5) - (0.5 - sigmoid(-2)))


def test_cdan_bands_are_shares_that_follow_the_prediction():
    shares = bands(torch.tensor([-3.0, 0.0, 0.8]))
    assert shares.sum(dim=1).tolist() == pytest.approx([1, 1, 1]) and shares.argmax(dim=1).tolist() == [
        0,
        2,
        3,
    ]
