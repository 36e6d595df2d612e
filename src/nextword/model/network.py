"""The language model: embed each word, run the recurrent stack, score every possible next word."""

from dataclasses import dataclass, fields

import torch
from torch import Tensor, nn
from torch.nn import functional

from nextword.model.recurrent import LockedDropout, RecurrentStack, State, layer_widths
from nextword.project.params import Cell, Connection, Run
from nextword.tokens.texts import Batch, Integers
from nextword.tokens.vocabulary import END


@dataclass(frozen=True)
class Architecture:
    cell: Cell
    words: int
    embedding: int
    units: int
    layers: int
    tied: bool
    dropout: float
    connection: Connection = "plain"

    @classmethod
    def of(cls, run: Run, words: int) -> "Architecture":
        return cls(words=words, **run.model_dump(include={field.name for field in fields(cls)}))

    @property
    def rough_parameters(self) -> int:
        """The size of the matrices, known without building them. Every cell counts as an LSTM."""
        *inputs, top = layer_widths(self.embedding, self.units, self.layers, self.connection)
        recurrent = 4 * self.units * (sum(inputs) + self.units * self.layers)
        return (
            self.words * self.embedding
            + recurrent
            + top * (self.embedding if self.tied else self.words)
        )


class LanguageModel(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = shape = architecture
        self.embedding = _word_vectors(shape.words, shape.embedding)
        self.input_norm = nn.LayerNorm(shape.embedding)
        nn.init.constant_(self.input_norm.weight, 0.4)  # so that the gates do not start saturated
        self.dropout = LockedDropout(shape.dropout)
        self.recurrent = RecurrentStack(
            shape.cell, shape.embedding, shape.units, shape.layers, shape.dropout, shape.connection
        )
        width = shape.embedding if shape.tied else self.recurrent.width
        self.projection = nn.Linear(self.recurrent.width + width, width) if shape.tied else None
        self.output_norm = nn.LayerNorm(width)
        self.untied_weight = None if shape.tied else _word_vectors(shape.words, width)
        self.output_bias = nn.Parameter(torch.zeros(shape.words))

    def forward(self, batch: Batch, state: State | None = None) -> tuple[Tensor, State]:
        """The features (targets, width) that predict each target, and the state to go on from."""
        vectors = self.embed(self.tensor(batch.inputs))
        return self.read(vectors, state, self.tensor(batch.positions))

    def embed(self, ids: Tensor) -> Tensor:
        """(steps, rows) to (steps, rows, embedding)."""
        vectors: Tensor = self.dropout(self.input_norm(lookup(self.embedding, ids)))
        return vectors

    def read(
        self, vectors: Tensor, state: State | None, positions: Tensor | None = None
    ) -> tuple[Tensor, State]:
        """The features at some positions of the flattened steps and rows, or at the last step."""
        outputs, state = self.recurrent(vectors, state)
        if self.projection is not None:
            # The last word goes straight to the output too, which frees the state for older ones.
            outputs = torch.cat([outputs, vectors.to(outputs.dtype)], dim=-1)
        outputs = outputs[-1] if positions is None else outputs.flatten(0, 1)
        if self.projection is not None:
            outputs = self.projection(outputs)
        if positions is not None and len(positions) < len(outputs):
            outputs = outputs.index_select(0, positions)  # padding stops here
        features = self.output_norm(outputs.float())
        if self.training and positions is not None:
            # After the norm: before it, dropout holds overfitting back far less.
            rows = vectors.shape[1]
            mask = self.dropout(features.new_ones(1, rows, features.shape[1]))[0]
            features = features * mask[positions % rows]
        return features, state

    def output_layer(self, words: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Weights (words, width) and biases (words,) that score the given words, or all of them."""
        weight = self.embedding if self.untied_weight is None else self.untied_weight
        # Padding and <start> never come next, so they get no probability at all.
        bias = functional.pad(self.output_bias[END:], (END, 0), value=-torch.inf)
        if words is None:
            return weight, bias
        return lookup(weight, words), bias.index_select(0, words)

    def logits(self, features: Tensor) -> Tensor:
        """(targets, width) to (targets, words)."""
        return functional.linear(features, *self.output_layer())

    @torch.no_grad()
    def start_from_unigram(self, counts: Integers) -> None:
        """Word frequencies are known, so no steps need be spent on learning them."""
        smoothed = self.tensor(counts).clamp(min=1)
        self.output_bias.copy_((smoothed / smoothed.sum()).log())

    def tensor(self, array: Integers) -> Tensor:
        """Move ids to the model's device without making the host wait."""
        ids = torch.from_numpy(array)
        if self.embedding.is_cpu:
            return ids
        return ids.pin_memory().to(self.embedding.device, non_blocking=True)

    def count_parameters(self) -> int:
        return sum(parameter.numel() for parameter in self.parameters())


def lookup(table: Tensor, ids: Tensor) -> Tensor:
    """Rows of a table. A sparse gradient spares the CPU from filling a whole table with zeros."""
    return functional.embedding(ids, table, sparse=table.is_cpu and table.grad is not None)


def _word_vectors(words: int, width: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(words, width).normal_(std=0.05))
