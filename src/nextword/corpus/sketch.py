"""What git is told of the test split: enough to see how much of it changed, and none of its text.

Each text of a sample flips one bit, chosen by its hash. Texts that two splits share cancel out, so
the bits that differ count those that they do not (this is known as an odd sketch).
There are under four bits a text, so a wrong guess at a text finds its bit set about one time in
five, or more often.
"""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nextword.corpus.cleaning import text_hashes
from nextword.corpus.normalized import read_rules, read_split, read_table, targets_as_text

SAMPLE = 512  # the texts with the lowest hashes, so that two revisions choose the same ones


@dataclass(frozen=True)
class Sketch:
    texts: int  # distinct ones
    characters: int
    rules: dict[str, Any]
    bits: str  # a power of two of 0s and 1s

    @classmethod
    def of_test_split(cls, normalized: Path) -> Sketch:
        hashes, characters = [], 0
        for batch in read_split(normalized, "test"):
            texts = batch.to_pylist()
            hashes.append(text_hashes(texts))
            characters += sum(map(len, texts))
        rules = read_rules(normalized).model_dump()
        if labels := targets_as_text(read_table(normalized, "test")):
            # The same texts with other labels are another test.
            hashes, rules = [np.concatenate(hashes) ^ text_hashes(labels)], rules | {"labels": True}
        distinct = np.unique(np.concatenate(hashes))
        sample = distinct[:SAMPLE]
        size = 2 ** (2 * len(sample) - 1).bit_length()
        flips = np.bincount((sample % size).astype(np.int64), minlength=size)
        return cls(len(distinct), characters, rules, "".join(map(str, flips % 2)))

    def share_in_common(self, other: Sketch) -> float:
        """An estimate, from 0 to 1. It is exactly 1 for the same texts."""
        size = min(len(self.bits), len(other.bits))
        ones = [place for each in (self, other) for place, b in enumerate(each.bits) if b == "1"]
        differing = (np.bincount(np.array(ones, np.int64) % size) % 2).sum()
        if 2 * differing >= size:  # as many as in noise
            return 0.0
        # Two texts on one bit hide each other; the logarithm allows for that.
        unshared = -size / 2 * math.log(1 - 2 * differing / size)
        sampled = min(self.texts, SAMPLE) + min(other.texts, SAMPLE)
        shorter, longer = sorted([self.characters, other.characters])
        return max(0.0, min(1 - unshared / sampled, (shorter + 1) / (longer + 1)))
