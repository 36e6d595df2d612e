"""The language model: embed each word, run the recurrent stack, score every possible next word."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from nextword.corpus.text.codec import END
from nextword.model.encoder import Architecture, Encoder, lookup, new_word_vectors
from nextword.model.recurrent import State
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
    def __init__(self, shape: Architecture) -> None:
        super().__init__(shape)
        width = shape.embedding if shape.tied else self.recurrent.width
        both = self.recurrent.width + width
        self.projection = nn.Linear(both, width) if shape.tied else None
        self.gate = Gate(both, shape.gate, width) if shape.gate else None
        self.output_norm = nn.LayerNorm(width)
        nn.init.constant_(self.output_norm.weight, 0.7)  # so that the first guesses are mild
        self.untied_weight = None if shape.tied else new_word_vectors(shape.words, width)
        self.output_bias = nn.Parameter(torch.zeros(shape.words))

    def forward(self, ids: Tensor, state: State | None = None) -> tuple[Tensor, State]:
        """(steps, rows) to the features (steps, rows, width) that predict each next word."""
        vectors = self.embed(ids)
        outputs, state = self.recurrent(vectors, state)
        return self.project(outputs, vectors), state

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
        features, after = self(self.tensor(batch.inputs), state)
        return features.flatten(0, 1).index_select(0, self.tensor(batch.positions)), after

    def output_layer(self, words: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Weights (words, width) and biases (words,) that score the given words, or all of them."""
        untied = self.untied_weight
        weight = self.vectors_of(words) if untied is None else lookup(untied, words)
        # Padding and <start> never come next, so they get no probability at all.
        bias = functional.pad(self.output_bias[END:], (END, 0), value=-torch.inf)
        return weight, bias if words is None else bias.index_select(0, words)

    def word_vectors(self) -> list[nn.Parameter]:
        return [table for table in (self.embedding, self.untied_weight) if table is not None]

    @torch.no_grad()
    def start_from(self, vectors: Tensor, counts: Integers) -> None:
        """No steps need be spent on learning what counting can tell."""
        self.embedding.copy_(vectors)
        smoothed = self.tensor(counts).clamp(min=1)
        self.output_bias.copy_((smoothed / smoothed.sum()).log())
