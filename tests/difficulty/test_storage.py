import json
from dataclasses import fields
from pathlib import Path

import pytest
from safetensors.numpy import load_file

from markbook.difficulty import storage
from markbook.difficulty.prior import SHIPPED
from markbook.difficulty.settings import NetworkSettings

SAMPLES = Path(__file__).parents[1] / "samples"


def stored(folder):
    manifest = json.loads((folder / "manifest.json").read_bytes())
    return manifest["config"], manifest["features"], set(load_file(folder / "weights.safetensors"))


@pytest.mark.parametrize("sample", [SHIPPED, SAMPLES / "length-predictor-1", SAMPLES / "lstm-predictor-1"])
def test_a_folder_of_the_first_format_is_saved_again_under_the_same_names(sample, tmp_path):
    storage.save(storage.load(sample), tmp_path / "model")
    assert stored(tmp_path / "model") == stored(sample)


def test_every_setting_is_stored():
    assert list(NetworkSettings().stored()) == [field.name for field in fields(NetworkSettings)]
