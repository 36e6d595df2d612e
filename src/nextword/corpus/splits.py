"""Deciding which texts are held out."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from nextword.corpus.cleaning import Cleaned, text_hashes
from nextword.corpus.normalized import SPLITS, SplitWriter, read_split

HELD_OUT_SHARE = 0.05  # each of valid and test

# A batch of texts, and the name of the split that each text goes to.
Assigned = tuple[pa.Table, NDArray[np.str_]]


def all_to(split: str, cleaned: Iterable[Cleaned]) -> Iterator[Assigned]:
    return ((batch.table, np.full(len(batch.texts), split)) for batch in cleaned)


def by_hash(
    cleaned: Iterable[Cleaned], to_fill: list[str], tally: Counter[str]
) -> Iterator[Assigned]:
    """Copies of a text share a split. Only one is held out, so that no passage swamps the rest."""
    seen: set[int] = set()
    for batch in cleaned:
        splits = splits_at(batch.hashes / 2.0**64, to_fill)
        held_out = np.flatnonzero(splits != "train")
        repeats = held_out[_repeats(batch.hashes[held_out], seen)]
        splits[repeats] = "none"
        tally["repeated"] += len(repeats)
        yield batch.table, splits


def in_blocks(
    cleaned: Iterable[Cleaned], to_fill: list[str], folder: Path, conditioned: bool
) -> Iterator[Assigned]:
    """Keep a stream's order. Where its blocks end is known only after a first pass."""
    total = passed = 0
    with SplitWriter(folder, "whole", conditioned) as writer:
        for batch in cleaned:
            writer.write(batch.table)
            total += int((_lengths(batch.texts) + 1).sum())
    with pq.ParquetFile(folder / "whole.parquet") as whole:
        for table in map(whole.read_row_group, range(whole.num_row_groups)):
            sizes = _lengths(table["text"]) + 1
            yield table, splits_at((passed + sizes.cumsum() - sizes) / total, to_fill)
            passed += int(sizes.sum())
    (folder / "whole.parquet").unlink()


def repetition_warnings(folder: Path, splits: list[str]) -> Iterator[str]:
    """A stream's or a given split's repeats cannot be dropped, but they can be pointed out."""
    for split in splits:
        seen: set[int] = set()
        total = repeated = 0
        for texts in read_split(folder, split):
            lengths = _lengths(texts)
            total += int(lengths.sum())
            repeated += int(lengths[_repeats(text_hashes(texts.to_pylist()), seen)].sum())
        if repeated > 0.2 * total:
            yield (
                f"warning: {repeated / total:.0%} of the {split} split repeats its own texts, "
                "so its perplexity mostly measures those"
            )


def splits_at(
    positions: NDArray[np.float64], to_fill: list[str], share: float = HELD_OUT_SHARE
) -> NDArray[np.str_]:
    """The split at each position from 0 to 1: a text's hash, or how far along a stream it is."""
    names = [split if split in to_fill else "train" for split in SPLITS]
    return np.asarray(np.take(names, np.digitize(positions, [1 - 2 * share, 1 - share])))


def _repeats(hashes: NDArray[np.uint64], seen: set[int]) -> NDArray[np.bool_]:
    """Which of these have been seen before. From now on, all have."""
    repeats = []
    for key in hashes.tolist():
        repeats.append(key in seen)
        seen.add(key)
    return np.array(repeats, bool)


def _lengths(texts: pa.StringArray) -> NDArray[np.int64]:
    return np.array(pc.utf8_length(texts), np.int64)
