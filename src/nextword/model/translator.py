"""The translator: an encoder reads the source, and a language model writes while it looks back.

Attention comes after a recurrent layer, not inside it, so that each layer still runs over a whole
text in one call.
"""

from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn

from nextword.corpus.text.codec import PAD
from nextword.model.affixes import Affixes
from nextword.model.encoder import Architecture, Encoder
from nextword.model.network import LanguageModel
from nextword.model.recurrent import RecurrentStack, State
from nextword.tokens.texts import Batch

MEMORY = 10  # steps, for a new unit
SHARPNESS = 2  # times the usual scale of attention's scores, so that it learns to focus sooner


@dataclass(frozen=True)
class Source:
    """What the decoder can look back at."""

    keys: Tensor  # (rows, steps, width): what each word is found by
    values: Tensor  # (rows, steps, width): what it then says
    padding: Tensor  # (rows, 1, steps): minus infinity where there is no word, and else 0

    def __getitem__(self, rows: Any) -> Source:
        return Source(self.keys[rows], self.values[rows], self.padding[rows])


class Attention(nn.Module):
    def __init__(self, units: int, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(units, width)

    def forward(self, outputs: Tensor, source: Source) -> tuple[Tensor, Tensor]:
        """(steps, rows, units) to the context (steps, rows, width), and the weights."""
        queries = self.query(outputs).transpose(0, 1)
        scores = queries @ source.keys.mT * (SHARPNESS * queries.shape[-1] ** -0.5)
        weights = (scores + source.padding).softmax(-1)
        return (weights @ source.values).transpose(0, 1), weights


class TranslatorNetwork(LanguageModel):
    def __init__(self, shape: Architecture) -> None:
        width, units = shape.embedding, shape.units
        context = width if shape.attention else 0
        super().__init__(replace(shape, layers=1, bidirectional=False), context, MEMORY)
        self.architecture = shape
        self.encoder = Encoder(replace(shape, words=shape.source_words), MEMORY)
        sizes = units + context, units, shape.layers
        self.above = RecurrentStack(
            shape.cell, *sizes, shape.dropout, shape.connection, memory=MEMORY
        )
        read = self.encoder.recurrent.width
        self.bridge = nn.Linear(read, (1 + shape.layers) * self.recurrent.parts * units)
        self.keys_and_values = nn.Linear(read, 2 * width) if shape.attention else None
        self.attention = nn.ModuleList(Attention(units, width) for _ in range(2 * shape.attention))
        if self.projection and shape.attention:  # at first, what it looks at goes straight through
            self.projection.weight.data[:, -width:] += torch.eye(width)

    def encode_source(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """(steps, rows), padded, to each word's vector, and what the encoder has made of it."""
        vectors = self.encoder.embed(ids)
        return vectors, self.encoder.recurrent(vectors, None, (ids != PAD).sum(0))[0]

    def read_source(self, ids: Tensor) -> tuple[Source, State]:
        """(steps, rows), padded, to what may be looked at, and the decoder's first state."""
        vectors, outputs = self.encode_source(ids)
        keys = values = vectors[..., :0]
        if self.keys_and_values:
            keys, values = self.keys_and_values(self.dropout(outputs)).chunk(2, -1)
            keys, values = keys + vectors, values + vectors  # a short way to each word itself
        padding = torch.where(ids == PAD, -torch.inf, 0).T[:, None]
        source = Source(
            keys.transpose(0, 1).contiguous(), values.transpose(0, 1).contiguous(), padding
        )
        return source, self._first_state(outputs, (ids != PAD).sum(0))

    def write(self, ids: Tensor, state: State, source: Source) -> tuple[Tensor, State, Tensor]:
        """(steps, rows) to the features that predict each next word, and the last attention."""
        vectors = self.embed(ids)
        below, first = self.recurrent(vectors, state[:1])
        context, _ = self._attend(0, below, source)
        above, others = self.above(self.dropout(torch.cat([below, context], dim=-1)), state[1:])
        outputs = below + above[..., -self.architecture.units :]  # the top layer's own
        context, weights = self._attend(1, outputs, source)
        features = self.project(outputs, torch.cat([vectors, context], dim=-1))
        return features, torch.cat([first, others]), weights

    def read_pairs(self, sources: Batch, targets: Batch) -> tuple[Tensor, Tensor]:
        """The targets' features (targets, width), and the attention (rows, steps, source steps)."""
        source, state = self.read_source(self.tensor(sources.inputs))
        features, _, weights = self.write(self.tensor(targets.inputs), state, source)
        return features.flatten(0, 1).index_select(0, self.tensor(targets.positions)), weights

    def word_vectors(self) -> dict[nn.Parameter, Affixes | None]:
        return super().word_vectors() | self.encoder.word_vectors()

    def _first_state(self, outputs: Tensor, lengths: Tensor) -> State:
        """From where the encoder stopped: at the last word or, going backwards, at the first."""
        last = outputs[lengths - 1, torch.arange(len(lengths), device=lengths.device)]
        stopped = torch.where(self.encoder.recurrent.reads_backwards(last), outputs[0], last)
        shape = -1, self.recurrent.parts, self.architecture.units
        state: State = self.bridge(stopped).float().tanh().unflatten(1, shape).permute(1, 2, 0, 3)
        return state.contiguous()

    def _attend(self, layer: int, outputs: Tensor, source: Source) -> tuple[Tensor, Tensor]:
        if not self.attention:
            return outputs[..., :0], source.padding.softmax(-1).expand(-1, len(outputs), -1)
        found: tuple[Tensor, Tensor] = self.attention[layer](outputs, source)
        return found
