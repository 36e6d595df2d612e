"""Texts as the rows that a classifier or tagger reads. A long text is several rows."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from nextword.corpus.text.spans import Array

MARGIN = 16  # words to each side of a passage, which are read only as its context


@dataclass(frozen=True)
class Passages:
    """Each array has an item for each passage. Places count all the texts' words, end to end."""

    text: Array
    start: Array
    stop: Array
    before: Array  # the words of context
    after: Array

    @classmethod
    def of(cls, bounds: Array, longest: int) -> Self:
        """Equal parts of each text. An empty text has none."""
        lengths = np.diff(bounds)
        counts = -(-lengths // longest)
        text = np.repeat(np.arange(len(lengths)), counts)
        number = np.arange(len(text)) - (counts.cumsum() - counts)[text]
        start, stop = (n * lengths[text] // counts[text] for n in (number, number + 1))
        margins = np.minimum(MARGIN, [start, lengths[text] - stop])
        return cls(text, bounds[text] + start, bounds[text] + stop, *margins)

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, chosen: Any) -> Self:
        return type(self)(*(getattr(self, each.name)[chosen] for each in fields(self)))

    @property
    def lengths(self) -> Array:
        lengths: Array = self.before + self.stop - self.start + self.after
        return lengths

    def grid(self) -> tuple[Array, Array]:
        """(steps, rows): each word's place, and whether it is neither context nor padding."""
        lengths = self.lengths
        places = self.start - self.before + np.arange(lengths.max())[:, None]
        own = (places >= self.start) & (places < self.stop)
        return np.minimum(places, self.stop + self.after - 1), own

    def by_length(self, tokens: int) -> Iterator[Self]:
        """In groups of similar length, each with about so many tokens, padding and all."""
        return (self[group] for group in similar_lengths(self.lengths, tokens))


def similar_lengths(lengths: Array, tokens: int) -> Iterator[Array]:
    """Places in `lengths`, the longest first."""
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        rows = max(1, tokens // int(lengths[order[0]]))
        yield order[:rows]
        order = order[rows:]


def by_size(lengths: Array, words: int) -> list[Array]:
    """Places in `lengths`, in order, in runs of about so many words."""
    runs = (lengths.cumsum() - lengths) // words
    return np.split(np.arange(len(lengths)), np.flatnonzero(np.diff(runs)) + 1)
