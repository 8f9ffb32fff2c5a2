import json
import subprocess
import sys

import numpy as np
import pytest

from markbook.errors import InputError
from markbook.training import folder
from markbook.training.folder import SavedModel


def model(value=1.0):
    arrays = {"turned": np.arange(6.0).reshape(2, 3).T * value, "scalar": np.array(3)}
    return SavedModel("grader", "lsa", arrays, {"名": [1]}, ["length"], {"name": "e"}, {"mse": 0.1}, "# 卡\n")


@pytest.fixture
def saved(tmp_path):
    folder.save(tmp_path / "model", model())
    return tmp_path / "model"


def edit(saved, **changes):
    path = saved / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


def test_everything_comes_back(saved):
    loaded, original = folder.load(saved, "grader"), model()
    for each in (loaded, original):
        each.arrays = {name: array.tolist() for name, array in each.arrays.items()}
    assert loaded == original
    assert {path.name for path in saved.iterdir()} == {"manifest.json", "weights.safetensors", "README.md"}


def test_a_model_replaces_a_model_and_a_failed_save_leaves_the_old_one(saved, monkeypatch):
    folder.save(saved, model(2))

    def disk_full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(folder, "save_file", disk_full)
    with pytest.raises(InputError, match="No space"):
        folder.save(saved, model(3))
    assert folder.load(saved, "grader").arrays["turned"].max() == 10
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.parametrize("name", ["marks.csv", "README.md", "manifest.json"])
def test_a_folder_of_the_users_own_is_never_replaced(tmp_path, name):
    (tmp_path / name).write_text("{}")
    for target in (tmp_path, tmp_path / name, tmp_path / name / "below"):
        with pytest.raises(InputError):
            folder.save(target, model())
    assert (tmp_path / name).read_text() == "{}"


def test_a_model_folder_with_a_file_added_is_not_replaced(saved):
    (saved / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="will not be replaced"):
        folder.save(saved, model())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 3}, "Upgrade Markbook"),
        ({"format_version": "1"}, "damaged"),
        ({"kind": "predictor"}, "is a predictor, not a grader.*markbook predict"),
        ({"kind": ["grader"]}, "not a grader"),
        ({"format": "other"}, "not a Markbook model"),
        ({"config": None}, "damaged"),
    ],
)
def test_a_wrong_manifest_is_explained(saved, changes, message):
    edit(saved, **changes)
    with pytest.raises(InputError, match=message):
        folder.load(saved, "grader")


@pytest.mark.parametrize("name", ["manifest.json", "weights.safetensors"])
@pytest.mark.parametrize("harm", [lambda b: b[:-9], lambda b: b[:-1] + b"x", lambda b: b"[" * 10**5, None])
def test_a_damaged_file_is_explained(saved, name, harm):
    path = saved / name
    path.write_bytes(harm(path.read_bytes())) if harm else path.unlink()
    with pytest.raises(InputError, match=name):
        folder.load(saved, "grader")


def test_a_missing_folder_is_explained(tmp_path):
    with pytest.raises(InputError, match="no model folder"):
        folder.load(tmp_path / "typo", "grader")


def test_folders_and_the_list_of_methods_need_no_torch():
    modules = "markbook.training.folder, markbook.grading.fitting.training"
    code = f"import sys, {modules}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
