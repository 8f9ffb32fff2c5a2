"""A network's stored state: an unfinished run in one safetensors file, and finished weights as arrays."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from markbook.files import atomic_path

FORMAT_VERSION = "1"
# The name in the file, which never changes, and the field of `History` that it fills.
_STORED_HISTORY = {
    "steps": "steps",
    "errors": "errors",
    "best_step": "best_step",
    "best_error": "best_error",
    "resumed_from": "resumed_from",
}
_NETWORK = "network."  # The stored prefix of its arrays.


@dataclass
class History:
    """How a run went. `errors` holds (steps done, validation error)."""

    steps: int = 0
    errors: list[tuple[int, float]] = field(default_factory=list)
    best_step: int = 0
    best_error: float | None = None
    resumed_from: int = 0

    def to_json(self) -> str:
        return json.dumps({stored: getattr(self, name) for stored, name in _STORED_HISTORY.items()})

    @classmethod
    def from_json(cls, text: str) -> "History":
        values = json.loads(text)
        history = cls(**{name: values[stored] for stored, name in _STORED_HISTORY.items()})
        history.errors = [(step, error) for step, error in history.errors]
        return history


def fingerprint(*parts: object) -> str:
    """A digest of the data and settings of a run. Arrays count by content, the rest by `repr`."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.tobytes() if hasattr(part, "tobytes") else repr(part).encode())
    return digest.hexdigest()


def changing_weights(model: nn.Module) -> dict[str, Tensor]:
    """All that training can change: frozen weights can be most of a model, so they are left out."""
    tensors = model.state_dict(keep_vars=True)
    return {
        name: tensor.detach()
        for name, tensor in tensors.items()
        if tensor.requires_grad or not isinstance(tensor, nn.Parameter)
    }


@dataclass
class TrainingCheckpoint:
    """A file that belongs to the one run whose data and settings have the digest `run`."""

    path: Path
    run: str
    model: nn.Module
    optimizer: torch.optim.Optimizer

    def write(self, history: History, best: dict[str, Tensor]) -> None:
        tensors = {f"model/{name}": value for name, value in changing_weights(self.model).items()}
        tensors |= {f"best/{name}": value for name, value in best.items()}
        for number, state in self.optimizer.state_dict()["state"].items():
            tensors |= {
                f"optimizer/{number}/{name}": value for name, value in state.items() if value is not None
            }
        about = {"version": FORMAT_VERSION, "run": self.run, "history": history.to_json()}
        # Copies, because safetensors refuses tensors that share memory, as tied weights do.
        copies = {name: value.to("cpu", copy=True).contiguous() for name, value in tensors.items()}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(self.path) as temporary:
            save_file(copies, temporary, metadata=about)

    def restore(self) -> tuple[History, dict[str, Tensor]]:
        """Put model and optimizer back. A missing, damaged or foreign file means a fresh start."""
        parts: dict[str, dict[str, Tensor]] = {"model": {}, "best": {}, "optimizer": {}}
        try:
            with safe_open(self.path, framework="pt") as file:
                about = file.metadata() or {}
                if (about.get("version"), about.get("run")) != (FORMAT_VERSION, self.run):
                    return History(), {}
                history = History.from_json(about["history"])
                for key in file.keys():  # noqa: SIM118 (not a dict)
                    part, name = key.split("/", 1)
                    parts[part][name] = file.get_tensor(key).clone()
        except (OSError, SafetensorError, ValueError, KeyError, TypeError):
            return History(), {}
        state: dict[int, dict[str, Tensor]] = {}
        for key, value in parts["optimizer"].items():
            number, name = key.split("/", 1)
            state.setdefault(int(number), {})[name] = value
        self.model.load_state_dict(parts["model"], strict=False)
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": state})
        history.resumed_from = history.steps
        return history, parts["best"]


def to_arrays(network: nn.Module) -> dict[str, NDArray[Any]]:
    return {_NETWORK + name: value.cpu().numpy() for name, value in network.state_dict().items()}


def from_arrays(network: nn.Module, arrays: Mapping[str, NDArray[Any]]) -> None:
    """Load every weight, or raise RuntimeError if one is missing, spare or of the wrong shape."""
    weights = {
        name.removeprefix(_NETWORK): torch.from_numpy(array)
        for name, array in arrays.items()
        if name.startswith(_NETWORK)
    }
    network.load_state_dict(weights)
