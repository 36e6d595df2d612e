"""What every task's network begins with: a vector for each word, and the recurrent stack."""

from dataclasses import dataclass, fields
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, distributed, nn
from torch.nn import functional

from nextword.model.affixes import Affixes
from nextword.model.recurrent import LONGEST_MEMORY, LockedDropout, RecurrentStack
from nextword.project.params import Cell, Connection, Pooling, Run

GATE_WIDTH = 2  # times the embedding's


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
    gate: int = 0  # the width of the projection's gated branch; a model of version 1 has none
    bidirectional: bool = False
    conditions: int = 0  # the labels that a language model may be given
    # Only a translator heeds these.
    source_words: int = 0
    attention: bool = True
    # And only a classifier or tagger these.
    pooling: Pooling = "max"
    outputs: int = 0
    seq_len: int = 0  # the most words that are read as one row

    @classmethod
    def of(cls, run: Run, words: int, **own: Any) -> Architecture:
        given = run.model_dump(include={field.name for field in fields(cls)})
        given["gate"] = GATE_WIDTH * run.embedding if run.tied else 0
        return cls(words=words, **given | own)


class Encoder(nn.Module):
    inherited_word_rate = 1.0  # the share of the usual rate, for word vectors from a parent

    def __init__(self, architecture: Architecture, memory: int = LONGEST_MEMORY) -> None:
        super().__init__()
        self.architecture = shape = architecture
        self.embedding = new_word_vectors(shape.words, shape.embedding)
        self.affixes: Affixes | None = None  # only while it trains
        self.input_norm = nn.LayerNorm(shape.embedding)
        nn.init.constant_(self.input_norm.weight, 0.4)  # so that the gates do not start saturated
        self.dropout = LockedDropout(shape.dropout)
        sizes = shape.embedding, shape.units, shape.layers
        self.recurrent = RecurrentStack(
            shape.cell, *sizes, shape.dropout, shape.connection, shape.bidirectional, memory
        )

    def embed(self, ids: Tensor) -> Tensor:
        """(steps, rows) to (steps, rows, embedding)."""
        vectors: Tensor = self.dropout(self.input_norm(self.vectors_of(ids)))
        return vectors

    def vectors_of(self, ids: Tensor | None = None) -> Tensor:
        """Of the given words, or of all."""
        own = lookup(self.embedding, ids)
        if self.affixes is None:
            return own
        shared: Tensor = self.affixes(torch.arange(len(own)).to(own.device) if ids is None else ids)
        return own + shared

    @torch.no_grad()
    def fold_affixes(self) -> None:
        """Once training is over, one table gives the same vectors."""
        for part in self.modules():
            if isinstance(part, Encoder):
                part.embedding.copy_(part.vectors_of())
                part.affixes = None

    def set_dropout(self, rate: float) -> None:
        for part in self.modules():
            if isinstance(part, LockedDropout):
                part.p = rate

    def word_vectors(self) -> dict[nn.Parameter, Affixes | None]:
        """The tables with a row for each word, and what their rows share."""
        return {self.embedding: self.affixes}

    def tensor(self, array: NDArray[Any]) -> Tensor:
        """Move ids to the model's device without making the host wait."""
        ids = torch.from_numpy(array)
        if self.embedding.is_cpu:
            return ids
        return ids.pin_memory().to(self.embedding.device, non_blocking=True)

    def count_parameters(self) -> int:
        return sum(parameter.numel() for parameter in self.parameters())


def lookup(table: Tensor, ids: Tensor | None) -> Tensor:
    """Some rows of a table, or all."""
    # A sparse gradient spares the CPU a whole table of zeros, but processes exchange dense ones.
    sparse = table.is_cpu and not distributed.is_initialized()
    return table if ids is None else functional.embedding(ids, table, sparse=sparse)


def new_word_vectors(words: int, width: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(words, width).normal_(std=0.05))
