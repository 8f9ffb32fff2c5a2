"""The methods, and the settings of those that train a network."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from markbook.errors import InputError
from markbook.notices import Notice, series
from markbook.training.settings import parse_settings

PLAIN = ("constant", "length")
SOURCE_ONLY = ("lstm", "acnn", "bert")
ADAPTING = ("stan", "dann", "adda", "dan", "jan", "cdan", "mdd")
NETWORKS = (*ADAPTING, *SOURCE_ONLY)
METHODS = ("default", *NETWORKS, *PLAIN)

# The settings as model folders and checkpoints name them, which `--set` does too. A name never changes.
_STORED_SETTINGS = (
    "steps width batch_size max_tokens learning_rate dropout word_vectors stimulus task readability repl sampler "
    "discriminator conditional plain_batch concatenate bandwidth window half_life trade_off warmup"
).split()
_RANGES = {
    "steps": (1, 10_000_000),
    "width": (4, 1024),
    "batch_size": (2, 4096),
    "max_tokens": (8, 512),
    "learning_rate": (1e-8, 1),
    "dropout": (0, 0.9),
    "bandwidth": (1e-4, 1),
    "window": (0, 10),
    "half_life": (1e-3, 100),
    "trade_off": (0, 100),
    "warmup": (0, 1),
}


@dataclass(frozen=True)
class NetworkSettings:
    """The defaults are the paper's where it gives one that works; see docs/reference/stan.md."""

    steps: int = 600
    width: int = 128  # Of a word vector, and of the BiLSTM's two directions together.
    batch_size: int = 32
    max_tokens: int = 96
    learning_rate: float = 1e-3
    dropout: float = 0.2
    word_vectors: str = ""  # A word2vec file, in place of learning vectors from the bank.
    # The parts that can be switched off.
    stimulus: bool = True
    task: bool = True
    readability: bool = True
    repl: bool = True
    sampler: bool = True
    discriminator: bool = True
    conditional: bool = True
    plain_batch: bool = True
    concatenate: bool = False
    bandwidth: float = 0.07  # h of eq. 13, on labels scaled to run from 0 to 1.
    window: float = 0.008  # w of eq. 14.
    half_life: float = 0.25  # Of alpha in eq. 12, as a share of the steps.
    trade_off: float = 1.0  # Lambda of eq. 17.
    warmup: float = 0.3  # The share of the steps over which adaptation is brought in.

    @classmethod
    def of(cls, method: str, given: Mapping[str, object] | None = None) -> "NetworkSettings":
        """The method's defaults, changed by `given`, whose values may be text from a command line."""
        check_method(method)
        if given and method not in NETWORKS:
            template = "The {method} method has no settings. They are for {names}."
            notice = Notice("predictor_has_no_settings", template, method=method, names=series(NETWORKS))
            raise InputError(notice)
        # A pretrained encoder needs small steps, and few: each takes seconds on a CPU.
        values: dict[str, Any] = (
            {"steps": 120, "batch_size": 16, "learning_rate": 5e-5} if method == "bert" else {}
        )
        settings = cls(**values | parse_settings(cls, given))
        for name, (low, high) in _RANGES.items():
            if not low <= (value := getattr(settings, name)) <= high:
                template = "The setting {name} is a number from {low:,} to {high:,}, not {value}."
                notice = Notice("setting_out_of_range", template, name=name, low=low, high=high, value=value)
                raise InputError(notice)
        if not (settings.stimulus or settings.task):
            template = "Only one of stimulus and task can be off: without both, nothing is read."
            raise InputError(Notice("nothing_is_read", template))
        if settings.width % 2:
            template = "The width must be even: each direction of the BiLSTM has half of it."
            raise InputError(Notice("width_odd", template))
        return settings

    def stored(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _STORED_SETTINGS}


def check_method(method: str) -> None:
    if method not in METHODS:
        template = "There is no method '{method}'. Choose from: {names}."
        notice = Notice("unknown_predictor_method", template, method=method, names=series(METHODS))
        raise InputError(notice)
