import json
import shutil
import subprocess
import sys
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import markbook
from markbook import DifficultyPredictor, InputError
from markbook.difficulty.settings import NETWORKS
from markbook.encoders.embedder import ENGLISH
from markbook.text import parser
from markbook.text.tokens import tokens

BANK = pl.read_csv(str(files("markbook") / "example" / "question_bank.csv"))
NEW = BANK.filter(pl.col("difficulty").is_null())
ODD = pl.DataFrame({"question": ["Define osmosis", "什么是渗透？", r"$\int_0^1 x^2\,dx$", "Was ist Osmose?"]})
TINY = {"steps": 4, "width": 24, "batch_size": 4}
FIGURES = ["predicted", "low", "high"]

needs_stan = pytest.mark.skipif(
    not (find_spec("gensim") and find_spec("spacy") and all(map(parser.find_model, parser.MODELS))),
    reason="run `make stan` for gensim and the parsers",
)


def figures(result):
    return result.table.select(FIGURES).to_numpy()


def is_sound(result, low=0, high=1):
    found = figures(result)
    return bool(
        np.all((low <= found[:, 1]) & (found[:, 1] <= found[:, 0]) & (found[:, 0] <= found[:, 2]))
        and np.all(found[:, 2] <= high)
    )


@pytest.fixture(scope="module")
def fitted():
    return DifficultyPredictor().fit(BANK)


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    """TINY, with word vectors from a file so that none are trained."""
    words = sorted(set(tokens(" ".join(BANK["question"]))))
    vectors = np.random.default_rng(0).normal(size=(len(words), 5)).round(2)
    lines = [f"{word} {' '.join(map(str, row))}\n" for word, row in zip(words, vectors, strict=True)]
    path = tmp_path_factory.mktemp("vectors") / "vectors.txt"
    path.write_text(f"{len(words)} 5\n" + "".join(lines), "utf-8")
    return TINY | {"word_vectors": path}


def test_labelled_rows_teach_and_the_rest_are_filled_in(fitted):
    result = markbook.predict(BANK)
    table = result.table
    assert table.select(BANK.columns).equals(BANK)
    assert table["predicted"].is_null().equals(BANK["difficulty"].is_not_null(), check_names=False)
    assert table.drop_nulls("rank").sort("predicted", descending=True)["rank"].to_list() == [*range(1, 11)]
    assert figures(result)[-10:] == pytest.approx(figures(fitted.predict(NEW)))
    assert list(result.summary["courses"][-1]["similarity"]) == ["biology", "物理", "history"]
    assert all(skill["constant_rmse"] > 0 for skill in result.summary["validation"])
    json.dumps(result.summary, allow_nan=False)


@pytest.mark.parametrize(
    "method", ["default", "length", *(pytest.param(name, marks=needs_stan) for name in NETWORKS)]
)
def test_a_prediction_depends_on_neither_batch_nor_distractor_order_nor_saving(
    method, fitted, quick, tmp_path
):
    options = {"settings": quick} if method in NETWORKS else {}
    if method == "bert":
        options = {"settings": TINY | {"steps": 1, "max_tokens": 24}, "encoder": ENGLISH}
    predictor = fitted if method == "default" else DifficultyPredictor(method=method, **options).fit(BANK)
    questions = pl.concat([BANK[:2], NEW, ODD], how="diagonal")
    result = predictor.predict(questions)
    assert is_sound(result) and result.table["predicted"].n_unique() > 10
    shuffled = questions.rename({"distractor_1": "distractor_3", "distractor_3": "distractor_1"}).reverse()
    predictor.save(tmp_path / "model")
    loaded = DifficultyPredictor.load(tmp_path / "model")
    assert figures(loaded.predict(shuffled))[::-1] == pytest.approx(figures(result), abs=1e-6)
    for row in (0, 5, 13):
        assert figures(predictor.predict(questions[row]))[0] == pytest.approx(figures(result)[row], abs=1e-6)


