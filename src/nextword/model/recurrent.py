"""The recurrent stack: vectors in, vectors out, and a state carried between calls."""

import torch
from torch import Tensor, nn

from nextword.model.cpu_cells import GRU, RNN
from nextword.project.params import Cell

CELLS: dict[Cell, type[nn.RNN | nn.GRU | nn.LSTM]] = {"rnn": RNN, "gru": GRU, "lstm": nn.LSTM}

# (layers, parts, rows, units): the hidden state and, for an LSTM, the cell state too.
State = Tensor


class LockedDropout(nn.Dropout):
    """Dropout with one mask for all time steps, so that it does not erase a memory step by step."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or self.p == 0:
            return input
        return input * super().forward(torch.ones_like(input[:1]))


class RecurrentStack(nn.Module):
    def __init__(self, cell: Cell, inputs: int, units: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.units = units
        self.parts = 2 if cell == "lstm" else 1
        self.dropout = LockedDropout(dropout)
        widths = [inputs] + [units] * (layers - 1)
        self.layers = nn.ModuleList(CELLS[cell](width, units) for width in widths)
        if cell == "lstm":
            for layer in self.layers:
                _open_forget_gate(layer)

    def forward(self, vectors: Tensor, state: State | None) -> tuple[Tensor, State]:
        """(steps, rows, inputs) to (steps, rows, units). No state means a state of zeros."""
        if state is None:
            state = vectors.new_zeros(len(self.layers), self.parts, vectors.shape[1], self.units)
        new_state = []
        for layer, before in zip(self.layers, state, strict=True):
            vectors = self.dropout(vectors) if new_state else vectors  # only between layers
            if self.parts == 2:
                vectors, after = layer(vectors, before.split(1))
                new_state.append(torch.cat([part.float() for part in after]))
            else:
                vectors, after = layer(vectors, before)
                new_state.append(after.float())
        return vectors, torch.stack(new_state)


@torch.no_grad()
def _open_forget_gate(lstm: nn.Module) -> None:
    """Start by remembering, so that early gradients reach back. The gates are i, f, g, o."""
    lstm.get_parameter("bias_ih_l0").chunk(4)[1].fill_(1)
    lstm.get_parameter("bias_hh_l0").chunk(4)[1].zero_()
