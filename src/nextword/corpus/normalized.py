"""The folder of normalised text: one parquet file a split, and the rules that made them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Self

import pyarrow as pa
import pyarrow.parquet as pq

from nextword.project.params import NormalizeParams

SPLITS = ("train", "valid", "test")
SCHEMA = pa.schema({"text": pa.string()})
BATCH_CHARACTERS = 4_000_000


class SplitWriter:
    """Writes texts in batches of a set size, so that memory does not depend on their lengths."""

    def __init__(self, folder: Path, split: str) -> None:
        path = folder / f"{split}.parquet"
        self.file = pq.ParquetWriter(path, SCHEMA, use_dictionary=False, write_statistics=False)
        self.batch: list[str] = []
        self.size = self.count = 0

    def add(self, text: str) -> None:
        self.batch.append(text)
        self.size += len(text) + 20  # an empty text takes room too
        if self.size >= BATCH_CHARACTERS:
            self._flush()

    def _flush(self) -> None:
        if self.batch:
            self.file.write_table(pa.table([self.batch], schema=SCHEMA))
        self.count += len(self.batch)
        self.batch, self.size = [], 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self.file:
            self._flush()


def read_split(folder: Path, split: str) -> Iterator[pa.StringArray]:
    """A split's texts, in the batches in which they were written."""
    with pq.ParquetFile(folder / f"{split}.parquet") as file:
        for group in range(file.num_row_groups):
            yield file.read_row_group(group)["text"].combine_chunks()


def write_rules(folder: Path, rules: NormalizeParams) -> None:
    (folder / "rules.json").write_bytes(rules.model_dump_json(indent=2).encode())


def read_rules(folder: Path) -> NormalizeParams:
    return NormalizeParams.model_validate_json((folder / "rules.json").read_bytes())
