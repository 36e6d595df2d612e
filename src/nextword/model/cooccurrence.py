"""Word vectors to start from: words that keep the same company get similar ones."""

from math import ceil, sqrt

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from nextword.tokens.texts import Integers

MOST_TOKENS = 4_000_000  # a larger corpus is sampled
PASSAGE = 200  # tokens
DAMPING = 0.35  # the power to which counts are raised, so that common pairs do not drown the rest
SCALE, NOISE = 0.18, 0.02  # of a coordinate
SPARE, ROUNDS = 16, 3  # extra directions and passes, which make a randomised SVD accurate


def cooccurrence_vectors(ids: Integers, words: int, width: int) -> Tensor:
    """(words, width), from a truncated SVD of how often each word has each context."""
    counts = _count_contexts(_passages(ids), words).power(DAMPING)
    by_word, by_context = (sparse.diags_array((counts.sum(axis) + 1) ** -0.5) for axis in (1, 0))
    scaled = sparse.csr_array(by_word @ counts @ by_context, dtype=np.float32)
    # The first direction only says how common a word is.
    vectors = _leading_directions(scaled, width + 1)[:, 1:]
    vectors[counts.sum(1) == 0] = 0  # or an unseen word's rounding errors would be scaled up
    vectors = _rotated(functional.normalize(vectors, dim=1), width) * SCALE * sqrt(width)
    return vectors.add(torch.randn(words, width), alpha=NOISE)


def _passages(ids: Integers) -> Integers:
    """(passages, tokens), from all over the corpus."""
    length = min(PASSAGE, len(ids))
    passages = ids[: len(ids) // length * length].reshape(-1, length)
    return passages[:: ceil(len(ids) / MOST_TOKENS)].astype(np.int64)


def _count_contexts(passages: Integers, words: int) -> sparse.csr_array:
    """(words, contexts). A context is a word one or two places to either side, or a passage."""

    def count(rows: Integers, columns: Integers, width: int) -> sparse.csr_array:
        pairs, times = np.unique(rows * width + columns, return_counts=True)
        return sparse.csr_array((times, np.divmod(pairs, width)), (words, width), np.float32)

    near, far = (count(passages[:, :-gap], passages[:, gap:], words) for gap in (1, 2))
    topics = count(passages, np.arange(len(passages))[:, None], len(passages))
    return sparse.hstack([near, near.T.tocsr(), far / 2, far.T.tocsr() / 2, topics / 2])


def _leading_directions(matrix: sparse.csr_array, count: int) -> Tensor:
    """The left singular vectors, each times the root of its value; fewer if there are few rows."""
    basis = torch.randn(matrix.shape[0], min(count + SPARE, matrix.shape[0]))
    transposed = matrix.T.tocsr()
    for _ in range(ROUNDS):
        basis = torch.linalg.qr(_product(matrix, _product(transposed, basis))).Q
    reduced = _product(transposed, basis)
    squares, directions = torch.linalg.eigh(reduced.T @ reduced)
    vectors: Tensor = basis @ directions * squares.clamp(min=0) ** 0.25
    return vectors.flip(1)[:, :count]


def _product(matrix: sparse.csr_array, dense: Tensor) -> Tensor:
    """`matrix @ dense`, five times as fast: each row is a weighted sum of looked-up rows."""
    columns, starts, weights = map(torch.from_numpy, (matrix.indices, matrix.indptr, matrix.data))
    return functional.embedding_bag(
        columns, dense.contiguous(), starts[:-1], mode="sum", per_sample_weights=weights
    )


def _rotated(vectors: Tensor, width: int) -> Tensor:
    """A random rotation shares the strong directions out among the coordinates.

    It is the one that comes nearest to a random table, so the signs that the SVD happened to give
    its directions, which vary with the processor, make no difference.
    """
    aim = vectors.T @ torch.randn(len(vectors), width)
    left, _, right = torch.linalg.svd(aim.double(), full_matrices=False)
    rotated: Tensor = vectors @ (left @ right).float()
    return rotated
