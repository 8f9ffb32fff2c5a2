"""DANN: a domain discriminator behind a gradient reversal."""

from torch import Tensor, nn

from markbook.difficulty.neural.alignment import Side
from markbook.difficulty.neural.alignment.adversary import domain_loss, reverse
from markbook.difficulty.neural.network import Perceptron


class Dann(nn.Module):
    """BCE(D(reverse(f))), with f of shape (B, size)."""

    def __init__(self, size: int, width: int, dropout: float) -> None:
        super().__init__()
        self.discriminator = Perceptron(size, width, dropout)

    def forward(self, source: Side, target: Side, weight: float) -> Tensor:
        return domain_loss(
            self.discriminator, reverse(source.features, weight), reverse(target.features, weight)
        )
