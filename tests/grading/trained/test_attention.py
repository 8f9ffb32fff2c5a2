import math

import numpy as np
import pytest
import torch

from markbook.grading.fitting.training import train
from markbook.grading.scorers.attention import objective
from markbook.grading.scorers.trained import attention_network as network
from markbook.grading.scorers.trained.attention_network import SENTENCE_WORDS, segmented
from markbook.grading.scorers.trained.options import TrainingOptions
from markbook.tables.questions import Question

SALT = Question(text="What about salt?", references=("salt stays",))


def small(head="paper"):
    return network.AttentionNetwork(torch.zeros(3, 2), cell="lstm", head=head, attend=True).eval()


def test_eq_3_weighs_real_sentences_equally():
    sentences = torch.tensor([[[1.0, 0], [3, 4], [9, 9]]])
    assert network.uniform_mean(sentences, torch.tensor([[True, True, False]])).tolist() == [[2, 2]]


def test_eq_4_takes_the_highest_cosine_even_if_all_are_negative():
    # The cosines are -1 and -0.6, and 1 for the padding. Dividing by their sum would choose the first.
    references = torch.tensor([[[-1.0, 0], [-3, 4], [1, 0]]])
    chosen = network.best_reference(torch.tensor([[2.0, 0]]), references, torch.tensor([[True, True, False]]))
    assert chosen.tolist() == [[-3, 4]]


def test_eq_5_is_a_masked_softmax_of_dot_products():
    sentences = torch.tensor([[[math.log(3), 5.0], [0, -5], [50, 50]]])
    weights = network.attention_weights(
        torch.tensor([[1.0, 0]]), sentences, torch.tensor([[True, True, False]])
    )
    assert weights[0].tolist() == pytest.approx([0.75, 0.25, 0])


def test_eq_6_adds_the_squared_norm():
    net = small()
    for weights in net.parameters():
        torch.nn.init.zeros_(weights)
    torch.nn.init.constant_(net.head.bias, 2.0)
    loss = objective(torch.tensor([0.5, 1.0]), torch.tensor([0.0, 1.0]), net, l2=0.1)
    assert loss.item() == pytest.approx(0.125 + 0.4)


def test_eq_7_is_the_difference_and_the_other_head_adds_distance():
    c, u = torch.tensor([[3.0, 4]]), torch.tensor([[5.0, 0]])
    assert small().compare(c, u).tolist() == [[-2, 4]]
    assert small("distance").compare(c, u)[0].tolist() == pytest.approx([-2, 4, 2, 4, 15, 0, 0.6])


def test_segmentation_of_chinese_english_and_unpunctuated_text():
    assert [words for _, words in segmented("链表不连续。It is 2.5 cm. 好")] == [
        ["链表", "不", "连续"],
        ["it", "is", "2.5", "cm"],
        ["好"],
    ]
    assert [len(words) for _, words in segmented("so " * (SENTENCE_WORDS + 1))] == [SENTENCE_WORDS, 1]


def test_it_beats_the_constant_on_held_out_answers(attention):
    assert attention.figures["seen"]["mse"] < 0.5 * attention.figures["seen"]["constant_mse"]


def test_each_sentence_has_a_weight_that_depends_on_the_reference(attention):
    other = Question(references=("ice floats",))
    first, second, single = attention.attention(
        [SALT, other, SALT], ["Ice floats. Salt stays."] * 2 + ["salt"]
    )
    assert [sentence for sentence, _ in first] == ["Ice floats.", "Salt stays."]
    assert sum(weight for _, weight in first) == pytest.approx(1)
    assert first[1][1] > second[1][1]
    assert single == [("salt", 1.0)]


def test_the_order_of_references_does_not_matter(attention):
    references = ("ice floats", "salt stays", "wire glows")
    questions = [Question(references=references), Question(references=references[::-1]), SALT]
    shares = attention.score(questions, ["salt stays"] * 3).shares
    np.testing.assert_allclose(shares, shares[2], atol=1e-6)


def test_without_attention_sentences_weigh_the_same(examples):
    scorer = train(
        examples, "no-attention", TrainingOptions(compare=False, epochs=1, cell="gru", head="paper")
    )
    assert scorer.attention([SALT], ["No idea. Salt stays."])[0][0][1] == 0.5


def test_it_learns_in_a_few_epochs(examples):
    scorer = train(examples, "attention", TrainingOptions(compare=False, epochs=4))
    assert scorer.figures["seen"]["mse"] < 0.5 * scorer.figures["seen"]["constant_mse"]


def test_it_takes_vectors_of_any_size_from_a_file(examples, tmp_path):
    (tmp_path / "v.txt").write_text("3 2\nsalt 1 0\nnot 0 1\nunused 1 1\n")
    scorer = train(
        examples, "attention", TrainingOptions(compare=False, epochs=1, word_vectors=tmp_path / "v.txt")
    )
    assert scorer.vectors.matrix.shape == (5, 2)
    assert "cover" in scorer.notes[0]
