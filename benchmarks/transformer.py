"""The strongest peer that we could make: a small Transformer, given all of nextword's recipe.

    python benchmarks/transformer.py TOKEN_STORE '{"layers": 2, "embedding": 128, "max_minutes": 1}'

Only the recurrent stack is replaced. So it has the same start, affixes, optimiser, sampled softmax
and precision as the LSTM, and what is compared is attention against recurrence.
"""

import json
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from nextword.model.devices import choose_device
from nextword.model.encoder import Architecture
from nextword.model.network import Gate, LanguageModel
from nextword.model.predictor import Predictor
from nextword.model.recurrent import LockedDropout
from nextword.project.params import Entry
from nextword.tasks.language import LANGUAGE, new_network
from nextword.tokens.store import load_store, load_texts
from nextword.training.loop import train
from nextword.training.process_group import ProcessGroup
from nextword.training.progress import Display

HEADS = 4
REACH = 64  # words that a layer looks back; each further layer adds as many


class Block(nn.Module):
    """Attention that fades with distance (ALiBi), and then a gated layer, as in Llama."""

    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))
        self.queries_keys_values = nn.Linear(width, 3 * width)
        self.merge = nn.Linear(width, width, bias=False)
        self.gate = Gate(width, inner, width)

    def forward(self, x: Tensor, past: Tensor, bias: Tensor, drop: nn.Module) -> tuple[Tensor, ...]:
        """`past` is the last keys and values, (2, rows, heads, REACH, head width)."""
        parts = self.queries_keys_values(self.norms[0](x)).unflatten(-1, (3, HEADS, -1))
        parts = parts.permute(2, 1, 3, 0, 4)
        known = torch.cat([past.to(parts.dtype), parts[1:]], dim=3)
        weights = (parts[0] @ known[0].mT * parts.shape[-1] ** -0.5 + bias.to(parts)).softmax(-1)
        x = x + drop(self.merge((weights @ known[1]).permute(2, 0, 1, 3).flatten(2)))
        return x + drop(self.gate(self.norms[1](x))), known[..., -REACH:, :]


class AttentionStack(nn.Module):
    """Its state is each layer's last keys and values, as in Transformer-XL."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.dropout = LockedDropout(shape.dropout)
        self.blocks = nn.ModuleList(
            Block(shape.embedding, shape.units) for _ in range(shape.layers)
        )

    def forward(self, vectors: Tensor, state: Any) -> tuple[Tensor, Tensor]:
        if state is None:
            _, rows, width = vectors.shape
            state = vectors.new_zeros(len(self.blocks), 2, rows, HEADS, REACH, width // HEADS)
        outputs, pasts = [], list(state)
        for x in vectors.split(REACH):
            bias = _distance_bias(len(x), x.device)
            for depth, block in enumerate(self.blocks):
                x, pasts[depth] = block(x, pasts[depth], bias, self.dropout)
            outputs.append(x)
        return torch.cat(outputs), torch.stack(pasts)


def _distance_bias(steps: int, device: torch.device) -> Tensor:
    places = torch.arange(REACH + steps, device=device)
    distance = places[REACH:, None] - places
    slopes = 4.0 ** -places[:HEADS, None, None]
    return (-slopes * distance).masked_fill((distance < 0) | (distance > REACH), -torch.inf)


class Transformer(LanguageModel):
    def __init__(self, shape: Architecture) -> None:
        # Its blocks have gates of their own. `units` is their width.
        super().__init__(replace(shape, units=shape.embedding, layers=1, gate=0))
        self.recurrent = AttentionStack(shape)  # type: ignore[assignment]


def main(folder: Path, settings: dict[str, Any]) -> None:
    store, task = (
        load_store(folder),
        replace(LANGUAGE, network=partial(new_network, kind=Transformer)),
    )
    run = task.settle(Entry(cell="lstm", **settings), store)
    group = ProcessGroup(choose_device(run.device))
    network, history = train(task, store, run, group, Display("", quiet=True))
    assert isinstance(network, LanguageModel)
    found = {"clock": time.time(), "epochs": history.tokens / store.train.size}
    for split in ("valid", "test"):
        found[split] = (
            Predictor(network).score(load_texts(folder, split, store.vocabulary)).perplexity
        )
    print(json.dumps(found))


if __name__ == "__main__":
    main(Path(sys.argv[1]), json.loads(sys.argv[2]))
