"""A classifier or tagger as a graph for ONNX, which has recurrent operators of its own."""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from nextword.corpus.text.codec import PAD
from nextword.model.labellers import ClassifierNetwork, TaggerNetwork, share_of_each

# ONNX's operator for each cell, where its gates are among torch's, and its settings.
OPERATORS: dict[str, tuple[str, list[int], dict[str, Any]]] = {
    "rnn": ("RNN", [0], {}),
    "gru": ("GRU", [1, 0, 2], {"linear_before_reset": 1}),
    "lstm": ("LSTM", [0, 3, 1, 2], {}),
}


class WholeText(nn.Module):
    """One text, as the rows that `exported.rows_of` gives, to its scores and its vector."""

    def __init__(self, network: ClassifierNetwork | TaggerNetwork, opset: int) -> None:
        super().__init__()
        self.network = network = copy.deepcopy(network).cpu()
        stack: Any = network.recurrent
        for layers in (stack.layers, stack.backwards):
            for depth, layer in enumerate(layers):
                layers[depth] = _Operator(layer, network.architecture.cell, opset)
        stack._run = lambda layer, inputs, before: (layer(inputs), before)
        self.pool = network.pool

    def forward(self, features: Tensor, lengths: Tensor, own: Tensor) -> tuple[Tensor, Tensor]:
        """(steps, rows, features), (rows,) and (steps, rows)."""
        network, real = self.network, (features != PAD)[..., 1:, None]
        table = nn.functional.embedding(features, network.embedding)
        shared = (table[..., 1:, :] * real).sum(2) * share_of_each(real.sum(2).float())
        found = network(network.input_norm(table[..., 0, :] + shared), lengths)
        steps, rows = (torch.arange(size) for size in own.shape)
        first = (steps[:, None] == 0) & (rows == 0)
        last = (steps[:, None] == lengths - 1) & (rows == own.shape[1] - 1)
        pooled = self.pool.over_steps(found, own, first, last)
        vector = pooled.max(0).values if self.pool.kind == "max" else pooled.sum(0)
        vector = vector / own.sum() if self.pool.kind == "mean" else vector
        if isinstance(network, ClassifierNetwork):
            return network.logits(vector[None, None])[0, 0].softmax(0), vector
        return network.logits(found), vector


class _Operator(nn.Module):
    def __init__(self, layer: Any, cell: str, opset: int) -> None:
        super().__init__()
        self.name, order, self.settings = OPERATORS[cell]
        self.units, self.opset = layer.hidden_size, opset
        of_input, of_state, *biases = (
            each.detach().unflatten(0, (len(order), -1))[order].flatten(0, 1)[None]
            for each in layer.all_weights[0]
        )
        self.weights = nn.ParameterList([of_input, of_state, torch.cat(biases, dim=1)])

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.onnx.ops.symbolic(
            self.name,
            [inputs, *self.weights],
            self.settings | {"hidden_size": self.units},
            dtype=inputs.dtype,
            shape=(inputs.shape[0], 1, inputs.shape[1], self.units),
            version=self.opset,
        )[:, 0]