def test_a_new_process_predicts_the_same_from_a_folder_without_question_text(fitted, tmp_path):
    fitted.save(tmp_path / "model")
    expected = figures(fitted.predict(NEW))
    NEW.write_csv(tmp_path / "new.csv")
    command = [sys.executable, "-m", "markbook", "predict", "new.csv", "--model", "model", "-o", "out.csv"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert pl.read_csv(tmp_path / "out.csv").select(FIGURES).to_numpy() == pytest.approx(expected, abs=1e-9)
    assert not any(b"chlorophyll" in path.read_bytes() for path in (tmp_path / "model").iterdir())


def test_a_default_model_saved_in_the_first_format_still_predicts_the_same(tmp_path):
    sample = Path(__file__).parents[1] / "difficulty" / "samples" / "default.tar.xz"
    shutil.unpack_archive(sample, tmp_path)
    expected = json.loads((tmp_path / "expected.json").read_text("utf-8"))
    found = markbook.predict(pl.DataFrame(expected["questions"]), model=tmp_path / "model")
    assert figures(found) == pytest.approx(np.array(expected["figures"]), abs=2e-3)


@needs_stan
def test_a_model_saved_in_the_first_format_still_predicts_the_same():
    model = Path(__file__).parents[1] / "difficulty" / "samples" / "stan"
    expected = json.loads(model.with_suffix(".json").read_text())
    assert figures(markbook.predict(ODD, model=model)) == pytest.approx(np.array(expected), abs=1e-4)


@needs_stan
def test_a_seed_repeats_a_run_and_each_switch_changes_it(quick):
    def run(seed=0, **changes):
        result = markbook.predict(BANK, method="stan", seed=seed, settings=quick | changes)
        return tuple(result.table["predicted"].drop_nulls())

    parts = [
        "stimulus",
        "task",
        "readability",
        "repl",
        "sampler",
        "discriminator",
        "conditional",
        "plain_batch",
    ]
    runs = [run(), run(seed=1), run(concatenate=True), *(run(**{part: False}) for part in parts)]
    assert run() == runs[0] and len(set(runs)) == len(runs)


@needs_stan
def test_a_targets_few_labels_move_only_its_level():
    few = BANK.with_columns(BANK["difficulty"].clone().scatter([54, 55, 56], 0.8))
    without, with_few = (
        markbook.predict(bank, method="stan", settings=TINY).table[57:].filter(type="choice")["predicted"]
        for bank in (BANK, few)
    )
    assert (with_few - without).min() > 0.1 and (with_few - without).std() < 1e-6


@needs_stan
def test_a_network_learns_from_responses_by_their_number(quick):
    def run(n):
        return markbook.predict(BANK.with_columns(n=n), method="lstm", settings=quick).table

    equal, uneven = run(pl.lit(1000)), run(pl.Series([10, 1000] * 32))
    assert (equal["predicted"] - uneven["predicted"]).abs().max() > 1e-4
    moved = (uneven["estimate"] - uneven["difficulty"]).abs()
    assert moved[1::2].max() < 0.01 < moved[::2].mean()


def test_without_labels_the_prior_is_used_and_says_so():
    result = markbook.predict(ODD)
    assert is_sound(result) and result.summary["prior"]
    assert result.summary["warnings"][0].code == "no_labels"
    assert "constant" in result.summary["validation"][0]["verdict"]


def test_without_labels_nothing_is_ranked_or_assembled_and_the_interval_allows_for_any_class():
    table = markbook.predict(
        [{"question": f"Explain why {thing} floats."} for thing in ("ice", "a ship")]
    ).table
    assert table["rank"].count() == table["drivers"].count() == 0
    assert (table["low"] < 0.3).all() and (table["high"] > 0.7).all()
    with pytest.raises(markbook.InputError, match="nothing places as hard or easy"):
        markbook.assemble(table, count=1)


@pytest.mark.parametrize("rows", [slice(None), slice(48, None)])
def test_predictions_come_back_on_the_labels_scale(rows):
    bank = BANK[rows].with_columns(pl.col("difficulty") * 1000 - 5000)
    result = markbook.predict(bank)
    found = result.table.drop_nulls("predicted").select(FIGURES).to_numpy()
    assert bank["difficulty"].min() <= found.min() < found.max() <= bank["difficulty"].max()
    assert found[:, 0].std() > 1


def test_labels_given_with_a_saved_model_set_the_level(fitted):
    labelled = NEW.with_columns(difficulty=pl.Series([0.7, 0.8, 0.7] + [None] * 7))
    before, after = (markbook.predict(bank, model=fitted).table["predicted"][3:] for bank in (NEW, labelled))
    assert (after - before).min() > 0.1
    with pytest.raises(InputError, match=r"row \d.*another scale"):
        markbook.predict(labelled.with_columns(pl.col("difficulty") * 100), model=fitted)


def test_a_difficulty_from_too_few_responses_is_predicted_and_not_learnt():
    flags = pl.Series("flags", ["very_easy;too_few_responses"] + [None] * 63)
    first, second = (
        markbook.predict(
            BANK.with_columns(flags, BANK["difficulty"].clone().scatter(0, label)), method="length"
        )
        for label in (0.0, 1.0)
    )
    assert first.table["predicted"][0] is not None and first.table["predicted"].equals(
        second.table["predicted"]
    )


def test_equal_labels_get_a_warning_or_an_error():
    equal = BANK.with_columns(pl.col("difficulty") * 0 + 0.7)
    result = markbook.predict(equal)
    assert "are equal" in result.summary["warnings"][0]
    with pytest.raises(InputError, match="equal"):
        markbook.predict(equal, method="stan")
    with pytest.raises(InputError, match="does not show the scale"):
        markbook.predict(equal.with_columns(pl.col("difficulty") + 3))


def test_an_empty_stem_is_named_in_a_warning(fitted):
    result = fitted.predict(NEW.with_columns(NEW["question"].clone().scatter(1, "<p> </p>")))
    assert is_sound(result) and "che02" in result.summary["warnings"][0]
    with pytest.raises(InputError, match="No question has any text"):
        fitted.predict(NEW.with_columns(question=pl.lit("")))


def test_misuse_is_explained(fitted, tmp_path):
    with pytest.raises(InputError, match="not been fitted"):
        DifficultyPredictor().predict(NEW)
    with pytest.raises(InputError, match="default, not stan"):
        markbook.predict(NEW, model=fitted, method="stan")
    with pytest.raises(InputError, match="markbook analyze"):
        markbook.predict(pl.DataFrame({"student_id": ["s01", "s02"], "question": ["Why?", "Why?"]}))
    fitted.save(tmp_path / "model")
    manifest = json.loads((tmp_path / "model/manifest.json").read_text("utf-8"))
    manifest["config"]["levels"]["courses"] += ["art", "music"]
    (tmp_path / "model/manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="damaged"):
        DifficultyPredictor.load(tmp_path / "model")
