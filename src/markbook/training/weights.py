"""A network's weights to and from the arrays of a model folder."""

from collections.abc import Mapping
from typing import Any

import torch
from numpy.typing import NDArray
from torch import nn


def to_arrays(network: nn.Module, prefix: str = "network.") -> dict[str, NDArray[Any]]:
    return {prefix + name: value.cpu().numpy() for name, value in network.state_dict().items()}


def from_arrays(network: nn.Module, arrays: Mapping[str, NDArray[Any]], prefix: str = "network.") -> None:
    """Load every weight, or raise RuntimeError if one is missing, spare or of the wrong shape."""
    weights = {
        name.removeprefix(prefix): torch.from_numpy(array)
        for name, array in arrays.items()
        if name.startswith(prefix)
    }
    network.load_state_dict(weights)
