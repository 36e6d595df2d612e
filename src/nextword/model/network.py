"""The language model: embed each word, run the recurrent stack, score every possible next word."""

import copy
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from nextword.corpus.text.codec import END
from nextword.model.affixes import Affixes
from nextword.model.encoder import Architecture, Encoder, lookup, new_word_vectors
from nextword.model.recurrent import LONGEST_MEMORY, State
from nextword.tokens.texts import Batch, Integers


class Gate(nn.Module):
    """SwiGLU: one view of the input opens or shuts another, which a linear layer cannot do."""

    def __init__(self, inputs: int, width: int, outputs: int) -> None:
        super().__init__()
        self.opening, self.value = nn.Linear(inputs, width), nn.Linear(inputs, width)
        self.output = nn.Linear(width, outputs, bias=False)

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.output(functional.silu(self.opening(inputs)) * self.value(inputs))
        return outputs


class LanguageModel(Encoder):
    def __init__(self, shape: Architecture, context: int = 0, memory: int = LONGEST_MEMORY) -> None:
        """`context` is the width of whatever else the projection is given."""
        super().__init__(shape, memory)
        width = shape.embedding if shape.tied else self.recurrent.width
        both = self.recurrent.width + width + context
        self.projection = nn.Linear(both, width) if shape.tied else None
        self.gate = Gate(both, shape.gate, width) if shape.gate else None
        self.output_norm = nn.LayerNorm(width)
        nn.init.constant_(self.output_norm.weight, 0.7)  # so that the first guesses are mild
        self.untied_weight = None if shape.tied else new_word_vectors(shape.words, width)
        self.output_bias = nn.Parameter(torch.zeros(shape.words))
        # A label shifts each word's vector, and the features. Row 0 is no label, and stays zero.
        self.shifts = None
        if shape.conditions:
            self.shifts = nn.Embedding(1 + shape.conditions, shape.embedding + width, padding_idx=0)
            nn.init.zeros_(self.shifts.weight)

    def forward(
        self, ids: Tensor, state: State | None = None, conditions: Tensor | None = None
    ) -> tuple[Tensor, State]:
        """(steps, rows) to the features (steps, rows, width) that predict each next word."""
        of_input, of_output = self._shifts(conditions)
        vectors = self.embed(ids) + of_input
        outputs, state = self.recurrent(vectors, state)
        return self.project(outputs, vectors) + of_output, state

    @torch.no_grad()
    def given(self, condition: int) -> LanguageModel:
        """A plain model that is always given this label: the shifts go into two biases."""
        plain = copy.deepcopy(self)
        of_input, of_output = self._shifts(self.tensor(np.array([condition])))
        plain.input_norm.bias.add_(of_input[0])
        plain.output_norm.bias.add_(of_output[0])
        plain.shifts = None
        return plain

    def _shifts(self, conditions: Tensor | None) -> tuple[Any, Any]:
        if conditions is None or self.shifts is None:
            return 0, 0
        both, width = self.shifts(conditions), self.architecture.embedding
        return both[..., :width], both[..., width:]

    def encode(self, ids: Tensor, state: State | None) -> tuple[Tensor, State]:
        """(steps, rows) to each word's vector, beside what the stack has made of it."""
        vectors = self.embed(ids)
        outputs, state = self.recurrent(vectors, state)
        return torch.cat([vectors, outputs], dim=-1), state

    def project(self, outputs: Tensor, vectors: Tensor) -> Tensor:
        if self.projection is not None:
            # The last word goes straight to the output too, which frees the state for older ones.
            both = torch.cat([outputs, vectors.to(outputs.dtype)], dim=-1)
            outputs = self.projection(both) + (self.gate(both) if self.gate else 0)
        # After the norm: before it, dropout holds overfitting back far less.
        features: Tensor = self.dropout(self.output_norm(outputs.float()))
        return features

    def logits(self, features: Tensor) -> Tensor:
        """(targets, width) to a score for every word: (targets, words)."""
        return functional.linear(features, *self.output_layer())

    def read(self, batch: Batch, state: State | None = None) -> tuple[Tensor, State]:
        """The features (targets, width) of a batch. Its padding stops here."""
        conditions = None if batch.conditions is None else self.tensor(batch.conditions)
        features, after = self(self.tensor(batch.inputs), state, conditions)
        return features.flatten(0, 1).index_select(0, self.tensor(batch.positions)), after

    def output_layer(self, words: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Weights (words, width) and biases (words,) that score the given words, or all of them."""
        untied = self.untied_weight
        weight = self.vectors_of(words) if untied is None else lookup(untied, words)
        # Padding and <start> never come next, so they get no probability at all.
        bias = functional.pad(self.output_bias[END:], (END, 0), value=-torch.inf)
        return weight, bias if words is None else bias.index_select(0, words)

    def word_vectors(self) -> dict[nn.Parameter, Affixes | None]:
        untied = self.untied_weight
        return super().word_vectors() | ({} if untied is None else {untied: None})

    @torch.no_grad()
    def initialize(self, vectors: Tensor, counts: Integers) -> None:
        """No steps need be spent on learning what counting can tell."""
        self.embedding.copy_(vectors)
        smoothed = self.tensor(counts).clamp(min=1)
        self.output_bias.copy_((smoothed / smoothed.sum()).log())
