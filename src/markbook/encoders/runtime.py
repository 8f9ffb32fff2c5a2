"""The pinned models on ONNX Runtime. scripts/make_graphs.py makes their graphs, which hold no weights.

In int8, each large matrix product x W is computed as (x R)(R' W), with both factors rounded. R is a rotation of each
block of 64 numbers, which spreads out the few huge ones that would take up the whole range (Ashkboos et al. 2024,
QuaRot). Each token has its own scale, so no text's numbers depend on another's.
"""

import json
from collections.abc import Iterator
from concurrent.futures import Executor
from functools import cache, partial
from pathlib import Path

import numpy as np
from safetensors import safe_open

from markbook.encoders.pretrained import PretrainedModel

_WORDS = "embeddings.word_embeddings.weight"
_UNUSED = ("position_ids", _WORDS)


def graph_file(name: str, precision: str) -> Path:
    return Path(__file__).with_name("graphs") / f"{name.split('/')[-1]}.{precision}.onnx"


class Graph:
    def __init__(self, checkpoint: PretrainedModel, precision: str, pool: Executor) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # For Windows's own tracing, which ignores the variable.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Each core runs a batch of its own.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.enable_mem_pattern = False  # It would keep a plan for every shape of batch.
        weights = dict(weights_of(checkpoint, precision, pool))
        values = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, weights.values()))
        options.add_external_initializers(list(weights), values)
        graph = graph_file(str(checkpoint.pinned), precision).read_bytes()
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self._words = WordTable(checkpoint.folder / "model.safetensors")

    def __call__(self, ids: np.ndarray) -> list[np.ndarray]:
        """The graph's outputs for (texts, tokens) of ids."""
        return self._session.run(None, {"words": self._words[ids]})


class WordTable:
    """A model's word embeddings, read from its file as they are needed: they are up to 400 MB, and few are used."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
            [table] = [entry for name, entry in header.items() if name.endswith(_WORDS)]
            self._path, self._start = path, file.tell() + table["data_offsets"][0]
        self._row = np.dtype(({"F16": "<f2", "F32": "<f4"}[table["dtype"]], table["shape"][1:]))

    def __getitem__(self, ids: np.ndarray) -> np.ndarray:
        distinct, which = np.unique(ids, return_inverse=True)
        rows = np.empty(len(distinct), self._row)
        with self._path.open("rb", buffering=0) as file:
            for token, row in zip(distinct.tolist(), rows, strict=True):
                file.seek(self._start + token * self._row.itemsize)
                file.readinto(row.data)
        return rows.astype(np.float32, copy=False)[which.reshape(ids.shape)]


def weights_of(
    checkpoint: PretrainedModel, precision: str, pool: Executor
) -> Iterator[tuple[str, np.ndarray]]:
    """Each array that the graph lacks, by name. A matrix of a product is (inputs, outputs)."""
    unused = _UNUSED if "id2label" in checkpoint.settings() else (*_UNUSED, "pooler.dense.")
    with safe_open(checkpoint.folder / "model.safetensors", "numpy") as file:
        names = [name for name in file.keys() if not any(part in name for part in unused)]  # noqa: SIM118
        for arrays in pool.map(partial(_prepared, file, precision), names):
            yield from arrays.items()


def _prepared(file: safe_open, precision: str, stored: str) -> dict[str, np.ndarray]:
    name, weight = stored.removeprefix("deberta."), file.get_tensor(stored).astype(np.float32, copy=False)
    if weight.ndim == 1 or "embeddings" in name:
        return {name: weight}
    if precision == "float32" or "encoder.layer." not in name:
        return {name: np.ascontiguousarray(weight.T)}
    rounded, scales = quantised(weight)
    return {name: rounded, f"{name}.scales": scales}


@cache
def rotation() -> np.ndarray:
    """A Hadamard matrix, whose rows' signs are so chosen that it spreads out a constant vector too."""
    small = np.kron(np.kron(pair := np.array([[1, 1], [1, -1]]), pair), pair)
    return (np.kron(small, small) * small.reshape(-1, 1) / 8).astype(np.float32)


def quantised(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(outputs, inputs) rotated and rounded to int8 (inputs, outputs), and each output's scale.

    The sum of each two neighbours is in range as well: AVX2 adds their products in 16 bits, which would overflow.
    """
    rotated = (rotation().T @ weight.T.reshape(-1, len(rotation()), len(weight))).reshape(-1, len(weight))
    sums = rotated[::2] + rotated[1::2]
    scales = np.max([rotated.max(0), -rotated.min(0), sums.max(0), -sums.min(0)], axis=0).clip(1e-9) / 127
    rotated *= 1 / scales
    return np.rint(rotated, out=rotated).astype(np.int8), scales
