"""Running a pretrained network on this computer's hardware. Importing this imports torch."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, wraps
from typing import Any, TypeVar

import numpy as np
import torch
from tokenizers import Tokenizer

from markbook.encoders import packed
from markbook.encoders.pretrained import ModelError, PretrainedModel
from markbook.errors import InputError
from markbook.progress import progress
from markbook.training.hardware import precision

_TOKENS_A_BATCH = 2048
_CPU = torch.device("cpu")
_LOADING = threading.Lock()
_Loaded = TypeVar("_Loaded")

# Token ids and segment ids of one input.
Input = tuple[list[int], list[int]]
Network = Callable[[Sequence[Input]], torch.Tensor]


def _once(load: Callable[[PretrainedModel], _Loaded]) -> Callable[[PretrainedModel], _Loaded]:
    """`cache` alone would let each of several threads load its own copy."""
    loaded = cache(load)

    @wraps(load)
    def get(checkpoint: PretrainedModel) -> _Loaded:
        with _LOADING:
            return loaded(checkpoint)

    return get


@_once
def tokenizer(checkpoint: PretrainedModel) -> Tokenizer:
    """The model's tokenizer, which never cuts a text short and never obeys a "[SEP]" that a student typed."""
    with _loading(checkpoint):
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
def sentence_network(checkpoint: PretrainedModel) -> Network:
    """A vector an input: the mean of its token states, or the first where the model was trained so."""
    first_token = checkpoint.settings("1_Pooling/config.json").get("pooling_mode_cls_token", False)

    def pool(states: Sequence[torch.Tensor]) -> torch.Tensor:
        return torch.stack([text[0] if first_token else text.mean(0) for text in states])

    with _loading(checkpoint):
        if _gpu() is None and packed.supports(checkpoint, classifier=False):
            bert = packed.PackedBert(checkpoint, precision(_CPU))
            return lambda inputs: pool(bert.token_states([ids for ids, _ in inputs]))
        model = _library_model(checkpoint, "AutoModel")

    def run(inputs: Sequence[Input]) -> torch.Tensor:
        states = _call(model, inputs).last_hidden_state
        return pool([text[: len(ids)] for text, (ids, _) in zip(states, inputs, strict=True)])

    return run


@_once
def pair_network(checkpoint: PretrainedModel) -> Network:
    """For each input: the logits, the first token's last state, and the mean state of each of its two texts.

    The means are taken two thirds of the way up, where the states still say more than the verdict.
    """
    depth = 2 * checkpoint.settings().get("num_hidden_layers", 0) // 3

    def join(inputs: Sequence[Input], top: torch.Tensor, inner: Sequence[torch.Tensor]) -> torch.Tensor:
        means = []
        for (ids, segments), states in zip(inputs, inner, strict=True):
            middle = min(segments.count(0), len(ids) - 1)
            means.append(torch.cat([states[:middle].mean(0), states[middle : len(ids)].mean(0)]))
        return torch.cat([top, torch.stack(means)], dim=1)

    with _loading(checkpoint):
        if _gpu() is None and packed.supports(checkpoint, classifier=True):
            deberta = packed.PackedDeberta(checkpoint, precision(_CPU))
            return lambda inputs: join(inputs, *deberta.classify([ids for ids, _ in inputs], depth))
        model = _library_model(checkpoint, "AutoModelForSequenceClassification")

    def run(inputs: Sequence[Input]) -> torch.Tensor:
        output = _call(model, inputs, output_hidden_states=True)
        top = torch.cat([output.logits, output.hidden_states[-1][:, 0]], dim=1)
        return join(inputs, top, output.hidden_states[depth])

    return run


def run_in_batches(
    network: Network, pieces: Sequence[Sequence[Input]], label: str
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
            with torch.inference_mode():
                rows = torch.cat(
                    [network(inputs[at : at + step]) for at in range(0, len(inputs), step)]
                ).cpu()
            parts = rows.float().split([len(pieces[index]) for index in batch])
            yield [(index, part.numpy()) for index, part in zip(batch, parts, strict=True)]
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


def _gpu() -> str | None:
    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else None


def _library_model(checkpoint: PretrainedModel, kind: str) -> Any:
    """In float32, where the noise that padding brings is below what the cache's float16 keeps."""
    import transformers

    transformers.logging.disable_progress_bar()
    model = getattr(transformers, kind).from_pretrained(
        checkpoint.folder, use_safetensors=True, trust_remote_code=False, dtype=torch.float32
    )
    return model.to(_gpu() or "cpu").eval()


def _call(model: Any, inputs: Sequence[Input], **options: bool) -> Any:
    def padded(rows: list[list[int]], filler: int = 0) -> torch.Tensor:
        longest = max(map(len, rows))
        return torch.tensor([row + [filler] * (longest - len(row)) for row in rows], device=model.device)

    tensors = {
        "input_ids": padded([ids for ids, _ in inputs], model.config.pad_token_id or 0),
        "attention_mask": padded([[1] * len(ids) for ids, _ in inputs]),
    }
    if getattr(model.config, "type_vocab_size", 0) > 1:
        tensors["token_type_ids"] = padded([segments for _, segments in inputs])
    return model(**tensors, **options)


@contextmanager
def _loading(checkpoint: PretrainedModel) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # tokenizers raises bare Exception for a damaged file.
        raise ModelError(f"The model cannot be loaded: {error}", file=checkpoint.folder) from error
