"""DAN: the two courses' layers are drawn together one by one."""

from torch import Tensor, nn

from markbook.difficulty.neural.alignment import Side
from markbook.difficulty.neural.alignment.discrepancy import discrepancy, kernel


class Dan(nn.Module):
    """MK-MMD of the features, plus MK-MMD of the predictor's last hidden layer."""

    def forward(self, source: Side, target: Side, weight: float) -> Tensor:
        features, hidden = kernel(source.features, target.features), kernel(source.hidden, target.hidden)
        return weight * discrepancy(features + hidden, len(source.features))
