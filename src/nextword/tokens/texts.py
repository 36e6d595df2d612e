"""A split in memory, and the windows through which a model reads it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nextword.corpus.text.codec import END, PAD, START

Integers = NDArray[np.integer[Any]]

ODD_NUMBER = 0x9E3779B97F4A7C15  # for hashing; being odd, it has an inverse modulo 2**64


@dataclass(frozen=True)
class Window:
    """Runs of consecutive targets that are read side by side, one a row of the batch."""

    starts: Integers
    lengths: Integers
    fresh: bool = True  # false when each row goes on from the same row of the previous window

    @property
    def size(self) -> int:
        return int(self.lengths.sum())

    def share(self, rank: int, processes: int) -> Window:
        """One process's rows. With none it gets an empty row, so that it still takes the step."""
        if rank >= len(self.starts):
            return Window(np.zeros(1, np.int64), np.zeros(1, np.int64), self.fresh)
        return Window(self.starts[rank::processes], self.lengths[rank::processes], self.fresh)


@dataclass(frozen=True)
class Batch:
    inputs: Integers  # (steps, rows), padded
    positions: Integers  # (targets,), where the flattened inputs are not padding
    targets: Integers  # (targets,), the word that follows each of those inputs
    places: Integers  # (targets,), the number of each among all the targets of its texts
    conditions: Integers | None = None  # (steps, rows): the label of each input's text


@dataclass(frozen=True)
class Texts:
    """Texts end to end: an end token, then each text's words and its end token.

    Target `i` is `ids[i + 1]`, and the input that predicts it is `ids[i]`.
    """

    ids: Integers
    stream: bool
    conditions: Integers | None = None  # each text's label, or 0 for none

    @classmethod
    def of(cls, words: Integers, lengths: Integers, stream: bool) -> Texts:
        """From the ids of all the words, and the number of them in each text."""
        return cls(np.insert(words, np.append(0, lengths.cumsum()), END), stream)

    @property
    def size(self) -> int:
        """The number of targets."""
        return len(self.ids) - 1

    @cached_property
    def bounds(self) -> Integers:
        """Text `i` has the targets from `bounds[i]` up to `bounds[i + 1]`."""
        # In blocks and in a narrow type, so that no temporary is as large as the corpus.
        block, narrow = 1 << 22, np.int32 if self.size < 2**31 - 1 else np.int64
        return np.concatenate(
            [
                (start + np.flatnonzero(self.ids[start : start + block] == END)).astype(narrow)
                for start in range(0, len(self.ids), block)
            ]
        )

    def rows(self, chosen: Integers) -> Window:
        """These texts, each from its start to its end."""
        starts = self.bounds[chosen].astype(np.int64)
        return Window(starts, self.bounds[chosen + 1] - starts)

    def whole(self, chosen: Integers) -> Batch:
        return self.read(self.rows(chosen))

    def part(self, first: int, stop: int) -> Texts:
        """The texts with these numbers."""
        conditions = None if self.conditions is None else self.conditions[first:stop]
        return Texts(self.ids[self.bounds[first] : self.bounds[stop] + 1], self.stream, conditions)

    def distinct_contexts(self) -> tuple[Integers, Integers]:
        """A target for each distinct opening of a text; and for every target, which is its own."""
        if self.stream or self.conditions is not None:
            return np.arange(self.size), np.arange(self.size)
        starts = np.repeat(self.bounds[:-1], np.diff(self.bounds))
        # An opening's hash sums one for each word at its place. With 64 bits, none collide.
        hashes = ((np.arange(self.size) - starts) << 32 | self.ids[:-1]).astype(np.uint64)
        for _ in range(3):
            hashes = (hashes ^ hashes >> np.uint64(31)) * np.uint64(ODD_NUMBER)
        sums = hashes.cumsum()
        _, firsts, same = np.unique(sums - sums[starts], return_index=True, return_inverse=True)
        return firsts, same

    def read(self, window: Window) -> Batch:
        steps = np.arange(max(1, int(window.lengths.max())))[:, None]
        real = steps < window.lengths
        places = np.where(real, window.starts + steps, 0)
        inputs = self.ids[places].astype(np.int64)
        if not self.stream:
            inputs[inputs == END] = START
        inputs[~real] = PAD
        given = None
        if self.conditions is not None:
            owners = self.bounds.searchsorted(places.astype(self.bounds.dtype), "right") - 1
            given = self.conditions[owners].astype(np.int64)
        targets = self.ids[places[real] + 1].astype(np.int64)
        return Batch(inputs, np.flatnonzero(real), targets, places[real], given)
