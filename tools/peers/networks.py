"""Paper 1's networks in PyTorch, and a plain training loop."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

BATCH = 128
CLASSES = 3


def after_convolution(channels: int, dropout: float = 0, pool: int = 1) -> list[nn.Module]:
    layers = [nn.BatchNorm1d(channels, 1e-3, 0.01), nn.LeakyReLU(0.3, inplace=True)]
    return layers + [nn.Dropout(dropout)] * (dropout > 0) + [nn.MaxPool1d(pool)] * (pool > 1)


class Branches(nn.ModuleList):
    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([branch(x) for branch in self], 1)


def dilated_cnn(
    pairs: int, filters: int = 16, c6_filters: int = 8, c6_kernel: int = 4, d2_units: int = 16
) -> nn.Sequential:
    """All but its last three layers give the embedding."""
    return nn.Sequential(
        Branches(nn.Conv1d(pairs, filters, 15, padding=7 * d, dilation=d) for d in (1, 3, 7, 15)),
        *after_convolution(4 * filters, 0.5),
        nn.Conv1d(4 * filters, 16, 3, stride=2, padding=1),
        *after_convolution(16),
        nn.Conv1d(16, c6_filters, c6_kernel),
        *after_convolution(c6_filters, 0.5, 2),
        nn.Flatten(),
        nn.Linear((27 - c6_kernel) // 2 * c6_filters, 64),
        nn.ReLU(),
        nn.Linear(64, d2_units),
        nn.ReLU(),
        nn.Linear(d2_units, CLASSES),
    )


def baseline_cnn() -> nn.Sequential:
    return nn.Sequential(
        nn.Conv1d(23, 256, 8),
        *after_convolution(256, 0.5, 8),
        nn.Conv1d(256, 128, 8),
        *after_convolution(128, 0.7, 8),
        nn.Flatten(),
        nn.Linear(14 * 128, 64),
        nn.ReLU(),
        nn.Linear(64, CLASSES),
    )


class DropoutLstm(nn.Module):
    """A layer with a recurrent dropout mask for each gate, which nn.LSTM does not have."""

    def __init__(self, units: int, dropout: float) -> None:
        super().__init__()
        self.project = nn.Linear(64, 4 * units)
        self.recurrent = nn.Parameter(torch.randn(4, units, units) / (4 * units) ** 0.5)
        self.units, self.dropout = units, dropout

    def forward(self, packed: Tensor, active: Sequence[int]) -> Tensor:
        output = cell = packed.new_zeros(active[0], self.units)
        masks = functional.dropout(packed.new_ones(4, *output.shape), self.dropout, self.training)
        outputs = []
        for projected in self.project(packed).view(-1, 4, self.units).split(list(active)):
            count = len(projected)
            gates = projected.transpose(0, 1).baddbmm(
                masks[:, :count] * output[:count], self.recurrent
            )
            admit, keep, emit = gates[:3].sigmoid()
            cell = torch.addcmul(keep * cell[:count], admit, gates[3].tanh())
            output = emit * cell.tanh()
            outputs.append(output)
        return torch.cat(outputs)


class SessionLstm(nn.Module):
    """Takes sessions x steps x 64, padded with NaN, and computes nothing for the padding."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList([DropoutLstm(64, 0.4), DropoutLstm(64, 0.3)])
        self.head = nn.Sequential(nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, CLASSES))

    def forward(self, sessions: Tensor) -> Tensor:
        lengths = sessions[:, :, 0].isfinite().sum(1)
        packed = nn.utils.rnn.pack_padded_sequence(sessions, lengths, True, enforce_sorted=False)
        x = packed.data
        for layer in self.layers:
            x = layer(x, packed.batch_sizes.tolist())
        step_starts = packed.batch_sizes.cumsum(0) - packed.batch_sizes
        return self.head(x[step_starts[lengths - 1] + packed.unsorted_indices])


def padded(sessions: Sequence[Tensor]) -> Tensor:
    return nn.utils.rnn.pad_sequence(list(sessions), batch_first=True, padding_value=torch.nan)


def train(
    network: nn.Module,
    data: tuple[Tensor, Tensor],
    validation: tuple[Tensor, Tensor],
    epochs: int,
    forward: Callable[[Tensor], Tensor] | None = None,
) -> None:
    """Class-weighted epochs, each with its validation pass. `forward` may be a compiled form."""
    forward = forward or network
    x, y = data
    weights = len(y) / CLASSES / y.bincount(minlength=CLASSES)
    optimiser = torch.optim.Adam(network.parameters(), 2e-4, eps=1e-7, fused=True)
    for _ in range(epochs):
        network.train()
        for rows in torch.randperm(len(y)).split(BATCH):
            optimiser.zero_grad()
            functional.cross_entropy(forward(x[rows]), y[rows], weights).backward()
            optimiser.step()
        network.eval()
        with torch.no_grad():
            logits = torch.cat([network(batch) for batch in validation[0].split(BATCH)])
            functional.cross_entropy(logits, validation[1], weights).item()
