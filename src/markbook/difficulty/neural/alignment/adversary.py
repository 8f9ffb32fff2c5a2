"""What the adversarial losses share."""

import torch
from torch import Tensor, nn


def reverse(features: Tensor, weight: float) -> Tensor:
    """Gradient reversal: the same values, with the gradient multiplied by -weight."""
    return features.detach() - weight * (features - features.detach())


def domain_loss(discriminator: nn.Module, source: Tensor, target: Tensor) -> Tensor:
    """Binary cross-entropy of telling the target (1) from the source (0), in one batch (eq. 15)."""
    truth = torch.cat([source.new_zeros(len(source)), target.new_ones(len(target))])
    return nn.functional.binary_cross_entropy_with_logits(discriminator(torch.cat([source, target])), truth)
