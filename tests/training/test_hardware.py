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
    with pytest.raises(InputError, match="float32 or bfloat16"):
        product_type()
