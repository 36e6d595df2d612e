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

    def forward(self, ids: Tensor | None) -> Tensor:
        """Ids of any shape to (..., width). None is every word."""
        bags = self.of_word if ids is None else functional.embedding(ids, self.of_word)
        means = functional.embedding_bag(bags.flatten(0, -2), self.vectors, mode="mean")
        return means.view(*bags.shape[:-1], -1)

    def sums(self, ids: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        """Given a row of `values` for each word: the affixes, and the sum of each one's words'."""
        bags = self.of_word.index_select(0, ids)
        if bags.is_cpu:
            used, places = bags.unique(return_inverse=True)
            sums = values.new_zeros(len(used), values.shape[1])
            for each in places.T:
                sums.index_add_(0, each, values)
            return used, sums
        # A GPU's index_add_ adds in any order, so runs would differ. A lookup's gradient is sorted.
        table = values.new_empty(len(self.vectors), values.shape[1], requires_grad=True)
        with torch.enable_grad():
            looked_up = functional.embedding_bag(bags, table, mode="sum")
        (sums,) = torch.autograd.grad(looked_up, table, values)
        return torch.arange(len(sums), device=sums.device), sums
