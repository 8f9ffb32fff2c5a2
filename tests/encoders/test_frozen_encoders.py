import os
import shutil
from contextlib import nullcontext

import huggingface_hub
import numpy as np
import pytest

from markbook import InputError
from markbook.encoders import backend
from markbook.encoders.embedder import ENGLISH, Embedder
from markbook.encoders.entailment import NLI, Entailment
from markbook.encoders.pretrained import PINNED, locate
from markbook.grading.prior.weights import shipped_prior
from markbook.grading.scorers.default import scorer as default


def test_the_end_of_a_long_text_is_read():
    filler = "We sat in the classroom and waited for the lesson. " * 55
    plain, ending, topic = Embedder(ENGLISH).embed(
        [filler, filler + "The volcano erupted lava. " * 8, "volcano lava"]
    )
    assert ending @ topic > plain @ topic + 0.02
    claim = "The volcano erupted."
    chances, _ = Entailment(NLI).judge([(filler + claim, claim), ("We sat in the classroom.", claim)])
    assert chances[0].argmax() == 0 != chances[1].argmax()


def test_a_pair_of_any_length_costs_a_bounded_number_of_tokens(monkeypatch):
    filler, claim, tokens = "We sat in the classroom and waited for the lesson. ", "The volcano erupted.", []
    run = backend.run_in_batches

    def counting(checkpoint, network, pieces, label):
        tokens.extend(len(piece) for text in pieces for piece in text)
        return run(checkpoint, network, pieces, label)

    monkeypatch.setattr(backend, "run_in_batches", counting)
    chances, _ = Entailment(NLI).judge([(filler * 300 + claim + " " + filler * 80, claim)])
    assert sum(tokens) < 1100 and chances[0].argmax() == 0


def test_batches_side_by_side_give_each_text_its_own_rows():
    pieces = [[[text] * (1 + 37 * (text + at) % 40) for at in range(1 + text % 3)] for text in range(90)]
    batches = backend.run_in_batches(locate(ENGLISH), lambda alike: np.sum(alike, axis=1), pieces, "")
    found = dict(row for batch in batches for row in batch)
    assert [found[at].tolist() for at in range(90)] == [list(map(sum, text)) for text in pieces]


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """An empty cache of the hub's, and no network. `hub(name, *left_out)` puts a download in it."""
    whole, asked, download = locate(ENGLISH), [], huggingface_hub.snapshot_download

    def offline(name, **options):
        if not options.get("local_files_only"):
            asked.append(options.get("revision"))
        return download(name, **options | {"local_files_only": True})

    def put(name, *left_out, commit=whole.revision):
        home = tmp_path / f"models--{name.replace('/', '--')}"
        listing = whole.folder.parents[1] / "trees"
        shutil.copytree(listing, home / "trees", dirs_exist_ok=True)
        ignored = shutil.ignore_patterns(*left_out)
        shutil.copytree(whole.folder, home / "snapshots" / commit, ignore=ignored, copy_function=os.symlink)
        (home / "refs").mkdir(exist_ok=True)
        (home / "refs" / "main").write_text(commit)

    monkeypatch.delenv("MARKBOOK_MODELS", raising=False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "snapshot_download", offline)
    put.asked = asked
    return put


def test_a_default_model_is_read_at_its_pinned_commit_only(hub):
    hub(ENGLISH, commit="f" * 40)
    commit = PINNED[ENGLISH].commit
    with pytest.raises(InputError, match=f"--revision {commit}"):
        locate(ENGLISH)
    hub(ENGLISH)
    assert (locate(ENGLISH).revision, hub.asked) == (commit, [commit])


def test_the_shipped_prior_was_fitted_on_the_pinned_nli_model():
    assert locate(NLI).pinned == NLI and shipped_prior().knows(locate(NLI).fingerprint)


@pytest.mark.parametrize("name", [ENGLISH, "some-publisher/some-model"])
@pytest.mark.parametrize("left_out", [(), ("modules.json", "1_Pooling")])
def test_an_interrupted_download_is_taken_up_again(hub, name, left_out):
    hub(name, *left_out)
    with pytest.raises(InputError, match="could not be downloaded") if left_out else nullcontext():
        locate(name)
    assert len(hub.asked) == bool(left_out)


def test_a_failed_download_says_how_to_use_a_folder(monkeypatch):
    def refuse(*_, **__):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.snapshot_download", refuse)
    with pytest.raises(InputError, match="MARKBOOK_MODELS"):
        locate("some-publisher/some-model")
    with pytest.raises(InputError, match="no such model folder"):
        locate("./models/mistyped")


def test_a_shelf_of_local_models_is_used_first(tmp_path, monkeypatch):
    hub = locate(ENGLISH)
    (tmp_path / "all-MiniLM-L6-v2").symlink_to(hub.folder)
    monkeypatch.setenv("MARKBOOK_MODELS", str(tmp_path))
    assert (locate(ENGLISH).revision, locate(ENGLISH).fingerprint) == ("local", hub.fingerprint)
    assert locate(ENGLISH).pinned == ENGLISH and locate(ENGLISH).identity == hub.identity


def test_a_copy_that_pools_otherwise_is_not_taken_for_the_pinned_model(tmp_path):
    shutil.copytree(locate(ENGLISH).folder, tmp_path / "copy", copy_function=os.symlink)
    assert locate(tmp_path / "copy").pinned == ENGLISH
    (pooling := tmp_path / "copy" / "1_Pooling" / "config.json").unlink()
    pooling.write_text('{"pooling_mode": "cls"}')
    assert locate(tmp_path / "copy").pinned is None


def test_a_saved_grader_finds_a_named_model_at_the_commit_that_it_was_saved_with(hub):
    name, first, later = "some-publisher/some-model", PINNED[ENGLISH].commit, "f" * 40
    hub(name)
    scorer = default.create(name, None)
    scorer.encoders.embedder("en")
    saved = scorer.stored()
    hub(name, commit=later)
    assert locate(name).revision == later
    assert (
        default.restore(default.restore(saved).stored()).encoders.embedder("en").checkpoint.revision == first
    )
