"""The seam between texts and networks: tokens go in, in batches, and NumPy arrays come out.

Nothing here imports torch. A backend does, and is loaded only when a text is not in the cache.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cache, wraps
from typing import Any, Protocol, TypeVar

import numpy as np
from tokenizers import Tokenizer

from markbook.encoders.pretrained import ModelError, PretrainedModel
from markbook.errors import InputError
from markbook.progress import progress

_TOKENS_A_BATCH = 2048
_LOADING = threading.Lock()
_Loaded = TypeVar("_Loaded")

# Token ids and segment ids of one input.
Input = tuple[list[int], list[int]]


class Backend(Protocol):
    """One loaded encoder."""

    def __call__(self, inputs: Sequence[Input]) -> np.ndarray:
        """A float32 row for each input, which does not depend on the other inputs."""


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


@_once
def tokenizer(checkpoint: PretrainedModel) -> Tokenizer:
    """The model's tokenizer, which never cuts a text short and never obeys a "[SEP]" that a student typed."""
    if (checkpoint.folder / "tokenizer.json").is_file():
        loaded = Tokenizer.from_file(str(checkpoint.folder / "tokenizer.json"))
    else:
        from transformers import AutoTokenizer

        loaded = AutoTokenizer.from_pretrained(checkpoint.folder).backend_tokenizer
    loaded.no_truncation()
    loaded.no_padding()
    loaded.encode_special_tokens = True
    return loaded


@_once
def sentence_encoder(checkpoint: PretrainedModel) -> Backend:
    """A vector an input: the mean of its token states, or the first where the model was trained so."""
    from markbook.encoders import torch_backend

    return torch_backend.sentence_backend(checkpoint)


@_once
def pair_encoder(checkpoint: PretrainedModel) -> Backend:
    """For each input: the logits, the first token's last state, and the mean state of each of its two texts.

    The means are taken two thirds of the way up, where the states still say more than the verdict.
    """
    from markbook.encoders import torch_backend

    return torch_backend.pair_backend(checkpoint)


def run_in_batches(
    backend: Backend, pieces: Sequence[Sequence[Input]], label: str
) -> Iterator[list[tuple[int, np.ndarray]]]:
    """Run texts that each have one or more pieces, by length. Yields (text's index, a row a piece) in batches."""
    sizes = [sum(len(ids) for ids, _ in text) for text in pieces]
    batches: list[list[int]] = [[]]
    filled = 0
    for index in sorted(range(len(pieces)), key=sizes.__getitem__):
        if batches[-1] and filled + sizes[index] > _TOKENS_A_BATCH:
            batches.append([])
            filled = 0
        batches[-1].append(index)
        filled += sizes[index]
    with progress(label, len(pieces)) as advance:
        for batch in batches:
            inputs = [piece for index in batch for piece in pieces[index]]
            # One very long text is a batch of its own, and must not be run all at once.
            step = len(inputs) if len(batch) > 1 else 4
            rows = np.concatenate([backend(inputs[at : at + step]) for at in range(0, len(inputs), step)])
            parts = np.split(rows, np.cumsum([len(pieces[index]) for index in batch[:-1]], dtype=int))
            yield list(zip(batch, parts, strict=True))
            advance(len(batch))


def windows(text: str, loaded: Tokenizer, longest: int) -> list[Any]:
    """The text's tokens in overlapping windows of at most `longest`, so that no part of it goes unread."""
    encoding = loaded.encode(text, add_special_tokens=False)
    if len(encoding) <= longest:
        return [encoding]
    stride = longest // 8
    count = -(-(len(encoding) - stride) // (longest - stride))
    encoding.truncate(stride - (stride - len(encoding)) // count, stride=stride)
    return [encoding, *encoding.overflowing]
