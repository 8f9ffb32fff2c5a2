"""An extractor with the three-layer predictor of eq. 11 on top."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from markbook.progress import progress

_QUESTIONS_AT_ONCE = 128


class Perceptron(nn.Module):
    """Three layers with batch norm, the paper's predictor and discriminator: (B, inputs) -> (B,)."""

    def __init__(self, inputs: int, width: int, dropout: float) -> None:
        super().__init__()
        self.hidden = nn.Sequential(
            nn.Linear(inputs, width),
            nn.BatchNorm1d(width),
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Linear(width, width // 2),
            nn.BatchNorm1d(width // 2),
            nn.ReLU(),
        )
        self.last = nn.Sequential(nn.Dropout(dropout), nn.Linear(width // 2, 1), nn.Flatten(0))
        initialise(self.hidden)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.last(self.hidden(inputs))


def initialise(module: nn.Module) -> None:
    """Kaiming-uniform weights and zero biases.

    A prediction layer is left as torch makes it: uniform within 1 / sqrt(fan_in), its bias included.
    """
    for layer in module.modules():
        if isinstance(layer, nn.Linear | nn.Conv1d | nn.LSTM):
            for name, parameter in layer.named_parameters():
                if name.startswith("weight"):
                    nn.init.kaiming_uniform_(parameter, nonlinearity="linear" if "_l0" in name else "relu")
                else:
                    nn.init.zeros_(parameter)


class Network(nn.Module):
    """Predicts standardised difficulty. Only ADDA has a `target_extractor`, for courses without labels."""

    def __init__(self, extractor: Any, width: int, dropout: float) -> None:
        super().__init__()
        self.extractor = extractor
        self.target_extractor: nn.Module | None = None
        self.head = Perceptron(extractor.size, width, dropout)

    @property
    def device(self) -> torch.device:
        return next(self.head.parameters()).device

    @torch.no_grad()
    def predict(self, questions: Sequence[Any], *, target: bool = False, label: str = "") -> np.ndarray:
        """In evaluation mode, so that a question's prediction does not depend on the others."""
        was_training = self.training
        self.eval()
        extractor = self.target_extractor if target and self.target_extractor else self.extractor
        order = np.argsort([question.length for question in questions], kind="stable")
        predicted = np.zeros(len(questions))
        with progress(label, len(questions) if label and len(questions) > 500 else 0) as advance:
            for start in range(0, len(order), _QUESTIONS_AT_ONCE):
                rows = order[start : start + _QUESTIONS_AT_ONCE]
                predicted[rows] = self.head(extractor([questions[row] for row in rows])).cpu().numpy()
                advance(len(rows))
        self.train(was_training)
        return predicted
