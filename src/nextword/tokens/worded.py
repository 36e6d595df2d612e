"""Texts as a classifier or tagger reads them: any word at all, and perhaps the right labels."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from math import ceil
from typing import Any

import numpy as np
import pyarrow as pa

from nextword.tokens.score import Flags
from nextword.tokens.texts import Integers


@dataclass(frozen=True)
class Worded:
    spellings: list[str]  # the distinct words
    ids: Integers  # each word's place in `spellings`, the texts end to end
    bounds: Integers  # text `i` is from `bounds[i]` up to `bounds[i + 1]`
    # The truth, if it is known: a place in `names` for each text or, to tag, for each word.
    labels: Integers = field(default_factory=lambda: np.zeros(0, int))
    names: tuple[str, ...] = ()  # the model's labels, and then any that it has never seen

    @classmethod
    def of(cls, texts: Any, labels: Any = (), known: tuple[str, ...] = ()) -> Worded:
        """From lists of words, and a flat list of labels: Python's or Arrow's."""
        lists = texts if isinstance(texts, pa.Array) else pa.array(texts, pa.list_(pa.string()))
        words, offsets = lists.flatten().dictionary_encode(), lists.offsets.to_numpy()
        given = pa.array(labels, pa.string()).dictionary_encode()
        names = tuple(dict.fromkeys([*known, *given.dictionary.to_pylist()]))
        places = np.array(list(map(names.index, given.dictionary.to_pylist())), int)
        return cls(
            words.dictionary.to_pylist(),
            words.indices.to_numpy(),
            offsets.astype(np.int64) - offsets[0],
            places[given.indices.to_numpy()],
            names,
        )

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def size(self) -> int:
        """The number of words."""
        return len(self.ids)

    @cached_property
    def counts(self) -> Integers:
        """Of each spelling."""
        return np.bincount(self.ids, minlength=len(self.spellings))

    def words(self, text: int) -> list[str]:
        return [self.spellings[id] for id in self.ids[self.bounds[text] : self.bounds[text + 1]]]

    def are_among(self, others: Worded) -> Flags:
        """For each text, whether the others have it too, in any case."""
        theirs = set(others._fingerprints())
        return np.array([each in theirs for each in self._fingerprints()], bool)

    def _fingerprints(self) -> Iterator[int]:
        hashes = np.array([hash(word.lower()) for word in self.spellings])[self.ids]
        return (hash(hashes[a:b].tobytes()) for a, b in pairwise(self.bounds.tolist()))

    def sample(self, words: float) -> Worded:
        """From all over the texts, the same each time; all of them, if they are few."""
        if self.size <= words:
            return self
        # Not every nth, as a file's labels may take turns.
        chosen = np.random.default_rng(0).permutation(len(self))[
            : ceil(len(self) * words / self.size)
        ]
        return self.some(np.sort(chosen))

    def some(self, texts: Integers) -> Worded:
        """These texts alone, with only the spellings that they use."""
        lengths = np.diff(self.bounds)[texts]
        bounds = np.append(0, lengths.cumsum())
        places = np.repeat(self.bounds[texts] - bounds[:-1], lengths) + np.arange(bounds[-1])
        used, ids = np.unique(self.ids[places], return_inverse=True)
        labels = self.labels[texts if len(self.labels) == len(self) else places[: len(self.labels)]]
        return Worded([self.spellings[id] for id in used.tolist()], ids, bounds, labels, self.names)
