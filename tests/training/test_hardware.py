import pytest
import torch

from markbook.errors import InputError
from markbook.training import hardware

CPU = torch.device("cpu")


def product_type(wanted=True):
    with hardware.autocast(CPU, wanted):
        return (torch.ones(2, 2) @ torch.ones(2, 2)).dtype


@pytest.mark.parametrize("has_it", [False, True])
def test_training_follows_the_chosen_precision_and_else_the_hardware(monkeypatch, has_it):
    monkeypatch.setattr(hardware, "has_bfloat16", lambda device: has_it)
    monkeypatch.delenv("MARKBOOK_PRECISION", raising=False)
    assert product_type() == (torch.bfloat16 if has_it else torch.float32)
    for name in ("float32", "bfloat16"):
        monkeypatch.setenv("MARKBOOK_PRECISION", name)
        assert (product_type(), product_type(wanted=False)) == (getattr(torch, name), torch.float32)
    monkeypatch.setenv("MARKBOOK_PRECISION", "half")
    with pytest.raises(InputError, match="float32, bfloat16"):
        product_type()


def test_a_gpu_is_used_only_when_it_is_asked_for(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.delenv("MARKBOOK_DEVICE", raising=False)
    assert hardware.encoding_device() == hardware.best_device() == CPU


def test_a_gpu_that_is_asked_for_must_work(monkeypatch):
    def full(*_, **__):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(torch, "ones", full)
    for name, words in [("cuda", "cannot use such a GPU"), ("gpu", "cpu, cuda, mps")]:
        monkeypatch.setenv("MARKBOOK_DEVICE", name)
        with pytest.raises(InputError, match=words):
            hardware.encoding_device()
