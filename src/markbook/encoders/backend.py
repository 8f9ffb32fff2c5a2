"""What the sentence encoder and the NLI model share: loading a model once, and running batches on every core."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, wraps
from itertools import groupby
from typing import Any, TypeVar

import numpy as np
from tokenizers import Encoding, Tokenizer

from markbook.encoders.pretrained import ModelError, PretrainedModel
from markbook.encoders.runtime import Graph
from markbook.errors import InputError
from markbook.notices import Notice
from markbook.progress import progress
from markbook.stopping import check_stop
from markbook.training.choices import chosen_device, chosen_precision

_TOKENS_A_BATCH = 1024
_TOKENS_A_CALL = 256  # More would not stay in a core's cache.
_MOST_WORKERS = 8  # More would only wait for Python's lock.
_LOADING = threading.RLock()
_Loaded = TypeVar("_Loaded")
_Piece = TypeVar("_Piece", bound=Sized)


def engine(checkpoint: PretrainedModel) -> str:
    """What runs the model: its "int8" or its "float32" graph, or torch on the device so named."""
    if checkpoint.pinned and chosen_device() == "cpu":
        return "float32" if chosen_precision() == "float32" else "int8"
    return chosen_device()


def has_graph(checkpoint: PretrainedModel) -> bool:
    return engine(checkpoint) in ("int8", "float32")


def cache_name(kind: str, checkpoint: PretrainedModel) -> str:
    """Names everything but the text that an output depends on."""
    return f"{kind} {checkpoint.identity} {engine(checkpoint)}"


def once(load: Callable[[PretrainedModel], _Loaded]) -> Callable[[PretrainedModel], _Loaded]:
    """One copy of a model, whichever threads ask for it and by whatever name."""
    loaded: dict[tuple[str, str], _Loaded] = {}

    @wraps(load)
    def get(checkpoint: PretrainedModel) -> _Loaded:
        try:
            with _LOADING:
                if (key := (checkpoint.identity, engine(checkpoint))) not in loaded:
                    loaded[key] = load(checkpoint)
                return loaded[key]
        except InputError:
            raise
        except Exception as error:  # tokenizers raises bare Exception for a damaged file.
            notice = Notice("model_not_loaded", "The model cannot be loaded: {cause}", cause=str(error))
            raise ModelError(notice, file=checkpoint.folder) from error

    return get


@once
def tokenizer(checkpoint: PretrainedModel) -> Tokenizer:
    """The model's tokenizer, which never cuts a text short and never obeys a "[SEP]" that a student typed."""
    if checkpoint.pinned:
        loaded = Tokenizer.from_file(str(checkpoint.folder / "tokenizer.json"))
    else:  # Another model's settings may override that file.
        from markbook.encoders import library

        loaded = library.tokenizer(checkpoint)
    loaded.no_truncation()
    loaded.no_padding()
    loaded.encode_special_tokens = True
    return loaded


@once
def graph(checkpoint: PretrainedModel) -> Graph:
    return Graph(checkpoint, engine(checkpoint), _pool(os.getpid()))


def _workers() -> int:
    chosen = os.environ.get("OMP_NUM_THREADS", "")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(_MOST_WORKERS, (chosen.isdecimal() and int(chosen)) or cores or 1)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for every graph. A forked process has none of its parent's threads, and starts its own."""
    return ThreadPoolExecutor(_workers(), "encoder")


@cache
def _torch_pool(process: int) -> ThreadPoolExecutor:
    """torch spreads one batch over the cores by itself."""
    return ThreadPoolExecutor(1, "encoder")


def run_in_batches(
    checkpoint: PretrainedModel,
    network: Callable[[list[_Piece]], np.ndarray],
    pieces: Sequence[Sequence[_Piece]],
    label: str,
) -> Iterator[list[tuple[int, np.ndarray]]]:
    """Run texts that each have one or more pieces. Yields lists of (text's index, a row a piece) as texts are done.

    `network` is given pieces of one length, so that nothing is padded and no row depends on the others. Only a few
    batches are handed over at a time, so that another thread's small job does not wait for all of them.
    """

    def run(batch: list[tuple[int, int]]) -> list[np.ndarray]:
        found: list[np.ndarray] = []
        for length, some in groupby((pieces[text][piece] for text, piece in batch), len):
            alike, count = list(some), max(1, _TOKENS_A_CALL // max(1, length))
            for start in range(0, len(alike), count):
                found.extend(network(alike[start : start + count]))
        return found

    pool = (_pool if has_graph(checkpoint) else _torch_pool)(os.getpid())
    rows: list[list[Any]] = [[None] * len(text) for text in pieces]
    left = [len(text) for text in pieces]
    batches = deque(_batches(pieces, _workers()))
    running: deque[tuple[list[tuple[int, int]], Future[list[np.ndarray]]]] = deque()
    try:
        with progress(label, len(pieces)) as advance:
            while batches or running:
                check_stop()
                while batches and len(running) < 2 * _workers():
                    batch = batches.popleft()
                    running.append((batch, pool.submit(run, batch)))
                batch, future = running.popleft()
                done = []
                for (text, piece), row in zip(batch, future.result(), strict=True):
                    rows[text][piece] = row
                    left[text] -= 1
                    if not left[text]:
                        done.append((text, np.stack(rows[text])))
                        rows[text] = []
                if done:
                    yield done
                    advance(len(done))
    finally:
        for _, future in running:
            future.cancel()


def _batches(pieces: Sequence[Sequence[Sized]], workers: int) -> Iterator[list[tuple[int, int]]]:
    """(text, piece), the longest first. Batches shrink towards the end, so that the workers finish together."""
    sizes = {(at, index): len(piece) for at, text in enumerate(pieces) for index, piece in enumerate(text)}
    waiting, tokens = sorted(sizes, key=sizes.__getitem__), sum(sizes.values())
    while waiting:
        room = min(_TOKENS_A_BATCH, max(_TOKENS_A_CALL // 2, tokens // (2 * workers - 1)))
        batch = [waiting.pop()]
        filled = sizes[batch[0]]
        while waiting and filled + sizes[waiting[-1]] <= room:
            batch.append(waiting.pop())
            filled += sizes[batch[-1]]
        tokens -= filled
        yield batch


def windows(text: str, loaded: Tokenizer, longest: int) -> list[Encoding]:
    """The text's tokens in overlapping windows of at most `longest`, so that no part of it goes unread."""
    encoding = loaded.encode(text, add_special_tokens=False)
    if len(encoding) <= longest:
        return [encoding]
    stride = longest // 8
    count = -(-(len(encoding) - stride) // (longest - stride))
    encoding.truncate(stride - (stride - len(encoding)) // count, stride=stride)
    return [encoding, *encoding.overflowing]
