"""The yardstick: the recipe of pytorch/examples' word_language_model with --tied, in plain PyTorch.

    python benchmarks/baseline.py TOKEN_STORE EPOCHS [DEVICE]

Prints a JSON line an epoch. It reads nextword's token store, so that both see the same ids.
"""

import json
import math
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
import torch
from torch import Tensor, nn

WIDTH, LAYERS, DROPOUT = 200, 2, 0.2
ROWS, EVALUATION_ROWS, STEPS = 20, 10, 35
RATE, CLIP = 20.0, 0.25


class Baseline(nn.Module):
    def __init__(self, words: int, cell: str = "lstm") -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, WIDTH)
        self.recurrent = getattr(nn, cell.upper())(WIDTH, WIDTH, LAYERS, dropout=DROPOUT)
        self.bias = nn.Parameter(torch.zeros(words))
        self.dropout = nn.Dropout(DROPOUT)
        nn.init.uniform_(self.embedding.weight, -0.1, 0.1)

    def forward(self, inputs: Tensor, state: Any) -> tuple[Tensor, Any]:
        outputs, state = self.recurrent(self.dropout(self.embedding(inputs)), state)
        logits = nn.functional.linear(self.dropout(outputs), self.embedding.weight, self.bias)
        return logits.flatten(0, 1), state


def losses(model: Baseline, ids: Tensor, rows: int) -> Iterator[tuple[Tensor, int]]:
    """Each window's mean loss and number of targets."""
    columns = ids[: len(ids) // rows * rows].view(rows, -1).T.contiguous()
    state = None
    for inputs, targets in zip(columns[:-1].split(STEPS), columns[1:].split(STEPS), strict=True):
        logits, state = model(inputs, state)
        state = tuple(map(Tensor.detach, state)) if isinstance(state, tuple) else state.detach()
        yield nn.functional.cross_entropy(logits, targets.flatten()), targets.numel()


def train_epoch(model: Baseline, ids: Tensor, rate: float) -> float:
    model.train()
    optimizer = torch.optim.SGD(model.parameters(), rate)
    total = 0.0
    for loss, _ in losses(model, ids, ROWS):
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), CLIP)
        optimizer.step()
        total += loss.item()  # the original reads its loss at every step too
    return total


@torch.no_grad()
def perplexity(model: Baseline, ids: Tensor) -> float:
    windows = [(loss.item(), size) for loss, size in losses(model.eval(), ids, EVALUATION_ROWS)]
    return math.exp(sum(loss * size for loss, size in windows) / sum(size for _, size in windows))


def main(store: Path, epochs: int, device: str) -> None:
    torch.manual_seed(1111)
    # The store's first two ids, padding and <start>, never occur in a stream.
    train, valid = (
        torch.tensor(table["ids"].combine_chunks().flatten().to_numpy()).long().to(device) - 2
        for table in (pq.read_table(store / f"{split}.parquet") for split in ("train", "valid"))
    )
    model = Baseline(pq.read_metadata(store / "vocab.parquet").num_rows - 2).to(device)
    rate, best = RATE, math.inf
    for _ in range(epochs):
        train_epoch(model, train, rate)
        reached = perplexity(model, valid)
        rate, best = (rate, reached) if reached < best else (rate / 4, best)
        print(json.dumps({"valid_perplexity": reached, "clock": time.time()}), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), [*sys.argv, "cpu"][3])
