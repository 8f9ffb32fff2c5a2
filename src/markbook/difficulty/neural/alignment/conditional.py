"""STAN's conditional discriminator."""

import torch
from torch import Tensor, nn

from markbook.difficulty.neural.alignment import Side
from markbook.difficulty.neural.alignment.adversary import domain_loss, reverse
from markbook.difficulty.neural.network import Perceptron


class Conditional(nn.Module):
    """Eq. 15-17: BCE(D([reverse(f); pseudo-label])). No gradient flows through the pseudo-label."""

    def __init__(self, size: int, width: int, dropout: float) -> None:
        super().__init__()
        self.discriminator = Perceptron(size + 1, width, dropout)

    def forward(self, source: Side, target: Side, weight: float) -> Tensor:
        inputs = [
            torch.cat([reverse(side.features, weight), side.pseudo_label.detach()[:, None]], dim=1)
            for side in (source, target)
        ]
        return domain_loss(self.discriminator, *inputs)
