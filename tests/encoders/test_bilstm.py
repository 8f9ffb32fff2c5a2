import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from markbook.encoders.bilstm import BiLSTM, masked_mean


@pytest.mark.parametrize(("cell", "peer_class"), [("lstm", nn.LSTM), ("gru", nn.GRU)])
@pytest.mark.parametrize("lengths", [[3, 1, 5], [2, 60, 7, 1, 33, 2, 4, 9, 3, 58, 5, 1]])
def test_states_and_gradients_equal_those_of_packed_sequences(cell, peer_class, lengths):
    torch.manual_seed(0)
    ours, peer = BiLSTM(5, 4, layers=2, cell=cell), peer_class(5, 4, 2, bidirectional=True, batch_first=True)
    peer.load_state_dict(
        {
            f"{name[:-1]}{layer}{suffix}": value
            for suffix, stack in (("", ours.forwards), ("_reverse", ours.backwards))
            for layer, network in enumerate(stack)
            for name, value in network.state_dict().items()
        }
    )
    vectors = torch.randn(len(lengths), max(lengths) + 2, 5, requires_grad=True)
    packed = pack_padded_sequence(vectors, lengths, batch_first=True, enforce_sorted=False)
    expected = pad_packed_sequence(peer(packed)[0], batch_first=True, total_length=vectors.shape[1])[0]
    states = ours(vectors, torch.tensor(lengths))
    torch.testing.assert_close(states, expected)
    torch.testing.assert_close(*(torch.autograd.grad(s.square().sum(), vectors) for s in (states, expected)))


def test_an_empty_sequence_is_all_zeros():
    lengths = torch.tensor([0, 2])
    means = masked_mean(BiLSTM(3, 2)(torch.ones(2, 2, 3), lengths), lengths)
    assert not means[0].any() and means[1].all()


def test_the_mean_ignores_padding():
    states = torch.tensor([[[1.0], [3.0], [99.0]]])
    assert masked_mean(states, torch.tensor([2])).item() == 2
