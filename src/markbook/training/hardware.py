"""Where a network runs, and in what precision."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from markbook.errors import InputError
from markbook.notices import Notice
from markbook.training.choices import chosen_device, chosen_precision


def encoding_device() -> torch.device:
    """The chosen device, once a small product has shown that it works."""
    return _proved(chosen_device())


@cache
def _proved(name: str) -> torch.device:
    try:
        (torch.ones(2, 2, device=name) @ torch.ones(2, 2, device=name)).cpu()
    except (RuntimeError, AssertionError) as error:  # The second, from a build of torch without CUDA.
        template = (
            "MARKBOOK_DEVICE is {device}, but torch cannot use such a GPU here. Unset it to use the CPU."
        )
        raise InputError(Notice("gpu_unusable", template, device=name)) from error
    return torch.device(name)


def best_device() -> torch.device:
    """For training, which does not use Apple's GPU."""
    device = encoding_device()
    return device if device.type == "cuda" else torch.device("cpu")


@cache
def has_bfloat16(device: torch.device) -> bool:
    """Whether bfloat16 is done in hardware. Emulated, it is many times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    probes = ("_is_avx512_bf16_supported", "_is_amx_tile_supported")
    return any(getattr(torch.cpu, probe, lambda: False)() for probe in probes)


def precision(device: torch.device) -> torch.dtype:
    """What `MARKBOOK_PRECISION` names, or else bfloat16 where the hardware has it."""
    if chosen := chosen_precision():
        return getattr(torch, chosen)
    return torch.bfloat16 if has_bfloat16(device) else torch.float32


def autocast(device: torch.device, wanted: bool = True) -> torch.autocast:
    """bfloat16 where it is wanted and is the `precision`; otherwise a context that does nothing."""
    return torch.autocast(device.type, torch.bfloat16, enabled=wanted and precision(device) == torch.bfloat16)


def reseed(seed: int, device: torch.device) -> None:
    """Like `torch.manual_seed`, but cheap enough to call at every step."""
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.manual_seed(seed)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Make a block repeatable, and leave the caller's random state as it was."""
    device = best_device()
    with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
        reseed(seed, device)
        yield
