"""JAN, for regression: features and predictions are drawn together jointly."""

from torch import Tensor, nn

from markbook.difficulty.neural.alignment import Side
from markbook.difficulty.neural.alignment.discrepancy import discrepancy, kernel


class Jan(nn.Module):
    """MMD under k(f, f') x k(y, y'), the predicted difficulty y standing in for class probabilities."""

    def forward(self, source: Side, target: Side, weight: float) -> Tensor:
        features = kernel(source.features, target.features)
        predictions = kernel(source.predicted[:, None], target.predicted[:, None])
        return weight * discrepancy(features * predictions, len(source.features))
