import numpy as np
import polars as pl
import pytest

from markbook import formats
from markbook.grading.fitting.training import train
from markbook.grading.scorers.trained.examples import marked_examples
from markbook.grading.scorers.trained.options import TrainingOptions
from markbook.tables.responses import prepare_responses

FACTS = ["salt stays", "water boils", "ice floats", "wire glows", "roots drink", "light bends"]
FILLER = ["i think so", "we saw it", "zebrafish maybe", "no idea"]


@pytest.fixture(scope="session")
def marks():
    """An invented class: an answer is right if it states its question's fact, among idle sentences."""
    random, rows = np.random.default_rng(0), []
    for number in range(300):
        fact = FACTS[number % len(FACTS)]
        verdict = random.choice(["correct", "contradictory", "incorrect"], p=[0.5, 0.25, 0.25])
        said = {"correct": [fact], "contradictory": [f"not {fact}"], "incorrect": []}[verdict]
        answer = ". ".join(random.permutation([*said, *random.choice(FILLER, 2)])) + "."
        question = (f"q{number % len(FACTS)}", f"What about {fact.split()[0]}?", fact)
        rows.append((*question, f"s{number}", answer, 2 * int(verdict == "correct"), 2, str(verdict)))
    names = ["question_id", "question", "reference", "student_id", "answer", "score", "max_score", "judged"]
    return pl.DataFrame(rows, schema=names, orient="row")


@pytest.fixture(scope="session")
def examples(marks):
    return marked_examples(prepare_responses(formats.load(marks)))


@pytest.fixture(scope="session")
def judged(marks):
    return marked_examples(prepare_responses(formats.load(marks)), "judged")


@pytest.fixture(scope="session")
def attention(examples):
    return train(examples, "attention", TrainingOptions(compare=False, epochs=4))


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """Builds a two-layer model with random weights and a vocabulary of a few words."""
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import (
        AutoConfig,
        AutoModel,
        AutoModelForSequenceClassification,
        PreTrainedTokenizerFast,
    )

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", ".", "not", *" ".join(FACTS).split()]
    tokenizer = Tokenizer(models.WordLevel({word: row for row, word in enumerate(words)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    relative = {
        "relative_attention": True,
        "position_buckets": 32,
        "pos_att_type": ["p2c", "c2p"],
        "share_att_key": True,
        "norm_rel_ebd": "layer_norm",
        "pooler_hidden_size": 16,
    }

    def build(kind="bert", inference=False, layers=2):
        folder = tmp_path_factory.mktemp(kind)
        config = AutoConfig.for_model(
            kind,
            vocab_size=len(words),
            hidden_size=16,
            num_hidden_layers=layers,
            num_attention_heads=2,
            intermediate_size=32,
            max_position_embeddings=64,
            pad_token_id=0,
            initializer_range=0.1,
            **(relative if kind == "deberta-v2" else {}),
            **(
                {"id2label": dict(enumerate(["neutral", "contradiction", "entailment"]))} if inference else {}
            ),
        )
        torch.manual_seed(0)
        (AutoModelForSequenceClassification if inference else AutoModel).from_config(config).save_pretrained(
            folder
        )
        special = {"pad_token": "[PAD]", "unk_token": "[UNK]", "sep_token": "[SEP]"}
        PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)
        return folder

    return build
