"""MDD, for regression: a second predictor tries to agree on the source and to differ on the target."""

import torch
from torch import Tensor, nn

from markbook.difficulty.neural.alignment import Side
from markbook.difficulty.neural.alignment.adversary import reverse
from markbook.difficulty.neural.network import Perceptron

MARGIN = 2.0


class Mdd(nn.Module):
    """MARGIN x mean |g' - g| on the source, minus mean |g' - g| on the target.

    g is the prediction and g' the rival's, from reverse(f). Both pass through a sigmoid, or the rival could
    differ without bound.
    """

    def __init__(self, size: int, width: int, dropout: float) -> None:
        super().__init__()
        self.rival = Perceptron(size, width, dropout)

    def forward(self, source: Side, target: Side, weight: float) -> Tensor:
        rival = self.rival(reverse(torch.cat([source.features, target.features]), weight))
        gaps = (rival.sigmoid() - torch.cat([source.predicted, target.predicted]).detach().sigmoid()).abs()
        return MARGIN * gaps[: len(source.features)].mean() - gaps[len(source.features) :].mean()
