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
from markbook.encoders import packed
from markbook.encoders.embedder import Embedder
from markbook.encoders.entailment import Entailment
from markbook.encoders.pretrained import locate

TEXTS = ["ice floats", "Ice is less dense than water", "water", "", "salt water is dense " * 5]
WORDS = "[PAD] [UNK] [CLS] [SEP] [MASK] ice floats is less dense than water salt".split()
SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
SIZES |= {"vocab_size": len(WORDS), "initializer_range": 0.3}
MODES = ["cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken"]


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


def assert_same_vectors(folder, *, is_packed=True):
    theirs = SentenceTransformer(str(folder), device="cpu").encode(TEXTS, normalize_embeddings=True)
    assert np.allclose(Embedder(folder).embed(TEXTS), theirs, atol=1e-3)
    assert packed.supports(locate(folder), classifier=False) == is_packed


@pytest.mark.parametrize("mode", [*MODES, ("mean_sqrt_len_tokens", "cls")], ids=str)
def test_each_kind_of_pooling(tmp_path, mode):
    """The weights are the same each time, so this also fails if the cache's key misses the pooling."""
    assert_same_vectors(sentence_model(tmp_path, mode))


@pytest.mark.parametrize("keys", [["cls_token"], ["max_tokens"], ["lasttoken"], ["mean_tokens", "cls_token"]])
def test_pooling_as_older_releases_saved_it(tmp_path, keys):
    config = {"word_embedding_dimension": 32} | {f"pooling_mode_{key}": True for key in keys}
    (sentence_model(tmp_path) / "1_Pooling" / "config.json").write_text(json.dumps(config))
    assert_same_vectors(tmp_path)


@pytest.mark.parametrize("activation", ["Tanh", "Identity", "ReLU", "GELU", "Sigmoid"])
def test_dense_modules(tmp_path, activation):
    first, last = modules.Dense(32, 16, True, getattr(torch.nn, activation)()), modules.Dense(16, 8, False)
    assert_same_vectors(
        sentence_model(tmp_path, "cls", first, modules.Normalize(), last, modules.Normalize())
    )


def test_a_default_prompt_lower_case_and_fewer_dimensions(tmp_path):
    sentence_model(tmp_path, prompts={"query": "salt is "}, default_prompt_name="query")
    edit(tmp_path / "sentence_bert_config.json", do_lower_case=True)
    edit(tmp_path / "config_sentence_transformers.json", truncate_dim=20)
    assert_same_vectors(tmp_path)


@pytest.mark.parametrize("config", [{"is_decoder": True}, {"hidden_act": "relu"}])
def test_an_unusual_bert_is_run_by_the_library(tmp_path, config):
    assert_same_vectors(bert(tmp_path, **config), is_packed=False)


def test_weights_named_gamma_and_beta(tmp_path):
    rename_weights(
        bert(tmp_path),
        lambda name: name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"),
    )
    assert_same_vectors(tmp_path, is_packed=False)


def test_a_bare_language_model_is_read_at_its_last_token(tmp_path):
    network = transformers.LlamaForCausalLM(transformers.LlamaConfig(**SIZES, pad_token_id=0))
    assert_same_vectors(saved(tmp_path, network), is_packed=False)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda folder: sentence_model(folder, "mean", modules.LayerNorm(32)), "LayerNorm module"),
        (
            lambda folder: sentence_model(folder, "mean", modules.Dense(32, 32, use_residual=True)),
            "use_residual",
        ),
        (lambda folder: edit(sentence_model(folder) / "1_Pooling/config.json", pooling_mode="sum"), "'sum'"),
        (lambda folder: (sentence_model(folder) / "1_Pooling/config.json").unlink(), "is missing"),
        (lambda folder: edit(bert(folder) / "config.json", is_encoder_decoder=True), "decoder"),
        (
            lambda folder: rename_weights(bert(folder), lambda name: f"other.{name}"),
            "lacks some of its weights",
        ),
        (
            lambda folder: rename_weights(bert(folder), lambda name: name.replace("1.output", "x")),
            "cannot be loaded",
        ),
        (lambda folder: (bert(folder) / "model.safetensors").write_bytes(b"\1" * 99), "damaged"),
    ],
)
def test_what_would_be_read_wrongly_is_refused(tmp_path, spoil, words):
    spoil(tmp_path)
    with pytest.raises(InputError, match=words):
        Embedder(tmp_path).embed(TEXTS)


@pytest.mark.parametrize(("pooler", "layers"), [("gelu", 1), ("gelu", 3), ("tanh", 2)])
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
    saved(tmp_path, network.half() if layers == 3 else network)  # The Chinese default is stored in float16.
    network.float()
    ours, _ = Entailment(tmp_path).judge(pairs)
    tokens = transformers.AutoTokenizer.from_pretrained(tmp_path)(
        *map(list, zip(*pairs, strict=True)), padding=True, return_tensors="pt"
    )
    assert np.allclose(ours, network(**tokens).logits.log_softmax(1).detach(), atol=5e-3)
    assert packed.supports(locate(tmp_path), classifier=True) == (pooler == "gelu")
