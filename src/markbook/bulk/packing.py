"""The stages' results as bytes. Unlike a pickle, they can name no code to run."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, fields
from io import BytesIO
from typing import Any
from zlib import crc32

import numpy as np
import polars as pl
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from markbook.grading.adaptation.gaussian_process import QuestionKernels, SolvedQuestion
from markbook.grading.adaptation.training_set import Label, TrainingSet
from markbook.grading.marking import MarkedShard
from markbook.grading.prior.weights import Variances
from markbook.grading.scorer import Features
from markbook.grading.shards import Shard
from markbook.grading.summary import RowCounts
from markbook.notices import Phrase, as_data, from_data
from markbook.tables.questions import Question


@dataclass(frozen=True)
class Survey:
    """What reading found. The rows are kept twice: in batches as they came, and in shards by question."""

    questions: list[Question]
    shards: int
    batches: list[int]  # The number of rows in each.
    earlier: list[str]
    types: dict[
        str, str
    ]  # Of the columns that may be numbers: one cell of text anywhere keeps a column text.
    notes: list[str]
    warnings: list[str]
    missing_references: pl.DataFrame


_KINDS = (
    Survey,
    Question,
    Shard,
    Label,
    Features,
    TrainingSet,
    QuestionKernels,
    Variances,
    SolvedQuestion,
    RowCounts,
    MarkedShard,
)
_FIELDS: dict[type, list[str]] = {kind: [field.name for field in fields(kind)] for kind in _KINDS}
_MAKERS: dict[str, Callable[[list[Any]], Any]] = {
    "tuple": tuple,
    "dict": dict,
    "Counter": lambda pairs: Counter(dict(pairs)),
    **{kind.__name__: lambda values, kind=kind: kind(*values) for kind in _KINDS},  # type: ignore[misc]
}


def pack(value: object) -> bytes:
    """A checksum, then a compressed Arrow column of the arrays and frames, and last the JSON that points to them."""
    cells: list[bytes] = []

    def plain(item: Any) -> Any:
        kind = type(item)
        if isinstance(item, Phrase):
            return {"phrase": json.dumps(as_data(item), default=_parameter)}
        if item is None or isinstance(item, str | int | float):
            return item
        if kind is list:
            return [plain(one) for one in item]
        if kind in _FIELDS:
            return {kind.__name__: [plain(getattr(item, name)) for name in _FIELDS[kind]]}
        if kind in (dict, Counter):
            return {kind.__name__: [[plain(key), plain(one)] for key, one in item.items()]}
        if kind is tuple:
            return {"tuple": [plain(one) for one in item]}
        if kind is np.ndarray:
            cells.append(item.tobytes())
            return {"array": [len(cells) - 1, dtype_to_descr(item.dtype), item.shape]}
        if kind is pl.DataFrame:
            cells.append(item.write_ipc(None).getvalue())
            return {"frame": len(cells) - 1}
        raise TypeError(f"A {kind.__name__} cannot be packed.")

    cells.append(json.dumps(plain(value)).encode())
    body = pl.Series(cells, dtype=pl.Binary).to_frame().write_ipc(None, compression="lz4").getvalue()
    return crc32(body).to_bytes(4) + body


def _parameter(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else str(value)


def is_whole(packed: bytes) -> bool:
    """A power cut can leave a file that was renamed but never written."""
    return len(packed) > 4 and packed[:4] == crc32(memoryview(packed)[4:]).to_bytes(4)


def unpack(packed: bytes) -> Any:
    cells = pl.read_ipc(BytesIO(packed[4:])).to_series().to_list()

    def made(tagged: dict[str, Any]) -> Any:
        [(kind, values)] = tagged.items()
        if kind == "phrase":
            return json.loads(values, object_hook=from_data)
        if kind == "array":
            at, described, shape = values
            return np.frombuffer(cells[at], descr_to_dtype(described)).reshape(shape).copy()
        return pl.read_ipc(BytesIO(cells[values])) if kind == "frame" else _MAKERS[kind](values)

    return json.loads(cells[-1], object_hook=made)
