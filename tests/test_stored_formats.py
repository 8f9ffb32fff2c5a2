"""Model folders as each release wrote them. A sample is never made again: a new format gets a new one beside it.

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
from markbook.encoders.pretrained import locate
from markbook.grading import scorers, storage
from markbook.grading.question import prepare
from markbook.grading.scorers.default.evidence import CHINESE_NLI
from markbook.tables.questions import Question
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


def test_every_method_has_a_sample_in_each_of_its_formats():
    manifests = [path.read_bytes() for path in TESTS.rglob("manifest.json")]
    for path in TESTS.rglob("*.tar.xz"):
        with tarfile.open(path) as archive:
            names = [name for name in archive.getnames() if name.endswith("manifest.json")]
            manifests += [archive.extractfile(name).read() for name in names]
    found = {(one["kind"], one["method"], one["format_version"]) for one in map(json.loads, manifests)}
    methods = {"grader": scorers.methods(), "predictor": settings.METHODS}
    assert found >= {(kind, method, 1) for kind in methods for method in methods[kind]}
    assert ("grader", "default", FORMAT_VERSION) in found


def stored_names(folder):
    manifest = json.loads((folder / "manifest.json").read_bytes())
    config = manifest["config"]
    return set(load_file(folder / "weights.safetensors")), set(config), set(config["questions"][0])


def test_the_default_grader_is_saved_under_the_names_of_its_format(tmp_path):
    markbook.Grader().fit(ANSWERS.with_columns(score=pl.Series([2, 0]))).save(tmp_path / "model")
    first, second = (stored_names(TESTS / "samples" / f"default-grader-{version}") for version in (1, 2))
    assert stored_names(tmp_path / "model") == second
    assert all(old <= new for old, new in zip(first, second, strict=True))


def test_a_folder_keeps_the_encoders_that_it_was_saved_with():
    first, second = (storage.load(TESTS / "samples" / f"default-grader-{version}") for version in (1, 2))
    chinese = prepare(Question(text="冰为什么浮在水上？", references=("冰的密度比水小。",)))
    assert first.scorer.encoders.nli_for(chinese) is None
    assert second.scorer.encoders.nli_for(chinese) == CHINESE_NLI
    english = prepare(Question(text="Why does ice float?", references=("It is less dense than water.",)))
    assert first.scorer.encoders.nli_for(english) == "cross-encoder/nli-deberta-v3-small"
    assert second.scorer.encoders.nli_for(english) == "cross-encoder/nli-deberta-v3-xsmall"
    assert first.scorer.prior.knows(locate(first.scorer.encoders.english_nli).fingerprint)


def test_a_folder_of_the_first_format_keeps_its_encoders_when_it_is_saved_again(tmp_path):
    storage.save(storage.load(TESTS / "samples" / "default-grader-1"), tmp_path / "again")
    encoders = storage.load(tmp_path / "again").scorer.encoders
    assert (encoders.english_nli, encoders.chinese_nli) == ("cross-encoder/nli-deberta-v3-small", None)


def test_the_second_format_of_the_default_grader_gives_its_saved_marks():
    table = markbook.grade(ANSWERS, model=TESTS / "samples" / "default-grader-2").table
    assert table.select("mark", "status").rows() == [(2, "auto"), (0, "auto")]
