"""Model folders as release 0.1 wrote them. A sample is never made again: a new format gets a new one beside it.

The samples were fitted for a few steps on made-up rows, with the random encoder in samples/encoders.
"""

import json
import tarfile
from pathlib import Path

import polars as pl
import pytest
from safetensors.numpy import load_file

import markbook
from markbook.difficulty import settings
from markbook.grading import scorer
from markbook.text import parser
from markbook.training.folder import FORMAT_VERSION

TESTS = Path(__file__).parent
EXPECTED = json.loads((TESTS / "samples" / "expected.json").read_bytes())
QUESTIONS = pl.DataFrame(
    {
        "course": ["physics", "chemistry", "geology"],
        "question": [
            "Why ice floats?",
            "What salt stays not water boils wire glows?",
            "What light bends light?",
        ],
        "reference": ["light bends", "salt stays", "roots drink"],
        "distractor_1": ["wire glows", "ice floats", None],
    }
)
ANSWERS = pl.DataFrame(
    {
        "question": "What about salt?",
        "reference": "salt stays",
        "answer": ["We saw it. So salt stays.", "No idea. Why light bends."],
        "max_score": 2,
    }
)


def figures(folder, kind):
    if kind == "grader":
        return markbook.grade(ANSWERS, model=folder).table["estimate"].to_list()
    return (
        markbook.predict(QUESTIONS, model=folder).table.select("predicted", "low").to_numpy().ravel().tolist()
    )


@pytest.mark.parametrize("name", EXPECTED)
def test_a_sample_gives_what_it_gave_when_it_was_saved(name, monkeypatch):
    monkeypatch.setenv("MARKBOOK_MODELS", str(TESTS / "samples" / "encoders"))
    monkeypatch.setenv("MARKBOOK_PRECISION", "float32")
    manifest = json.loads((TESTS / name / "manifest.json").read_bytes())
    if manifest["method"] in settings.ADAPTING and not parser.find_model("en"):
        pytest.skip("run `make stan` for the parsers")
    assert figures(TESTS / name, manifest["kind"]) == pytest.approx(EXPECTED[name], abs=2e-4)


def test_every_method_has_a_sample_in_the_current_format():
    manifests = [path.read_bytes() for path in TESTS.rglob("manifest.json")]
    for path in TESTS.rglob("*.tar.xz"):
        with tarfile.open(path) as archive:
            names = [name for name in archive.getnames() if name.endswith("manifest.json")]
            manifests += [archive.extractfile(name).read() for name in names]
    found = {(one["kind"], one["method"], one["format_version"]) for one in map(json.loads, manifests)}
    methods = {"grader": scorer.methods(), "predictor": settings.METHODS}
    assert found >= {(kind, method, FORMAT_VERSION) for kind in methods for method in methods[kind]}


def stored_names(folder):
    manifest = json.loads((folder / "manifest.json").read_bytes())
    config = manifest["config"]
    return set(load_file(folder / "weights.safetensors")), set(config), set(config["questions"][0])


def test_the_default_grader_is_saved_under_the_names_of_the_first_format(tmp_path):
    markbook.Grader().fit(ANSWERS.with_columns(score=pl.Series([2, 0]))).save(tmp_path / "model")
    arrays, config, question = stored_names(TESTS / "samples" / "default-grader-1")
    optional = {"0.outlines", "0.outline_lengths", "prior.risk_weights"}
    assert stored_names(tmp_path / "model") == (
        arrays | optional,
        config | {"chinese_nli"},
        question | {"equality"},
    )
