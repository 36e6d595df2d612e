"""The translator's baseline: the target of the training source that is most like the text."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nextword.baselines.bags import Bags
from nextword.corpus.text.words import split_words
from nextword.tokens.worded import Worded

FILE = "pairs.parquet"
SIMILARITIES_AT_ONCE = 20_000_000


class Nearest:
    """Likeness is the cosine of two bags. It holds the training text, and is as private as that."""

    most_tokens = 1_000_000

    def __init__(self, pairs: pa.Table) -> None:
        sources = _worded(pairs["text"].to_pylist())
        self.pairs, self.bags = pairs, Bags.of(sources)
        self.by_feature = self.bags.features(sources).T.tocsr()

    def translate(self, texts: list[str], beams: int = 0) -> list[str]:
        features, rows = self.bags.features(_worded(texts)), SIMILARITIES_AT_ONCE // len(self.pairs)
        some = (features[start : start + rows] for start in range(0, len(texts), rows))
        nearest = np.concatenate([(each @ self.by_feature).toarray().argmax(1) for each in some])
        found = self.pairs["target"].take(nearest).to_pylist()
        return [target if text.strip() else "" for text, target in zip(texts, found, strict=True)]

    def save(self, folder: Path) -> None:
        pq.write_table(self.pairs, folder / FILE)

    @classmethod
    def load(cls, folder: Path, vocabulary: object) -> Nearest:
        return cls(pq.ParquetFile(folder / FILE).read())


def _worded(texts: list[str]) -> Worded:
    return Worded.of(list(map(split_words, texts)))
