"""Which held-out targets lie in a text, or a long passage, that the training split has too."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from nextword.corpus.text.codec import END, UNKNOWN
from nextword.tokens.score import Flags
from nextword.tokens.texts import ODD_NUMBER, Integers, Texts

PASSAGE_WORDS = 10  # a shorter run recurs by chance, as a turn of phrase
PIECE_WORDS = 7
NEAR_COPY = 0.75
BLOCK = 1 << 18

Hashes = NDArray[np.uint64]


def seen_targets(train: Texts, held_out: Texts, tokens_a_word: float) -> Flags:
    """For each target, whether `train` has a passage round it, or all or most of its text."""
    passage = round(PASSAGE_WORDS * tokens_a_word)
    seen = _covered(train, held_out, passage)
    # A near copy of a short text has no room for a whole passage, but is made of shorter ones.
    pieces = _covered(train, held_out, round(PIECE_WORDS * tokens_a_word))
    lengths = np.diff(held_out.bounds)
    shares = np.add.reduceat(pieces, held_out.bounds[:-1], dtype=np.int64) / lengths
    near_copies = (lengths <= 2 * passage) & (shares >= NEAR_COPY)
    return seen | np.repeat(near_copies, lengths)


def _covered(train: Texts, held_out: Texts, length: int) -> Flags:
    starts, stops, found = find_passages(train, held_out, length)
    known = np.append(0, np.cumsum(held_out.ids > UNKNOWN))
    words = stops - starts - (held_out.ids[starts] == END) - (held_out.ids[stops - 1] == END)
    found &= 2 * (known[stops] - known[starts]) > words  # one unknown word is no copy of another
    edges = np.zeros(len(held_out.ids) + 1, np.int32)
    np.add.at(edges, starts[found] + (held_out.ids[starts[found]] == END), 1)
    np.add.at(edges, stops[found], -1)
    return edges.cumsum(dtype=np.int32)[1:-1] > 0


def find_passages(train: Texts, texts: Texts, length: int) -> tuple[Integers, Integers, Flags]:
    """Where each passage of `texts` starts and stops among its ids, and whether `train` has it.

    Passages are compared by hashes of 64 bits, so a chance match is too rare to show.
    """
    starts, stops, hashes = map(np.concatenate, zip(*_passages(texts.ids, length), strict=True))
    return starts, stops, _among(hashes, (each for _, _, each in _passages(train.ids, length)))


def _passages(ids: Integers, length: int) -> Iterator[tuple[Integers, Integers, Hashes]]:
    """Every run of `length` tokens within a text, and every shorter text, with its end tokens."""
    size = min(len(ids), BLOCK + length)
    powers, inverses = (
        np.full(size, b, np.uint64).cumprod() for b in (ODD_NUMBER, pow(ODD_NUMBER, -1, 2**64))
    )
    for first in range(1, len(ids), BLOCK):
        offset = max(0, first - length)
        block = ids[offset : first + BLOCK]
        places = np.arange(len(block), dtype=np.int32)
        opening = np.maximum.accumulate(np.where(block == END, places, 0))
        last = places[first - offset :]
        starts = np.maximum(opening[last - 1], last - length + 1)
        wanted = (last - starts == length - 1) | (block[last] == END)
        starts, stops = starts[wanted], last[wanted] + 1
        # A polynomial hash: the difference of two running sums, shifted back to the run's start.
        sums = np.zeros(len(block) + 1, np.uint64)
        np.cumsum(block.astype(np.uint64) * powers[: len(block)], out=sums[1:])
        hashes = (sums[stops] - sums[starts]) * inverses[starts] * np.uint64(ODD_NUMBER)
        yield offset + starts.astype(np.int64), offset + stops.astype(np.int64), hashes


def _among(wanted: Hashes, blocks: Iterator[Hashes]) -> Flags:
    distinct, places = np.unique(wanted, return_inverse=True)
    # A table by a hash's first bits rules most out, far sooner than a binary search would.
    bits = min(28, len(distinct).bit_length() + 3)
    possible, found = np.zeros(1 << bits, bool), np.zeros(len(distinct), bool)
    possible[distinct >> (64 - bits)] = True
    for hashes in blocks:
        hashes = np.sort(hashes[possible[hashes >> (64 - bits)]])
        nearest = np.searchsorted(distinct, hashes).clip(max=len(distinct) - 1)
        found[nearest[distinct[nearest] == hashes]] = True
    return found[places]
