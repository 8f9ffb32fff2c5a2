"""The seam between texts and networks: tokens go in, in batches, and NumPy arrays come out.

Nothing here imports torch. A backend does, and is loaded only when a text is not in the cache.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from functools import cache, wraps
from typing import Any, Protocol, TypeVar

import numpy as np
from tokenizers import Encoding, Tokenizer

from markbook.encoders.pretrained import PINNED, ModelError, PretrainedModel
from markbook.encoders.sidecar import SidecarBackend, current_sidecar
from markbook.errors import InputError
from markbook.progress import progress
from markbook.stopping import check_stop

BLOCK = (
    256  # Tokens in a matrix product. Smaller blocks are slower, and a batch costs a whole number of them.
)
_BLOCKS_A_BATCH = 6
_LOADING = threading.Lock()
_Loaded = TypeVar("_Loaded")

# Token ids and segment ids of one input.
Input = tuple[list[int], list[int]]


class Backend(Protocol):
    """One loaded encoder."""

    @property
    def workers(self) -> int:
        """How many batches it runs side by side."""

    def submit(self, inputs: Sequence[Input]) -> Future[np.ndarray]:
        """Begin a batch, which gives a float32 row for each input. No row depends on the other inputs."""


def cache_name(kind: str, checkpoint: PretrainedModel) -> str:
    """Names everything but the text that an output depends on."""
    chosen = filter(None, map(os.environ.get, ("MARKBOOK_PRECISION", "MARKBOOK_DEVICE")))
    return " ".join([kind, checkpoint.identity, *chosen])


def _once(load: Callable[[PretrainedModel], _Loaded]) -> Callable[[PretrainedModel], _Loaded]:
    """`cache` alone would let each of several threads load its own copy."""
    loaded = cache(load)

    @wraps(load)
    def get(checkpoint: PretrainedModel) -> _Loaded:
        try:
            with _LOADING:
                return loaded(checkpoint)
        except InputError:
            raise
        except Exception as error:  # tokenizers raises bare Exception for a damaged file.
            raise ModelError(f"The model cannot be loaded: {error}", file=checkpoint.folder) from error

    return get


def _wherever_it_runs(load: Callable[[PretrainedModel], Backend]) -> Callable[[PretrainedModel], Backend]:
    here = _once(load)

    @wraps(load)
    def get(checkpoint: PretrainedModel) -> Backend:
        sidecar = current_sidecar()
        return SidecarBackend(sidecar, load.__name__, checkpoint) if sidecar else here(checkpoint)

    return get


@_once
def tokenizer(checkpoint: PretrainedModel) -> Tokenizer:
    """The model's tokenizer, which never cuts a text short and never obeys a "[SEP]" that a student typed."""
    # transformers takes seconds to import, but another model's settings may override this file.
    if checkpoint.name in PINNED and (checkpoint.folder / "tokenizer.json").is_file():
        loaded = Tokenizer.from_file(str(checkpoint.folder / "tokenizer.json"))
    else:
        from transformers import AutoTokenizer

        loaded = AutoTokenizer.from_pretrained(checkpoint.folder, trust_remote_code=False).backend_tokenizer
    loaded.no_truncation()
    loaded.no_padding()
    loaded.encode_special_tokens = True
    return loaded


@_wherever_it_runs
def sentence_encoder(checkpoint: PretrainedModel) -> Backend:
    """A vector an input, pooled as the model's own files say."""
    from markbook.encoders import torch_backend

    return torch_backend.sentence_backend(checkpoint)


@_wherever_it_runs
def pair_encoder(checkpoint: PretrainedModel) -> Backend:
    """For each input: the logits, the first token's last state, and the mean state of each of its two texts.

    The means are taken three quarters of the way up, where the states still say more than the verdict.
    """
    from markbook.encoders import torch_backend

    return torch_backend.pair_backend(checkpoint)


def run_in_batches(
    backend: Backend, pieces: Sequence[Sequence[Input]], label: str
) -> Iterator[list[tuple[int, np.ndarray]]]:
    """Run texts that each have one or more pieces. Yields lists of (text's index, a row a piece) as texts are done.

    Only a few batches are handed over at a time, so that another thread's small job does not wait for all of them.
    """
    rows: list[list[Any]] = [[None] * len(text) for text in pieces]
    left = [len(text) for text in pieces]
    batches = deque(_batches(pieces, backend.workers))
    running: deque[tuple[list[tuple[int, int]], Future[np.ndarray]]] = deque()
    try:
        with progress(label, len(pieces)) as advance:
            while batches or running:
                check_stop()
                while batches and len(running) < 2 * backend.workers:
                    batch = batches.popleft()
                    running.append((batch, backend.submit([pieces[text][piece] for text, piece in batch])))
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


def _batches(pieces: Sequence[Sequence[Input]], workers: int) -> Iterator[list[tuple[int, int]]]:
    """(text, piece), the longest first. Batches shrink towards the end, so that the workers finish together."""
    sizes = {(at, piece): len(ids) for at, text in enumerate(pieces) for piece, (ids, _) in enumerate(text)}
    waiting, tokens = sorted(sizes, key=sizes.__getitem__), sum(sizes.values())
    while waiting:
        room = BLOCK * min(_BLOCKS_A_BATCH, -(-tokens // (BLOCK * (2 * workers - 1))))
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
