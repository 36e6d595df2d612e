"""Vectors that words share by their spelling, so that a rare word learns from its relatives."""

import torch
from torch import Tensor, nn
from torch.nn import functional

# A word's first 4 and 6 letters, and its last 2 and 3.
CUTS = (slice(4), slice(6), slice(-2, None), slice(-3, None))


class Affixes(nn.Module):
    """In training, a word's vector is its own plus the mean of its affixes' vectors.

    They need no gradient of their own: the optimiser works it out from the words'.
    """

    of_word: Tensor  # (words, cuts): rows of `vectors`
    vectors: Tensor

    def __init__(self, words: list[str], width: int) -> None:
        super().__init__()
        rows: dict[tuple[int, str], int] = {}
        of_word = [
            [rows.setdefault((kind, word[cut]), len(rows)) for kind, cut in enumerate(CUTS)]
            for word in map(str.lower, words)
        ]
        self.register_buffer("of_word", torch.tensor(of_word), persistent=False)
        self.register_buffer("vectors", torch.zeros(len(rows), width))

    def forward(self, ids: Tensor) -> Tensor:
        """Ids of any shape to (..., width)."""
        bags = self.of_word.index_select(0, ids.flatten())
        return functional.embedding_bag(bags, self.vectors, mode="mean").view(*ids.shape, -1)
