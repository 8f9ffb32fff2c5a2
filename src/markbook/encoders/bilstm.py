"""A bidirectional LSTM or GRU over padded sequences, whose states never depend on the padding."""

import torch
from torch import Tensor, nn

# A call has a fixed cost, about that of this many tokens; splitting a batch must save more.
_TOKENS_PER_CALL = 256


class BiLSTM(nn.Module):
    """(batch, time, inputs) and lengths -> (batch, time, 2 x hidden), zero at the padding.

    Packed sequences would mask the padding, but on a CPU they bypass the fused oneDNN kernel.
    So each direction is a one-way network over right-padded input, the backward one reading each
    sequence reversed within its own length, and rows of similar length run together.
    """

    def __init__(
        self, inputs: int, hidden: int, *, layers: int = 1, cell: str = "lstm", dropout: float = 0.0
    ) -> None:
        super().__init__()
        network = {"lstm": nn.LSTM, "gru": nn.GRU}[cell]
        sizes = [inputs] + [2 * hidden] * (layers - 1)
        self.forwards = nn.ModuleList(network(size, hidden) for size in sizes)
        self.backwards = nn.ModuleList(network(size, hidden) for size in sizes)
        self.between_layers = nn.Dropout(dropout)
        self.size = 2 * hidden

    def forward(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        lengths = lengths.to(vectors.device)
        ordered, order = lengths.sort(descending=True, stable=True)
        widths = ordered.clamp(min=1).tolist()
        counts = _group_sizes(widths) if vectors.device.type == "cpu" else [len(widths)]
        if len(counts) == 1:
            return self._states(vectors, lengths)
        parts, start = [], 0
        for rows in vectors.index_select(0, order).split(counts):
            states = self._states(rows[:, : widths[start]], ordered[start : start + len(rows)])
            parts.append(nn.functional.pad(states, (0, 0, 0, vectors.shape[1] - widths[start])))
            start += len(rows)
        return torch.cat(parts).index_select(0, order.argsort())

    def _states(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        rows, width, _ = vectors.shape
        time = torch.arange(width, device=vectors.device)[:, None]
        real = time < lengths
        mirrored = torch.where(real, lengths - 1 - time, time) * rows
        mirrored = (mirrored + torch.arange(rows, device=vectors.device)).flatten()

        def reverse(states: Tensor) -> Tensor:
            return states.flatten(0, 1).index_select(0, mirrored).view(width, rows, -1)

        states = vectors.transpose(0, 1).contiguous()
        for layer, (ahead, behind) in enumerate(zip(self.forwards, self.backwards, strict=True)):
            if layer:
                states = self.between_layers(states)
            states = torch.cat([ahead(states)[0], reverse(behind(reverse(states))[0])], dim=-1)
        return (states * real[..., None]).transpose(0, 1)


def mask_of(lengths: Tensor, width: int) -> Tensor:
    """(batch, width), true at real positions."""
    return torch.arange(width, device=lengths.device) < lengths[:, None]


def masked_mean(states: Tensor, lengths: Tensor) -> Tensor:
    """The mean over the real positions of (batch, time, size); zero for an empty sequence."""
    lengths = lengths.to(states.device)
    total = (states * mask_of(lengths, states.shape[1])[..., None]).sum(1)
    return total / lengths.clamp(min=1)[:, None]


def _group_sizes(widths: list[int]) -> list[int]:
    """Cut descending lengths where that saves the most padding, while it pays for another call."""
    savings = [(widths[0] - width) * (len(widths) - at) for at, width in enumerate(widths)]
    if max(savings) <= _TOKENS_PER_CALL:
        return [len(widths)]
    cut = savings.index(max(savings))
    return _group_sizes(widths[:cut]) + _group_sizes(widths[cut:])
