"""CDAN, for regression: the discriminator sees features crossed with the predicted difficulty."""

import torch
from torch import Tensor, nn

from markbook.difficulty.neural.alignment import Side
from markbook.difficulty.neural.alignment.adversary import domain_loss, reverse
from markbook.difficulty.neural.network import Perceptron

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

    def forward(self, source: Side, target: Side, weight: float) -> Tensor:
        inputs = [
            torch.einsum(
                "bk,bf->bkf", bands(side.predicted.detach()), reverse(side.features, weight)
            ).flatten(1)
            for side in (source, target)
        ]
        return domain_loss(self.discriminator, *inputs)
