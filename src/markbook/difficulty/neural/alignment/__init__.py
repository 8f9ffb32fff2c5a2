"""Losses that bring two courses' features together, one a file.

Each is a module called with the source's Side, the target's Side and the present strength of adaptation.
"""

from typing import NamedTuple

from torch import Tensor


class Side(NamedTuple):
    """One course's share of a batch, a row a question."""

    features: Tensor  # f_q, from the extractor.
    hidden: Tensor  # The predictor's last hidden layer.
    predicted: Tensor  # y_d, standardised.
    pseudo_label: Tensor  # Eq. 12, without gradient.
