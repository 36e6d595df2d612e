"""The recurrent stack: vectors in, vectors out, and a state carried between calls."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from nextword.model import cpu_cells
from nextword.project.params import Cell, Connection


@dataclass(frozen=True)
class Kernels:
    layer: type[nn.RNN | nn.GRU | nn.LSTM]  # holds the weights
    one_step: Callable[..., Any]  # costs far less to call than these two, which run a sequence
    on_cpu: Callable[..., Any]
    on_gpu: Callable[..., Any]


CELLS: dict[Cell, Kernels] = {
    "rnn": Kernels(nn.RNN, torch.rnn_tanh_cell, cpu_cells.rnn_tanh, torch.rnn_tanh),
    "gru": Kernels(nn.GRU, torch.gru_cell, cpu_cells.gru, torch.gru),
    "lstm": Kernels(nn.LSTM, torch.lstm_cell, torch.lstm, torch.lstm),
}

LONGEST_MEMORY = 100  # steps, that a new unit may keep its state for

# (layers, parts, rows, units): the hidden state and, for an LSTM, the cell state too.
State = Tensor


class LockedDropout(nn.Module):
    """Dropout with one mask for all time steps, so that it does not erase a memory step by step."""

    keep: Tensor  # not a plain number, which a GPU's recording of a step would never read again

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate, self.is_used = rate, rate > 0
        self.register_buffer("keep", torch.tensor(1.0 - rate), persistent=False)

    def set_rate(self, rate: float) -> None:
        self.rate = rate
        self.keep.fill_(1 - rate)

    def forward(self, inputs: Tensor) -> Tensor:
        if not (self.training and self.is_used):
            return inputs
        mask = torch.bernoulli(self.keep.expand(inputs.shape[1:])) / self.keep
        return inputs * mask.to(inputs.dtype)


class RecurrentStack(nn.Module):
    def __init__(
        self,
        cell: Cell,
        inputs: int,
        units: int,
        layers: int,
        dropout: float,
        connection: Connection = "plain",
    ) -> None:
        super().__init__()
        self.units, self.connection = units, connection
        self.parts = 2 if cell == "lstm" else 1
        self.dropout = LockedDropout(dropout)
        self.kernels = CELLS[cell]
        dense = connection == "dense"  # each layer reads the input and all the layers below
        widths = [inputs, *(inputs + units * n if dense else units for n in range(1, layers))]
        self.width = units * layers if dense else units
        self.layers = nn.ModuleList(self.kernels.layer(width, units) for width in widths)
        gates = layers - 1 if connection == "highway" else 0
        self.gates = nn.ModuleList(nn.Linear(units, units) for _ in range(gates))
        if cell != "rnn":  # it has no gates
            for layer in self.layers:
                _spread_memory(layer)

    def forward(self, vectors: Tensor, state: State | None) -> tuple[Tensor, State]:
        """(steps, rows, inputs) to (steps, rows, width). No state means a state of zeros."""
        if state is None:
            state = self.zero_state(vectors)
        outputs, new_state = vectors, []
        for depth, layer in enumerate(self.layers):
            inputs = self.dropout(outputs) if depth else vectors
            if depth and self.connection == "dense":
                inputs = torch.cat([vectors.to(inputs.dtype), inputs], dim=-1)
            own, after = self._run(layer, inputs, state[depth])
            outputs = self._join(outputs, own, depth) if depth else own
            new_state.append(after.float())
        return outputs, torch.stack(new_state)

    def zero_state(self, like: Tensor) -> State:
        return like.new_zeros(len(self.layers), self.parts, like.shape[1], self.units)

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
        paired, weights = self.parts == 2, layer.all_weights[0]
        if inputs.shape[0] == 1 and not self.training:
            hidden = before.unbind() if paired else before[0]
            after = self.kernels.one_step(inputs[0], hidden, *weights)
            after = torch.stack(after) if paired else after[None]
            return after[:1], after
        weights[1] = self.dropout(weights[1][None])[0]  # the state's weights are dropped too
        run = self.kernels.on_cpu if inputs.is_cpu else self.kernels.on_gpu
        # Biases, one layer, no dropout of its own, a backward pass to come?, one way, time first.
        options = True, 1, 0.0, torch.is_grad_enabled(), False, False
        outputs, *after = run(inputs, before.split(1) if paired else before, weights, *options)
        return outputs, torch.cat([part.float() for part in after])


@torch.no_grad()
def _spread_memory(layer: nn.Module) -> None:
    """Start some units remembering for a step or two and some for long, so gradients reach back."""
    # An LSTM's gates are input, forget, cell and output; a GRU's are reset, update and new.
    lstm = isinstance(layer, nn.LSTM)
    first, keep, *_ = layer.get_parameter("bias_ih_l0").chunk(4 if lstm else 3)
    keep.copy_(torch.linspace(0, 1, len(keep)) ** 2 * math.log(LONGEST_MEMORY))
    if lstm:
        first.copy_(-keep)  # a unit that keeps more lets less in, as a GRU's does by design
    layer.get_parameter("bias_hh_l0").zero_()
