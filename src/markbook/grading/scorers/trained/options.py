"""The settings of a training run."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from markbook.errors import InputError
from markbook.notices import Notice, series

CHOICES = {
    "use": ("both", "same-questions", "new-questions"),
    "cell": ("lstm", "gru"),
    "head": ("distance", "paper"),
}
_WHOLE = {"seed": 0, "epochs": 1, "batch_size": 1}
_FRACTIONS = ("learning_rate", "dropout", "l2", "momentum", "rms_decay")
_NETWORKS = ("attention", "no-attention")
_READ_BY = {
    **dict.fromkeys(("epochs", "batch_size", "learning_rate"), (*_NETWORKS, "transformer")),
    **dict.fromkeys(("encoder", "with_question", "all_layers"), ("transformer",)),
    **dict.fromkeys(("cell", "head", "dropout", "l2", "momentum", "rms_decay"), _NETWORKS),
    "word_vectors": (*_NETWORKS, "word-cosine"),
}


@dataclass(frozen=True, kw_only=True)
class TrainingOptions:
    """A method reads the settings that concern it. None leaves the choice to the method."""

    seed: int = 0
    use: str | None = None  # What the model is for, and so which held-out answers decide when to stop.
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    # Whether the default grader is measured too. It is not in the repr, by which a checkpoint knows its run.
    compare: bool = field(default=True, repr=False)

    # The transformer.
    encoder: str | Path | None = None
    with_question: bool = False
    all_layers: bool = False

    # The attention model and its comparisons.
    word_vectors: str | Path | None = None
    cell: str = "lstm"
    head: str = "distance"
    dropout: float = 0.5
    l2: float = 1e-6
    momentum: float = 0.9
    rms_decay: float = 0.9

    def __post_init__(self) -> None:
        for name, allowed in CHOICES.items():
            if getattr(self, name) not in (*allowed, getattr(TrainingOptions, name)):
                template = '{name} is one of {choices}, not "{value}".'
                raise InputError(
                    Notice(
                        "setting_not_choice",
                        template,
                        name=name,
                        choices=series(allowed),
                        value=getattr(self, name),
                    )
                )
        for name, least in _WHOLE.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int) and least <= value < 2**32):
                template = "{name} is a whole number from {least} to {most}, not {value}."
                raise InputError(
                    Notice(
                        "setting_out_of_range", template, name=name, least=least, most=2**32 - 1, value=value
                    )
                )
        for name in _FRACTIONS:
            value = getattr(self, name)
            if value is not None and not (math.isfinite(value) and 0 <= value < 1):
                template = "{name} is at least 0 and below 1, not {value}."
                raise InputError(Notice("setting_not_fraction", template, name=name, value=value))
        if self.learning_rate == 0:
            raise InputError(Notice("learning_rate_zero", "learning_rate must be above 0."))

    def ignored_by(self, method: str) -> list[str]:
        """The settings that were changed, but mean nothing to `method`."""
        changed = [name for name in _READ_BY if getattr(self, name) != getattr(TrainingOptions, name)]
        return [name for name in changed if method not in _READ_BY[name]]
