import numpy as np
import pytest
import torch

from markbook import InputError
from markbook.encoders import backend, packed, torch_backend
from markbook.encoders.cache import cache_files, cached
from markbook.encoders.embedder import ENGLISH, Embedder
from markbook.encoders.entailment import NLI, Entailment
from markbook.encoders.pretrained import locate

TEXTS = ["Ice floats.", "It is less dense than the water that it floats in", "no", "salt and water " * 50]


def inputs_for(checkpoint, *second):
    return [
        (e.ids, e.type_ids) for e in (backend.tokenizer(checkpoint).encode(text, *second) for text in TEXTS)
    ]


@pytest.mark.parametrize(
    ("name", "build", "second"),
    [(ENGLISH, torch_backend.sentence_backend, ()), (NLI, torch_backend.pair_backend, ("Ice sinks.",))],
)
def test_packed_networks_give_the_librarys_numbers_and_the_same_bits_in_any_batch(
    name, build, second, monkeypatch
):
    checkpoint = locate(name)
    inputs = inputs_for(checkpoint, *second)
    network = build(checkpoint)
    together = network(inputs)
    assert np.array_equal(together[1:2], network(inputs[1:2]))
    assert np.array_equal(together, network(inputs[::-1])[::-1])
    monkeypatch.setenv("MARKBOOK_PRECISION", "float32")
    ours = build(checkpoint)(inputs)
    monkeypatch.setattr(packed, "supports", lambda *_, **__: False)
    assert np.allclose(ours, build(checkpoint)(inputs), atol=2e-3)


@torch.inference_mode()
def test_bfloat16_stays_close():
    checkpoint = locate(ENGLISH)
    ids = [inputs_for(checkpoint)[1][0]]
    exact, fast = (
        packed.PackedBert(checkpoint, kind).token_states(ids)[0] for kind in (torch.float32, torch.bfloat16)
    )
    assert torch.cosine_similarity(exact.mean(0), fast.mean(0), dim=0) > 0.999 and not torch.equal(
        exact, fast
    )


def test_the_end_of_a_long_text_is_read():
    filler = "We sat in the classroom and waited for the lesson. " * 55
    plain, ending, topic = Embedder(ENGLISH).embed(
        [filler, filler + "The volcano erupted lava. " * 8, "volcano lava"]
    )
    assert ending @ topic > plain @ topic + 0.02
    claim = "The volcano erupted."
    chances, _ = Entailment(NLI).judge([(filler + claim, claim), ("We sat in the classroom.", claim)])
    assert chances[0].argmax() == 0 != chances[1].argmax()


def test_each_text_is_encoded_once_and_no_text_is_stored(tmp_path, monkeypatch):
    monkeypatch.setenv("MARKBOOK_CACHE", str(tmp_path))
    asked = []

    def encode(todo):
        asked.append(len(todo))
        yield todo, np.full((len(todo), 2), 0.1 * len(asked))

    first = cached("model", ["secret", "other", "secret"], encode)
    second = cached("model", ["other", "new"], encode)
    assert asked == [2, 1] and (first[1] == second[0]).all()
    assert cache_files() and all(b"secret" not in path.read_bytes() for path in cache_files())
    cache_files()[0].write_bytes(b"not a database" * 100)
    assert cached("model", ["other"], encode).shape == (1, 2)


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
