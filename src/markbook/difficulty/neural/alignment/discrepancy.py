"""Maximum mean discrepancy with several Gaussian kernels (MK-MMD)."""

import torch
from torch import Tensor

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
