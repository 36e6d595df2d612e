"""The tutorial's loop: a GRU on batches of 16 texts, each padded to 256 positions.

    python benchmarks/tutorial.py data/tokens      # after the preset huffpost

Prints its speed in real tokens, over a few steps.
"""

import sys
import time
from pathlib import Path

import pyarrow.parquet as pq
import torch
from torch import nn

WORDS, EMBEDDING, UNITS = 50_000, 64, 512
ROWS, POSITIONS, STEPS = 16, 256, 4


def main(store: Path) -> None:
    texts = pq.read_table(store / "train.parquet")["ids"][: ROWS * STEPS].to_pylist()
    ids = torch.tensor([[1, *text, *[0] * POSITIONS][: POSITIONS + 1] for text in texts])
    embedding, output = nn.Embedding(WORDS, EMBEDDING), nn.Linear(UNITS, WORDS)
    gru = nn.GRU(EMBEDDING, UNITS, batch_first=True)
    optimizer = torch.optim.Adam(nn.ModuleList([embedding, gru, output]).parameters())
    started = time.perf_counter()
    for batch in ids.split(ROWS):
        logits = output(gru(embedding(batch[:, :-1]))[0]).flatten(0, 1)
        optimizer.zero_grad()
        nn.functional.cross_entropy(logits, batch[:, 1:].flatten(), ignore_index=0).backward()
        optimizer.step()
    print(f"{sum(map(len, texts)) / (time.perf_counter() - started):.0f} tokens/s")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
