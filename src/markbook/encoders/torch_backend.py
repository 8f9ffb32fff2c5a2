"""Encoders run by torch: packed where packed.py knows the network, and otherwise by transformers."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
import torch

from markbook.encoders import packed
from markbook.encoders.backend import Backend, Input
from markbook.encoders.pooling import sentence_settings
from markbook.encoders.pretrained import ModelError, PretrainedModel
from markbook.training.hardware import encoding_device, precision

_CPU = torch.device("cpu")
_MOST_WORKERS = 8  # More would only wait for Python's lock.
_STARTING = threading.Lock()


class TorchBackend:
    """On a CPU, each core runs a batch of its own: sharing one batch leaves cores idle between its small steps."""

    def __init__(self, network: Callable[[Sequence[Input]], np.ndarray]) -> None:
        self._network, self._device = torch.inference_mode()(network), encoding_device()
        self.workers = self._pool()[1]

    def submit(self, inputs: Sequence[Input]) -> Future[np.ndarray]:
        return self._pool()[0].submit(self._network, inputs)

    def _pool(self) -> tuple[ThreadPoolExecutor, int]:
        with _STARTING:
            return _workers(self._device, os.getpid())


@cache
def _workers(device: torch.device, process: int) -> tuple[ThreadPoolExecutor, int]:
    """One pool for every model. A forked process has none of its parent's threads, and starts its own."""
    threads = torch.get_num_threads()
    count = min(threads, _MOST_WORKERS) if device == _CPU else 1
    pool, started = ThreadPoolExecutor(count, "encoder"), threading.Barrier(count)

    def start(_: int) -> None:
        torch.get_num_threads()  # A thread's first call gives it the process's setting, which would undo the next.
        torch.set_num_threads(threads // count)
        started.wait()

    list(pool.map(start, range(count)))
    torch.set_num_threads(threads)  # The workers keep theirs.
    return pool, count


def sentence_backend(checkpoint: PretrainedModel) -> Backend:
    settings = sentence_settings(checkpoint)

    def pool(states: Sequence[torch.Tensor]) -> np.ndarray:
        return np.stack([settings.pool(text.numpy()) for text in states])

    if encoding_device() == _CPU and packed.supports(checkpoint, classifier=False):
        bert = packed.PackedBert(checkpoint, precision(_CPU))
        return _checked(checkpoint, lambda inputs: pool(bert.token_states([ids for ids, _ in inputs])))
    model = _library_model(checkpoint, "AutoModel")

    def run(inputs: Sequence[Input]) -> np.ndarray:
        states = _call(model, inputs).last_hidden_state.cpu()
        return pool([text[: len(ids)] for text, (ids, _) in zip(states, inputs, strict=True)])

    return _checked(checkpoint, run)


def pair_backend(checkpoint: PretrainedModel) -> Backend:
    depth = 3 * checkpoint.settings().get("num_hidden_layers", 0) // 4

    def join(inputs: Sequence[Input], top: torch.Tensor, inner: Sequence[torch.Tensor]) -> np.ndarray:
        means = []
        for (ids, segments), states in zip(inputs, inner, strict=True):
            middle = min(segments.count(0), len(ids) - 1)
            means.append(torch.cat([states[:middle].mean(0), states[middle : len(ids)].mean(0)]))
        return torch.cat([top, torch.stack(means)], dim=1).cpu().numpy()

    if encoding_device() == _CPU and packed.supports(checkpoint, classifier=True):
        deberta = packed.PackedDeberta(checkpoint, precision(_CPU))
        return _checked(
            checkpoint, lambda inputs: join(inputs, *deberta.classify([ids for ids, _ in inputs], depth))
        )
    model = _library_model(checkpoint, "AutoModelForSequenceClassification")

    def run(inputs: Sequence[Input]) -> np.ndarray:
        output = _call(model, inputs, output_hidden_states=True)
        states = output.get("hidden_states") or output.encoder_hidden_states
        return join(inputs, torch.cat([output.logits, states[-1][:, 0]], dim=1), states[depth])

    return _checked(checkpoint, run)


def _checked(checkpoint: PretrainedModel, network: Callable[[Sequence[Input]], np.ndarray]) -> Backend:
    """A model that cannot run fails here, where the error is put down to it."""
    backend = TorchBackend(network)
    if not checkpoint.is_pinned:
        backend.submit([([1, 2], [0, 0])]).result()
    return backend


def _library_model(checkpoint: PretrainedModel, kind: str) -> Any:
    """In float32, where the noise that padding brings is below what the cache's float16 keeps."""
    import transformers

    transformers.logging.disable_progress_bar()
    model, loading = getattr(transformers, kind).from_pretrained(
        checkpoint.folder,
        use_safetensors=True,
        trust_remote_code=False,
        dtype=torch.float32,
        output_loading_info=True,
    )
    # transformers would fill them with random numbers. A sentence's vector does not use the pooler.
    if missing := [
        name for name in loading["missing_keys"] if not (kind == "AutoModel" and "pooler" in name)
    ]:
        raise ModelError(
            f"The model lacks some of its weights, such as {min(missing)}.", file=checkpoint.name
        )
    return model.to(encoding_device()).eval()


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
