"""The models that a model was started from, and a way to tell what each has trained on.

That is a Bloom filter of its training texts: each sets two of eight bits a text. It holds no text,
and one in twenty texts that it never had finds both its bits set.
"""

import hashlib
import json
import re
import string
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from nextword.project.formats import LABEL
from nextword.project.parallel import map_in_processes
from nextword.tokens.score import Flags
from nextword.tokens.texts import Integers

MOST_BYTES = 1 << 24  # more texts than this share the room, and chance matches grow
MARKS = (string.punctuation + string.whitespace).encode()
NOT_LETTERS = re.compile(r"[\W_]+")
SURE = 3  # standard deviations above what chance gives


@dataclass(frozen=True)
class Ancestor:
    name: str  # of its folder; the rest of the path is private
    digest: str  # of that folder
    task: str
    parameters: int
    training_tokens: int
    seen: bytes = field(repr=False)  # its filter; a model of version 1 has none

    def has_seen(self, texts: Iterable[pa.StringArray]) -> tuple[Flags, float]:
        """Which texts it may have trained on, and the share that it has: 0 unless that is sure."""
        bits = np.unpackbits(np.frombuffer(self.seen, np.uint8)).astype(bool)
        found = bits[np.concatenate([_bits_of(batch, len(bits)) for batch in texts])].all(1)
        chance = float(bits.mean()) ** 2
        excess = float(found.mean()) - chance
        is_sure = excess > SURE * (chance * (1 - chance) / len(found)) ** 0.5
        return found & is_sure, excess / (1 - chance) if is_sure else 0


def filter_of(batches: Iterable[pa.StringArray], texts: int) -> bytes:
    bits = np.zeros(8 * min(max(texts, 1024), MOST_BYTES), bool)
    for places in map_in_processes(partial(_bits_of, size=len(bits)), batches):
        bits[places] = True
    return np.packbits(bits).tobytes()


def _bits_of(texts: pa.StringArray, size: int) -> Integers:
    """(texts, 2)."""
    letters = map(_letters, texts.to_pylist())
    hashes = b"".join([hashlib.blake2b(each, digest_size=8).digest() for each in letters])
    return np.mod(np.frombuffer(hashes, "<u4").reshape(-1, 2), size, dtype=np.int64)


def _letters(text: str) -> bytes:
    """Only these count, so that any rules give the same. The quick way leaves the regex little."""
    letters = text.lower().encode().translate(None, MARKS)
    return letters if letters.isascii() else NOT_LETTERS.sub("", letters.decode()).encode()


def write_ancestry(folder: Path, ancestry: tuple[Ancestor, ...]) -> list[dict[str, object]]:
    """Write the filters, and return the rest, which is for the folder's label."""
    records = list(map(asdict, ancestry))
    for number, record in enumerate(records, 1):
        if seen := record.pop("seen"):
            (folder / f"seen.{number}.bin").write_bytes(seen)
    return records


def read_ancestry(folder: Path) -> tuple[Ancestor, ...]:
    """The parent first."""
    records = json.loads((folder / LABEL).read_bytes()).get("ancestry", [])
    files = (folder / f"seen.{number}.bin" for number in range(1, len(records) + 1))
    return tuple(
        Ancestor(**record, seen=file.read_bytes() if file.exists() else b"")
        for record, file in zip(records, files, strict=True)
    )
