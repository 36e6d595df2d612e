"""Deciding which texts are held out."""

import hashlib
import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from nextword.corpus.normalized import SPLITS
from nextword.corpus.sources import Source
from nextword.project.errors import NextwordError, listing

HELD_OUT_SHARE = 0.05  # each of valid and test
LONG_TEXT = 10_000  # characters
PIECE = 1_000
SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("valid", "validation", "val", "dev"), "valid"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def text_hashes(texts: list[str]) -> NDArray[np.uint64]:
    digests = [hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts]
    return np.frombuffer(b"".join(digests), "<u8")


def splits_at(positions: NDArray[np.float64], to_fill: list[str]) -> NDArray[np.str_]:
    """The split at each position from 0 to 1: a text's hash, or how far along a stream it is."""
    names = [split if split in to_fill else "train" for split in SPLITS]
    return np.array(names)[np.digitize(positions, [1 - 2 * HELD_OUT_SHARE, 1 - HELD_OUT_SHARE])]


def pieces(text: str) -> Iterator[str]:
    """Cut a very long text at spaces, so that a book on one line can be split at all."""
    start = 0
    while len(text) > LONG_TEXT and len(text) - start > PIECE:
        space = text.rfind(" ", start + 1, start + PIECE + 1)
        yield text[start : space if space > 0 else start + PIECE]
        start = space + 1 if space > 0 else start + PIECE
    if start == 0 or start < len(text):
        yield text[start:]


def given_splits(sources: list[Source]) -> dict[str, list[Source]]:
    """Files by the split that their names give. Without such names, all are under `train`."""
    by_split: dict[str | None, list[Source]] = {}
    for source in sources:
        by_split.setdefault(_named_split(source), []).append(source)
    given = {split: files for split, files in by_split.items() if split}
    if "train" not in given or len(given) == 1:
        return {"train": sources}
    if None in by_split:
        others = listing((source.inner for source in by_split[None]), 5)
        raise NextwordError(
            f"corpus.path has files named for {listing(given)}, but also {others}: "
            "name every file for its split, or none"
        )
    return given


def _named_split(source: Source) -> str | None:
    """From the file's name (ptb.train.txt, train-0.parquet), or else from its nearest folder's."""
    for part in reversed(source.inner.parts):
        named = {SPLIT_NAMES.get(word) for word in re.split(r"[._\-\d]+", part.lower())} - {None}
        if len(named) == 1:
            return named.pop()
    return None
