"""The recurrent stack: vectors in, vectors out, and a state carried between calls."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from nextword.model.cpu_cells import GRU, RNN
from nextword.project.params import Cell, Connection

# Each cell's layer, and torch's function for one step of it, which costs far less to call.
CELLS: dict[Cell, tuple[type[nn.RNN | nn.GRU | nn.LSTM], Callable[..., Any]]] = {
    "rnn": (RNN, torch.rnn_tanh_cell),
    "gru": (GRU, torch.gru_cell),
    "lstm": (nn.LSTM, torch.lstm_cell),
}

LONGEST_MEMORY = 100  # steps, that a new unit may keep its state for

# (layers, parts, rows, units): the hidden state and, for an LSTM, the cell state too.
State = Tensor


class LockedDropout(nn.Dropout):
    """Dropout with one mask for all time steps, so that it does not erase a memory step by step."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or self.p == 0:
            return input
        return input * super().forward(torch.ones_like(input[:1]))


class RecurrentStack(nn.Module):
    def __init__(
        self,
        cell: Cell,
        inputs: int,
        units: int,
        layers: int,
        dropout: float,
        connection: Connection = "plain",
        bidirectional: bool = False,
        memory: int = LONGEST_MEMORY,
    ) -> None:
        super().__init__()
        self.units, self.connection = units, connection
        self.parts = 2 if cell == "lstm" else 1
        self.dropout = LockedDropout(dropout)
        layer_type, self.one_step = CELLS[cell]
        dense = connection == "dense"  # each layer reads the input and all the layers below
        each = units * (2 if bidirectional else 1)  # the width of a layer's output
        widths = [inputs, *(inputs + each * n if dense else each for n in range(1, layers))]
        self.width = each * layers if dense else each
        self.layers = nn.ModuleList(layer_type(width, units) for width in widths)
        self.backwards = nn.ModuleList(layer_type(w, units) for w in widths if bidirectional)
        gates = layers - 1 if connection == "highway" else 0
        self.gates = nn.ModuleList(nn.Linear(each, each) for _ in range(gates))
        if cell != "rnn":  # it has no gates
            for layer in (*self.layers, *self.backwards):
                _spread_memory(layer, memory)

    def forward(
        self, vectors: Tensor, state: State | None, lengths: Tensor | None = None
    ) -> tuple[Tensor, State]:
        """(steps, rows, inputs) to (steps, rows, width). No state means a state of zeros.

        To read backwards too, it needs each row's length without padding. The state is that of
        the forward layers.
        """
        if state is None:
            state = self.zero_state(vectors)
        outputs, new_state = vectors, []
        for depth, layer in enumerate(self.layers):
            inputs = self.dropout(outputs) if depth else vectors
            if depth and self.connection == "dense":
                inputs = torch.cat([vectors.to(inputs.dtype), inputs], dim=-1)
            own, after = self._run(layer, inputs, state[depth])
            if self.backwards:
                assert lengths is not None
                zeros = torch.zeros_like(state[depth])
                back, _ = self._run(self.backwards[depth], _reversed(inputs, lengths), zeros)
                own = torch.cat([own, _reversed(back, lengths)], dim=-1)
            outputs = self._join(outputs, own, depth) if depth else own
            new_state.append(after.float())
        return outputs, torch.stack(new_state)

    def zero_state(self, like: Tensor) -> State:
        return like.new_zeros(len(self.layers), self.parts, like.shape[1], self.units)

    def reads_backwards(self, like: Tensor) -> Tensor:
        """(width,). Each layer's output is its forward units, and then any backward ones."""
        second = torch.arange(self.width, device=like.device) // self.units % 2 == 1
        return second & bool(self.backwards)

    def _join(self, below: Tensor, own: Tensor, depth: int) -> Tensor:
        match self.connection:
            case "plain":
                return own
            case "residual":
                return below + own
            case "highway":
                return below + torch.sigmoid(self.gates[depth - 1](below)) * (own - below)
            case "dense":
                return torch.cat([below, own], dim=-1)

    def _run(self, layer: Any, inputs: Tensor, before: Tensor) -> tuple[Tensor, Tensor]:
        """One layer, with its state as (parts, rows, units)."""
        paired = self.parts == 2
        if inputs.shape[0] == 1 and not self.training:
            hidden = before.unbind() if paired else before[0]
            after = self.one_step(inputs[0], hidden, *layer.all_weights[0])
            after = torch.stack(after) if paired else after[None]
            return after[:1], after
        outputs, after = layer(inputs, before.split(1) if paired else before)
        return outputs, torch.cat([part.float() for part in after]) if paired else after


def _reversed(vectors: Tensor, lengths: Tensor) -> Tensor:
    """Each row back to front, with its padding still last, where it can affect no word."""
    steps, rows = (torch.arange(size, device=vectors.device) for size in vectors.shape[:2])
    mirrored = torch.where(steps[:, None] < lengths, lengths - 1 - steps[:, None], steps[:, None])
    places = (mirrored * vectors.shape[1] + rows).flatten()
    return vectors.flatten(0, 1).index_select(0, places).view(vectors.shape)


@torch.no_grad()
def _spread_memory(layer: nn.Module, longest: int) -> None:
    """Start some units remembering for a step or two and some for long, so gradients reach back."""
    # An LSTM's gates are input, forget, cell and output; a GRU's are reset, update and new.
    lstm = isinstance(layer, nn.LSTM)
    first, keep, *_ = layer.get_parameter("bias_ih_l0").chunk(4 if lstm else 3)
    keep.copy_(torch.linspace(0, 1, len(keep)) ** 2 * math.log(longest))
    if lstm:
        first.copy_(-keep)  # a unit that keeps more lets less in, as a GRU's does by design
    layer.get_parameter("bias_hh_l0").zero_()
