"""Losses that bring two courses' features together: STAN's, and those of DANN, CDAN, MDD, DAN and JAN.

Each is a module called with the source's batch, the target's batch and the present strength of adaptation.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from markbook.difficulty.neural.network import Perceptron


class DomainBatch(NamedTuple):
    """One course's share of a batch, a row a question."""

    features: Tensor  # f_q, from the extractor.
    hidden: Tensor  # The predictor's last hidden layer.
    predicted: Tensor  # y_d, standardised.
    pseudo_label: Tensor  # Eq. 12, without gradient.


def reverse(features: Tensor, weight: float) -> Tensor:
    """Gradient reversal: the same values, with the gradient multiplied by -weight."""
    return features.detach() - weight * (features - features.detach())


def domain_loss(discriminator: nn.Module, source: Tensor, target: Tensor) -> Tensor:
    """Binary cross-entropy of telling the target (1) from the source (0), in one batch (eq. 15)."""
    truth = torch.cat([source.new_zeros(len(source)), target.new_ones(len(target))])
    return nn.functional.binary_cross_entropy_with_logits(discriminator(torch.cat([source, target])), truth)


class ConditionalDiscriminator(nn.Module):
    """Eq. 15-17: BCE(D([reverse(f); pseudo-label])). No gradient flows through the pseudo-label."""

    def __init__(self, size: int, width: int, dropout: float) -> None:
        super().__init__()
        self.discriminator = Perceptron(size + 1, width, dropout)

    def forward(self, source: DomainBatch, target: DomainBatch, weight: float) -> Tensor:
        inputs = [
            torch.cat([reverse(side.features, weight), side.pseudo_label.detach()[:, None]], dim=1)
            for side in (source, target)
        ]
        return domain_loss(self.discriminator, *inputs)


class Dann(nn.Module):
    """BCE(D(reverse(f))), with f of shape (B, size)."""

    def __init__(self, size: int, width: int, dropout: float) -> None:
        super().__init__()
        self.discriminator = Perceptron(size, width, dropout)

    def forward(self, source: DomainBatch, target: DomainBatch, weight: float) -> Tensor:
        return domain_loss(
            self.discriminator, reverse(source.features, weight), reverse(target.features, weight)
        )


# Five bands of standardised difficulty stand in for CDAN's classes.
BANDS, BAND_WIDTH = (-1.5, -0.75, 0.0, 0.75, 1.5), 0.5


def bands(predicted: Tensor) -> Tensor:
    """(B,) -> (B, 5): softmax of -(predicted - band)^2 / (2 width^2)."""
    return (-((predicted[:, None] - predicted.new_tensor(BANDS)) ** 2) / (2 * BAND_WIDTH**2)).softmax(dim=1)


class Cdan(nn.Module):
    """BCE(D(outer(bands(prediction), reverse(f)))), with the prediction detached."""

    def __init__(self, size: int, width: int, dropout: float) -> None:
        super().__init__()
        self.discriminator = Perceptron(size * len(BANDS), width, dropout)

    def forward(self, source: DomainBatch, target: DomainBatch, weight: float) -> Tensor:
        inputs = [
            torch.einsum(
                "bk,bf->bkf", bands(side.predicted.detach()), reverse(side.features, weight)
            ).flatten(1)
            for side in (source, target)
        ]
        return domain_loss(self.discriminator, *inputs)


MARGIN = 2.0


class Mdd(nn.Module):
    """MARGIN x mean |g' - g| on the source, minus mean |g' - g| on the target.

    g is the prediction and g' the rival's, from reverse(f). Both pass through a sigmoid, or the rival could
    differ without bound.
    """

    def __init__(self, size: int, width: int, dropout: float) -> None:
        super().__init__()
        self.rival = Perceptron(size, width, dropout)

    def forward(self, source: DomainBatch, target: DomainBatch, weight: float) -> Tensor:
        rival = self.rival(reverse(torch.cat([source.features, target.features]), weight))
        gaps = (rival.sigmoid() - torch.cat([source.predicted, target.predicted]).detach().sigmoid()).abs()
        return MARGIN * gaps[: len(source.features)].mean() - gaps[len(source.features) :].mean()


WIDTHS = (0.25, 0.5, 1.0, 2.0, 4.0)


def kernel(source: Tensor, target: Tensor) -> Tensor:
    """The kernel matrix of both courses' rows: the mean over WIDTHS of exp(-d^2 / (width x mean d^2))."""
    rows = torch.cat([source, target])
    norms = rows.square().sum(dim=1)
    distances = (norms[:, None] + norms - 2 * rows @ rows.T).clamp(min=0)
    scaled = distances / distances.detach().mean().clamp(min=1e-12)
    return torch.stack([torch.exp(-scaled / width) for width in WIDTHS]).mean(dim=0)


def discrepancy(matrix: Tensor, sources: int) -> Tensor:
    """Squared MMD: mean k(s, s) + mean k(t, t) - 2 mean k(s, t). The first `sources` rows are s."""
    return (
        matrix[:sources, :sources].mean()
        + matrix[sources:, sources:].mean()
        - 2 * matrix[:sources, sources:].mean()
    )


class Dan(nn.Module):
    """MK-MMD of the features, plus MK-MMD of the predictor's last hidden layer."""

    def forward(self, source: DomainBatch, target: DomainBatch, weight: float) -> Tensor:
        features, hidden = kernel(source.features, target.features), kernel(source.hidden, target.hidden)
        return weight * discrepancy(features + hidden, len(source.features))


class Jan(nn.Module):
    """MMD under k(f, f') x k(y, y'), the predicted difficulty y standing in for class probabilities."""

    def forward(self, source: DomainBatch, target: DomainBatch, weight: float) -> Tensor:
        features = kernel(source.features, target.features)
        predictions = kernel(source.predicted[:, None], target.predicted[:, None])
        return weight * discrepancy(features * predictions, len(source.features))
