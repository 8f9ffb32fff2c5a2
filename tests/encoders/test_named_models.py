"""A model that the user names gives its library's numbers, or is refused. These are tiny, with random weights."""

import json

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules

from markbook import InputError
from markbook.encoders.embedder import Embedder
from markbook.encoders.entailment import Entailment

TEXTS = ["ice floats", "Ice is less dense than water", "water", "", "salt water is dense " * 5]
WORDS = "[PAD] [UNK] [CLS] [SEP] [MASK] ice floats is less dense than water salt".split()
SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
SIZES |= {"vocab_size": len(WORDS), "initializer_range": 0.3}


@pytest.fixture(autouse=True)
def _exact(monkeypatch):
    monkeypatch.setenv("MARKBOOK_PRECISION", "float32")
    torch.manual_seed(0)


def saved(folder, network, lower_case=True):
    network.save_pretrained(folder)
    vocabulary = {word: at for at, word in enumerate(WORDS)}
    transformers.BertTokenizer(vocab=vocabulary, do_lower_case=lower_case).save_pretrained(folder)
    return folder


def bert(folder, lower_case=True, **config):
    return saved(folder, transformers.BertModel(transformers.BertConfig(**SIZES, **config)), lower_case)


def sentence_model(folder, mode="mean", *later, **options):
    parts = [modules.Transformer(str(bert(folder / "body", False))), modules.Pooling(32, mode), *later]
    SentenceTransformer(modules=parts, device="cpu", **options).save(str(folder), create_model_card=False)
    return folder


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def rename_weights(folder, rename):
    weights = {rename(name): one.clone() for name, one in load_file(folder / "model.safetensors").items()}
    save_file(weights, folder / "model.safetensors", {"format": "pt"})


def assert_same_vectors(folder):
    theirs = SentenceTransformer(str(folder), device="cpu").encode(TEXTS, normalize_embeddings=True)
    assert np.allclose(Embedder(folder).embed(TEXTS), theirs, atol=1e-3)


@pytest.mark.parametrize("mode", ["mean", "cls", ("max", "lasttoken")], ids=str)
def test_the_models_own_pooling(tmp_path, mode):
    """The weights are the same each time, so this also fails if the cache's key misses the pooling."""
    assert_same_vectors(sentence_model(tmp_path, mode))


def test_later_modules(tmp_path):
    later = modules.Dense(32, 16), modules.LayerNorm(16), modules.Normalize()
    assert_same_vectors(sentence_model(tmp_path, "cls", *later))


def test_a_long_text_is_read_to_its_end_and_a_typed_separator_is_text(tmp_path):
    edit(sentence_model(tmp_path) / "sentence_bert_config.json", max_seq_length=16)
    ice, salt, typed, unknown = Embedder(tmp_path).embed(
        ["water " * 30 + "ice", "water " * 30 + "salt", "[SEP]", "? ? ?"]
    )
    assert not np.allclose(ice, salt, atol=1e-3) and np.array_equal(typed, unknown)


def test_no_code_of_a_model_is_run(tmp_path):
    (sentence_model(tmp_path) / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    listed = json.loads((tmp_path / "modules.json").read_text())
    (tmp_path / "modules.json").write_text(json.dumps([listed[0], listed[1] | {"type": "own.Pooling"}]))
    with pytest.raises(InputError, match="cannot be loaded"):
        Embedder(tmp_path).embed(TEXTS)
    assert not (tmp_path / "ran").exists()


def test_a_default_prompt_lower_case_and_fewer_dimensions(tmp_path):
    sentence_model(tmp_path, prompts={"query": "salt is "}, default_prompt_name="query")
    edit(tmp_path / "sentence_bert_config.json", do_lower_case=True)
    edit(tmp_path / "config_sentence_transformers.json", truncate_dim=20)
    assert_same_vectors(tmp_path)


def test_a_bare_language_model_is_read_at_its_last_token(tmp_path):
    network = transformers.LlamaForCausalLM(transformers.LlamaConfig(**SIZES, pad_token_id=0))
    assert_same_vectors(saved(tmp_path, network))


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (
            lambda folder: edit(sentence_model(folder) / "1_Pooling/config.json", pooling_mode="sum"),
            "cannot be loaded",
        ),
        (lambda folder: (sentence_model(folder) / "1_Pooling/config.json").unlink(), "cannot be loaded"),
        (
            lambda folder: rename_weights(bert(folder), lambda name: f"other.{name}"),
            "lacks some of its weights",
        ),
        (
            lambda folder: rename_weights(bert(folder), lambda name: name.replace("1.output", "x")),
            "lacks some of its weights",
        ),
        (lambda folder: (bert(folder) / "model.safetensors").write_bytes(b"\1" * 99), "damaged"),
    ],
)
def test_what_would_be_read_wrongly_is_refused(tmp_path, spoil, words):
    spoil(tmp_path)
    with pytest.raises(InputError, match=words):
        Embedder(tmp_path).embed(TEXTS)


@pytest.mark.parametrize(("pooler", "layers"), [("gelu", 1), ("tanh", 3)])
def test_an_nli_model_gives_the_librarys_verdicts(tmp_path, pooler, layers):
    config = transformers.DebertaV2Config(
        **SIZES | {"num_hidden_layers": layers},
        relative_attention=True,
        share_att_key=True,
        position_biased_input=False,
        norm_rel_ebd="layer_norm",
        position_buckets=256,
        pos_att_type=["p2c", "c2p"],
        pooler_hidden_act=pooler,
        id2label=dict(enumerate(["entailment", "neutral", "contradiction"])),
    )
    network = transformers.DebertaV2ForSequenceClassification(config).eval()
    pairs = [(TEXTS[1], TEXTS[0]), ("salt water is dense " * 50, TEXTS[2])]
    saved(tmp_path, network.half() if layers == 3 else network)
    network.float()
    ours, _ = Entailment(tmp_path).judge(pairs)
    tokens = transformers.AutoTokenizer.from_pretrained(tmp_path)(
        *map(list, zip(*pairs, strict=True)), padding=True, return_tensors="pt"
    )
    assert np.allclose(ours, network(**tokens).logits.log_softmax(1).detach(), atol=5e-3)
